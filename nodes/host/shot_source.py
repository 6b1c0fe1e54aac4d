"""What a picture's tensor does not carry: its file, how it was resized, and where its traffic is."""

from typing import Any

import torch
from comfy_execution.graph_utils import is_link

from ...mad_nodes.errors import MADError
from ...mad_nodes.footage import framing
from ...mad_nodes.footage.sources import Photo
from ...mad_nodes.pictures.fitting import first_picture
from ...mad_nodes.pictures.images import check_not_tiled, read_image
from ...mad_nodes.pose.extraction import DEFAULTS, find_in_shot
from ...mad_nodes.pose.poses import Poses
from ...mad_nodes.shot import Shot
from . import folders, pose_models, progress

_traffic: dict[Any, framing.Traffic] = {}


def feeding_inputs(socket: str, class_type: str, hidden: Any) -> dict[str, Any]:
    """The inputs of the node that feeds `socket`, or none if it is of another type.

    `hidden` has the running node's `dynprompt` and `unique_id`.
    """
    link = hidden.dynprompt and hidden.dynprompt.get_node(hidden.unique_id)["inputs"].get(socket)
    if not is_link(link):
        return {}
    source = hidden.dynprompt.get_node(link[0])
    return source["inputs"] if source["class_type"] == class_type else {}


def _refuse_one_tile(socket: str, hidden: Any) -> None:
    """The picture may have come from Load Image through other nodes, such as one that scales it."""
    link = hidden.dynprompt and hidden.dynprompt.get_node(hidden.unique_id)["inputs"].get(socket)
    while is_link(link):
        source = hidden.dynprompt.get_node(link[0])
        link = source["inputs"].get("image")
        if source["class_type"] == "LoadImage" and isinstance(link, str) and folders.validate(link) is True:
            check_not_tiled(folders.input_path(link))


def photo_on(socket: str, batch: torch.Tensor, hidden: Any) -> Photo:
    """Load Image drops a photo's colour profile, transparency and lens, so its file is read again."""
    _refuse_one_tile(socket, hidden)
    name = feeding_inputs(socket, "LoadImage", hidden).get("image")
    file = folders.input_path(name) if isinstance(name, str) else None
    try:
        return Photo(read_image(file) if file else first_picture(batch, socket), file)
    except MADError:  # The host reads more kinds of file, and larger ones.
        return Photo(first_picture(batch, socket), file)


def _find_poses(shot: Shot) -> Poses:
    if progress.FOR_EDITOR.get():
        raise progress.NeedsRun("The finder, which places this crop,")
    models = pose_models.load(pose_models.choice_of())
    return find_in_shot(models.on_device(shot.width, shot.height, DEFAULTS), shot)


def on_traffic(shot: Shot) -> Shot:
    """`framing.on_traffic`, with the usual pose models. Each photo is searched once, as the editors ask often."""
    if not framing.needs_framing(shot):
        return shot
    key = (shot.photo_id, shot.content)
    if key not in _traffic:
        _traffic[key] = framing.traffic_in(shot, _find_poses)
    return framing.framed(shot, _traffic[key])
