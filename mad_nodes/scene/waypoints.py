"""An actor's motion through its waypoints, which may say which way it faces, as a recording's do."""

from collections.abc import Sequence

import numpy as np
import scipy

from ..ego.route.motion import CLOCK_S, Motion
from ..ego.route.waypoints import drive_waypoints
from ..geometry.angles import directions, headings_of, wrapped
from ..geometry.arrays import Floats

STANDING_MPS = 0.5

# Waypoints further apart than this were placed by hand, and the way between them is steered.
_RECORDED_STEP_S = 0.5
# Further from its heading than this, an actor is not driving but sliding or stepping sideways.
_STEERED_DEG = 60.0
# A tracker's estimates of something that stands lie about this near each other.
_JITTER_M = 0.5
_FEWEST_JITTERING = 4
_LAST_STRETCH_S = 0.5


def last_velocity(times_s: Floats, places_m: Floats) -> Floats:
    """Over the last half second, so that one noisy place does not decide it. What only jitters has none."""
    first = max(int(np.searchsorted(times_s, times_s[-1] - _LAST_STRETCH_S, side="right")) - 1, 0)
    velocity = (places_m[-1] - places_m[first]) / max(times_s[-1] - times_s[first], 1e-9)
    return velocity if np.linalg.norm(velocity) >= STANDING_MPS else np.zeros(2)


def _steered_legs(times_s: Floats, places_m: Floats, headings_deg: Floats) -> np.ndarray:
    """[legs]: 1 where it drives forwards from one waypoint to the next, -1 where it reverses, and else 0."""
    chords_m = np.diff(places_m, axis=0)
    long = (np.diff(times_s) > _RECORDED_STEP_S) & (np.linalg.norm(chords_m, axis=1) > _JITTER_M)
    slips_deg = np.abs(wrapped(np.stack([headings_deg[:-1], headings_deg[1:]]) - headings_of(chords_m)))
    forwards = (slips_deg < _STEERED_DEG).all(axis=0)
    backwards = (slips_deg > 180 - _STEERED_DEG).all(axis=0)
    return long * (forwards.astype(int) - backwards)


def _velocities(times_s: Floats, places_m: Floats, headings_deg: Floats, gears: np.ndarray) -> Floats:
    """At each waypoint. They never overshoot, and on a steered leg they point the way that the actor faces."""
    velocities = scipy.interpolate.PchipInterpolator(times_s, places_m)(times_s, 1)
    covered_m = np.r_[0, np.cumsum(np.linalg.norm(np.diff(places_m, axis=0), axis=1))]
    speeds_mps = scipy.interpolate.PchipInterpolator(times_s, covered_m)(times_s, 1)
    before = np.r_[0, gears]
    after = np.r_[gears, 0]
    along = (speeds_mps * np.sign(before + after))[:, None] * directions(headings_deg)
    return np.where(((before != 0) | (after != 0))[:, None], along, velocities)


def _facing_as_given(times_s: Floats, places_m: Floats, headings_deg: Floats) -> Motion:
    headings_deg = np.unwrap(headings_deg, period=360)
    gears = _steered_legs(times_s, places_m, headings_deg)
    at_waypoints = _velocities(times_s, places_m, headings_deg, gears)
    curve = scipy.interpolate.CubicHermiteSpline(times_s, places_m, at_waypoints)
    within_s = CLOCK_S[times_s[-1] >= CLOCK_S]
    velocities = curve(within_s, 1)
    facing_deg = np.interp(within_s, times_s, headings_deg)
    gear = gears[np.searchsorted(times_s[1:-1], within_s)]
    steers = (gear != 0) & (np.linalg.norm(velocities, axis=1) > 1e-3)
    facing_deg += steers * wrapped(headings_of(velocities * gear[:, None]) - facing_deg)

    final = at_waypoints[-1] if gears[-1] else last_velocity(times_s, places_m)
    beyond_s = CLOCK_S[len(within_s) :, None] - times_s[-1]
    speeds_mps = np.linalg.norm(np.vstack([velocities, final]), axis=1)
    facing_deg = np.r_[facing_deg, headings_deg[-1]]
    reverses = (np.vstack([velocities, final]) * directions(facing_deg)).sum(axis=1) < -speeds_mps / 2
    held = (0, len(CLOCK_S) + 1 - len(facing_deg))
    return Motion(
        np.vstack([curve(within_s), places_m[-1] + beyond_s * final]),
        np.pad(facing_deg, held, "edge")[:-1],
        np.pad(np.where(reverses, -speeds_mps, speeds_mps), held, "edge")[:-1],
        float(times_s[-1]),
    )


def _only_jitters(places_m: Floats) -> bool:
    spread_m = np.linalg.norm(places_m - np.median(places_m, axis=0), axis=1).max()
    return len(places_m) >= _FEWEST_JITTERING and spread_m < _JITTER_M


def waypoint_motion(waypoints: Sequence[Sequence[float]], heading_deg: float | None) -> Motion:
    """Through rows of [time_s, right, ahead] at rising times from 0, of which any may have a heading at its end.

    `heading_deg` is the one at the start. Where a row has none, the actor faces the way that it goes.
    """
    rows = np.array([(*row, np.nan)[:4] for row in waypoints], np.float64)
    times_s = rows[:, 0]
    places_m = rows[:, 1:3]
    given_deg = rows[:, 3]
    has_headings = not np.isnan(given_deg).all()
    if heading_deg is not None:
        given_deg[0] = heading_deg
    known = ~np.isnan(given_deg)
    if not has_headings and _only_jitters(places_m):
        return _facing_as_given(times_s, places_m, np.full(len(rows), heading_deg or 0.0))
    if len(rows) > 1 and has_headings and known.all():
        return _facing_as_given(times_s, places_m, given_deg)
    driven = drive_waypoints(rows[:, :3], float(given_deg[0]) if known[0] else None)
    if len(rows) == 1 or not has_headings:
        return driven
    return _facing_as_given(times_s, places_m, _filled(given_deg, driven.at(times_s)[1], places_m))


def _filled(given_deg: Floats, driven_deg: Floats, places_m: Floats) -> Floats:
    """A heading that is left out is the one of its way, or the one before if it has not moved."""
    headings_deg = np.where(np.isnan(given_deg), driven_deg, given_deg)
    for index in np.flatnonzero(np.isnan(given_deg[1:])) + 1:
        if np.linalg.norm(places_m[index] - places_m[index - 1]) < 0.01:
            headings_deg[index] = headings_deg[index - 1]
    return headings_deg
