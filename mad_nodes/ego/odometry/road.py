"""How far the camera moved between two frames, from how far the road slid beneath it.

Seen from above, with the turn undone, the second frame's road is the first's shifted along one axis. Every shift is
tried, so blur and high speed, which defeat corner tracking on asphalt, do no harm. Lengths are in camera heights.
"""

import numpy as np
from numpy.typing import NDArray

from ...geometry.arrays import Floats
from ...pictures.opencv import opencv
from .matching import Grey
from .turning import Turn

CELL = 0.025
SHIFTS = np.arange(-24, 200)  # in cells, from one frame to the next

_AHEAD = np.arange(1.0, 12.0, CELL)
_ACROSS = np.arange(-3.2, 3.21, 0.04)
_FAINT_GREY_LEVELS = 0.4
_PATCH = (9, 41)  # in cells, across and ahead
_SAME_SPOT_PX = 0.4
# Where one of the video's own pixels covers more road than this, the plan shows only the pixels' grid, which stands.
_COARSEST_PIXEL = 0.5
# A shift of more cells than this moves nearly all of the road in the picture.
_CREEP_CELLS = 2

# A picture's grey levels, or a view of the road from above.
Levels = NDArray[np.float32]


def _grid_to_pixels(shape: tuple[int, ...], focal_px: float, aim: Floats, direction: Floats) -> tuple[Floats, Floats]:
    """The camera matrix, and the matrix from a cell (column, row, 1) of the plan to the first camera's axes."""
    camera = np.array([[focal_px, 0, (shape[1] - 1) / 2], [0, focal_px, (shape[0] - 1) / 2], [0, 0, 1]])
    down = np.array([0, 1, -aim[1]]) / np.hypot(1, aim[1])
    right = np.cross(down, direction)
    right /= np.linalg.norm(right)
    ahead = np.cross(right, down)
    corner = down + _ACROSS[0] * right + _AHEAD[0] * ahead
    return camera, np.c_[right * (_ACROSS[1] - _ACROSS[0]), ahead * CELL, corner]


def _from_above(picture: Levels, to_pixels: Floats) -> Levels:
    """[rows ahead, columns across], 0 where the picture does not reach."""
    cv2 = opencv()
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    return cv2.warpPerspective(picture, to_pixels, (len(_ACROSS), len(_AHEAD)), flags=flags)


def _slope(picture: Levels, to_pixels: Floats, seen: NDArray[np.bool_]) -> Levels:
    """Changes along the road. Solid lines, which look the same at any speed, drop out."""
    cv2 = opencv()
    plan = cv2.GaussianBlur(_from_above(picture, to_pixels), (3, 7), 0)
    slope = cv2.Sobel(plan, cv2.CV_32F, 0, 1, scale=1 / 8) * seen
    return (slope - cv2.blur(slope, (1, 31))) * seen


def _marks(picture: Levels, fixed: Levels, to_pixels: Floats) -> Levels:
    """The road's changes at an even contrast, without as much of `fixed` as each place shows.

    Taking away a reflection that has gone, as after a clip's join, would leave its negative standing on the road.
    """
    cv2 = opencv()
    seen = cv2.erode(_from_above(np.ones_like(picture), to_pixels), np.ones((13, 7), np.uint8)) > 0.99
    slope = _slope(picture, to_pixels, seen)
    carried = _slope(fixed, to_pixels, seen)
    share_shown = cv2.blur(slope * carried, _PATCH) / (cv2.blur(carried**2, _PATCH) + 1e-6)
    slope -= share_shown.clip(0, 1) * carried
    return slope / np.sqrt(cv2.blur(slope**2, _PATCH).clip(0) + _FAINT_GREY_LEVELS**2)


def _changed(before: Levels, after: Levels, enlarged: float) -> Levels:
    """1 where the picture moved, and 0 on the bonnet, on a car that keeps pace, and everywhere at a standstill."""
    cv2 = opencv()
    edges = sum(np.abs(cv2.Sobel(before, cv2.CV_32F, x, 1 - x, scale=1 / 8)) for x in (0, 1))
    return (
        cv2.blur(np.abs(after - before), (15, 15)) > _SAME_SPOT_PX * enlarged**0.5 * cv2.blur(edges, (15, 15))
    ).astype(np.float32)


def shift_scores(
    before: Grey, after: Grey, fixed: Levels, focal_px: float, aim: Floats, turn: Turn, enlarged: float
) -> Floats:
    """For each of `SHIFTS`, the share of the road's texture that moved by it: a correlation, 1 at best.

    `fixed` is what the camera carries with it, such as reflections in the windscreen. The pictures are `enlarged` times
    the video's own size.
    """
    first = before.astype(np.float32)
    second = after.astype(np.float32)
    camera, grid = _grid_to_pixels(before.shape, focal_px, aim, turn.direction)
    views = camera @ grid, camera @ turn.rotation.T @ grid
    resolved = _AHEAD[:, None] ** 2 * enlarged / focal_px < _COARSEST_PIXEL
    marks = [_marks(picture, fixed, view) * resolved for picture, view in zip((first, second), views, strict=True)]
    changed = _changed(first, second, max(enlarged, 1))
    moved = [plan * _from_above(changed, view) for plan, view in zip(marks, views, strict=True)]
    rows = moved[1] @ moved[0].T
    energy = np.sqrt((marks[0] ** 2).sum() * (marks[1] ** 2).sum()) + 1
    stayed = ((marks[0] - moved[0]) * (marks[1] - moved[1])).sum()
    scores = np.array([np.trace(rows, shift) for shift in SHIFTS], np.float64)
    if turn.still:
        # Nobody reverses fast with only far scenery in view, so what recedes is a car that pulls away.
        scores[SHIFTS < -_CREEP_CELLS] = 0
    if turn.still and stayed > 2 * scores.max():
        # The scenery and most of the road stand, so what slides over the rest is other traffic.
        scores[SHIFTS > _CREEP_CELLS] = 0
    return scores / energy


def smoothest_shifts(scores: Floats, cells_per_change: float) -> NDArray[np.intp]:
    """The column of each row of `scores` [pairs, shifts] on the best path through them, by Viterbi's algorithm.

    A change of `cells_per_change` from one pair to the next costs as much as a clear match gains.
    """
    cost = 0.1 * np.abs(SHIFTS[:, None] - SHIFTS) / cells_per_change
    total = scores[0]
    came_from = []
    for row in scores[1:]:
        options = total - cost
        came_from.append(options.argmax(axis=1))
        total = options.max(axis=1) + row
    columns = [total.argmax()]
    for previous in reversed(came_from):
        columns.append(previous[columns[-1]])
    return np.array(columns[::-1])


def refined_shift(scores: Floats, column: int) -> float | None:
    """The top of the peak at `column`, between cells. None if nothing stands out there."""
    window = slice(max(column - 2, 1), min(column + 3, len(scores) - 1))
    peak = window.start + int(scores[window].argmax())
    low, top, high = scores[peak - 1 : peak + 2]
    noise = 1.5 * np.median(np.abs(scores))
    if top < max(low, high) or top <= 3 * noise + 0.005:
        return None
    return float(SHIFTS[peak] + (high - low) / (2 * (2 * top - low - high) + 1e-12))
