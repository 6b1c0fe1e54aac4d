import itertools
import json
import re

import numpy as np
import pytest
from support.templates import API_NAMES, SVD_ADAPTERS, SVD_CHECKPOINT, WORKFLOWS, api, install_inputs, shrunk

from mad_nodes.errors import MADError
from mad_nodes.formats.sound import Sound
from mad_nodes.pictures.images import read_image
from mad_nodes.tools.graphs import wan
from mad_nodes.tools.graphs.definitions import inputs_of
from mad_nodes.tools.graphs.templates import PHOTO, RELIT, TEMPLATES, template_files
from mad_nodes.video import add_sound, probe, read_frames, read_sound, write_video


def stored(name):
    return json.loads((WORKFLOWS / name).read_text(encoding="utf-8"))


def test_the_files_are_what_their_source_gives(server):
    found = {path.relative_to(WORKFLOWS).as_posix(): stored(path) for path in WORKFLOWS.rglob("[0-9]*.json")}
    assert found == template_files(server.definitions), "run scripts/templates"


@pytest.mark.parametrize("name", TEMPLATES)
def test_a_template_is_tidy(name):
    workflow = stored(f"{name}.json")
    boxes = {
        node["id"]: (node["pos"][0], node["pos"][1] - 30, *map(sum, zip(node["pos"], node["size"], strict=True)))
        for node in workflow["nodes"]
    }
    for a, b in itertools.combinations(boxes.values(), 2):
        assert min(a[2], b[2]) <= max(a[0], b[0]) or min(a[3], b[3]) <= max(a[1], b[1])
    assert all(boxes[source][0] <= boxes[target][0] for _, source, _, target, *_ in workflow["links"])
    assert [node["type"] for node in workflow["nodes"]].count("Note") == 1
    assert all(group["title"] for group in workflow["groups"])
    for node in workflow["nodes"]:
        offered = [model["name"] for model in node["properties"].get("models", [])]
        assert all(
            value in offered for value in node["widgets_values"] if str(value).endswith((".safetensors", ".pkl"))
        )
    assert read_image(WORKFLOWS / f"{name}.jpg").std() > 10


def nodes_of(graph, class_type):
    return [node_id for node_id, node in graph.items() if node["class_type"] == class_type]


def saved(server, graph):
    """The videos that a graph saves, by their node's title."""
    outputs = server.run(graph)
    return {
        graph[node_id]["_meta"]["title"]: server.output / "mad" / outputs[node_id]["images"][0]["filename"]
        for node_id in nodes_of(graph, "SaveVideo") + nodes_of(graph, "MADSave")
    }


@pytest.mark.parametrize("name", [name for name in API_NAMES if name not in TEMPLATES])
def test_a_graph_outside_the_gallery_names_only_inputs_that_exist(server, name):
    for node in api(name).values():
        known = {each.name for each in inputs_of(server.definitions[node["class_type"]])}
        assert node["inputs"].keys() <= known


def test_the_main_template_is_small_and_steering_adds_one_node():
    assert len(api("Photo to drive")) <= 10
    assert len(api("Steer the car")) <= len(api("Photo to drive")) + 1


@pytest.mark.parametrize("name", API_NAMES)
def test_the_size_length_and_rate_are_typed_only_on_the_shot(name):
    for node in api(name).values():
        figures = {key: node["inputs"].get(key) for key in ("width", "height", "length", "frame_rate", "fps")}
        typed = [key for key, value in figures.items() if value and not isinstance(value, list)]
        assert typed == [] or node["class_type"] in ("MADPrepareClip", "ImageScale"), node


@pytest.mark.parametrize(
    "name",
    [
        name if "Preview" in name else pytest.param(name, marks=pytest.mark.slow)
        for name in API_NAMES
        if not re.search("Score|Wan|Stable Video|Continue", name)
    ],
)
def test_an_api_twin_gives_the_shots_size_length_and_rate_on_the_oldest_host(servers, name):
    """The browser tests run them all on the newest."""
    server = servers("0.18.0")
    install_inputs(server)
    graph = shrunk(api(name))
    for node_id in nodes_of(graph, "MADPickFuture"):
        graph[node_id]["inputs"]["number"] = 1
    (shot,) = (graph[node_id]["inputs"] for node_id in nodes_of(graph, "MADPrepareClip"))
    shot |= {"width": 96, "height": 160, "frame_rate": 12.0}
    for node_id in nodes_of(graph, "ImageScale"):
        graph[node_id]["inputs"] |= {"width": 90, "height": 160}
    length = shot["length"] or 13  # all of the clip, which lasts 25 frames at 24 fps
    videos = saved(server, graph)
    assert videos
    for title, path in videos.items():
        info = probe(path)
        assert (info.frame_rate, round(info.duration_s * 12)) == (12, length)
        rgb_size = (90, 160) if "Deliver" in name else (96, 160)
        is_rgb = title in ("Animatic", "RGB video", "Rain video", "Night video")
        assert title == "Futures" or (info.width, info.height) == (rgb_size if is_rgb else (64, 128))
    if "Restyle" in name:
        assert read_image(next(server.output.glob("mad/first_frame*.png"))).shape == (160, 96, 3)


@pytest.mark.slow
def test_the_svd_template_is_accepted(each_server):
    """Its files are empty here, so the graph stops at their loader. tests/training/test_svd.py samples its stages."""
    install_inputs(each_server)
    models = each_server.base / "models"
    files = [models / "checkpoints" / SVD_CHECKPOINT, *(models / "loras" / name for name in SVD_ADAPTERS.values())]
    for file in files:
        file.touch()
    try:
        with pytest.raises(MADError, match="ImageOnlyCheckpointLoader"):
            each_server.run(shrunk(api("Stable Video")))
        assert each_server.get("history?max_items=1").popitem()[1]["status"]["status_str"] == "error"
    finally:
        for file in files:
            file.unlink()


def test_mad_drive_saves_the_same_video_as_the_opened_up_graph(server):
    install_inputs(server)
    graphs = [shrunk(api(name), segment_length=17) for name in ("Photo to drive", "Loosen")]
    (noiser,) = nodes_of(graphs[1], "MADPoseLatentNoiser")
    assert graphs[1][noiser]["inputs"]["strength"] > 0
    graphs[1][noiser]["inputs"]["strength"] = 0
    closed, opened = (saved(server, graph)["RGB video"] for graph in graphs)
    np.testing.assert_array_equal(list(read_frames(closed)), list(read_frames(opened)))


def test_the_wan_template_is_accepted_and_feeds_vace_the_animatic_and_its_mask(each_server):
    """Wan's files are empty here, so the graph can run only as far as their loaders."""
    install_inputs(each_server)
    files = [each_server.base / "models" / each["directory"] / name for name, each in wan.DOWNLOADS.items()]
    for file in files:
        file.parent.mkdir(exist_ok=True)
        file.touch()
    try:
        graph = shrunk(api("Wan"))
        with pytest.raises(MADError, match=r"(UNET|VAE|CLIP)Loader"):
            each_server.run(graph)
        assert each_server.get("history?max_items=1").popitem()[1]["status"]["status_str"] == "error"
    finally:
        for file in files:
            file.unlink()
    (vace,) = (graph[node_id]["inputs"] for node_id in nodes_of(graph, "WanVaceToVideo"))
    graph["mask"] = {"class_type": "MaskToImage", "inputs": {"mask": vace["control_masks"]}}
    for name, frames in {"frames": vace["control_video"], "masks": ["mask", 0]}.items():
        graph[name] = {"class_type": "SaveImage", "inputs": {"images": frames, "filename_prefix": f"vace_{name}"}}
    del graph[nodes_of(graph, "MADSave")[-1]]
    outputs = each_server.run(graph)
    frames, masks = (
        np.array([read_image(each_server.output / image["filename"]) for image in outputs[name]["images"]])
        for name in ("frames", "masks")
    )
    assert frames.shape == masks.shape == (17, 64, 96, 3)
    assert masks[0].max() == 0 and masks[-1].max() == 255


def test_a_slip_in_the_second_stage_is_refused_before_the_first_is_sampled(server):
    install_inputs(server)
    graph = shrunk(api("Loosen"))
    (forecast,) = nodes_of(graph, "MADForecastSampler")
    graph[forecast]["inputs"]["frame_rate"] = 12.0
    with pytest.raises(MADError, match=r"made at 12 fps and the synthesis at 24"):
        server.run(graph)


@pytest.mark.parametrize(
    ("words", "node_id"),
    [
        ("synthesizer", "MADSynthesisSampler"),
        ("dashcam", "MADDrive"),
        ("photo to video", "MADDrive"),
        ("restyle", "MADDrive"),
        ("caption", "MADPrompts"),
    ],
)
def test_a_search_finds_the_node_meant(server, words, node_id):
    assert words in server.definitions[node_id]["search_aliases"]


def test_no_future_is_rendered_until_it_is_picked_and_picking_forecasts_nothing(server):
    install_inputs(server)
    graph = shrunk(api("Choose among futures"))
    ids = {node["class_type"]: node_id for node_id, node in graph.items()}
    assert ids["SaveVideo"] not in server.run(graph)
    graph[ids["MADPickFuture"]]["inputs"]["number"] = 2
    assert ids["SaveVideo"] in server.run(graph)
    (latest,) = server.get("history?max_items=1").values()
    assert ids["MADForecastFutures"] in dict(latest["status"]["messages"])["execution_cached"]["nodes"]


def test_no_look_is_rendered_before_its_relit_photo_is_loaded():
    graph = api("Several looks")
    looks = [graph[node_id]["inputs"].get("first_frame") for node_id in nodes_of(graph, "MADDrive")]
    assert [graph[link[0]]["inputs"]["image"] for link in looks if link] == list(RELIT.values())


def test_the_gallery_is_short_and_a_missing_file_says_what_to_load():
    assert len(TEMPLATES) <= 14
    assert sorted(path.stem for path in WORKFLOWS.glob("*.jpg")) == list(TEMPLATES)
    for name in TEMPLATES:
        for node in stored(f"{name}.json")["nodes"]:
            if node["type"] in ("LoadImage", "LoadVideo") and node["widgets_values"][0] != "example.png":
                assert "load" in node["title"].lower()


def test_the_first_template_needs_no_model_file():
    first = next(iter(TEMPLATES))
    assert "Preview a drive" in first
    assert not any(node["properties"].get("models") for node in stored(f"{first}.json")["nodes"])


@pytest.mark.parametrize(
    ("name", "frames"),
    [
        ("Continue a clip", 30 + 20),
        *(pytest.param(name, 17, marks=pytest.mark.slow) for name in ("Several looks", "Deliver an exact size")),
        pytest.param("Restyle a clip", 30, marks=pytest.mark.slow),
    ],
)
def test_a_clip_keeps_its_sound_and_frame_rate(server, name, frames):
    install_inputs(server)
    photo = read_image(server.input / PHOTO)
    write_video(server.input / "sound.mp4", [photo] * 30, 30, overwrite=True)
    add_sound(server.input / "sound.mp4", Sound(np.sin(np.arange(48000, dtype=np.float32) / 20)[None] / 2, 48000))
    graph = shrunk(api(name))
    (shot,) = (graph[node_id]["inputs"] for node_id in nodes_of(graph, "MADPrepareClip"))
    graph[shot["video"][0]] = {"class_type": "LoadVideo", "inputs": {"file": "sound.mp4"}}
    videos = saved(server, graph)
    assert videos
    for path in videos.values():
        assert (probe(path).frame_rate, len(list(read_frames(path)))) == (30, frames)
        assert np.abs(read_sound(path, 0, 0.4).samples).max() > 0.2


def test_no_template_makes_a_video_with_the_stock_node_that_leaves_colours_untagged():
    assert [name for name in TEMPLATES if nodes_of(api(name), "CreateVideo")] == []


@pytest.mark.parametrize(("name", "saver"), [("Score a drive", "Overlay"), ("Restyle a clip", "First frame")])
def test_what_a_template_saves_carries_no_work_on_other_photos(server, name, saver):
    install_inputs(server)
    graph = shrunk(api(name))
    other = "0123456789abcdef"
    texts = []
    for node_id in nodes_of(graph, "MADCamera"):
        texts.append(json.dumps({"format": "mad-camera", "version": 1, "photos": [{"photo": other, "height_m": 3}]}))
        graph[node_id]["inputs"]["camera"] = texts[-1]
    crops = [{"photo": other, "values": {"crop": 0.2}}]
    node = {"title": "Stays in the file", "widgets_values": texts, "properties": {"mad_crops": crops}}
    (saver_id,) = (node_id for node_id, each in graph.items() if each.get("_meta") == {"title": saver})
    graph[saver_id]["inputs"]["filename_prefix"] = "shared"

    (file,) = server.run(graph, {"workflow": {"nodes": [node]}})[saver_id]["images"]
    content = (server.output / file["filename"]).read_bytes()
    assert b"Stays in the file" in content
    assert other.encode() not in content
