"""A scene whose camera follows a given path, in place of its route.

A path that knows the ground, as a GLB's does, is followed exactly. Any other is a drive over ground that the scene does
not have, so the camera takes its course and heading, and keeps its own height. On a photo it also nods and
rolls as the path does, about its own pitch.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy

from .. import clip
from ..ego.path import EgoPath, relative_to_first, rigid
from ..ego.route.motion import CLOCK_S, STEPS_PER_S, Motion
from ..errors import MADError
from ..geometry.angles import directions, turned
from ..geometry.arrays import Floats
from ..geometry.camera import RANGES, RoadCamera
from ..shot import Shot
from .schema import Mount, Scene
from .viewpoints import Viewpoint
from .waypoints import STANDING_MPS

# The path is kept for this long after the shot, as the road ahead follows it.
_LOOK_AHEAD_S = 10.0
_LEVELLING_S = 8.0
_MOST_NOD_DEG = 8.0
# Travel further than this from where the camera looks is not driving on.
_AHEAD_DEG = 45.0
_LOWEST_M = 0.05


def _levelled(poses: Floats) -> Floats:
    """A drive's poses, from the first, and pitched so that it neither climbs nor sinks on the whole."""
    poses = relative_to_first(poses)
    _, down_m, ahead_m = poses[:, :3, 3].T
    pitch_deg = math.degrees(math.atan2(-down_m @ ahead_m, ahead_m @ ahead_m + 1e-6))
    return rigid(RoadCamera(pitch_deg=float(np.clip(pitch_deg, *RANGES["pitch_deg"]))).rotation, [(0, 0, 0)]) @ poses


def _absolute_columns(poses: Floats) -> Floats:
    """[N, 6]: right, ahead and heading from the first pose, then the height, pitch and roll."""
    rotations = scipy.spatial.transform.Rotation.from_matrix(poses[:, :3, :3])
    rights_deg, ups_deg, rolls_deg = np.unwrap(rotations.as_euler("YXZ", degrees=True), period=360, axis=0).T
    ground_m = turned(poses[:, [0, 2], 3] - poses[0, [0, 2], 3], rights_deg[0])
    return np.c_[ground_m, rights_deg[0] - rights_deg, -poses[:, 1, 3], -ups_deg, rolls_deg]


def _nodding(angles_deg: Floats, frame_rate: float) -> Floats:
    """Angles [N, 2] from the first, without the slow part that is the road's own hills."""
    kept = math.exp(-1 / (_LEVELLING_S * frame_rate))
    quick_deg = scipy.signal.lfilter([kept, -kept], [1, -kept], angles_deg - angles_deg[0], axis=0)
    return quick_deg.clip(-_MOST_NOD_DEG, _MOST_NOD_DEG)


def camera_of(path: EgoPath, shot: Shot) -> RoadCamera | None:
    """The camera with which a path starts, if it knows the ground."""
    if path.ground_lens is None:
        return None
    height_m, pitch_deg = _absolute_columns(path.camera_to_world[:1])[0, 3:5].round(6).tolist()
    try:
        return RoadCamera(height_m, pitch_deg, path.ground_lens.fitted(*shot.size).fov_deg)
    except MADError as error:
        raise MADError(f"The path starts with a camera that a scene cannot have. {error}") from error


def on_path(scene: Scene, path: EgoPath, shot: Shot, *, starts_upright: bool) -> Scene:
    """The scene with this path written into it. It is the camera's own, so no mount comes on top."""
    path.check_scale()
    wanted_s = min(shot.duration_s + _LOOK_AHEAD_S, clip.MAX_DRIVE_S)
    path = path.extended(wanted_s)
    end_s = min(wanted_s, path.duration_s)
    times_s = np.r_[np.arange(0, max(end_s - 1e-3, 1e-9), 1 / shot.frame_rate), end_s]
    poses = path.at(times_s)
    columns = _absolute_columns(poses if path.ground_lens else _levelled(poses))
    if path.ground_lens is None:
        columns[:, 3] = 0
        columns[:, 4:] = _nodding(columns[:, 4:], shot.frame_rate) if starts_upright else 0
    columns[:, 3:5] -= columns[0, 3:5]
    if starts_upright:  # as a photo's camera does
        columns[:, 5] -= columns[0, 5]
    rows = np.c_[times_s, columns].round(6) + 0.0
    return scene.model_copy(update={"path": tuple(map(tuple, rows.tolist())), "mount": Mount()})


@dataclass(frozen=True, eq=False)
class CameraMove:
    """A camera that follows the `rows` [N, 7] of `Scene.path`."""

    rows: Floats

    @property
    def duration_s(self) -> float:
        return float(self.rows[-1, 0])

    def _columns(self, times_s: Floats) -> Floats:
        """[6, N]. After the last row, the camera goes on over the ground as it ended."""
        columns = np.array([np.interp(times_s, self.rows[:, 0], column) for column in self.rows.T[1:]])
        last_step = self.rows[-1] - self.rows[-2]
        columns[:2] += np.outer(last_step[1:3] / last_step[0], np.maximum(times_s - self.duration_s, 0))
        return columns

    def viewpoints(self, camera: RoadCamera, times_s: Floats) -> Viewpoint:
        right_m, ahead_m, headings_deg, rises_m, dips_deg, rolls_deg = self._columns(times_s)
        angles_deg = np.c_[-camera.pitch_deg - dips_deg, rolls_deg]
        tilts = scipy.spatial.transform.Rotation.from_euler("XZ", angles_deg, degrees=True).as_matrix()
        return Viewpoint(np.c_[right_m, ahead_m], headings_deg, camera.height_m + rises_m, tilts)

    @cached_property
    def motion(self) -> Motion:
        right_m, ahead_m, headings_deg, *_ = self._columns(CLOCK_S)
        positions_m = np.c_[right_m, ahead_m]
        velocities = np.gradient(positions_m, axis=0) * STEPS_PER_S
        speeds = np.linalg.norm(velocities, axis=1)
        forwards = (velocities * directions(headings_deg)).sum(axis=1) > speeds * math.cos(math.radians(_AHEAD_DEG))
        signed = np.where(forwards | (speeds < STANDING_MPS), speeds, -speeds)
        return Motion(positions_m, headings_deg, signed, self.duration_s)

    def check(self, camera: RoadCamera, shot: Shot) -> None:
        """Refuse a move that ends before the shot, or goes through the road."""
        if self.duration_s < shot.duration_s - (clip.MAX_HELD_FRAMES + 0.01) / shot.frame_rate:
            raise MADError(
                f"The path lasts {self.duration_s:.2f} s, and the shot {shot.duration_s:.2f} s. "
                "Give a longer path, or shorten the shot."
            )
        too_low = (camera.height_m + self.rows[:, 4] < _LOWEST_M) & (self.rows[:, 0] <= shot.duration_s)
        if too_low.any():
            raise MADError(
                f"The camera reaches the ground at {self.rows[too_low.argmax(), 0]:.2f} s. A scene's ground is flat, "
                "at a height of 0. Keep the camera above it."
            )
