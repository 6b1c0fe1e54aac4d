"""A scene's actors, each with a body and a motion on the ground."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache

import numpy as np

from ..ego.route import Motion, route_motion
from ..ego.route.motion import CLOCK_S, accumulated
from ..ego.route.quantities import KMH
from ..errors import MADError
from ..geometry.angles import turned
from ..geometry.arrays import Floats
from ..geometry.camera import RoadCamera
from ..pose import Instance
from ..shot import Size
from .actors import Actor, BaseActor, PhotoActor, Role
from .bodies import BODIES, Body
from .lifting import Lifted, lift_lane
from .paths import CameraMove
from .road import Road, assumed_road
from .schema import Mount, OwnSize, Photo
from .viewpoints import Viewpoint
from .waypoints import waypoint_motion

EGO_ID = 0
EGO_NAME = "the ego car"

# Spreads the phases of a crowd evenly, so that it does not march in step.
_GOLDEN_RATIO = 0.618034


@dataclass(frozen=True, eq=False)
class PhotoSighting:
    """A road user as the photo shows it, and where that puts it.

    `box` is left, top, right and bottom in the shot's pixels. The `skeleton` of a bus or a far car has no point.
    `colour` is that of a vehicle's paint, such as "white", where the finder saw it.
    `velocity` is along the road and to its right, where a clip shows it.
    """

    skeleton: Instance
    position_m: tuple[float, float]
    heading_deg: float
    box: Floats
    colour: str
    velocity: Floats | None


@dataclass(frozen=True, eq=False)
class RoadUser:
    """An actor on the ground. Its motion's clock starts at `enter_s`. `route` is blank if it follows waypoints.

    `scale` is how much larger than usual a photo shows it, and it is `taller` times as high again. A side of
    `own_size` that is given counts as it is. It has a `role` only if it has neither a route nor waypoints.
    """

    identity: int
    name: str
    kind: str
    motion: Motion
    route: str = ""
    enter_s: float = 0.0
    exit_s: float = math.inf
    scale: float = 1.0
    taller: float = 1.0
    sighting: PhotoSighting | None = None
    own_size: BaseActor | OwnSize = field(default_factory=OwnSize)
    faces_as_given: bool = False
    role: Role | None = None
    is_added_traffic: bool = False

    @property
    def body(self) -> Body:
        return BODIES[self.kind]

    @cached_property
    def stretch(self) -> Floats:
        """[3]: its size as a share of the usual one. Someone who is taller or shorter is so in every direction."""
        usual_m = self.body.size_m
        own = self.own_size
        scale = own.height_m / usual_m[1] if own.height_m and self.body.skeleton == "person" else self.scale
        sides_m = np.array([own.width_m or 0, own.height_m or 0, own.length_m or 0])
        return np.where(sides_m > 0, sides_m / usual_m, (scale, scale * self.taller, scale))

    @cached_property
    def size_m(self) -> Floats:
        """Width, height and length."""
        return self.body.size_m * self.stretch

    @property
    def body_height_m(self) -> float:
        """Without the gap under a vehicle."""
        return float(self.size_m[1] - self.body.clearance_m * self.stretch[1])

    @property
    def start_m(self) -> Floats:
        return self.motion.positions_m[0]

    @property
    def starts_as_photographed(self) -> bool:
        return self.sighting is not None and math.dist(self.start_m, self.sighting.position_m) < 1e-6

    def present(self, times_s: Floats) -> np.ndarray:
        return (times_s >= self.enter_s - 1e-6) & (times_s <= self.exit_s + 1e-6)

    def at(self, times_s: Floats) -> tuple[Floats, Floats, Floats]:
        """As `Motion.at`, on the scene's clock."""
        return self.motion.at(times_s - self.enter_s)

    @cached_property
    def _cycles(self) -> Floats:
        speeds = self.motion.speeds_mps
        return accumulated(speeds / np.maximum(self.body.cycle_m(speeds) * self.stretch[1], 1e-6))

    def cycles(self, times_s: Floats) -> Floats:
        """The strides or turns of the pedals since it entered."""
        return np.interp(times_s - self.enter_s, CLOCK_S, self._cycles)

    def shape(self, times_s: Floats) -> Floats:
        """Keypoints [N, K, 3] in body axes. A person keeps their proportions, whatever ground they take up."""
        if self.body.skeleton != "person":
            return self.body.shape(times_s, times_s) * self.stretch
        phases = self.cycles(times_s) + self.identity * _GOLDEN_RATIO
        _, _, speeds_mps = self.at(times_s)
        return self.body.shape(phases, speeds_mps) * self.stretch[1]


@dataclass(frozen=True, eq=False)
class World:
    """Everything that moves, and the camera and picture in which it is seen.

    The ego car has the camera at its `mount`. With a `move`, it follows that, and the camera rises and tilts too.
    `photo` is in the picture's pixels. `unplaced` are its road users of whom too little shows to tell where they stand.
    """

    camera: RoadCamera
    size: Size
    ego: RoadUser
    users: tuple[RoadUser, ...]
    photo: Photo | None = None
    unplaced: tuple[PhotoActor, ...] = ()
    move: CameraMove | None = None
    mount: Mount = field(default_factory=Mount)
    road: Road = field(default_factory=assumed_road)

    def viewpoints(self, times_s: Floats) -> Viewpoint:
        if self.move:
            middle = self.move.viewpoints(self.camera, times_s)
        else:
            ground_m, headings_deg, _ = self.ego.at(times_s)
            tilts = np.broadcast_to(self.camera.rotation, (len(times_s), 3, 3))
            middle = Viewpoint(ground_m, headings_deg, np.full(len(times_s), self.camera.height_m), tilts)
        ground_m = middle.ground_m + turned((self.mount.right_m, self.mount.ahead_m), middle.heading_deg)
        return replace(middle, ground_m=ground_m, heading_deg=middle.heading_deg + self.mount.turn_deg)

    @cached_property
    def first_viewpoint(self) -> Viewpoint:
        return self.viewpoints(np.zeros(1))[0]

    def lifted_line(self, instance: Instance) -> Floats:
        """[n, 3]: the present points of a photo's lane line, measured from the ego car."""
        points_m = lift_lane(instance, self.camera, self.size)
        points_m[:, ::2] = self.mount.on_car(points_m[:, ::2])
        return points_m


# The editor builds the world again at each step of a drag, in which one actor changes.
_route_motion = lru_cache(maxsize=32)(route_motion)


def followed(route: str, owner: str, kind: str) -> Motion:
    try:
        return _route_motion(route, BODIES[kind].usual_mps)
    except MADError as error:
        raise MADError(f"The route of {owner}: {error}") from error


def _road_user(
    actor: BaseActor, kind: str, position_m: tuple[float, float], heading_deg: float | None, route: str
) -> RoadUser:
    """With no heading, it faces ahead, or sets off towards its waypoints."""
    if actor.waypoints:
        rows = [(time_s - actor.enter_s, *pose) for time_s, *pose in actor.waypoints]
        later = [row for row in rows if row[0] >= 1e-3]
        first_heading = rows[0][3:] if len(later) < len(rows) else ()
        motion = waypoint_motion([(0, *position_m, *first_heading), *later], heading_deg)
    else:
        motion = followed(route, f'"{actor.name}"', kind).placed(position_m, heading_deg or 0.0)
    return RoadUser(
        identity=actor.id,
        name=actor.name,
        kind=kind,
        motion=motion,
        route="" if actor.waypoints else route,
        enter_s=actor.enter_s,
        exit_s=math.inf if actor.exit_s is None else actor.exit_s,
        own_size=actor,
        faces_as_given=bool(actor.waypoints) and all(len(row) == 4 for row in actor.waypoints),
        role=None if actor.waypoints or route.strip() else actor.role,
    )


def authors_road_user(actor: Actor) -> RoadUser:
    if actor.start_m is None or actor.kind is None:
        raise MADError(
            f'"{actor.name}" stands where a photo shows it, but no photo\'s poses were given. '
            'Connect them, or give it a "kind" and a "position_m".'
        )
    return _road_user(actor, actor.kind, actor.start_m, actor.heading_deg, actor.route or "")


def photos_road_user(actor: PhotoActor, lifted: Lifted, route: str, velocity: Floats | None = None) -> RoadUser:
    walks_off = actor.skeleton.kind == "person" and actor.waypoints
    heading_deg = actor.heading_deg if walks_off else lifted.heading_deg
    user = _road_user(actor, lifted.kind, actor.position_m or lifted.position_m, heading_deg, route)
    colour = actor.seen.colour if actor.seen else ""
    facing_deg = float(user.motion.headings_deg[0])
    sighting = PhotoSighting(actor.skeleton.instance(), lifted.position_m, facing_deg, actor.box, colour, velocity)
    return replace(user, scale=lifted.scale, taller=lifted.taller, sighting=sighting)


def opening_speed_kmh(ego: RoadUser) -> float:
    return round(max(float(ego.motion.speeds_mps[0]), 0) / KMH, 1)
