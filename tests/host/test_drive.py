"""MAD Drive."""

import importlib
import os
import shutil
import time
from dataclasses import replace

import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file
from support.ltx import picture
from support.scenes import actor, written
from support.servers import miniature_server

from mad_nodes import video
from mad_nodes.boxes import keyframes
from mad_nodes.ego import EgoPath
from mad_nodes.ego.generated import generated_fov_deg
from mad_nodes.ego.route import route_path
from mad_nodes.errors import MADError
from mad_nodes.formats.sound import Sound
from mad_nodes.pictures.images import fit, to_batch, to_frame, to_frames
from mad_nodes.runtime import catalogue
from mad_nodes.shot import Shot
from mad_nodes.tools.graphs.builder import GraphBuilder
from mad_nodes.tools.graphs.settings import GraphSettings
from mad_nodes.tools.runner import miniature

ROUTE = route_path("30 km/h; turn left 20° over 1 s")


def shot_of(length=17, size=(128, 64), frame_rate=24.0):
    return Shot(*size, length, frame_rate).with_photo(to_frame(picture(1, width=128)[0]))


def drive_inputs(mini, **changes):
    inputs = {"model": mini.base, "vae": mini.vae, "positive": mini.positive, "negative": mini.negative}
    return inputs | {"shot": shot_of(), "pose_image": picture(2), "segment_length": 17, "steps": 2} | changes


def exact(batch):
    return np.stack(list(to_frames(batch)))


def drive(pack, mini, **changes):
    """The frames of each video that it gives."""
    outputs = pack.call("MADDrive", **drive_inputs(mini, **changes))
    return [exact(each.get_components().images) for each in outputs[:3] if hasattr(each, "get_components")]


class StoredDrive:
    """Gives the node a graph, as a server does. It knows its models by that, and so can find their stored stages."""

    def __init__(self, pack, mini, name):
        self.pack = pack
        self.mini = mini
        self.graph = importlib.import_module("comfy_execution.graph").DynamicPrompt({"1": {"inputs": {"model": name}}})

    def run(self, base=None, **changes):
        """The node's notes, and how many times each size of video was sampled."""
        hidden = importlib.import_module("comfy_api.latest").io.Hidden
        node = self.pack.ours["MADDrive"].PREPARE_CLASS_CLONE(
            {"hidden_inputs": {hidden.dynprompt: self.graph, hidden.unique_id: "1"}}
        )
        widths = []
        model = (base or self.mini.base).clone()
        model.set_model_unet_function_wrapper(
            lambda run, given: (
                widths.append(given["input"].shape[-1]) or run(given["input"], given["timestep"], **given["c"])
            )
        )
        with torch.inference_mode():
            output = node.EXECUTE_NORMALIZED(**drive_inputs(self.mini, model=model, steps=1, cfg=1.0, **changes))
        return " ".join(output.ui["text"]), {"forecast": widths.count(3), "synthesis": widths.count(4)}


@pytest.fixture
def stored(pack, mini, request):
    return StoredDrive(pack, mini, request.node.name)


def test_its_frames_are_those_of_the_two_samplers_chained(pack, mini):
    rgb, poses = drive(pack, mini, shot=shot_of(38))
    assert (rgb.shape, poses.shape) == ((38, 64, 128, 3), (38, 64, 96, 3))
    start = {"image": picture(1, width=128), "pose_image": picture(2)}
    for index, (kept, place) in enumerate([(slice(0, 17), slice(0, 17)), (slice(1, 17), slice(17, 33))]):
        options = {"steps": 2, "seed": 42 + index}
        pose = mini.decode(mini.forecast(**start, **options))
        (latent,) = pack.call("VAEEncode", vae=mini.vae, pixels=pose)
        look = mini.decode(mini.synthesis(image=start["image"], pose_latent=latent, **options))
        np.testing.assert_array_equal(poses[place], exact(pose[kept]))
        np.testing.assert_array_equal(rgb[place], exact(look[kept]))
        start = {"image": look[-1:], "pose_image": pose[-1:]}


def test_a_route_takes_the_conditional_forecaster_and_gives_its_control(pack, mini):
    _, poses, control = drive(pack, mini, ego=ROUTE)
    (sphere,) = pack.call("MADRenderEgoSphere", ego=ROUTE, width=96, height=64, length=17)
    np.testing.assert_array_equal(control, exact(sphere))
    forecast = mini.forecast(image=picture(1, width=128), control=sphere, steps=2)
    np.testing.assert_array_equal(poses, exact(mini.decode(forecast)))


@pytest.mark.parametrize(("size", "pose_size"), [((160, 96), (128, 64)), ((96, 160), (64, 128))])
def test_the_files_have_the_shots_size_length_rate_and_lens(pack, mini, size, pose_size):
    shot = shot_of(12, size, frame_rate=12.0)
    output = pack.run("MADDrive", **drive_inputs(mini, shot=shot, ego=ROUTE, steps=1, segment_length=9))
    for made, wanted in zip(output.args, (size, pose_size, pose_size, size), strict=True):
        info = video.probe(made.get_stream_source())
        assert ((info.width, info.height), info.frame_rate, round(info.duration_s, 3)) == (wanted, 12, 1)
    assert generated_fov_deg(video.tags(output[0].get_stream_source())) == pytest.approx(shot.fov_deg, abs=0.01)
    assert video.probe(pack.base / "temp" / output.ui["images"][0]["filename"]).width == 2 * pose_size[0] + 4


def test_a_scene_with_a_lens_of_its_own_gives_the_video_that_lens(pack, mini):
    shot = shot_of(9)
    *_, scene = pack.call("MADStageScene", scene=written(camera={"fov_deg": 80}), shot=shot)
    output = pack.run("MADDrive", **drive_inputs(mini, shot=shot, pose_image=None, scene=scene, steps=1))
    assert generated_fov_deg(video.tags(output[0].get_stream_source())) == 80


def test_a_prompt_changes_from_its_segment_on(pack, mini):
    *_, prompts = pack.call("MADPrompts", clip=pack.call("CLIPLoader")[0], caption="snow", segment=2)
    plain = drive(pack, mini, shot=shot_of(25))[0]
    changed = drive(pack, mini, shot=shot_of(25), prompts=prompts)[0]
    np.testing.assert_array_equal(plain[:17], changed[:17])
    assert not np.array_equal(plain[17:], changed[17:])


def test_a_scene_or_a_clips_poses_take_the_forecasters_place(pack, mini):
    shot = shot_of(20)
    poses, *_, scene = pack.call("MADStageScene", shot=shot)
    wanted = exact(pack.call("MADRenderPoses", poses=poses, width=96, height=64)[0])
    assert wanted.any()
    for motion in ({"scene": scene}, {"poses": poses}):
        rgb, drawn = drive(pack, mini, shot=shot, pose_image=None, forecaster="absent", colour_match=1.0, **motion)
        assert len(rgb) == 20
        np.testing.assert_array_equal(drawn, wanted)


def test_a_scene_plays_as_staged_whatever_poses_are_connected(pack, mini):
    shot = shot_of(9)
    found = pack.call("MADStageScene", scene=written(actor("car", 0, 12)), shot=shot)[0].part(0, 1)
    for staged_with, is_warned in [(None, True), (replace(found, frames=((),)), False)]:
        shown, *_, scene = pack.call("MADStageScene", shot=shot, poses=staged_with)
        output = pack.run("MADDrive", **drive_inputs(mini, shot=shot, pose_image=None, scene=scene, poses=found))
        wanted = pack.call("MADRenderPoses", poses=shown, width=96, height=64)[0]
        np.testing.assert_array_equal(exact(output[1].get_components().images), exact(wanted))
        assert ("without the photo's road users" in str(output.ui)) == is_warned


def test_a_photos_poses_are_drawn_as_the_pose_picture(pack, mini):
    poses = pack.call("MADStageScene", shot=shot_of())[0].part(0, 1)
    drawn = pack.call("MADRenderPoses", poses=poses, width=96, height=64)[0]
    np.testing.assert_array_equal(
        drive(pack, mini, poses=poses, pose_image=None)[0], drive(pack, mini, pose_image=drawn)[0]
    )


def test_boxes_may_end_before_the_drive_does(pack, mini):
    tracks = pack.call("MADDrawBoxes", keyframes=keyframes.EXAMPLE)[0].window(0, 0.25)
    output = pack.run("MADDrive", **drive_inputs(mini, shot=shot_of(25), tracks=tracks, steps=1))
    assert "boxes end at 0.2 s" in output.ui["warnings"][0]
    control = output[2].get_components().images
    assert control[0].any()
    assert not control[10:].any()


def test_a_model_keeps_its_own_adapter_and_auto_matches_the_forecaster(pack, mini):
    forecaster = mini.model("forecaster", representation="hdmap")
    names = {stage: catalogue.adapter_name(stage, representation="hdmap") for stage in ("forecaster", "synthesizer")}
    by_socket = drive(pack, mini, model=forecaster, synthesizer_model=mini.base)[0]
    np.testing.assert_array_equal(by_socket, drive(pack, mini, **names)[0])
    assert not np.array_equal(by_socket, drive(pack, mini)[0])


def test_what_would_give_a_wrong_video_is_refused_before_any_sampling(pack, mini):
    poses, tracks, ego, *_, scene = pack.call("MADStageScene", shot=shot_of())
    short_path = EgoPath([0, 0.7], ego.at([0, 0.7]))
    road = np.broadcast_to(np.linspace(60, 180, 96)[:, None], (64, 96, 3)).astype(np.uint8)
    off_centre = Shot(64, 64, 17, crop_position=0.0).with_photo(road)
    skeletons = pack.call("MADRenderPoses", poses=poses)[0]
    for changes, message in [
        ({"shot": shot_of(49), "ego": short_path}, r"`ego` lasts 0\.70 s, but the drive lasts 2\.00 s"),
        ({"shot": shot_of(49), "poses": poses, "pose_image": None}, "`poses` lasts"),
        ({"ego": ego, "tracks": tracks}, "one control at a time"),
        ({"scene": scene, "ego": ego, "pose_image": None}, "would be ignored"),
        ({"poses": poses, "ego": ego, "pose_image": None}, "no forecast"),
        ({"scene": scene}, "Keep one"),
        ({"pose_image": None}, "Connect the photo's skeletons"),
        ({"pose_image": to_batch([road], 1)}, "looks like a photo"),
        ({"shot": Shot()}, "no picture"),
        ({"shot": off_centre, "tracks": tracks}, "shot's crop"),
        ({"pose_width": 64, "pose_height": 128}, "another shape"),
        ({"synthesizer": catalogue.adapter_name("synthesizer", representation="hdmap")}, "makes a pose video"),
        ({"synthesizer": catalogue.adapter_name("forecaster")}, "swapped"),
        ({"forecaster": catalogue.adapter_name("conditional")}, "has none"),
        ({"synthesizer": catalogue.adapter_name("synthesizer", "13B")}, "Download it from https://huggingface.co"),
        ({"pose_image": None, "pose_video": to_batch([road] * 17, 17)}, "looks like real footage"),
        ({"first_frame": skeletons}, "`first_frame` is skeletons on black"),
        ({"colour_match": float("nan")}, "`colour_match` is nan"),
    ]:
        with pytest.raises(MADError, match=message):
            drive(pack, mini, positive=None, **changes)  # a sampler could not start on this


def test_poses_of_another_photo_are_refused(pack, mini):
    shot = shot_of(9)
    other = Shot(128, 64, 9).with_photo(to_frame(picture(7, width=128)[0]))
    poses = pack.call("MADStageScene", shot=shot)[0].part(0, 1)
    for mark in ({"thumbnail": fit(shot.photo, 64, 32)}, {"photo_id": shot.photo_id}):
        found = {"poses": replace(poses, **mark), "pose_image": None, "steps": 1}
        assert len(drive(pack, mini, shot=shot, **found)[0]) == 9
        with pytest.raises(MADError, match="found in another picture"):
            drive(pack, mini, shot=other, **found)


def test_one_text_for_both_prompts_is_refused_unless_there_is_no_guidance(pack, mini):
    with pytest.raises(MADError, match="are the same text"):
        drive(pack, mini, negative=mini.positive)
    assert len(drive(pack, mini, negative=mini.positive, cfg=1.0, steps=1)[0]) == 17


def test_only_the_stages_that_a_change_touches_are_sampled(pack, stored):
    assert stored.run()[1] == {"forecast": 1, "synthesis": 1}
    notes, sampled = stored.run()
    assert sampled == {"forecast": 0, "synthesis": 0}
    assert "2 of 2 stages came from an earlier run" in notes
    assert stored.run(variation=1)[1] == {"forecast": 0, "synthesis": 1}
    assert stored.run(colour_match=1.0)[1] == {"forecast": 0, "synthesis": 0}
    assert stored.run(shot=shot_of(33))[1] == {"forecast": 1, "synthesis": 1}
    assert stored.run(shot=shot_of(33), colour_match=1.0)[1] == {"forecast": 1, "synthesis": 1}
    assert stored.run(pose_image=picture(5))[1] == {"forecast": 1, "synthesis": 1}
    assert stored.run(context_noise=0.1)[1] == {"forecast": 1, "synthesis": 1}


def test_adapters_of_one_name_size_and_time_are_told_apart_by_their_weights(pack, stored):
    paths = [pack.models / "loras" / run / "synthesizer.safetensors" for run in ("runA", "runB", "copy")]
    tensors = load_file(pack.models / "loras" / catalogue.adapter_name("synthesizer"))

    def write(path, last_value):
        path.parent.mkdir(exist_ok=True)
        next(iter(tensors.values()))[-1, -1] = last_value
        save_file(tensors, path)
        os.utime(path, (1, 1))

    for path, last_value in zip(paths, (0.0, 1.0, 0.0), strict=True):
        write(path, last_value)
    names = [f"{path.parent.name}/{path.name}" for path in paths]
    assert [stored.run(synthesizer=name)[1]["synthesis"] for name in names] == [1, 1, 0]
    write(paths[0], 2.0)
    assert stored.run(synthesizer=names[0])[1] == {"forecast": 0, "synthesis": 1}


def test_stages_are_reused_only_on_the_weights_dtype_and_attention_that_made_them(pack, stored, monkeypatch):
    path = pack.models / "diffusion_models" / "replaced.safetensors"
    miniature.write_checkpoint(path)

    def loaded(weight_dtype="default"):
        return pack.call("UNETLoader", unet_name=path.name, weight_dtype=weight_dtype)[0]

    def sampled(base):
        return sum(stored.run(base)[1].values())

    old = loaded()
    assert [sampled(base) for base in (old, loaded(), loaded("fp8_e4m3fn"))] == [2, 0, 2]
    path.unlink()
    miniature.write_checkpoint(path, layers=3)
    assert [sampled(base) for base in (old, loaded())] == [0, 2]
    monkeypatch.setattr(importlib.import_module("comfy.cli_args").args, "force_upcast_attention", True)
    assert sampled(old) == 2


def test_a_stock_lora_counts_by_what_the_host_holds_of_it(pack, mini, stored):
    key = "diffusion_model.transformer_blocks.0.attn1.to_v"
    path = pack.models / "loras" / "replaced_style.safetensors"
    models = []
    for gain in (1.0, 2.0):
        path.unlink(missing_ok=True)
        save_file({f"{key}.lora_A.weight": gain * torch.eye(4, 128), f"{key}.lora_B.weight": torch.eye(128, 4)}, path)
        models += pack.call("LoraLoaderModelOnly", model=mini.base, lora_name=path.name)
    assert [sum(stored.run(base)[1].values()) for base in (*models, models[0])] == [2, 2, 0]


def test_the_server_tells_a_batch_what_its_files_hold(each_server):
    path = each_server.base / "models/loras/asked_forecaster.safetensors"

    def asked():
        return each_server.post("mad/origin", json={"files": [path.name, "absent.safetensors"]}).json()

    miniature.write_random_adapter(path)
    before = asked()
    assert before["files"]["absent.safetensors"] is None
    assert before["runtime"]["attention"] == "attention_pytorch"
    path.touch()
    assert asked() == before
    path.write_bytes(path.read_bytes()[:-4] + bytes(4))
    assert asked()["files"][path.name] != before["files"][path.name]
    path.unlink()


def test_segments_are_written_only_in_the_hosts_temp_folder(pack, mini):
    model = mini.base.clone()
    parts = set()

    def look(run, given):
        parts.update((pack.base / "temp").glob("*/pose/*.mp4"))
        return run(given["input"], given["timestep"], **given["c"])

    model.set_model_unet_function_wrapper(look)
    drive(pack, mini, model=model, steps=1)
    assert parts
    assert not any(part.exists() for part in parts)


def test_the_hosts_buffers_are_released_after_each_stage(pack, mini):
    """The call that empties these also frees the adapter that dynamic VRAM pinned, which needs a GPU to see."""
    buffers = importlib.import_module("comfy.model_management").STREAM_CAST_BUFFERS
    model = mini.base.clone()
    held = []

    def hold(run, given):
        held.append(len(buffers))
        buffers[None] = torch.zeros(1)
        return run(given["input"], given["timestep"], **given["c"])

    model.set_model_unet_function_wrapper(hold)
    drive(pack, mini, model=model, shot=shot_of(33), steps=1, cfg=1.0)
    assert held == [0, 0, 0, 0]


def test_a_damaged_stage_is_made_again_and_old_segments_stay(pack, stored):
    old_segment = pack.output / "mad/segments/0123_rgb.mp4"
    video.write_video(old_segment, to_frames(picture(0, 2)), 24)
    before = set(pack.output.glob("mad/stages/1/*.safetensors"))
    stored.run()
    largest = max(set(pack.output.glob("mad/stages/1/*.safetensors")) - before, key=lambda path: path.stat().st_size)
    largest.write_bytes(largest.read_bytes()[:-100])
    notes, sampled = stored.run()
    assert sampled == {"forecast": 0, "synthesis": 1}
    assert "damaged, and were made again: 1" in notes
    assert old_segment.exists()


def test_one_bar_covers_the_drive_and_a_cancel_says_what_was_kept(stored, caplog):
    utils = importlib.import_module("comfy.utils")
    management = importlib.import_module("comfy.model_management")
    shares = []

    def cancel_halfway(value, total, *_, **__):
        shares.append(value / total)
        if value == total // 2:
            management.interrupt_current_processing()

    utils.set_progress_bar_global_hook(cancel_halfway)
    throttle = utils.PROGRESS_THROTTLE_MIN_INTERVAL
    utils.PROGRESS_THROTTLE_MIN_INTERVAL = 0
    try:
        with caplog.at_level("INFO"), pytest.raises(management.InterruptProcessingException):
            stored.run(shot=shot_of(33))
    finally:
        utils.PROGRESS_THROTTLE_MIN_INTERVAL = throttle
        utils.set_progress_bar_global_hook(None)
        management.interrupt_current_processing(False)
    assert shares == pytest.approx([1 / 12, 1 / 2])
    assert "Segment 1 of 2" in caplog.text
    assert "2 of 4 stages are kept" in caplog.text
    assert stored.run(shot=shot_of(33))[1] == {"forecast": 1, "synthesis": 1}


def long_graph(length):
    build = GraphBuilder(GraphSettings(rgb_size=(128, 64), steps=2, length=length))
    photo = build.graph.add("EmptyImage", width=64, height=64, color=0x808080)
    build.save_video(build.drive(build.shot(photo), (), pose_image=photo, segment_length=9), "RGB video")
    return build.graph


def run(server, graph):
    *_, made, saved = (shown for _, shown in sorted(server.run(graph).items(), key=lambda item: int(item[0])))
    return np.stack(list(video.read_frames(server.output / "mad" / saved["images"][0]["filename"]))), made["text"]


@pytest.mark.slow
def test_a_killed_drive_goes_on(server, tmp_path):
    with miniature_server(tmp_path) as doomed:
        doomed.queue(long_graph(161))
        while len(list(doomed.output.glob("mad/stages/1/[!.]*.safetensors"))) < 6:
            assert doomed.process.poll() is None
            time.sleep(0.01)
    whole, _ = run(server, long_graph(161))
    with miniature_server(tmp_path / "again") as restarted:
        shutil.copytree(doomed.output / "mad/stages", restarted.output / "mad/stages")
        resumed, notes = run(restarted, long_graph(161))
    np.testing.assert_array_equal(resumed, whole)
    assert 6 <= int(notes[1].split()[0]) < 40


def test_a_pose_video_takes_the_forecasts_place_in_every_segment(pack, mini):
    given = torch.linspace(0, 1, 20)[:, None, None, None].expand(20, 64, 96, 3)
    inputs = {"shot": shot_of(20), "segment_length": 9, "pose_image": None}
    rgb, poses = drive(pack, mini, **inputs, pose_video=given)
    assert len(rgb) == 20
    np.testing.assert_array_equal(poses, exact(given))
    with pytest.raises(MADError, match="shorter than the shot's 20 frames"):
        drive(pack, mini, **inputs, pose_video=given[:12])
    with pytest.raises(MADError, match="`ego` would be ignored"):
        drive(pack, mini, **inputs, pose_video=given, ego=ROUTE)


@pytest.mark.lengthy
def test_a_compiled_model_is_compiled_once_for_all_steps_stages_and_segments(pack, mini):
    graphs = []
    compiled_after_call = []

    def count(graph, _inputs, **_):
        graphs.append(graph)
        return graph.forward

    def call(run, given):
        answer = run(given["input"], given["timestep"], **given["c"])
        compiled_after_call.append(len(graphs))
        return answer

    (model,) = pack.call("TorchCompileModel", model=mini.base, backend=count)
    model.set_model_unet_function_wrapper(call)
    found = drive(pack, mini, model=model, shot=shot_of(25))[0]
    torch.compiler.reset()
    assert any("scaled_dot_product_attention" in graph.code for graph in graphs)
    assert compiled_after_call == [len(graphs)] * 16
    assert np.abs(found.astype(int) - drive(pack, mini, shot=shot_of(25))[0]).max() <= 1


def test_a_scene_in_which_nothing_passes_is_warned_of_before_sampling(pack, mini, caplog):
    shot = shot_of(25, frame_rate=12.0)
    model = mini.base.clone()
    said = []
    model.set_model_unet_function_wrapper(
        lambda run, given: said.append(caplog.text) or run(given["input"], given["timestep"], **given["c"])
    )
    for actors, is_warned in [((), True), ((actor("car", 4, 30),), False)]:
        scene = pack.call("MADStageScene", scene=written(*actors, route="50 km/h"), shot=shot)[5]
        caplog.clear()
        said.clear()
        with caplog.at_level("INFO"):
            drive(pack, mini, model=model, shot=shot, pose_image=None, scene=scene, steps=1)
        assert ("Nothing passes" in said[0]) == is_warned


@pytest.fixture
def clip_with_sound(pack, tmp_path):
    """17 frames of 160x96 at 16 fps."""
    silent = tmp_path / "silent.mp4"
    video.write_video(silent, [to_frame(picture(1, height=96, width=160)[0])] * 17, 16)
    tone = Sound(np.sin(np.arange(51000, dtype=np.float32) / 20)[None] / 2, 48000)
    video.join_videos([silent], tmp_path / "clip.mp4", sound=tone)
    return importlib.import_module("comfy_api.latest").InputImpl.VideoFromFile(str(tmp_path / "clip.mp4"))


def has_sound(made):
    return video.read_sound(made.get_stream_source(), 0, 1) is not None


def test_a_clips_sound_stays_with_its_own_motion_only(pack, mini, clip_with_sound):
    shot = pack.call("MADPrepareClip", video=clip_with_sound, width=128, height=64, length=17, frame_rate=16.0)[3]
    poses = pack.call("MADStageScene", shot=Shot(128, 64, 17, 16.0))[0]
    restyled = pack.call("MADDrive", **drive_inputs(mini, shot=shot, poses=poses, pose_image=None, steps=1))[0]
    imagined = pack.call("MADDrive", **drive_inputs(mini, shot=shot, steps=1))[0]
    assert (has_sound(restyled), has_sound(imagined)) == (True, False)


def test_a_continued_clip_comes_before_its_new_part(pack, mini, clip_with_sound):
    sizes = {"width": 128, "height": 64, "length": 9, "frame_rate": 16.0}
    shot = pack.call("MADPrepareClip", video=clip_with_sound, continue_clip=True, **sizes)[3]
    output = pack.run("MADDrive", **drive_inputs(mini, shot=shot, steps=1))
    rgb, _, control, new = output.args
    assert "Goes on as the clip did: 0 km/h." in output.ui["text"]
    counts = [len(list(video.read_frames(each.get_stream_source()))) for each in (rgb, control, new)]
    assert counts == [17 + 8, 9, 8]
    assert rgb.get_dimensions() == (160, 96)
    assert has_sound(rgb)
