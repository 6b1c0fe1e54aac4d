"""Finding road users in a video, and linking them into tracks."""

from collections import Counter
from typing import Any

import torch
from comfy_api.latest import io

from ...mad_nodes import clip
from ...mad_nodes.boxes import detections as found
from ...mad_nodes.boxes import detector, linking
from ...mad_nodes.errors import MADError
from ...mad_nodes.pictures.images import to_frames
from ...mad_nodes.pose.poses import Poses, from_skeletons
from ...mad_nodes.shot import Shot
from .. import sockets, widgets
from ..host import progress
from ..host.devices import load_detector
from ..host.results import result
from .boxes import detections_input, picture_inputs, picture_size, size_needed, tracks_output


class DetectObjects(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="MADDetectObjects",
            display_name="MAD Detect Objects",
            category=sockets.MENU_DIRECT,
            description=f"Finds road users in each frame with {detector.MODEL}. Its first use downloads 167 MB.",
            search_aliases=["detr", "object detection", "find cars", "bounding boxes"],
            inputs=[
                io.Image.Input("images", tooltip="A photo, or the frames of a clip."),
                widgets.share(
                    "threshold",
                    default=detector.THRESHOLD,
                    min=0.05,
                    step=0.05,
                    optional=False,
                    tooltip="The least confidence that counts. Lower finds more, and more false alarms.",
                ),
                io.String.Input(
                    "labels",
                    default=", ".join(detector.ROAD_USERS),
                    tooltip="The COCO classes to keep, with commas between. Empty keeps all.",
                ),
                io.Int.Input(
                    "resolution",
                    default=detector.SHORT_SIDE,
                    min=128,
                    max=1344,
                    step=32,
                    advanced=True,
                    tooltip="The shorter side, in pixels, at which the detector looks. More finds smaller objects.",
                ),
            ],
            outputs=[io.BoundingBox.Output("detections", tooltip="Each frame's boxes, for MAD Track Objects.")],
        )

    @classmethod
    def execute(cls, images: torch.Tensor, threshold: float, labels: str, resolution: int) -> io.NodeOutput:
        model = load_detector()
        wanted = [word for part in labels.lower().split(",") if (word := part.strip())]
        pictures = progress.tracked(to_frames(images), len(images))
        frames = [model.detect(picture, threshold, wanted, resolution) for picture in pictures]
        counts = Counter(detection.label for frame in frames for detection in frame).most_common()
        summary = ", ".join(f"{label} {count}" for label, count in counts) or "none"
        note = f"Boxes in {len(frames)} {'frame' if len(frames) == 1 else 'frames'}: {summary}."
        return result(found.to_bounding_boxes(frames), notes=[note])


class TrackObjects(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="MADTrackObjects",
            display_name="MAD Track Objects",
            category=sockets.MENU_DIRECT,
            description="Links each frame's cars and people into tracks, through short gaps and crossings.",
            search_aliases=["tracker", "link detections", "boxes from poses"],
            inputs=[
                sockets.poses(tooltip="A clip's skeletons. Each car and person gets a box, as in the paper."),
                detections_input("In place of poses: each frame's boxes, from a detector."),
                *picture_inputs("detections"),
                widgets.frame_rate(
                    max=1000.0,
                    optional=True,
                    tooltip="The frame rate of the detections. Poses and a shot bring their own.",
                ),
                widgets.seconds(
                    "max_gap_s",
                    default=linking.MAX_GAP_S,
                    max=10.0,
                    tooltip="How many seconds an object may go unseen and keep its track.",
                ),
                widgets.count(
                    "min_boxes",
                    default=linking.MIN_BOXES,
                    min=1,
                    max=1000,
                    tooltip="Tracks with fewer boxes are dropped as false alarms.",
                ),
                sockets.shot("the size and rate of the frames in which the detections were found", optional=True),
            ],
            outputs=[tracks_output()],
        )

    @classmethod
    def execute(
        cls,
        poses: Poses | None = None,
        detections: Any = None,
        image: torch.Tensor | None = None,
        width: int = 0,
        height: int = 0,
        frame_rate: float = clip.FRAME_RATE,
        max_gap_s: float = linking.MAX_GAP_S,
        min_boxes: int = linking.MIN_BOXES,
        shot: Shot | None = None,
    ) -> io.NodeOutput:
        if (poses is None) == (detections is None):
            raise MADError("Connect either `poses` or `detections`: one of them, and not both.")
        size = picture_size(image, width, height)
        if poses:
            size = (poses.width, poses.height)
            frame_rate = poses.frame_rate
        elif shot:
            size = size or shot.size
            frame_rate = shot.frame_rate
        if size is None:
            raise size_needed("The detections")
        frames = [from_skeletons(frame) for frame in poses.frames] if poses else found.from_bounding_boxes(detections)
        min_boxes = min(min_boxes, len(frames))  # so that a photo has tracks too
        tracks = linking.link(progress.tracked(frames, len(frames)), size[0], size[1], frame_rate, max_gap_s, min_boxes)
        return result(tracks, notes=[f"Found {tracks}."])


NODES = [DetectObjects, TrackObjects]
