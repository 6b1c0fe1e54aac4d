"""The car's path: typed, loaded or found in a video, and rendered as a control."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import PurePosixPath
from typing import Any

import torch
from comfy_api.latest import io

from ..mad_nodes import clip
from ..mad_nodes.ego import EgoPath, files, sphere
from ..mad_nodes.ego.plot import plot_paths
from ..mad_nodes.ego.readers.arrays import COMMA_FILES
from ..mad_nodes.ego.readers.axes import AXES_IN_WORDS
from ..mad_nodes.errors import MADError
from ..mad_nodes.geometry.camera import RoadCamera
from ..mad_nodes.pictures.images import to_batch
from ..mad_nodes.pose import Poses
from ..mad_nodes.shot import Shot
from . import sockets, widgets
from .following import Footage, estimate, estimator_inputs
from .host import folders
from .host.results import batch_of, result
from .widgets import ABSENT, refuse_dropped


def _plot(label: str, path: EgoPath) -> torch.Tensor:
    return to_batch([plot_paths({label: path})], 1)


class Route(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="MADEgoPath",
            display_name="MAD Route",
            category=sockets.MENU_STEER,
            description="Steers the car by a route in plain words, and warns if no car could drive it.",
            search_aliases=["ego path", "steer", "turn", "trajectory", "camera path", "ego motion", "waypoints"],
            is_output_node=True,
            accept_all_inputs=True,  # so that validate_inputs sees the widgets of 0.1.0
            inputs=[
                widgets.text_area(
                    "route",
                    default="30 km/h; at 2 s turn left 90° over 3 s",
                    tooltip="What the car does, with `;` between statements: a speed in km/h, mph or m/s, accelerate, "
                    "brake, stop, reverse, turn, u-turn, change lane, straight, wait. Time them with `at 2 s` and "
                    "`over 3 s`. With `poses`, also `follow the road`, `overtake the van` or `stop behind the bus`.",
                ),
                sockets.shot("the photo on which the editor draws, and how long the video lasts", optional=True),
                sockets.poses(
                    tooltip="The photo's skeletons. With them a route can follow its road and name its road users."
                ),
                sockets.camera(
                    tooltip="From MAD Camera. It says how far away things are. Without it, one is fitted to `poses`."
                ),
            ],
            outputs=[
                sockets.Ego.Output("ego", tooltip="The path. It goes on after its end, so it fills any clip."),
                io.Image.Output("plot", tooltip="The path from above."),
            ],
        )

    @classmethod
    def validate_inputs(
        cls, image: object = ABSENT, height_m: object = ABSENT, pitch_deg: object = ABSENT, fov_deg: object = ABSENT
    ) -> bool | str:
        return refuse_dropped(image=image, height_m=height_m, pitch_deg=pitch_deg, fov_deg=fov_deg)

    @classmethod
    def execute(
        cls, route: str, shot: Shot | None = None, poses: Poses | None = None, camera: RoadCamera | None = None
    ) -> io.NodeOutput:
        from ..mad_nodes.scene.routing import routed  # At first use, so that the pack loads quickly.

        driven = routed(route, shot, poses, camera)
        motion = driven.motion
        path = motion.path()
        shown = path.window(0, shot.duration_s) if shot and shot.duration_s else path
        plot = _plot(str(shown), shown)
        steps = [step.line((shot or Shot()).duration_s) for step in motion.steps]
        return result(path, plot, warnings=driven.warnings, notes=[f"{shown}.", *steps, *motion.notes])


def _file_names() -> list[str]:
    """comma2k19's files have no suffix. One of them stands for its folder."""
    names = folders.input_names((*files.SUFFIXES, ""))
    return [name for name in names if PurePosixPath(name).suffix or PurePosixPath(name).name == COMMA_FILES[0]]


class LoadEgoPath(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        axes = "; ".join(f"{name}: {words}" for name, words in AXES_IN_WORDS.items())
        return io.Schema(
            node_id="MADLoadEgoPath",
            display_name="MAD Load Ego Path",
            category=sockets.MENU_STEER,
            description="Reads the car's path from a file, says what it had to assume, and shows it from above.",
            search_aliases=["trajectory", "camera path", "gpx", "kitti", "tum", "colmap", "nuscenes"],
            inputs=[
                widgets.file(_file_names(), files.KNOWN_FORMATS),
                widgets.seconds("start_s", tooltip="Seconds to skip at the start of the path."),
                widgets.file_rate("Poses"),
                widgets.amount("scale", tooltip="Metres for one unit of the file. 0 takes the file's own scale."),
                widgets.choice(
                    "axes",
                    files.AXES_CHOICES,
                    tooltip=f"The camera's axes in the file. auto: its format's, or those that fit its travel; {axes}.",
                ),
                widgets.switch(
                    "use_lens", tooltip="Draw the sphere through the file's own lens, in place of the trained one."
                ),
                widgets.switch(
                    "invert", advanced=True, tooltip="Invert every pose, as for an array of world-to-camera matrices."
                ),
                widgets.amount(
                    "stretch",
                    default=1.0,
                    min=0.001,
                    tooltip="Multiplies the times: 2 drives the path at half the speed.",
                ),
                widgets.amount(
                    "speed_kmh", tooltip="The mean speed, for a path with no scale, such as COLMAP's. 0 is not set."
                ),
                widgets.file_format(files.FORMAT_CHOICES),
                widgets.file_columns("time=Clock, x=PosE, y=3"),
                widgets.choice(
                    "time_unit", files.TIME_UNIT_CHOICES, advanced=True, tooltip="The unit of the file's times."
                ),
                widgets.choice(
                    "quaternion_order",
                    files.QUATERNION_ORDER_CHOICES,
                    advanced=True,
                    tooltip="For quaternions whose parts have no names.",
                ),
                widgets.text(
                    "camera", advanced=True, tooltip="Which camera to follow, in a file that holds a rig of several."
                ),
                widgets.text(
                    "take", advanced=True, tooltip="Which animation to play, in a GLB whose camera has several."
                ),
            ],
            outputs=[
                sockets.Ego.Output("ego", tooltip="The path, for MAD Render Ego Sphere or MAD Drive."),
                io.Image.Output("plot", tooltip="The path from above."),
            ],
        )

    @classmethod
    def validate_inputs(cls, file: str | None = None) -> bool | str:
        return folders.validate(file)

    @classmethod
    def fingerprint_inputs(cls, file: str | None = None, **_: Any) -> str:
        return folders.fingerprint(file, beside=files.FILES_READ_TOGETHER)

    @classmethod
    def execute(cls, file: str, use_lens: bool = False, **settings: Any) -> io.NodeOutput:
        """The widgets are `read_path`'s settings."""
        loaded = files.read_path(folders.input_path(file), use_lens=use_lens, **settings)
        loaded.check_rate()
        plot = _plot(str(loaded.path), loaded.path)
        summary = f"Read {len(loaded.path)} poses as {loaded.format}: {loaded.path}."
        return result(loaded.path, plot, notes=[summary, *loaded.notes], preview=plot)


def _sphere_notes(path: EgoPath, target: clip.Clip) -> Iterator[str]:
    yield f"The sphere shows {path.window(0, sphere.pose_times_s(target)[-1])}."
    if path.duration_s > target.duration_s + 1 / target.frame_rate:
        yield f"The path lasts {path.duration_s:.2f} s; the rest of it is not used."
    fov_deg = (path.intrinsics or sphere.TRAINED_CAMERA).fitted(*sphere.CANVAS).fov_deg
    if abs(fov_deg - sphere.TRAINED_CAMERA.fov_deg) > 5:
        yield (
            f"With use_lens on, the sphere is drawn {fov_deg:.0f}° wide. "
            f"The adapter was trained at {sphere.TRAINED_CAMERA.fov_deg:.1f}°."
        )


class RenderEgoSphere(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="MADRenderEgoSphere",
            display_name="MAD Render Ego Sphere",
            category=sockets.MENU_STEER,
            description="Draws the control video that steers the car: a sphere shows turning, and dust shows speed.",
            search_aliases=["ego motion", "camera control", "control video"],
            inputs=[
                sockets.Ego.Input("ego", tooltip="The path, from MAD Route or MAD Load Ego Path."),
                *widgets.clip_shape(clip.POSE_SIZE, optional_rate=True),
            ],
            outputs=[io.Image.Output("control", tooltip="For the forecaster's control. The first frame is white.")],
        )

    @classmethod
    def execute(
        cls, ego: EgoPath, width: int, height: int, length: int, frame_rate: float = clip.FRAME_RATE
    ) -> io.NodeOutput:
        target = clip.Clip.nearest(width, height, length, frame_rate)
        return result(
            batch_of(sphere.render_sphere(ego, target), target.length, target.width, target.height),
            notes=[*_sphere_notes(ego, target), *target.rounding_notes(width, height, length)],
        )


class RouteFromVideo(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="MADRouteFromVideo",
            display_name="MAD Route from Video",
            category=sockets.MENU_STEER,
            description="Finds the route that dash-cam footage drives, to drive another scene the same way.",
            search_aliases=["visual odometry", "ego path", "camera tracking", "drive like this clip", "MapAnything"],
            inputs=[sockets.shot("an unbroken clip that faces forward, with road in view"), *estimator_inputs()],
            outputs=[
                sockets.Ego.Output("ego", tooltip="The camera's path."),
                io.Image.Output("plot", tooltip="The path from above."),
                io.Float.Output(
                    "confidence", tooltip="The share of the video that was followed. It is 1 for the networks."
                ),
            ],
        )

    @classmethod
    def execute(
        cls, shot: Shot, estimator: str, camera: RoadCamera | None = None, geometry: Any = None
    ) -> io.NodeOutput:
        if geometry is None and not shot.is_clip:
            raise MADError("The shot has no clip to follow. Connect a video to MAD Shot.")
        found = estimate(Footage(shot), estimator, camera, geometry)
        plot = _plot(f"driven ({found.estimator})", found.path)
        return result(
            replace(found.path, intrinsics=None),  # so that its sphere is drawn through the trained lens
            plot,
            found.confidence or 1.0,
            notes=[f"{found.path}.", found.method],
            warnings=found.warnings,
            preview=plot,
        )


NODES = [Route, LoadEgoPath, RenderEgoSphere, RouteFromVideo]
