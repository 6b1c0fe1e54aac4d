"""From a scene to the controls of a clip: poses, box tracks, the ego path, and the truth to score against."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from ..boxes import Tracks
from ..boxes.linking import link_timed
from ..clip import check_agents
from ..ego.path import EgoPath, relative_to_first
from ..formats import files
from ..geometry.arrays import Floats, Mask
from ..geometry.camera import RoadCamera
from ..pose import Instance, Poses
from ..pose.poses import from_skeletons
from ..shot import Shot
from .casting import build_world
from .checks import Problem, find_problems
from .directing import directed
from .drivers import let_drive
from .lanes import PaintedLine, painted_lines
from .paths import camera_of, on_path
from .photo import on_photo
from .photo_lanes import PhotoLine
from .road import Road
from .schema import DEFAULT_ROAD, Mount, Scene
from .visibility import visible_skeletons
from .world import RoadUser, World

Progress = Callable[[Iterable[Any], int], Iterable[Any]]

_POSITIONS_FORMAT = "mad-scene-positions"
_POSITIONS_VERSION = 1
_FRAMES_AT_ONCE = 128


@dataclass(frozen=True, eq=False)
class Simulation:
    """A scene that is set up for a shot, and can give any of its frames. The node and the editor both draw from it."""

    scene: Scene
    shot: Shot
    world: World
    lines: tuple[PaintedLine, ...]

    @property
    def times_s(self) -> Floats:
        return np.arange(self.shot.length) / self.shot.frame_rate

    @property
    def road(self) -> Road:
        return self.world.road

    @cached_property
    def drivable(self) -> Mask | None:
        """[height, width]: the free road in the shot's picture, where the finder saw one."""
        photo = self.world.photo
        return photo.seen.drivable_mask(self.shot.size) if photo and photo.seen else None

    @cached_property
    def left_out_boxes(self) -> tuple[Floats, ...]:
        """The boxes of the photo's road users who do not play, in the shot's pixels."""
        photo = self.world.photo
        if photo is None:
            return ()
        playing = {user.identity for user in self.world.users}
        boxes = [actor.box for actor in photo.actors if actor.id not in playing]
        return (*boxes, *(np.array(user.box) for user in (photo.seen.users if photo.seen else ())))

    @cached_property
    def problems(self) -> list[Problem]:
        # A scene that paints other roads than the ego car's may well turn into one.
        has_one_road = len(self.lines) <= len(self.road.lines_m) or self.scene.shows_photos_road
        keeps_to_road = has_one_road and self.scene.drivers_react and self.scene.road != "none"
        return list(find_problems(self.world, self.shot.duration_s, keeps_to_road=keeps_to_road))

    def frames(self, times_s: Floats) -> Iterator[tuple[Instance, ...]]:
        for start in range(0, len(times_s), _FRAMES_AT_ONCE):
            part_s = times_s[start : start + _FRAMES_AT_ONCE]
            viewpoints = self.world.viewpoints(part_s)
            for index, actors in enumerate(visible_skeletons(self.world, part_s)):
                lanes = (line.skeleton(self.world, viewpoints[index]) for line in self.lines)
                yield (*(lane for lane in lanes if lane), *actors)

    def positions(self) -> dict[str, Any]:
        """Where everyone truly is in each frame, in view or not, as a JSON document."""
        times_s = self.times_s
        body = {
            "times_s": times_s.round(6).tolist(),
            "ego": _whereabouts(self.world.ego, times_s),
            "actors": [_whereabouts(user, times_s) for user in self.world.users],
        }
        return files.stamped(_POSITIONS_FORMAT, _POSITIONS_VERSION, body)

    def camera_path(self) -> EgoPath:
        if self.world.move is None and self.world.mount == Mount():
            return self.world.ego.motion.path(self.world.camera.pitch_deg).extended(self.shot.duration_s)
        times_s = np.arange(max(self.shot.length, 2)) / self.shot.frame_rate
        return EgoPath(times_s, relative_to_first(self.world.viewpoints(times_s).camera_to_scene))

    def as_played(self) -> Scene:
        """The scene with its camera written in, and with no other photo's edits. It plays the same on its own."""
        scene = self.scene.shared()
        camera = {"camera": self.world.camera}
        if scene.photo is None:
            return scene.model_copy(update=camera)
        photo = scene.photo.model_copy(update={"as_played": True} | ({} if scene.camera else camera))
        return scene.model_copy(update={"photo": photo} | (camera if scene.camera else {}))


class PlayedScene:
    """A scene as the camera sees it. An actor has one identity in `poses`, `tracks` and `positions`."""

    def __init__(self, simulation: Simulation, progress: Progress) -> None:
        shot = simulation.shot
        frames = tuple(progress(simulation.frames(simulation.times_s), shot.length))
        self.simulation = simulation
        self.scene = simulation.as_played()
        self.poses = Poses(shot.width, shot.height, frames, shot.frame_rate)
        self.tracks = _tracks(simulation.world, self.poses)
        self.ego = simulation.camera_path()

    def __str__(self) -> str:
        count = len(self.simulation.world.users)
        return f"{count} actor{'' if count == 1 else 's'} for {self.simulation.shot.duration_s:.2f} s"

    def positions(self) -> dict[str, Any]:
        return self.simulation.positions()


def _whereabouts(user: RoadUser, times_s: Floats) -> dict[str, Any]:
    """A road user as JSON, with a ground point, heading and speed for each time: null while it is not in the scene."""
    present = user.present(times_s).tolist()

    def while_present(values: Floats) -> list[Any]:
        return [value if there else None for value, there in zip((values.round(3) + 0).tolist(), present, strict=True)]

    positions_m, headings_deg, speeds_mps = user.at(times_s)
    width_m, _, length_m = user.size_m.round(3).tolist()
    return {
        "identity": user.identity,
        "name": user.name,
        "kind": user.kind,
        "width_m": width_m,
        "height_m": user.own_size.height_m or round(user.body_height_m, 3),
        "length_m": length_m,
        "positions_m": while_present(positions_m),
        "headings_deg": while_present(headings_deg),
        "speeds_mps": while_present(speeds_mps),
    }


def _tracks(world: World, poses: Poses) -> Tracks:
    """Boxes around the keypoints that show, as the adapter's were in training."""
    timed = ((index / poses.frame_rate, from_skeletons(frame)) for index, frame in enumerate(poses.frames))
    kinds = {user.identity: user.kind for user in world.users}
    tracks = link_timed(timed, max_step_s=1.5 / poses.frame_rate)
    return Tracks(poses.width, poses.height, tuple(replace(track, label=kinds[track.identity]) for track in tracks))


def _road_lines(scene: Scene, world: World, duration_s: float) -> tuple[PaintedLine, ...]:
    """The photo's lines, where they count, take the place of those of the scene that are in view at the start."""
    painted = [] if scene.road == "none" else list(painted_lines(scene.lanes, world))
    if not (world.photo and scene.shows_photos_road):
        return tuple(painted)
    photos = [PhotoLine(line, world, duration_s) for line in world.photo.line_instances]
    # The usual road is only there for want of a photo's, even where a narrow lens hides some of it.
    unseen = (line for line in painted if not line.skeleton(world, world.first_viewpoint))
    return (*photos, *(() if scene.drivers_react and scene.lanes == (DEFAULT_ROAD,) else unseen))


def simulate(
    scene: Scene,
    shot: Shot,
    *,
    camera: RoadCamera | None = None,
    poses: Poses | None = None,
    ego: EgoPath | None = None,
) -> Simulation:
    """`poses` are the photo's: all in them takes part. `ego` moves the camera, in place of the scene's route.

    Without `camera`, that of a path from a 3D program counts, then the scene's, and else one is fitted.
    A `FittedCamera` counts after the scene's.
    """
    scene = on_photo(scene, shot, poses)
    if ego:
        scene = on_path(scene, ego, shot, starts_upright=scene.photo is not None)
        camera = camera or (None if scene.photo else camera_of(ego, shot))
    world = build_world(scene, camera, shot)
    if world.move:
        world.move.check(world.camera, shot)
    world = directed(world, partial(let_drive, duration_s=shot.duration_s))
    lines = _road_lines(scene, world, shot.duration_s)
    check_agents(len(world.users) + len(lines), "The scene, with the photo's skeletons,")
    return Simulation(scene, shot, world, lines)


def play_scene(
    scene: Scene,
    shot: Shot | None = None,
    *,
    camera: RoadCamera | None = None,
    poses: Poses | None = None,
    ego: EgoPath | None = None,
    progress: Progress = lambda frames, _: frames,
) -> PlayedScene:
    """Every frame of `simulate`. Without a shot, it has the size, length and rate of training."""
    return PlayedScene(simulate(scene, shot or Shot(), camera=camera, poses=poses, ego=ego), progress)
