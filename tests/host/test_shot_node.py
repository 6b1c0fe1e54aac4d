import importlib
import itertools
from fractions import Fraction

import av
import numpy as np
import pytest
import torch
from PIL import Image, ImageCms
from safetensors.torch import load_file
from support.footage import numbered_frames
from support.ltx import picture
from support.reference import REFERENCE

from mad_nodes.errors import MADError
from mad_nodes.pictures.images import read_image, to_batch
from mad_nodes.tools.graphs import Graph
from mad_nodes.video import read_frames, write_video

SMALL = {"width": 96, "height": 64}


def write_clock(path, times_s, rate, rotation=0):
    """A video whose left half is a fiftieth of its level old, in seconds, and whose right half is white."""
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264rgb", rate, {"crf": "0"}, width=96, height=64, pix_fmt="rgb24")
        stream.codec_context.time_base = Fraction(1, 30000)
        if rotation:
            stream.set_display_rotation(rotation)
        for time_s in times_s:
            pixels = np.full((64, 96, 3), 255, np.uint8)
            pixels[:, :48] = round(time_s * 50) % 256
            frame = av.VideoFrame.from_ndarray(pixels)
            frame.pts, frame.time_base = round(time_s * 30000), Fraction(1, 30000)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())


def times_of(images):
    return (images[:, 0, 0, 0] * 255 / 50).numpy()


def test_a_1000x563_clip_of_120_frames_becomes_the_trained_size(pack):
    output = pack.run("MADPrepareClip", video=picture(0, 1, 563, 1000).expand(120, -1, -1, -1), **SMALL)
    assert output[0].shape == (121, 64, 96, 3)
    assert "1000x563" in output.ui["text"][1]
    assert "120 of 121" in output.ui["text"][2]


@pytest.mark.parametrize("size", [(2160, 3840), (1920, 1080)])
def test_a_4k_or_portrait_photo_is_cropped(pack, size):
    output = pack.run("MADPrepareClip", video=torch.zeros(1, *size, 3))
    assert output[0].shape == (1, 704, 1056, 3)
    assert "The crop cuts" in output.ui["text"][1]


@pytest.mark.parametrize(
    ("rate", "times_s"),
    [
        (Fraction(24000, 1001), np.arange(100) * 1001 / 24000),
        (Fraction(30000, 1001), np.arange(120) * 1001 / 30000),
        (30, np.r_[np.arange(60) / 60, 1 + np.arange(60) / 20]),
    ],
)
def test_any_frame_rate_keeps_its_duration(pack, rate, times_s):
    name = f"clock{len(times_s)}_{float(rate):.0f}.mp4"
    write_clock(pack.input / name, times_s, rate)
    (video,) = pack.call("LoadVideo", file=name)
    images = pack.call("MADPrepareClip", video=video, length=73, frame_rate=24.0, start_s=0.5, **SMALL)[0]
    np.testing.assert_allclose(times_of(images), 0.5 + np.arange(73) / 24, atol=0.04)


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".ts"])
def test_a_start_between_keyframes_gives_that_frame(tmp_path, suffix):
    path = tmp_path / f"clip{suffix}"
    write_video(path, numbered_frames(600), 24, metadata={"comment": "café"})
    path.write_bytes(path.read_bytes().replace("café".encode(), b"caf\xe9!"))  # a camera's tag that is not UTF-8
    levels = [frame[0, 0, 0] for frame in itertools.islice(read_frames(path, 24, start_s=12.5), 0, 30, 10)]
    np.testing.assert_allclose(levels, [44, 54, 64], atol=2)


def test_a_batch_at_another_rate_is_retimed(pack):
    batch = (torch.arange(28) / 30 * 50 / 255)[:, None, None, None].expand(-1, 64, 96, 3)
    images = pack.call("MADPrepareClip", video=batch, length=17, frame_rate=24.0, batch_rate=30.0, **SMALL)[0]
    np.testing.assert_allclose(times_of(images), np.arange(17) / 24, atol=0.03)


def test_a_phone_clip_is_upright(pack):
    write_clock(pack.input / "phone.mp4", np.arange(9) / 24, 24, rotation=90)
    images = pack.call("MADPrepareClip", video=pack.call("LoadVideo", file="phone.mp4")[0], width=64, height=96)[0]
    assert images[0, :48].min() == 1
    assert images[0, 48:].max() == 0


def test_seconds_chosen_by_video_slice(each_server):
    write_clock(each_server.input / "long.mp4", np.arange(24 * 180) / 24, 24)
    graph = Graph()
    part = graph.add("Video Slice", video=graph.add("LoadVideo", file="long.mp4"), start_time=103.0, duration=1.5)
    clip = graph.add("MADPrepareClip", video=part, start_s=0.5, **SMALL)
    graph.add("SaveTensor", images=clip, path=str(each_server.output / "slice"))
    each_server.run(graph)
    found = times_of(load_file(each_server.output / "slice")["tensor"])
    assert len(found) in (17, 25)
    np.testing.assert_allclose(found[:17], (103.5 + np.arange(17) / 24) % 5.12, atol=0.03)


def test_a_start_past_the_end_is_refused(pack):
    with pytest.raises(MADError, match="Start earlier"):
        pack.call("MADPrepareClip", video=picture(0, 9), start_s=3.0)


def test_a_written_video_reads_back_and_is_not_overwritten(tmp_path):
    frames = list((picture(0, 3) * 255).byte().numpy())
    write_video(tmp_path / "a.mp4", frames, 24, lossless=True)
    with pytest.raises(MADError, match="already exists"):
        write_video(tmp_path / "a.mp4", frames[:1], 24)
    np.testing.assert_array_equal(list(read_frames(tmp_path / "a.mp4")), frames)


def test_a_sliced_clip_from_load_video_has_square_pixels(each_server):
    with av.open(str(each_server.input / "narrow.mp4"), "w") as container:
        stream = container.add_stream("libx264", 24, width=48, height=64)
        stream.codec_context.sample_aspect_ratio = Fraction(2)
        pixels = np.zeros((64, 48, 3), np.uint8)
        pixels[16:48, 16:32] = 255
        for _ in range(48):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels)))
        container.mux(stream.encode())
    graph = Graph()
    part = graph.add("Video Slice", video=graph.add("LoadVideo", file="narrow.mp4"), start_time=-1.0, duration=0.5)
    graph.add("SaveTensor", images=graph.add("MADPrepareClip", video=part, **SMALL), path=str(each_server.output / "n"))
    each_server.run(graph)
    white = load_file(each_server.output / "n")["tensor"][0, ..., 0] > 0.5
    assert (white.any(0).sum(), white.any(1).sum()) == (32, 32)


@pytest.mark.parametrize(("frame_rate", "length"), [(24.0, 212), (12.0, 106)])
def test_a_length_of_0_takes_all_of_a_clip_at_its_true_speed(pack, frame_rate, length):
    write_clock(pack.input / "whole.mp4", np.arange(220) / 25, 25)
    (video,) = pack.call("LoadVideo", file="whole.mp4")
    images, _, for_samplers, shot, *plain = pack.call(
        "MADPrepareClip", video=video, length=0, frame_rate=frame_rate, **SMALL
    )
    assert (shot.length, plain) == (length, [96, 64, 64, 64, frame_rate])
    assert len(images) == for_samplers == (length - 1) // 8 * 8 + 1
    levels = [frame[0, 0, 0] for frame in shot.frames()]
    np.testing.assert_allclose(np.divide(levels, 50)[:50], np.arange(50) / frame_rate, atol=0.04)


def test_a_long_shot_streams_and_holds_no_batch(pack):
    images, _, length, shot, *_ = pack.call(
        "MADPrepareClip", video=picture(0).expand(300, -1, -1, -1), length=0, **SMALL
    )
    assert "Connect its `shot` output" in images.message
    assert length == sum(1 for _ in shot.frames()) == 300


def test_with_no_picture_the_figures_still_come(pack):
    images, _, length, shot, *_ = pack.call("MADPrepareClip", length=241)
    assert "no picture" in images.message
    assert (length, shot.duration_s, shot.pose_size) == (241, 10, (768, 512))


def test_what_is_left_of_a_clip_is_said_and_more_than_two_minutes_are_refused(pack):
    clip = picture(0).expand(200, -1, -1, -1)
    assert "Takes 1 s of the clip's 8.33 s" in pack.run("MADPrepareClip", video=clip, length=25, **SMALL).ui["text"][-1]
    with pytest.raises(MADError, match="longer than the 120 s"):
        pack.call("MADPrepareClip", video=clip, length=0, batch_rate=1.0, **SMALL)


def test_a_photo_through_load_image_is_read_as_a_viewer_shows_it(server):
    """Its profile has red and green swapped, and a part of it is erased."""
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = profile.replace(b"rXYZ", b"tXYZ").replace(b"gXYZ", b"rXYZ").replace(b"tXYZ", b"gXYZ")
    pixels = np.full((64, 96, 4), (255, 0, 0, 255), np.uint8)
    pixels[20:40, 30:60, 3] = 0
    Image.fromarray(pixels).save(server.input / "wide.png", icc_profile=swapped)
    graph = Graph()
    shot = graph.add("MADPrepareClip", video=graph.add("LoadImage", image="wide.png"), **SMALL)
    graph.add("SaveTensor", images=shot, path=str(server.output / "wide"))
    server.run(graph)
    (photo,) = load_file(server.output / "wide")["tensor"]
    np.testing.assert_allclose(photo[[5, 30], 45], [(0, 1, 0), (0, 0, 0)], atol=0.02)


@pytest.mark.slow
@pytest.mark.reference
def test_a_tall_shot_of_a_real_photo_keeps_its_traffic_unless_a_crop_was_saved(pack):
    photo = to_batch([read_image(REFERENCE / "footage/udacity_two_cars.jpg")], 1)
    automatic, saved = (
        pack.call("MADPrepareClip", video=photo, width=288, height=512, crop=crop)[3] for crop in (-1, 0.5)
    )
    assert automatic.crop[0] < 640 and automatic.crop[2] > 935
    assert saved.crop_position == 0.5


@pytest.mark.parametrize("between", [[], ["ImageInvert"], ["ImageInvert", "ImageInvert"]])
def test_one_tile_of_a_heic_is_refused_also_behind_other_nodes(pack, between):
    (pack.input / "a.heic").write_bytes(b"\0\0\0\x18ftypheic\0\0\0\0mif1heic\0\0\0\x15infe\2\0\0\0\0\x31\0\0grid\0")
    graph = Graph()
    link = graph.add("LoadImage", image="a.heic")
    for class_type in between:
        link = graph.add(class_type, image=link)
    shot = graph.add("MADPrepareClip", video=link)
    running = importlib.import_module("comfy_execution.graph").DynamicPrompt(graph.api)
    hidden = {"hidden_inputs": {"DYNPROMPT": running, "UNIQUE_ID": shot.node}}
    with pytest.raises(MADError, match="HEIC photo in tiles"):
        pack.nodes["MADPrepareClip"].PREPARE_CLASS_CLONE(hidden).EXECUTE_NORMALIZED(video=picture(0), **SMALL)
