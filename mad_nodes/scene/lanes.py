"""The lines that a scene paints on the ground, and their skeletons in the picture.

As in the published pose frames, a lane runs on behind the cars that stand on it.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ..ego.route import road_motion
from ..geometry.angles import directions, headings_of, turned, wrapped
from ..geometry.arrays import Floats
from ..geometry.camera import LANE_WIDTH_M
from ..geometry.polylines import lengths_of, points_along, stretches
from ..pose import Instance
from ..pose.skeletons import POINT_COUNTS
from .actors import VEHICLES
from .road import Road, assumed_road, seen_road
from .schema import Lane
from .viewpoints import Viewpoint
from .world import World

RUN_OUT_M = 150.0

# A line is one of the ego car's road if it passes this near, and is turned from its way by no more than this.
_BESIDE_M = 16.0
_ALIGNED_DEG = 30.0
_MOST_TURN_DEG = 300.0
_STEP_M = 0.5
_MAX_STEPS = 20_000
_SEEN_M = 70.0
_CLOSEST_DOTS = 0.012  # of the picture's width, as in the published frames


def _steps(length_m: float) -> Floats:
    return np.linspace(0, length_m, min(math.ceil(length_m / _STEP_M), _MAX_STEPS) + 2)


def _route_course(world: World) -> Floats:
    """The ego car's way forwards, without its lane changes, and running on straight at both ends."""
    motion = world.ego.motion if world.move else road_motion(world.ego.route)
    last = int(np.r_[motion.speeds_mps[1:] < 0, True].argmax())
    end_m = motion.positions_m[last] + RUN_OUT_M * directions(motion.headings_deg[last])
    return np.vstack([(0, -RUN_OUT_M), motion.positions_m[: last + 1], end_m])


def _course(lane: Lane, world: World) -> Floats:
    """Ground points [n, 2] at even steps."""
    if lane.shape in ("route", "points"):
        corners = _route_course(world) if lane.shape == "route" else np.array(lane.points_m)
        return points_along(corners, _steps(lengths_of(corners)[-1]))
    reach_m = np.linalg.norm(world.ego.motion.positions_m - lane.position_m, axis=1).max() + RUN_OUT_M
    if lane.radius_m is None:
        return lane.position_m + _steps(lane.length_m or reach_m)[:, None] * directions(lane.heading_deg)
    angles = _steps(min(lane.length_m or 2 * reach_m, 2 * math.pi * abs(lane.radius_m))) / lane.radius_m
    return lane.position_m + turned(lane.radius_m * np.c_[np.cos(angles) - 1, np.sin(angles)], lane.heading_deg)


@dataclass(eq=False)
class PaintedLine:
    """A line of the scene. Its longest stretch in view is divided evenly in the picture.

    The road reaches `road_m` to its left and right: as far as the next line of its lane, or half a lane if it is alone.
    """

    ground_m: Floats
    road_m: tuple[float, float] = (LANE_WIDTH_M / 2, LANE_WIDTH_M / 2)
    is_road_edge: bool = False

    def seen_from(self, viewpoint: Viewpoint) -> Floats:
        """Its points [n, 3] in the camera's axes."""
        return viewpoint.to_camera(self.ground_m)

    def _stretches_in_view(self, world: World, viewpoint: Viewpoint) -> Iterator[Floats]:
        """In pixels, each from its nearer end."""
        near = np.flatnonzero(np.abs(self.ground_m - viewpoint.ground_m).max(axis=1) < _SEEN_M + 10)
        if not near.size:
            return
        points = viewpoint.to_camera(self.ground_m[near[0] : near[-1] + 1])
        slopes = np.divide(world.size, 2) / world.camera.focal_px(world.size[0])
        margins = np.c_[points[:, 2:] * slopes - np.abs(points[:, :2]), _SEEN_M - np.linalg.norm(points, axis=1)]
        for part in stretches(points, margins.min(axis=1)):
            outwards = part if part[0, 2] <= part[-1, 2] else part[::-1]
            yield world.camera.to_pixels(outwards[outwards[:, 2] > 1e-3], *world.size)

    def skeleton(self, world: World, viewpoint: Viewpoint) -> Instance | None:
        parts = self._stretches_in_view(world, viewpoint)
        pixels = max(parts, key=lambda part: lengths_of(part)[-1], default=np.zeros((1, 2)))
        length = lengths_of(pixels)[-1]
        count = POINT_COUNTS["lane"]
        lengths = np.arange(count) * max(length / (count - 1), _CLOSEST_DOTS * world.size[0])
        shown = lengths[:, None] <= length + 1e-6
        if shown.sum() <= 2:
            return None
        return Instance("lane", np.where(shown, np.c_[points_along(pixels, lengths), np.ones(count)], 0))


def painted_lines(lanes: Sequence[Lane], world: World) -> Iterator[PaintedLine]:
    for lane in lanes:
        course = _course(lane, world)
        rightwards = directions(headings_of(np.gradient(course, axis=0)) - 90)
        for offset_m in lane.offsets_m:
            ground_m = course + offset_m * rightwards
            left_m = min((offset_m - other for other in lane.offsets_m if other < offset_m), default=0.0)
            right_m = min((other - offset_m for other in lane.offsets_m if other > offset_m), default=0.0)
            is_road_edge = len(lane.offsets_m) > 2 and 0 in (left_m, right_m)
            is_alone = len(lane.offsets_m) == 1
            yield PaintedLine(ground_m) if is_alone else PaintedLine(ground_m, (left_m, right_m), is_road_edge)


def _beside_the_start(ground_m: Floats) -> tuple[float, Floats] | None:
    """How far to the right of the ego car a line passes, and its points the way that car goes. None if it does not."""
    distances_m = np.linalg.norm(ground_m[:-1], axis=1)
    index = int((distances_m < distances_m.min() + _STEP_M / 5).argmax())
    headings_deg = np.unwrap(headings_of(np.diff(ground_m, axis=0)), period=360)
    off_deg = abs(wrapped(headings_deg[index]))
    if min(off_deg, 180 - off_deg) > _ALIGNED_DEG or distances_m[index] > _BESIDE_M:
        return None
    right_m, _ = turned(ground_m[index], -headings_deg[index] - 180 * (off_deg > 90))
    # A ring would come back to its start, where a place would then be on it twice.
    is_too_far_round = np.maximum.accumulate(np.abs(headings_deg - headings_deg[0])) > _MOST_TURN_DEG
    course_m = ground_m[: len(ground_m) - is_too_far_round.sum()]
    return float(right_m), course_m[::-1] if off_deg > 90 else course_m


def own_road(lanes: Sequence[Lane], world: World) -> Road:
    """The road that the scene's own lines paint where the ego car starts. It runs as the nearest does."""
    beside = [found for line in painted_lines(lanes, world) if (found := _beside_the_start(line.ground_m))]
    if not beside:
        return assumed_road()
    offset_m, nearest_m = min(beside, key=lambda each: abs(each[0]))
    course_m = nearest_m - offset_m * directions(headings_of(np.gradient(nearest_m, axis=0)) - 90)
    lines_m = tuple(sorted({round(right_m, 3) for right_m, _ in beside}))
    edges_m = (min(lines_m[0], -LANE_WIDTH_M / 2), max(lines_m[-1], LANE_WIDTH_M / 2))
    traffic = []
    for user in world.users:
        right_m = float(user.start_m[0])
        across, forwards = directions(user.motion.headings_deg[0])
        if user.kind in VEHICLES and edges_m[0] < right_m < edges_m[1] and abs(across) < 0.5:
            traffic.append((right_m, user.role == "oncoming" or bool(forwards < 0)))
    keeps_left = any(right_m > LANE_WIDTH_M / 2 and oncoming for right_m, oncoming in traffic)
    return seen_road(course_m, edges_m, lines_m, traffic, keeps_left)
