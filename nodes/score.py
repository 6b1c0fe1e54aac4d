"""Did the video do as it was asked?"""

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from comfy_api.latest import io

from ..mad_nodes import clip
from ..mad_nodes.boxes.detector import MODEL
from ..mad_nodes.boxes.tracks import Tracks
from ..mad_nodes.ego.odometry import Estimate, LostTrack
from ..mad_nodes.ego.path import EgoPath
from ..mad_nodes.ego.plot import plot_paths
from ..mad_nodes.errors import MADError
from ..mad_nodes.geometry.camera import RoadCamera
from ..mad_nodes.pictures.images import Frame, fit, to_batch
from ..mad_nodes.scoring import overlap
from ..mad_nodes.scoring.displacement import compare_on_ground
from ..mad_nodes.shot import Shot
from . import sockets
from .following import Footage, estimate, estimator_inputs
from .host import progress
from .host.devices import load_detector
from .host.results import result

if TYPE_CHECKING:
    from ..mad_nodes.scene import Scene

_OVERLAY_SIDE = clip.POSE_SIZE[0]
_STANDING = EgoPath(np.arange(2.0), np.array([np.eye(4)] * 2))


@dataclass(frozen=True)
class _Score:
    """Of the path or of the boxes. `value` is NaN where there is none."""

    frames: list[Frame]
    value: float = math.nan
    lines: Sequence[str] = ()
    warnings: Sequence[str] = ()


def _score_path(asked: EgoPath | None, follow: Callable[[], Estimate], duration_s: float) -> _Score:
    """Footage that cannot be followed is a result too, so it must not stop the graph that made it."""
    try:
        driven = follow()
    except LostTrack as error:
        paths = {"asked": asked.window(0, duration_s)} if asked else {"no path was found": _STANDING}
        return _Score([plot_paths(paths)], warnings=[f"Path: not scored. {error}"])
    label = f"driven ({driven.estimator})"
    if asked is None:
        lines = [f"Driven: {driven.path}.", driven.method]
        return _Score([plot_paths({label: driven.path})], lines=lines, warnings=driven.warnings)
    scored = compare_on_ground(asked, driven.path)
    lines = [
        f"Path: ADE {scored.ade_m:.2f} m over {scored.driven.duration_s:.1f} s ({driven.estimator}).",
        f"Asked: {scored.asked}.",
        f"Driven: {scored.driven}.",
        driven.method,
    ]
    return _Score([plot_paths({"asked": scored.asked, label: scored.driven})], scored.ade_m, lines, driven.warnings)


def _score_boxes(asked: Tracks | None, found: Tracks | None, footage: Footage) -> _Score:
    """Its frames are the start of the video at a preview's size, under the asked and the found boxes."""
    scale = min(_OVERLAY_SIDE / max(footage.shot.size), 1)
    width, height = (round(side * scale / 2) * 2 for side in footage.shot.size)
    small = (fit(frame, width, height) for frame in itertools.islice(footage.frames(), clip.MAX_LENGTH))
    if asked is None:
        return _Score(list(small))
    rate = footage.shot.frame_rate
    frames = progress.tracked(footage.frames(), footage.shot.length)
    if found is None:
        source = MODEL
        step = overlap.look_step(rate)
        looked_at = itertools.islice(frames, 0, None, step)
        found, times_s = overlap.find_objects(looked_at, rate / step, overlap.detector_finder(load_detector()))
    else:
        source = "the connected tracks"
        times_s = [index / rate for index, _ in enumerate(frames)]
    comparable = overlap.like_asked(asked, found)
    if comparable.are_trimmed:
        source += ", trimmed to keypoints as the asked boxes are"
    score = overlap.score_boxes(asked, comparable.tracks, times_s)
    each = ", ".join(f"object {identity}: {iou:.2f}" for identity, iou in score.by_object.items())
    line = f"Boxes: IoU {score.iou:.2f} over {len(times_s)} frames ({source}); {each}."
    drawn = asked.fitted(width, height), comparable.tracks.fitted(width, height)
    overlay = [overlap.draw_boxes(frame, *drawn, index / rate) for index, frame in enumerate(small)]
    return _Score(overlay, score.iou, [line])


def _if_any_box(tracks: Tracks | None) -> Tracks | None:
    """A box editor that is connected, but that nothing was drawn in, asks for nothing."""
    return tracks if tracks and tracks.tracks else None


class ScoreDrive(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="MADScore",
            display_name="MAD Score Drive",
            category=sockets.MENU_SCORE,
            description="Shows whether a video took the asked route and moved the asked objects, with ADE and IoU.",
            search_aliases=["evaluate", "ADE", "IoU", "did it obey", "compare paths"],
            is_output_node=True,
            inputs=[
                sockets.shot("the clip to score, or the photo that `video` was made from"),
                io.MultiType.Input(
                    "video",
                    [io.Video, io.Image],
                    optional=True,
                    tooltip="The RGB video that was made from the shot. Without it, the shot's own clip is scored.",
                ),
                sockets.ego(tooltip="The route that was asked for."),
                sockets.tracks(tooltip="The boxes that were asked for."),
                sockets.Tracks.Input(
                    "found",
                    optional=True,
                    lazy=True,
                    tooltip="The objects in the video, to compare with `tracks`. Without it, DETR looks for them.",
                ),
                *estimator_inputs(),
                sockets.scene(tooltip="The scene that was staged. It gives what `ego`, `tracks` and `camera` do not."),
            ],
            outputs=[
                io.Image.Output("plot", tooltip="The asked and the driven path from above, over the time scored."),
                io.Image.Output("overlay", tooltip="Up to 257 frames of the video, under the asked and found boxes."),
                io.Float.Output("ade_m", tooltip="The mean distance between the paths. NaN if there is no score."),
                io.Float.Output("iou", tooltip="The boxes' mean overlap, from 0 to 1. NaN without tracks."),
                io.String.Output("report", tooltip="The scores in words, with what they assume."),
            ],
        )

    @classmethod
    def check_lazy_status(cls, tracks: Tracks | None = None, scene: "Scene | None" = None, **inputs: Any) -> list[str]:
        """Whatever makes `found`, which is usually a detector, runs only if there are boxes to compare it with."""
        return ["found"] if (_if_any_box(tracks) or scene) and "found" in inputs else []

    @classmethod
    def execute(
        cls,
        shot: Shot,
        estimator: str,
        video: Any = None,
        ego: EgoPath | None = None,
        tracks: Tracks | None = None,
        found: Tracks | None = None,
        camera: RoadCamera | None = None,
        geometry: Any = None,
        scene: "Scene | None" = None,
    ) -> io.NodeOutput:
        tracks = _if_any_box(tracks)
        if scene is not None:
            from ..mad_nodes.scene.simulation import simulate
            from ..mad_nodes.scoring.scenes import true_tracks

            simulation = simulate(scene, shot)
            ego = ego or simulation.camera_path()
            camera = camera or simulation.world.camera
            tracks = tracks or _if_any_box(true_tracks(simulation))
        if ego is None and tracks is None:
            raise MADError(
                "There is nothing to score against. Connect a route to `ego`, boxes to `tracks`, or a `scene`."
            )
        if video is None and not shot.is_clip:
            raise MADError("There is no video to score. Connect the generated one to `video`, or a clip to MAD Shot.")
        if ego is not None:
            ego.check_scale()
        footage = Footage(shot, video)
        path = _score_path(ego, lambda: estimate(footage, estimator, camera, geometry), shot.duration_s)
        boxes = _score_boxes(tracks, found, footage)
        lines = [*path.lines, *boxes.lines] if ego else [*boxes.lines, *path.lines]
        report = "\n".join([*path.warnings, *lines])
        plot = to_batch(path.frames, 1)
        overlay = to_batch(boxes.frames, len(boxes.frames))
        return result(plot, overlay, path.value, boxes.value, report, notes=lines, warnings=path.warnings, preview=plot)


NODES = [ScoreDrive]
