"""What the route editor draws, and what its gestures make of a route's text."""

from functools import lru_cache

import numpy as np

from ..ego.route import Motion
from ..ego.route.dragging import dragged_route, without
from ..footage.pace import continued_route
from ..formats.documents import Number, OpenModel, validate
from ..geometry.angles import directions, turned
from ..geometry.arrays import Floats
from ..geometry.camera import RoadCamera
from ..scene.routing import Routed, routed
from ..scene.schema import DEFAULT_ROAD
from ..scene.world import EGO_ID, EGO_NAME, RoadUser
from ..shot import Shot
from .ground import Drag, listed, sample_times, track_view
from .inputs import Inputs, Json

_NEAREST_M = 0.5
_MOST_MARKS = 12
# A whole second this near a waypoint gets no mark of its own.
_CROWDED_S = 0.75
_ROAD_END_M = 400.0


class _Edit(OpenModel):
    drag: Drag | None = None
    remove_s: Number | None = None


def _pixels(ground_m: Floats, camera: RoadCamera, shot: Shot) -> list[list[float] | None]:
    """Null for a place that is not in front of the camera."""
    points = camera.to_camera(np.insert(ground_m, 1, 0, axis=1))
    pixels = camera.to_pixels(points, *shot.size).round(1).tolist()
    return [pixel if depth > _NEAREST_M else None for pixel, depth in zip(pixels, points[:, 2], strict=True)]


def _waypoint_spans(motion: Motion) -> dict[float, tuple[int, int]]:
    """Where in the text each waypoint is written, by its time."""
    passes = [step.statement for step in motion.steps if step.statement.action == "pass"]
    return {each.at.value: each.span for each in passes if each.at}


def _marks(motion: Motion, duration_s: float, camera: RoadCamera, shot: Shot) -> list[Json]:
    """One for each waypoint, and for some whole seconds."""
    written_s = [time_s for time_s in _waypoint_spans(motion) if time_s <= duration_s]
    step_s = next(step for step in (1, 2, 5, 10) if duration_s / step <= _MOST_MARKS)
    seconds = np.arange(step_s, duration_s + 1e-6, step_s).tolist() or [duration_s]
    clear_s = [second for second in seconds if all(abs(second - time_s) > _CROWDED_S for time_s in written_s)]
    times_s = [*clear_s, *written_s]
    positions_m, _, _ = motion.at(times_s)
    return [
        {"time_s": time_s, "position_m": listed(position_m), "pixel": pixel, "written": time_s in written_s}
        for time_s, position_m, pixel in zip(times_s, positions_m, _pixels(positions_m, camera, shot), strict=True)
    ]


def _plain_road(camera: RoadCamera, shot: Shot) -> list[list[list[float] | None]]:
    """The two ends of each line of a straight road, to give a sense of distance where there is no photo."""
    ends_m = (2 * _NEAREST_M + camera.height_m, _ROAD_END_M)
    return [
        _pixels(np.array([(offset_m, ahead_m) for ahead_m in ends_m]), camera, shot)
        for offset_m in DEFAULT_ROAD.offsets_m
    ]


@lru_cache(maxsize=4)
def routed_on(text: str, inputs: Inputs) -> Routed:
    return routed(text, inputs.shot, inputs.poses, inputs.camera)


def _named(driven: Routed, times_s: Floats) -> Json:
    """Those whom the route was understood to name, and the lines of the road that it is driven on."""
    world = driven.world
    if world is None:
        return {}
    turn_deg = -world.mount.turn_deg
    targets = [
        {"name": user.name, "box": listed(seen.box), "track": listed(turned(user.at(times_s)[0], turn_deg))}
        for user in world.users
        if user.identity in driven.motion.targets and (seen := user.sighting)
    ]
    offsets_m = {*world.road.edges_m, *world.road.lines_m} if world.road.is_seen else ()
    along_m = np.linspace(-10, _ROAD_END_M / 2, 43)
    lines = [listed(turned(world.road.to_ground(along_m, each), turn_deg)) for each in sorted(offsets_m)]
    return {"targets": targets, "lines": lines}


def route_view(text: str, inputs: Inputs) -> Json:
    """The route in `text`, for as long as the `shot` lasts, or with none to its end.

    `edges` are the pixels of the car's two sides at each time of its `track`. `steps` say each statement back.
    """
    driven = routed_on(text, inputs)
    ego = RoadUser(EGO_ID, EGO_NAME, "car", driven.motion)
    camera = inputs.view_camera
    shot = inputs.shot or Shot()
    motion = ego.motion
    duration_s = shot.duration_s if inputs.shot else motion.duration_s
    times_s = sample_times(duration_s)
    positions_m, headings_deg, _ = motion.at(times_s)
    half_m = directions(headings_deg + 90) * ego.size_m[0] / 2
    return {
        "size": list(shot.size),
        "horizon_px": camera.horizon_px(*shot.size),
        "duration_s": duration_s,
        "ego": track_view(ego, times_s),
        "edges": [_pixels(positions_m + half_m, camera, shot), _pixels(positions_m - half_m, camera, shot)],
        "marks": _marks(motion, duration_s, camera, shot),
        "road": _plain_road(camera, shot),
        "steps": [
            {"text": step.line(shot.duration_s), "time_s": step.start_s, "unseen": step.starts_after(shot.duration_s)}
            for step in motion.steps
        ],
        "notes": list(motion.notes),
        "warnings": driven.warnings,
        **_named(driven, times_s),
    }


def edit_route(text: str, inputs: Inputs, fields: Json) -> Json:
    """The `text` after a `drag`, or without the waypoint at `remove_s`. The last waypoint stays."""
    request: _Edit = validate(_Edit, fields, "The edit")
    ego = RoadUser(EGO_ID, EGO_NAME, "car", routed_on(text, inputs).motion)
    whole = continued_route(text, inputs.shot, inputs.camera)
    spans = _waypoint_spans(ego.motion)
    edited = whole
    if request.remove_s in spans and len(spans) > 1:
        edited = without(whole, spans[request.remove_s])
    elif request.drag:
        shift_m = request.drag.metres(ego, np.zeros(2), 0.0, inputs.view_camera, (inputs.shot or Shot()).size)
        edited = dragged_route(whole, request.drag.time_s, shift_m)
    clips_speed = whole.removesuffix(text) if text.strip() else ""
    return {"text": text if edited == whole else edited.removeprefix(clips_speed)}
