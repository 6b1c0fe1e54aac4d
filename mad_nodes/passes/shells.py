"""The rigid *shell* of each kind of road user, at a usual size.

A shell's points are (out, up, forward) in metres. The vehicles lie under the keypoints of their skeletons.
"""

import functools
from collections.abc import Callable, Iterator

import numpy as np

from .meshes import Mesh, circle, hull, joined


def symmetric(*points: tuple[float, float, float]) -> Mesh:
    """The convex solid around points (out, up, forward) and their mirror images, in body axes."""
    return hull([(side * out, -up, forward) for out, up, forward in points for side in (-1, 1)])


def wheel(right: float, forward: float, radius: float, width: float) -> Mesh:
    """It stands on the ground, with its axle along x."""
    rim = circle(16) * radius
    return hull([(right + side * width / 2, y - radius, forward + z) for y, z in rim for side in (-1, 1)])


def tube(start: tuple[float, float], end: tuple[float, float], radius: float) -> Mesh:
    """A bar in the body's middle plane, between two points (up, forward)."""
    around = np.vstack([np.eye(3), -np.eye(3)]) * radius
    return hull(np.vstack([around + np.array([0, -up, forward]) for up, forward in (start, end)]))


def _wheels(out: float, radius: float, width: float, *axles: float) -> Iterator[Mesh]:
    return (wheel(side * (out - width / 2), axle, radius, width) for axle in axles for side in (-1, 1))


def _car() -> Mesh:
    floor = ((0.84, 0.2, 1.75), (0.62, 0.24, 2.15), (0.84, 0.2, -1.75), (0.7, 0.3, -2.17))
    waist = ((0.88, 0.6, 1.75), (0.5, 0.5, 2.25), (0.88, 0.62, -1.8), (0.64, 0.6, -2.25))
    deck = ((0.5, 0.73, 2.14), (0.8, 0.8, 1.8), (0.84, 0.97, 0.9), (0.83, 1.02, -1.8), (0.62, 1.0, -2.18))
    sills = ((0.82, 0.9, 0.95), (0.5, 0.9, 1.2), (0.82, 0.98, -1.5), (0.55, 0.98, -1.9))
    roof = ((0.58, 1.38, 0.32), (0.62, 1.42, -0.3), (0.4, 1.45, -0.1), (0.4, 1.45, -0.8), (0.54, 1.39, -1.25))
    return joined([symmetric(*floor, *waist, *deck), symmetric(*sills, *roof), *_wheels(0.9, 0.33, 0.24, 1.35, -1.35)])


def _van() -> Mesh:
    floor = ((0.95, 0.24, 2.15), (0.75, 0.28, 2.52), (0.95, 0.3, -2.55))
    waist = ((0.98, 0.8, 2.15), (0.6, 0.65, 2.6), (0.98, 0.7, -2.45), (0.86, 0.7, -2.6))
    deck = ((0.58, 1.0, 2.48), (0.9, 1.1, 2.15), (0.96, 1.27, 1.45), (0.96, 1.3, -2.45), (0.84, 1.3, -2.58))
    sills = ((0.95, 1.2, 1.45), (0.6, 1.2, 1.72), (0.96, 1.3, -2.45), (0.84, 1.3, -2.58))
    roof = ((0.74, 1.98, 0.92), (0.8, 2.0, -2.42), (0.6, 2.05, 0.5), (0.6, 2.05, -2.3))
    return joined([symmetric(*floor, *waist, *deck), symmetric(*sills, *roof), *_wheels(1.0, 0.36, 0.26, 1.68, -1.6)])


def _block(out: float, bottom: float, top: float, back: float, front: float) -> Mesh:
    return symmetric(*((out, up, forward) for up in (bottom, top) for forward in (back, front)))


def _truck() -> Mesh:
    front = ((1.2, 0.45, 3.55), (1.05, 0.45, 3.75), (1.2, 1.7, 3.55), (1.05, 1.7, 3.72), (1.05, 2.7, 3.45))
    cab = symmetric(*front, (1.2, 0.45, 1.75), (1.2, 1.7, 1.75), (1.08, 2.72, 1.75))
    cargo = _block(1.25, 1.0, 3.25, -3.75, 1.65)
    chassis = _block(0.9, 0.45, 1.0, -3.7, 1.8)
    bumper = _block(1.15, 0.45, 0.62, -3.75, -3.6)
    return joined([cab, cargo, chassis, bumper, *_wheels(1.23, 0.5, 0.34, 2.5, -2.05)])


def _bus() -> Mesh:
    sides = [(1.23, up, forward) for up in (0.35, 3.0) for forward in (-5.9, 5.6)]
    ends = ((1.05, 0.35, 6.0), (1.05, 1.3, 6.0), (1.0, 2.85, 5.8), (1.1, 0.5, -6.0), (1.1, 3.0, -6.0))
    body = symmetric(*sides, *ends, (0.95, 3.1, 5.4), (0.95, 3.1, -5.7))
    return joined([body, *_wheels(1.25, 0.5, 0.32, 3.4, -2.7)])


def _bicycle() -> Mesh:
    crank = (0.29, -0.08)
    saddle = (0.9, -0.27)
    stem = (1.02, 0.4)
    back_hub = (0.33, -0.52)
    bars = ((crank, saddle), (crank, (0.8, 0.44)), ((0.8, -0.24), (0.88, 0.42)), (stem, (0.33, 0.52)))
    frame = [tube(start, end, 0.025) for start, end in (*bars, (back_hub, crank), (back_hub, (0.8, -0.24)))]
    handlebar = _block(0.28, 1.02, 1.05, 0.39, 0.42)
    return joined([*frame, handlebar, wheel(0, 0.52, 0.33, 0.05), wheel(0, -0.52, 0.33, 0.05)])


def _motorcycle() -> Mesh:
    body = symmetric((0.17, 0.25, 0.3), (0.17, 0.25, -0.35), (0.2, 0.95, 0.5), (0.12, 0.9, -0.95), (0.12, 0.8, 0.7))
    handlebar = _block(0.36, 1.02, 1.06, 0.38, 0.43)
    fork = tube((1.02, 0.45), (0.31, 0.74), 0.06)
    return joined([body, handlebar, fork, wheel(0, 0.74, 0.31, 0.13), wheel(0, -0.74, 0.31, 0.17)])


_SHELLS: dict[str, Callable[[], Mesh]] = {
    "car": _car,
    "van": _van,
    "truck": _truck,
    "bus": _bus,
    "cyclist": _bicycle,
    "motorcycle": _motorcycle,
    "obstacle": lambda: hull([(x, y, z) for x in (-1, 1) for y in (-1, 0) for z in (-1, 1)]),
}


@functools.cache
def shell_of(kind: str) -> Mesh | None:
    """A vehicle, an obstacle, or what a rider of 1.72 m sits on. Someone on foot has none."""
    return _SHELLS[kind]() if kind in _SHELLS else None
