"""MAD Save: the pack's own values as files that its loaders read back, a scene for other tools, and frames."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np
import torch
from comfy_api.latest import io
from PIL import Image

from ...mad_nodes.boxes.files import save_tracks
from ...mad_nodes.boxes.tracks import Tracks
from ...mad_nodes.ego.files import save_path
from ...mad_nodes.ego.generated import lens_tags
from ...mad_nodes.ego.path import EgoPath
from ...mad_nodes.errors import MADError
from ...mad_nodes.exports import DEPTH_FOLDER, ENDINGS
from ...mad_nodes.formats.outputs import atomic_folder
from ...mad_nodes.geometry.camera import field_of_view_deg, focal_length
from ...mad_nodes.pictures.images import Frame, to_frame, to_frames
from ...mad_nodes.pose.files import save_poses
from ...mad_nodes.pose.poses import Poses
from ...mad_nodes.shot import Shot
from ...mad_nodes.video import add_sound, has_odd_side, write_video
from .. import sockets
from ..host import folders, progress, videos
from ..host.made_videos import workflow_tags
from ..host.results import result
from ..host.shot_source import feeding_inputs

_OWN_FORMAT = "json"
_ALL_EXPORTS = "all"
_MOST_PICTURE_VALUE = 2.0
_WHITE_DEPTH_M = 3.0

# The prefix of each file that was saved, and for each prefix how many of its files have gone since.
_saved: dict[Path, str] = {}
_losses: Counter[str] = Counter()


def _new_stem(prefix: str, usual_name: str, *endings: str) -> Path:
    """One that no export has, and no file with these endings."""
    from ...mad_nodes.exports.files import unused_stem

    names_a_folder = prefix.endswith(("/", "\\"))
    return unused_stem(folders.output_stem(prefix + usual_name if names_a_folder else prefix), endings)


def _fov_deg(size: tuple[int, int], whole_size: tuple[int, int], whole_fov_deg: float, hidden: Any) -> float:
    """The frames' horizontal field of view. In a narrower shape than they were made in, they lost their sides."""
    if feeding_inputs("value", "ImageScale", hidden).get("crop") == "disabled":  # Upscale Image stretched them.
        return whole_fov_deg
    kept_width = min(1.0, (size[0] / size[1]) / (whole_size[0] / whole_size[1]))
    return field_of_view_deg(kept_width, focal_length(1, whole_fov_deg))


def _is_depth_in_metres(images: torch.Tensor) -> bool:
    """A picture's values end at 1, or a little above after an upscaler."""
    return bool(images[0].max() > _MOST_PICTURE_VALUE) and bool((images[0] == images[0, ..., :1]).all())


def _depth_frames(images: torch.Tensor, folder: Path) -> Iterator[Frame]:
    """Near is white, as in the `depth` pass. A video cannot hold metres, so they go in the folder as they pass."""
    from ...mad_nodes.exports.files import DEPTH_STEPS_PER_M

    for index, image in enumerate(images):
        metres = image[..., 0].float().cpu()
        steps = (metres * DEPTH_STEPS_PER_M).round().numpy()
        Image.fromarray(np.where(steps < 2**16, steps, 0).astype(np.uint16)).save(folder / f"{index:06d}.png")
        yield to_frame(torch.where(metres > 0, _WHITE_DEPTH_M / metres, 0))


def _save_frames(images: torch.Tensor, shot: Shot | None, source: Any, prefix: str, hidden: Any) -> list[Path]:
    """The host's Create Video leaves its colours untagged, and players then misread them at HD sizes."""
    size = (images.shape[2], images.shape[1])
    tags = workflow_tags(hidden)
    sound = None
    if source is not None:
        recording = videos.recording_of(source, 0, 0)
        frame_rate = recording.frame_rate
        sound = recording.sound(0, len(images) / frame_rate)
    elif shot is not None:
        frame_rate = shot.frame_rate
    else:
        raise MADError("Saving frames as a video needs their frame rate. Connect `shot` or `source` on MAD Save.")
    if source is not None and recording.focal_px:
        whole_size = source.get_dimensions()
        whole_fov_deg = field_of_view_deg(whole_size[0], recording.focal_px)
        tags |= lens_tags(_fov_deg(size, whole_size, whole_fov_deg, hidden))
    elif shot is not None:
        tags |= lens_tags(_fov_deg(size, shot.size, shot.fov_deg, hidden))

    stem = _new_stem(prefix, "video", ".mp4")
    paths = [Path(f"{stem}.mp4")]
    with ExitStack() as stack:
        frames = to_frames(images)
        if _is_depth_in_metres(images):
            paths.append(Path(f"{stem}{DEPTH_FOLDER}"))
            frames = _depth_frames(images, stack.enter_context(atomic_folder(paths[1])))
        write_video(paths[0], progress.tracked(frames, len(images)), frame_rate, metadata=tags, exact_size=True)
    add_sound(paths[0], sound)
    return paths


def _frame_notes(images: torch.Tensor) -> Iterator[str]:
    if has_odd_side((images.shape[2], images.shape[1])):
        yield "A side is odd, so the video is H.264 in 4:4:4, which some players cannot open. Even sides play anywhere."
    if _is_depth_in_metres(images):
        yield "The video shows near as white. The folder keeps the metres, as 16-bit PNGs like those of `passes`."


def _export(value: Any, shot: Shot | None, export: str, prefix: str) -> list[Path]:
    from ...mad_nodes.exports.files import write_exports
    from ...mad_nodes.scene import Scene
    from ...mad_nodes.scene.simulation import simulate

    if not isinstance(value, Scene):
        raise MADError(f"Only a scene can be exported as {export}. Connect one, or set `export` to {_OWN_FORMAT}.")
    if shot is None:
        raise MADError(f"Exporting {export} needs the video's size, length and rate. Connect `shot` on MAD Save.")
    names = list(ENDINGS) if export == _ALL_EXPORTS else [export]
    stem = _new_stem(prefix, "scene", ".json", ".scene.json")
    return write_exports(simulate(value, shot), stem, names, progress=progress.tracked)


def _save_json(value: Any, prefix: str) -> list[Path]:
    from ...mad_nodes.scene import Scene, save_scene

    # Each type's usual file name, and its writer.
    writers: dict[type, tuple[str, Callable[[Path, Any], None]]] = {
        Poses: ("poses", save_poses),
        EgoPath: ("path", save_path),
        Tracks: ("tracks", save_tracks),
        Scene: ("scene", save_scene),
    }
    if type(value) not in writers:
        raise MADError(f"MAD Save got a {type(value).__name__}. Connect poses, a path, tracks, a scene or frames.")
    name, write = writers[type(value)]
    path = Path(f"{_new_stem(prefix, name, '.json')}.json")
    write(path, value)
    return [path]


class Save(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="MADSave",
            display_name="MAD Save",
            category=sockets.MENU_LOAD,
            description="Saves poses, a path, tracks or a scene as JSON that its loader reads back exactly. "
            "Exports a scene as labels, as a GLB for Blender, or as passes. Saves frames as a BT.709 video.",
            search_aliases=[
                "save poses",
                "save route",
                "save ego path",
                "save tracks",
                "save scene",
                "export",
                "labels",
            ],
            is_output_node=True,
            inputs=[
                io.MultiType.Input(
                    "value",
                    [sockets.Poses, sockets.Ego, sockets.Tracks, sockets.Scene, io.Image],
                    tooltip="Poses, the car's path, box tracks, a scene, or a video's frames.",
                ),
                io.String.Input(
                    "filename_prefix",
                    default="mad/",
                    tooltip="A name under ComfyUI's output folder. After a last slash, the kind of value is the name.",
                ),
                sockets.shot("the size, length and rate of a scene's exports, or the frames' rate", optional=True),
                io.Combo.Input(
                    "export",
                    options=[_OWN_FORMAT, *ENDINGS, _ALL_EXPORTS],
                    optional=True,
                    tooltip="`json` is the pack's own format. A scene can also be saved as KITTI, COCO or MOT labels, "
                    "as a GLB for Blender, as passes, or as all of those.",
                ),
                io.Video.Input(
                    "source",
                    optional=True,
                    tooltip="The video that the frames came from, for its rate, sound and lens.",
                ),
            ],
            hidden=[io.Hidden.prompt, io.Hidden.extra_pnginfo, io.Hidden.dynprompt, io.Hidden.unique_id],
        )

    @classmethod
    def fingerprint_inputs(cls, filename_prefix: str | None = None, **_: Any) -> int:
        """So that the node runs again when a file that it saved is gone. A linked prefix is None, and may be any."""
        for path in [path for path in _saved if not path.exists()]:
            _losses[_saved.pop(path)] += 1
        return _losses.total() if filename_prefix is None else _losses[filename_prefix]

    @classmethod
    def execute(
        cls, value: Any, filename_prefix: str, shot: Shot | None = None, export: str = _OWN_FORMAT, source: Any = None
    ) -> io.NodeOutput:
        if export != _OWN_FORMAT:
            paths = _export(value, shot, export, filename_prefix)
        elif isinstance(value, torch.Tensor):
            paths = _save_frames(value, shot, source, filename_prefix, cls.hidden)
        else:
            paths = _save_json(value, filename_prefix)
        _saved.update(dict.fromkeys(paths, filename_prefix))
        names = [PurePosixPath(folders.output_name(path)) for path in paths]
        note = f"Saved {', '.join(map(str, names))} in the output folder."
        files = [{"filename": name.name, "subfolder": "/".join(name.parts[:-1]), "type": "output"} for name in names]
        if isinstance(value, torch.Tensor):
            return result(notes=[note, *_frame_notes(value)], images=files[:1], animated=[True])
        return result(notes=[note], files=files)


NODES = [Save]
