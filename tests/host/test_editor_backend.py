"""MAD Edit Poses, and the server routes behind the editors."""

import io
import json

import pytest
import torch
from PIL import Image
from PIL.ExifTags import IFD, Base
from support.footage import numbered_frames

from mad_nodes.geometry.camera import RoadCamera
from mad_nodes.tools.graphs import Graph
from mad_nodes.video import write_video

WIDGETS = {"width": 100, "height": 96, "length": 0, "frame_rate": 12.0, "start_s": 0.2, "crop": 0.25}
LOOP = {"class_type": "ImageInvert", "inputs": {"image": ["1", 0]}}
NUMBER = {"class_type": "PrimitiveInt", "inputs": {"value": 3}}
LANE = [[300, 100 + 10 * index, 1] for index in range(24)]
TRACED = json.dumps(
    {"format": "mad-pose-edits", "version": 1, "width": 600, "height": 400, "edits": [{"kind": "lane", "points": LANE}]}
)


def test_with_nothing_given_the_picture_is_black(pack):
    poses, picture = pack.call("MADEditPoses")
    assert (poses.frames, picture.shape, picture.max()) == (((),), (1, 704, 1056, 3), 0)


def test_a_tracing_takes_the_size_of_the_shot(pack):
    shot = pack.call("MADPrepareClip", video=torch.zeros(1, 400, 600, 4), width=192, height=192)[3]
    poses, picture = pack.call("MADEditPoses", edits=TRACED, shot=shot)
    assert (poses.width, poses.height) == (192, 192)
    assert picture[0, 100].sum(-1).argmax() in (95, 96)


def test_connected_poses_set_the_size(pack):
    found, _ = pack.call("MADEditPoses", edits=TRACED)
    assert pack.call("MADEditPoses", poses=found)[0] == found


def asked(server, route, graph, text="", **links):
    """What an editor is told whose sockets have these links."""
    wired = {socket: [link.node, link.slot] for socket, link in links.items()}
    return server.post(f"mad/{route}", json={"text": text, "graph": graph.api, "links": wired}).json()


@pytest.mark.parametrize("name", ["turned.jpg", "clock.mp4"])
def test_the_editors_know_the_shot_before_it_runs(each_server, name):
    exif = Image.Exif()
    exif[Base.Orientation] = 6
    exif.get_ifd(IFD.Exif)[Base.FocalLengthIn35mmFilm] = 26
    Image.new("RGB", (320, 180), "grey").save(each_server.input / "turned.jpg", exif=exif)
    write_video(each_server.input / "clock.mp4", numbered_frames(40), 25, overwrite=True)
    is_photo = name.endswith(".jpg")
    graph = Graph()
    source = graph.add("LoadImage", image=name) if is_photo else graph.add("LoadVideo", file=name)
    shot = graph.add("MADPrepareClip", video=source, **WIDGETS)
    camera = graph.add("MADCamera", shot=shot[3])
    answer = asked(each_server, "camera", graph, shot=shot[3])
    before = answer["inputs"]["shot"]

    outputs = each_server.run(graph)
    assert f"96x96, {round(before['duration_s'] * 12) + 1} frames" in outputs[shot.node]["text"][0]
    assert ("EXIF" in answer["view"]["sources"]["lens"]) == ("EXIF" in outputs[camera.node]["text"][0]) == is_photo
    preview = each_server.session.get(f"{each_server.url}/view", params={"filename": before["preview"], "type": "temp"})
    assert list(Image.open(io.BytesIO(preview.content)).size) == before["source_size"]


def test_what_only_a_run_can_tell_is_known_from_that_run_until_its_source_changes(each_server):
    def blurred(colour, width=96):
        if colour:
            Image.new("RGB", (320, 180), colour).save(each_server.input / "plain.png")
        graph = Graph()
        photo = graph.add("ImageBlur", image=graph.add("LoadImage", image="plain.png"), blur_radius=1, sigma=1)
        shot = graph.add("MADPrepareClip", video=graph.add("ImageInvert", image=photo), **WIDGETS | {"width": width})
        graph.add("MADDrawBoxes", shot=shot[3])
        return graph, asked(each_server, "boxes", graph, shot=shot[3])

    graph, before = blurred("navy")
    assert before["inputs"]["unknown"]["shot"]["needs_run"] and "view" not in before
    each_server.run(graph)
    assert blurred(None, width=128)[1]["inputs"]["shot"]["size"] == [128, 96]
    assert "view" not in blurred("olive")[1]


@pytest.mark.parametrize(
    ("name", "widgets", "cause"),
    [
        ("../a.png", {}, "leads outside"),
        (".", {}, "There is no file '.'"),
        ("long" * 100, {}, "There is no file"),
        ("text.png", {}, "Run it to see why"),
        ("small.png", {"length": 99_999}, "`length` is 99999"),
        ("small.png", {"width": "wide"}, "`width` is 'wide'"),
    ],
)
def test_an_input_that_its_node_would_refuse_is_unknown_with_the_reason(server, name, widgets, cause):
    (server.input / "text.png").write_text("no picture")
    Image.new("RGB", (64, 64), "grey").save(server.input / "small.png")
    graph = Graph()
    shot = graph.add("MADPrepareClip", video=graph.add("LoadImage", image=name), **WIDGETS | widgets)
    unknown = asked(server, "shot", graph, shot=shot[3])["inputs"]["unknown"]["shot"]
    assert cause in unknown["reason"] and not unknown["needs_run"]
    assert str(server.base) not in unknown["reason"]


def test_a_graph_that_would_make_a_huge_picture_waits_for_a_run(server):
    Image.new("RGB", (64, 64), "grey").save(server.input / "small.png")
    graph = Graph()
    sizes = {"upscale_method": "area", "width": 5000, "height": 64, "crop": "disabled"}
    photo = graph.add("ImageScale", image=graph.add("LoadImage", image="small.png"), **sizes)
    shot = graph.add("MADPrepareClip", video=photo, **WIDGETS)
    assert asked(server, "shot", graph, shot=shot[3])["inputs"]["unknown"]["shot"]["needs_run"]


def test_a_huge_picture_is_drawn_within_the_size_limit(pack):
    _, picture = pack.call("MADEditPoses", edits=TRACED.replace("600", "100000"))
    assert picture.shape == (1, 16, 4096, 3)


def test_the_route_is_read_with_the_camera_of_the_node(each_server):
    graph = Graph()
    shot = graph.add("MADPrepareClip", **WIDGETS)
    text = json.dumps({"format": "mad-camera", "version": 1, "photos": [{"pitch_deg": 5, "fov_deg": 90}]})
    camera = graph.add("MADCamera", shot=shot[3], camera=text)
    view = asked(each_server, "route", graph, "30 km/h", shot=shot[3], shot_camera=camera)["view"]
    assert view["horizon_px"] == pytest.approx(RoadCamera(pitch_deg=5, fov_deg=90).horizon_px(96, 96))


@pytest.mark.parametrize(
    ("route", "body", "cause"),
    [
        ("route", '{"text": "turn lefft"}', 'Did you mean "left"'),
        ("scene", '{"text": "{}"}', "mad-scene"),
        ("route", '{"links": {"shot": ["1", 0]}}', "is broken"),
        ("route", json.dumps({"links": {"shot": ["1", 0]}, "graph": {"1": LOOP}}), "is broken"),
        ("route", json.dumps({"links": {"shot": ["1", 0]}, "graph": {"1": NUMBER}}), "is broken"),
        ("route", '{"graph": {"1": []}}', "graph.1 is"),
        ("boxes", '{"text": "[]"}', "mad-tracks"),
        ("poses", '{"text": 3}', "text in quotes"),
        ("poses", "[", "not valid JSON"),
    ],
)
def test_bad_requests_get_a_message(server, route, body, cause):
    assert cause in server.post(f"mad/{route}", data=body).json()["error"]
