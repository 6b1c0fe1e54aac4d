"""The shot: the one owner of a video's photo, crop, size, length and rate.

The *source* is the photo or clip as it came. The *picture* is what is left of it after the crop, at the video's size.
"""

import itertools
import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import clip
from .errors import MADError
from .formats.sound import Sound
from .geometry.camera import field_of_view_deg, focal_length
from .pictures.bars import PixelBox, within_bars
from .pictures.identity import photo_id, same_photo
from .pictures.images import Frame, fit, fit_points, resized

Size = tuple[int, int]

# Across the longer side of footage that does not say: a usual windscreen camera.
UNKNOWN_LENS_DEG = 60.0
CENTRED = 0.5
MAX_ZOOM = 8.0
# Rounding the sides of a resized copy changes its shape by less than this share.
_SAME_SHAPE = 0.03


@dataclass(frozen=True, eq=False)
class OwnPart:
    """The real footage that a shot continues, at the shot's rate. The last of its `length` frames is the shot's first.

    `frames_from` gives them uncropped from an index on. `content` is what of them lies within any black bars.
    """

    size: Size
    content: PixelBox
    length: int
    frames_from: Callable[[int], Iterator[Frame]]
    read_sound: Callable[[], Sound | None]


@dataclass(frozen=True, eq=False)
class Shot:
    """`Shot(width, height, length, frame_rate)` has no picture; `with_photo` and `with_clip` give it one.

    - `photo` is the first frame as the samplers see it, and `source` is the same before the crop.
    - `content` is the part of the source within its black bars, if it has any. The crop stays inside it.
    - `crop_position` slides the crop along the side that is cut: 0 keeps the left or top, 1 the right or bottom.
    - `zoom` makes the crop that many times smaller. `crop_across` then slides it along the other side.
    - `photo_id` names the source, so that edits can belong to it. Ask `is_photo`, and not `==`. It is empty with no
      picture.
    - `focal_px` is the lens in the source's pixels, where the file tells it.
    - `read_source` starts a clip again from its first frame, uncropped and at any rate. `source_rate` is its own.
    - `own_part` is the footage that the shot continues. `lead_in` then has a few frames of its last second, like
      `source` and at `lead_in_rate`, such that the source is the next one.
    """

    width: int = clip.RGB_SIZE[0]
    height: int = clip.RGB_SIZE[1]
    length: int = clip.LENGTH
    frame_rate: float = clip.FRAME_RATE
    photo: Frame | None = field(default=None, repr=False)
    photo_size: Size | None = None
    crop_position: float = CENTRED
    photo_id: str = ""
    focal_px: float | None = None
    read_source: Callable[[float], Iterable[Frame]] | None = field(default=None, repr=False)
    source_rate: float | None = None
    zoom: float = 1.0
    crop_across: float = CENTRED
    content: PixelBox | None = None
    source: Frame | None = field(default=None, repr=False)
    read_sound: Callable[[], Sound | None] | None = field(default=None, repr=False)
    own_part: OwnPart | None = field(default=None, repr=False)
    lead_in: tuple[Frame, ...] = field(default=(), repr=False)
    lead_in_rate: float = 4.0

    def __post_init__(self) -> None:
        clip.check_size(self.width, self.height)
        clip.check_frame_rate(self.frame_rate)
        if not 1 <= self.length <= max_length(self.frame_rate):
            raise MADError(
                f"A length of {self.length} frames is out of range: a shot lasts up to {clip.MAX_DRIVE_S:g} s, "
                f"which is {max_length(self.frame_rate)} frames at {self.frame_rate:g} fps."
            )
        for position in (self.crop_position, self.crop_across):
            if not 0 <= position <= 1:
                raise MADError(f"The crop is {position}. Give a number from 0 (left or top) to 1.")
        if not 1 <= self.zoom <= MAX_ZOOM:
            raise MADError(f"The zoom is {self.zoom}. Give a number from 1, which keeps the most, to {MAX_ZOOM:g}.")

    def with_photo(self, source: Frame, content: PixelBox | None = None) -> "Shot":
        """Without a `content`, black bars are looked for."""
        size = (source.shape[1], source.shape[0])
        content = content or within_bars([source])
        shot = replace(self, source=source, photo_size=size, photo_id=photo_id(source))
        return shot.recropped(content=None if content == (0, 0, *size) else content)

    def recropped(self, **changes: Any) -> "Shot":
        """With other values for the fields that place the crop, and the picture that they give."""
        shot = replace(self, **changes)
        return shot if shot.source is None else replace(shot, photo=shot.cropped(shot.source))

    def with_clip(self, read_source: Callable[[], Iterable[Frame]]) -> "Shot":
        """The clip's last frame is held if it ends before the shot does."""
        return replace(self.with_photo(next(iter(read_source()))), read_source=lambda _: read_source())

    def at_source_rate(self) -> "Shot":
        """The same seconds with every frame that the clip has, for measuring its motion."""
        if self.source_rate is None:
            return self
        length = clip.frames_in(self.duration_s, self.source_rate)
        return replace(self, length=length, frame_rate=self.source_rate)

    @property
    def size(self) -> Size:
        return self.width, self.height

    @property
    def pose_size(self) -> Size:
        return clip.pose_size_for(self.width, self.height)

    @property
    def duration_s(self) -> float:
        """From the first frame to the last."""
        return (self.length - 1) / self.frame_rate

    @property
    def is_clip(self) -> bool:
        return self.read_source is not None

    @property
    def source_size(self) -> Size:
        return self.photo_size or self.size

    @property
    def content_box(self) -> PixelBox:
        return self.content or (0, 0, *self.source_size)

    @property
    def content_size(self) -> Size:
        left, top, right, bottom = self.content_box
        return right - left, bottom - top

    @property
    def crop_size(self) -> tuple[float, float]:
        """In the source's pixels."""
        width, height = self.content_size
        return (
            min(width, height * self.width / self.height) / self.zoom,
            min(height, width * self.height / self.width) / self.zoom,
        )

    @property
    def crop_slack(self) -> tuple[float, float]:
        """How far the crop can slide sideways and down, in the source's pixels."""
        return self.content_size[0] - self.crop_size[0], self.content_size[1] - self.crop_size[1]

    @property
    def cuts_sides(self) -> bool:
        """Whether `crop_position` slides the crop sideways and `crop_across` down, and not the other way round."""
        return self.content_size[0] * self.height >= self.content_size[1] * self.width

    @property
    def crop(self) -> tuple[float, float, float, float]:
        """The part of the source that is kept, in its pixels: left, top, right, bottom."""
        positions = (self.crop_position, self.crop_across)
        sideways, down = positions if self.cuts_sides else positions[::-1]
        left = self.content_box[0] + self.crop_slack[0] * sideways
        top = self.content_box[1] + self.crop_slack[1] * down
        return left, top, left + self.crop_size[0], top + self.crop_size[1]

    @property
    def is_centre_crop(self) -> bool:
        """Whether the picture is the source's largest middle part of its shape, which is what `fit` keeps."""
        return self.crop_position == CENTRED and self.zoom == 1 and self.content is None

    @property
    def cut_share(self) -> float:
        """How much of the source's area, bars aside, the crop leaves out, from 0 to 1."""
        return 1 - math.prod(self.crop_size) / math.prod(self.content_size)

    @property
    def uncropped_size(self) -> Size:
        """The size that the model can make nearest to the source's shape, with about as many pixels as now."""
        return size_of_shape(self.content_size, self.size)

    @property
    def fov_deg(self) -> float:
        """The picture's horizontal field of view: by the source's lens, else by a usual one."""
        return self._fov_deg(self.focal_px) if self.focal_px else self.narrowed_fov_deg(UNKNOWN_LENS_DEG)

    def narrowed_fov_deg(self, lens_deg: float) -> float:
        """The picture's horizontal field of view, for a lens that sees `lens_deg` across the source's longer side."""
        return self._fov_deg(focal_length(max(self.content_size), lens_deg))

    def _fov_deg(self, focal_px: float) -> float:
        return field_of_view_deg(self.crop_size[0], focal_px)

    def from_source(self, points: ArrayLike) -> NDArray[np.float64]:
        """Points [..., 2] in the source's pixels, in the picture's."""
        left, top, right, _ = self.crop
        return (np.asarray(points, dtype=np.float64) - (left, top)) * self.width / (right - left)

    def to_source(self, points: ArrayLike) -> NDArray[np.float64]:
        """Points [..., 2] in the picture's pixels, in the source's."""
        left, top, right, _ = self.crop
        return np.asarray(points, dtype=np.float64) * (right - left) / self.width + (left, top)

    def from_other(self, points: ArrayLike, size: Size) -> NDArray[np.float64]:
        """Points [..., 2] measured on a copy of `size`, in the picture's pixels.

        The copy is of the whole source if it has that shape, and else of the cropped picture.
        """
        if self._is_whole_copy(size):
            return self.from_source(fit_points(np.asarray(points), size, self.source_size))
        return fit_points(np.asarray(points), size, self.size)

    def _is_whole_copy(self, size: Size) -> bool:
        if size == self.size or (size == self.pose_size and size != self.source_size):
            return False
        return _shape_gap(size, self.source_size) < min(_shape_gap(size, self.size) + 1e-9, _SAME_SHAPE)

    def cropped(self, frame: Frame) -> Frame:
        """The picture, from a frame that shows the whole source."""
        scale = np.divide(frame.shape[1::-1], self.source_size)
        return resized(frame, self.size, self.crop * np.tile(scale, 2))

    def fitted(self, frame: Frame, size: Size | None = None) -> Frame:
        """Another picture of the same view, such as a relit one, which may be of the whole source or of the crop."""
        if self._is_whole_copy((frame.shape[1], frame.shape[0])):
            return fit(self.cropped(frame), *(size or self.size))
        return fit(frame, *(size or self.size), self.crop_position)

    def is_photo(self, stored_id: str) -> bool:
        """Whether something that was stored under this id belongs to the shot's photo."""
        return same_photo(stored_id, self.photo_id)

    def sound(self) -> Sound | None:
        """A clip's own, for as long as the shot's frames show."""
        return self.read_sound() if self.read_sound else None

    def require_photo(self) -> Frame:
        if self.photo is None:
            raise MADError("The shot has no picture. Connect a photo or a clip to MAD Shot.")
        return self.photo

    def frames(self) -> Iterator[Frame]:
        """A clip's `length` frames, cropped and resized one at a time. A photo gives its one frame."""
        if self.read_source is None:
            yield self.require_photo()
            return
        source = iter(self.read_source(self.frame_rate))
        fitted = self.require_photo()
        for _ in range(self.length):
            frame = next(source, None)
            if frame is not None:
                fitted = self.cropped(frame)
            yield fitted

    def __str__(self) -> str:
        return f"{self.width}x{self.height}, {self.length} frames at {self.frame_rate:g} fps ({self.duration_s:.3g} s)"


def _shape_gap(first: Size, second: Size) -> float:
    return abs(math.log(first[0] * second[1] / (first[1] * second[0])))


def _sides_around(pixels: float) -> list[int]:
    """The sides that the model can make within a cell and a half of `pixels`, nearest first."""
    sides = range(clip.MIN_SIDE, clip.MAX_SIDE + 1, clip.CELL_PIXELS)
    return sorted(sides, key=lambda side: abs(side - pixels))[:3]


def size_of_shape(shape: Size, area_of: Size) -> Size:
    """The size that the model can make nearest to the shape of `shape`, with about as many pixels as `area_of`."""
    aspect = shape[0] / shape[1]
    width = math.sqrt(math.prod(area_of) * aspect)
    sizes = itertools.product(_sides_around(width), _sides_around(width / aspect))
    return min(sizes, key=lambda size: round(_shape_gap(size, shape), 9))


def max_length(frame_rate: float) -> int:
    return clip.frames_in(clip.MAX_DRIVE_S, frame_rate)
