"""Pictures in their two forms, and the crop that fits one to a clip.

A *frame* is a uint8 RGB array [H, W, 3]. A *batch* is ComfyUI's IMAGE: a float tensor [N, H, W, C] in 0..1.
"""

import io
import re
import warnings
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image, ImageCms, ImageOps, UnidentifiedImageError

from ..errors import MADError
from ..formats.files import atomic

if TYPE_CHECKING:  # Reading a file can do without the seconds that torch takes to import.
    import torch

Frame = NDArray[np.uint8]

MAX_PIXELS = 70_000_000
_SRGB = ImageCms.createProfile("sRGB")
_HEIC_HEADER_BYTES = 256 * 1024
_HEIC_BRAND = rb"(?s).{4}ftyp(hei[cxms]|hev[cx]|m[is]f1)"
# An entry of the file's list of items, whose type is a grid of other items.
_TILE_GRID = rb"(?s)infe.{8,10}grid"


def to_frame(image: "torch.Tensor") -> Frame:
    """One picture of a batch as a frame. Grey is repeated, and what is transparent turns black."""
    if image.ndim == 2:
        image = image[..., None]
    if image.ndim != 3 or not 1 <= image.shape[-1] <= 4 or not image.numel():
        raise MADError(f"Got a picture of shape {tuple(image.shape)}. Expected height x width x 1, 3 or 4 channels.")
    colour = image[..., :3] if image.shape[-1] >= 3 else image[..., :1].expand(-1, -1, 3)
    if image.shape[-1] in (2, 4):
        colour = colour * image[..., -1:]
    return (colour.detach().float() * 255).round_().clamp_(0, 255).byte().cpu().contiguous().numpy()


def to_frames(batch: "torch.Tensor") -> Iterator[Frame]:
    return (to_frame(image) for image in batch)


def to_batch(frames: Iterable[Frame], count: int) -> "torch.Tensor":
    """Exactly `count` frames as a batch, filled in place so that no second copy of the video is held."""
    import torch

    batch = None
    for index, frame in zip(range(count), frames, strict=True):
        if batch is None:
            batch = torch.empty((count, *frame.shape), dtype=torch.float32)
        np.divide(frame, np.float32(255), out=batch[index].numpy())
    if batch is None:
        raise MADError("The video has no frames. Connect a picture or a clip.")
    return batch


def resized(frame: Frame, size: tuple[int, int], box: ArrayLike | None = None) -> Frame:
    """The frame, or its part from left, top to right, bottom, stretched to a size."""
    whole = (0, 0, frame.shape[1], frame.shape[0])
    part = whole if box is None else tuple(np.clip(box, 0, whole[2:] * 2).tolist())
    if part == whole and size == whole[2:]:
        return frame
    return np.array(Image.fromarray(frame).resize(size, Image.Resampling.LANCZOS, part))


def fit(frame: Frame, width: int, height: int, position: float = 0.5) -> Frame:
    """Crop to the aspect ratio and resize, in 8 bits, as the adapters' inputs were.

    A `position` of 0 keeps the left or top, and 1 the right or bottom.
    """
    if frame.shape[:2] == (height, width):
        return frame
    picture = Image.fromarray(frame)
    return np.array(ImageOps.fit(picture, (width, height), Image.Resampling.LANCZOS, centering=(position, position)))


def fit_points(points: NDArray, source: tuple[float, float], target: tuple[float, float]) -> NDArray[np.float64]:
    """Where `fit` takes the points [..., 2] of a picture. Sizes are (width, height); (0, 0) is the top-left corner."""
    scale = max(target[0] / source[0], target[1] / source[1])
    return (np.asarray(points, dtype=np.float64) - np.divide(source, 2)) * scale + np.divide(target, 2)


def check_pixels(width: int, height: int, name: str) -> None:
    if width * height > MAX_PIXELS:
        raise MADError(
            f"{name} is {width}x{height} pixels, and the limit is {MAX_PIXELS // 10**6} megapixels. Save it smaller."
        )


def _in_srgb(image: Image.Image) -> Image.Image:
    profile = image.info.get("icc_profile")
    if image.mode.startswith("I"):  # 16-bit grey, which `convert` would clip to white.
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    if image.mode not in ("RGB", "CMYK", "L"):
        image = image.convert("L") if image.mode == "LA" else image.convert("RGBA").convert("RGB")
    if profile:
        with suppress(ImageCms.PyCMSError):  # Viewers ignore a damaged profile too.
            image = ImageCms.profileToProfile(image, io.BytesIO(profile), _SRGB, outputMode="RGB") or image
    return image.convert("RGB")


def _as_shown(image: Image.Image) -> Image.Image:
    """What was erased keeps its colour in the file, under an alpha of 0."""
    upright = ImageOps.exif_transpose(image)
    colour = _in_srgb(upright)
    if not (upright.mode in ("RGBA", "LA", "PA") or "transparency" in upright.info):
        return colour
    return Image.composite(colour, Image.new("RGB", colour.size), upright.convert("RGBA").getchannel("A"))


def check_not_tiled(path: Path) -> None:
    """A phone's HEIC is stored in tiles. Unless Pillow has a plug-in for it, Load Image reads only the first."""
    with path.open("rb") as file:
        header = file.read(_HEIC_HEADER_BYTES)
    is_tiled = re.match(_HEIC_BRAND, header) and re.search(_TILE_GRID, header)
    if is_tiled and ".heic" not in Image.registered_extensions():
        raise MADError(f"{path.name} is a HEIC photo in tiles, of which only one can be read. Export it as a JPEG.")


def read_image(path: Path) -> Frame:
    """A picture file as a viewer shows it: upright, in sRGB, and black where it is transparent."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", Image.DecompressionBombWarning)  # Our own limit is lower.
            image = Image.open(path)
        with image:
            check_pixels(image.width, image.height, path.name)
            return np.array(_as_shown(image))
    except Image.DecompressionBombError as error:
        raise MADError(
            f"{path.name} is past the limit of {MAX_PIXELS // 10**6} megapixels. Save it smaller."
        ) from error
    except (OSError, SyntaxError) as error:
        if isinstance(error, UnidentifiedImageError):
            check_not_tiled(path)
        raise MADError(f"{path} could not be read as a picture ({error}). Give a PNG, JPEG or WebP file.") from error


def write_image(path: Path, frame: Frame, *, overwrite: bool = False) -> None:
    with atomic(path, overwrite=overwrite) as scratch:
        Image.fromarray(frame).save(scratch)
