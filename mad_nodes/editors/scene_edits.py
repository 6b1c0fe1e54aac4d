"""What the scene editor's drags and its buttons for new actors make of a scene."""

import re
from dataclasses import replace
from typing import Any

import numpy as np

from ..ego.route.dragging import dragged_route
from ..ego.route.quantities import KMH
from ..errors import MADError
from ..formats.documents import OpenModel, Whole, validate
from ..geometry.angles import turned
from ..geometry.arrays import Floats
from ..geometry.polylines import lengths_of
from ..scene import Scene, scene_text
from ..scene.actors import ActorKind, BaseActor
from ..scene.simulation import Simulation
from ..scene.world import EGO_ID, RoadUser
from .ground import Drag
from .inputs import Inputs, Json
from .new_actors import new_actor
from .scene_view import edited_scene, simulation_of

# A drag this soon after an actor enters moves its start, and one this near a waypoint moves that waypoint.
_START_S = 0.25
_CROWDED_S = 0.75
# A speed in a route, or else a comment, whose numbers are left alone.
_SPEED = re.compile(r"(?:#|//).*|(?P<number>\d*\.?\d+)(?P<unit>\s*(?:km/?h|kph|mph|m/s(?![²2^/])))", re.IGNORECASE)
_MOST_FASTER = 3.0
_MOST_SLOWER = 0.1


class _Edit(OpenModel):
    add: ActorKind | None = None
    id: Whole = EGO_ID
    drag: Drag | None = None


def _shifted(place_m: Any, shift_m: Floats) -> tuple[float, float]:
    right_m, ahead_m = ((place_m + shift_m).round(2) + 0).tolist()
    return right_m, ahead_m


def _moved_start(actor: BaseActor, user: RoadUser, shift_m: Floats) -> dict[str, Any]:
    """All of its way moves along."""
    return {
        "position_m": _shifted(user.motion.positions_m[0], shift_m),
        "waypoints": tuple((row[0], *_shifted(row[1:3], shift_m), *row[3:]) for row in actor.waypoints),
    }


def _moved_waypoint(actor: BaseActor, user: RoadUser, time_s: float, shift_m: Floats) -> dict[str, Any]:
    """The waypoint at about that time moves, and keeps any heading, or else one is added."""
    poses = {row[0]: row[1:] for row in actor.waypoints}
    near_s = [each for each in poses if each > user.enter_s and abs(each - time_s) <= _CROWDED_S]
    moved_s = min(near_s, key=lambda each: abs(each - time_s), default=round(time_s, 2))
    (place_m,), _, _ = user.at(np.array([moved_s]))
    poses[moved_s] = (*_shifted(place_m, shift_m), *poses.get(moved_s, ())[2:])
    return {
        "route": None,
        "position_m": actor.position_m if user.sighting else tuple(user.motion.positions_m[0].tolist()),
        "waypoints": tuple((each, *poses[each]) for each in sorted(poses)),
    }


def _bent_recording(actor: BaseActor, time_s: float, shift_m: Floats) -> dict[str, Any]:
    """Its waypoints lie too close for one to move alone, so the shift grows from its start until that time."""
    shares = np.clip([(row[0] - actor.enter_s) / (time_s - actor.enter_s) for row in actor.waypoints], 0, 1)
    shifts_m = (shares**2 * (3 - 2 * shares))[:, None] * shift_m
    moved = zip(actor.waypoints, shifts_m, strict=True)
    return {
        "waypoints": tuple((row[0], *_shifted(row[1:3], by_m), row[3]) if by_m.any() else row for row, by_m in moved)
    }


def _steered_route(user: RoadUser, time_s: float, shift_m: Floats) -> str:
    right_m, ahead_m = turned(shift_m, -user.motion.headings_deg[0])
    return dragged_route(user.route, time_s - user.enter_s, (right_m, ahead_m), user.body.usual_mps)


def _retimed_route(user: RoadUser, time_s: float, further_m: float) -> str:
    """All its speeds change in proportion, so that by that time it has come that much further."""
    positions_m, _, _ = user.at(np.linspace(user.enter_s, time_s, 100))
    ratio = np.clip(1 + further_m / max(lengths_of(positions_m)[-1], 1.0), _MOST_SLOWER, _MOST_FASTER)

    def scaled(speed: re.Match[str]) -> str:
        return f"{round(float(speed['number']) * ratio, 1):g}{speed['unit']}" if speed["number"] else speed[0]

    return _SPEED.sub(scaled, user.route)


def _dragged_route(user: RoadUser, time_s: float, shift_m: Floats) -> str:
    """A drag along its way makes it faster or slower. Any other bends its way, and keeps its speeds."""
    _, (heading_deg,), (speed_mps,) = user.at(np.array([time_s]))
    across_m, along_m = turned(shift_m, -heading_deg)
    has_waypoints = any(step.statement.action == "pass" for step in user.motion.steps)
    is_along = abs(along_m) > 2 * abs(across_m) and not has_waypoints
    if not user.route:  # It moves by its role, so it starts from a route that says the same.
        speed = f"{float(np.median(user.at(np.linspace(user.enter_s, time_s, 9))[2])) / KMH:.0f} km/h"
        follows = is_along and user.role in ("along", "oncoming")
        user = replace(user, route=f"follow the road at {speed}" if follows else speed)
    if is_along:
        return _retimed_route(user, time_s, -along_m if speed_mps < 0 else along_m)
    return _steered_route(user, time_s, shift_m)


def _with_actor(scene: Scene, identity: int, changes: dict[str, Any]) -> Scene:
    def changed(actors: tuple[Any, ...]) -> tuple[Any, ...]:
        return tuple(actor.model_copy(update=changes) if actor.id == identity else actor for actor in actors)

    photo = scene.photo and scene.photo.model_copy(update={"actors": changed(scene.photo.actors)})
    return scene.model_copy(update={"actors": changed(scene.actors), "photo": photo})


def dragged_scene(scene: Scene, simulation: Simulation, identity: int, drag: Drag) -> Scene:
    world = simulation.world
    user = next((user for user in (world.ego, *world.users) if user.identity == identity), None)
    if user is None:
        raise MADError(f"No one in the scene has the id {identity}.")
    viewpoint = world.viewpoints(np.array([drag.time_s]))[0]
    shift_m = drag.metres(user, viewpoint.ground_m, viewpoint.heading_deg, world.camera, world.size)
    at_start = drag.time_s < user.enter_s + _START_S
    if user is world.ego:
        if world.move:
            raise MADError("Your car follows a given path, so it cannot be dragged.")
        if at_start:
            return scene
        clips_speed = user.route.removesuffix(scene.route) if scene.route.strip() else ""
        return scene.model_copy(update={"route": _steered_route(user, drag.time_s, shift_m).removeprefix(clips_speed)})

    actor = next(actor for actor in scene.all_actors if actor.id == identity)
    if at_start:
        changes = _moved_start(actor, user, shift_m)
    elif user.faces_as_given:
        changes = _bent_recording(actor, drag.time_s, shift_m)
    elif actor.waypoints or not user.motion.speeds_mps.any():
        changes = _moved_waypoint(actor, user, drag.time_s, shift_m)
    else:
        changes = {"route": _dragged_route(user, drag.time_s, shift_m)}
    return _with_actor(scene, identity, changes)


def edit_scene(text: str, inputs: Inputs, fields: Json) -> Json:
    """The `text` once an actor of the kind `add` is added, or the one with the `id` has had a `drag`, and that id."""
    edit: _Edit = validate(_Edit, fields, "The edit")
    scene = edited_scene(text, inputs)
    simulation = simulation_of(text, inputs)
    if edit.add:
        actor = new_actor(scene, simulation, edit.add)
        return {"text": scene_text(scene.model_copy(update={"actors": (*scene.actors, actor)})), "id": actor.id}
    if edit.drag:
        scene = dragged_scene(scene, simulation, edit.id, edit.drag)
    return {"text": scene_text(scene), "id": edit.id}
