"""What an editor is told. It sends its widget's `text`, the `links` into its node, and the `graph` behind them.

Each answer has `inputs`: the `shot`, the `text` if that came by a link, and for each `unknown` input a `reason` and
whether it `needs_run`.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import folder_paths
from comfy_execution.graph import DynamicPrompt
from pydantic import Field

from ...mad_nodes.editors import scene_view
from ...mad_nodes.editors.box_edits import tracks_view
from ...mad_nodes.editors.camera_edits import camera_view
from ...mad_nodes.editors.frames import route_frame, scene_frame
from ...mad_nodes.editors.inputs import Inputs, Json
from ...mad_nodes.editors.pose_edits import edits_view
from ...mad_nodes.editors.route_view import edit_route, route_view
from ...mad_nodes.editors.scene_edits import edit_scene
from ...mad_nodes.editors.shots import shot_view
from ...mad_nodes.ego.path import EgoPath
from ...mad_nodes.errors import MADError
from ...mad_nodes.footage.captions import caption_of
from ...mad_nodes.formats.documents import FROM_LIST, Items, OpenModel, Whole, validate
from ...mad_nodes.geometry.camera import RoadCamera
from ...mad_nodes.pictures.identity import find_photo
from ...mad_nodes.pose.placing import on_shot
from ...mad_nodes.pose.poses import Poses
from ...mad_nodes.scenarios.opening import Choice, list_seats
from ...mad_nodes.scene import Scene, scene_text
from ...mad_nodes.shot import Shot
from ...mad_nodes.upgrade.workflow import upgrade_workflow
from .folders import input_path
from .present import BROKEN_LINK, PresentGraph
from .progress import NeedsRun

_MOST_SEATS = 500
_TYPES: dict[str, Any] = {
    "text": str | Scene,
    "shot": Shot,
    "poses": Poses,
    "camera": RoadCamera,
    "ego": EgoPath,
    "detections": object,
    "shot_poses": Poses,
    "shot_camera": RoadCamera,
}


class _Node(OpenModel):
    class_type: str
    inputs: dict[str, Any]


class _Request(OpenModel):
    text: str = ""
    links: dict[str, Annotated[tuple[str, Whole], FROM_LIST]] = Field(default_factory=dict)
    graph: dict[str, _Node] = Field(default_factory=dict)


class _Scenario(OpenModel):
    """MAD Load Scene's widgets."""

    file: str
    ego: str = ""
    columns: str = ""
    rate: float = 0.0


def _known_photo(_text: str, inputs: Inputs, fields: Json) -> Json:
    """Which of the photos that MAD Shot has `seen` is its present one."""
    seen: list[str] = validate(Items[str], fields.get("seen", []), "The photos")
    return {"seen_as": find_photo(seen, inputs.shot.photo_id) if inputs.shot else None}


def _caption(_text: str, inputs: Inputs, _fields: Json) -> Json:
    shot = inputs.shot or Shot()
    shot.require_photo()
    return {"caption": caption_of(shot, inputs.poses and on_shot(inputs.poses.part(0, 1), shot))}


def _seats(_text: str, _inputs: Inputs, fields: Json) -> Json:
    scenario: _Scenario = validate(_Scenario, fields, "MAD Load Scene")
    choice = Choice(ego=scenario.ego, columns=scenario.columns, rate=scenario.rate)
    return {"seats": [vars(seat) for seat in list_seats(input_path(scenario.file), choice)[:_MOST_SEATS]]}


_READERS: dict[str, Callable[[str, Inputs, Json], Json]] = {
    "shot": _known_photo,
    "camera": lambda text, inputs, _: camera_view(text, inputs),
    "boxes": lambda text, inputs, _: tracks_view(text, inputs),
    "poses": lambda text, inputs, _: edits_view(text, inputs),
    "route": lambda text, inputs, _: route_view(text, inputs),
    "route_edit": edit_route,
    "route_frame": route_frame,
    "scene": lambda text, inputs, _: scene_view.scene_view(text, inputs),
    "scene_edit": edit_scene,
    "scene_frame": scene_frame,
    "scene_played": lambda text, inputs, _: scene_view.played_text(text, inputs),
    "scene_examples": lambda *_: scene_view.examples_view(),
    "seats": _seats,
    "caption": _caption,
}


def _present_values(request: _Request, graph: PresentGraph) -> tuple[Json, Json]:
    """By socket: the values that are known, and why each of the others is not."""
    values, unknown = {}, {}
    for socket, link in request.links.items():
        try:
            values[socket] = graph.value(list(link))
            if not isinstance(values[socket], _TYPES[socket]):
                raise TypeError(socket)
        except NeedsRun as title:
            unknown[socket] = {"reason": f"{title} has to run first.", "needs_run": True}
        except MADError as error:
            unknown[socket] = {"reason": str(error), "needs_run": False}
        except BROKEN_LINK as error:
            raise MADError(f"The link into `{socket:.40}` is broken. Connect it again.") from error
    return values, unknown


def answer(name: str, fields: Any) -> Json:
    if name == "upgrade":
        return vars(upgrade_workflow(fields))
    if name not in _READERS:
        raise MADError("This page is older than the pack. Reload it.")
    request: _Request = validate(_Request, fields, "The request")
    values, unknown = _present_values(request, PresentGraph(DynamicPrompt(fields.get("graph", {}))))
    linked = values.pop("text", None)
    linked_text = scene_text(linked) if isinstance(linked, Scene) else linked
    inputs = Inputs(**values, unknown=frozenset(unknown))
    shot = inputs.shot and shot_view(inputs.shot, Path(folder_paths.get_temp_directory()))
    told = {"inputs": {"shot": shot, "text": linked_text, "unknown": unknown}}
    # A drive depends on all its inputs. The other editors can show what was placed by hand without the rest.
    needed = {"text", "shot", "poses", "camera", "ego"} if name.startswith(("route", "scene")) else {"text", "shot"}
    if unknown.keys() & needed:
        return told
    try:
        return told | {"view": _READERS[name](request.text if linked_text is None else linked_text, inputs, fields)}
    except MADError as error:
        return told | {"error": str(error)}
