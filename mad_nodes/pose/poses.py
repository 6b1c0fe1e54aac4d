"""Skeletons as data: one road user or lane, and a clip of them."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from ..boxes.detections import Detection
from ..clip import FRAME_RATE, check_agents
from ..errors import MADError
from ..pictures.images import Frame, fit_points
from .seen import PointMap, Seen
from .skeletons import KINDS, PLURALS, POINT_COUNTS, Kind


@dataclass(frozen=True, eq=False)
class Instance:
    """One car, lane or person. `points` [K, 3] holds x, y and a confidence, which is 0 where a point is absent.

    A person's neck is drawn between the shoulders. Where a source measured it elsewhere, `neck_offset` holds its x and
    y from there, and its confidence; being relative, it follows the person when `points` move. `score` is the built-in
    finder's, which files do not keep.
    """

    kind: Kind
    points: NDArray[np.float32]
    identity: int | None = None
    neck_offset: tuple[float, float, float] | None = None
    score: float | None = None

    def __post_init__(self) -> None:
        if self.kind not in KINDS:
            raise MADError(f"Got a skeleton of the kind {self.kind!r}. Expected car, lane or person.")
        points = np.asarray(self.points, dtype=np.float32)
        if points.shape != (POINT_COUNTS[self.kind], 3):
            raise MADError(
                f"A {self.kind} has {POINT_COUNTS[self.kind]} points of x, y and confidence, "
                f"but this one has the shape {points.shape}."
            )
        if not np.isfinite(points).all():
            raise MADError(f"A {self.kind} has a point that is not a finite number. Give absent points confidence 0.")
        object.__setattr__(self, "points", points)

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Instance)
            and (self.kind, self.identity, self.neck_offset) == (other.kind, other.identity, other.neck_offset)
            and np.array_equal(self.points, other.points)
        )

    @property
    def present(self) -> NDArray[np.bool_]:
        return self.points[:, 2] > 0

    @property
    def pixels(self) -> NDArray[np.float32]:
        """[n, 2]: where the present points are."""
        return self.points[self.present, :2]

    @property
    def box(self) -> NDArray[np.float32]:
        """Left, top, right and bottom of the present points, of which there must be one."""
        return np.r_[self.pixels.min(axis=0), self.pixels.max(axis=0)]

    @property
    def confidence(self) -> float:
        """Its `score`, or else the mean over the present points, so that a half-hidden car is not marked down."""
        if self.score is not None:
            return self.score
        return float(self.points[self.present, 2].mean()) if self.present.any() else 0.0

    def mapped(self, point_map: PointMap) -> "Instance":
        """The skeleton after a shift and a scaling, which `point_map` applies to points [..., 2]."""
        points = self.points.copy()
        points[:, :2] = point_map(points[:, :2])
        if self.neck_offset is None:
            return replace(self, points=points)
        origin, end = point_map(np.array([(0, 0), self.neck_offset[:2]]))
        x, y = (end - origin).tolist()
        return replace(self, points=points, neck_offset=(x, y, self.neck_offset[2]))

    def fitted(self, source: tuple[int, int], target: tuple[int, int]) -> "Instance":
        """Where this lies once its picture is centre-cropped and resized. Sizes are (width, height)."""
        return self.mapped(lambda points: fit_points(points, source, target))


@dataclass(frozen=True)
class Poses:
    """The skeletons in each frame of a clip, in pixels of a `width` x `height` picture. A photo is one frame.

    `seen` is what else the built-in finder saw in the first frame. `edited` says that a user has changed that frame.
    `photo_id` is that of the shot in which they were found. Without a shot, `thumbnail` is their first picture, small.
    Files keep neither.
    """

    width: int
    height: int
    frames: tuple[tuple[Instance, ...], ...]
    frame_rate: float = FRAME_RATE
    seen: Seen | None = None
    edited: bool = field(default=False, compare=False)
    thumbnail: Frame | None = field(default=None, compare=False, repr=False)
    photo_id: str = field(default="", compare=False)

    def __post_init__(self) -> None:
        if not (self.width > 0 and self.height > 0 and self.frame_rate > 0):
            raise MADError(
                f"Poses need a positive size and rate, but got {self.width}x{self.height} at {self.frame_rate:g} fps."
            )
        object.__setattr__(self, "frames", tuple(tuple(frame) for frame in self.frames))
        for index, frame in enumerate(self.frames):
            check_agents(len(frame), f"Frame {index} of the poses")

    def counts(self) -> dict[Kind, int]:
        """Skeletons of each kind, summed over the frames."""
        found = Counter(instance.kind for frame in self.frames for instance in frame)
        return {kind: found[kind] for kind in KINDS}

    def summary(self) -> str:
        """Such as "2 cars, 1 lane, 0 people in 1 frame"."""
        counts = ", ".join(f"{n} {kind if n == 1 else PLURALS[kind]}" for kind, n in self.counts().items())
        return f"{counts} in {len(self.frames)} frame{'' if len(self.frames) == 1 else 's'}"

    def mapped(self, point_map: PointMap, size: tuple[int, int]) -> "Poses":
        """These poses in a picture of `size`, after a shift and a scaling."""
        frames = tuple(tuple(instance.mapped(point_map) for instance in frame) for frame in self.frames)
        return replace(
            self, width=size[0], height=size[1], frames=frames, seen=self.seen and self.seen.mapped(point_map)
        )

    def part(self, start: int, length: int = 0) -> "Poses":
        """At most `length` frames from `start` on; 0 takes them all."""
        if start >= len(self.frames):
            raise MADError(f"The poses have frames 0 to {len(self.frames) - 1}, so none is at {start}. Start earlier.")
        part = replace(self, frames=self.frames[start:][: length or None])
        return replace(part, seen=None, photo_id="", thumbnail=None) if start else part


def from_skeletons(skeletons: Iterable[Instance]) -> list[Detection]:
    """As in the paper, the tight box of the keypoints of each car and person that shows two or more."""
    users = (each for each in skeletons if each.kind != "lane" and len(each.pixels) >= 2)
    return [Detection(tuple(user.box.tolist()), user.kind, identity=user.identity) for user in users]
