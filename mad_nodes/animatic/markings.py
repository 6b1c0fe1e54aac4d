"""The paint on a scene's lines, as the photo shows it: its colour, and whether and how it is dashed."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..geometry.angles import directions, headings_of
from ..geometry.arrays import Floats, Mask
from ..geometry.polylines import lengths_of, points_along
from ..pictures.images import Frame
from ..pictures.opencv import opencv
from ..scene.photo_lanes import PhotoLine
from ..scene.simulation import Simulation
from .canvas import sampled
from .eye import Eye

_WIDTH_M = 0.14
_WHITE = (225.0, 225.0, 220.0)
_USUAL_PERIOD_M = 12.0
_USUAL_DASH_SHARE = 0.27
_PERIODS_M = np.geomspace(3.5, 20, 50)
_DASH_SHARES = np.array([0.25, 0.35, 0.5, 0.65])
_STEP_M = 0.25
_MEASURED_M = 35.0
_ACROSS_M = np.linspace(-0.7, 0.7, 29)
# Paint is brighter than the road on both its sides, by this share and these grey levels.
_CONTRAST = (0.1, 7.0)
_SOLID_SHARE = 0.8
_BARE_SHARE = 0.12
_SEEN_M = 110.0
_PIECE_M = 3.0
_SUBPIXEL_BITS = 4


@dataclass(frozen=True, eq=False)
class Marking:
    """A dash starts `start_m` along `ground_m`, and then every `period_m`. A solid line's `dash_share` is 1."""

    ground_m: Floats
    colour: tuple[float, ...] = _WHITE
    period_m: float = _USUAL_PERIOD_M
    dash_share: float = 1.0
    start_m: float = 0.0

    @cached_property
    def pieces_m(self) -> Floats:
        """[n, 4, 2]: the corners of each short piece of paint."""
        length_m = lengths_of(self.ground_m)[-1]
        dash_m = self.period_m * self.dash_share
        cuts_m = np.linspace(0, dash_m, int(dash_m / _PIECE_M) + 2)
        along_m = np.arange(self.start_m % self.period_m - self.period_m, length_m, self.period_m)[:, None] + cuts_m
        points_m = points_along(self.ground_m, along_m.clip(0, length_m))
        starts_m, ends_m = points_m[:, :-1].reshape(-1, 2), points_m[:, 1:].reshape(-1, 2)
        aside_m = _WIDTH_M / 2 * directions(headings_of(ends_m - starts_m) + 90)
        pieces_m = np.stack([starts_m - aside_m, starts_m + aside_m, ends_m + aside_m, ends_m - aside_m], axis=1)
        return pieces_m[(starts_m != ends_m).any(axis=1)]


def _dashes(along_m: Floats, painted: Mask, weights: Floats) -> tuple[float, float, float]:
    """The period, dash share and start that agree best with where there is paint. The usual period wins a tie."""
    starts = np.linspace(0, 1, 24, endpoint=False)
    phases = (along_m / _PERIODS_M[:, None, None] - starts[:, None]) % 1
    scores = (phases < _DASH_SHARES[:, None, None, None]) @ ((painted - 0.4) * weights / weights.sum())
    scores -= 0.01 * np.abs(np.log(_PERIODS_M / _USUAL_PERIOD_M))[:, None]
    share, period, start = np.unravel_index(scores.argmax(), scores.shape)
    period_m = float(_PERIODS_M[period])
    return period_m, float(_DASH_SHARES[share]), float(starts[start]) * period_m


def _measured(usual: Marking, traced_m: Floats | None, eye: Eye, photo: Frame, hidden: Mask) -> Marking | None:
    """The usual marking where the photo hardly shows its place, and None where it shows no paint there.

    `traced_m` is the line as it was found, which strays from the road's course where that bends.
    """
    lengths_m = lengths_of(usual.ground_m)
    nearest_m = lengths_m[np.linalg.norm(usual.ground_m - eye.viewpoint.ground_m, axis=1).argmin()]
    along_m = np.arange(max(nearest_m - _MEASURED_M, 0), min(nearest_m + _MEASURED_M, lengths_m[-1]), _STEP_M)
    if len(along_m) < 12:
        return usual
    middles_m = points_along(usual.ground_m, along_m)
    if traced_m is not None:
        traced_right_m, traced_ahead_m = traced_m[np.argsort(traced_m[:, 1])].T
        right_m = np.interp(middles_m[:, 1], traced_ahead_m, traced_right_m, left=np.nan, right=np.nan)
        middles_m[:, 0] = np.where(np.isnan(right_m), middles_m[:, 0], right_m)
    rightwards = directions(headings_of(np.gradient(middles_m, axis=0)) - 90)
    pixels = eye.ground_pixels(middles_m[:, None] + _ACROSS_M[:, None] * rightwards[:, None])
    shown = (eye.shows(pixels) & (sampled(hidden.view(np.uint8), pixels) == 0)).all(axis=1)
    if shown.sum() < 12:
        return usual
    colours = sampled(photo, pixels[shown]).astype(np.float64)
    brightness = colours[..., :2].mean(axis=2)  # without blue, so that yellow counts as bright
    brightest = 4 + brightness[:, 4:-4].argmax(axis=1)
    rows = np.arange(len(colours))
    beside = np.maximum(brightness[rows, brightest - 4], brightness[rows, brightest + 4])
    beside = np.minimum(beside, np.percentile(brightness, 65, axis=1))
    painted = brightness[rows, brightest] > beside * (1 + _CONTRAST[0]) + _CONTRAST[1]
    weights = 1 / np.linalg.norm(middles_m[shown] - eye.viewpoint.ground_m, axis=1)
    share = np.average(painted, weights=weights)
    if share < _BARE_SHARE:
        return None
    paints = colours[rows, brightest][painted]
    colour = tuple(paints[paints.sum(axis=1) >= np.median(paints.sum(axis=1))].mean(axis=0).tolist())
    if share > _SOLID_SHARE:
        return Marking(usual.ground_m, colour)
    return Marking(usual.ground_m, colour, *_dashes(along_m[shown], painted, weights))


def markings_of(simulation: Simulation, eye: Eye, hidden: Mask) -> list[Marking]:
    """One for each of the pose video's lines, but for a kerb. `hidden` are the pixels that do not show the road."""
    photo = simulation.shot.photo
    markings = []
    for line in simulation.lines:
        usual = Marking(line.ground_m, dash_share=1.0 if line.is_road_edge else _USUAL_DASH_SHARE)
        traced_m = line.points_m[:, ::2] if isinstance(line, PhotoLine) else None
        found = usual if photo is None else _measured(usual, traced_m, eye, photo, hidden)
        if found or simulation.scene.road == "own":
            markings.append(found or usual)
    return markings


def _outlines(marking: Marking, eye: Eye) -> np.ndarray:
    """In OpenCV's fixed point. A piece that reaches behind the camera is drawn from just before it."""
    pieces_m = marking.pieces_m[np.abs(marking.pieces_m[:, 0] - eye.viewpoint.ground_m).max(axis=1) < _SEEN_M]
    points = pieces_m @ eye.from_ground[:, :2].T + eye.from_ground[:, 2]
    points = points[(points[..., 2] > 0.5).all(axis=1) | ((points[..., 2] > 0.5).sum(axis=1) == 2)]
    other_ends = points[:, ::-1]
    behind = (0.5 - points[..., 2:]).clip(0) / np.abs(other_ends[..., 2:] - points[..., 2:]).clip(1e-6)
    points = points + behind.clip(0, 1) * (other_ends - points)
    pixels = points[..., :2] / points[..., 2:].clip(0.1)
    return (pixels.clip(-1e5, 1e5) * 2**_SUBPIXEL_BITS).round().astype(np.int32)


def paint(picture: np.ndarray, markings: Sequence[Marking], eye: Eye, colour: tuple[float, ...] | None = None) -> None:
    """In their own colours, or all in one."""
    cv2 = opencv()
    for marking in markings:
        cv2.fillPoly(picture, list(_outlines(marking, eye)), colour or marking.colour, cv2.LINE_AA, _SUBPIXEL_BITS)
