import gc
import math
from fractions import Fraction

import av
import numpy as np
import pytest
import torch
from PIL import Image
from support.footage import numbered_frames
from support.sounds import first_beep_s, write_clip

from mad_nodes import video
from mad_nodes.ego.generated import generated_fov_deg, lens_tags
from mad_nodes.shot import Shot
from mad_nodes.tools.graphs import Graph


def saved(pack, name, frames, **inputs):
    pack.call("MADSave", value=frames, filename_prefix=name, **inputs)
    return pack.output / f"{name}.mp4"


def test_a_moved_file_is_saved_again_and_one_that_stays_is_not(server):
    graph = Graph()
    graph.add("MADSave", value=graph.add("MADEgoPath", route="33 km/h"), filename_prefix="moved/path")
    for _ in range(2):
        server.run(graph)
        server.run(graph)
        assert [file.name for file in (server.output / "moved").iterdir()] == ["path.json"]
        (server.output / "moved/path.json").unlink()


def test_an_odd_size_and_an_ntsc_rate_are_kept_exactly(pack):
    with av.open(str(saved(pack, "odd", torch.zeros(3, 49, 85, 3), shot=Shot(frame_rate=29.97)))) as container:
        stream = container.streams.video[0]
        assert (stream.width, stream.height, stream.average_rate) == (85, 49, Fraction(30000, 1001))


def test_frames_take_the_rate_sound_and_cropped_lens_of_their_source(pack):
    write_clip(pack.input / "plain.mp4", numbered_frames(25, 128, 64), 25, [0.4])
    sound = video.read_sound(pack.input / "plain.mp4", 0, 1)
    video.join_videos([pack.input / "plain.mp4"], pack.input / "made.mp4", lens_tags(90), sound)
    (source,) = pack.call("LoadVideo", file="made.mp4")
    file = saved(pack, "square", torch.zeros(25, 96, 96, 3), shot=Shot(), source=source)
    assert video.probe(file).frame_rate == 25
    assert first_beep_s(video.read_sound(file, 0, 1)) == pytest.approx(0.4, abs=0.03)
    assert generated_fov_deg(video.tags(file)) == pytest.approx(math.degrees(2 * math.atan(0.5)), abs=0.01)


def test_depth_in_metres_can_be_watched_and_keeps_its_metres(pack):
    metres = torch.tensor([0, 6, 12, 30.5]).repeat_interleave(16)[None, :, None, None].expand(2, 64, 96, 3)
    file = saved(pack, "depth", metres, shot=Shot())
    assert next(video.read_frames(file))[8::16, 0, 0].tolist() == pytest.approx([0, 128, 64, 25], abs=3)
    assert (np.array(Image.open(pack.output / "depth.depth/000001.png"))[8::16, 0] / 256).tolist() == [0, 6, 12, 30.5]


def test_a_trimmed_video_keeps_the_file_of_its_whole(pack, tmp_path):
    parts = pack.module("nodes.host.made_videos").VideoInParts(tmp_path, 24)
    parts.add(numbered_frames(24), list)
    trimmed = parts.joined().as_trimmed(0.25, 0.5)
    gc.collect()
    trimmed.save_to(str(tmp_path / "a.mp4"))
    assert video.probe(tmp_path / "a.mp4").duration_s == pytest.approx(0.5)
