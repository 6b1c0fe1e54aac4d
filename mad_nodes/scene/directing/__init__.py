"""Routes that name road users, such as "overtake the van", worked out against those who are there.

Each phrase is laid onto its road user's motion in turn, from the moment at which it starts. The traffic is then let
drive again, so that the next phrase sees what this one did.
"""

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...ego.route import FOLLOW_THE_ROAD, Motion, parse_route, statements_motion
from ...ego.route.controls import SpeedPlan
from ...ego.route.driving import in_order
from ...ego.route.motion import CLOCK_S, RoadStretch
from ...ego.route.statements import Amount, Statement, Target
from ...ego.route.steps import Step
from ...errors import MADError
from ...geometry.angles import wrapped
from ..actors import WALKERS
from ..world import EGO_ID, RoadUser, World
from .finding import Seen, find, seen_by
from .moves import OVERTAKING_MPS, Mover
from .tracks import HALF_LANE_M, MOVING_MPS, spliced

_MOST_RUNS = 50
_EASY_BRAKING_MPS2 = 2.0
_CROSSING_RADII_M = {"person": 0.2, "child": 0.2, "cyclist": 2.0}


@dataclass(eq=False)
class _Run:
    """A phrase with an aim, or a row of other phrases. After "then", it waits for another road user's run to end."""

    statements: list[Statement]
    waits_for: "_Run | None" = None
    end_s: float = 0.0

    @property
    def first(self) -> Statement:
        return self.statements[0]


def _runs(statements: Sequence[Statement]) -> list[_Run]:
    runs: list[_Run] = []
    latest = None
    for _, group in itertools.groupby(statements, lambda each: each.span):
        run = _Run(list(group))
        if latest and latest.first.subject != run.first.subject and run.first.joint == "then":
            run.waits_for = latest
        latest = next((each for each in reversed(runs) if each.first.subject == run.first.subject), None)
        if latest and not (run.waits_for or latest.first.aim or run.first.aim):
            latest.statements += run.statements
        else:
            runs.append(latest := run)
    if len(runs) > _MOST_RUNS:
        raise MADError(f"It names road users more than {_MOST_RUNS} times, which is the limit. Shorten it.")
    return runs


def _going_on(before: Motion, run: list[Statement], start_s: float, usual_mps: float, on_road: bool = True) -> Motion:
    """`before`, and from `start_s` these statements."""
    speed_mps = float(before.at(start_s)[2])
    so_far = [
        Statement("speed", "", (0, 0), speed_mps=speed_mps),
        Statement("straight", "", (0, 0), at=Amount("time", start_s), follows_road=on_road),
    ]
    not_before = Amount("time", start_s)
    run = [
        replace(each, at=not_before) if each.at and each.at.kind == "time" and each.at.value < start_s else each
        for each in run
    ]
    motion = statements_motion([*so_far, *run], usual_mps)
    return replace(spliced(before, motion, start_s), steps=tuple(step for step in motion.steps if step.statement.where))


class _Director:
    """Works out one road user's route. Times are on the clock of whoever acts."""

    def __init__(self, world: World, let_drive: Callable[[World], World], owner: RoadUser) -> None:
        self.world = world
        self._let_drive = let_drive
        self._owner = owner
        self._named: dict[int, RoadUser] = {}  # By the id of their words, which "it" shares.
        self._free_s: dict[int, float] = {}
        self._steps: list[Step] = []
        self._notes: list[str] = []
        self._cruising_mps = owner.body.usual_mps

    @staticmethod
    def _in(world: World, user: RoadUser) -> RoadUser:
        return next(each for each in (world.ego, *world.users) if each.identity == user.identity)

    def _set(self, user: RoadUser, motion: Motion) -> None:
        moved = replace(user, motion=motion, role=None if user.role in ("parked", "standing") else user.role)
        ego, *users = (
            moved if each.identity == user.identity else each for each in (self.world.ego, *self.world.users)
        )
        self.world = replace(self.world, ego=ego, users=tuple(users))

    def _find(self, target: Target, statement: Statement, played: World, looker: RoadUser, time_s: float) -> RoadUser:
        if id(target) not in self._named:
            self._named[id(target)] = find(target, statement, played, looker, time_s)
        return self._in(played, self._named[id(target)])

    def _start_s(self, first: Statement, motion: Motion, free_s: float) -> float:
        start_s = free_s if first.place_guessed else SpeedPlan(motion.speeds_mps).start_of(first, free_s)
        if start_s >= CLOCK_S[-1] - 1:
            raise MADError(f"{first.where}: this would start after the drive has ended. Start it sooner.")
        return start_s

    def _take_in_hand(self, other: RoadUser, statement: Statement, start_s: float, verb: str) -> bool:
        """Stops a target that has no route of its own, or keeps it slow enough to be overtaken."""
        if other.role is None or other.identity in self._free_s or not other.motion.speeds_mps.any():
            return False
        speed_mps = float(other.motion.at(start_s)[2])
        if statement.speed_mps:
            speed_mps = min(speed_mps, max(statement.speed_mps - OVERTAKING_MPS, statement.speed_mps / 2))
        told = Statement("speed", "", (0, 0), speed_mps=0.0 if verb.startswith("stop") else speed_mps)
        self._set(other, _going_on(other.motion, [told], start_s, other.body.usual_mps))
        return True

    def _opening_mps(self, user: RoadUser, other: Seen, first: Statement) -> float:
        """For a route that opens with its aim: a speed from which that is easily done."""
        room_m = max(other.ahead_m - (user.size_m[2] + other.user.size_m[2]) / 2 - 3, 0.0)
        speed_mps = other.forwards_mps
        if speed_mps < MOVING_MPS:
            speed_mps = min(first.speed_mps or user.body.usual_mps, math.sqrt(2 * _EASY_BRAKING_MPS2 * room_m))
        driver_mps = float(user.motion.speeds_mps[CLOCK_S < 2].min())
        if driver_mps < user.body.usual_mps / 2:  # Its driver would brake at once, as for people on a crossing.
            speed_mps = min(speed_mps, driver_mps)
        self._notes.append(f"The route opens with no speed, so it starts at {speed_mps * 3.6:.0f} km/h.")
        return speed_mps

    def _cross(self, user: RoadUser, first: Statement, start_s: float) -> Motion:
        ground_m, heading_deg, _ = user.motion.at(start_s)
        along_m, right_m = self.world.road.from_ground(ground_m)
        leftwards = 1 if right_m > 0 else -1
        turn_deg = float(wrapped(self.world.road.heading_deg(along_m) + 90 * leftwards - heading_deg))
        far_side_m = float(abs(self.world.road.edges_m[0 if leftwards > 0 else 1] - right_m)) + 1
        plain = replace(first, aim=None, at=None, after=None, together=False, told="cross the road")
        across = replace(plain, speed_mps=first.speed_mps or user.body.usual_mps, over=Amount("distance", far_side_m))
        radius_m = _CROSSING_RADII_M.get(user.kind, 5.0)
        turn = replace(across, action="turn", turn_deg=turn_deg, radius_m=radius_m, over=None, where="")
        run = [turn, replace(across, together=True)] if abs(turn_deg) > 5 else [across]
        return _going_on(user.motion, run, start_s, user.body.usual_mps, on_road=False)

    def _aim(self, played: World, user: RoadUser, run: _Run, start_s: float, opens: bool) -> tuple[Motion, float]:
        """Its motion, and when the phrase is over."""
        first = run.first
        aim = first.aim
        assert aim is not None
        if aim.target is None and user.identity == EGO_ID:
            raise first.refusal("this is for another road user to do.", "the car on the left cuts in")
        if aim.verb == "cross":
            motion = self._cross(user, first, start_s)
            return motion, motion.settled_s
        other = self._find(aim.target, first, played, user, start_s) if aim.target else played.ego
        (seen,) = seen_by(user, [other], played, start_s)
        leads = seen.is_in_lane and seen.faces_away and other.kind not in WALKERS
        stands = not other.motion.speeds_mps.any()
        verb = aim.verb
        if verb == "stop_beside" and seen.is_in_lane:
            self._notes.append(f'{first.where}: "{other.name}" is in your lane, so this stops short of it.')
            verb = "stop_for"
        if (verb == "stop_for" and leads) or (verb == "pull_in" and stands):
            verb = "stop_behind"
        others_s = max(start_s + user.enter_s - other.enter_s, 0.0)
        if verb in ("stop_behind", "stop_beside", "overtake", "pass") and self._take_in_hand(
            other, first, others_s, verb
        ):
            played = self._let_drive(self.world)

        speed_mps = float(user.motion.at(start_s)[2])
        if opens and not start_s:
            speed_mps = 0.0 if first.opens_at_rest else self._opening_mps(user, seen, first)
        top_mps = speed_mps if speed_mps > MOVING_MPS and not opens else max(speed_mps, self._cruising_mps)
        mover = Mover(played, user, self._in(played, other), first, start_s, speed_mps)
        if verb in ("overtake", "pass"):
            side = aim.target.side if aim.target and not seen.is_on(aim.target.side) else 0
            move = mover.overtake(aim.side or side, top_mps)
        elif verb in ("stop_for", "give_way"):
            move = mover.stop_for()
        elif verb == "stop_beside":
            move = mover.stop_beside(top_mps)
        elif verb == "cut_in":
            move = mover.cut_in(user.body.usual_mps)
        else:
            move = mover.get_behind(aim.gap, top_mps, stops=verb == "stop_behind")

        motion = spliced(user.motion, move.motion, start_s)
        follows = verb in ("follow", "pull_in")
        plan = SpeedPlan(motion.speeds_mps)
        held_s = plan.end_of(first.over, start_s) if follows else plan.end_of(first.hold, move.end_s)
        end_s = min(max(move.end_s, held_s), CLOCK_S[-1])
        step = motion.step(replace(first, told=move.told), start_s, end_s)
        if not follows:
            resumes = [replace(each, aim=None) for each in run.statements if each.action == "resume"]
            motion = _going_on(motion, resumes, end_s, self._cruising_mps)
        elif aim.gap is None:
            motion = self._heeding_others(motion, other, end_s)
        return replace(motion, steps=(step, *motion.steps)), end_s

    def _heeding_others(self, motion: Motion, leader: RoadUser, start_s: float) -> Motion:
        """Behind one who keeps to the road, it is a driver like any other, who also waits for people."""
        _, right_m = self.world.road.from_ground(leader.motion.at(start_s + np.arange(30.0))[0])
        if np.ptp(right_m) > HALF_LANE_M:
            return motion
        return replace(motion, on_road=(RoadStretch(start_s, math.inf, np.zeros(len(CLOCK_S))),))

    def _carry_out(self, run: _Run, opens: bool) -> None:
        played = self._let_drive(self.world)
        run.statements = in_order(run.statements)
        first = run.first
        not_before_s = run.waits_for.end_s if run.waits_for else 0.0
        user = self._in(played, self._owner)
        if first.subject:
            user = self._find(first.subject, first, played, user, self._start_s(first, user.motion, not_before_s))
        free_s = max(self._free_s.get(user.identity, 0.0), not_before_s - user.enter_s)
        start_s = self._start_s(first, user.motion, free_s)
        if first.aim:
            motion, end_s = self._aim(played, user, run, start_s, opens)
        else:
            at_once = replace(first, at=None, after=None, together=False, arrives=False, place_guessed=False)
            usual_mps = user.body.usual_mps if first.subject else self._cruising_mps
            motion = _going_on(
                user.motion, [at_once, *run.statements[1:]], start_s, usual_mps, user.kind not in WALKERS
            )
            end_s = motion.settled_s
        self._record(run, user, motion, end_s)

    def _record(self, run: _Run, user: RoadUser, motion: Motion, end_s: float) -> None:
        self._set(user, motion)
        self._free_s[user.identity] = end_s
        run.end_s = end_s + user.enter_s
        self._notes += motion.notes
        for step in motion.steps:
            told = f'"{user.name}" is to {step.words}' if run.first.subject else step.statement.told
            self._steps.append(replace(step, statement=replace(step.statement, told=told)))

    def direct(self) -> World:
        owner = self._owner
        runs = _runs(parse_route(owner.route))
        own = next((run for run in runs if not run.first.subject), _Run([FOLLOW_THE_ROAD]))
        is_plain = not (own.waits_for or own.first.aim)
        motion = statements_motion(own.statements if is_plain else [FOLLOW_THE_ROAD], owner.body.usual_mps)
        motion = motion.placed(owner.motion.positions_m[0], owner.motion.headings_deg[0])
        self._cruising_mps = float(motion.speeds_mps.max()) or self._cruising_mps
        self._record(own, owner, motion if is_plain else replace(motion, steps=(), notes=()), motion.settled_s)
        # What others do at a time of their own comes first, so that the route's own road user can answer it.
        for run in sorted(runs, key=lambda run: bool(run.waits_for) or not run.first.subject):
            if not (run is own and is_plain):
                self._carry_out(run, opens=run is own)
        owner = self._in(self.world, owner)
        motion = replace(
            owner.motion,
            steps=tuple(sorted(self._steps, key=lambda step: step.start_s)),
            notes=tuple(self._notes),
            settled_s=max(run.end_s for run in runs) - owner.enter_s,
            names_others=True,
            targets=tuple(dict.fromkeys(user.identity for user in self._named.values())),
        )
        self._set(owner, motion)
        return self.world


def directed(world: World, let_drive: Callable[[World], World]) -> World:
    """The world after `let_drive` has moved its traffic, with the routes that name someone worked out."""
    for owner in [user for user in (*world.users, world.ego) if user.motion.names_others]:
        try:
            world = _Director(world, let_drive, owner).direct()
        except MADError as error:
            called = owner.name if owner.identity == EGO_ID else f'"{owner.name}"'
            raise MADError(f"The route of {called}: {error}") from error
    return let_drive(world)
