"""Where a scene's camera is and how it is turned, at one time or at many.

*Scene axes* are the road axes of the first frame: x right, y down, z ahead, from the ground under the camera.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..ego.path import rigid
from ..geometry.angles import turned
from ..geometry.arrays import Floats
from .bodies import turned_upright


def upright_turns(headings_deg: Floats) -> Floats:
    """Rotations [N, 3, 3] to the left about the vertical."""
    return turned_upright(np.eye(3), headings_deg).transpose(0, 2, 1)


def in_scene_axes(ground_m: Floats, heights_m: Floats | float = 0.0) -> Floats:
    """Ground points [n, 2], raised by `heights_m`, as points [n, 3]."""
    return np.insert(ground_m, 1, np.negative(heights_m), axis=1)


@dataclass(frozen=True, eq=False)
class Viewpoint:
    """The camera above a ground point [2]. `tilt` [3, 3] takes its axes to level ones that have its heading.

    For N times, each field has a first axis of N, and an index gives the viewpoint at one of them.
    """

    ground_m: Floats
    heading_deg: Any
    height_m: Any
    tilt: Floats

    def __getitem__(self, index: int) -> "Viewpoint":
        return Viewpoint(self.ground_m[index], self.heading_deg[index], self.height_m[index], self.tilt[index])

    def is_at(self, other: "Viewpoint") -> bool:
        same_stand = (self.heading_deg, self.height_m) == (other.heading_deg, other.height_m)
        return same_stand and np.array_equal(self.ground_m, other.ground_m) and np.array_equal(self.tilt, other.tilt)

    def to_camera(self, ground_m: Floats, below_m: Floats | float = 0.0) -> Floats:
        """Ground points [n, 2], lowered by `below_m`, in the camera's axes [n, 3]."""
        level_m = turned(ground_m - self.ground_m, -self.heading_deg)
        return np.insert(level_m, 1, below_m + self.height_m, axis=1) @ self.tilt

    @property
    def camera_to_scene(self) -> Floats:
        """[N, 4, 4], for N times."""
        return rigid(upright_turns(self.heading_deg) @ self.tilt, in_scene_axes(self.ground_m, self.height_m))
