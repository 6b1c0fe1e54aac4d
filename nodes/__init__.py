"""The node list. Each module names its nodes in `NODES`.

When a ComfyUI update takes away something that the pack uses, only what uses it stops, and says what to do.
"""

import functools
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType
from typing import Any

from comfy_api.latest import ComfyExtension, io

from ..mad_nodes.errors import MADError

_REMEDY = "Update MAD Driving and ComfyUI; if both are current, report this message."
_HOST_MODULES = ("comfy", "folder_paths", "latent_preview")


@contextmanager
def _surviving(what: str) -> Iterator[None]:
    try:
        yield
    except (ImportError, AttributeError):
        logging.exception("MAD Driving could not load %s. %s", what, _REMEDY)


def _with_remedy(node: Any) -> Any:
    execute = node.execute.__func__

    @functools.wraps(execute)
    def guarded(cls: Any, **inputs: Any) -> Any:
        try:
            return execute(cls, **inputs)
        except AttributeError as error:
            if isinstance(error.obj, ModuleType) and error.obj.__name__.startswith(_HOST_MODULES):
                raise MADError(f"This ComfyUI has no {error.obj.__name__}.{error.name}. {_REMEDY}") from error
            raise

    node.execute = classmethod(guarded)
    return node


def _modules() -> Iterator[ModuleType]:
    """In groups, so that a group that cannot be imported leaves the others."""
    with _surviving("the nodes that load and save"):
        from .load import adapters, save, shot

        yield from (shot, adapters, save)
    with _surviving("MAD Prompts"):
        from .load import prompts

        yield prompts
    with _surviving("the pose nodes"):
        from .poses import extraction, skeletons

        yield from (extraction, skeletons)
    with _surviving("the nodes that steer and direct"):
        from . import steer
        from .direct import boxes, tracking

        yield from (steer, boxes, tracking)
    with _surviving("the scene nodes"):
        from .scenes import renders, scenes

        yield from (scenes, renders)
    with _surviving("the nodes that sample"):
        from .build_your_own import conditioning
        from .generate import drive, futures, samplers

        yield from (samplers, conditioning, futures, drive)
    with _surviving("the latent nodes"):
        from .generate import latents

        yield latents
    with _surviving("the nodes that score"):
        from . import score

        yield score
    with _surviving("the nodes for Stable Video Diffusion"):
        from .build_your_own import svd

        yield svd


class MADDriving(ComfyExtension):
    async def on_load(self) -> None:
        with _surviving("the editors' previews"):
            from .host import routes

            routes.register()
        with _surviving("the check of a graph's slips"):
            from .host import slips

            slips.register()
        with _surviving("what keeps work on other photos out of saved files"):
            from .host import sharing

            sharing.register()
        with _surviving("the route that tells a batch its models"):
            from .host import origins

            origins.register()

    async def get_node_list(self) -> list[type[io.ComfyNode]]:
        nodes = [_with_remedy(node) for module in _modules() for node in module.NODES]
        with _surviving("what tells the editors of a run's values"):
            from .host.present import remember_inputs

            for node in nodes:
                remember_inputs(node)
        return nodes


async def comfy_entrypoint() -> MADDriving:
    return MADDriving()
