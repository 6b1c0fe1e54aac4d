"""Motions as they look along a road: metres forwards, and metres to the right."""

from dataclasses import dataclass, replace

import numpy as np

from ...ego.route.motion import CLOCK_S, Motion, accumulated
from ...geometry.angles import directions, turned, wrapped
from ...geometry.arrays import Floats
from ...geometry.camera import LANE_WIDTH_M
from ...geometry.polylines import lengths_of, points_along
from ..road import Road
from ..world import RoadUser

HALF_LANE_M = LANE_WIDTH_M / 2
MOVING_MPS = 0.3
_TRAIL_M = 300.0


@dataclass(frozen=True, eq=False)
class Track:
    """One road user at some times. `halves_m` [n, 2] is how far it reaches forwards and sideways from its middle."""

    user: RoadUser
    along_m: Floats
    right_m: Floats
    turns_deg: Floats
    forwards_mps: Floats
    halves_m: Floats


@dataclass(frozen=True, eq=False)
class Frame:
    """A road as one who drives along it sees it. `sign` is -1 for the way that oncoming traffic goes."""

    road: Road
    sign: int = 1

    @classmethod
    def of(cls, road: Road, user: RoadUser, time_s: float) -> "Frame":
        ground_m, heading_deg, _ = user.motion.at(time_s)
        return cls(road, 1 if abs(wrapped(heading_deg - road.heading_deg(road.from_ground(ground_m)[0]))) < 100 else -1)

    def heading_deg(self, along_m: Floats) -> Floats:
        return self.road.heading_deg(self.sign * along_m) + 90 * (1 - self.sign)

    def track(self, user: RoadUser, times_s: Floats) -> Track:
        """At times of the scene's clock."""
        ground_m, headings_deg, speeds_mps = user.at(times_s)
        along_m, right_m = (self.sign * each for each in self.road.from_ground(ground_m))
        turns_deg = wrapped(headings_deg - self.heading_deg(along_m))
        across, forwards = np.moveaxis(directions(turns_deg), -1, 0)
        halves_m = np.outer(np.abs(forwards), user.size_m[[2, 0]]) + np.outer(np.abs(across), user.size_m[[0, 2]])
        return Track(user, along_m, right_m, turns_deg, speeds_mps * forwards, halves_m / 2)

    def behind(self, user: RoadUser, times_s: Floats) -> "Frame":
        """The road that leads up to someone, and then goes wherever they do."""
        track = self.track(user, times_s[:1])
        back_m = track.along_m[0] + np.arange(-_TRAIL_M, 0, 2.0)
        way_m = np.vstack([self.road.to_ground(self.sign * back_m, self.sign * track.right_m[0]), user.at(times_s)[0]])
        return Frame(Road(points_along(way_m, np.arange(0, lengths_of(way_m)[-1], 2.0))))

    def motion(self, times_s: Floats, speeds_mps: Floats, along_m: Floats, right_m: Floats) -> Motion:
        """Of one whose speeds and sideways places, at these times of its own clock, start at `along_m[0]`."""
        speeds_mps = np.interp(CLOCK_S, times_s, speeds_mps) * (times_s[0] <= CLOCK_S)
        moves = np.r_[True, np.diff(along_m) > 1e-6]
        marks_m = np.r_[along_m[moves], along_m[-1] + 1]
        sides_m = np.r_[right_m[moves], right_m[-1]]
        covered_m = along_m[0] + accumulated(speeds_mps)
        slopes = np.interp(covered_m, marks_m, np.gradient(sides_m, marks_m))
        ground_m = self.road.to_ground(self.sign * covered_m, self.sign * np.interp(covered_m, marks_m, sides_m))
        return Motion(ground_m, self.heading_deg(covered_m) - np.degrees(np.arctan(slopes)), speeds_mps)


def spliced(before: Motion, after: Motion, time_s: float) -> Motion:
    """`before` up to that time, and then `after`, moved to go on from there."""
    step = min(int(np.searchsorted(CLOCK_S, time_s - 1e-6)), len(CLOCK_S) - 1)
    turn_deg = before.headings_deg[step] - after.headings_deg[step]
    later_m = turned(after.positions_m[step:] - after.positions_m[step], turn_deg) + before.positions_m[step]
    return replace(
        after,
        positions_m=np.vstack([before.positions_m[:step], later_m]),
        headings_deg=np.r_[before.headings_deg[:step], after.headings_deg[step:] + turn_deg],
        speeds_mps=np.r_[before.speeds_mps[:step], after.speeds_mps[step:]],
    )
