import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch
from safetensors.torch import load_file
from support.controls import arc, expectations
from support.ltx import picture
from support.reference import REFERENCE

from mad_nodes.boxes import BoxStyle, Track, Tracks, keyframes, overlaps
from mad_nodes.ego import files as path_files
from mad_nodes.errors import MADError
from mad_nodes.geometry.camera import Intrinsics
from mad_nodes.pictures.images import to_batch
from mad_nodes.pose.poses import Instance, Poses
from mad_nodes.pose.skeletons import POINT_COUNTS
from mad_nodes.runtime import catalogue
from mad_nodes.shot import Shot
from mad_nodes.tools.graphs import Graph
from mad_nodes.video import read_frames

SMALL = {"width": 96, "height": 64, "length": 17}


def copied_in(pack, file):
    folder = file.parent if file.parent.name in ("tracks", "trajectories") else file.parents[1]
    shutil.copytree(folder, pack.input / "vidéos 夜", dirs_exist_ok=True, copy_function=shutil.copyfile)
    return f"vidéos 夜/{file.relative_to(folder)}"


@pytest.mark.reference
@pytest.mark.parametrize(("file", "wanted"), expectations("trajectories"))
def test_public_paths_load(pack, file, wanted):
    path, plot = pack.call("MADLoadEgoPath", file=copied_in(pack, file))
    turn_deg = wanted.get("heading_change_deg", wanted.get("course_change_deg"))
    found = len(path), path.path_length, path.heading_change_deg
    assert found == pytest.approx((wanted["pose_count"], wanted["path_length"], turn_deg), abs=1e-3)
    assert plot.shape == (1, 512, 512, 3)


@pytest.mark.reference
@pytest.mark.parametrize(("file", "wanted"), expectations("tracks"))
def test_public_tracks_load_and_render(pack, file, wanted):
    (tracks,) = pack.call("MADLoadTracks", file=copied_in(pack, file), width=1920, height=1080, rate=24)
    assert tracks.box_count == wanted.get("box_count", wanted.get("point_count"))
    assert pack.call("MADRenderBoxTracks", tracks=tracks, **SMALL)[0].any()


def test_saved_files_load_again_and_overwrite_nothing(pack):
    (tracks,) = pack.call("MADDrawBoxes", keyframes=keyframes.EXAMPLE)
    for _ in range(2):
        pack.call("MADSave", value=arc(30), filename_prefix="kept/path")
    assert pack.run("MADSave", value=tracks, filename_prefix="kept/tracks").ui["text"] == [
        "Saved kept/tracks.json in the output folder."
    ]
    assert pack.call("MADLoadEgoPath", file="kept/path_2.json [output]")[0].heading_change_deg == pytest.approx(30)
    (loaded,) = pack.call("MADLoadTracks", file="kept/tracks.json [output]")
    assert keyframes.to_document(loaded) == keyframes.to_document(tracks)


@pytest.mark.parametrize("node", ["MADLoadEgoPath", "MADLoadTracks"])
def test_names_stay_inside_the_input_folder(pack, node):
    with pytest.raises(MADError, match="leads outside"):
        pack.call(node, file="../path.json")


def test_a_change_to_the_lens_beside_a_path_runs_the_loader_again(pack):
    (pack.input / "images.txt").write_text("poses")
    before = pack.ours["MADLoadEgoPath"].fingerprint_inputs(file="images.txt")
    (pack.input / "cameras.txt").write_text("a lens")
    assert pack.ours["MADLoadEgoPath"].fingerprint_inputs(file="images.txt") != before


def test_a_files_lens_draws_the_sphere_only_when_asked(pack):
    wide = replace(arc(30), intrinsics=Intrinsics(1920, 1280, 960, 960, 960, 640))
    path_files.save_path(pack.input / "wide.json", wide, overwrite=True)
    assert pack.call("MADLoadEgoPath", file="wide.json")[0].intrinsics is None
    ego, _ = pack.call("MADLoadEgoPath", file="wide.json", use_lens=True)
    assert "90° wide" in pack.run("MADRenderEgoSphere", ego=ego, **SMALL).ui["text"][-1]


@pytest.mark.reference
def test_a_route_found_in_footage_steers_through_the_trained_lens(pack):
    clip = REFERENCE / "footage" / "udacity_lanes_clip.mp4"
    shot = Shot(480, 256, 9, 25.0).with_clip(lambda: read_frames(clip))
    assert pack.call("MADRouteFromVideo", shot=shot)[0].intrinsics is None


def test_a_path_with_no_scale_loads_and_asks_before_it_steers(pack):
    path_files.save_path(pack.input / "unscaled.json", replace(arc(30), in_metres=False), overwrite=True)
    with pytest.raises(MADError, match="speed_kmh"):
        pack.call("MADRenderEgoSphere", ego=pack.call("MADLoadEgoPath", file="unscaled.json")[0], **SMALL)
    assert "(40 km/h)" in str(pack.call("MADLoadEgoPath", file="unscaled.json", speed_kmh=40)[0])


def test_boxes_take_their_size_and_crop_from_the_shot_or_ask(pack):
    (pack.input / "sizeless.txt").write_text("1,1,100,16,32,32\n")
    with pytest.raises(MADError, match=r"how large.*`width` and `height`"):
        pack.call("MADLoadTracks", file="sizeless.txt")
    with pytest.raises(MADError, match="how large"):
        pack.call("MADTrackObjects", detections={"x": 0, "y": 0, "width": 9, "height": 9})
    shot = Shot(64, 64, crop_position=1).with_photo(np.zeros((64, 160, 3), np.uint8))
    (tracks,) = pack.call("MADLoadTracks", file="sizeless.txt", shot=shot)
    assert (tracks.width, tracks.boxes_at(0)[1].tolist()) == (64, [4, 16, 36, 48])
    assert "taken to be the shot's, 160x64" in pack.run("MADLoadTracks", file="sizeless.txt", shot=shot).ui["text"][1]
    (pack.input / "larger.txt").write_text("".join(f"1,{n},{40 * n},16,32,32\n" for n in range(6)))
    with pytest.raises(MADError, match=r"1 of its 6 boxes outside the 160x64.*Set width and height"):
        pack.call("MADLoadTracks", file="larger.txt", shot=shot)


def test_a_rate_that_decides_the_speed_is_asked_for(pack):
    (pack.input / "rateless.txt").write_text("1,1,0,0,9,9\n6,1,5,0,9,9\n")
    (pack.input / "rateless.csv").write_text("x,y\n0,0\n1,0\n")
    for node, file in (("MADLoadTracks", "rateless.txt"), ("MADLoadEgoPath", "rateless.csv")):
        size = {"width": 64, "height": 64} if node == "MADLoadTracks" else {}
        with pytest.raises(MADError, match="Set rate"):
            pack.call(node, file=file, **size)
    assert pack.call("MADLoadTracks", file="rateless.txt", width=64, height=64, rate=10)[0].duration_s == 0.5


def test_the_renderer_passes_on_its_style_and_refuses_tracks_that_it_never_shows(pack):
    def lasting(start_s, end_s):
        return Tracks(96, 64, [Track(1, "car", [start_s, end_s], [[0, 0, 9, 9]] * 2)])

    output = pack.run("MADRenderBoxTracks", tracks=lasting(0, 3), shape="filled", **SMALL)
    assert output.args[2].style == BoxStyle("filled")
    assert "3.00 s and the clip 0.67 s" in output.ui["text"][-1]
    with pytest.raises(MADError, match="would be black"):
        pack.call("MADRenderBoxTracks", tracks=lasting(2, 3), **SMALL)


def test_a_prefix_that_would_save_a_hidden_file_is_refused(pack):
    with pytest.raises(MADError, match="names no file"):
        pack.call("MADSave", value=arc(0), filename_prefix="a/.")


def test_an_invalid_size_is_rounded_and_told(pack):
    output = pack.run("MADRenderEgoSphere", ego=arc(30), width=100, height=70, length=16)
    assert output.args[0].shape == (17, 64, 96, 3)
    assert "96x64, 17 frames" in output.ui["text"][-1]


def test_a_control_that_cannot_fit_in_memory_is_refused(pack, monkeypatch):
    monkeypatch.setattr("psutil.virtual_memory", lambda: type("Memory", (), {"total": 2**30}))
    with pytest.raises(MADError, match="takes 48 GB"):
        pack.call(
            "MADRenderBoxTracks",
            tracks=pack.call("MADDrawBoxes", keyframes=keyframes.EXAMPLE)[0],
            width=4096,
            height=4096,
            length=257,
        )


def test_points_come_from_cores_tracks_or_from_coordinate_text(pack):
    points = pack.call("GenerateTracks", width=200, height=100, num_frames=9, num_tracks=2, start_x=0.5, start_y=0.5)[0]
    (tracks,) = pack.call("MADLoadTracks", point_tracks=points, image=picture(0, 1, 100, 200))
    assert (tracks.width, tracks.height, len(tracks.tracks), tracks.box_count) == (200, 100, 2, 18)
    np.testing.assert_allclose(tracks.tracks[1].boxes.reshape(-1, 2, 2).mean(1), points["track_path"][:, 1])
    (tracks,) = pack.call("MADLoadTracks", coordinates='[{"x": 50, "y": 60}]', box_width=20, box_height=10, shot=Shot())
    assert tracks.boxes_at(0)[1].tolist() == [40, 55, 60, 65]


@pytest.mark.parametrize("node", ["MADLoadTracks", "MADTrackObjects"])
def test_a_node_without_a_source_asks_for_one(pack, node):
    with pytest.raises(MADError, match="one"):
        pack.call(node)


def skeleton(kind, x):
    points = np.zeros((POINT_COUNTS[kind], 3))
    points[:2] = (x, 10, 1), (x + 30, 40, 1)
    return Instance(kind, points)


def test_cars_and_people_get_boxes_from_their_poses_and_lanes_do_not(pack):
    frames = [[skeleton("car", n), skeleton("lane", 50), skeleton("person", 100)] for n in range(4)]
    poses = Poses(200, 100, frames, frame_rate=10)
    (tracks,) = pack.call("MADTrackObjects", poses=poses)
    assert (str(tracks), tracks.width) == ("2 tracks: 1 (car), 2 (person)", 200)
    assert tracks.boxes_at(0.3)[1].tolist() == [3, 10, 33, 40]


@pytest.mark.lengthy
@pytest.mark.reference
@pytest.mark.parametrize(("step", "resolution"), [(4, 256), pytest.param(1, 512, marks=pytest.mark.slow)])
def test_the_real_detector_gives_each_near_car_one_unbroken_track(pack, step, resolution):
    frames = list(read_frames(REFERENCE / "footage" / "udacity_two_cars_clip.mp4"))[::step]
    images = to_batch(frames, len(frames))
    (detections,) = pack.call("MADDetectObjects", images=images, resolution=resolution)
    (tracks,) = pack.call("MADTrackObjects", detections=detections, image=images, frame_rate=25 / step)
    for car in ([810, 410, 945, 500], [1005, 405, 1190, 500]):
        (track,) = [track for track in tracks.tracks if overlaps(track.boxes, car).max() > 0.5]
        assert (len(track.times_s), track.gaps) == (len(frames), ())


def forecast(server, control):
    """The forecast under the control that `control(graph)` adds."""
    graph = Graph()
    base = graph.add("CheckpointLoaderSimple", ckpt_name=catalogue.BASES["2B"])
    model = graph.add("MADLoadAdapter", model=base, lora_name=catalogue.adapter_name("conditional"))
    text = graph.add("CLIPTextEncode", clip=graph.add("CLIPLoader", type="ltxv"), text="a road")
    photo = graph.add("EmptyImage", width=96, height=64, color=0x406080)
    scene = {"vae": base[2], "positive": text, "negative": text, "image": photo, "pose_image": photo}
    latent = graph.add("MADForecastSampler", model=model, control=control(graph), steps=2, **scene, **SMALL)
    graph.add("SaveTensor", latent=latent, path=str(server.output / "steered"))
    server.run(graph)
    return load_file(server.output / "steered")["tensor"]


def test_left_and_right_give_different_forecasts(server):
    def turning(side):
        route = f"30 km/h; at 0 s turn {side} 20° over 1 s"
        return lambda graph: graph.add("MADRenderEgoSphere", ego=graph.add("MADEgoPath", route=route), **SMALL)

    left, right, left_again = (forecast(server, turning(side)) for side in ("left", "right", "left"))
    assert torch.equal(left, left_again)
    assert not torch.allclose(left, right, atol=1e-3)


def test_two_box_tracks_give_different_forecasts(server):
    def box_at(left):
        text = keyframes.EXAMPLE.replace("620, 350, 740", f"{left}, 150, {left + 300}")
        return lambda graph: graph.add("MADRenderBoxTracks", tracks=graph.add("MADDrawBoxes", keyframes=text), **SMALL)

    assert not torch.allclose(forecast(server, box_at(100)), forecast(server, box_at(600)), atol=1e-3)


def test_files_load_render_and_save_on_each_host(each_server):
    path_files.save_path(each_server.input / "turn.json", arc(30), overwrite=True)
    (each_server.input / "boxes.json").write_text(json.dumps([[400, 300, 600, 500]] * 9))
    graph = Graph()
    ego = graph.add("MADLoadEgoPath", file="turn.json")
    tracks = graph.add("MADLoadTracks", file="boxes.json", width=1280, height=704)
    sphere = graph.add("MADRenderEgoSphere", ego=ego, **SMALL)
    boxes = graph.add("MADRenderBoxTracks", tracks=tracks, **SMALL)
    previews = [graph.add("PreviewImage", images=control) for control in (sphere, boxes)]
    one_box = graph.add("PrimitiveBoundingBox", x=10, y=10, width=30, height=20)
    tracked = graph.add("MADTrackObjects", detections=one_box, image=boxes)
    graph.add("MADSave", value=tracked, filename_prefix="one_box")
    graph.add("MADSave", value=ego)
    outputs = each_server.run(graph)
    assert [len(outputs[preview.node]["images"]) for preview in previews] == [17, 17]
    assert "turning 30° left" in outputs[ego.node]["text"][0]
    saved = json.loads((each_server.output / "one_box.json").read_text())
    assert saved["tracks"][0]["keyframes"] == [{"time_s": 0, "box": [10, 10, 40, 30]}]
