"""The pieces that every shipped graph is made of."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from ...formats.api_graph import ShotOutput
from ...runtime.catalogue import DISTILLED_LORA
from .graph import Graph, Link
from .settings import GraphSettings

POSE_VIDEO = "Pose video"
RGB_VIDEO = "RGB video"

# MAD Drive's widget for each stage's adapter.
ADAPTER_WIDGETS = {"forecaster": "forecaster", "conditional": "conditional_forecaster", "synthesizer": "synthesizer"}


def _prefix_for(title: str) -> str:
    return f"mad/{title.split()[0].lower()}"


class ShotLinks:
    """MAD Shot's outputs by name. The two clips are the inputs of a node that has its own size, length and rate."""

    def __init__(self, node: Link) -> None:
        self.photo = node[ShotOutput.PHOTO]
        self.shot = node[ShotOutput.SHOT]
        self.frame_rate = node[ShotOutput.FRAME_RATE]
        self.pose_size = {"width": node[ShotOutput.POSE_WIDTH], "height": node[ShotOutput.POSE_HEIGHT]}
        self.pose_clip = self.pose_size | {"length": node[ShotOutput.LENGTH], "frame_rate": self.frame_rate}
        self.rgb_clip = self.pose_clip | {"width": node[ShotOutput.WIDTH], "height": node[ShotOutput.HEIGHT]}


@dataclass
class GraphBuilder:
    """Each method adds nodes to the current group of `graph`, and returns the output that matters."""

    settings: GraphSettings = field(default_factory=GraphSettings)
    graph: Graph = field(default_factory=Graph)
    _seen: dict[str, Any] = field(default_factory=dict)

    @cached_property
    def base(self) -> Link:
        return self.graph.add("CheckpointLoaderSimple", ckpt_name=self.settings.models.base)

    @cached_property
    def model(self) -> Link:
        """What the adapters are applied to."""
        if not self.settings.models.needs_distilled_lora:
            return self.base
        return self.graph.add("LoraLoaderModelOnly", model=self.base, lora_name=DISTILLED_LORA, strength_model=1.0)

    @property
    def vae(self) -> Link:
        return self.base[2]

    @cached_property
    def _text_encoder(self) -> Link:
        return self.graph.add("CLIPLoader", clip_name=self.settings.models.text_encoder, type="ltxv")

    def prompts(self, caption: str, **seen: Link) -> dict[str, Link]:
        negative = self.settings.negative
        node = self.graph.add("MADPrompts", clip=self._text_encoder, caption=caption, negative=negative, **seen)
        return {"positive": node[0], "negative": node[1]}

    @cached_property
    def vae_and_prompts(self) -> dict[str, Link]:
        return {"vae": self.vae} | self.prompts(self.settings.prompt, **self._seen)

    @property
    def sampling(self) -> dict[str, Any]:
        settings = self.settings
        return {"seed": settings.seed, "steps": settings.steps, "cfg": settings.cfg, "preset": settings.preset}

    def models(self, shot: ShotLinks | None = None, poses: Link | None = None) -> None:
        """A group with the base and the prompts. With a `shot`, MAD Prompts writes a caption until one is typed."""
        self.graph.group("Models and caption")
        self._seen = {"shot": shot and shot.shot, "poses": poses}
        _ = self.vae_and_prompts, self.model

    def adapter(self, stage: str) -> Link:
        title = "Synthesizer" if stage == "synthesizer" else "Forecaster"
        return self.graph.add("MADLoadAdapter", title, model=self.model, lora_name=self.settings.models.adapter(stage))

    def photo(self, name: str, title: str = "Photo") -> Link:
        return self.graph.add("LoadImage", title, image=name)

    def shot(self, source: Link | None = None, **widgets: Any) -> ShotLinks:
        width, height = self.settings.rgb_size
        widgets = {"width": width, "height": height, "length": self.settings.length} | widgets
        return ShotLinks(self.graph.add("MADPrepareClip", video=source, **widgets))

    def pose_models(self) -> Link:
        return self.graph.add("MADLoadPoseModels", **self.settings.models.pose_models)

    def poses(self, shot: ShotLinks, models: Link | None = None) -> Link:
        return self.graph.add("MADExtractPoses", models=models, images=shot.shot, frame_rate=shot.frame_rate)

    def drawn(self, poses: Link, shot: ShotLinks) -> Link:
        return self.graph.add("MADRenderPoses", poses=poses, **shot.pose_size)

    def stage_inputs(self, model: Link, shot: ShotLinks) -> dict[str, Link]:
        """What every sampler and conditioning node takes, but for its size."""
        return self.vae_and_prompts | {"model": model, "image": shot.photo}

    def forecast(
        self,
        model: Link,
        shot: ShotLinks,
        pose_image: Link,
        control: Link | None = None,
        node: str = "MADForecastSampler",
    ) -> Link:
        inputs = self.stage_inputs(model, shot) | shot.pose_clip | self.sampling
        return self.graph.add(node, **inputs, pose_image=pose_image, control=control)

    def synthesis(self, model: Link, shot: ShotLinks, pose_latent: Link) -> Link:
        inputs = self.stage_inputs(model, shot) | shot.rgb_clip | self.sampling
        return self.graph.add("MADSynthesisSampler", **inputs, pose_latent=pose_latent)

    def encoded(self, frames: Link) -> Link:
        return self.graph.add("VAEEncode", pixels=frames, vae=self.vae)

    def decoded(self, latent: Link) -> Link:
        """The frames. The second output is their video."""
        return self.graph.add("MADDecode", vae=self.vae, latent=latent)

    def drive(self, shot: ShotLinks, stages: tuple[str, ...], group: str = "Drive", /, **motion: Any) -> Link:
        """MAD Drive, with the adapters of `stages` named. Its second output is the pose video."""
        self.graph.group(group)
        inputs = self.vae_and_prompts | self.sampling | motion
        inputs |= {ADAPTER_WIDGETS[stage]: self.settings.models.adapter(stage) for stage in stages}
        if self.settings.pose_size:
            width, height = self.settings.pose_size
            inputs["pose_width"] = self.graph.add("PrimitiveInt", "Pose width", value=width)
            inputs["pose_height"] = self.graph.add("PrimitiveInt", "Pose height", value=height)
        return self.graph.add("MADDrive", shot=shot.shot, model=self.model, **inputs)

    def save_video(self, video: Link, title: str) -> None:
        self.graph.add("SaveVideo", title, video=video, filename_prefix=_prefix_for(title))

    def save_rgb(self, video: Link, shot: ShotLinks, title: str = RGB_VIDEO) -> None:
        """At the delivered size, if there is one."""
        if self.settings.delivered_size is None:
            self.save_video(video, title)
            return
        add = self.graph.add
        self.graph.group(f"Deliver: {title}")
        frames = add("GetVideoComponents", video=video)
        if self.settings.upscaler:
            upscaler = add("UpscaleModelLoader", model_name=self.settings.upscaler)
            frames = add("ImageUpscaleWithModel", upscale_model=upscaler, image=frames)
        width, height = self.settings.delivered_size
        scaling = {"upscale_method": "lanczos", "width": width, "height": height, "crop": "center"}
        scaled = add("ImageScale", "Delivered size", image=frames, **scaling)
        add("MADSave", title, value=scaled, shot=shot.shot, source=video, filename_prefix=_prefix_for(title))

    def save_decoded(self, latent: Link, title: str) -> Link:
        """Returns the frames."""
        frames = self.decoded(latent)
        self.save_video(frames[1], title)
        return frames

    def save_frames(self, frames: Link, shot: ShotLinks, title: str) -> None:
        """The stock Create Video would leave the colours untagged."""
        self.graph.add("MADSave", title, value=frames, shot=shot.shot, filename_prefix=_prefix_for(title))
