"""JSON: the pack's own paths, NeRF's transforms, Nerfstudio's camera paths, nuScenes' ego poses and Vista's."""

import math
from typing import Any

import numpy as np

from ...errors import MADError, UnknownFormat
from ...formats.documents import Items, OpenModel, validate, validate_document
from ...geometry.camera import Intrinsics, focal_length
from ..path import check_finite
from ..sphere import CANVAS
from . import arrays, clocks, ground
from .pictures import sort_pictures
from .recording import Hints, Recording, check_count, floats, from_matrices, from_quaternions, numbered, positive

SAVED_FORMAT = "mad-ego-path"
# Version 2 added `in_metres`, and is saved relative to its first pose.
SAVED_VERSION = 2

_VISTA_RATE = 2.0
_CAMERA_KEYS = ("camera", "camera_name", "camera_id", "cam_id")


class _SavedPath(OpenModel):
    times_s: Items[float]
    # NumPy checks the matrices, many times faster.
    camera_to_world: list[Any]
    intrinsics: dict[str, Any] | None = None
    open_ended: bool = False
    in_metres: bool = True


def _saved(document: dict[str, Any], name: str) -> Recording:
    if document["format"] != SAVED_FORMAT:
        raise UnknownFormat(f"{name} has the format {str(document['format'])[:40]!r}.")
    saved = validate_document(_SavedPath, document, SAVED_FORMAT, SAVED_VERSION, name)
    count = len(saved.camera_to_world)
    check_count(count, name)
    if len(saved.times_s) != count:
        raise MADError(f"{name} has {len(saved.times_s)} times and {count} poses. Expected a time for each pose.")
    where = numbered(name, "pose")
    return Recording(
        SAVED_FORMAT,
        from_matrices(saved.camera_to_world, where),
        where,
        np.array(saved.times_s),
        in_metres=saved.in_metres,
        intrinsics=arrays.lens_in(saved.intrinsics or {}, f"{name}: intrinsics"),
        open_ended=saved.open_ended,
    )


def _entries(value: Any, name: str, key: str) -> list[dict[str, Any]]:
    entries: list[dict[str, Any]] = validate(Items[dict[str, Any]], value, f"{name}: {key}")
    check_count(len(entries), name)
    return entries


def _lens(fields: dict[str, Any], keys: tuple[str, str], angle_rad: float, name: str, *, vertical: bool) -> Intrinsics:
    """From a field of view, and the picture's size under these keys."""
    width, height = (positive(fields.get(key, px), f"{name}: {key}") for key, px in zip(keys, CANVAS, strict=True))
    focal_px = focal_length(height if vertical else width, math.degrees(angle_rad))
    return Intrinsics(width, height, focal_px, focal_px, width / 2, height / 2)


def _transforms_lens(fields: dict[str, Any], name: str) -> Intrinsics | None:
    if fields.keys() >= {"fl_x", "w", "h"}:
        return arrays.lens_in(fields, name, ("w", "h", "fl_x", "fl_y"))
    if "camera_angle_x" not in fields:
        return None
    angle_rad = positive(fields["camera_angle_x"], f"{name}: camera_angle_x")
    return _lens(fields, ("w", "h"), angle_rad, name, vertical=False)


def _transforms(document: dict[str, Any], name: str, hints: Hints) -> Recording:
    frames = _entries(document.get("frames"), name, "frames")
    if all("file_path" in frame for frame in frames):  # One that was written twice counts once.
        frames = _entries(list({repr(frame): frame for frame in frames}.values()), name, "frames")
    names = [str(frame.get("file_path", "")) for frame in frames]
    cameras = [next((str(frame[key]) for key in _CAMERA_KEYS if key in frame), "") for frame in frames]
    order, steps = sort_pictures(names, hints, name, cameras)
    where = numbered(name, "frame", order)
    poses = from_matrices([frames[index].get("transform_matrix") for index in order], where)
    lens = _transforms_lens({**document, **frames[order[0]]}, name)
    return Recording("transforms", poses, where, frames=steps, axes="opengl", in_metres=False, intrinsics=lens)


def _camera_path(document: dict[str, Any], name: str) -> Recording:
    cameras = _entries(document.get("camera_path"), name, "camera_path")
    where = numbered(name, "camera")
    poses = from_matrices([camera.get("camera_to_world") for camera in cameras], where)
    times_s = None
    if "fps" in document:
        times_s = np.arange(len(poses)) / positive(document["fps"], f"{name}: fps")
    elif "seconds" in document:
        times_s = np.arange(len(poses)) / len(poses) * positive(document["seconds"], f"{name}: seconds")
    lens = None
    if document.get("camera_type", "perspective") == "perspective" and "fov" in cameras[0]:
        angle_rad = math.radians(positive(cameras[0]["fov"], f"{name}: fov"))
        lens = _lens(document, ("render_width", "render_height"), angle_rad, name, vertical=True)
    return Recording("nerfstudio_camera_path", poses, where, times_s, axes="opengl", in_metres=False, intrinsics=lens)


def _nuscenes(document: Any, name: str, hints: Hints) -> Recording:
    """The table is in no order, so it is sorted by time."""
    records = _entries(document, name, "the records")
    in_file = numbered(name, "record")

    def column(key: str, expected: str, *shape: int) -> Any:
        cells = (floats(record.get(key), f"{in_file(i)}: {key}", expected, shape) for i, record in enumerate(records))
        return np.array(list(cells))

    positions = column("translation", "[x, y, z]", 3)
    quaternions = column("rotation", "[w, x, y, z]", 4)
    poses = from_quaternions(positions, quaternions, in_file, hints.quaternion_order or "wxyz")
    times_us = column("timestamp", "microseconds")
    order = np.argsort(times_us, kind="stable")
    where = numbered(name, "record", order.tolist())
    times_s = clocks.to_seconds(times_us[order], hints.time_unit or "us")
    return Recording("nuscenes_ego_pose", poses[order], where, times_s, axes="vehicle")


def _vista(samples: list[Any], name: str, hints: Hints) -> Recording:
    """Pairs of metres right and forward of the car. Only the first sample is read."""
    flat = floats(samples[0]["traj"], f"{name}: traj", "a list of numbers: x, y, x, y and so on").ravel()
    if flat.size % 2:
        raise MADError(f"{name}: traj has {flat.size} numbers. Expected pairs of x and y.")
    positions = flat.reshape(-1, 2)
    where = numbered(name, "point")
    check_count(len(positions), name)
    check_finite(positions, where)
    courses = ground.courses(positions)
    poses = ground.level_poses(positions, courses - courses[0] + math.pi / 2)
    if len(samples) > 1:
        hints.notes.append(f"The file has {len(samples)} samples; read the first.")
    return Recording("vista", poses, where, np.arange(len(poses)) / _VISTA_RATE, axes=None, has_orientation=False)


def _is_matrix(value: Any) -> bool:
    """As opposed to a box's four numbers, or a spline's points."""
    if not isinstance(value, list) or not value:
        return False
    if isinstance(value[0], list):
        return len(value) in (3, 4)
    return len(value) in (12, 16) and not isinstance(value[0], dict)


def _from_object(document: dict[str, Any], name: str, hints: Hints) -> Recording:
    """An object may have the keys of two formats. Then the first is read, unless the user names the other."""

    def is_format(format_name: str, key: str) -> bool:
        return key in document and hints.format in (None, format_name)

    if str(document.get("format")).startswith("mad-"):
        return _saved(document, name)
    if is_format("nerfstudio_camera_path", "camera_path"):
        return _camera_path(document, name)
    if is_format("transforms", "frames"):
        return _transforms(document, name, hints)
    if is_format("vista", "traj"):
        return _vista([document], name, hints)
    return arrays.read_named_arrays(document, name, hints)


def read_document(document: Any, name: str, hints: Hints) -> Recording:
    if isinstance(document, dict):
        return _from_object(document, name, hints)
    first = document[0] if isinstance(document, list) and document else None
    if isinstance(first, dict) and "traj" in first:
        return _vista(document, name, hints)
    if isinstance(first, dict) and "translation" in first:
        return _nuscenes(document, name, hints)
    if _is_matrix(first):
        return arrays.read_array(document, name, hints)
    raise UnknownFormat(f"{name} is JSON of an unknown layout.")
