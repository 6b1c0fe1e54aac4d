"""MAD-SVD on a miniature: `prepare`, `train`, and then the same adapter in the real host."""

import re

import pytest
import torch
from safetensors.torch import load_file
from support.footage import run_command, write_drive
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from mad_nodes.diffusion.adapters import read_adapter
from mad_nodes.diffusion.svd import LATENT_SCALE, MODULES, active_cells, host_name
from mad_nodes.errors import MADError
from mad_nodes.pictures.images import fit, to_batch, to_frames
from mad_nodes.shot import Shot
from mad_nodes.tools.data import svd_models
from mad_nodes.tools.data.cache import Cache
from mad_nodes.tools.data.dataset import read_dataset
from mad_nodes.tools.training import svd
from mad_nodes.tools.training.lora import add_lora
from mad_nodes.tools.training.objective import ClipTensors, NoiseDraw
from mad_nodes.video import probe, read_frames

CLIPS = "--backbone=svd", "--miniature", "--size=128x64", "--length=9", "--overlap=0"
SETTINGS = {"rank": 4, "batch_size": 1, "learning_rate": 1e-2, "gradient_checkpointing": False, "workers": 0}

# From diffusers' names to the host's, for the layers that no adapter changes.
HOST_NAMES = {
    "time_pos_embed.linear_1": "time_pos_embed.0",
    "time_pos_embed.linear_2": "time_pos_embed.2",
    "time_embedding.linear_1": "time_embed.0",
    "time_embedding.linear_2": "time_embed.2",
    "add_embedding.linear_1": "label_emb.0.0",
    "add_embedding.linear_2": "label_emb.0.2",
    "conv_in": "input_blocks.0.0",
    "conv_norm_out": "out.0",
    "conv_out": "out.2",
    "mid_block.resnets.0": "middle_block.0",
    "mid_block.resnets.1": "middle_block.2",
    "res_block.norm1": "res_block.in_layers.0",
    "res_block.conv1": "res_block.in_layers.2",
    "res_block.norm2": "res_block.out_layers.0",
    "res_block.conv2": "res_block.out_layers.3",
    "time_emb_proj": "emb_layers.1",
    "conv_shortcut": "skip_connection",
    "spatial_res_block.": "",
    "temporal_res_block": "time_stack",
}


def in_the_host(name):
    for old, new in HOST_NAMES.items():
        name = name.replace(old, new)
    name = re.sub(r"down_blocks.(\d).resnets.(\d)", lambda m: f"input_blocks.{3 * int(m[1]) + int(m[2]) + 1}.0", name)
    name = re.sub(r"up_blocks.(\d).resnets.(\d)", lambda m: f"output_blocks.{3 * int(m[1]) + int(m[2])}.0", name)
    name = re.sub(r"down_blocks.(\d).downsamplers.0.conv", lambda m: f"input_blocks.{3 * int(m[1]) + 3}.0.op", name)
    name = re.sub(
        r"up_blocks.(\d).upsamplers.0", lambda m: f"output_blocks.{3 * int(m[1]) + 2}.{1 + (m[1] != '0')}", name
    )
    return host_name(name)


def train(dataset, out, **settings):
    flags = (f"--set={key}={value}" for key, value in (SETTINGS | settings).items())
    return run_command("train", "svd", "--dataset", dataset, "--out", out, *flags)


@pytest.fixture(scope="module")
def svd_set(tmp_path_factory):
    folder = tmp_path_factory.mktemp("svd")
    for name in ("a", "val"):
        write_drive(folder / "footage" / f"{name}.mp4", 9, frame_rate=10)
        write_drive(folder / "motion" / f"{name}.mp4", 9, seed=1, frame_rate=10)
    flags = "--motion", folder / "motion", "--validation-videos", "val.*"
    run_command("prepare", folder / "footage", "--out", folder / "set", *CLIPS, *flags)
    return folder / "set"


@pytest.fixture(scope="module")
def trained(svd_set):
    out = svd_set.with_name("run")
    train(svd_set, out, role="synthesizer", steps=2, sample_steps=2, learning_rate=0.05)
    return out


@pytest.fixture(scope="module")
def host_models(pack, svd_set):
    """The stock loader knows SVD only at its real width, so the host's own classes are given the miniature's."""
    import comfy.model_detection
    import comfy.model_patcher
    import comfy.sd
    import comfy.supported_models

    folder = svd_set / "miniature" / "svd"
    unet = svd_models.load_part("unet", folder, torch.float32)
    weights = {in_the_host(name): tensor for name, tensor in unet.state_dict().items()}
    config = comfy.supported_models.SVD_img2vid(comfy.model_detection.detect_unet_config(weights, ""))
    config.set_inference_dtype(torch.float32, None)
    model = config.get_model(weights)
    model.diffusion_model.load_state_dict(weights)
    cpu = torch.device("cpu")
    return comfy.model_patcher.ModelPatcher(model, cpu, cpu), DiffusersModels(folder)


class DiffusersModels:
    """The miniature's VAE and CLIP, which the host cannot load at this size, behind the calls that the node makes."""

    latent_channels = 4

    def __init__(self, folder):
        self.tensors = svd_models.load_clip_encoder(folder, torch.float32, torch.device("cpu"))

    def encode(self, images):
        return self.tensors("rgb", list(to_frames(images)), 0)["latent"][0].transpose(0, 1) / LATENT_SCALE

    def encode_image(self, images):
        self.image_embeds = self.tensors("photo", list(to_frames(images)), 0)["embedding"]
        return self


@pytest.mark.lengthy
def test_a_run_gives_an_adapter_a_sample_and_a_test_set(svd_set, trained):
    assert len(read_adapter(trained / "synthesizer.safetensors").updates) == 16 * 2 * len(MODULES)
    assert probe(trained / "samples/000002_1.mp4").width == 3 * 128 + 8
    assert len(list((svd_set / "test_set/poses").glob("*.png"))) == 1
    with pytest.raises(MADError, match="prepared for svd, but the configuration is for ltx"):
        run_command("train", "paper-2b", "--role=forecaster", "--dataset", svd_set, "--out", trained / "other")


@pytest.mark.lengthy
@pytest.mark.parametrize("stage", ["synthesis", pytest.param("forecast", marks=pytest.mark.slow)])
def test_the_host_samples_what_the_trainer_does(pack, svd_set, trained, host_models, stage):
    import comfy.sample
    import comfy.sd

    base, encoders = host_models
    adapter = trained / "synthesizer.safetensors"
    model, _ = comfy.sd.load_lora_for_models(base, None, load_file(adapter), 1, 0)
    assert len(model.patches) == len(read_adapter(adapter).updates)

    def frames(kind):
        return [fit(frame, 128, 64) for frame in read_frames(svd_set.with_name(kind) / "a.mp4")]

    poses = to_batch(frames("motion"), 9)
    given = {"control": poses} if stage == "synthesis" else {"pose_image": poses[:1]}
    shot = Shot(128, 64, 9, 10, photo=frames("footage")[0])
    held, positive, negative, latent = pack.call(
        "MADSVDConditioning", model=model, clip_vision=encoders, vae=encoders, shot=shot, **given
    )
    stock = {"sampler_name": "euler", "scheduler": "karras", "steps": 3, "cfg": 1.0, "seed": 5}
    (sampled,) = pack.call("KSampler", model=held, positive=positive, negative=negative, latent_image=latent, **stock)

    cached = {
        part: Cache(svd_set).read_tensors(entry) for part, entry in read_dataset(svd_set).examples[0].parts.items()
    }
    rgb, motion, photo = (cached[part]["latent"] for part in ("rgb", "motion", "photo"))
    embedding = cached["photo"]["embedding"]
    inputs = (
        ClipTensors(rgb, embedding, 10, control=motion)
        if "control" in given
        else ClipTensors(motion, embedding, 10, photo)
    )
    start_noise = comfy.sample.prepare_noise(latent["samples"], 5).transpose(0, 1)[None]
    theirs = sampled["samples"].transpose(0, 1)[None] * LATENT_SCALE

    def distance(unet):
        ours = svd.generate(lambda batch: svd.predict(unet, batch), inputs, start_noise, 3)
        return float((ours - theirs).norm() / theirs.norm())

    unet = svd_models.load_part("unet", svd_set / "miniature/svd", torch.float32)
    without_adapter = distance(unet)
    add_lora(unet, 4, 0, read_adapter(adapter), svd)
    assert distance(unet) < 2e-3 and without_adapter > 0.1


@pytest.mark.slow
@pytest.mark.parametrize("role", ["forecaster", "synthesizer"])
def test_the_loss_falls(svd_set, tmp_path, role):
    settings = {
        "learning_rate": 3e-3,
        "validate_every": 1,
        "sample_clips": 0,
        "gradient_checkpointing": role == "forecaster",
    }
    train(svd_set, tmp_path, role=role, steps=12, **settings)
    losses = [
        event.value for event in EventAccumulator(str(tmp_path / "tensorboard")).Reload().Scalars("validation_loss")
    ]
    assert len(losses) == 12 and losses == sorted(losses, reverse=True) and losses[-1] < 0.99 * losses[0]


def test_the_target_undoes_the_noise_and_targeted_noise_stays_on_the_skeletons():
    target, control, target_noise, control_noise = torch.randn(4, 1, 4, 3, 2, 2, generator=torch.manual_seed(0))
    frames = torch.zeros(3, 16, 16, 3, dtype=torch.uint8)
    frames[1, 8:, :8] = 255
    inputs = ClipTensors(target, torch.ones(1, 8), 10, control=control, active=active_cells(frames.numpy()))
    batch = svd.make_batch(inputs, NoiseDraw(torch.tensor(0.7), target_noise, 0.3, control_noise, context_seed=1))
    sigma = (4 * batch.timesteps).exp().squeeze()
    noised = batch.tokens[:, 1:, :4].transpose(1, 2) * (1 + sigma**2) ** 0.5
    torch.testing.assert_close(svd.denoised(noised, batch.velocity, sigma), target[:, :, 1:])
    assert torch.equal(batch.tokens[:, 0, :4], target[:, :, 0])
    changed = (batch.tokens[0, :, 4:] * LATENT_SCALE - control[0].transpose(0, 1)).abs().amax(1) > 1e-4
    assert changed.nonzero().tolist() == [[1, 1, 0]]


@pytest.mark.parametrize(
    ("flag", "message"),
    [("--length=33", "up to 25 frames"), ("--size=96x64", "multiples of 64"), ("--checkpoint=nowhere", "has no unet")],
)
def test_what_svd_cannot_take_is_refused(tmp_path, flag, message):
    write_drive(tmp_path / "a.mp4", 9)
    with pytest.raises(MADError, match=message):
        run_command("prepare", tmp_path, "--out", tmp_path / "set", *CLIPS, flag)
