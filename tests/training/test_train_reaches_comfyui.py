"""From footage, through both commands, to a running ComfyUI."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
from safetensors import safe_open
from safetensors.torch import load_file, save_file
from support.footage import run_command
from support.ltx import error
from support.pose_models import write_random_pose_models
from support.reference import REFERENCE

from mad_nodes.boxes import BoxStyle, render_boxes
from mad_nodes.clip import Clip
from mad_nodes.ego.files import save_path
from mad_nodes.pictures.images import write_image
from mad_nodes.scene import Actor, Scene, play_scene
from mad_nodes.shot import Shot
from mad_nodes.tools.cli import main
from mad_nodes.tools.data.dataset import read_dataset
from mad_nodes.tools.graphs import Graph
from mad_nodes.tools.runner.miniature import write_checkpoint
from mad_nodes.video import read_frames, write_video

CLIP = Clip(64, 64, 17)
TURNS, CAPTION, BASE = ("left", "right"), "A road", "learnable.safetensors"
QUICK = [
    "--set=precision=fp32",
    "--set=workers=0",
    "--set=gradient_checkpointing=false",
    "--set=warmup_steps=10",
    "--set=sample_clips=0",
]


def write_learnable_miniature(path):
    """The miniature at twice the width, with what pretraining would have given it and no adapter can.

    It hands its input's noise back at every timestep, has room beside that noise, and has latents of unit size.
    """
    write_checkpoint(path, heads=8)
    with safe_open(path, "pt") as file:
        tensors, metadata = {name: each.clone() for name, each in load_file(path).items()}, file.metadata()
    model = "model.diffusion_model"
    tensors[f"{model}.proj_out.weight"] = 1.2 * tensors[f"{model}.patchify_proj.weight"].T.contiguous()
    for part in ("weight", "bias"):
        tensors[f"{model}.adaln_single.emb.timestep_embedder.linear_2.{part}"] /= 10
    tensors[f"{model}.adaln_single.linear.weight"] *= 10
    tensors["vae.per_channel_statistics.std-of-means"] /= 2
    save_file(tensors, path, metadata)


def stage_turn(side, folder, inputs):
    """Between two trucks, drawn as a segmentation map, since the random VAE hardly sees thin lines."""
    trucks = tuple(Actor(name=f"truck {x}", kind="truck", position_m=(x, 7)) for x in (-2.2, 2.2))
    scene = Scene(route=f"15 km/h; at 0 s turn {side} 45° over 1 s", actors=trucks, lanes=())
    staged = play_scene(scene, Shot(CLIP.width, CLIP.height, CLIP.length))
    boxes = render_boxes(replace(staged.tracks, style=BoxStyle("filled", timing="smooth")), CLIP)
    frames = [np.where(frame.any(axis=2, keepdims=True), frame, np.uint8(128)) for frame in boxes]
    for kind in ("footage", "maps"):
        write_video(folder / kind / f"{side}.mp4", frames, 24, lossless=True)
    for place in (folder / "footage", inputs):
        save_path(place / f"{side}.json", staged.ego, overwrite=True)
    return frames[0]


def forecast(server, side, saved):
    graph, clip = Graph(), {"width": CLIP.width, "height": CLIP.height, "length": CLIP.length}
    base = graph.add("CheckpointLoaderSimple", ckpt_name=BASE)
    text = graph.add("CLIPTextEncode", clip=graph.add("CLIPLoader", type="ltxv"), text=CAPTION)
    photo = graph.add("LoadImage", image="turns.png")
    latent = graph.add(
        "MADForecastSampler",
        model=graph.add("MADLoadAdapter", model=base, lora_name="turns.safetensors"),
        control=graph.add("MADRenderEgoSphere", ego=graph.add("MADLoadEgoPath", file=f"{side}.json"), **clip),
        **{"vae": base[2], "positive": text, "negative": text, "image": photo, "pose_image": photo},
        **{"steps": 20, "cfg": 1.0, **clip},
    )
    graph.add("SaveTensor", path=str(saved), latent=latent)
    server.run(graph.api)
    return load_file(saved)["tensor"]


@pytest.mark.slow
def test_the_conditional_forecaster_learns_to_follow_its_control(server, tmp_path):
    left, right = (stage_turn(side, tmp_path, server.input) for side in TURNS)
    assert (left == right).all()
    write_image(server.input / "turns.png", left)
    models, dataset = server.input.parent / "models", tmp_path / "set"
    write_learnable_miniature(checkpoint := models / "checkpoints" / BASE)

    clips = "--size=64x64", "--length=17", "--validation-share=0", "--caption", CAPTION, "--checkpoint", checkpoint
    maps = "--motion", tmp_path / "maps", "--representation=segmentation"
    run_command("prepare", tmp_path / "footage", "--out", dataset, "--miniature", *clips, *maps)
    settings = "rank=16", "steps=700", "learning_rate=5e-3", "micro_batch_size=4"
    flags = "--role=conditional", "--dataset", dataset, "--out", tmp_path / "run", "--checkpoint", checkpoint
    changes = (f"--set={each}" for each in settings)
    outcome = run_command("train", "single-24gb", *flags, *changes, *QUICK)
    shutil.copy(outcome["adapter"], models / "loras" / "turns.safetensors")

    truths = [load_file(dataset / each.parts["motion"])["latent"][:, :, 1:] for each in read_dataset(dataset).examples]
    for index, side in enumerate(TURNS):
        made = forecast(server, side, tmp_path / f"{side}.safetensors")[:, :, 1:]
        own, other = error(made, truths[index]), error(made, truths[1 - index])
        print(f"{side}: {own:.3f} from its own clip, {other:.3f} from the other; they are {error(*truths):.3f} apart")
        assert own < 0.75 * other


@pytest.fixture
def footage():
    return REFERENCE / "footage"


@pytest.mark.lengthy
@pytest.mark.reference
def test_real_footage_goes_from_prepare_through_train_to_generate(server, footage, tmp_path):
    write_random_pose_models(tmp_path / "pose")
    clips = "--size=192x128", "--length=17", "--overlap=0", "--max-clips", 2, 1, "--pose-models", tmp_path / "pose"
    report = run_command("prepare", footage, "--out", tmp_path / "set", "--miniature", *clips)
    assert [counts["videos"] for counts in report["splits"].values()] == [1, 1]

    adapters = []
    for role in ("forecaster", "synthesizer"):
        flags = "--role", role, "--dataset", tmp_path / "set", "--out", tmp_path / role, "--steps=2", "--set=rank=4"
        outcome = run_command("train", "single-24gb", *flags, *QUICK)
        assert outcome["validation_loss"] > 0
        shutil.copy(outcome["adapter"], server.input.parent / "models" / "loras" / f"own_{role}.safetensors")
        adapters.append(f"--{role}=own_{role}.safetensors")

    photo, out = str(next(footage.glob("*.jpg"))), tmp_path / "videos"
    small = "--size=192x128", "--pose-size=192x128", "--seconds=0.67", "--steps=2"
    assert main(["generate", photo, f"--server={server.url}", f"--out={out}", *small, *adapters]) == 0
    assert [frame.shape for frame in read_frames(next(out.glob("*_rgb.mp4")))] == [(128, 192, 3)] * 17


@pytest.mark.reference
@pytest.mark.slow
def test_the_defaults_report_the_short_video_and_the_empty_split(footage, tmp_path):
    report = run_command("prepare", footage, "--out", tmp_path, "--miniature")
    assert [reason[:9] for reason in report["skipped"].values()] == ["Too short"]
    assert report["splits"]["training"]["clips"] == 1 and "validation split is empty" in report["warnings"][0]
