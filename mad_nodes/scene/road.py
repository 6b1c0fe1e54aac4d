"""The road that the ego car starts on: its course, its lanes and its edges.

*Road coordinates* are metres along the course from where the ego car starts, and metres to the right of it.
"""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import scipy
from numpy.typing import ArrayLike

from ..geometry.angles import directions, headings_of
from ..geometry.arrays import Floats, interpolated
from ..geometry.camera import LANE_WIDTH_M
from ..geometry.polylines import lengths_of

# Each vehicle's metres to the right, and whether it comes towards the ego car.
Traffic = Sequence[tuple[float, bool]]

# Two lines closer than this are a double line, or a line and the kerb.
_NARROWEST_LANE_M = 2.4
_STEP_M = 2.0
_BEHIND_M = 150.0
# A photo shows how the road bends here. No road does so for ever.
_LONGEST_BEND_M = 300.0
_WIDEST_BEND_DEG = 90.0


@dataclass(frozen=True)
class RoadLane:
    """`right_m` is its middle."""

    right_m: float
    oncoming: bool = False


@dataclass(frozen=True, eq=False)
class Road:
    """`course_m` [n, 2] are ground points along the ego car's lane. Past both ends, it runs straight on.

    `lanes` go from left to right. `edges_m` and the painted `lines_m` are metres to the right of the course.
    `is_seen` says that a photo or the scene's lines show the road, which is otherwise assumed.
    """

    course_m: Floats
    lanes: tuple[RoadLane, ...] = (RoadLane(0.0),)
    edges_m: tuple[float, float] = (-LANE_WIDTH_M / 2, LANE_WIDTH_M / 2)
    lines_m: tuple[float, ...] = ()
    keeps_left: bool = False
    is_seen: bool = False

    @property
    def kerb_side(self) -> int:
        """1 where traffic keeps to the right, and -1 where it keeps to the left."""
        return -1 if self.keeps_left else 1

    @cached_property
    def _headings_deg(self) -> Floats:
        return np.unwrap(headings_of(np.gradient(self.course_m, axis=0)), period=360)

    @cached_property
    def _along_m(self) -> Floats:
        lengths_m = lengths_of(self.course_m)
        nearest = np.linalg.norm(self.course_m, axis=1).argmin()
        return lengths_m - lengths_m[nearest] + self.course_m[nearest] @ directions(self._headings_deg[nearest])

    @cached_property
    def _tree(self) -> Any:
        return scipy.spatial.KDTree(self.course_m)

    def heading_deg(self, along_m: ArrayLike) -> Floats:
        return np.interp(np.asarray(along_m), self._along_m, self._headings_deg)

    def to_ground(self, along_m: ArrayLike, right_m: ArrayLike = 0.0) -> Floats:
        """Ground points [..., 2]."""
        along = np.asarray(along_m, np.float64)
        middle_m = interpolated(along, self._along_m, self.course_m)
        beyond_m = along - along.clip(self._along_m[0], self._along_m[-1])
        ahead = directions(self.heading_deg(along))
        return middle_m + beyond_m[..., None] * ahead + np.asarray(right_m)[..., None] * ahead[..., ::-1] * (1, -1)

    def from_ground(self, ground_m: ArrayLike) -> tuple[Floats, Floats]:
        """How far along the course, and how far to its right, ground points [..., 2] are."""
        points_m = np.asarray(ground_m, np.float64)
        along_m = self._along_m[self._tree.query(points_m)[1]]
        for _ in range(3):
            ahead = directions(self.heading_deg(along_m))
            rest_m = points_m - self.to_ground(along_m)
            along_m = along_m + (rest_m * ahead).sum(axis=-1)
        return along_m, rest_m[..., 0] * ahead[..., 1] - rest_m[..., 1] * ahead[..., 0]


def bending_course(heading_deg: float = 0.0, curvature: float = 0.0) -> Floats:
    """Through the origin at that heading. A positive curvature, in radians a metre, bends left."""
    bend_m = min(_LONGEST_BEND_M, np.radians(_WIDEST_BEND_DEG) / max(abs(curvature), 1e-9))
    along_m = np.arange(-_BEHIND_M, _LONGEST_BEND_M + _BEHIND_M, _STEP_M)
    turns_deg = np.degrees(curvature * (along_m + _STEP_M / 2).clip(-bend_m / 4, bend_m))
    course_m = np.cumsum(np.vstack([(0, 0), _STEP_M * directions(heading_deg + turns_deg)]), axis=0)
    return course_m - course_m[round(_BEHIND_M / _STEP_M)]


def assumed_road() -> Road:
    """Straight ahead, with a lane each way."""
    lanes = (RoadLane(-LANE_WIDTH_M, oncoming=True), RoadLane(0.0))
    return Road(bending_course(), lanes, (-1.5 * LANE_WIDTH_M, LANE_WIDTH_M / 2))


def _middles_m(edges_m: tuple[float, float], lines_m: Sequence[float]) -> Iterator[float]:
    """Of each lane. A strip between two lines holds as many as fit."""
    # Where no line shows it, the ego car's own lane has the usual width.
    unmarked_sides = [side for side in (-1, 1) if not any(0 < side * line_m < LANE_WIDTH_M for line_m in lines_m)]
    own_m = [side * LANE_WIDTH_M / 2 for side in unmarked_sides]
    borders_m = sorted({*edges_m, *(line_m for line_m in (*lines_m, *own_m) if edges_m[0] < line_m < edges_m[1])})
    for left_m, right_m in itertools.pairwise(borders_m):
        count = int((right_m - left_m + LANE_WIDTH_M - _NARROWEST_LANE_M) // LANE_WIDTH_M)
        yield from (left_m + (index + 0.5) * ((right_m - left_m) / count) for index in range(count))


def seen_road(
    course_m: Floats, edges_m: tuple[float, float], lines_m: Sequence[float], traffic: Traffic, keeps_left: bool
) -> Road:
    """A road with the lanes that fit between its edges.

    Oncoming lanes lie beyond all traffic that goes the ego car's way. Where none shows, a street that is unpainted or
    has two lanes is taken to have them too.
    """
    outwards = 1 if keeps_left else -1
    beside_m = [float(right_m) for right_m in _middles_m(edges_m, lines_m) if abs(right_m) > _NARROWEST_LANE_M]
    same_way_m = max([0.0, *(outwards * right_m for right_m, oncoming in traffic if not oncoming)])
    oncoming_m = [outwards * right_m for right_m, oncoming in traffic if oncoming and outwards * right_m > 0]
    divide_m = min(oncoming_m, default=np.inf) - LANE_WIDTH_M / 2
    if not oncoming_m and (len(beside_m) == 1 or not lines_m) and same_way_m < LANE_WIDTH_M / 2:
        divide_m = 0.0
    lanes = (RoadLane(right_m, bool(outwards * right_m > max(divide_m, 0))) for right_m in sorted([0.0, *beside_m]))
    return Road(course_m, tuple(lanes), edges_m, tuple(lines_m), keeps_left, is_seen=True)
