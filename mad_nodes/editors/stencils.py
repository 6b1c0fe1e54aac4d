"""What the pose editor knows of each kind of skeleton: how to draw it, its joints, and how and where one starts.

A new one starts on the road that the camera sees, and inside the picture.
"""

from functools import cache

import numpy as np

from ..clip import RGB_SIZE
from ..geometry.angles import turned
from ..geometry.arrays import Floats
from ..geometry.camera import LANE_WIDTH_M, RoadCamera
from ..pose import skeletons
from ..pose.body import MIN_JOINT_CONFIDENCE
from ..pose.shapes import people, vehicles
from ..pose.skeletons import Colour
from .inputs import Json
from .pages import Surface

_DISTANCE_M = 12.0
_TURN_DEG = 15
_STRIDE_PHASE = 0.05
_WALKING_MPS = 1.4
# In order of use. A place is lanes to the right, and metres ahead.
_PLACES: dict[str, list[tuple[float, float]]] = {
    "car": [(0, 12), (1, 16), (-1, 16), (0, 24), (1, 30), (-1, 30)],
    "person": [(1, 11), (-1, 11), (1.3, 16), (-1.3, 16), (0.5, 14), (-0.5, 14)],
}
_HEIGHTS_M = {"car": 1.45, "person": 1.7}
_LINES = (-0.5, 0.5, -1.5, 1.5, -2.5, 2.5)
_FARTHEST_M = 60.0
# As a share of the picture. Handles at its very edge would be hard to take hold of.
_MARGIN = 0.04

# The keypoints that go along with a person's nose, wrists and ankles.
_CARRIED = {
    0: (slice(1, 5), skeletons.PERSON_FACE),
    9: (skeletons.PERSON_LEFT_HAND,),
    10: (skeletons.PERSON_RIGHT_HAND,),
    15: (slice(17, 20),),
    16: (slice(20, 23),),
}


def _seen(body_m: Floats, facing: Floats, heading_deg: float, confidences: Floats | float) -> list[list[float]]:
    """A model's points [K, 3] in pixels, from straight behind a road user with that heading."""
    right, ahead = turned(body_m[:, ::2], heading_deg).T
    pixels = RoadCamera().project(np.c_[right, body_m[:, 1], ahead + _DISTANCE_M], *RGB_SIZE)
    shows = np.abs((-heading_deg - facing[:, 0]) % 360 - 180) <= facing[:, 1]
    return (np.c_[pixels, np.broadcast_to(confidences, len(pixels))] * shows[:, None]).round(2).tolist()


def _css(colour: Colour) -> str:
    return f"#{bytes(colour).hex()}"


def _person() -> Json:
    """The neck, which has no stored keypoint, is numbered after the last one. The first stencil strides to the left."""
    body_m = people.walking(np.array([_STRIDE_PHASE]), np.array([_WALKING_MPS]))[0]
    headings_deg = range(120, 120 + 360, 2 * _TURN_DEG)
    indices = list(range(skeletons.POINT_COUNTS["person"]))
    stored = [len(indices) if joint is None else joint for joint in skeletons.OPENPOSE_JOINTS]
    dotted = ((skeletons.PERSON_HANDS, skeletons.HAND_COLOUR), (skeletons.PERSON_FACE, skeletons.FACE_COLOUR))
    joints = [0, *range(skeletons.PERSON_SHOULDERS.start, skeletons.PERSON_BODY.stop)]
    return {
        "edges": [(stored[start], stored[end]) for start, end in skeletons.OPENPOSE_LIMBS],
        "colours": [_css(colour) for colour in skeletons.LIMB_COLOURS],
        "dots": [(index, _css(colour)) for part, colour in dotted for index in indices[part]],
        "joints": [
            [joint, *(index for part in _CARRIED.get(joint, ()) for index in indices[part])] for joint in joints
        ],
        "least_confidence": float(MIN_JOINT_CONFIDENCE),
        "stencils": [_seen(body_m, people.facing(), heading, people.confidences()) for heading in headings_deg],
    }


@cache
def editor_kinds() -> dict[str, Json]:
    """For each kind: `edges` with their `colours`, coloured `dots`, `stencils`, and the `joints` that can be dragged,
    each followed by the keypoints that it carries. Points below `least_confidence` are not drawn.

    The stencils turn left step by step, a car's from behind.
    """
    car_m = vehicles.keypoints("car")
    car = {
        "edges": skeletons.CAR_EDGES,
        "colours": [_css(colour) for colour in skeletons.CAR_EDGE_COLOURS],
        "dots": list(enumerate(map(_css, skeletons.CAR_JOINT_COLOURS))),
        "joints": [[index] for index in range(skeletons.POINT_COUNTS["car"])],
        "stencils": [_seen(car_m, vehicles.facing(), heading, 1.0) for heading in range(0, 360, _TURN_DEG)],
    }
    lane = {
        "edges": skeletons.LANE_EDGES,
        "colours": [_css(skeletons.LANE_COLOUR)] * len(skeletons.LANE_EDGES),
    }
    plain = {"dots": [], "joints": [], "stencils": [], "least_confidence": 0}
    return {"car": plain | car, "lane": plain | lane, "person": _person()}


def _standing(kind: str, camera: RoadCamera, surface: Surface) -> list[Json]:
    """Each start's `foot` and `height`. One that the camera would not see is moved into the picture."""
    size = np.array(surface.picture_size)
    starts = []
    for lanes, ahead_m in _PLACES[kind]:
        ends = [(lanes * LANE_WIDTH_M, -up_m, ahead_m + camera.height_m) for up_m in (0, _HEIGHTS_M[kind])]
        foot, top = camera.project(ends, size[0], size[1])
        height = np.clip(foot[1] - top[1], _MARGIN * size[1], size[1] / 2)
        foot = np.clip(foot, (2 * _MARGIN * size[0], height), size * (1 - 2 * _MARGIN, 1 - _MARGIN))
        foot, top = surface.from_picture([foot, foot - (0, height)])
        starts.append({"foot": foot.tolist(), "height": float(foot[1] - top[1])})
    return starts


def _lane_line(lanes: float, camera: RoadCamera, surface: Surface) -> Json:
    """The part of the line that is in the picture, nearest point first."""
    size = np.array(surface.picture_size)
    ahead_m = np.geomspace(1 + camera.height_m, _FARTHEST_M + 10 * camera.height_m, 400)
    ground = np.c_[np.full_like(ahead_m, lanes * LANE_WIDTH_M), np.zeros_like(ahead_m), ahead_m]
    shares = camera.project(ground, size[0], size[1]) / size
    seen = shares[(np.abs(shares - 0.5) <= 0.5 - _MARGIN).all(axis=1)]
    if len(seen) < 2:
        seen = np.array([(0.5 + lanes / 6, 1 - _MARGIN), (0.5 + lanes / 24, 0.5)])
    count = skeletons.POINT_COUNTS["lane"]
    points = surface.from_picture(np.linspace(seen[0], seen[-1], count) * size)
    return {"points": np.c_[points, np.ones(count)].round(1).tolist()}


def editor_starts(camera: RoadCamera, surface: Surface) -> dict[str, list[Json]]:
    return {
        "car": _standing("car", camera, surface),
        "person": _standing("person", camera, surface),
        "lane": [_lane_line(lanes, camera, surface) for lanes in _LINES],
    }
