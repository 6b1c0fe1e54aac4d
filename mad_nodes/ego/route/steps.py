"""A statement as it is driven, and how that is said back."""

from dataclasses import dataclass

from .quantities import KMH
from .statements import Statement


def _rounded(value: float) -> str:
    return f"{round(value, 1) + 0:g}"


def _speed(speed_mps: float) -> str:
    return f"{abs(speed_mps) / KMH:.0f} km/h"


def _side(left: float) -> str:
    return "left" if left >= 0 else "right"


@dataclass(frozen=True)
class Step:
    """A statement as it is driven. `end_s` is None if the car stops, or the drive ends, before it is complete.

    `top_mps` is its highest speed, which like the others is negative in reverse. `distance_m` is the way that it
    covers, and `held_s` how long its new speed is kept before it ends.
    """

    statement: Statement
    start_s: float
    end_s: float | None
    from_mps: float
    to_mps: float
    top_mps: float
    distance_m: float = 0.0
    held_s: float = 0.0

    def starts_after(self, clip_s: float) -> bool:
        """Whether a clip of this length shows none of it."""
        return self.start_s >= clip_s - 1e-6

    def ends_after(self, clip_s: float) -> bool:
        return self.end_s is None or self.end_s > clip_s + 0.05

    @property
    def _speed_words(self) -> str:
        before = _speed(self.from_mps)
        after = _speed(self.to_mps)
        if after == _speed(0):
            return "stand still" if before == after else f"brake from {before} to a stop"
        if self.from_mps * self.to_mps < 0 and before != _speed(0):
            onwards = f"reverse at {after}" if self.to_mps < 0 else f"set off and reach {after}"
            return f"brake from {before}{' in reverse' if self.from_mps < 0 else ''} to a stop, then {onwards}"
        if self.to_mps < 0:
            return f"reverse at {after}"
        if before == _speed(0):
            return f"set off and reach {after}"
        if before == after:
            return f"drive at {after}"
        return f"{'speed up' if self.to_mps > self.from_mps else 'slow down'} from {before} to {after}"

    @property
    def _at_speed(self) -> str:
        gear = " in reverse" if self.top_mps < 0 else ""
        if self.from_mps * self.to_mps < 0 and _speed(0) not in (_speed(self.from_mps), _speed(self.to_mps)):
            return f", while you {self._speed_words}"
        steady = _speed(self.from_mps) == _speed(self.to_mps) == _speed(self.top_mps)
        return f"{gear} at {'' if steady else 'up to '}{_speed(self.top_mps)}"

    @property
    def words(self) -> str:
        """Such as "turn left 90° at 30 km/h"."""
        said = self.statement
        if said.told:
            return said.told
        if said.follows_road:
            return f"follow the road at up to {_speed(max(self.top_mps, self.to_mps))}"
        if said.action == "turn":
            return f"turn {_side(said.turn_deg)} {_rounded(abs(said.turn_deg))}°{self._at_speed}"
        if said.action == "shift":
            return f"move {_rounded(abs(said.left_m))} m to the {_side(said.left_m)}{self._at_speed}"
        if said.action == "pass":
            along = f"{_rounded(abs(said.ahead_m))} m {'behind' if said.ahead_m < 0 else 'ahead of'} the start"
            across = f" and {_rounded(abs(said.left_m))} m to its {_side(said.left_m)}" if said.left_m else ""
            return f"reach {along}{across}{self._at_speed}"
        if said.action == "straight" and said.over and self.distance_m > 0.05:
            return f"go straight for {_rounded(self.distance_m)} m{self._at_speed}"
        if self.held_s and _speed(self.from_mps) != _speed(self.to_mps):
            return f"{self._speed_words}, then {'keep that' if self.to_mps else 'stand'} for {_rounded(self.held_s)} s"
        return self._speed_words

    def line(self, clip_s: float) -> str:
        """With its start and end, and what a clip of `clip_s` misses: "2 to 5 s: turn left 90° at 30 km/h."."""
        start = _rounded(self.start_s)
        end = start if self.end_s is None else _rounded(self.end_s)
        line = f"From {start} s: {self.words}." if start == end else f"{start} to {end} s: {self.words}."
        if self.starts_after(clip_s):
            return f"{line} Not seen in a clip of {_rounded(clip_s)} s."
        if self.ends_after(clip_s):
            return f"{line} Not finished in a clip of {_rounded(clip_s)} s."
        return line
