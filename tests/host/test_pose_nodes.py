import json
import shutil
import socket
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch
from support.pose_models import write_random_pose_models
from support.reference import REFERENCE
from support.templates import api, shrunk

from mad_nodes.errors import MADError
from mad_nodes.pictures.images import read_image
from mad_nodes.pose import Poses, load_poses
from mad_nodes.runtime import catalogue
from mad_nodes.tools.graphs import Graph
from mad_nodes.video import read_frames

PUBLISHED = {
    "car_model": catalogue.CAR_MODEL,
    "lane_model": catalogue.LANE_MODEL,
    "people_model": catalogue.PEOPLE_MODEL,
}
IMAGES = torch.rand((3, 128, 192, 3), generator=torch.Generator().manual_seed(0))


@pytest.fixture(scope="module")
def load(pack):
    write_random_pose_models(pack.models / catalogue.POSE_FOLDER)
    return lambda **names: pack.call("MADLoadPoseModels", **PUBLISHED | names)[0]


@pytest.fixture(scope="module")
def models(load):
    return load()


@pytest.fixture(scope="module")
def poses(pack, models):
    return pack.call("MADExtractPoses", models=models, images=IMAGES)[0]


def said(output):
    return " ".join(output.ui["text"])


def test_extraction_counts_and_previews_under_the_hosts_management(pack, models):
    output = pack.run("MADExtractPoses", models=models, images=IMAGES, frame_rate=30)
    poses, preview = output.args
    assert "Found 0 cars, 0 lanes, 3 people in 3 frames." in said(output)
    assert (poses.width, poses.height, poses.frame_rate, preview.shape) == (192, 128, 30, IMAGES.shape)
    assert len(output.ui["images"]) == 3
    loaded = sys.modules["comfy.model_management"].loaded_models()
    managed = [module for patcher in loaded for module in patcher.model.children()]
    assert [network in managed for network in models.loaded.models.networks] == [True, True]


@pytest.mark.parametrize("channels", [1, 4])
def test_grey_and_rgba_are_read_as_rgb(pack, models, channels):
    grey = IMAGES[:1, ..., :1]
    opaque = torch.cat([grey, grey, grey, torch.ones_like(grey)], dim=-1)
    previews = [pack.call("MADExtractPoses", models=models, images=opaque[..., :n])[1] for n in (3, channels)]
    assert torch.equal(*previews)


def test_an_empty_frame_gives_a_count_and_a_black_frame(pack, load):
    output = pack.run("MADExtractPoses", models=load(people_model="none"), images=IMAGES[:1])
    assert "0 cars, 0 lanes, 0 people in 1 frame" in said(output)
    assert "People: left out" in said(output)
    images, mask = pack.call("MADRenderPoses", poses=output.args[0])
    assert (images.shape, mask.shape, images.max(), mask.max()) == ((1, 512, 768, 3), (1, 512, 768), 0, 0)


def test_people_from_the_hosts_sdpose_replace_the_models(pack, models):
    sdpose = sys.modules[pack.nodes["SDPoseKeypointExtractor"].__module__]
    points = np.random.default_rng(0).uniform(10, 120, (133, 2))
    keypoints = sdpose._to_openpose_frames([[points], [], []], [[np.full(133, 0.8)], [], []], 128, 192)
    poses, _ = pack.call("MADExtractPoses", models=models, images=IMAGES, people=keypoints)
    assert [len(frame) for frame in poses.frames] == [1, 0, 0]
    np.testing.assert_allclose(poses.frames[0][0].points[:91, :2], points[:91], atol=1e-3)
    with pytest.raises(MADError, match="3 frames, but there are 2 pictures"):
        pack.call("MADExtractPoses", models=models, images=IMAGES[:2], people=keypoints)


def test_only_the_people_model_needs_onnxruntime(load, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    assert len(load(people_model="none").loaded.models.networks) == 2
    with pytest.raises(MADError, match="pip install onnxruntime"):
        load()


def test_a_people_model_in_the_car_slot_is_refused_by_name(load):
    with pytest.raises(MADError, match=f"{catalogue.PEOPLE_MODEL}.*car model"):
        load(car_model=catalogue.PEOPLE_MODEL)


def test_rendering_a_part_with_its_mask(pack, poses):
    images, mask = pack.call("MADRenderPoses", poses=poses, width=96, height=64, start_frame=1, length=5)
    assert images.shape == (2, 64, 96, 3)
    assert torch.equal(mask, images.any(dim=-1).float())
    assert 0 < mask.mean() < 0.5
    with pytest.raises(MADError, match="frames 0 to 2"):
        pack.call("MADRenderPoses", poses=poses, start_frame=3)


def test_a_video_too_large_for_the_computer_is_refused(pack):
    with pytest.raises(MADError, match="100000 frames of 4096x4096 takes"):
        pack.call("MADRenderPoses", poses=Poses(64, 64, ((),) * 100_000), width=4096, height=4096)


@pytest.mark.parametrize(
    ("widgets", "left"),
    [({"cars": False}, 3), ({"people": False}, 0), ({"min_confidence": 0.9}, 0), ({"drop": "0"}, 0)],
)
def test_filtering(pack, poses, widgets, left):
    assert pack.call("MADFilterPoses", poses=poses, **widgets)[0].counts()["person"] == left


def test_saving_twice_keeps_both_and_they_load_again(pack, poses):
    notes = [said(pack.run("MADSave", value=poses, filename_prefix="夜/twice")) for _ in range(2)]
    assert "夜/twice_2.json" in notes[1]
    assert pack.call("MADLoadPoses", file="夜\\twice.json [output]") == (poses,)


def test_file_names_stay_inside_the_hosts_folders(pack, poses):
    with pytest.raises(MADError, match="outside"):
        pack.call("MADSave", value=poses, filename_prefix="../poses")
    with pytest.raises(MADError, match="outside"):
        pack.call("MADLoadPoses", file="../poses.json")


def test_a_file_without_a_size_takes_the_widgets_or_the_picture(pack):
    (pack.input / "lane.predictions.json").write_text(json.dumps([{"keypoints": [5, 5, 1] * 24}]))
    output = pack.run("MADLoadPoses", file="lane.predictions.json", width=320, height=200)
    assert "1 lane, 0 people in 1 frame of 320x200 (openpifpaf)" in said(output)
    assert pack.call("MADLoadPoses", file="lane.predictions.json", image=IMAGES)[0].width == 192
    with pytest.raises(MADError, match="Connect that picture"):
        pack.call("MADLoadPoses", file="lane.predictions.json")
    with pytest.raises(MADError, match="both the width and the height"):
        pack.call("MADLoadPoses", file="lane.predictions.json", width=320)


def pose_graph(photo, **names):
    graph = Graph()
    models, image = graph.add("MADLoadPoseModels", **PUBLISHED | names), graph.add("LoadImage", image=photo)
    poses = graph.add("MADExtractPoses", models=models, images=image, car_long_edge=256)
    graph.add("MADSave", value=poses, filename_prefix="served/poses")
    frames = graph.add("MADRenderPoses", poses=poses, width=192, height=128)
    graph.add("SaveImage", images=frames, filename_prefix="served/frame")
    return graph.api


@pytest.mark.reference
def test_a_real_photo_becomes_a_pose_frame_on_each_host(each_server):
    folder = each_server.input.parent / "models" / catalogue.POSE_FOLDER
    shutil.copy(REFERENCE / "pose/network/cars_v3_head.pkl", folder)
    shutil.copy(REFERENCE / "footage/udacity_two_cars.jpg", each_server.input)
    each_server.run(pose_graph("udacity_two_cars.jpg", car_model="cars_v3_head.pkl"))
    assert load_poses(each_server.output / "served/poses.json").counts()["person"] == 1
    assert read_image(each_server.output / "served/frame_00001_.png").any()
    with pytest.raises(MADError, match=r"absent\.pkl") as refusal:
        each_server.run(pose_graph("udacity_two_cars.jpg", lane_model="absent.pkl"))
    assert "lane_model" in str(refusal.value)
    assert "car_model" not in str(refusal.value)


@pytest.mark.lengthy
@pytest.mark.reference
def test_photo_to_drive_starts_on_the_real_photos_skeletons(server):
    shutil.copy(REFERENCE / "lanes" / catalogue.BUILT_IN_LANE_MODEL, server.base / "models" / catalogue.POSE_FOLDER)
    shutil.copy(REFERENCE / "footage/udacity_two_cars.jpg", server.input)
    graph = shrunk(api("Photo to drive"), width=384, height=256)
    ids = {node["class_type"]: node_id for node_id, node in graph.items()}
    graph[ids["LoadImage"]]["inputs"]["image"] = "udacity_two_cars.jpg"
    assert {graph[ids["MADLoadPoseModels"]]["inputs"][name] for name in PUBLISHED} == {"auto"}
    # This server also has stand-ins for the authors' models, which `auto` would take.
    graph[ids["MADLoadPoseModels"]]["inputs"] |= dict.fromkeys(PUBLISHED, "built-in")
    outputs = server.run(graph)
    assert "Found 2 cars, 3 lanes, 0 people in 1 frame." in outputs[ids["MADExtractPoses"]]["text"]
    assert outputs[ids["MADEditPoses"]]["text"][0].startswith("2 cars, 3 lanes")
    (saved,) = outputs[ids["SaveVideo"]]["images"]
    assert len(list(read_frames(server.output / saved["subfolder"] / saved["filename"]))) == 17


def test_a_real_run_stops_without_a_built_in_model_and_the_miniature_goes_on(pack, load, monkeypatch):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        file = catalogue.BY_NAME[catalogue.BUILT_IN_LANE_MODEL]
        address = f"http://127.0.0.1:{closed.getsockname()[1]}/best.pth"
        monkeypatch.setitem(catalogue.BY_NAME, file.name, replace(file, source=address))
        assert "Lanes: left out" in load(lane_model="built-in").loaded.summary()
        mark = pack.models / catalogue.POSE_FOLDER / catalogue.MINIATURE_MARK
        aside = mark.rename(mark.with_suffix(".aside"))
        try:
            with pytest.raises(MADError, match=f"{address} .*mad_pose.* setting that kind to none"):
                load(lane_model="built-in")
            pose_models = pack.module("nodes.host.pose_models")
            fingerprint = pack.ours["MADExtractPoses"].fingerprint_inputs
            before = fingerprint()
            load()
            assert fingerprint() == before
            for_a_preview = pose_models.load(pose_models.choice_of(lane="built-in"))
            assert list(for_a_preview.loaded.unavailable) == ["lane"]
            assert fingerprint() != before, "the host would keep the poses that lack lanes"
        finally:
            aside.rename(mark)
