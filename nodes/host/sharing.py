"""Keeping work on other photos out of the workflow that a saved picture or video carries, whichever node saves it."""

import copy
import functools
import inspect
from collections.abc import Callable
from typing import Any

import execution
from comfy_execution.graph import DynamicPrompt
from comfy_execution.graph_utils import is_link
from server import PromptServer

from ...mad_nodes.editors.sharing import editor_document, for_one_photo
from ...mad_nodes.errors import MADError
from ...mad_nodes.shot import Shot
from .present import BROKEN_LINK, PresentGraph
from .progress import NeedsRun

# The property in which js/editors/crop.js keeps the crops of other photos.
_OTHER_CROPS = "mad_crops"
_UNKNOWN_PHOTO = Shot(photo_id="unknown")


def _mapped(value: Any, change: Callable[[Any], Any]) -> Any:
    """JSON with `change` applied at every depth. Only what changes is copied, as other packs write into their nodes."""
    mapped: Any
    if isinstance(value, dict):
        mapped = {key: _mapped(item, change) for key, item in value.items()}
    elif isinstance(value, list):
        mapped = [_mapped(item, change) for item in value]
    else:
        return change(value)
    return change(value if mapped == value else mapped)


def _without_other_crops(value: Any) -> Any:
    if isinstance(value, dict) and _OTHER_CROPS in value:
        return {key: item for key, item in value.items() if key != _OTHER_CROPS}
    return value


def _shot_of(node: dict[str, Any], graph: PresentGraph) -> Shot | None:
    link = node["inputs"].get("shot")
    try:
        return graph.value(link) if is_link(link) else None
    except (NeedsRun, MADError, *BROKEN_LINK):
        return _UNKNOWN_PHOTO


def without_other_photos(stored: Any, prompt: dict[str, Any]) -> Any:
    """JSON in which each editor's text has only what it uses in the run of `prompt`."""
    graph = PresentGraph(DynamicPrompt(prompt))
    editors = {
        text: node
        for node in prompt.values()
        for text in node["inputs"].values()
        if isinstance(text, str) and editor_document(text)
    }

    def cleaned(value: Any) -> Any:
        if not isinstance(value, str):
            return value
        # A text that is not in the prompt, as a muted node's, was used on no photo.
        return for_one_photo(value, _shot_of(editors[value], graph) if value in editors else _UNKNOWN_PHOTO)

    return _mapped(stored, cleaned)


def _cleaning_for_savers(get_input_data: Callable[..., Any]) -> Callable[..., Any]:
    """The host gives an output node the run's prompt and workflow to store. The run itself keeps the whole texts."""
    names = list(inspect.signature(get_input_data).parameters)

    @functools.wraps(get_input_data)
    def cleaning(*args: Any, **kwargs: Any) -> Any:
        given = dict(zip(names, args, strict=False)) | kwargs
        if not (given.get("dynprompt") and getattr(given.get("class_def"), "OUTPUT_NODE", False)):
            return get_input_data(*args, **kwargs)
        prompt = given["dynprompt"].get_original_prompt()
        graph = copy.copy(given["dynprompt"])
        graph.get_original_prompt = lambda: without_other_photos(prompt, prompt)
        extra_data = without_other_photos(given.get("extra_data", {}), prompt)
        return get_input_data(**given | {"dynprompt": graph, "extra_data": extra_data})

    return cleaning


def register() -> None:
    """No run needs the other crops, so they go as it is queued. Which pages it needs is known only as it runs."""
    PromptServer.instance.add_on_prompt_handler(lambda request: _mapped(request, _without_other_crops))
    execution.get_input_data = _cleaning_for_savers(execution.get_input_data)
