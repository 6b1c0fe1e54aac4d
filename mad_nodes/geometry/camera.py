"""A pinhole camera above a flat road.

*Road axes* are metres from the spot on the ground under the camera: x right, y down, z ahead. The ground is y = 0,
so a roof 1.5 m up has y = -1.5. A *ground point* is (x, z). Pixel (0, 0) is the picture's top-left corner.
"""

import math
from dataclasses import astuple, dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..errors import MADError

LANE_WIDTH_M = 3.5

# The lowest and highest value of each field.
RANGES = {"height_m": (0.2, 20.0), "pitch_deg": (-45.0, 45.0), "fov_deg": (10.0, 150.0)}


def focal_length(side: float, fov_deg: float) -> float:
    """Of the lens whose field of view spans a picture's side, in that side's unit."""
    return side / 2 / math.tan(math.radians(fov_deg) / 2)


def field_of_view_deg(side: float, focal: float) -> float:
    return math.degrees(2 * math.atan(side / 2 / focal))


@dataclass(frozen=True)
class Intrinsics:
    """A pinhole camera, in pixels of a `width` x `height` picture."""

    width: float
    height: float
    fx: float
    fy: float
    cx: float
    cy: float

    def __post_init__(self) -> None:
        sizes = (self.width, self.height, self.fx, self.fy)
        centre = (self.cx, self.cy)
        if not (all(1e-6 < size < 1e9 for size in sizes) and all(abs(value) < 1e9 for value in centre)):
            raise MADError(f"{self} is no camera. Expected a positive size and focal lengths, and a finite centre.")

    def fitted(self, width: float, height: float) -> "Intrinsics":
        """The camera of the picture after a centre crop and a resize to this size."""
        scale = max(width / self.width, height / self.height)
        cx = (self.cx - self.width / 2) * scale + width / 2
        cy = (self.cy - self.height / 2) * scale + height / 2
        return Intrinsics(width, height, self.fx * scale, self.fy * scale, cx, cy)

    @property
    def fov_deg(self) -> float:
        """The horizontal field of view."""
        return field_of_view_deg(self.width, self.fx)


@dataclass(frozen=True)
class RoadCamera:
    """A positive pitch looks down. The field of view is horizontal, and by default that of the ego sphere."""

    height_m: float = 1.5
    pitch_deg: float = 0.0
    fov_deg: float = 49.5

    def __post_init__(self) -> None:
        for name, (low, high) in RANGES.items():
            value = getattr(self, name)
            if not low <= value <= high:
                raise MADError(f"The camera's {name} is {value}. Give a number from {low:g} to {high:g}.")

    def focal_px(self, width: float) -> float:
        return focal_length(width, self.fov_deg)

    def intrinsics(self, width: float, height: float) -> Intrinsics:
        return Intrinsics(width, height, self.focal_px(width), self.focal_px(width), width / 2, height / 2)

    def horizon_px(self, width: float, height: float) -> float:
        """The row where the road meets the sky."""
        return height / 2 - self.focal_px(width) * math.tan(math.radians(self.pitch_deg))

    @property
    def rotation(self) -> NDArray[np.float64]:
        """[3, 3], from the camera's axes to the road's."""
        cos = math.cos(math.radians(self.pitch_deg))
        sin = math.sin(math.radians(self.pitch_deg))
        return np.array([[1, 0, 0], [0, cos, sin], [0, -sin, cos]])

    def to_camera(self, points_m: ArrayLike) -> NDArray[np.float64]:
        """Points [..., 3] in road axes, in the camera's own: z is depth."""
        return (np.asarray(points_m, dtype=np.float64) + np.array([0, self.height_m, 0])) @ self.rotation

    def to_pixels(self, camera_points_m: ArrayLike, width: float, height: float) -> NDArray[np.float64]:
        """Points [..., 3] in the camera's axes as pixels [..., 2]. Those not in front of it are NaN."""
        points = np.asarray(camera_points_m, dtype=np.float64)
        depth = np.where(points[..., 2:] > 1e-9, points[..., 2:], np.nan)
        return points[..., :2] / depth * self.focal_px(width) + np.array([width, height]) / 2

    def project(self, points_m: ArrayLike, width: float, height: float) -> NDArray[np.float64]:
        """Points [..., 3] in road axes as pixels [..., 2]. Those not in front of the camera are NaN."""
        return self.to_pixels(self.to_camera(points_m), width, height)

    def lift(self, pixels: ArrayLike, width: float, height: float) -> NDArray[np.float64]:
        """The ground points [..., 2] that pixels [..., 2] show. At and above the horizon they are NaN."""
        plane = (np.asarray(pixels, dtype=np.float64) - np.array([width, height]) / 2) / self.focal_px(width)
        rays = np.concatenate([plane, np.ones_like(plane[..., :1])], axis=-1) @ self.rotation.T
        drop = np.where(rays[..., 1:2] > 1e-9, rays[..., 1:2], np.nan)
        return rays[..., ::2] * self.height_m / drop

    def poses(self, positions_m: ArrayLike, headings_deg: ArrayLike) -> NDArray[np.float64]:
        """Camera-to-road matrices [..., 4, 4] above ground points [..., 2]. A heading is left of +z when positive."""
        positions = np.asarray(positions_m, dtype=np.float64)
        angle = np.radians(headings_deg)
        poses = np.broadcast_to(np.eye(4), (*angle.shape, 4, 4)).copy()
        poses[..., 0, 0] = poses[..., 2, 2] = np.cos(angle)
        poses[..., 2, 0] = np.sin(angle)
        poses[..., 0, 2] = -np.sin(angle)
        poses[..., :3, :3] = poses[..., :3, :3] @ self.rotation
        poses[..., 0, 3] = positions[..., 0]
        poses[..., 1, 3] = -self.height_m
        poses[..., 2, 3] = positions[..., 1]
        return poses


class FittedCamera(RoadCamera):
    """A camera that nobody set by hand, so that a scene's own takes its place. It equals the plain one."""

    @classmethod
    def of(cls, camera: RoadCamera) -> "FittedCamera":
        return cls(*astuple(camera))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, RoadCamera) and astuple(self) == astuple(other)

    __hash__ = RoadCamera.__hash__
