"""What each of a photo's road users is doing: parked, in traffic, walking.

Clues are added up as log-odds are, so that none decides alone: each 1 makes "in traffic" about three times as likely.
All are the same on the left as on the right, so that they hold wherever traffic keeps to.
"""

from collections.abc import Sequence

import numpy as np

from ..ego.route.quantities import KMH
from ..footage.pace import Pace
from ..geometry.angles import directions, turned, wrapped
from ..geometry.arrays import Floats
from ..geometry.camera import LANE_WIDTH_M
from ..pose.seen import SeenUser
from ..pose.skeletons import PERSON_ANKLES
from .actors import VEHICLES, WALKERS, PhotoActor, Role
from .bodies import BODIES
from .lifting import Lifted, lift_box
from .photo_road import PhotoRoad

# The lane network finds the free road up to about here, and less of it further on.
_SURE_ROAD_M = (25.0, 45.0)
_FAR_OFF_M = (35.0, 60.0)
_SAME_LANE_M = 1.3
_ROW_GAP_M = 4.0
_SURE_ODDS = 1.5
_KERB_M = 1.0
_CROSSING_M = 5.0
_NEIGHBOUR_M = 22.0
# Shares of a person's height: the ankles of one who strides, and the box of one who stands still.
_STRIDE = 0.2
_STILL_ASPECT = 0.3
# A clip's tracks tell a speed to within this, and this share of the ego car's, and what a box's error in radians gives.
_STILL_MPS = {"car": 0.8, "person": 0.3}
_SPEED_DOUBT = 0.2
_BOX_DOUBT = 0.002
_TELLING_MPS = 3.0


def _velocity(seen: SeenUser, lifted: Lifted, road: PhotoRoad, pace: Pace) -> Floats | None:
    """Less than the clip can tell counts as none. None where it has no earlier box, or one too small to tell."""
    if seen.earlier is None:
        return None
    world = road.world
    then = seen.model_copy(update={"box": seen.earlier.box})
    earlier = lift_box(then, world.camera, world.size, lifted.kind, lifted.heading_deg - world.mount.turn_deg)
    if earlier is None:
        return None
    to_same_size = lifted.scale * lifted.taller**0.5 / earlier.scale / earlier.taller**0.5
    from_car_m = world.mount.on_car(np.multiply(earlier.position_m, to_same_size))
    before_s = seen.earlier.before_s
    ego_mps = pace.speed_kmh * KMH
    turn_deg = -pace.turn_deg_s * before_s
    earlier_m = turned(from_car_m, turn_deg) - ego_mps * before_s * directions(turn_deg / 2)
    velocity = np.diff(road.bend.from_ground(np.array([earlier_m, lifted.position_m])))[:, 0] / before_s
    box_share = _BOX_DOUBT * world.camera.focal_px(world.size[0]) / (seen.box[3] - seen.box[1] + 1)
    box_mps = abs(lifted.position_m[1]) * box_share / before_s
    if box_mps > _TELLING_MPS:
        return None
    doubts_mps = _STILL_MPS[seen.skeleton_kind] + (_SPEED_DOUBT * abs(ego_mps) + box_mps) * np.array([1, 0.3])
    return np.where(np.abs(velocity) > doubts_mps, velocity, 0)


class Standing:
    """Where a road user stands, in road coordinates, and how far to the left of the road's way it faces.

    `pace` is the ego car's before the photo, if that is the end of a clip. The clip may then show a `velocity` [2],
    which is along the road and to its right.
    """

    def __init__(self, actor: PhotoActor, lifted: Lifted, road: PhotoRoad, pace: Pace | None) -> None:
        self.actor = actor
        self.lifted = lifted
        self.kind = lifted.kind
        self.size_m = BODIES[lifted.kind].size_m * lifted.scale
        self.lights = actor.seen.lights if actor.seen else ""
        self.along_m, self.right_m = map(float, road.bend.from_ground(lifted.position_m))
        self.turn_deg = float(wrapped(lifted.heading_deg - road.bend.heading_deg(self.along_m)))
        self.is_side_on = 50 < abs(self.turn_deg) < 130
        self.is_ahead = abs(self.right_m) < LANE_WIDTH_M / 2
        self.velocity = _velocity(actor.seen, lifted, road, pace) if actor.seen and pace else None


def _free_share(road: PhotoRoad, along_m: Floats, right_m: Floats) -> float | None:
    """Of that patch of ground. None if too little of it shows."""
    cells = road.drivable(along_m[:, None], right_m)
    return float(np.nanmean(cells)) if np.isfinite(cells).mean() > 0.3 else None


def _by_free_road(one: Standing, road: PhotoRoad) -> float:
    """The lane network marks a lane as drivable right up to a vehicle that drives in it, and a parking strip not."""
    back_m = one.along_m - one.size_m[2] / 2
    width_m = one.right_m + np.linspace(-0.6, 0.6, 3)
    behind = _free_share(road, back_m - np.linspace(0.7, 3, 4) * (1 + back_m / 25), width_m)
    further = _free_share(road, np.linspace(0.3, 0.8, 6) * back_m, width_m)
    if behind is None:  # The picture's edge cuts it, which leaves the ground by its wheels.
        inner_m = one.right_m - np.sign(one.right_m) * (one.size_m[0] / 2 + np.array([0, 0.3]))
        beside = _free_share(road, back_m + np.linspace(0, 1, 5) * one.size_m[2], inner_m)
        return 0.0 if beside is None else 2.5 * (beside - 0.4)
    odds = 4 * (behind - 0.35) + (0 if further is None else 1.5 * (further - 0.5))
    return odds if odds > 0 else odds * float(np.interp(back_m, _SURE_ROAD_M, (1, 0.3)))


def _by_place(one: Standing, road: PhotoRoad) -> float:
    """A vehicle in the ego car's lane drives, as one between lines mostly does. One far off the road does not."""
    side = np.sign(one.right_m)
    aside_m = abs(one.right_m)
    outermost_m = max((side * line_m for line_m in road.lines_m), default=0.0)
    if not road.shows_surface:  # Far lines are seldom traced, so the road is taken to go on for two lanes.
        return 1.0 if aside_m < max(outermost_m, LANE_WIDTH_M / 2) + 2 * LANE_WIDTH_M else -1.0
    # Whatever is half in the ego car's way on an unpainted street is parked.
    ahead = np.interp(aside_m, (0.6, 1.0, 1.8, 2.4), (4, 4, 0, 0) if road.lines_m else (4, -2.5, -2.5, 0))
    marked_m = max(outermost_m, side * road.marked_m[int(side > 0)])
    between_lines = np.interp(marked_m - aside_m, (-1, 0.8), (0, 2.5))
    past_m = aside_m - max(marked_m, side * road.free_m[int(side > 0)], LANE_WIDTH_M / 2)
    past_the_edge = np.interp(past_m, (2, 3.2, 7), (1.5, 0.5, -2) if outermost_m else (0.3, -0.5, -2))
    return float(ahead + between_lines + past_the_edge)


def _traffic_odds(vehicles: list[Standing], road: PhotoRoad) -> Floats:
    """Cars that stand bumper to bumper beside the ego car's lane are parked, and those in one lane do the same."""
    by_lights = [{"on": 3.0, "off": -5.0}.get(one.lights, 0.0) for one in vehicles]
    own = np.array([_by_free_road(one, road) + _by_place(one, road) for one in vehicles]) + by_lights
    along_m, right_m, lengths_m = np.reshape([(one.along_m, one.right_m, one.size_m[2]) for one in vehicles], (-1, 3)).T
    gaps_m = np.abs(along_m - along_m[:, None]) - (lengths_m + lengths_m[:, None]) / 2
    in_line = (np.abs(right_m - right_m[:, None]) < _SAME_LANE_M) & ~np.eye(len(vehicles), dtype=bool)
    if not road.shows_surface:
        return own
    own -= 2 * (in_line & (gaps_m < _ROW_GAP_M)).any(axis=1) * (np.abs(right_m) > LANE_WIDTH_M / 2)
    # The nearer of two is seen the better.
    trust = in_line * (gaps_m < _NEIGHBOUR_M) * (along_m[:, None] / along_m.clip(1)).clip(0.3, 2)
    by_lane = trust @ own.clip(-3, 3) / (trust.sum(axis=1) + 0.7)
    # A road is one where people park, or it is not. Far off, little else tells.
    is_beside = (np.abs(right_m) > LANE_WIDTH_M / 2) & (np.abs(right_m) < 3.5 * LANE_WIDTH_M)
    others = is_beside & (along_m < _SURE_ROAD_M[1]) & ~np.eye(len(vehicles), dtype=bool)
    by_road = others @ own.clip(-3, 3) / (others.sum(axis=1) + 1)
    return own + by_lane + by_road * np.interp(along_m, _FAR_OFF_M, (0.4, 1.4))


def _crosses(one: Standing, road: PhotoRoad) -> bool:
    """Whether one that is side-on stands on the road, with more road beyond it, and not at the far kerb."""
    seen = road.photo.seen
    if seen is None:
        return abs(one.right_m) < 2 * LANE_WIDTH_M
    before = _free_share(road, one.along_m - np.linspace(1.5, 3.5, 3), one.right_m + np.linspace(-2, 2, 5))
    _, top, _, bottom = one.actor.box
    goes_on = any(row < bottom - (bottom - top) / 3 for outline in seen.drivable for _, row in outline)
    return one.lights == "on" or ((before or 0) > 0.5 and goes_on)


def _walks(one: Standing) -> bool:
    """A box does not tell whether one who faces the camera walks. Most do, unless it is very narrow."""
    left, top, right, bottom = one.actor.box
    if one.actor.seen and (one.is_side_on or one.is_ahead or right - left > _STILL_ASPECT * (bottom - top)):
        return True
    ankles = one.actor.skeleton.instance().points[PERSON_ANKLES]
    return bool(ankles[:, 2].all() and np.linalg.norm(ankles[0, :2] - ankles[1, :2]) > _STRIDE * (bottom - top))


def _walkers_role(one: Standing, road: PhotoRoad, others_cross: bool) -> Role:
    if not _walks(one):
        return "standing"
    is_on_road = road.free_m[0] - _KERB_M < one.right_m < road.free_m[1] + _KERB_M or not road.shows_surface
    return "crossing" if one.is_ahead or (is_on_road and (one.is_side_on or others_cross)) else "walking"


def _tracked_role(one: Standing, velocity: Floats, odds: float) -> Role:
    along_mps, right_mps = velocity
    # A vehicle goes the way that it faces, whatever an error in the ego car's turn makes it seem to do.
    if abs(right_mps) > abs(along_mps) and (one.is_side_on or one.kind in WALKERS):
        return "crossing"
    if one.kind in WALKERS:
        return "walking" if along_mps else "standing"
    if along_mps:
        return "along" if along_mps > 0 else "oncoming"
    return "parked" if odds < 0 or one.is_side_on else "oncoming" if abs(one.turn_deg) > 90 else "along"


def find_roles(everyone: Sequence[Standing], road: PhotoRoad) -> dict[Standing, Role]:
    """A role that the author gave stays."""
    vehicles = [one for one in everyone if one.kind in VEHICLES and not one.is_side_on]
    odds = dict(zip(vehicles, _traffic_odds(vehicles, road).tolist(), strict=True))
    walkers = [one for one in everyone if one.kind in WALKERS]
    crossings_m = [one.along_m for one in walkers if one.is_side_on and abs(one.right_m) < LANE_WIDTH_M]
    # Oncoming traffic does not run between the ego car and traffic that goes its way.
    ours_m = [one.right_m for one in vehicles if abs(one.turn_deg) < 90 and odds[one] > 0 and one.right_m]
    kerb_side = -1 if road.keeps_left else 1

    def role(one: Standing) -> Role:
        if one.velocity is not None:
            return _tracked_role(one, one.velocity, odds.get(one, 0.0))
        if one.kind in WALKERS:
            return _walkers_role(one, road, any(abs(one.along_m - each_m) < _CROSSING_M for each_m in crossings_m))
        if one.is_side_on:
            return "crossing" if one.kind not in VEHICLES or _crosses(one, road) else "parked"
        faces_us_by_the_kerb = abs(one.turn_deg) > 90 and one.right_m * kerb_side > 0 and one.lights != "on"
        faces_us_by_the_kerb &= road.photo.seen is not None  # Without it, nothing says which side that is.
        if odds.get(one, 0.0) < 0 or (faces_us_by_the_kerb and odds.get(one, 0.0) < _SURE_ODDS):
            return "parked"
        is_among_ours = any(0 < one.right_m / right_m < 1 for right_m in ours_m) and one.lights != "on"
        is_our_way = is_among_ours or faces_us_by_the_kerb
        return "oncoming" if abs(one.turn_deg) > 90 and not is_our_way else "along"

    return {one: one.actor.role or role(one) for one in everyone}
