"""The route and scene editors, under a real pointer and keyboard."""

import json

import numpy as np
import pytest
from browser.driver import both_renderers, renderers_and_zooms
from browser.pictures import STREET, agreement, shown_picture, with_shot, write_source
from playwright.sync_api import expect
from support.scenes import actor, written

from mad_nodes.ego.route import ego_motion
from mad_nodes.pose import save_poses
from mad_nodes.scene import load_scene, parse_scene, play_scene
from mad_nodes.tools.graphs import Graph

pytestmark = pytest.mark.lengthy

FAR_CAR = 1
NEAR_CAR = 2
NO_ONE = '{"format": "mad-scene", "version": 2, "route": "30 km/h"}'


def on_street(frontend, scene=NO_ONE, **widgets):
    """A graph that stages a scene on a photo with two cars, and previews the pose video."""
    graph, photo, shot = with_shot(frontend, source_size=(1056, 704), **{"length": 9, "frame_rate": 2} | widgets)
    save_poses(frontend.server.input / "street.json", STREET, overwrite=True)
    poses = graph.add("MADLoadPoses", file="street.json")
    staged = graph.add("MADStageScene", scene=scene, shot=shot[3], poses=poses)
    video = graph.add("MADRenderPoses", poses=staged, width=shot[4], height=shot[5])
    preview = graph.add("PreviewImage", images=video)
    frontend.open(graph)
    return photo, staged, preview


def staging(frontend, scene):
    graph = Graph()
    shot = graph.add("MADPrepareClip", width=192, height=128, length=9, frame_rate=2)
    staged = graph.add("MADStageScene", scene=scene(graph) if callable(scene) else scene, shot=shot[3])
    frontend.open(graph)
    return frontend.editor(staged.node)


def seek(editor, time_s):
    editor.root.get_by_label("Time").fill(str(time_s))
    editor.settle()


def on_map(editor, identity):
    return editor.at(f'.mad-map [data-actor="{identity}"] .mad-body')


def on_picture(editor, identity):
    return editor.at(f'.mad-photo [data-actor="{identity}"]')


def type_over(editor, label, text):
    editor.root.get_by_label(label, exact=True).click()
    editor.page.keyboard.press("Control+a")
    editor.page.keyboard.type(text)


@pytest.mark.slow
@pytest.mark.parametrize(
    "widgets", [{"width": 512, "height": 288, "crop": 0.7}, {"width": 288, "height": 384, "crop": 0.4}]
)
def test_the_scene_editor_shows_the_pose_video_after_the_photos_cars_are_edited(frontend, widgets):
    _, staged, preview = on_street(frontend, **widgets)
    editor = frontend.editor(staged.node)
    unedited = [frontend.picture(saved) for saved in frontend.run()[preview.node]["images"]]
    editor.press("Animatic")
    editor.click(on_picture(editor, FAR_CAR))
    frontend.page.keyboard.press("Delete")
    seek(editor, 3)
    editor.drag(on_picture(editor, NEAR_CAR), on_picture(editor, NEAR_CAR) + np.array([45, 0]))
    editor.click(editor.at(".mad-map", (0.03, 0.97)))
    frontend.page.mouse.move(0, 0)
    shown = {}
    for time_s in (1, 3, 4):
        seek(editor, time_s)
        shown[time_s] = shown_picture(editor)

    frames = [frontend.picture(saved) for saved in frontend.run()[preview.node]["images"]]
    for time_s, picture in shown.items():
        assert agreement(picture, frames[2 * time_s]) > 0.97
        assert agreement(picture, unedited[2 * time_s]) < 0.9


def test_edits_wait_for_their_photo(frontend):
    write_source(frontend.server.input, "another.png", (1056, 704), ground=(20, 60, 30))
    photo, staged, _ = on_street(frontend)
    first_name = frontend.prompt()[photo.node]["inputs"]["image"]
    editor = frontend.editor(staged.node)
    editor.click(on_map(editor, NEAR_CAR))
    type_over(editor, "Route", "10 km/h")
    editor.settle()
    expect(editor.root.locator(".mad-warns")).to_contain_text("collides with the ego car")

    frontend.set_widget(photo.node, "image", "another.png")
    editor = frontend.editor(staged.node)
    expect(editor.root.locator(".mad-map .mad-body")).to_have_count(3)
    expect(editor.root.locator(".mad-warns")).to_have_count(0)
    editor.press("Car")

    frontend.set_widget(photo.node, "image", first_name)
    expect(editor.root.locator(".mad-warns")).to_contain_text('"car 2" collides with the ego car')
    editor.root.locator(".mad-warns").click()
    expect(editor.root.get_by_label("Route", exact=True)).to_have_value("10 km/h")
    crash_time = editor.root.locator(".mad-warns").text_content().rpartition(" at ")[2].rstrip(".")
    expect(editor.root.locator(".mad-clock")).to_contain_text(crash_time)


@both_renderers
def test_what_is_typed_goes_where_it_was_typed(frontend):
    walker = actor("person", 5, 25, name="walker", waypoints=[[4, 3, 25]])
    editor = staging(frontend, written(actor("car", -4, 20, name="van"), walker))
    editor.click(on_map(editor, 1))
    type_over(editor, "Route", "12 km/h")
    editor.click(on_map(editor, 2))
    first, second = parse_scene(editor.text).actors
    assert (first.route, second.route, second.waypoints) == ("12 km/h", None, ((4, 3, 25),))

    type_over(editor, "Name", "van")
    editor.root.get_by_label("Who").select_option(label="Your car")
    type_over(editor, "Route", "fly")
    expect(editor.root.locator("input:invalid")).to_be_visible()
    assert editor.state["route"] == "fly"
    type_over(editor, "Route", "7 km/h")
    frontend.run(keys="Control+Enter")
    scene = parse_scene(frontend.last_sent[editor.id]["inputs"]["scene"])
    assert (scene.route, [each.name for each in scene.actors]) == ("7 km/h", ["van", "van (2)"])


def test_the_road_is_shaped_by_hand_and_an_example_keeps_the_camera(frontend):
    editor = staging(frontend, written(camera={"pitch_deg": 3}, lanes=None, route="20 km/h"))
    editor.root.get_by_label("Lanes to your left").select_option("2")
    editor.root.get_by_label("Lane width").fill("3")
    editor.root.get_by_label("Bend").focus()
    for _ in range(10):
        frontend.page.keyboard.press("ArrowLeft")
    editor.settle()
    (lane,) = parse_scene(editor.text).lanes
    assert (lane.offsets_m, lane.radius_m) == ((-7.5, -4.5, -1.5, 1.5, 4.5), pytest.approx(573, abs=1))
    expect(editor.root.locator(".mad-paint")).to_have_count(5)

    editor.root.get_by_label("Examples").select_option(label="A car cuts in from the right")
    editor.settle()
    for _ in range(2):
        editor.button("Car").click()
    editor.settle()
    scene = parse_scene(editor.text)
    assert (scene.camera.pitch_deg, scene.actors[0].name, len(scene.actors)) == (3, "cutting in", 6)


def test_a_recordings_kinds_are_drawn_and_an_edit_keeps_its_fields_and_parameters(frontend):
    kinds = ("bus", "motorcycle", "child", "obstacle")
    actors = [actor(kind, 4 * place - 6, "$ahead_m", width_m=1) for place, kind in enumerate(kinds)]
    actors.append({"kind": "car", "waypoints": [[0, 0, 40, 10], [1, 0, 45, 20]]})
    kept = {
        "parameters": {"ahead_m": 20, "edge_m": 2},
        "mount": {"ahead_m": 1},
        "crosswalks": [[[0, 5], [3, 5], [3, 8]]],
    }
    editor = staging(frontend, written(*actors, lanes=[{"offsets_m": ["-$edge_m", "$edge_m"]}], **kept))
    editor.settle()
    expect(editor.root.locator(".mad-map .mad-body")).to_have_count(6)
    expect(editor.root.get_by_label("Lane width")).to_have_value("4")
    editor.root.get_by_label("Lanes to your left").select_option("1")
    editor.settle()
    edited = json.loads(editor.text)
    assert edited["lanes"][0]["offsets_m"] == [-6, -2, 2]
    assert kept.items() <= edited.items()
    assert all(given.items() <= now.items() for given, now in zip(actors, edited["actors"], strict=True))


@both_renderers
def test_a_linked_scene_is_shown_downloaded_and_copied(frontend):
    editor = staging(frontend, lambda graph: graph.add("MADLoadScene", file="shipped: hard_stop"))
    expect(editor.root.locator(".mad-map .mad-body")).to_have_count(4)
    own_text = editor.text
    editor.drag(on_map(editor, 1), on_map(editor, 1) + 30)
    frontend.page.keyboard.press("Delete")
    assert editor.text == own_text
    with frontend.page.expect_download() as download:
        editor.button("Download the scene").click()
    assert len(play_scene(load_scene(download.value.path())).tracks.tracks) == 3

    editor.press("Edit a copy")
    editor.press("Cyclist")
    sent = json.loads(frontend.prompt()[editor.id]["inputs"]["scene"])
    assert [each["name"] for each in sent["actors"]] == ["braking", "van", "passing", "cyclist 4"]


def test_the_scene_editor_shows_a_linked_path(frontend):
    graph = Graph()
    shot = graph.add("MADPrepareClip", width=384, height=256, length=9, frame_rate=2)
    ego = graph.add("MADEgoPath", route="20 km/h; change lane left")
    scene = written(actor("car", 0, 30), route="5 km/h")
    staged = graph.add("MADStageScene", scene=scene, shot=shot[3], ego=ego)
    preview = graph.add("PreviewImage", images=graph.add("MADRenderPoses", poses=staged, width=384, height=256))
    frontend.open(graph)
    editor = frontend.editor(staged.node)
    seek(editor, 3)
    expect(editor.root.locator(".mad-clock")).to_contain_text("20 km/h")
    expect(editor.root.get_by_label("Route", exact=True)).to_be_disabled()
    frontend.page.mouse.move(0, 0)
    shown = shown_picture(editor)
    assert agreement(shown, frontend.picture(frontend.run()[preview.node]["images"][6])) > 0.97

    frontend.editor(ego.node).type("45 km/h")
    expect(frontend.editor(staged.node).root.locator(".mad-clock")).to_contain_text("45 km/h")


def test_a_typed_route_replaces_the_scenes_own_path(frontend):
    editor = staging(frontend, written(path=[[0, 0, 0, 0, 0, 0, 0], [5, 0, 50, 0, 0, 0, 0]]))
    seek(editor, 2)
    before = editor.text
    editor.drag(on_map(editor, 0), on_map(editor, 0) + np.array([30, 0]))
    expect(editor.status).to_contain_text("cannot be dragged")
    assert editor.text == before
    type_over(editor, "Route", "7 km/h")
    expect(editor.root.locator(".mad-clock")).to_contain_text("7 km/h")


@renderers_and_zooms
def test_a_dragged_route_passes_where_it_was_dropped_and_keeps_its_speed(frontend, zoom):
    graph = Graph()
    ego = graph.add("MADEgoPath", route="30 km/h # in town")
    frontend.open(graph)
    editor = frontend.editor(ego.node, zoom)
    first, last = (editor.at(f'.mad-map [data-time="{time_s}"]') for time_s in (1, 5))
    metre_px = (first[1] - last[1]) / (4 * 30 / 3.6)
    editor.drag(last, last + np.array([-5, 0]) * metre_px)
    motion = ego_motion(frontend.prompt()[ego.node]["inputs"]["route"])
    assert motion.at([5])[0][0] == pytest.approx([-5, 5 * 30 / 3.6], abs=0.7)
    assert motion.speeds_mps == pytest.approx(30 / 3.6, abs=0.1)
    assert editor.text.startswith("30 km/h # in town")
    expect(editor.root.locator("textarea")).to_have_value(editor.text)
    editor.press("Undo")
    assert editor.text == "30 km/h # in town"


def test_a_route_follows_its_presets_its_text_and_the_photo(frontend):
    graph, _, shot = with_shot(frontend)
    ego = graph.add("MADEgoPath", shot=shot[3])
    frontend.open(graph)
    editor = frontend.editor(ego.node)
    turns_deg = {"Follow road": 0, "Left": 90, "Right": -90, "Lane change": 0, "Stop": 0, "Straight": 0}
    for preset, heading_deg in turns_deg.items():
        editor.press(preset)
        motion = ego_motion(editor.text)
        assert (motion.at([5])[1][0], motion.warnings()) == (pytest.approx(heading_deg, abs=0.1), [])

    editor.type("30 km/h; at 6 s turn left")
    expect(editor.root.locator(".mad-warns")).to_contain_text("Not seen")
    frontend.set_widget(shot.node, "length", 241)
    expect(editor.root.locator('.mad-map [data-time="10"]')).to_be_attached()
    expect(editor.root.locator(".mad-warns")).to_have_count(0)

    editor.type("at 2 s pass 8 m ahead; at 5 s pass 20 m ahead")
    target = editor.at('.mad-photo [data-time="2"]') + np.array([20, 4])
    editor.drag(editor.at('.mad-photo [data-time="2"]'), target)
    assert editor.at('.mad-photo [data-time="2"]') == pytest.approx(target, abs=4)
    frontend.page.keyboard.press("Delete")
    expect(editor.root.locator(".mad-map .mad-written")).to_have_count(1)
