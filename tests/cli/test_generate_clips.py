"""Restyled and continued clips, the crop and the caption."""

import json
from types import SimpleNamespace

import av
import numpy as np
import pytest
from support.commands import NO_POSES, generate
from support.reference import REFERENCE
from support.scenes import actor, written

from mad_nodes import video
from mad_nodes.formats.sound import Sound
from mad_nodes.tools.runner import running
from mad_nodes.tools.runner.client import Client

RATE = 30


@pytest.fixture
def trip(tmp_path):
    """Two seconds, each frame a grey of its own, with a tone."""
    path = tmp_path / "trip.mp4"
    video.write_video(path, (np.full((90, 160, 3), 40 + 3 * index, np.uint8) for index in range(2 * RATE)), RATE)
    tone = 0.5 * np.sin(np.arange(96000, dtype=np.float32) * 0.05)
    video.add_sound(path, Sound(tone[None], 48000))
    return path


@pytest.fixture
def uploaded(monkeypatch):
    """The frame count and the number of sound streams of each video that is sent."""
    seen = []
    lent = Client.lent

    def watched(client, path):
        if path.suffix == ".mp4":
            with av.open(path) as container:
                seen.append((container.streams.video[0].frames, len(container.streams.audio)))
        return lent(client, path)

    monkeypatch.setattr(Client, "lent", watched)
    return seen


def frames(path):
    return np.stack(list(video.read_frames(path)))


def loudness(path, start_s, duration_s):
    return np.abs(video.read_sound(path, start_s, duration_s).samples).max()


def node(path, class_type):
    graph = json.loads(video.tags(path)["prompt"])
    return next(each["inputs"] for each in graph.values() if each["class_type"] == class_type)


def test_a_restyled_clip_keeps_its_rate_and_the_sound_that_was_never_sent(server, trip, tmp_path, uploaded):
    assert generate(server, trip, tmp_path, *NO_POSES, "--seconds=0.5") == 0
    assert uploaded == [(16, 0)]
    made = tmp_path / "trip_rgb.mp4"
    assert (len(frames(made)), video.probe(made).frame_rate) == (16, RATE)
    assert loudness(made, 0.1, 0.3) == pytest.approx(0.5, abs=0.1)


@pytest.mark.parametrize(("flags", "own"), [(["--continue"], 60), (["--continue-at-s=1.5", "--futures=1"], 46)])
def test_a_continued_clip_is_one_file_with_its_own_frames_first(server, trip, tmp_path, uploaded, flags, own):
    assert generate(server, trip, tmp_path, *NO_POSES, *flags, "--route=20 km/h", "--seconds=0.4") == 0
    name = "{}/trip/1.mp4" if "--futures=1" in flags else "trip_{}.mp4"
    whole, new = (tmp_path / name.format(kind) for kind in ("rgb", "new"))
    assert frames(whole).shape == (own + 12, 90, 160, 3)
    assert frames(new).shape == (12, 90, 160, 3)
    assert video.probe(whole).frame_rate == RATE
    np.testing.assert_allclose(frames(whole)[:own].mean(axis=(1, 2, 3)), 40 + 3 * np.arange(own), atol=2.5)
    assert loudness(whole, 0.1, 0.3) > 0.4 > 0.02 > loudness(whole, own / RATE + 0.05, 0.2)
    ((sent_frames, sent_sounds),) = uploaded
    assert sent_frames < 1.2 * RATE and not sent_sounds


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--seconds=8"], "lasts 2 s. To go on past its end, give --continue"),
        (["--continue"], "speed could not be measured"),
        (["--continue-at-s=9"], "cannot be continued at 9 s"),
        (["--continue-at-s=-1"], "a moment of the clip"),
        (["--continue", "--deliver=640x360"], "takes no --deliver"),
        (["--forecast", "--frame-rate=30"], "is for a clip that is restyled"),
        (["--zoom=0.5"], "The zoom is 0.5"),
        (["--write-caption", "--prompt=Snow."], "none would be written"),
    ],
)
def test_bad_requests_are_refused_before_a_server_starts(command, trip, tmp_path, flags, message):
    error = command("generate", trip, "--miniature", f"--out={tmp_path}", *flags, fails=True)
    assert message in error and "Starting" not in error


def test_a_photo_cannot_be_continued(command, photo):
    assert "road.png is a photo" in command("generate", photo, "--miniature", "--continue", fails=True)


def test_the_crop_zooms_and_the_caption_is_written(server, photo, tmp_path, capsys):
    assert generate(server, photo, tmp_path, *NO_POSES) == 0
    assert generate(server, photo, tmp_path, *NO_POSES, "--zoom=2", "--crop=0") == 0
    assert generate(server, photo, tmp_path, *NO_POSES, "--write-caption") == 0
    assert "MADPrompts: " in (said := capsys.readouterr().err) and "The image depicts" in said
    assert len({frames(tmp_path / f"road{number}_rgb.mp4").tobytes() for number in ("", "_2", "_3")}) == 3
    assert node(tmp_path / "road_2_rgb.mp4", "MADPrepareClip")["zoom"] == 2


def test_a_route_gets_the_photos_poses_and_is_staged_if_others_act(server, photo, tmp_path, capsys):
    assert generate(server, photo, tmp_path, *NO_POSES, "--route=follow the road at 30 km/h") == 0
    assert "poses" in node(tmp_path / "road_rgb.mp4", "MADEgoPath")
    assert generate(server, photo, tmp_path, *NO_POSES, "--route=30 km/h; the van brakes hard at 2 s") == 1
    assert "MADStageScene: " in (said := capsys.readouterr().err) and "van" in said


def test_work_on_another_photo_is_neither_sent_nor_saved(server, photo, tmp_path):
    def page(photo_id):
        return {"id": photo_id, "size": [128, 64], "crop": [0, 0, 128, 64]}

    scene = tmp_path / "scene.json"
    scene.write_text(written(actor("truck", 2, 30), photo=page("0123456789abcdef"), other_photos=[page("fedcba98")]))
    earlier_runs = server.get("history")
    assert generate(server, photo, tmp_path, *NO_POSES, f"--scene={scene}") == 0
    sent = str([run for run_id, run in server.get("history").items() if run_id not in earlier_runs])
    saved = str([video.tags(file) for file in tmp_path.glob("road_*.mp4")])
    for travelled in (sent, saved):
        # A failing `not in` would have pytest compare these long texts for many minutes.
        assert [word for word in ("truck", "0123456789abcdef", "fedcba98") if word in travelled] == ["truck"]


def test_a_caption_model_is_shown_the_crop_and_its_words_are_the_prompt(server, photo, tmp_path, monkeypatch):
    def load_vlm(name, device):
        return SimpleNamespace(caption=lambda picture: f"{name} sees {picture.shape}")

    monkeypatch.setattr(running, "load_vlm", load_vlm)
    assert generate(server, photo, tmp_path, "--baseline", "--caption-model=eyes") == 0
    assert node(tmp_path / "road_rgb.mp4", "MADPrompts")["caption"] == "eyes sees (64, 128, 3)"


@pytest.mark.lengthy
@pytest.mark.reference
def test_real_footage_goes_on_at_its_own_pace_with_no_route(server, tmp_path):
    source = REFERENCE / "footage/udacity_lanes_clip.mp4"
    assert generate(server, source, tmp_path, *NO_POSES, "--continue-at-s=1.2") == 0
    assert "Conditional_Forecaster" in video.tags(tmp_path / "udacity_lanes_clip_new.mp4")["prompt"]
    made, own = video.probe(tmp_path / "udacity_lanes_clip_rgb.mp4"), video.probe(source)
    assert (made.width, made.height, made.frame_rate) == (own.width, own.height, own.frame_rate)
    assert made.duration_s == pytest.approx(1.2 + 0.34, abs=0.08)
