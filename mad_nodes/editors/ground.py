"""Motion over the ground as the route and scene editors draw it, and their drags in metres.

A *ground point* is [right, ahead] in metres from where the ego camera starts. A heading is in degrees left of ahead.
"""

import math
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from ..clip import MAX_DRIVE_S
from ..formats.documents import Model, Number, Pair
from ..geometry.angles import turned
from ..geometry.arrays import Floats
from ..geometry.camera import RoadCamera
from ..scene.world import RoadUser
from ..shot import Size

_SAMPLES_PER_S = 12
_MOST_SAMPLES = 360
# Near the horizon, one pixel is tens of metres of road. A drag covers no more than this for each pixel on screen.
_MOST_M_PER_PX = 0.3
_NEAREST_M = 2.0
_LONGEST_DRAG_M = 2000.0


class Drag(Model):
    """How far the pointer has moved, right and ahead: in metres on the map, or in pixels on the picture.

    With `shown_width`, the picture's width on screen, `shift` is in those pixels, right and down.
    """

    time_s: Annotated[Number, Field(ge=0, le=MAX_DRIVE_S)]
    shift: Pair
    shown_width: Annotated[Number, Field(ge=1)] | None = None

    def metres(self, user: RoadUser, ego_m: Floats, ego_deg: float, camera: RoadCamera, size: Size) -> Floats:
        """How far `user` was dragged over the ground, by a camera above `ego_m`."""
        shift_m = np.array(self.shift)
        if self.shown_width is not None:
            (place_m,), _, _ = user.at(np.array([self.time_s]))
            shown = (self.shown_width, self.shown_width * size[1] / size[0])
            shift_m = turned(picture_shift(camera, shown, turned(place_m - ego_m, -ego_deg), shift_m), ego_deg)
        return np.clip(shift_m, -_LONGEST_DRAG_M, _LONGEST_DRAG_M)


def picture_shift(camera: RoadCamera, size: tuple[float, float], place_m: Floats, shift_px: Floats) -> Floats:
    """The ground that a drag covers from `place_m`. It keeps to the pointer, except up and down near the horizon."""
    right_m = place_m[0]
    ahead_m = max(place_m[1], _NEAREST_M + camera.height_m)
    target = camera.project((right_m, 0, ahead_m), *size) + shift_px
    _, pointed_m = camera.lift(target, *size)
    reach_m = _MOST_M_PER_PX * abs(shift_px[1])
    new_ahead_m = np.clip(math.inf if math.isnan(pointed_m) else pointed_m, ahead_m - reach_m, ahead_m + reach_m)
    depth_m = camera.to_camera((0, 0, new_ahead_m))[2]
    new_right_m = (target[0] - size[0] / 2) / camera.focal_px(size[0]) * depth_m
    return np.array([new_right_m - right_m, new_ahead_m - ahead_m])


def sample_times(duration_s: float) -> Floats:
    """Evenly spaced, from 0 to the end."""
    return np.linspace(0, duration_s, min(math.ceil(duration_s * _SAMPLES_PER_S - 1e-6), _MOST_SAMPLES) + 1)


def listed(values: Floats) -> list[Any]:
    return (values.round(3) + 0).tolist()


def track_view(user: RoadUser, times_s: Floats) -> dict[str, Any]:
    """Its size, and for each time [right, ahead, heading_deg, speed_mps]: null while it is not in the scene."""
    rows = listed(np.column_stack(user.at(times_s)))
    width_m, _, length_m = listed(user.size_m)
    return {
        "width_m": width_m,
        "length_m": length_m,
        "track": [row if present else None for row, present in zip(rows, user.present(times_s), strict=True)],
    }
