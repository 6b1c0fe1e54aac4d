"""From a photo's skeletons to places on the ground.

A skeleton's size in the picture gives its distance, and so does the row where it meets the road. The first suffers
from a body of unusual size, and the second from a wrong pitch, more so with distance. They are weighed accordingly.
"""

import itertools
import math
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from ..clip import MAX_AGENTS
from ..geometry.angles import headings_of, wrapped
from ..geometry.arrays import Floats
from ..geometry.camera import RoadCamera
from ..pose import Instance, skeletons
from ..pose.body import MIN_JOINT_CONFIDENCE
from ..pose.finders.builtin.box_fit import Outline, RoadView, fit_to_box, turned
from ..pose.seen import SeenUser
from ..shot import Size
from .actors import WALKERS, PhotoActor, Skeleton
from .bodies import BODIES, turned_upright
from .schema import Mount

MAX_DEPTH_M = 150.0

_SIZE_DOUBT = 0.08
_PITCH_DOUBT = math.radians(1.5)
# A box has the wheels' own row, so the road tells its distance from further away than a skeleton's.
_BOX_SURE_M = 25.0
_TALLER = np.geomspace(0.8, 1.45, 15)
_WIDER = np.geomspace(0.7, 5, 15)
# Mirrors and the roof's curve.
_PAST_THE_KEYPOINTS = np.array([1.04, 1.04, 1.0])
_WHEELBASE_SHARE = 0.85
# The other kinds differ from these by little but size, which one photo does not tell.
_GUESSED_KINDS = {"car": ["car", "van", "truck"], "person": ["person", "cyclist"]}
_FEWEST_POINTS = 3
# How much better another kind than the usual one, or a heading off the road's, has to fit to be believed.
_KIND_MARGIN = 2.0
_HEADING_MARGIN = 1.3
_ROAD_HEADINGS_DEG = np.array([0.0, 180.0])
# The phases and speeds at which a figure is tried: standing, walking and running.
_PHASES = np.r_[0, np.tile(np.arange(12) / 12, 4)]
_SPEEDS_MPS = np.r_[0, np.repeat([0.5, 1.4, 2.3, 3.4], 12)]
# A skeleton that is turned further than this from its box's heading was turned by hand, or found by a better model.
_SAME_HEADING_DEG = 60.0
# A line that is turned further than this from straight ahead crosses the road.
_ALONG_THE_ROAD_DEG = 45.0


@dataclass(frozen=True)
class Lifted:
    """Where a skeleton stands, from the camera. `scale` is its size over that of its kind.

    `slope_deg` is how much further down the camera would have to look for an actor of the usual size to touch the road.
    A vehicle's height is `taller` times what its scale gives.
    """

    kind: str
    position_m: tuple[float, float]
    heading_deg: float
    scale: float
    slope_deg: float
    taller: float = 1.0

    def on_car(self, mount: Mount) -> "Lifted":
        """As from the ego car."""
        right_m, ahead_m = mount.on_car(self.position_m).tolist()
        heading_deg = wrapped(np.array(self.heading_deg + mount.turn_deg)) if mount.turn_deg else self.heading_deg
        return replace(self, position_m=(right_m, ahead_m), heading_deg=float(heading_deg))


@dataclass(frozen=True)
class _Fit:
    """A body of the usual size, with its origin `offset_m` from the camera, in road axes."""

    error: float
    kind: str
    heading_deg: float
    offset_m: Floats


def image_plane(instance: Instance, camera: RoadCamera, size: Size) -> Floats:
    """[K, 3]: each keypoint's ray in the camera's axes, at a depth of 1."""
    plane = (instance.points[:, :2] - np.divide(size, 2)) / camera.focal_px(size[0])
    return np.c_[plane, np.ones(len(plane))]


def _fit(kind: str, rays: Floats, used: np.ndarray, camera: RoadCamera, headings_deg: Floats) -> _Fit:
    """The best of these headings. For each, the offset that lines the keypoints up with their rays is linear."""
    body = BODIES[kind]
    plane = rays[used, :2]
    tried = slice(None) if body.skeleton == "person" else slice(1)
    shapes = body.shape(_PHASES[tried], _SPEEDS_MPS[tried])[:, used]
    headings = np.tile(headings_deg, len(shapes))
    points = turned_upright(np.repeat(shapes, len(headings_deg), axis=0), headings) @ camera.rotation
    system = np.c_[np.tile(np.eye(2), (len(plane), 1)), -plane.ravel()]
    offsets = (plane * points[..., 2:] - points[..., :2]).reshape(len(points), -1) @ np.linalg.pinv(system).T
    placed = points + offsets[:, None]
    misses = placed[..., :2] / np.maximum(placed[..., 2:], 1e-3) - plane
    offsets = offsets @ camera.rotation.T
    averted = ~body.faces(headings_of(-offsets[:, ::2]) - headings)[:, used]
    errors = np.sqrt((misses**2).mean(axis=(1, 2))) * (1 + 2 * averted.mean(axis=1))
    best = int(errors.argmin())
    return _Fit(float(errors[best]), kind, float(headings[best]), offsets[best])


def _fit_heading(kind: str, rays: Floats, used: np.ndarray, camera: RoadCamera) -> _Fit:
    rough = _fit(kind, rays, used, camera, np.arange(-180.0, 180, 10))
    fine = _fit(kind, rays, used, camera, rough.heading_deg + np.linspace(-10, 10, 41))
    along_road = _fit(kind, rays, used, camera, _ROAD_HEADINGS_DEG)
    return along_road if along_road.error <= _HEADING_MARGIN * fine.error + 1e-7 else fine


def lift_actor(
    instance: Instance, camera: RoadCamera, size: Size, kind: str | None = None, heading_deg: float | None = None
) -> Lifted | None:
    """Fit a body to a car or a person; a kind or heading that is given is kept. None if too little of it shows."""
    rays = image_plane(instance, camera, size)
    used = instance.present
    if instance.kind == "person":
        used = np.zeros(len(rays), bool)
        used[skeletons.PERSON_BODY] = instance.points[skeletons.PERSON_BODY, 2] >= MIN_JOINT_CONFIDENCE
    if used.sum() < _FEWEST_POINTS or np.ptp(instance.points[used, :2], axis=0).max() < 2:
        return None
    kinds = [kind] if kind else _GUESSED_KINDS[instance.kind]
    if heading_deg is None:
        fits = [_fit_heading(name, rays, used, camera) for name in kinds]
    else:
        fits = [_fit(name, rays, used, camera, np.array([heading_deg])) for name in kinds]
    fit = min(fits, key=lambda fit: fit.error * (1 if fit.kind == kinds[0] else _KIND_MARGIN))
    return _grounded(fit, camera, _SIZE_DOUBT / _PITCH_DOUBT)


def _grounded(fit: _Fit, camera: RoadCamera, sure_within_m: float) -> Lifted | None:
    """The fit, scaled about the camera towards standing on the road, as far as its distance lets the road tell."""
    right_m, drop_m, ahead_m = fit.offset_m.tolist()
    if not 0 < ahead_m < 10 * MAX_DEPTH_M:
        return None
    trust = (sure_within_m / ahead_m) ** 2
    scale = float(np.clip((1 + trust * drop_m * camera.height_m) / (1 + trust * drop_m**2), 0.6, 1.4))
    slope_deg = math.degrees(math.atan2(camera.height_m, ahead_m) - math.atan2(drop_m, ahead_m))
    heading = float(wrapped(np.array(fit.heading_deg)))
    return Lifted(fit.kind, (right_m * scale, ahead_m * scale), heading, scale, slope_deg)


def silhouette(kind: str) -> Floats:
    """Points [n, 3] in body axes that reach each side of a detector's box."""
    body = BODIES[kind]
    if body.skeleton == "car":
        points = body.shape(np.zeros(1), np.zeros(1))[0] * _PAST_THE_KEYPOINTS
    else:
        points = np.array([corner for solid in body.solids for corner in itertools.product(*solid.T)])
    return np.r_[points, points * (1, 0, _WHEELBASE_SHARE)]


# The editor builds the world again at each step of a drag, in which one actor changes.
@lru_cache(maxsize=4 * MAX_AGENTS)
def lift_box(seen: SeenUser, camera: RoadCamera, size: Size, kind: str, heading_deg: float) -> Lifted | None:
    """Fit a body at that heading to a detector's box. A vehicle's height varies, and so does a person's spread."""
    is_vehicle = BODIES[kind].skeleton == "car"
    factors = _TALLER if is_vehicle else _WIDER
    stretches = factors[:, None] ** np.array([0, 1, 0] if is_vehicle else [1, 0, kind in WALKERS])
    view = RoadView(camera, size)
    shapes_m = turned(silhouette(kind) * stretches[:, None], np.full(len(factors), heading_deg), view)
    origins_m, costs = fit_to_box(shapes_m, Outline(np.array(seen.box), np.array(seen.cut)), view)
    # Of someone whose feet are hidden, only the width tells the distance.
    usual, doubt = (1.08, 0.15) if is_vehicle else (1.2, 0.05 if seen.cut[3] else 1.0)
    best = int((costs + (np.log(factors / usual) / doubt) ** 2 / 2).argmin())
    fit = _Fit(float(costs[best]), kind, heading_deg, origins_m[best] @ camera.rotation.T)
    lifted = _grounded(fit, camera, _BOX_SURE_M)
    return lifted and replace(lifted, taller=float(stretches[best, 1]))


@lru_cache(maxsize=2 * MAX_AGENTS)
def _lift_skeleton(
    skeleton: Skeleton, camera: RoadCamera, size: Size, kind: str | None, heading_deg: float | None
) -> Lifted | None:
    return lift_actor(skeleton.instance(), camera, size, kind, heading_deg)


def lift_photo_actor(
    actor: PhotoActor, camera: RoadCamera, size: Size, mount: Mount, road_heading_deg: float | None
) -> Lifted | None:
    """By its box where there is a `road_heading_deg` from the camera, and else by its skeleton."""
    given_deg = None if actor.heading_deg is None else actor.heading_deg - mount.turn_deg
    if actor.seen is None or road_heading_deg is None:
        return _lift_skeleton(actor.skeleton, camera, size, actor.kind, given_deg)
    kind = actor.kind or actor.seen.label
    heading_deg = actor.seen.heading_deg + road_heading_deg
    drawn = _lift_skeleton(actor.skeleton, camera, size, kind, None)
    if drawn and abs(wrapped(np.array(drawn.heading_deg - heading_deg))) > _SAME_HEADING_DEG:
        heading_deg = drawn.heading_deg
    lifted = lift_box(actor.seen, camera, size, kind, heading_deg)
    return replace(lifted, heading_deg=given_deg) if lifted and given_deg is not None else lifted


def lift_lane(instance: Instance, camera: RoadCamera, size: Size) -> Floats:
    """[n, 3]: a lane's present points in road axes. Those at the horizon or above it hang in the air, far away."""
    rays = image_plane(instance, camera, size)[instance.present] @ camera.rotation.T
    depths_m = camera.height_m / np.maximum(rays[:, 1:2], camera.height_m / MAX_DEPTH_M)
    return rays * depths_m - (0, camera.height_m, 0)


def nearest_first(points_m: Floats) -> Floats:
    ground_m = points_m[:, ::2]
    return ground_m[np.argsort(np.linalg.norm(ground_m, axis=1))]


def runs_along_the_road(points_m: Floats) -> bool:
    ground_m = nearest_first(points_m)
    return abs(float(headings_of(ground_m[len(ground_m) // 2] - ground_m[0]))) < _ALONG_THE_ROAD_DEG
