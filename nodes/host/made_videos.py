"""VIDEO outputs: saved as the pack writes video, and passed to other nodes with no loss."""

import itertools
import json
import shutil
import tempfile
import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

import torch
from comfy.cli_args import args as host_args
from comfy_api.latest import InputImpl, Types, io, ui

from ...mad_nodes import video as video_files
from ...mad_nodes.footage import continuing
from ...mad_nodes.formats.sound import Sound
from ...mad_nodes.pictures.images import Frame, fit, to_frames
from ...mad_nodes.pictures.mosaic import mosaic
from ...mad_nodes.shot import Shot
from . import progress
from .folders import scratch_path
from .results import batch_of

FrameSource = Callable[[], Iterable[Frame]]

_PREVIEW_TILE_PX = 512


def _components(images: torch.Tensor, frame_rate: float, sound: Sound | None = None) -> Any:
    audio = sound and {"waveform": torch.from_numpy(sound.samples)[None], "sample_rate": sound.rate}
    return Types.VideoComponents(images=images, frame_rate=video_files.exact_rate(frame_rate), audio=audio)


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """In the host's temp folder, which it empties when it starts, so that a killed server leaves nothing for good."""
    host_temp = scratch_path("").parent
    host_temp.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="mad_", dir=host_temp) as folder:
        yield Path(folder)


def _remove(path: Path) -> None:
    with suppress(OSError):
        path.unlink()


class BatchVideo(InputImpl.VideoFromComponents):
    """An IMAGE batch with its rate. The host's own writer would leave its colours untagged."""

    def __init__(self, images: torch.Tensor, frame_rate: float) -> None:
        super().__init__(_components(images, frame_rate))

    def save_to(self, path: Any, *args: Any, **kwargs: Any) -> None:
        parts = self.get_components()
        with scratch_folder() as scratch:
            written = scratch / "video.mp4"
            video_files.write_video(written, to_frames(parts.images), float(parts.frame_rate))
            InputImpl.VideoFromFile(str(written)).save_to(path, *args, **kwargs)


class FileVideo(InputImpl.VideoFromFile):
    """Save Video copies the file, whatever its length. A node that asks for the frames gets them made afresh."""

    def __init__(self, path: Path, parts: list[FrameSource], length: int, frame_rate: float) -> None:
        super().__init__(str(path))
        self._parts = parts
        self._length = length
        self._frame_rate = frame_rate
        weakref.finalize(self, _remove, path)

    def as_trimmed(self, *args: Any, **kwargs: Any) -> Any:
        trimmed = super().as_trimmed(*args, **kwargs)
        if trimmed is not None:
            trimmed.whole = self  # which keeps the file that both read
        return trimmed

    @torch.inference_mode()
    def get_components(self) -> Any:
        frames = itertools.chain.from_iterable(part() for part in self._parts)
        width, height = self.get_dimensions()
        sound = video_files.read_sound(self.get_stream_source(), 0, self._length / self._frame_rate)
        return _components(batch_of(frames, self._length, width, height), self._frame_rate, sound)


class VideoInParts:
    """Collects a video part by part in `folder`, so that only one part is ever in memory."""

    def __init__(self, folder: Path, frame_rate: float, tags: Mapping[str, str] | None = None) -> None:
        self._folder = folder
        self._frame_rate = frame_rate
        self._tags = tags
        self._files: list[Path] = []
        self._sources: list[FrameSource] = []
        self.length = 0

    def add(self, frames: Iterable[Frame], make_again: FrameSource) -> None:
        path = self._folder / f"{len(self._files)}.mp4"
        self.length += video_files.write_video(path, frames, self._frame_rate)
        self._files.append(path)
        self._sources.append(make_again)

    def joined(self, sound: Sound | None = None) -> Any:
        """The VIDEO. Its file lasts as long as it does."""
        path = scratch_path(".mp4")
        video_files.join_videos(self._files, path, self._tags, sound)
        return FileVideo(path, self._sources, self.length, self._frame_rate)


def continued(made: Any, shot: Shot) -> tuple[Any, Any]:
    """The shot's own clip with a made VIDEO after it, and the new part alone. With no such clip, both are `made`."""
    if shot.own_part is None:
        return made, made
    made_file = made.get_stream_source()
    new_file = scratch_path(".mp4")
    frames = progress.cancellable(video_files.read_frames(made_file), shot.length)
    continuing.write_new_part(shot, frames, new_file, video_files.tags(made_file))
    new = FileVideo(new_file, [partial(video_files.read_frames, new_file)], shot.length - 1, shot.frame_rate)
    whole_file = scratch_path(".mp4")
    continuing.write_joined(shot, new_file, whole_file, progress.tracked)
    length = shot.own_part.length + shot.length - 1
    return FileVideo(whole_file, [partial(video_files.read_frames, whole_file)], length, shot.frame_rate), new


def workflow_tags(hidden: Any) -> dict[str, str]:
    """What Save Video stores in a file, so that dropping it on ComfyUI opens its workflow."""
    if host_args.disable_metadata:
        return {}
    stored = (hidden.extra_pnginfo or {}) | {"prompt": hidden.prompt}
    return {name: json.dumps(value) for name, value in stored.items() if value is not None}


def _small_frames(video: Any) -> Iterator[Frame]:
    width, height = video.get_dimensions()
    scale = min(_PREVIEW_TILE_PX / max(width, height), 1)
    for frame in video_files.read_frames(video.get_stream_source()):
        yield fit(frame, max(round(width * scale), 2), max(round(height * scale), 2))


def side_by_side_preview(videos: Mapping[str, Any], frame_rate: float) -> dict[str, Any]:
    """For a node's UI, which plays only one video: one as it is, or several under their labels."""
    path = scratch_path(".mp4")
    first, *others = videos.values()
    if others:
        rows = zip(*map(_small_frames, videos.values()), strict=True)
        video_files.write_video(path, (mosaic(tiles, list(videos), 0.06) for tiles in rows), frame_rate)
    else:
        shutil.copyfile(first.get_stream_source(), path)
    return ui.PreviewVideo([ui.SavedResult(path.name, "", io.FolderType.temp)]).as_dict()
