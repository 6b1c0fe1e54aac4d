"""From timed waypoints to motion.

The course is a spline through the places, and a second curve says how far along it each moment is. So a waypoint
that is repeated is a stop, with no overshoot, and the heading changes only with distance.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import scipy
from numpy.typing import ArrayLike

from ...geometry.angles import directions, headings_of
from ...geometry.arrays import Floats
from ...geometry.polylines import lengths_of, points_along
from .motion import CLOCK_S, Motion
from .quantities import KMH
from .statements import Statement

_SAME_PLACE_M = 0.01
_SAMPLES_PER_LEG = 200


def _course(places_m: Floats, heading_deg: float | None) -> tuple[Floats, Floats]:
    """Points [M, 2] on a spline through the places, and its tangents [M, 2]."""
    knots = lengths_of(places_m)
    start: str | tuple[int, Floats] = "natural"
    if heading_deg is not None:
        facing = directions(heading_deg)
        backwards = facing @ (places_m[1] - places_m[0]) < -0.7 * knots[1]
        start = (1, -facing if backwards else facing)
    spline = scipy.interpolate.CubicSpline(knots, places_m, bc_type=(start, "natural"))
    samples = np.interp(np.arange((len(knots) - 1) * _SAMPLES_PER_LEG + 1) / _SAMPLES_PER_LEG, range(len(knots)), knots)
    return spline(samples), spline(samples, 1)


def _progress(times_s: Floats, distances_m: Floats, opening_mps: float | None) -> tuple[Floats, Floats]:
    """The distance covered and the speed at each time of `CLOCK_S`. After the last waypoint, the speed is kept."""
    speeds = scipy.interpolate.PchipInterpolator(times_s, distances_m)(times_s, 1)
    means = np.diff(distances_m) / np.diff(times_s)
    if opening_mps is not None:
        speeds[0] = min(abs(opening_mps), 3 * means[0])  # Any faster, and it would overshoot and come back.
    speeds[-1] = max(1.5 * means[-1] - speeds[-2] / 2, 0)  # Arrives with no acceleration.
    curve = scipy.interpolate.CubicHermiteSpline(times_s, distances_m, speeds)
    within_s = np.clip(CLOCK_S, times_s[0], times_s[-1])
    return curve(within_s) + speeds[-1] * (CLOCK_S - within_s), np.maximum(curve(within_s, 1), 0)


def drive_waypoints(waypoints: ArrayLike, heading_deg: float | None, opening_mps: float | None = None) -> Motion:
    """Through rows of [time_s, right, ahead], at rising times from 0. With no heading, it sets off as is smoothest."""
    rows = np.asarray(waypoints, np.float64)
    times_s = rows[:, 0]
    places_m = rows[:, 1:]
    kept = [places_m[0]]
    legs = []
    for place in places_m:
        if np.linalg.norm(place - kept[-1]) > _SAME_PLACE_M:
            kept.append(place)
        legs.append(len(kept) - 1)
    if len(kept) == 1:
        still = np.zeros(len(CLOCK_S))
        return Motion(still[:, None] + places_m[0], still + (heading_deg or 0.0), still, float(times_s[-1]))
    points, tangents = _course(np.array(kept), heading_deg)
    along_m = lengths_of(points)
    covered_m, speeds = _progress(times_s, along_m[np.array(legs) * _SAMPLES_PER_LEG], opening_mps)
    # Where the course doubles back on itself, the car reverses: its heading is the tangent's, give or take 180°.
    bearings = headings_of(tangents)
    headings = np.unwrap(np.r_[bearings[0] if heading_deg is None else heading_deg, bearings], period=180)[1:]
    beyond_m = np.maximum(covered_m - along_m[-1], 0)[:, None] * directions(bearings[-1])
    positions_m = points_along(points, covered_m) + beyond_m
    gears = np.interp(covered_m, along_m, np.cos(np.radians(bearings - headings)))
    return Motion(positions_m, np.interp(covered_m, along_m, headings), speeds * np.sign(gears), float(times_s[-1]))


def _is_opening_speed(statement: Statement) -> bool:
    timed = statement.has_cue or statement.over or statement.hold
    return statement.action == "speed" and statement.speed_mps is not None and not timed


def follow(statements: Sequence[Statement]) -> Motion:
    """A route of waypoints, which may open with a speed."""
    first = statements[0]
    opens = _is_opening_speed(first)
    if opens and _is_opening_speed(statements[1]):  # A continued clip's own speed comes before the typed one.
        statements = [first, *statements[2:]]
    rows = [(0.0, 0.0, 0.0)]
    for statement in statements[1:] if opens else statements:
        if statement.action != "pass":
            raise statement.refusal(
                "a route has manoeuvres or waypoints, not both. Waypoints can only follow an opening speed.",
                "30 km/h; at 2 s pass 17 m ahead; at 4 s pass 8 m left, 30 m ahead",
            )
        if not statement.at or statement.at.kind != "time" or statement.at.value < rows[-1][0] + 0.01:
            raise statement.refusal(f"a waypoint needs a time later than {rows[-1][0]:g} s.")
        rows.append((statement.at.value, -statement.left_m, statement.ahead_m))
    opening_mps = first.speed_mps if opens else None
    motion = drive_waypoints(rows, 0.0, opening_mps)
    ends_s = [each.at.value if each.at else 0.0 for each in statements]
    motion = replace(motion, steps=tuple(map(motion.step, statements, [0.0, *ends_s], ends_s)))
    if opening_mps is None or math.isclose(motion.speeds_mps[0], opening_mps, abs_tol=0.01):
        return motion
    note = f"{first.where} would miss the first waypoint, so the route starts at {motion.speeds_mps[0] / KMH:.0f} km/h."
    return replace(motion, notes=(note,))
