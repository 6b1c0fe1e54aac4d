"""Road users who look where they are going.

Each keeps its gap by IDM+ (Schakel, van Arem and Netten, 2010): the Intelligent Driver Model of Treiber, Hennecke and
Helbing (2000), with the lesser of its two terms in place of their sum, so that dense traffic still reaches its speed.
"""

import math
from dataclasses import replace

import numpy as np

from ..ego.route.motion import CLOCK_S, Motion, accumulated
from ..geometry.angles import turned
from ..geometry.arrays import Floats, Mask, interpolated
from .crowd import STEP_S, Crowd, Surroundings
from .world import World

_ACCELERATION_MPS2 = 1.5
_COMFORTABLE_BRAKING_MPS2 = 2.0
_HARDEST_BRAKING_MPS2 = 8.0
_HEADWAY_S = 1.2
# Whoever starts closer than the usual headway drops back to it over this time.
_RELAXING_S = 15.0
_STANDING_GAP_M = 2.0
_WALKERS_GAP_M = 0.4
# Nobody starts so fast that they would have to brake harder than this.
_OPENING_BRAKING_MPS2 = 3.0
# How far ahead a driver sees that someone will come into the lane.
_FORESIGHT_S = 1.0
_CROSSING_FORESIGHT_S = 4.0
_SIDE_GAP_M = 0.1
_WALKERS_SIDE_GAP_M = 0.5

_PASSING_GAP_M = 0.6
# Something that stands nearer than this to the middle of a lane is a queue, unless it is said to be parked.
_IN_LANE_M = 0.9
# A driver pulls out this far, and this long, before what is in the way.
_PULLING_OUT_M = 12.0
_PULLING_OUT_S = 2.5
# The other lane has to be clear for this long ahead, and behind.
_CLEAR_S = (5.0, 2.0)
# A road's edges are not known so well that they forbid a smaller swerve than this.
_SMALL_SWERVE_M = 1.5
# Sideways metres for each metre driven: what a driver counts on, and the most that they steer.
_SURE_SLOPE = 0.18
_STEEPEST_SLOPE = 0.4
# The same for its nose, at full lock and at a crawl.
_FULL_LOCK_SLOPE = 0.45
_CRAWL_MPS = 3.5
_TIGHTEST_CURVATURE = 0.18
_SIDEWAYS_MPS2 = 2.5
# Further back in a queue than this, there is time to brake.
_LONGEST_QUEUE = 10
_PAST_THE_SHOT_STEPS = 6


def _aims_m(crowd: Crowd, step: int, near: Surroundings, home_m: Floats, passes: Mask) -> Floats:
    """[M]: how far to its right each would have to go, to clear what is parked or pedals in its lane."""
    off_lane_m = near.middle_m - home_m[:, None]
    wishes_mps = crowd.wishes_mps[step, :, None]
    is_slow_cyclist = (
        crowd.pedals & (near.forwards_mps > np.abs(near.sideways_mps)) & (near.forwards_mps < 0.8 * wishes_mps)
    )
    is_passable = crowd.is_parked | is_slow_cyclist | (crowd.stands & (np.abs(off_lane_m) > _IN_LANE_M))
    is_near = near.gaps_m < _PULLING_OUT_M + _PULLING_OUT_S * (wishes_mps - near.forwards_mps)
    is_to_come = np.where(passes[:, None], near.ahead_m > -near.length_m - 1, near.gaps_m > 0)
    counts = near.heeds & crowd.steers[:, None] & is_passable & is_near & is_to_come
    needs_m = counts * (near.width_m + _PASSING_GAP_M - np.abs(off_lane_m)).clip(0)
    on_the_right = np.where(np.abs(off_lane_m) < _IN_LANE_M / 2, crowd.road.kerb_side > 0, off_lane_m > 0)
    # What stands on the other side, well beyond the first thing in the way, is passed in its own turn.
    first = np.where(needs_m > 0, near.gaps_m, np.inf).argmin(axis=1)[:, None]
    is_later = near.gaps_m > np.take_along_axis(near.gaps_m, first, axis=1) + _PULLING_OUT_M
    needs_m *= ~(is_later & (on_the_right != np.take_along_axis(on_the_right, first, axis=1)))
    leftwards_m = (needs_m * on_the_right).max(axis=1)
    rightwards_m = (needs_m * ~on_the_right).max(axis=1)
    is_hemmed_in = (leftwards_m > 0) & (rightwards_m > 0)
    return home_m + (rightwards_m - leftwards_m) / (1 + is_hemmed_in)


def _swerves(crowd: Crowd, step: int, near: Surroundings, passes: Mask) -> tuple[Floats, Mask]:
    """[M]: how far to its right each now means to go, and whether that is round something. `passes` said so before."""
    own_m = crowd.own_right_m(step)
    home_m = np.where(crowd.steers, crowd.lanes_m[step] - own_m, 0)
    aims_m = _aims_m(crowd, step, near, home_m, passes)
    closing_mps = crowd.speeds_mps[step, :, None].clip(3) - near.forwards_mps
    reach_m = near.length_m + 3 + (np.where(near.ahead_m > 0, _CLEAR_S[0], -_CLEAR_S[1]) * closing_mps).clip(0)
    is_there = np.abs(near.middle_m - aims_m[:, None]) < near.width_m + _SIDE_GAP_M
    is_beside = np.abs(near.beside_m) >= near.width_m
    # One who has pulled out does not give up for someone far off, and a car that is parked far off is passed in turn.
    must_wait = ~((passes[:, None] | crowd.is_parked) & (near.ahead_m > 3 * near.length_m))
    is_taken = (near.heeds & is_there & is_beside & (np.abs(near.ahead_m) < reach_m) & must_wait).any(axis=1)
    right_m = (own_m + aims_m) * crowd.axes[:, 1, 1]
    is_on_road = (right_m >= crowd.road.edges_m[0]) & (right_m <= crowd.road.edges_m[1])
    wants = aims_m != home_m
    passes = wants & ~is_taken & (is_on_road | (np.abs(aims_m - home_m) < _SMALL_SWERVE_M))
    return np.where(wants & ~passes, 0, aims_m), passes


def _gaps_m(crowd: Crowd, step: int, near: Surroundings, swerves_m: Floats, passes: Mask) -> tuple[Floats, Floats]:
    """The gaps [M, N] to all who are or will be in each mover's way, which to the others are infinite.

    Also the speeds [M] that none may exceed: one who is too close behind a parked car still gets round it at a crawl.
    """
    slack_m = _SURE_SLOPE * (near.gaps_m - 1).clip(0)
    beside_m = near.beside_m - swerves_m[:, None].clip(-slack_m, slack_m)
    crawls = passes & ((crowd.speeds_mps[step] <= _CRAWL_MPS) | (step == 0))
    lock_m = (np.abs(crowd.slopes[step, :, None]) + _FULL_LOCK_SLOPE) * near.gaps_m
    at_full_lock_m = near.beside_m - np.sign(swerves_m)[:, None] * lock_m
    is_tight = crawls[:, None] & crowd.is_parked & (near.gaps_m > 0) & (np.abs(beside_m) < near.width_m + _SIDE_GAP_M)
    is_tight &= (np.abs(at_full_lock_m) > near.width_m) & (near.gaps_m < _PULLING_OUT_M)
    crosses = np.abs(near.sideways_mps) > np.abs(near.forwards_mps)
    # Whoever crosses the road has the right of way, and waits only for those who could no longer stop.
    stopping_s = np.abs(near.sideways_mps) / (2 * _OPENING_BRAKING_MPS2)
    foresight_s = np.where(crowd.is_across[:, None], stopping_s, np.where(crosses, _CROSSING_FORESIGHT_S, _FORESIGHT_S))
    will_be_m = beside_m + near.sideways_mps * foresight_s
    nearest_m = np.where(beside_m * will_be_m < 0, 0, np.minimum(np.abs(beside_m), np.abs(will_be_m)))
    will_block = nearest_m < near.width_m + np.where(crowd.walks & crosses, _WALKERS_SIDE_GAP_M, _SIDE_GAP_M)
    can_stop = near.gaps_m > crowd.speeds_mps[step, :, None] ** 2 / (2 * _HARDEST_BRAKING_MPS2) * (step > 0)
    blocks = ((np.abs(beside_m) < near.width_m) & (near.ahead_m > 0)) | (will_block & can_stop)
    # Waiting behind a parked car, a driver leaves the room to pull out.
    waits = crowd.is_parked & (crowd.steers & ~passes)[:, None]
    room_m = waits * (near.width_m - np.abs(near.beside_m)).clip(0) / _SURE_SLOPE
    gaps_m = np.maximum(near.gaps_m - room_m, np.minimum(near.gaps_m, _STANDING_GAP_M))
    gaps_m = np.where(near.heeds & blocks & ~is_tight, gaps_m.clip(0.01), np.inf)
    return gaps_m, np.where(is_tight.any(axis=1), _CRAWL_MPS, np.inf)


def _standing_gaps_m(crowd: Crowd) -> Floats:
    return np.where(crowd.walks[crowd.own, None], _WALKERS_GAP_M, _STANDING_GAP_M)


def _set_off(crowd: Crowd) -> Floats:
    """Lower the opening speeds to safe ones, from the front of each queue to its back. Gives the headways [M]."""
    starts = crowd.first == 0
    speeds_mps = crowd.speeds_mps[0]
    for _ in range(_LONGEST_QUEUE):
        crowd.velocities[0, crowd.own[starts]] = (speeds_mps[:, None] * crowd.axes[:, 0])[starts]
        near = Surroundings(crowd, 0)
        gaps_m, limits_mps = _gaps_m(crowd, 0, near, *_swerves(crowd, 0, near, np.zeros_like(starts)))
        room_m = (gaps_m - _standing_gaps_m(crowd)).clip(0)
        safe_mps = np.sqrt(near.forwards_mps.clip(0) ** 2 + 2 * _OPENING_BRAKING_MPS2 * room_m).min(axis=1)
        safe_mps = np.minimum(safe_mps, limits_mps)
        too_fast = starts & (safe_mps < speeds_mps - 0.01)
        if not too_fast.any():
            break
        speeds_mps[too_fast] = safe_mps[too_fast]
    return (room_m.min(axis=1) / speeds_mps.clip(0.1)).clip(0.1, _HEADWAY_S)


def _next_speeds(crowd: Crowd, step: int, gaps_m: Floats, leaders_mps: Floats, headways_s: Floats) -> Floats:
    """With the road clear, a driver speeds up and slows down just as the route says."""
    speeds_mps = crowd.speeds_mps[step]
    wish_mps, next_wish_mps = crowd.wishes_mps[step : step + 2]
    closing_s = (speeds_mps[:, None] - leaders_mps) / (2 * math.sqrt(_ACCELERATION_MPS2 * _COMFORTABLE_BRAKING_MPS2))
    wanted_m = _standing_gaps_m(crowd) + (speeds_mps[:, None] * (headways_s[:, None] + closing_s)).clip(0)
    crowding = ((wanted_m / gaps_m) ** 2).max(axis=1)
    nearing_wish = ((speeds_mps / wish_mps.clip(0.1)) ** 4).clip(0, 1)
    accelerations = (_ACCELERATION_MPS2 * (1 - np.maximum(nearing_wish, crowding))).clip(-_HARDEST_BRAKING_MPS2)
    told_mps = (next_wish_mps - wish_mps).clip(0) * (2 - 2 * crowding).clip(0, 1)
    return (speeds_mps + accelerations * STEP_S + told_mps).clip(0, next_wish_mps)


def _next_slopes(crowd: Crowd, step: int, swerves_m: Floats, speeds_mps: Floats) -> Floats:
    """Steering is by the metre, so that a standing car does not slide. It starts a typed lane change a little early."""
    soon = min(step + 3, len(crowd.times_s) - 2)
    told = crowd.steers * (crowd.lanes_m[soon + 1] - crowd.lanes_m[soon]) / STEP_S / speeds_mps.clip(1)
    wanted = (told + swerves_m / (0.9 * speeds_mps).clip(3)).clip(-_STEEPEST_SLOPE, _STEEPEST_SLOPE)
    tightest = np.minimum(_TIGHTEST_CURVATURE, _SIDEWAYS_MPS2 / speeds_mps.clip(1) ** 2)
    curvatures = ((wanted - crowd.slopes[step]) / (0.25 * speeds_mps).clip(0.8)).clip(-tightest, tightest)
    return crowd.slopes[step] + curvatures * np.minimum(crowd.speeds_mps[step], speeds_mps) * STEP_S


def _drive(crowd: Crowd) -> None:
    opening_s = _set_off(crowd)
    passes = np.zeros(len(crowd.own), bool)
    for step, time_s in enumerate(crowd.times_s[:-1]):
        near = Surroundings(crowd, step)
        swerves_m, passes = _swerves(crowd, step, near, passes)
        gaps_m, limits_mps = _gaps_m(crowd, step, near, swerves_m, passes)
        headways_s = np.minimum(opening_s + _HEADWAY_S * time_s / _RELAXING_S, _HEADWAY_S)
        speeds_mps = np.minimum(_next_speeds(crowd, step, gaps_m, near.forwards_mps, headways_s), limits_mps)
        crowd.move(step, speeds_mps, _next_slopes(crowd, step, swerves_m, speeds_mps))


def _driven(crowd: Crowd, column: int) -> tuple[Floats, Floats]:
    """The times [n] at which a mover drove, and its ground points, headings and speeds [n, 4]."""
    steps = slice(crowd.first[column], crowd.last[column] + 1)
    times_s = crowd.times_s[steps]
    rows = np.c_[crowd.places_m[:, crowd.own[column]], crowd.slopes[:, column], crowd.speeds_mps[:, column]][steps]
    if steps.stop >= len(crowd.times_s):  # After the shot, it goes on as it ended.
        later_s = np.arange(1.0, CLOCK_S[-1] + 1)
        times_s = np.r_[times_s, times_s[-1] + later_s]
        rows = np.vstack([rows, rows[-1] + np.outer(later_s * rows[-1, 3], np.r_[crowd.axes[column, 0], 0, 0])])
    along_m, right_m, slopes, speeds_mps = rows.T
    headings_deg = crowd.road.heading_deg(along_m) - np.degrees(slopes)
    return times_s, np.c_[crowd.road.to_ground(along_m, right_m), headings_deg, speeds_mps]


def _spliced(typed: Motion, times_s: Floats, driven: Floats) -> Motion:
    """The typed motion, with what was driven in place of these times. Its rest starts where the driving ended."""
    first, last = np.searchsorted(CLOCK_S, times_s[[0, -1]] - 1e-6).clip(0, len(CLOCK_S) - 1)
    rows = np.c_[typed.positions_m, typed.headings_deg, typed.speeds_mps]
    rest = rows[last:].copy()
    # Rounding on the way through road coordinates must not move its start.
    driven = driven + (rows[first] - driven[0]) * (1, 1, 1, 0)
    rows[first : last + 1] = interpolated(CLOCK_S[first : last + 1], times_s, driven)
    if len(rest) > 1:
        rest_s = CLOCK_S[: len(rest)]
        caught_up_mps = np.minimum(np.abs(rest[:, 3]), rows[last, 3] + 2 * _ACCELERATION_MPS2 * rest_s + 1e-6)
        at_s = np.interp(accumulated(caught_up_mps), accumulated(np.abs(rest[:, 3]) + 1e-9), rest_s)
        rest = interpolated(at_s, rest_s, rest)
        turn_deg = rows[last, 2] - rest[0, 2]
        rest_m = turned(rest[:, :2] - rest[0, :2], turn_deg) + rows[last, :2]
        rows[last:] = np.c_[rest_m, rest[:, 2] + turn_deg, np.copysign(caught_up_mps, rest[:, 3])]
    return replace(typed, positions_m=rows[:, :2], headings_deg=rows[:, 2], speeds_mps=rows[:, 3])


def let_drive(world: World, duration_s: float) -> World:
    """The world once all whose motions follow the road have driven for this long."""
    users = [world.ego, *world.users]
    if not any(user.motion.on_road for user in users):
        return world
    crowd = Crowd(world, np.arange(math.ceil(duration_s / STEP_S) + _PAST_THE_SHOT_STEPS, dtype=float) * STEP_S)
    if crowd.own.size:
        _drive(crowd)
    for column, index in enumerate(crowd.own):
        user = users[index]
        times_s, rows = _driven(crowd, column)
        typed = replace(user.motion, settled_s=max(user.motion.settled_s, duration_s - user.enter_s))
        users[index] = replace(user, motion=_spliced(typed, times_s - user.enter_s, rows))
    return replace(world, ego=users[0], users=tuple(users[1:]))
