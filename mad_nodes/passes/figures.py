"""A road user as rigid parts that move: one for a vehicle, and one for each bone of a person."""

from dataclasses import dataclass

import numpy as np

from ..ego.path import rigid
from ..geometry.arrays import Floats
from ..pose.skeletons import PERSON_NAMES
from ..scene.viewpoints import in_scene_axes, upright_turns
from ..scene.world import RoadUser
from .meshes import Mesh, joined, rounded
from .shells import shell_of

_USUAL_HEIGHT_M = 1.72


@dataclass(frozen=True)
class _Bone:
    """It runs between the middles of two groups of keypoints.

    Each ring is a share of the way along it, then its half width and half depth there, in metres.
    """

    name: str
    start: tuple[str, ...]
    end: tuple[str, ...]
    rings: tuple[tuple[float, float, float], ...]


def _limbs(name: str, start: str, end: str, start_m: float, end_m: float) -> list[_Bone]:
    rings = (
        (-0.1, start_m / 2, start_m / 2),
        (0.06, start_m, start_m),
        (1.0, end_m, end_m),
        (1.08, end_m / 2, end_m / 2),
    )
    return [_Bone(f"{side} {name}", (f"{side}_{start}",), (f"{side}_{end}",), rings) for side in ("left", "right")]


_SHOULDERS = ("left_shoulder", "right_shoulder")
_EARS = ("left_ear", "right_ear")
_TRUNK_RINGS = ((-0.1, 0.08, 0.06), (0.0, 0.2, 0.09), (0.25, 0.185, 0.125), (1.0, 0.18, 0.115), (1.14, 0.13, 0.08))
_HEAD_RINGS = (
    (-0.38, 0.035, 0.04),
    (-0.22, 0.07, 0.085),
    (0.05, 0.082, 0.105),
    (0.35, 0.066, 0.085),
    (0.55, 0.04, 0.05),
)
_BONES = (
    _Bone("trunk", _SHOULDERS, ("left_hip", "right_hip"), _TRUNK_RINGS),
    _Bone("head", _EARS, _SHOULDERS, _HEAD_RINGS),
    _Bone("neck", _EARS, _SHOULDERS, ((0.3, 0.05, 0.05), (1.0, 0.055, 0.055))),
    *_limbs("upper arm", "shoulder", "elbow", 0.055, 0.043),
    *_limbs("forearm", "elbow", "wrist", 0.045, 0.032),
    *_limbs("hand", "wrist", "hand_12", 0.035, 0.035),
    *_limbs("thigh", "hip", "knee", 0.088, 0.062),
    *_limbs("shin", "knee", "ankle", 0.062, 0.042),
    *_limbs("foot", "heel", "big_toe", 0.045, 0.035),
)


def _middles(keypoints: Floats, groups: list[tuple[str, ...]]) -> Floats:
    """[N, groups, 3]."""
    indices = [[PERSON_NAMES.index(name) for name in group] for group in groups]
    return np.stack([keypoints[:, each].mean(axis=1) for each in indices], axis=1)


def _bone_ends(keypoints: Floats) -> tuple[Floats, Floats]:
    return _middles(keypoints, [bone.start for bone in _BONES]), _middles(keypoints, [bone.end for bone in _BONES])


def _bone_poses(keypoints: Floats) -> Floats:
    """[N, bones, 4, 4]. A bone's y runs along it, and its x stays as near to the body's as it can."""
    starts, ends = _bone_ends(keypoints)
    along = ends - starts
    along /= np.linalg.norm(along, axis=-1, keepdims=True)
    front = np.cross((1.0, 0.0, 0.0), along)
    front /= np.linalg.norm(front, axis=-1, keepdims=True)
    rotations = np.stack([np.cross(along, front), along, front], axis=-1)
    return rigid(rotations.reshape(-1, 3, 3), starts.reshape(-1, 3)).reshape(len(keypoints), -1, 4, 4)


class Figure:
    """`bones` are the named parts that follow a person's keypoints. `shell` is the part that moves with the whole."""

    def __init__(self, user: RoadUser) -> None:
        self.user = user
        self.bones: dict[str, Mesh] = {}
        shell = shell_of(user.kind)
        if user.body.skeleton == "person":
            scale = user.size_m[1] / _USUAL_HEIGHT_M
            starts, ends = _bone_ends(user.shape(np.array([user.enter_s])))
            for bone, length_m in zip(_BONES, np.linalg.norm(ends - starts, axis=-1)[0], strict=True):
                self.bones[bone.name] = rounded(*bone.rings).scaled((scale, length_m, scale))
            self.shell = shell and shell.scaled(scale)
        else:
            self.shell = shell and shell.scaled(1 / np.ptp(shell.vertices, axis=0)).scaled(user.size_m)
        self._parts = [*self.bones.values(), *([self.shell] if self.shell else [])]
        self._mesh = joined(self._parts)
        self._part_of_vertex = np.repeat(np.arange(len(self._parts)), [len(part.vertices) for part in self._parts])

    def box_size_m(self, times_s: Floats) -> Floats:
        """The width, height and length of its 3D box: its own size, grown to hold a person's limbs at these times."""
        if not self.bones:
            return self.user.size_m
        reach_m = np.zeros(3)
        for poses, part in zip(self.part_to_body(times_s).swapaxes(0, 1), self._parts, strict=True):
            points_m = poses[:, :3, :3] @ part.vertices.T + poses[:, :3, 3:]
            reach_m = np.maximum(reach_m, np.abs(points_m).max(axis=(0, 2)))
        return np.maximum(self.user.size_m, reach_m * (2, 1, 2))

    def body_to_scene(self, times_s: Floats) -> Floats:
        """[N, 4, 4]."""
        ground_m, headings_deg, _ = self.user.at(times_s)
        return rigid(upright_turns(headings_deg), in_scene_axes(ground_m))

    def part_to_body(self, times_s: Floats) -> Floats:
        """[N, parts, 4, 4]."""
        poses = np.tile(np.eye(4), (len(times_s), len(self._parts), 1, 1))
        if self.bones:
            poses[:, : len(self.bones)] = _bone_poses(self.user.shape(times_s))
        return poses

    def corners(self, part_poses: Floats) -> Floats:
        """Its triangles [T, 3, 3], with each part at its pose [parts, 4, 4]."""
        poses = part_poses[self._part_of_vertex]
        vertices = np.einsum("vij,vj->vi", poses[:, :3, :3], self._mesh.vertices) + poses[:, :3, 3]
        return vertices[self._mesh.triangles]
