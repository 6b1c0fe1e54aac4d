import json
import shutil

import numpy as np
import pytest
from support.commands import SMALL, generate, node_types
from support.reference import REFERENCE
from support.templates import install_inputs

from mad_nodes import video
from mad_nodes.boxes import BoxStyle, Track, Tracks
from mad_nodes.boxes.files import save_tracks
from mad_nodes.runtime import catalogue
from mad_nodes.tools.cli import main
from mad_nodes.tools.graphs.settings import GraphSettings
from mad_nodes.tools.runner import miniature, pinned
from mad_nodes.tools.runner.jobs import Job, check_job
from mad_nodes.tools.runner.single import run_single


def frames(path):
    return np.stack(list(video.read_frames(path)))


def test_both_videos_carry_their_workflow_and_nothing_is_overwritten(each_server, photo, tmp_path):
    for _ in range(2):
        assert generate(each_server, photo, tmp_path, "--pose", photo, "--prompt", "a road (wet)") == 0
    assert frames(tmp_path / "road_pose.mp4").shape == (9, 64, 96, 3)
    assert frames(tmp_path / "road_rgb.mp4").shape == (9, 64, 128, 3)
    np.testing.assert_array_equal(frames(tmp_path / "road_rgb.mp4"), frames(tmp_path / "road_2_rgb.mp4"))
    for name in ("road_pose.mp4", "road_rgb.mp4"):
        nodes = json.loads(video.tags(tmp_path / name)["workflow"])["nodes"]
        assert ["a road (wet)"] in [node["widgets_values"][:1] for node in nodes]


def test_routes_and_tracks_steer_the_conditional_forecaster(server, photo, tmp_path):
    for name, right in (("near", 40), ("far", 150)):
        rows = [f"{frame},1,{right - 30},30,30,30,1,1,1" for frame in range(1, 25)]
        (tmp_path / f"{name}.txt").write_text("\n".join(rows))
    (tmp_path / "path.csv").write_text("time,x,y,z\n0,0,0,0\n1,0,0,8\n2,0,0,16\n")
    controls = [("--route", f"30 km/h; turn {side} 45° over 1 s") for side in ("left", "right")]
    controls += [("--tracks", tmp_path / f"{name}.txt", "--rate=24") for name in ("near", "far")] + [
        ("--path", tmp_path / "path.csv")
    ]
    videos = set()
    for index, control in enumerate(controls):
        assert generate(server, photo, tmp_path / str(index), "--pose", photo, *control) == 0
        assert "Conditional_Forecaster" in video.tags(tmp_path / str(index) / "road_pose.mp4")["prompt"]
        videos.add(frames(tmp_path / str(index) / "road_pose.mp4").tobytes())
    assert len(videos) == len(controls)


@pytest.mark.parametrize(
    ("flags", "wanted", "unwanted", "length"),
    [
        (["--scene=cut_in"], "MADStageScene", "MADEgoPath", 9),
        (["--scene=cut_in", "--seconds=0.5"], "MADDrive", "MADSynthesisSampler", 13),
        (["--baseline"], "MADBaselineSampler", "MADLoadAdapter", 9),
        (["--representation=hdmap", "--pose={}"], "MADDrive", "MADExtractPoses", 9),
    ],
)
def test_other_kinds_of_drive(server, photo, tmp_path, flags, wanted, unwanted, length):
    assert generate(server, photo, tmp_path, *(flag.format(photo) for flag in flags)) == 0
    types = node_types(tmp_path / "road_rgb.mp4")
    assert wanted in types
    assert unwanted not in types
    assert len(frames(tmp_path / "road_rgb.mp4")) == length


@pytest.mark.lengthy
@pytest.mark.reference
def test_real_footage_runs_from_pixels_with_pose_models(server, photo, tmp_path):
    install_inputs(server)
    footage = REFERENCE / "footage"
    assert generate(server, footage / "udacity_two_cars.jpg", tmp_path) == 0
    assert "MADExtractPoses" in node_types(tmp_path / "udacity_two_cars_rgb.mp4")
    for flags in ([], ["--first-frame", photo]):
        assert generate(server, footage / "udacity_lanes_clip.mp4", tmp_path, *flags) == 0
    assert "Forecaster" not in video.tags(tmp_path / "udacity_lanes_clip_rgb.mp4")["prompt"]
    for kind, same in (("pose", True), ("rgb", False)):
        plain, relit = (frames(tmp_path / f"udacity_lanes_clip{number}_{kind}.mp4") for number in ("", "_2"))
        assert np.array_equal(plain, relit) == same


@pytest.mark.lengthy
def test_a_users_own_comfyui_lends_its_models_and_is_left_as_it_was(photo, tmp_path):
    comfyui, own = tmp_path / "My ComfyUI", tmp_path / "my_forecaster.safetensors"
    shutil.rmtree(shutil.copytree(pinned.host(), comfyui) / "models")
    miniature.write_miniature(comfyui)
    miniature.write_random_adapter(own)

    def contents():
        return {path for path in comfyui.rglob("*") if "__pycache__" not in path.parts}

    before = contents()
    flags = [f"--comfyui={comfyui}", f"--forecaster={own}", f"--pose={photo}", f"--out={tmp_path}", *SMALL]
    assert main(["generate", str(photo), *flags]) == 0
    assert own.name in video.tags(tmp_path / "road_rgb.mp4")["prompt"]
    assert contents() == before


def test_missing_models_are_all_named_before_any_work(server, photo, tmp_path, capsys):
    before = server.get("history")
    assert generate(server, photo, tmp_path, "--pose", photo, "--model=13b") == 1
    message = capsys.readouterr().err
    names = [catalogue.BASES["13B"], *(catalogue.adapter_name(stage, "13B") for stage in ("forecaster", "synthesizer"))]
    assert all(name in message for name in names)
    assert "mad-drive models --download 13B --comfyui DIR" in message
    assert server.get("history") == before


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ([], "--server URL"),
        (["--miniature", "--server=127.0.0.1:1"], "cannot be used with --server"),
        (["--comfyui=."], "is not a ComfyUI"),
        (["--miniature", "--route=30 km/h", "--tracks=a.txt"], "never trained"),
        (["--miniature", "--route=fly away"], "fly away"),
        (["--miniature", "--seconds=121"], "0.34 to 120"),
        (["--miniature", "--size=8000x704"], "8000x704"),
        (["--miniature", "--pose=absent.png"], "no file absent.png"),
        (["--miniature", "--scene=cutin"], "cut_in"),
        (["--miniature", "--cfg=nan"], "--cfg is nan"),
        (["--miniature", "--baseline", "--route=30 km/h"], "cannot follow --route"),
        (["--miniature", "--start-s=10"], "--start-s skips seconds of --path, --tracks or --scene, and none is given"),
    ],
)
def test_bad_requests_are_refused_before_a_server_starts(photo, tmp_path, capsys, flags, message):
    assert main(["generate", str(photo), f"--out={tmp_path / 'out'}", *flags]) == 1
    error = capsys.readouterr().err
    assert message in error
    assert "Starting" not in error


def test_the_distilled_preset_takes_the_distilled_base_and_no_other_steps(each_server, photo, tmp_path, capsys):
    flags = ["--pose", photo, "--preset=distilled"]
    assert generate(each_server, photo, tmp_path, *flags, "--steps=20") == 1
    assert "Leave out --steps" in capsys.readouterr().err
    assert generate(each_server, photo, tmp_path, *flags, "--steps=8") == 0
    assert "8 steps with no guidance" in capsys.readouterr().err
    assert catalogue.DISTILLED_BASE in video.tags(tmp_path / "road_rgb.mp4")["workflow"]


def test_a_box_style_reaches_the_forecaster(server, photo, tmp_path):
    save_tracks(tmp_path / "car.json", Tracks(128, 64, (Track(1, "car", [0, 1], [[20, 20, 60, 50]] * 2),)))
    videos = set()
    for style in (BoxStyle(), BoxStyle("filled"), BoxStyle(colours="white")):
        settings = GraphSettings(rgb_size=(128, 64), length=9, steps=1, box_style=style)
        job = check_job(Job(photo, settings, pose=photo, tracks=tmp_path / "car.json"))
        videos.add(frames(run_single(job, server, tmp_path, "road")["pose"]).tobytes())
    assert len(videos) == 3
