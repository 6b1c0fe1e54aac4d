"""A photo's caption in the style of the adapters' training: asked of a model, or built from what the finder saw."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from ..errors import MADError
from ..geometry.camera import focal_length
from ..pictures.images import Frame, resized
from ..pose.poses import Poses
from ..pose.seen import BOX_HEIGHTS_M, SeenUser
from ..shot import Shot
from .framing import road_end, road_users

QUESTION = (
    "This is the view from a driving car. In one paragraph that starts with 'The image depicts', describe the road, "
    "the vehicles and people, the surroundings, the weather and the light."
)
MOST_TOKENS = 160

# A caption that names what is not there puts it in the video, so doubtful sightings are left out.
_SURE_SCORE = 0.85
_MOST_NAMED = 5
_CLOSE_M = 13
_DISTANT_M = 45
# In heights of its box, whose width grows with the side that it shows.
_AHEAD_REACH = 0.4
_NIGHT_LEVEL = 50
_DAY_LEVEL = 130
_BLUE_SKY_SHARE = 0.3
# An overcast sky is often bluish too, but paler.
_BLUE_SKY_RED = 0.65
_NUMBERS = ("two", "three", "four", "five")


def whole_sentences(answer: str) -> str:
    """A model may think aloud first, and one that reaches its limit of tokens stops in the middle of a sentence."""
    caption = " ".join(re.sub(r"(?s)<think>.*?(</think>|$)", "", answer).split())
    if not caption:
        raise MADError("The model wrote no caption. Choose another model, or type the caption yourself.")
    return caption[: caption.rfind(".") + 1] or caption


def _light(photo: Frame) -> str:
    """By the top of the picture, where headlights do not reach. At dusk or under trees, it is not said."""
    top = resized(photo[: max(len(photo) // 3, 1)], (48, 16)).astype(int)
    red, _, blue = top.transpose(2, 0, 1)
    levels = top.max(axis=2)
    is_bright = np.percentile(levels, 85) > _DAY_LEVEL
    if np.median(levels) < _NIGHT_LEVEL and not is_bright:
        return "at night"
    if ((blue > _DAY_LEVEL) & (red < blue * _BLUE_SKY_RED)).mean() > _BLUE_SKY_SHARE:
        return "in daylight under a blue sky"
    return "in daylight" if is_bright else ""


def _is_mostly_shown(user: SeenUser, poses: Poses) -> bool:
    left, top, right, bottom = user.box
    return 0 < (left + right) / 2 < poses.width and 0 < (top + bottom) / 2 < poses.height


def _place(user: SeenUser, ahead_x: float) -> str:
    left, top, right, bottom = user.box
    reach = (bottom - top) * _AHEAD_REACH
    if left - reach <= ahead_x <= right + reach:
        return "directly ahead"
    return "on the left" if right < ahead_x else "on the right"


def _counted(count: int, one: str, several: str) -> str:
    if count == 1:
        return f"{'an' if one[0] in 'aeiou' else 'a'} {one} is"
    return f"{_NUMBERS[count - 2] if count <= 5 else 'several'} {several} are"


def _vehicle_sentences(
    vehicles: Sequence[SeenUser], ahead_x: float, focal_px: float, *, coloured: bool
) -> Iterator[str]:
    """The nearest by name. Those that would get the same words are counted together."""
    nearest = sorted(vehicles, key=lambda user: user.box[1] - user.box[3])
    described: Counter[tuple[str, str]] = Counter()
    for user in nearest[:_MOST_NAMED]:
        away_m = focal_px * BOX_HEIGHTS_M["car"] / max(user.box[3] - user.box[1], 1)
        distance = ", close by" if away_m < _CLOSE_M else ", in the distance" if away_m > _DISTANT_M else ""
        name = f"{user.colour} {user.label}".strip() if coloured else user.label
        described[name, _place(user, ahead_x) + distance] += 1
    for (name, place), count in described.items():
        yield f"{_counted(count, name, name + ('es' if name.endswith('s') else 's'))} {place}."
    if len(nearest) > _MOST_NAMED + 1:
        yield "more vehicles are further along the road."


def _people_sentences(people: Sequence[SeenUser], ahead_x: float) -> Iterator[str]:
    names = {"person": "pedestrian", "motorcycle": "motorcyclist"}
    described = Counter((names.get(user.label, user.label), _place(user, ahead_x)) for user in people)
    for (name, place), count in described.items():
        yield f"{_counted(count, name, name + 's')} {place}."


def caption_of(shot: Shot, poses: Poses | None = None) -> str:
    """Only what is known for sure. Without poses, that is the light."""
    light = _light(shot.require_photo())
    opening = f"The image depicts {f'a road {light}'.strip()}, seen from a car that drives along it."
    if poses is None:
        return opening
    users = [user for user in road_users(poses) if user.score >= _SURE_SCORE and _is_mostly_shown(user, poses)]
    focal_px = focal_length(poses.width, shot.fov_deg)
    end = road_end(poses)
    ahead_x = poses.width / 2 if end is None else float(end[0])
    lines = sum(instance.kind == "lane" for instance in poses.frames[0])
    vehicles = [user for user in users if user.skeleton_kind == "car"]
    sentences = [
        *(["the road has several lanes." if lines > 3 else "the lane ahead is marked out."] if lines > 1 else []),
        *_vehicle_sentences(vehicles, ahead_x, focal_px, coloured=light != "at night"),
        *_people_sentences([user for user in users if user.skeleton_kind == "person"], ahead_x),
    ]
    return " ".join([opening, *(sentence.capitalize() for sentence in sentences)])
