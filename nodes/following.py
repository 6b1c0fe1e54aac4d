"""Following the camera through a shot's footage, for the nodes that find a route and score one."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from comfy_api.latest import io

from ..mad_nodes import clip
from ..mad_nodes.ego import odometry
from ..mad_nodes.ego.odometry.learned import MAP_ANYTHING, MAP_ANYTHING_GB
from ..mad_nodes.geometry.camera import RoadCamera
from ..mad_nodes.pictures.images import Frame, fit
from ..mad_nodes.shot import Shot
from . import sockets
from .host import devices, progress, videos


def estimator_inputs() -> list[io.Input]:
    return [
        io.Combo.Input(
            "estimator",
            options=list(odometry.ESTIMATORS),
            tooltip="The built-in one needs no weights. MapAnything, which the paper uses, is a separate install.",
        ),
        sockets.camera(
            tooltip="From MAD Camera. Distances scale with its height. Without it: 1.3 m, and the shot's lens."
        ),
        sockets.DA3Geometry.Input(
            "geometry",
            optional=True,
            tooltip="Depth Anything 3's multiview result for the whole shot, used in place of the estimator.",
        ),
    ]


@dataclass(frozen=True)
class Footage:
    """A VIDEO or an IMAGE batch that was made from the shot, or else the shot's own clip."""

    shot: Shot
    video: Any = None

    @property
    def own_rate(self) -> float:
        if self.video is None:
            return self.shot.at_source_rate().frame_rate
        return videos.source_rate(self.video, self.shot.frame_rate)

    def frames(self, *, at_own_rate: bool = False) -> Iterator[Frame]:
        """At the shot's size, and at its rate or at `own_rate`."""
        shot = self.shot
        if self.video is None:
            return (shot.at_source_rate() if at_own_rate else shot).frames()
        rate = self.own_rate if at_own_rate else shot.frame_rate
        frames = videos.frames_of(self.video, rate, 0.0, shot.duration_s, shot.frame_rate)
        return (fit(frame, *shot.size) for frame in itertools.islice(frames, clip.frames_in(shot.duration_s, rate)))


def estimate(footage: Footage, estimator: str, camera: RoadCamera | None, geometry: Any) -> odometry.Estimate:
    from ..mad_nodes.scene.camera_fit import default_camera

    shot = footage.shot
    camera = camera or default_camera(shot)
    if geometry is not None:
        return odometry.from_geometry(geometry, shot.duration_s, camera.height_m)
    device = devices.with_room_for(MAP_ANYTHING_GB) if estimator == MAP_ANYTHING else "cpu"
    loaded = odometry.load_estimator(estimator, device, progress.check_cancel)
    # Retiming drops frames unevenly, which the odometry would take for changes of speed.
    frames = progress.tracked(footage.frames(at_own_rate=True), clip.frames_in(shot.duration_s, footage.own_rate))
    return odometry.estimate_frames(frames, footage.own_rate, loaded, camera)
