"""The road's surface and its pavement, which a scene gives only as lines."""

import numpy as np

from ..geometry.angles import directions, headings_of
from ..geometry.arrays import Floats
from ..geometry.polylines import lengths_of, points_along
from ..scene.simulation import Simulation
from ..scene.world import RoadUser

_SHOULDER_M = 0.4
_PAVEMENT_M = 2.5
_STEP_M = 2.0
# Where a line strays less than this from straight in a step, several steps become one.
_STRAIGHT_M = 0.001
_LONGEST_STEPS = 8
_DRIVEN_HALF_WIDTH_M = 1.5
# A vehicle's own road reaches this far beyond its start and end, so that it bridges the gap in the lines at a junction.
_DRIVEN_RUN_OUT_M = 12.0
_DRIVEN_STEPS_PER_S = 4


def strip(line_m: Floats, left_m: float, right_m: float) -> Floats:
    """Triangles [T, 3, 2], facing up, that cover the ground to the left and right of a line of ground points."""
    length_m = lengths_of(line_m)[-1]
    points_m = points_along(line_m, np.linspace(0, length_m, int(length_m / _STEP_M) + 2))
    rightwards = directions(headings_of(np.gradient(points_m, axis=0)) - 90)
    kept = np.arange(len(points_m)) % _LONGEST_STEPS == 0
    kept[1:-1] |= np.abs(np.diff(points_m, 2, axis=0)).max(axis=1) > _STRAIGHT_M
    kept[-1] = True
    points_m = points_m[kept]
    rightwards = rightwards[kept]
    left = points_m - left_m * rightwards
    right = points_m + right_m * rightwards
    halves = ((left[:-1], right[:-1], right[1:]), (left[:-1], right[1:], left[1:]))
    triangles = np.concatenate([np.stack(half, axis=1) for half in halves])
    first = triangles[:, 1] - triangles[:, 0]
    second = triangles[:, 2] - triangles[:, 0]
    is_clockwise = first[:, 0] * second[:, 1] < first[:, 1] * second[:, 0]
    return np.where(is_clockwise[:, None, None], triangles[:, ::-1], triangles)


def _driven_line(user: RoadUser, duration_s: float) -> Floats:
    times_s = np.linspace(0, duration_s, int(duration_s * _DRIVEN_STEPS_PER_S) + 2)
    ground_m, headings_deg, _ = user.at(times_s.clip(user.enter_s, user.exit_s))
    run_outs_m = _DRIVEN_RUN_OUT_M * directions(headings_deg[[0, -1]])
    return np.vstack([ground_m[0] - run_outs_m[0], ground_m, ground_m[-1] + run_outs_m[1]])


class Road:
    """Triangles of ground points [T, 3, 2], between each lane's lines and wherever a vehicle drives.

    The `pavement` also runs under the `surface`.
    """

    def __init__(self, simulation: Simulation) -> None:
        self._stretches = [(line.ground_m, *line.road_m) for line in simulation.lines]
        for user in (simulation.world.ego, *simulation.world.users):
            if user.body.skeleton == "car":
                line_m = _driven_line(user, simulation.shot.duration_s)
                self._stretches.append((line_m, _DRIVEN_HALF_WIDTH_M, _DRIVEN_HALF_WIDTH_M))
        self.surface = self._widened(_SHOULDER_M)
        self.pavement = self._widened(_SHOULDER_M + _PAVEMENT_M)

    def _widened(self, margin_m: float) -> Floats:
        strips = [strip(line_m, left_m + margin_m, right_m + margin_m) for line_m, left_m, right_m in self._stretches]
        return np.concatenate(strips)
