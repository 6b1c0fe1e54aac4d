"""The traffic on an empty road: how each role moves, who is added beyond the view, and where examples start."""

import itertools
import math
import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import scipy

from ..clip import MAX_AGENTS
from ..ego.route.motion import CLOCK_S, STEPS_PER_S, Motion, RoadStretch, accumulated
from ..ego.route.quantities import KMH
from ..geometry.angles import directions, wrapped
from ..geometry.arrays import Floats
from ..geometry.camera import LANE_WIDTH_M
from ..geometry.polylines import lengths_of
from .actors import VEHICLES, Actor, Role, default_name
from .bodies import BODIES
from .schema import Scene
from .visibility import sight_range_m, visible_skeletons
from .world import RoadUser, World, authors_road_user

_MOVING_ROLES = ("along", "oncoming", "crossing", "walking")
_SLOWEST_TRAFFIC_MPS = 25 * KMH
_ONCOMING_MPS = (50 * KMH, 90 * KMH)
_CROSSING_MPS = 15 * KMH
_PULLING_AWAY_MPS2 = 1.5
# Each lane further from the kerb is faster by this share, and each driver differs by up to this one.
_FASTER_LANE = 0.06
_OWN_PACE = 0.03
# A queue beside the ego car creeps. These are metres to the side and ahead.
_QUEUE_PACE = 0.5
_QUEUE_REACH_M = (1.3, 13.0)
_WALKERS_OWN_PACE = 0.15
# A recorded camera car does what the traffic ahead of it did this much earlier.
_REACTION_S = 0.3
_STEADYING_S = 1.5
_KEEPS_ITS_LANE = RoadStretch(0.0, math.inf, np.zeros(len(CLOCK_S)))

# From one vehicle to the next at the full amount: the least, and the mean of what comes on top.
_SPACINGS_M: dict[Role, tuple[float, float]] = {"oncoming": (25.0, 15.0), "parked": (6.5, 5.0)}
_VAN_SHARE = 0.15
# From the middle of a lane to the middle of a car that is parked beside it.
_PARKING_M = 2.9
# Room is left for a photo's lane lines.
_MOST_ROAD_USERS = MAX_AGENTS - 32
_OTHER_SIDE = {"left": "right", "right": "left"}
_LET_BY_M = 8.0
_STANDING = Motion(np.zeros((len(CLOCK_S), 2)), np.zeros(len(CLOCK_S)), np.zeros(len(CLOCK_S)))
_OUT_OF_VIEW_M = 30


def _flow_mps(world: World) -> Floats:
    """[N]: the speed of the traffic that goes the ego car's way, which a photo does not tell and that car does."""
    ego_mps = world.ego.motion.speeds_mps.clip(0)
    soon_mps = np.interp(CLOCK_S + _REACTION_S, CLOCK_S, ego_mps)
    if world.move:
        return scipy.ndimage.uniform_filter1d(soon_mps, round(_STEADYING_S * STEPS_PER_S), mode="nearest")
    pulling_away_mps = np.minimum(ego_mps[0] + _PULLING_AWAY_MPS2 * CLOCK_S, _SLOWEST_TRAFFIC_MPS)
    return np.maximum(np.maximum.accumulate(np.maximum(ego_mps, soon_mps)), pulling_away_mps)


def _is_in_a_queue(user: RoadUser, world: World) -> bool:
    """Whether it is one of three or more vehicles bumper to bumper."""
    starts_m = [other.start_m for other in world.users if other.kind in VEHICLES]
    apart_m = np.abs(np.reshape(starts_m, (-1, 2)) - user.start_m)
    return bool((apart_m < _QUEUE_REACH_M).all(axis=1).sum() >= 3)


def _speeds_mps(user: RoadUser, right_m: float, world: World, whim: float) -> Floats | float:
    """`whim` is from -1 to 1."""
    if user.sighting and user.sighting.velocity is not None:
        return abs(float(user.sighting.velocity[int(user.role == "crossing")]))
    if user.kind not in (*VEHICLES, "motorcycle"):
        own_mps = user.body.usual_mps * (1 + _WALKERS_OWN_PACE * whim)
        is_followed = world.move and user.role == "along" and abs(right_m) < LANE_WIDTH_M / 2
        return np.maximum(_flow_mps(world), own_mps) if is_followed else own_mps
    if user.role == "crossing":
        return _CROSSING_MPS
    if user.role == "oncoming":
        return float(np.clip(world.ego.motion.speeds_mps[0], *_ONCOMING_MPS)) * (1 + _OWN_PACE * whim)
    lanes_out = np.clip(round(-world.road.kerb_side * right_m / LANE_WIDTH_M), -2, 2)
    # The car ahead is never the slower, or a typed route at a steady speed would run into it.
    own_pace = _OWN_PACE * (whim if lanes_out else abs(whim) / 2)
    queue_pace = _QUEUE_PACE if lanes_out and _is_in_a_queue(user, world) else 1.0
    return _flow_mps(world) * (1 + _FASTER_LANE * lanes_out + own_pace) * queue_pace


def _turn_deg(user: RoadUser, facing_deg: float, right_m: float) -> float:
    """To the left of the road's way. One who is to cross, but does not face across, makes for the far side."""
    if user.sighting and (velocity := user.sighting.velocity) is not None and velocity.any():
        facing_deg = math.degrees(math.atan2(-velocity[1], velocity[0]))
    if user.role == "crossing":
        return math.copysign(90, facing_deg if 45 < abs(facing_deg) < 135 else right_m)
    return 180.0 if user.role == "oncoming" or (user.role == "walking" and abs(facing_deg) > 90) else 0.0


def in_role(user: RoadUser, world: World, seed: int) -> RoadUser:
    """The road user with the motion of its role, if it has one that moves."""
    if user.role not in _MOVING_ROLES:
        return user
    along_m, right_m = world.road.from_ground(user.start_m)
    road_deg = float(world.road.heading_deg(along_m))
    heading_deg = road_deg + _turn_deg(user, float(wrapped(user.motion.headings_deg[0] - road_deg)), float(right_m))
    whim = np.random.default_rng([seed, user.identity]).uniform(-1, 1)
    speeds_mps = np.broadcast_to(_speeds_mps(user, float(right_m), world, whim), CLOCK_S.shape)
    positions_m = user.start_m + accumulated(speeds_mps)[:, None] * directions(heading_deg)
    motion = Motion(positions_m, np.full(len(CLOCK_S), heading_deg), speeds_mps, on_road=(_KEEPS_ITS_LANE,))
    return replace(user, motion=motion)


def _oncoming_lane_m(world: World) -> float:
    """With no such lane on the road, it lies beyond the far edge, where the lane network does not look."""
    side = -world.road.kerb_side
    oncoming_m = [lane.right_m for lane in world.road.lanes if lane.oncoming]
    return min(oncoming_m, key=abs, default=world.road.edges_m[side > 0] + side * LANE_WIDTH_M / 2)


def _parking_m(world: World) -> float:
    """In line with those that are parked on that side, or else beside the outermost lane."""
    side = world.road.kerb_side
    beside_m = max(side * lane.right_m for lane in world.road.lanes) + _PARKING_M
    parked_m = [side * world.road.from_ground(user.start_m)[1] for user in world.users if user.role == "parked"]
    in_line_m = [each_m for each_m in parked_m if -0.5 < each_m - beside_m < LANE_WIDTH_M]
    return side * float(np.median(in_line_m or beside_m))


def _stream(scene: Scene, world: World, role: Role, duration_s: float) -> Iterator[tuple[float, RoadUser]]:
    """Each with its distance. Those of a longer shot only come on top, so that its start is that of a shorter one."""
    is_parked = role == "parked"
    rng = np.random.default_rng([scene.seed, is_parked])
    right_m = _parking_m(world) if is_parked else _oncoming_lane_m(world)
    starts_m = np.reshape([user.start_m for user in world.users], (-1, 2))
    vans_unseen_m = sight_range_m(world, BODIES["van"].size_m[1])
    driven_m = lengths_of(world.ego.at(np.linspace(0, duration_s, 100))[0])[-1]
    last_m = vans_unseen_m + driven_m + (0 if is_parked else _ONCOMING_MPS[1] * duration_s)
    along_m = sight_range_m(world, BODIES["car"].size_m[1])
    least_m, mean_m = _SPACINGS_M[role]
    for identity in itertools.count(scene.next_id + is_parked, 2):
        kind = "van" if rng.random() < _VAN_SHARE and along_m > vans_unseen_m else "car"
        place_m = world.road.to_ground(along_m, right_m)
        if not (np.linalg.norm(starts_m - place_m, axis=1) < _SPACINGS_M["parked"][0]).any():
            heading_deg = world.road.heading_deg(along_m) + 180 * (not is_parked)
            motion = _STANDING.placed(place_m, float(heading_deg))
            user = RoadUser(identity, default_name(kind, identity), kind, motion, role=role, is_added_traffic=True)
            yield along_m, user
        along_m += least_m + rng.exponential((least_m + mean_m) / scene.traffic - least_m)
        if along_m > last_m:
            return


def added_traffic(scene: Scene, world: World, duration_s: float) -> list[RoadUser]:
    """Oncoming and parked vehicles, all too far off to be seen at first. The nearest, where there are too many."""
    if not scene.traffic:
        return []
    found = [each for role in _SPACINGS_M for each in _stream(scene, world, role, duration_s)]
    found.sort(key=lambda each: each[0])
    room = _MOST_ROAD_USERS - len(world.users) - sum(len(lane.offsets_m) for lane in scene.lanes)
    return [user for _, user in found[: max(room, 0)]]


def _last_oncoming_m(right_m: float, world: World) -> float:
    """How far the photo's oncoming traffic in that lane has to come, to have gone by."""
    places_m = (world.road.from_ground(user.start_m) for user in world.users if user.role == "oncoming")
    in_lane_m = [along_m + _LET_BY_M for along_m, aside_m in places_m if abs(aside_m - right_m) < LANE_WIDTH_M]
    return float(max(in_lane_m, default=0))


def on_the_road(actor: Actor, world: World) -> RoadUser:
    """An actor that `fits_road`. A vehicle beside the ego car takes a lane that is there, and all start out of view."""
    assert actor.position_m
    right_m, ahead_m = actor.position_m
    route = actor.route or ""
    if actor.kind in VEHICLES and abs(right_m) > LANE_WIDTH_M / 2:
        beside = [lane for lane in world.road.lanes if 0 < abs(lane.right_m) < 1.5 * LANE_WIDTH_M]
        lane = min(beside, key=lambda lane: (lane.oncoming, lane.right_m * right_m < 0), default=None)
        lane_m = lane.right_m if lane else _oncoming_lane_m(world)
        if lane_m * right_m < 0:
            route = re.sub(r"\b(left|right)\b", lambda side: _OTHER_SIDE[side[0]], route)
        right_m = lane_m
        # It must not enter ahead of a driver who was held up.
        ego_mps = 0.0 if world.ego.motion.on_road else max(world.ego.motion.speeds_mps[0], 0.0)
        enter_s = round(_last_oncoming_m(right_m, world) / (_ONCOMING_MPS[0] + ego_mps), 1)
        actor = actor.model_copy(update={"enter_s": enter_s})
        ahead_m += ego_mps * enter_s
    heading_deg = (actor.heading_deg or 0.0) + float(world.road.heading_deg(ahead_m))
    actor = actor.model_copy(update={"heading_deg": heading_deg, "route": route})
    for back_m in range(_OUT_OF_VIEW_M):
        place_m = world.road.to_ground(ahead_m, right_m) - back_m * directions(heading_deg)
        user = authors_road_user(actor.model_copy(update={"position_m": tuple(place_m)}))
        if not visible_skeletons(replace(world, users=(user,)), np.zeros(1))[0]:
            break
    return user
