"""What a saved picture or video carries of the editors' work."""

import hashlib
import json

import pytest
from PIL import Image
from support.scenes import written

from mad_nodes import video
from mad_nodes.tools.graphs import Graph

OTHER = "0123456789abcdef"
SHOT = {"width": 96, "height": 96, "length": 9, "crop": 0.5}


def camera_text(*photo_ids):
    pages = [{"photo": photo_id, "height_m": 2 + index} for index, photo_id in enumerate(photo_ids)]
    return json.dumps({"format": "mad-camera", "version": 1, "photos": pages})


def teal_photo(folder):
    """Its id."""
    Image.new("RGB", (96, 96), "teal").save(folder / "shared.png")
    return hashlib.sha256((folder / "shared.png").read_bytes()).hexdigest()[:16]


def test_a_shared_workflow_has_only_the_work_on_its_own_photo(pack):
    photo_id = teal_photo(pack.input)
    graph = Graph()
    shot = graph.add(
        "MADPrepareClip", video=graph.add("LoadImage", image="shared.png"), **SHOT, frame_rate=12, start_s=0
    )
    camera = camera_text(photo_id, OTHER)
    photos = [{"id": each, "size": [96, 96], "crop": [0, 0, 96, 96]} for each in (photo_id, OTHER)]
    scene = written(photo=photos[1], other_photos=photos[:1])
    graph.add("MADCamera", shot=shot[3], camera=camera)
    graph.add("MADStageScene", shot=shot[3], scene=scene)
    muted = camera.replace("3}", "4}")
    nodes = [{"widgets_values": [text, 1]} for text in (camera, scene, muted, "another pack's")]

    stored = {"prompt": graph.api, "workflow": {"nodes": nodes}}
    shared = pack.module("nodes.host.sharing").without_other_photos(stored, graph.api)
    assert OTHER not in json.dumps(shared)
    kept_camera, kept_scene = (json.loads(node["widgets_values"][0]) for node in shared["workflow"]["nodes"][:2])
    assert (kept_camera["photos"], kept_scene["photo"]) == ([{"photo": photo_id, "height_m": 2}], photos[0])
    assert json.dumps(shared["prompt"]).count(photo_id) == 2
    assert shared["workflow"]["nodes"][3] is nodes[3]


@pytest.mark.parametrize("is_made_in_the_run", [False, True])
def test_every_saver_leaves_out_other_photos_and_the_run_still_knows_of_them(each_server, is_made_in_the_run):
    graph = Graph()
    photo_id = teal_photo(each_server.input)
    photo = graph.add("LoadImage", image="shared.png")
    if is_made_in_the_run:
        photo = graph.add("EmptyImage", width=96, height=96, color=0)
        photo_id = hashlib.sha256(bytes(96 * 96 * 3)).hexdigest()[:16]
    shot = graph.add("MADPrepareClip", video=photo, **SHOT)
    text = camera_text(photo_id, OTHER)
    camera = graph.add("MADCamera", shot=shot[3], camera=text)
    savers = [
        graph.add("SaveImage", images=shot[1]),
        graph.add("SaveVideo", video=graph.add("CreateVideo", images=shot[1], fps=24)),
        graph.add("SaveVideo", video=graph.add("MADAnimatic", shot=shot[3], ego=graph.add("MADEgoPath"))),
        graph.add("MADSave", value=shot[1], shot=shot[3]),
    ]

    outputs = each_server.run(graph, {"workflow": {"nodes": [{"widgets_values": [text]}]}})
    assert "1 other photo is kept" in " ".join(outputs[camera.node]["text"])
    for saver in savers:
        (saved,) = outputs[saver.node]["images"]
        path = each_server.output / saved["subfolder"] / saved["filename"]
        tags = Image.open(path).info if path.suffix == ".png" else video.tags(path)
        for name in ("prompt", "workflow"):
            assert photo_id in tags[name] and OTHER not in tags[name], (saver, name)


def test_an_editor_with_a_broken_link_does_not_stop_the_rest_of_the_run(pack):
    prompt = {"1": {"class_type": "MADCamera", "inputs": {"shot": ["9", 3], "camera": camera_text(OTHER)}}}
    shared = pack.module("nodes.host.sharing").without_other_photos(prompt, prompt)
    assert json.loads(shared["1"]["inputs"]["camera"])["photos"] == []
