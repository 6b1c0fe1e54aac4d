"""From statements to motion: when each starts, and what the driver does with the pedals."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...clip import MAX_DRIVE_S
from ...geometry.angles import directions
from .controls import STILL_MPS, SpeedPlan, steered_deg, usual_stretch
from .motion import CLOCK_S, STEPS_PER_S, Motion, RoadStretch, accumulated
from .quantities import KMH
from .statements import PEDALS, STEERING, Amount, Statement
from .steps import Step

USUAL_SPEED_MPS = 30 * KMH

# What a driver does when the route gives no time, by its manner. Rates are means over the manoeuvre.
SPEEDING_UP_MPS2 = {"gently": 1.2, "": 2.5, "hard": 4.0}
BRAKING_MPS2 = {"gently": 1.8, "": 3.5, "hard": 7.0}
_SPEED_STEP_MPS = 20 * KMH
_TURNING_FROM_REST_MPS = 15 * KMH
_STREET_TURN_MPS = 20 * KMH
_SAME_SPEED_MPS = 0.3
_SET_OFF_S = 0.5


@dataclass(frozen=True)
class _Scheduled:
    """A statement lasts for `stretch` from `start_s`. Where that is a distance, later speeds still move its end."""

    statement: Statement
    start_s: float
    stretch: Amount
    held_s: float = 0.0
    reached_mps: float | None = None


def _named_speed(statement: Statement, usual_mps: float) -> float | None:
    if statement.action == "stop":
        return 0.0
    if statement.usual_share is not None:
        return usual_mps * statement.usual_share
    if statement.action == "reverse" and statement.speed_mps is not None:
        return -statement.speed_mps
    return statement.speed_mps


def _opening_speed(first: Statement, usual_mps: float) -> float | None:
    """The speed at time 0, if the first statement settles it."""
    immediate = not (first.at and first.at.value) and not first.after
    gradual = first.action in PEDALS and (first.over or first.rate_mps2)
    if first.from_mps is not None:
        return first.from_mps
    if first.opens_at_rest or (first.forwards and not immediate):
        return 0.0
    if first.action in ("stop", "faster", "slower", "brake", "resume") or first.present_share is not None:
        return None
    if first.action in PEDALS and (not immediate or (gradual and first.action != "speed")):
        return 0.0
    return _named_speed(first, usual_mps)


def _assumed_speed(statements: Sequence[Statement], usual_mps: float) -> float:
    """The usual speed, unless the first statements could not be done from it."""
    first = statements[0]
    if first.speed_mps is not None and first.action == "faster" and first.speed_mps <= usual_mps:
        return first.speed_mps / 2
    if first.speed_mps is not None and first.action in ("slower", "brake") and first.speed_mps > usual_mps:
        return first.speed_mps + _SPEED_STEP_MPS
    stops = first.action == "straight" and len(statements) > 1 and statements[1].arrives
    room = first.over if stops else (first.at or first.after) if first.arrives else None
    if room and room.kind == "distance":
        return min(usual_mps, math.sqrt(2 * BRAKING_MPS2[""] * room.value))
    return usual_mps


class _Driver:
    """Carries out statements one after another."""

    def __init__(self, opening_mps: float, usual_mps: float) -> None:
        self.plan = SpeedPlan(opening_mps)
        self.scheduled: list[_Scheduled] = []
        self._usual_mps = usual_mps
        self._cruising_mps = opening_mps if opening_mps > 0 else usual_mps  # What "continue" goes back to.
        self._slowed_to_steer = False
        self._last_start_s = 0.0
        self._free_s = 0.0
        self._overlapping: list[_Scheduled] = []

    def _target_speed(self, statement: Statement, now_mps: float, span: Amount | None) -> float:
        action = statement.action
        named = _named_speed(statement, self._usual_mps)
        if statement.present_share is not None:
            return now_mps * statement.present_share
        if named is not None and statement.usual_share is not None and now_mps > STILL_MPS:
            return min(named, now_mps) if statement.usual_share < 1 else max(named, now_mps)
        if action == "resume":
            return max(self._cruising_mps, now_mps)
        if action not in ("faster", "slower", "brake"):
            return named or 0.0
        if named is not None:
            wrong_way = named < now_mps - _SAME_SPEED_MPS if action == "faster" else named > now_mps + _SAME_SPEED_MPS
            if now_mps >= 0 and wrong_way:
                example = f"at 2 s {named / KMH:.0f} km/h"
                raise statement.refusal(f"the speed is {now_mps / KMH:.0f} km/h by then.", example)
            return -named if now_mps < 0 and action != "faster" else named
        if action == "faster":
            timed = span is not None and span.kind == "time"
            step_mps = SPEEDING_UP_MPS2[statement.manner] * span.value if span and timed else _SPEED_STEP_MPS
            return max(now_mps, 0) + (step_mps if statement.by_mps is None else statement.by_mps)
        drop = abs(now_mps) / (2 if action == "slower" else 1) if statement.by_mps is None else statement.by_mps
        return math.copysign(max(abs(now_mps) - drop, 0), now_mps)

    def _change_speed(self, statement: Statement, target_mps: float, start_s: float, span: Amount | None) -> float:
        """Says when the new speed is reached."""
        now_mps = self.plan.speed_at(start_s)
        rates = BRAKING_MPS2 if abs(target_mps) < abs(now_mps) else SPEEDING_UP_MPS2
        if span is None:
            duration_s = abs(target_mps - now_mps) / (statement.rate_mps2 or rates[statement.manner])
        elif span.kind == "time":
            duration_s = span.value
        else:
            duration_s = 2 * span.value / max(abs(now_mps) + abs(target_mps), 1e-9)
        self.plan.change(target_mps, start_s, duration_s)
        self._slowed_to_steer = False
        return start_s + duration_s

    def _pedal(self, statement: Statement, start_s: float, span: Amount | None) -> float:
        now_mps = self.plan.speed_at(start_s)
        if statement.from_mps is not None and abs(statement.from_mps - now_mps) > _SAME_SPEED_MPS:
            raise statement.refusal(f"the speed is {now_mps / KMH:.0f} km/h by then. Leave out where it starts from.")
        target_mps = self._target_speed(statement, now_mps, span)
        if abs(target_mps) > 500 * KMH + 1e-6:
            raise statement.refusal("this goes past 500 km/h, which is the limit.")
        if target_mps > 0 and statement.action not in ("slower", "brake"):
            self._cruising_mps = target_mps
        return self._change_speed(statement, target_mps, start_s, span)

    def _span(self, statement: Statement, stretch: Amount | None, start_s: float) -> Amount | None:
        """A stretch such as "until 5 s", measured from `start_s`."""
        if stretch is None or not stretch.from_start:
            return stretch
        done = start_s if stretch.kind == "time" else float(np.interp(start_s, CLOCK_S, self.plan.odometer_m()))
        if stretch.value <= done:
            raise statement.refusal(f"it would end before it starts, at {start_s:.1f} s.")
        return Amount(stretch.kind, stretch.value - done)

    def _cued_s(self, statement: Statement) -> float:
        return self.plan.start_of(statement, self._last_start_s if statement.together else self._free_s)

    def _use_pedals(self, statement: Statement, start_s: float) -> _Scheduled:
        if statement.arrives:
            earliest_s = self._free_s if statement.has_cue and self._free_s < start_s else self._last_start_s
            rate_mps2 = BRAKING_MPS2[statement.manner]
            start_s, duration_s = self.plan.braking_to_rest_at(start_s, min(earliest_s, start_s), rate_mps2)
            reached_s = self._change_speed(statement, 0.0, start_s, Amount("time", duration_s))
        else:
            reached_s = self._pedal(statement, start_s, self._span(statement, statement.over, start_s))
        end_s = self.plan.end_of(self._span(statement, statement.hold, reached_s), reached_s)
        return _Scheduled(statement, start_s, Amount("time", end_s - start_s), end_s - reached_s, self.plan.final_mps)

    def _slow_before(self, statement: Statement, start_s: float) -> float:
        """Slows for a turn, ahead of its cue if it has one, and says when the turn starts."""
        limit_mps = _named_speed(statement, self._usual_mps) or 0.0
        now_mps = self.plan.speed_at(start_s)
        target_mps = math.copysign(min(abs(now_mps), limit_mps), now_mps) if abs(now_mps) > STILL_MPS else limit_mps
        needed_s = max(abs(now_mps) - limit_mps, 0) / BRAKING_MPS2[statement.manner]
        braking_s = max(min(self._free_s, start_s), start_s - needed_s)
        reached_s = self._change_speed(statement, target_mps, braking_s, None)
        self._slowed_to_steer = True
        if not needed_s:
            return start_s
        slowing = replace(statement, action="slower", place_guessed=False)
        self.scheduled.append(_Scheduled(slowing, braking_s, Amount("time", reached_s - braking_s)))
        return self._cued_s(statement) if statement.has_cue and not statement.place_guessed else reached_s

    def _too_fast_for(self, statement: Statement, start_s: float) -> bool:
        """Unless another statement has the pedals by then."""
        if not statement.fits_a_street or statement.together:
            return False
        return min(self.plan.speed_at(start_s), self.plan.final_mps) > _STREET_TURN_MPS + _SAME_SPEED_MPS

    def _drive_on(self, statement: Statement, start_s: float) -> _Scheduled:
        """A turn, a lane change or a straight stretch."""
        reached_s = start_s
        straight = statement.action == "straight"
        stands = self.plan.stands_from(start_s + 0.01)
        wrong_gear = statement.forwards and self.plan.final_mps < 0
        if statement.slows_first:
            start_s = self._slow_before(statement, start_s)
        elif self._too_fast_for(statement, start_s):
            start_s = self._slow_before(replace(statement, speed_mps=_STREET_TURN_MPS), start_s)
        elif statement.names_speed:
            reached_s = self._pedal(statement, start_s, None)
        elif statement.sets_off and (stands or wrong_gear or (straight and self._slowed_to_steer)):
            turns = statement.action == "turn"
            target_mps = min(self._cruising_mps, _TURNING_FROM_REST_MPS) if turns else self._cruising_mps
            needed_s = abs(target_mps - self.plan.speed_at(start_s)) / SPEEDING_UP_MPS2[statement.manner]
            reached_s = self._change_speed(statement, target_mps, start_s, Amount("time", max(needed_s, _SET_OFF_S)))
            self._slowed_to_steer = turns
        stretch = self._span(statement, statement.over, start_s)
        if stretch is None and straight:
            stretch = Amount("time", reached_s - start_s)
        speed_mps = max(abs(self.plan.final_mps), abs(self.plan.speed_at(start_s + 0.5)))
        return _Scheduled(statement, start_s, stretch or usual_stretch(statement, speed_mps))

    def carry_out(self, statement: Statement) -> None:
        end_s = start_s = self._cued_s(statement)
        if start_s <= MAX_DRIVE_S:
            done = (self._use_pedals if statement.action in PEDALS else self._drive_on)(statement, start_s)
            self.scheduled.append(done)
            start_s = done.start_s
            end_s = self.plan.end_of(done.stretch, start_s)
            if statement.action in STEERING and done.stretch.kind == "distance" and end_s > MAX_DRIVE_S:
                end_s = start_s  # It may get a speed later.
        if end_s > MAX_DRIVE_S + 1e-6:
            cause = " At the speed it has by then, it never gets that far." if math.isinf(end_s) else ""
            raise statement.refusal(f"this goes past {MAX_DRIVE_S:g} s, the limit for a drive.{cause}")
        self._last_start_s = start_s
        self._overlapping = [*self._overlapping[-3:], self.scheduled[-1]] if statement.together else self.scheduled[-1:]
        ends_s = [self.plan.end_of(each.stretch, each.start_s) for each in self._overlapping[:-1]]
        self._free_s = max([end_s, *(each for each in ends_s if each <= MAX_DRIVE_S)])


def in_order(statements: Sequence[Statement]) -> list[Statement]:
    """Sorted by time where one is given. A statement without one stays behind the statement that it follows."""
    times_s = []
    time_s = 0.0
    for statement in statements:
        time_s = statement.at.value if statement.at and statement.at.kind == "time" else time_s
        times_s.append(time_s)
    return [statements[index] for index in np.argsort(times_s, kind="stable")]


def _step(plan: SpeedPlan, done: _Scheduled) -> Step:
    end_s = plan.end_of(done.stretch, done.start_s)
    start_m, end_m = np.interp([done.start_s, end_s], CLOCK_S, plan.odometer_m())
    during = plan.speeds_mps[int(done.start_s * STEPS_PER_S) : int(min(end_s, MAX_DRIVE_S) * STEPS_PER_S) + 1]
    return Step(
        statement=done.statement,
        start_s=done.start_s,
        end_s=None if math.isinf(end_s) else end_s,
        from_mps=plan.speed_at(done.start_s),
        to_mps=plan.speed_at(end_s) if done.reached_mps is None else done.reached_mps,
        top_mps=float(max(during.min(), during.max(), key=abs)),
        distance_m=float(end_m - start_m),
        held_s=done.held_s,
    )


def _notes(steps: Sequence[Step]) -> list[str]:
    notes = []
    for step in steps:
        where = step.statement.where
        if step.statement.place_guessed:
            notes.append(
                f"{where}: a route cannot see that place, so this starts at {step.start_s:.1f} s. "
                'Add a distance such as "in 20 m" to place it.'
            )
        if step.end_s is None:
            notes.append(f"{where}: the drive ends or stops before this is complete.")
    return notes


def _on_road(steps: Sequence[Step], motion: Motion) -> Iterator[RoadStretch]:
    end_s = -math.inf
    for step in steps:
        if step.statement.follows_road and step.start_s >= end_s:
            turns_s = [each.start_s for each in steps if each.statement.action == "turn" or each.to_mps < 0]
            end_s = min((turn_s for turn_s in turns_s if turn_s >= step.start_s), default=math.inf)
            start_m, heading_deg, _ = motion.at(step.start_s)
            left_m = (motion.at(np.clip(CLOCK_S, step.start_s, end_s))[0] - start_m) @ directions(heading_deg + 90)
            yield RoadStretch(step.start_s, end_s, left_m)


def drive_manoeuvres(statements: Sequence[Statement], usual_mps: float = USUAL_SPEED_MPS) -> Motion:
    """From the origin, facing ahead. `usual_mps` is the opening speed if the route needs one and names none."""
    statements = in_order(statements)
    notes = []
    opening_mps = _opening_speed(statements[0], usual_mps) if statements else 0.0
    if opening_mps is None:
        opening_mps = _assumed_speed(statements, usual_mps)
        notes.append(f"The route opens with no speed, so it starts at {opening_mps / KMH:.0f} km/h.")
    driver = _Driver(opening_mps, usual_mps)
    for statement in statements:
        driver.carry_out(statement)

    plan = driver.plan
    headings_deg = np.zeros(len(CLOCK_S))
    for done in driver.scheduled:
        if done.statement.action in STEERING:
            headings_deg += steered_deg(plan, done.statement, done.start_s, done.stretch)
    positions_m = accumulated(directions(headings_deg) * plan.speeds_mps[:, None])
    steps = [_step(plan, done) for done in driver.scheduled]
    settled_s = max((step.end_s or step.start_s for step in steps), default=0.0)
    # A stop of a car that already stands, as before "back up 5 m", is not worth a line.
    shown = [step for step in steps if step.end_s is None or step.end_s > step.start_s + 1e-6 or step.to_mps] or steps
    motion = Motion(positions_m, headings_deg, plan.speeds_mps, settled_s, (*notes, *_notes(steps)), tuple(shown))
    return replace(motion, on_road=tuple(_on_road(steps, motion)))
