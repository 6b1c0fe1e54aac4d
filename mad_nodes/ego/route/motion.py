"""How something moves over flat ground, and whether a car could do it."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from ...clip import FRAME_RATE, LENGTH, MAX_DRIVE_S
from ...geometry.angles import turned
from ...geometry.arrays import Floats
from ...geometry.camera import RoadCamera
from ..path import EgoPath, relative_to_first
from .statements import Statement
from .steps import Step

# Every frame at 12, 24, 30 and 60 fps falls on a step.
STEPS_PER_S = 120
CLOCK_S = np.arange(round(MAX_DRIVE_S * STEPS_PER_S) + 1) / STEPS_PER_S
CLOCK_S.flags.writeable = False

SHORTEST_S = (LENGTH - 1) / FRAME_RATE
MIN_RADIUS_M = 4.0
MAX_ACCELERATION_MPS2 = 9.0


def accumulated(rates: Floats) -> Floats:
    """The integral over `CLOCK_S` of rates [N, ...], from 0."""
    return (np.cumsum(rates, axis=0) - (rates + rates[0]) / 2) / STEPS_PER_S


@dataclass(frozen=True, eq=False)
class RoadStretch:
    """A time in which a route follows the road, which its `Motion` takes to be straight and empty.

    The motion's speeds are then those that the driver wants. `left_m` [N] is how far the route's lane changes have
    moved it since `start_s`, at the times of `CLOCK_S`. `end_s` is infinite unless a turn leaves the road.
    """

    start_s: float
    end_s: float
    left_m: Floats


@dataclass(frozen=True, eq=False)
class Motion:
    """Ground points [N, 2], headings [N] and speeds [N] at the times of `CLOCK_S`. Reversing is a negative speed.

    The last manoeuvre ends at `settled_s`. `steps` say what was done when, and `notes` what was assumed.
    If its route `names_others`, a scene fills in their identities as `targets`.
    """

    positions_m: Floats
    headings_deg: Floats
    speeds_mps: Floats
    settled_s: float = 0.0
    notes: tuple[str, ...] = ()
    steps: tuple[Step, ...] = ()
    on_road: tuple[RoadStretch, ...] = ()
    names_others: bool = False
    targets: tuple[int, ...] = ()

    @property
    def duration_s(self) -> float:
        """Long enough to show every manoeuvre, and to fill a clip of the usual length."""
        return min(max(self.settled_s, SHORTEST_S), MAX_DRIVE_S)

    def at(self, times_s: ArrayLike) -> tuple[Floats, Floats, Floats]:
        """Ground points [M, 2], headings [M] and speeds [M]."""
        columns = (*self.positions_m.T, self.headings_deg, self.speeds_mps)
        right, ahead, headings, speeds = (np.interp(np.asarray(times_s), CLOCK_S, column) for column in columns)
        return np.stack([right, ahead], axis=-1), headings, speeds

    def step(self, statement: Statement, start_s: float, end_s: float) -> Step:
        speeds_mps = self.at(np.linspace(start_s, end_s, 25))[2].tolist()
        return Step(statement, start_s, end_s, speeds_mps[0], speeds_mps[-1], max(speeds_mps, key=abs))

    def placed(self, position_m: ArrayLike, heading_deg: float) -> "Motion":
        """The same motion, with its origin moved and its axes turned."""
        positions = turned(self.positions_m, heading_deg) + np.asarray(position_m)
        return replace(self, positions_m=positions, headings_deg=self.headings_deg + heading_deg)

    def path(self, pitch_deg: float = 0.0) -> EgoPath:
        """The poses of a camera that rides along, looking down by this much."""
        count = int(np.searchsorted(CLOCK_S, self.duration_s - 1e-9)) + 1
        poses = RoadCamera(pitch_deg=pitch_deg).poses(self.positions_m[:count], self.headings_deg[:count])
        return EgoPath(CLOCK_S[:count], relative_to_first(poses), open_ended=True)

    def warnings(self) -> list[str]:
        """Where no car could follow."""
        speeds = np.abs(self.speeds_mps[1:] + self.speeds_mps[:-1]) / 2
        turn_rates = np.abs(np.radians(np.diff(self.headings_deg))) * STEPS_PER_S
        curvatures = turn_rates / np.maximum(speeds, 1e-3)
        accelerations = np.hypot(np.diff(self.speeds_mps) * STEPS_PER_S, speeds * turn_rates)
        found = []
        if curvatures.max() > 1.001 / MIN_RADIUS_M:
            found.append(
                f"No car could drive this: at {CLOCK_S[curvatures.argmax()]:.1f} s it turns on a radius of "
                f"{1 / curvatures.max():.1f} m, and a car needs {MIN_RADIUS_M:g} m. Give the turn more room."
            )
        if accelerations.max() > 1.001 * MAX_ACCELERATION_MPS2:
            found.append(
                f"No car could drive this: at {CLOCK_S[accelerations.argmax()]:.1f} s it needs "
                f"{accelerations.max():.1f} m/s², and tyres grip up to {MAX_ACCELERATION_MPS2:g}. "
                "Go slower, or give the manoeuvre more time."
            )
        return found
