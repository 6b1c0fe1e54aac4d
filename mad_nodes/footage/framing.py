"""The crop of a tall or square video, which would lose the traffic if it kept the middle."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ..geometry.arrays import Floats, Mask
from ..pose.horizon import vanishing_point
from ..pose.poses import Poses, from_skeletons
from ..pose.seen import SeenUser
from ..shot import Shot

_LEAST_CUT = 0.05
_POSITIONS = np.linspace(0, 1, 201)
# The road's end stays this far inside the crop, as a share of it, so that the video still shows where the car goes.
_ROAD_MARGIN = 0.12
# Where road users gain nothing, the road's end goes to the middle. A road user of a usual size is worth about 1.
_CENTRING = 0.3
_USUAL_USER_HEIGHT = 0.1
# A crowd on the pavement must not draw the crop off the road.
_OFF_ROAD_WORTH = 0.1


@dataclass(frozen=True, eq=False)
class Traffic:
    """In the source's pixels: the road users' boxes [n, 4], and where the road leads [2]. `is_on_road` is [n]."""

    boxes: Floats
    is_on_road: Mask
    road_end: Floats | None


def road_users(poses: Poses) -> list[SeenUser]:
    """Those of the first frame. Other finders than the built-in one tell only of cars and people."""
    if poses.seen and poses.seen.users:
        return [user for user in poses.seen.users if not user.dropped]
    return [SeenUser.model_validate({"box": each.box, "label": each.label}) for each in from_skeletons(poses.frames[0])]


def road_end(poses: Poses) -> Floats | None:
    if poses.seen and poses.seen.road_end:
        return np.array(poses.seen.road_end)
    lanes = [lane.pixels for lane in poses.frames[0] if lane.kind == "lane"]
    return vanishing_point(lanes, (poses.width, poses.height))


def needs_framing(shot: Shot) -> bool:
    return shot.source is not None and shot.width <= shot.height and shot.cut_share > _LEAST_CUT


def _is_on_road(user: SeenUser, poses: Poses) -> bool:
    """A vehicle always counts as that, and so does anyone where no road was seen."""
    if user.label != "person" or not (poses.seen and poses.seen.drivable):
        return True
    left, top, right, bottom = user.box
    before_feet = np.array([[(left + right) / 2, bottom + (bottom - top) / 10]])
    return bool(poses.seen.drivable_at(before_feet)[0] != 0)


def traffic_in(shot: Shot, find: Callable[[Shot], Poses]) -> Traffic:
    """In the shot's first frame. `find` is `find_in_shot`, which also looks outside the crop."""
    poses = find(replace(shot, read_source=None, lead_in=()))
    users = road_users(poses)
    boxes = shot.to_source(np.reshape([user.box for user in users], (-1, 2, 2))).reshape(-1, 4)
    is_on_road = np.array([_is_on_road(user, poses) for user in users], bool)
    end = road_end(poses)
    return Traffic(boxes, is_on_road, None if end is None else shot.to_source(end))


def framed(shot: Shot, traffic: Traffic) -> Shot:
    """The crop that keeps the road's end, and as many whole road users as it can: first those near, and in the way."""
    axis = 0 if shot.cuts_sides else 1
    side = shot.crop_size[axis]
    starts = shot.content_box[axis] + shot.crop_slack[axis] * _POSITIONS
    near, far = traffic.boxes[:, axis], traffic.boxes[:, axis + 2]
    shown = (np.minimum(far, starts[:, None] + side) - np.maximum(near, starts[:, None])).clip(0)
    heights = (traffic.boxes[:, 3] - traffic.boxes[:, 1]) / shot.content_size[1]
    worth = np.minimum(heights / _USUAL_USER_HEIGHT, 2) ** 2 * np.where(traffic.is_on_road, 1, _OFF_ROAD_WORTH)
    if traffic.road_end is not None:
        worth /= 1 + (((near + far) / 2 - traffic.road_end[axis]) / (side / 2)) ** 2
    scores = (shown / np.maximum(far - near, 1)) ** 4 @ worth
    if traffic.road_end is None:
        scores -= _CENTRING * np.abs(_POSITIONS - 0.5)
    else:
        off_middle = np.abs((traffic.road_end[axis] - starts) / side - 0.5)
        scores -= _CENTRING * off_middle + 1000 * (off_middle - (0.5 - _ROAD_MARGIN)).clip(0)
    return shot.recropped(crop_position=round(float(_POSITIONS[scores.argmax()]), 3))


def on_traffic(shot: Shot, find: Callable[[Shot], Poses]) -> Shot:
    """A tall or square shot with its crop on the road and its users. Any other stays as it is."""
    return framed(shot, traffic_in(shot, find)) if needs_framing(shot) else shot
