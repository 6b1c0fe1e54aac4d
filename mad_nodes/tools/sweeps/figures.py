"""How near a staged scene comes to a crash, and how much of it the camera sees. Everyone is a rectangle."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...ego.route.motion import STEPS_PER_S
from ...formats.cells import column_key
from ...geometry.angles import turned
from ...geometry.arrays import Floats
from ...geometry.rectangles import parting_axes
from ...scene.simulation import Simulation
from ...scene.visibility import shares_in_view
from ...scene.world import RoadUser

# A collision that is further off than this is none to speak of.
MAX_TIME_TO_COLLISION_S = 60.0
CORNERS = np.array([(-1, -1), (-1, 1), (1, 1), (1, -1)])

_CHECKS_PER_S = 30


@dataclass(frozen=True, eq=False)
class _Footprint:
    """A rectangle at N times. `half_m` is half its width and length."""

    middles_m: Floats
    headings_deg: Floats
    velocities: Floats
    half_m: Floats

    @classmethod
    def of(cls, user: RoadUser, times_s: Floats) -> "_Footprint":
        middles_m, headings_deg, _ = user.at(times_s)
        velocities = (user.at(times_s + 1 / STEPS_PER_S)[0] - middles_m) * STEPS_PER_S
        return cls(middles_m, headings_deg, velocities, user.size_m[::2] / 2)

    def distances_m(self, other: "_Footprint") -> Floats:
        """[N]: from it to the nearest corner of the other."""
        corners_m = other.middles_m[:, None] + turned(CORNERS * other.half_m, other.headings_deg[:, None])
        outside_m = np.abs(turned(corners_m - self.middles_m[:, None], -self.headings_deg[:, None])) - self.half_m
        return np.linalg.norm(np.maximum(outside_m, 0), axis=-1).min(axis=1)


def _times_to_collision(first: _Footprint, second: _Footprint) -> Floats:
    """[N]: how soon they would touch if both kept their velocity, which is once none of their four axes parts them."""
    axes, reach_m = parting_axes(first.headings_deg, 2 * first.half_m, second.headings_deg, 2 * second.half_m)
    apart_m = (axes * (second.middles_m - first.middles_m)[:, None]).sum(axis=-1)
    parting_mps = (axes * (second.velocities - first.velocities)[:, None]).sum(axis=-1)
    parting_mps = np.where(np.abs(parting_mps) < 1e-9, 1e-9, parting_mps)
    edges_s = np.stack([-reach_m - apart_m, reach_m - apart_m]) / parting_mps
    touches_s = np.maximum(edges_s.min(axis=0).max(axis=1), 0)
    clears_s = edges_s.max(axis=0).min(axis=1)
    return np.where((touches_s < clears_s) & (touches_s <= MAX_TIME_TO_COLLISION_S), touches_s, np.inf)


def actor_keys(names: Iterable[str]) -> dict[str, str]:
    """How each actor's name is spelt in its columns."""
    keys: dict[str, str] = {}
    for name in names:
        key = column_key(name) or "actor"
        while key in keys.values():
            key += "_again"
        keys[name] = key
    return keys


def measure(simulation: Simulation) -> dict[str, Any]:
    """The figures by their columns. Gaps and the time to collision are the ego car's, and infinite where there is none.

    `collisions` counts the pairs that touch, of which `ego_collisions` include the ego car.
    """
    world = simulation.world
    duration_s = simulation.shot.duration_s
    times_s = np.linspace(0, duration_s, round(duration_s * _CHECKS_PER_S) + 1)
    ego = _Footprint.of(world.ego, times_s)
    nearest = (math.inf, 0.0, "")
    soonest_s = math.inf
    least_gaps_m = dict.fromkeys((user.name for user in world.users), math.inf)
    for user in world.users:
        present = user.present(times_s)
        if not present.any():
            continue
        other = _Footprint.of(user, times_s)
        left_s = np.where(present, _times_to_collision(ego, other), np.inf)
        gaps_m = np.where(present, np.minimum(ego.distances_m(other), other.distances_m(ego)), np.inf)
        gaps_m = np.where(left_s == 0, 0, gaps_m).round(6)
        least_gaps_m[user.name] = float(gaps_m.min())
        nearest = min(nearest, (least_gaps_m[user.name], float(times_s[gaps_m.argmin()]), user.name))
        soonest_s = min(soonest_s, float(left_s.min()))
    crashes = [problem for problem in simulation.problems if problem.kind == "collides"]
    in_view = dict(zip((user.name for user in world.users), shares_in_view(world, simulation.times_s), strict=True))
    keys = actor_keys(in_view)
    gap_m, gap_at_s, gap_to = nearest
    return {
        "least_gap_m": gap_m,
        "least_gap_to": gap_to,
        "least_gap_at_s": gap_at_s if gap_to else None,
        "time_to_collision_s": soonest_s,
        "collisions": len(crashes),
        "ego_collisions": sum(crash.other is world.ego for crash in crashes),
        "least_in_view": min(in_view.values(), default=math.inf),
        **{f"gap_m_{keys[name]}": least_m for name, least_m in least_gaps_m.items()},
        **{f"in_view_{keys[name]}": share for name, share in in_view.items()},
    }
