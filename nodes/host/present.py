"""The present values on a graph's links, for the editors.

A *quick* node needs no model and no download. It is run here, through the same `execute` that the host calls. What any
other node gives is known only once a run has passed it on to a quick one, and for as long as nothing behind it changes.
"""

import functools
import hashlib
import json
import threading
import weakref
from collections import deque
from dataclasses import dataclass, field
from typing import Any

import torch
from comfy_api.latest import Input
from comfy_execution.graph import DynamicPrompt, NodeNotFoundError
from comfy_execution.graph_utils import ExecutionBlocker, is_link
from comfy_execution.progress import get_progress_state
from comfy_execution.utils import get_executing_context

import nodes as host_nodes

from ...mad_nodes.clip import MAX_SIDE
from ...mad_nodes.errors import MADError
from ...mad_nodes.formats.files import stamp
from ...mad_nodes.shot import Shot
from .folders import input_path
from .progress import FOR_EDITOR, NeedsRun

Node = dict[str, Any]
# What following a link raises if it leads to no output, or round in a circle.
BROKEN_LINK = (LookupError, TypeError, NodeNotFoundError, RecursionError)

# Each with the widget that names its file.
_STOCK_LOADERS = {"LoadImage": "image", "LoadImageOutput": "image", "LoadVideo": "file"}
# None of these can make a huge picture, as they run as soon as a stranger's workflow is opened.
_STOCK_PICTURE_NODES = {"ImageScale", "ImageCrop", "ImageFlip", "ImageRotate", "ImageInvert", "ImageFromBatch"}
_PRIMITIVES = {"PrimitiveInt", "PrimitiveFloat", "PrimitiveBoolean", "PrimitiveString", "PrimitiveStringMultiline"}
_OUR_QUICK_NODES = {
    "MADPrepareClip",
    "MADCamera",
    "MADLoadPoses",
    "MADFilterPoses",
    "MADEditPoses",
    "MADDrawBoxes",
    "MADEgoPath",
    "MADLoadEgoPath",
    "MADLoadScene",
    "MADStageScene",
    "MADConvertMotion",
    "MADLoadTracks",
}
_PICTURE_NODES = {*_STOCK_LOADERS, *_STOCK_PICTURE_NODES, "MADPrepareClip"}
_QUICK_NODES = _PICTURE_NODES | _PRIMITIVES | _OUR_QUICK_NODES
_FINGERPRINTED = {*_OUR_QUICK_NODES, "MADLoadPoseModels"}
_MOST_REMEMBERED = 64

# What runs gave, by signature. Pictures are kept only while the host keeps them, but for the last stills.
_remembered: dict[str, Any] = {}
_remembered_pictures: weakref.WeakValueDictionary[str, Any] = weakref.WeakValueDictionary()
_last_stills: deque[torch.Tensor] = deque(maxlen=2)


@dataclass
class _Outputs:
    """Its lock lets several editors wait for one piece of work."""

    signature: str
    lock: threading.Lock = field(default_factory=threading.Lock)
    values: list[Any] | None = None


_picture_outputs = functools.lru_cache(maxsize=6)(_Outputs)
_small_outputs = functools.lru_cache(maxsize=64)(_Outputs)


def _is_quick(node: Node) -> bool:
    if node["class_type"] == "ImageScale":
        return all(node["inputs"].get(side) in range(1, MAX_SIDE + 1) for side in ("width", "height"))
    return node["class_type"] in _QUICK_NODES


def _fingerprint(node: Node) -> Any:
    """What changes when a file that the node reads does."""
    kind = node["class_type"]
    widgets = {name: None if is_link(value) else value for name, value in node["inputs"].items()}
    try:
        if kind in _STOCK_LOADERS:
            return stamp(input_path(str(widgets.get(_STOCK_LOADERS[kind]))))
        if kind in _FINGERPRINTED and "fingerprint_inputs" in vars(host_nodes.NODE_CLASS_MAPPINGS[kind]):
            return host_nodes.NODE_CLASS_MAPPINGS[kind].fingerprint_inputs(**widgets)
    except (MADError, OSError, TypeError):
        return "unreadable"
    return None


def _checked(name: str, value: Any, kind: Any, options: dict[str, Any] | None = None) -> Any:
    """A widget's number, as the host would convert it or refuse it."""
    if kind not in ("INT", "FLOAT"):
        return value
    low, high = (options or {}).get("min", -float("inf")), (options or {}).get("max", float("inf"))
    if not isinstance(value, int | float) or not low <= value <= high:
        raise MADError(f"`{name}` is {value!r:.40}. Expected a number from {low:g} to {high:g}.")
    return int(value) if kind == "INT" else float(value)


class PresentGraph:
    """A graph in the API's form, or the part of it that lies behind some links."""

    def __init__(self, graph: DynamicPrompt) -> None:
        self._graph = graph
        self._signatures: dict[str, str] = {}

    def _node_signature(self, node_id: str) -> str:
        if node_id not in self._signatures:
            node = self._graph.get_node(node_id)
            inputs = {name: self.signature(value) for name, value in node["inputs"].items()}
            described = json.dumps([node["class_type"], inputs, _fingerprint(node)], sort_keys=True, default=str)
            self._signatures[node_id] = hashlib.sha256(described.encode()).hexdigest()
        return self._signatures[node_id]

    def signature(self, value: Any) -> str:
        """Of a link or a widget's value. It is the same before and after the host has converted a run's widgets."""
        if is_link(value):
            return f"{self._node_signature(value[0])}:{value[1]}"
        if isinstance(value, dict) and "__value__" in value:
            value = value["__value__"]
        return repr(int(value) if isinstance(value, float) and value.is_integer() else value)

    def _title(self, node_id: str) -> str:
        node = self._graph.get_node(node_id)
        return str(node.get("_meta", {}).get("title") or node["class_type"])[:60]

    def value(self, link: list[Any]) -> Any:
        """Raises NeedsRun, or the MADError of the node that would refuse."""
        node_id, slot = link
        try:
            if not _is_quick(self._graph.get_node(node_id)):
                raise NeedsRun(self._title(node_id))
            value = self._outputs(node_id)[slot]
            if isinstance(value, ExecutionBlocker):
                raise NeedsRun(self._title(node_id))
            return value
        except NeedsRun:
            signature = self.signature(link)
            value = _remembered.get(signature, _remembered_pictures.get(signature))
            if value is None:
                raise
            return value

    def _outputs(self, node_id: str) -> list[Any]:
        makes_pictures = self._graph.get_node(node_id)["class_type"] in _PICTURE_NODES
        outputs = (_picture_outputs if makes_pictures else _small_outputs)(self._node_signature(node_id))
        with outputs.lock:
            if outputs.values is None:
                # Plots and pose pictures would fill the memory, one for each step of a drag.
                outputs.values = [
                    ExecutionBlocker(None) if isinstance(value, torch.Tensor) and not makes_pictures else value
                    for value in self._run(node_id)
                ]
            return outputs.values

    def _run(self, node_id: str) -> tuple[Any, ...]:
        node = self._graph.get_node(node_id)
        given = {name: self.value(value) if is_link(value) else value for name, value in node["inputs"].items()}
        node_class = host_nodes.NODE_CLASS_MAPPINGS[node["class_type"]]
        declared = node_class.INPUT_TYPES()
        sockets = declared.get("required", {}) | declared.get("optional", {})
        token = FOR_EDITOR.set(True)
        try:
            if missing := [name for name in declared.get("required", {}) if name not in given]:
                raise MADError(f"Nothing is connected to `{missing[0]}`.")
            if widget := _STOCK_LOADERS.get(node["class_type"]):
                input_path(str(given[widget]))
            inputs = {name: _checked(name, value, *sockets[name]) for name, value in given.items() if name in sockets}
            return self._call(node_class, node_id, inputs)
        except NeedsRun:
            raise
        except MADError as error:
            raise MADError(f"{self._title(node_id)}: {error}") from error
        except Exception as error:  # A stock node may raise anything, and its text may name the server's folders.
            raise MADError(f"{self._title(node_id)} fails ({type(error).__name__}). Run it to see why.") from error
        finally:
            FOR_EDITOR.reset(token)

    @torch.inference_mode()
    def _call(self, node_class: Any, node_id: str, inputs: dict[str, Any]) -> tuple[Any, ...]:
        if not hasattr(node_class, "PREPARE_CLASS_CLONE"):
            return getattr(node_class(), node_class.FUNCTION)(**inputs)
        hidden = {"DYNPROMPT": self._graph, "UNIQUE_ID": node_id}
        return node_class.PREPARE_CLASS_CLONE({"hidden_inputs": hidden}).EXECUTE_NORMALIZED(**inputs).args


def _remember(signature: str, value: Any) -> None:
    earlier = _remembered.pop(signature, _remembered_pictures.get(signature))
    if isinstance(value, torch.Tensor | Input.Video | Shot):
        _remembered_pictures[signature] = value
    else:
        _remembered[signature] = value
    if isinstance(value, torch.Tensor) and len(value) == 1:
        _last_stills.append(value)
    if len(_remembered) > _MOST_REMEMBERED:
        del _remembered[next(iter(_remembered))]
    if earlier is not value:  # The node may give something else each time, as a webcam does.
        _picture_outputs.cache_clear()
        _small_outputs.cache_clear()


def _may_need_run(graph: DynamicPrompt, link: list[Any]) -> bool:
    """Our own quick nodes keep their inputs, so their outputs follow. A stock one does not."""
    source = graph.get_node(link[0])
    if source["class_type"] in _OUR_QUICK_NODES:
        return False
    return not _is_quick(source) or any(
        _may_need_run(graph, each) for each in source["inputs"].values() if is_link(each)
    )


def remember_inputs(node_class: Any) -> None:
    """Has a quick node keep, in a run, those of its inputs that cannot be worked out without one."""
    execute = node_class.execute.__func__

    @functools.wraps(execute)
    def recorded(cls: Any, **inputs: Any) -> Any:
        graph = get_progress_state().dynprompt
        running = get_executing_context()
        if running and (node := graph.get_node(running.node_id))["class_type"] in _QUICK_NODES:
            present = PresentGraph(graph)
            for name, link in node["inputs"].items():
                if is_link(link) and name in inputs and _may_need_run(graph, link):
                    _remember(present.signature(link), inputs[name])
        return execute(cls, **inputs)

    node_class.execute = classmethod(recorded)
