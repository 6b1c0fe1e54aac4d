"""What each kind of actor looks like, hides and takes up.

Body axes are x right, y down and z forward, in metres from the ground under the actor's middle.
"""

import itertools
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ..ego.route.quantities import KMH
from ..geometry.angles import turned, wrapped
from ..geometry.arrays import Floats
from ..pose.shapes import people, vehicles
from ..pose.skeletons import Kind

VEHICLE_CONFIDENCE = 0.9

_CHILD_SCALE = 0.7


@dataclass(frozen=True, eq=False)
class Body:
    """`shape` gives keypoints [N, K, 3] from phases and speeds [N], and `cycle_m` the ground that one phase covers.

    `facing` is as `vehicles.facing`. `solids` [S, 2, 3] are opposite corners of the boxes that block the view.
    An obstacle has no `skeleton`: its keypoints only tell whether it is in view.
    """

    skeleton: Kind | None
    shape: Callable[[Floats, Floats], Floats]
    cycle_m: Callable[[Floats], Floats]
    facing: Floats
    confidences: Floats
    solids: Floats
    usual_mps: float

    @property
    def size_m(self) -> Floats:
        """Width, height from the ground, and length."""
        return np.ptp(self.solids, axis=(0, 1)) + np.array([0, self.clearance_m, 0])

    @property
    def clearance_m(self) -> float:
        """How far above the ground its solids start."""
        return float(-self.solids[..., 1].max())

    def faces(self, bearings_deg: Floats) -> np.ndarray:
        """[N, K]: which keypoints show from each bearing, in degrees left of the actor's own heading."""
        return np.abs(wrapped(bearings_deg[:, None] - self.facing[:, 0])) <= self.facing[:, 1]


def turned_upright(points_m: Floats, headings_deg: Floats) -> Floats:
    """Points [N, K, 3] or [K, 3] turned left about the vertical by headings [N]."""
    ground = turned(points_m[..., ::2], headings_deg[:, None])
    return np.stack(np.broadcast_arrays(ground[..., 0], points_m[..., 1], ground[..., 1]), axis=-1)


def _solids(*boxes: tuple[float, float, float, float, float]) -> Floats:
    """From each box's half width, bottom, top, back and front."""
    return np.array([[(-half, -top, back), (half, -bottom, front)] for half, bottom, top, back, front in boxes])


def _vehicle(points: Floats, solids: Floats) -> Body:
    return Body(
        "car",
        lambda phases, _: np.broadcast_to(points, (len(phases), *points.shape)),
        np.ones_like,
        vehicles.facing(),
        np.full(len(points), VEHICLE_CONFIDENCE),
        solids,
        30 * KMH,
    )


def _person(
    shape: Callable[[Floats, Floats], Floats], cycle_m: Callable[[Floats], Floats], solids: Floats, usual_kmh: float
) -> Body:
    return Body("person", shape, cycle_m, people.facing(), people.confidences(), solids, usual_kmh * KMH)


def _child(adult: Body) -> Body:
    return replace(
        adult,
        shape=lambda phases, speeds_mps: adult.shape(phases, speeds_mps / _CHILD_SCALE) * _CHILD_SCALE,
        cycle_m=lambda speeds_mps: adult.cycle_m(speeds_mps / _CHILD_SCALE) * _CHILD_SCALE,
        solids=adult.solids * _CHILD_SCALE,
        usual_mps=4 * KMH,
    )


def _obstacle() -> Body:
    """A cube of 1 m. Its keypoints lie just outside its corners and the middles of its edges and faces."""
    points = np.array(list(itertools.product((-0.51, 0, 0.51), (-1.01, -0.5, 0), (-0.51, 0, 0.51))))
    cube = _vehicle(points, _solids((0.5, 0.0, 1.0, -0.5, 0.5)))
    return replace(cube, skeleton=None, facing=np.tile([0.0, 360.0], (len(points), 1)))


_ADULT = _person(people.walking, people.stride_m, _solids((0.2, 0.0, 1.72, -0.13, 0.13)), 5)

BODIES = {
    "car": _vehicle(vehicles.keypoints("car"), _solids((0.9, 0.15, 1.0, -2.25, 2.25), (0.7, 1.0, 1.45, -1.6, 0.55))),
    "van": _vehicle(vehicles.keypoints("van"), _solids((1.0, 0.15, 1.25, -2.6, 2.6), (0.88, 1.25, 2.05, -2.5, 1.15))),
    "truck": _vehicle(
        vehicles.keypoints("truck"), _solids((1.25, 0.25, 2.7, -3.75, 3.75), (1.25, 2.7, 3.25, -3.75, 1.65))
    ),
    "bus": _vehicle(vehicles.bus_keypoints(), _solids((1.25, 0.3, 3.1, -6.0, 6.0))),
    "motorcycle": _person(
        people.motorcycling, np.ones_like, _solids((0.36, 0.9, 1.72, -0.4, 0.43), (0.2, 0.0, 0.9, -1.05, 1.05)), 30
    ),
    "person": _ADULT,
    "child": _child(_ADULT),
    "obstacle": _obstacle(),
    "cyclist": _person(
        people.cycling, people.pedal_turn_m, _solids((0.22, 0.8, 1.72, -0.35, 0.2), (0.03, 0.0, 0.8, -0.85, 0.85)), 16
    ),
}
