"""Your car's route on its own, as MAD Route drives it: among what the photo shows, if its poses are given."""

from dataclasses import dataclass, replace

from ..ego.route import Motion, check_route, directs_others, ego_motion
from ..footage.pace import continued_route
from ..geometry.angles import turned
from ..geometry.camera import RoadCamera
from ..pose import Poses
from ..shot import Shot
from .schema import Scene
from .simulation import simulate
from .wording import problem_text
from .world import World


@dataclass(frozen=True, eq=False)
class Routed:
    """`motion` is in the axes in which the camera starts. There is a `world` if there were poses."""

    motion: Motion
    warnings: list[str]
    world: World | None = None


def routed(text: str, shot: Shot | None, poses: Poses | None, camera: RoadCamera | None) -> Routed:
    if poses is None or directs_others(text):  # Without a scene, the second is refused.
        motion = ego_motion(continued_route(text, shot, camera))
        return Routed(motion, motion.warnings())
    check_route(continued_route(text, shot, camera))
    shot = shot or Shot(poses.width, poses.height)
    simulation = simulate(Scene(route=text, lanes=()), shot, poses=poses, camera=camera)
    world = simulation.world
    own = [problem for problem in simulation.problems if world.ego in (problem.user, problem.other)]
    motion = replace(world.ego.motion, positions_m=turned(world.ego.motion.positions_m, -world.mount.turn_deg))
    return Routed(motion, [*map(problem_text, own), *motion.warnings()], world)
