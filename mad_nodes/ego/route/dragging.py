"""A route's text after one of its moments has been dragged to another place on the ground."""

import math
import re
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from ...errors import MADError
from ...geometry.angles import headings_of, turned
from ...geometry.arrays import Floats
from . import parse_route, route_motion
from .driving import USUAL_SPEED_MPS
from .motion import CLOCK_S, Motion
from .quantities import KMH
from .steps import Step
from .words import lines

_DRAGGED = r"from [\d.]+ s to ([\d.]+) s (?:bend|move) (?:left|right) [\d.]+(?:°| m)"
_SHORTEST_BEND_S = 0.9
_SHORTEST_WAY_M = 0.3
_MOST_CHANGE = 90.0
# A turn that is eased to less than this many degrees, or a move to a fifth as many metres, is taken out.
_STRAIGHT_DEG = 0.5
_ON_FOOT_MPS = 10 * KMH
# A dragged waypoint may raise the route's top speed by this share, and this much more.
_FASTER_SHARE = 0.25
_FASTER_MPS = 3 * KMH


def _appended(text: str, statement: str) -> str:
    kept = text.rstrip().removesuffix(";")
    separator = "\n" if re.search(r"\n|#|//", kept) else "; "
    return kept + separator + statement if kept else statement


def without(text: str, span: tuple[int, int]) -> str:
    """The text without a phrase, and without what joined it to the others."""
    before = text[: span[0]]
    after = re.sub(r"(?i)^[ \t]*(?:[;,\n][ \t]*)?(?:(?:and |then )+)?", "", text[span[1] :])
    return before + after if after.strip() else re.sub(r"(?i)(?:[;,\s]|\band\b|\bthen\b)+$", "", before)


def _with_angle(phrase: str, turn_deg: float, was_deg: float) -> str:
    """A typed turn, with another angle."""
    words = next(lines(phrase))
    side = next((word for word in words if word.key in ("left", "right")), None)
    angle = next((word for word in words if word.key in ("<angle>", "<number>")), None)
    end = side.end if side else len(phrase)
    edits = [(angle.start, angle.end, f"{abs(turn_deg):g}°") if angle else (end, end, f" {abs(turn_deg):g}°")]
    if side and turn_deg * was_deg < 0:
        edits.append((side.start, side.end, "left" if turn_deg > 0 else "right"))
    for start, end, new in sorted(edits, reverse=True):
        phrase = phrase[:start] + new + phrase[end:]
    return phrase


class _Drag:
    def __init__(self, text: str, time_s: float, usual_mps: float) -> None:
        self.text = text
        self.time_s = time_s
        self.usual_mps = usual_mps
        self.motion = route_motion(text, usual_mps)
        self.place_m = self.motion.at(time_s)[0]

    def _allowed(self, text: str) -> Motion | None:
        """The new route's motion, if it is no wilder than the old one's."""
        try:
            motion = route_motion(text, self.usual_mps)
        except MADError:
            return None
        top_mps = (np.abs(self.motion.speeds_mps).max() or self.usual_mps) * (1 + _FASTER_SHARE) + _FASTER_MPS
        drivable = self.usual_mps < _ON_FOOT_MPS or len(motion.warnings()) <= len(self.motion.warnings())
        return motion if drivable and np.abs(motion.speeds_mps).max() <= top_mps else None

    def _furthest(self, allows: Callable[[float], object]) -> float:
        """The largest share of a drag, from 0 to 1, that is allowed."""
        low, high = (1.0, 1.0) if allows(1.0) else (0.0, 1.0)
        while high - low > 0.004:
            share = (low + high) / 2
            low, high = (share, high) if allows(share) else (low, share)
        return low

    def _own_step(self) -> Step | None:
        """What already steers this moment: its bend of an earlier drag, or else the last turn that was typed."""
        spans = [step.statement.span for step in self.motion.steps if step.statement.action in ("turn", "shift")]
        for step in reversed(self.motion.steps):
            dragged = re.fullmatch(_DRAGGED, self.text[slice(*step.statement.span)])
            if dragged and math.isclose(float(dragged[1]), self.time_s):
                return step
        turns = [step for step in self.motion.steps if step.statement.action == "turn"]
        last = max(
            (step for step in turns if step.start_s < self.time_s - 0.3), key=lambda step: step.start_s, default=None
        )
        if last is None or spans.count(last.statement.span) > 1:
            return None
        is_earlier_drag = re.fullmatch(_DRAGGED, self.text[slice(*last.statement.span)])
        return None if is_earlier_drag and (last.end_s or 0) <= self.time_s - _SHORTEST_BEND_S else last

    def _bend_start_s(self) -> float:
        """After the last turn. Never while the car stands, as a turn would set off."""
        ends_s = [step.end_s or 0.0 for step in self.motion.steps if step.statement.action == "turn"]
        moving = np.abs(self.motion.speeds_mps) > 1e-3
        reversing = self.motion.speeds_mps[moving & (self.time_s >= CLOCK_S)] < 0
        same_gear_s = CLOCK_S[moving][np.flatnonzero(np.diff(reversing, prepend=~reversing[:1]))]
        start_s = max([0.0, *(each for each in ends_s if each <= self.time_s - _SHORTEST_BEND_S), *same_gear_s[-1:]])
        return math.ceil(CLOCK_S[(moving & (start_s <= CLOCK_S)).argmax()] * 10 - 1e-6) / 10

    def _straightened(self, own: Step) -> str:
        """The shortest text that leaves out this turn, and keeps the speeds."""
        start, end = own.statement.span
        lasts_s = round((own.end_s or own.start_s) - own.start_s, 1)
        cue = f"at {round(own.start_s, 1):g} s " if own.statement.has_cue else ""
        straight = f"{self.text[:start]}{cue}straight for {lasts_s:g} s{self.text[end:]}"
        for text in (without(self.text, own.statement.span), straight):
            found = self._allowed(text)
            if found and np.allclose(found.speeds_mps, self.motion.speeds_mps, atol=0.3):
                return text
        return self.text

    def bent(self, target_m: Floats) -> str:
        """Aims the way to this moment at the target. On a road that is followed, it moves sideways along that road."""
        own = self._own_step()
        start_s = own.start_s if own else self._bend_start_s()
        pivot_m = self.motion.at(start_s)[0]
        way_m = self.place_m - pivot_m
        if start_s >= self.time_s or np.linalg.norm(way_m) < _SHORTEST_WAY_M:
            return self.text
        keeps_to_road = any(each.start_s <= start_s and self.time_s <= each.end_s for each in self.motion.on_road)
        moves = own.statement.action == "shift" if own else keeps_to_road
        old = own.statement.turn_deg + own.statement.left_m if own else 0.0
        # A turn with no time of its own is as sharp whatever its angle, so the moments in it would not move.
        pinned = ""
        if own and (own.end_s or 0) > self.time_s and not (own.statement.over or own.statement.radius_m):
            pinned = f" over {(own.end_s or 0) - start_s:.1f} s"

        def rewritten(left: float) -> str:
            left = round(left, 1)
            start, end = own.statement.span if own else (0, 0)
            if own and not moves:
                return self.text[:start] + _with_angle(self.text[start:end], left, old) + pinned + self.text[end:]
            how = "move {} {:g} m" if moves else "bend {} {:g}°"
            phrase = (
                f"from {start_s:g} s to {self.time_s:g} s {how.format('left' if left >= 0 else 'right', abs(left))}"
            )
            return self.text[:start] + phrase + self.text[end:] if own else _appended(self.text, phrase)

        def bearing_deg(point_m: Floats) -> float:
            """Left of the old way. A point near the pivot or behind it counts as half way out."""
            right, ahead = turned(point_m - pivot_m, -headings_of(way_m))
            return math.degrees(math.atan2(-right, max(ahead, float(np.linalg.norm(way_m)) / 2)))

        def reached_deg(left: float) -> float:
            motion = self._allowed(rewritten(left))
            return bearing_deg(motion.at(self.time_s)[0]) if motion else math.nan

        # Secant steps, from a first small change that eases what is there.
        wanted_deg = bearing_deg(target_m)
        change = -math.copysign(0.2 if moves else 2.0, old)
        for _ in range(3):
            if abs(turned_deg := reached_deg(old + change)) > 1e-6:
                change = round(float(np.clip(change * wanted_deg / turned_deg, -_MOST_CHANGE, _MOST_CHANGE)), 1)
        new = round(old + change * self._furthest(lambda share: self._allowed(rewritten(old + share * change))), 1)
        if own and abs(new) < min(abs(old), _STRAIGHT_DEG / (5 if moves else 1)):
            return self._straightened(own)
        return self.text if abs(new - old) < 0.05 else rewritten(new)

    def through_waypoint(self, target_m: Floats) -> str:
        """Moves the waypoint of that time, or adds one."""
        timed = [(each.at.value, each) for each in parse_route(self.text) if each.action == "pass" and each.at]
        later_s, later = next((each for each in timed if each[0] > self.time_s - 0.05), (math.inf, None))

        def with_waypoint(share: float) -> str:
            right, ahead = (self.place_m + share * (target_m - self.place_m)).round(1)
            across = f"{abs(right):g} m {'left' if right < 0 else 'right'}, " if right else ""
            place = f"pass {across}{abs(ahead):g} m {'behind' if ahead < 0 else 'ahead'}"
            if later is None:
                return _appended(self.text, f"at {self.time_s:g} s {place}")
            start, end = later.span
            if later_s < self.time_s + 0.05:
                return f"{self.text[:start]}at {later_s:g} s {place}{self.text[end:]}"
            separator = "\n" if "\n" in self.text else "; "
            return f"{self.text[:start]}at {self.time_s:g} s {place}{separator}{self.text[start:]}"

        share = self._furthest(lambda share: self._allowed(with_waypoint(share)))
        least_m = 0.05 if timed else _SHORTEST_WAY_M
        return with_waypoint(share) if share * np.linalg.norm(target_m - self.place_m) > least_m else self.text


def dragged_route(text: str, time_s: float, shift_m: ArrayLike, usual_mps: float = USUAL_SPEED_MPS) -> str:
    """The route with its place at `time_s` moved by [right, ahead] metres, or as far that way as a driver could go.

    Manoeuvres keep their speeds: a turn gets another angle, or one bend is added. Of waypoints, only the one at that
    time changes. What never moves gets a waypoint, if it can get there. For an actor, the shift is in the axes of its
    start, and time counts from its entry.
    """
    if not (np.isfinite(np.asarray(shift_m, np.float64)).all() and 0.1 <= time_s <= CLOCK_S[-1]):
        raise MADError(f"A drag needs a shift in metres, and a time from 0.1 to {CLOCK_S[-1]:g} s.")
    drag = _Drag(text, round(time_s, 2), usual_mps)
    if drag.motion.names_others:
        raise MADError("This route goes where those whom it names go, so it cannot be dragged. Change its text.")
    target_m = drag.place_m + np.asarray(shift_m)
    if any(step.statement.action == "pass" for step in drag.motion.steps):
        return drag.through_waypoint(target_m)
    if drag.motion.speeds_mps.any():
        return drag.bent(target_m)
    comments = "\n".join(re.findall(r"(?:#|//).*", text))
    moving = _Drag(comments, drag.time_s, usual_mps).through_waypoint(target_m)
    return text if moving == comments else moving
