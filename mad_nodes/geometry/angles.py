"""Angles in degrees, and directions over flat ground.

A *ground point* is [right, ahead] in metres. A heading is in degrees left of ahead.
"""

import numpy as np
from numpy.typing import ArrayLike

from .arrays import Floats


def wrapped(angles_deg: Floats) -> Floats:
    """The same directions, from -180 up to 180."""
    return (angles_deg + 180) % 360 - 180


def directions(headings_deg: ArrayLike) -> Floats:
    """Unit steps [..., 2] over the ground."""
    angles = np.radians(headings_deg)
    return np.stack([-np.sin(angles), np.cos(angles)], axis=-1)


def headings_of(steps: Floats) -> Floats:
    return np.degrees(np.arctan2(-steps[..., 0], steps[..., 1]))


def turned(points_m: ArrayLike, headings_deg: ArrayLike) -> Floats:
    """Ground points [..., 2] turned left about the origin."""
    points = np.asarray(points_m, np.float64)
    ahead = directions(headings_deg)
    return points[..., :1] * ahead[..., ::-1] * (1, -1) + points[..., 1:] * ahead
