"""Going on from a clip's last frame, and putting the clip and what follows into one file.

The model makes only sides of 32n, and a crop would make the framing jump at the join. So the picture is stretched to
the nearest such shape, by a hundredth or two at usual sizes, and the new frames are stretched back.
"""

import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from .. import video
from ..ego.generated import lens_tags
from ..errors import MADError
from ..formats.files import atomic
from ..geometry.camera import field_of_view_deg
from ..pictures.bars import PixelBox, within_bars
from ..pictures.images import Frame, resized
from ..shot import OwnPart, Shot, size_of_shape
from .sources import Recording

_LEAD_IN_FRAMES = 4
# It is encoded again, and its sound is held in memory.
_LONGEST_OWN_PART_S = 600
_FADE_S = 0.5
_COLOUR_THUMBNAIL = (64, 64)
_MOST_GAIN = 1.5


def _last_frames(recording: Recording, rate: float, start_s: float, at_s: float) -> tuple[int, list[Frame]]:
    """How many frames the own part has, and some from its last second, a quarter of a second apart, to its last."""
    if at_s > recording.duration_s + 1 / rate:
        raise MADError(f"The clip lasts {recording.duration_s:.3g} s, so it cannot be continued at {at_s:g} s.")
    end_s = at_s or recording.duration_s
    if start_s >= end_s:
        raise MADError(f"`start_s` is {start_s:g}, which leaves nothing before the {end_s:.3g} s to continue from.")
    if end_s - start_s > _LONGEST_OWN_PART_S:
        raise MADError(
            f"The clip runs for {end_s - start_s:.0f} s before the join, and the limit is {_LONGEST_OWN_PART_S} s. "
            "Skip its beginning with `start_s`, or cut it shorter."
        )

    def frames_from(first: int, stop: int | None) -> Iterator[Frame]:
        return itertools.islice(recording.frames(rate, start_s + first / rate), stop and stop - first)

    near_end = max(math.floor((end_s - start_s - 1) * rate), 0)
    stop = round((at_s - start_s) * rate) + 1 if at_s else None
    length = 0
    last = None
    for index, frame in enumerate(frames_from(near_end, stop), near_end):
        if frame is not last:  # A last frame that the file holds for a while would be a halt at the join.
            length = index + 1
        last = frame
    if not length:
        raise MADError(f"The clip has no frames near {end_s:.3g} s. Continue it at an earlier time.")
    step = _lead_in_step(rate)
    first = length - 1 - min((length - 1) // step, _LEAD_IN_FRAMES) * step
    return length, list(itertools.islice(frames_from(first, length), 0, None, step))


def _lead_in_step(rate: float) -> int:
    return max(round(rate / _LEAD_IN_FRAMES), 1)


def continuing_shot(blank: Shot, recording: Recording, start_s: float, at_s: float) -> Shot:
    """It starts on the clip's frame at `at_s`, or with 0 on its last. Its size has the clip's shape."""
    rate = blank.frame_rate
    length, frames = _last_frames(recording, rate, start_s, at_s)
    content = within_bars(frames)
    content_width = content[2] - content[0]
    width, height = size_of_shape((content_width, content[3] - content[1]), blank.size)
    stretched_size = (content_width, round(content_width * height / width))
    *lead_in, source = (resized(frame, stretched_size, content) for frame in frames)
    own_part = OwnPart(
        size=(frames[-1].shape[1], frames[-1].shape[0]),
        content=content,
        length=length,
        frames_from=lambda first: itertools.islice(recording.frames(rate, start_s + first / rate), length - first),
        read_sound=partial(recording.sound, start_s, length / rate),
    )
    return replace(
        replace(blank, width=width, height=height).with_photo(source, (0, 0, *stretched_size)),
        focal_px=recording.focal_px,
        own_part=own_part,
        lead_in=tuple(lead_in),
        lead_in_rate=rate / _lead_in_step(rate),
    )


def _colour_table(made: Frame, real: Frame) -> NDArray[np.uint8]:
    """[256, 3]: the levels that give the made frame the mean and spread of the real one. Sharpness does not count."""
    made, real = (resized(frame, _COLOUR_THUMBNAIL) for frame in (made, real))
    gain = np.clip((real.std((0, 1)) + 1) / (made.std((0, 1)) + 1), 1 / _MOST_GAIN, _MOST_GAIN)
    levels = (np.arange(256.0)[:, None] - made.mean((0, 1))) * gain + real.mean((0, 1))
    return levels.round().clip(0, 255).astype(np.uint8)


def _within(last: Frame, content: PixelBox, picture: Frame) -> Frame:
    """The picture in the place of the last real frame's, between the same bars."""
    left, top, right, bottom = content
    frame = last.copy()
    frame[top:bottom, left:right] = resized(picture, (right - left, bottom - top))
    return frame


def new_frames(shot: Shot, made: Iterable[Frame]) -> Iterator[Frame]:
    """What follows the own part, in its size and colours. `made` are the shot's frames, of which the first is real."""
    own = shot.own_part
    assert own is not None
    last = next(own.frames_from(own.length - 1))
    table = None
    for frame in itertools.islice(made, 1, None):
        table = _colour_table(frame, shot.require_photo()) if table is None else table
        yield _within(last, own.content, table[frame, np.arange(3)])


def write_new_part(shot: Shot, made: Iterable[Frame], path: Path, tags: Mapping[str, str] | None = None) -> None:
    video.write_video(path, new_frames(shot, made), shot.frame_rate, metadata=tags, exact_size=True)


def write_joined(
    shot: Shot,
    new_part: Path,
    path: Path,
    progress: Callable[[Iterable[Frame], int], Iterable[Frame]] = lambda frames, _: frames,
) -> None:
    """The own part with its sound, which fades out, then the file that `write_new_part` made, with its tags."""
    own = shot.own_part
    assert own is not None
    count = own.length + shot.length - 1
    frames = progress(itertools.chain(own.frames_from(0), video.read_frames(new_part)), count)
    sound = own.read_sound()
    if sound:
        sound = sound.faded_out(min(_FADE_S, own.length / shot.frame_rate / 2)).part(0, count / shot.frame_rate)
    with atomic(path) as scratch:
        video.write_video(scratch, frames, shot.frame_rate, metadata=video.tags(new_part), exact_size=True)
        video.add_sound(scratch, sound)


def write_last_second(shot: Shot, path: Path) -> None:
    """All that a server needs of the own part to continue it: no sound, no tags but its lens, and no earlier frames."""
    own = shot.own_part
    assert own is not None
    first = max(own.length - 1 - max(math.ceil(shot.frame_rate * 1.1), 8), 0)
    tags = lens_tags(field_of_view_deg(own.size[0], shot.focal_px)) if shot.focal_px else None
    video.write_video(path, own.frames_from(first), shot.frame_rate, metadata=tags, exact_size=True)
