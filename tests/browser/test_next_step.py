"""What tells a user how a run went and what to do next, and the ways into a scene."""

import json
import re

import numpy as np
import pytest
from browser.driver import both_renderers
from browser.pictures import STREET, shown_shares, with_shot, write_source
from playwright.sync_api import expect
from support.scenes import written
from support.templates import api, install_inputs, shrunk

from mad_nodes.pose import save_poses
from mad_nodes.scene import parse_scene
from mad_nodes.tools.graphs import Graph

pytestmark = pytest.mark.lengthy

ROWS = [
    f"{car},{step / 10},{10 * car + speed * step / 10},0,car"
    for car, speed in ((1, 5), (2, 10), (3, 15))
    for step in range(30)
]
RECORDING = "\n".join(["id,time,x,y,type", *ROWS])


def on_street(frontend, **scene):
    """As the template: the photo's poses, edited, with a fitted camera."""
    graph, _, shot = with_shot(frontend, source_size=(1056, 704), width=384, height=256, length=9, frame_rate=2)
    save_poses(frontend.server.input / "street.json", STREET, overwrite=True)
    poses = graph.add("MADEditPoses", poses=graph.add("MADLoadPoses", file="street.json"), shot=shot[3])
    camera = graph.add("MADCamera", poses=poses, shot=shot[3])
    text = json.dumps({"format": "mad-scene", "version": 3, "route": "30 km/h"} | scene)
    staged = graph.add("MADStageScene", scene=text, shot=shot[3], poses=poses, camera=camera)
    route = graph.add("MADEgoPath", shot=shot[3], poses=poses, camera=camera)
    frontend.open(graph)
    return poses, camera, staged, route


def open_in(editor, path):
    with editor.page.expect_file_chooser() as chooser:
        editor.button("Open").click()
    chooser.value.set_files(path)


def pose_frame(editor):
    editor.settle()
    return editor.root.locator(".mad-pose-frame").get_attribute("href")


def test_a_downloaded_scene_opens_in_an_untouched_workflow_with_its_camera_and_traced_people(frontend):
    poses, camera, staged, _ = on_street(frontend)
    frontend.editor(poses.node).press("Person")
    frontend.editor(camera.node).root.get_by_label("Height", exact=True).fill("2")
    editor = frontend.editor(staged.node)
    editor.press("Car")
    editor.root.get_by_label("Who").select_option(label="Your car")
    authors = pose_frame(editor)
    with frontend.page.expect_download() as download:
        editor.button("Download the scene").click()
    places = [editor.at(".mad-map .mad-body", index=index) for index in range(5)]

    editor = frontend.editor(on_street(frontend)[2].node)
    assert pose_frame(editor) != authors
    open_in(editor, download.value.path())
    expect(editor.root.locator(".mad-map .mad-body")).to_have_count(5)
    assert pose_frame(editor) == authors
    opened = [editor.at(".mad-map .mad-body", index=index) for index in range(5)]
    assert np.array(opened) == pytest.approx(np.array(places), abs=1)


def test_a_scenario_opens_from_the_editor_and_its_seat_is_chosen_from_the_list_or_the_map(frontend, tmp_path):
    (tmp_path / "three cars.csv").write_text(RECORDING)
    graph = Graph()
    staged = graph.add("MADStageScene", shot=graph.add("MADPrepareClip", width=192, height=128, length=9)[3])
    frontend.open(graph)
    editor = frontend.editor(staged.node)
    open_in(editor, tmp_path / "three cars.csv")
    editor.root.get_by_label("Seat").select_option(label="Seat: car 2")
    expect(editor.root.locator(".mad-clock")).to_contain_text("36 km/h")
    editor.root.get_by_label("Who").select_option(label="3")
    editor.press("Sit here")
    expect(editor.root.locator(".mad-clock")).to_contain_text("54 km/h")
    (loader,) = (node["inputs"] for node in frontend.prompt().values() if node["class_type"] == "MADLoadScene")
    assert (loader["file"], loader["ego"]) == ("three cars.csv", "3")


def test_the_roads_controls_leave_a_map_alone_and_follow_a_linked_scene(frontend):
    graph = Graph()
    shot = graph.add("MADPrepareClip", width=192, height=128, length=9)[3]
    lanes = [{"shape": "points", "points_m": [[side, 0], [side, 50]]} for side in (-2, 2)]
    mapped = graph.add("MADStageScene", scene=written(lanes=lanes), shot=shot)
    first = graph.add("MADStageScene", scene=written(lanes=[{"offsets_m": [-2, 2]}]), shot=shot)
    linked = graph.add("MADStageScene", scene=first[5], shot=shot)
    frontend.open(graph)
    editor = frontend.editor(mapped.node)
    expect(editor.root.get_by_label("Lane width")).to_be_hidden()
    for choice, count in (("No road", 0), ("The scene's map", 2)):
        editor.root.get_by_label("Road", exact=True).select_option(label=choice)
        expect(editor.root.locator(".mad-paint")).to_have_count(count)
    assert [lane["points_m"] for lane in editor.state["lanes"]] == [lane["points_m"] for lane in lanes]

    expect(frontend.editor(linked.node).root.get_by_label("Lane width")).to_have_value("4")
    frontend.editor(first.node).root.get_by_label("Lane width").fill("3")
    expect(frontend.editor(linked.node).root.get_by_label("Lane width")).to_have_value("3")


def test_one_click_changes_a_role_and_traffic_fills_the_road(frontend):
    editor = frontend.editor(on_street(frontend, version=2)[2].node)
    editor.root.get_by_label("Who").select_option(index=2)
    editor.press("Parked")
    expect(editor.button("Parked")).to_have_attribute("aria-pressed", "true")
    way = editor.bounds(".mad-chosen .mad-way")
    assert way[3] - way[1] < 3
    editor.root.get_by_label("Traffic").fill("1")
    editor.settle()
    assert parse_scene(editor.text).traffic == 1
    editor.root.get_by_label("Examples").select_option(index=1)
    expect(editor.status).to_contain_text("replaced your route and actors")


def test_both_editors_light_up_the_target_and_play_the_animatic_under_its_name(frontend):
    _, _, staged, route = on_street(frontend, route="30 km/h; stop behind the car ahead")
    frontend.editor(route.node).type("30 km/h; stop behind the car ahead")
    for node, lit in ((staged, ".mad-photo .mad-named"), (route, ".mad-photo .mad-named-ring")):
        editor = frontend.editor(node.node)
        expect(editor.root.locator(lit)).to_have_count(1)
        assert shown_shares(editor, lit)[::2].mean() == pytest.approx(0.5, abs=0.02)
        editor.root.get_by_label("Time").fill("1")
        expect(editor.root.locator(".mad-animatic-frame")).to_be_attached()
        expect(editor.root.locator(".mad-frame-label")).to_have_text("Animatic, not MAD's result")


def test_a_person_dragged_by_the_middle_moves_whole(frontend):
    graph = Graph()
    poses = graph.add("MADEditPoses")
    frontend.open(graph)
    editor = frontend.editor(poses.node)
    editor.press("Person")
    before = np.array(editor.page_state["edits"][0]["points"])
    hip = editor.at('[data-joint="11"]')
    editor.drag(hip, hip - (60, 0))
    shifts = (np.array(editor.page_state["edits"][0]["points"]) - before)[before[:, 2] > 0]
    assert shifts[0, 0] < -80 and np.ptp(shifts, axis=0).max() < 0.3


def test_a_crop_stays_with_its_photo_and_copying_takes_the_photo_before(frontend):
    for name, ground in (("b.png", (0, 90, 0)), ("c.png", (90, 0, 90)), ("d.png", (150, 150, 0))):
        write_source(frontend.server.input, name, (640, 360), ground)
    graph, photo, shot = with_shot(frontend, "a.png", crop=0.2)
    poses = graph.add("MADEditPoses", shot=shot[3])
    frontend.open(graph)

    def show(name):
        frontend.set_widget(photo.node, "image", name)
        frontend.editor(shot.node)
        return frontend.editor(poses.node), frontend.prompt()[shot.node]["inputs"]["crop"]

    show("a.png")[0].press("Car")
    editor, crop = show("b.png")
    assert crop != 0.2
    editor.press("Person")
    assert show("a.png")[1] == 0.2
    show("c.png")[0].press("Copy here")
    assert [page["edits"][0]["kind"] for page in editor.state["photos"]] == ["person", "car", "car"]
    show("d.png")[0].press("Discard")
    assert [page["edits"][0]["kind"] for page in editor.state["photos"]] == ["person", "car"]


def test_an_editor_in_a_subgraph_knows_its_photo(frontend):
    graph, _, shot = with_shot(frontend)
    poses = graph.add("MADEditPoses", shot=shot[3])
    frontend.open(graph)
    frontend.node(poses.node, "void app.canvas.openSubgraph(app.graph.convertToSubgraph(new Set([node])).subgraph)")
    expect(frontend.page.locator(".mad-editor .mad-dimmed image")).to_be_attached()
    frontend.page.evaluate("app.canvas.setGraph(app.graph)")


def test_keys_stay_in_their_field_while_answers_are_late(frontend):
    graph = Graph()
    camera = graph.add("MADCamera", shot=graph.add("MADPrepareClip")[3])
    frontend.open(graph)
    editor = frontend.editor(camera.node)
    height, lens = (editor.root.get_by_label(label, exact=True) for label in ("Height", "Lens"))
    held = []
    frontend.page.route("**/mad/camera", lambda request: held.append(request))
    for field, keys in ((height, "0.9"), (lens, "75")):
        field.click(click_count=3)
        frontend.page.keyboard.type(keys)
    editor.page.mouse.click(*editor.at(".mad-picture"))
    # The first is the refusal of a height of 0.
    with frontend.page.expect_request("**/mad/camera"):
        held.pop(0).continue_()
    assert (height.input_value(), lens.input_value(), editor.root.locator("[inert]").count()) == ("0.9", "75", 0)
    frontend.page.unroute("**/mad/camera")
    editor.settle()
    assert editor.page_state == {"height_m": 0.9, "lens_deg": 75}


@both_renderers
def test_a_refusal_shows_at_the_nodes_foot_until_it_no_longer_holds(frontend):
    (frontend.server.input / "words.json").write_text("just words")
    graph = Graph()
    loader = graph.add("MADLoadPoses", file="words.json")
    graph.add("MADEditPoses", poses=loader)
    frontend.open(graph)
    refusal = frontend.page.locator(".mad-notes .mad-refusal")
    for name, cause in (("words.json", "^words.json is not"), ("gone.json", "^There is no file 'gone.json'")):
        frontend.set_widget(loader.node, "file", name)
        expect(refusal).to_have_count(0)
        frontend.page.evaluate("app.queuePrompt(0)")
        expect(refusal).to_have_text(re.compile(cause))


@pytest.mark.slow
@pytest.mark.parametrize("opened", ["server"], indirect=True, ids=["pinned"])
def test_a_drive_says_that_it_was_cancelled_and_keeps_its_size_from_run_to_run(frontend):
    install_inputs(frontend.server)
    graph = Graph(nodes=shrunk(api("Photo to drive"), width=64, height=128, length=9, steps=1))
    nodes = {node["class_type"]: node_id for node_id, node in graph.nodes.items()}
    frontend.open(graph)
    notes = frontend.page.locator(".mad-notes")
    heights = []
    for seed in (1, 2):
        frontend.set_widget(nodes["MADDrive"], "seed", seed)
        frontend.run()
        frontend.page.wait_for_function("app.runningNodeId === null")
        heights.append(frontend.node(nodes["MADDrive"], "node.computeSize()[1]"))
    assert heights[0] == heights[1]

    frontend.set_widget(nodes["MADPrepareClip"], "length", 801)
    frontend.page.evaluate("app.queuePrompt(0)")
    try:
        expect(notes.filter(has_text=re.compile(r"Segment \d+ of"))).to_be_attached()
    finally:
        frontend.server.post("interrupt")
    expect(notes.filter(has_text=re.compile("^Cancelled"))).to_be_attached()


def test_the_caption_is_written_into_its_text_box(frontend):
    graph, _, shot = with_shot(frontend, source_size=(1056, 704))
    save_poses(frontend.server.input / "street.json", STREET, overwrite=True)
    loaded = graph.add("MADLoadPoses", file="street.json")
    found = graph.add("ComfySwitchNode", switch=False, on_true=loaded, on_false=loaded)
    prompts = graph.add("MADPrompts", shot=shot[3], poses=found, caption="mine")
    frontend.open(graph)
    frontend.node(prompts.node, "node.widgets.find(({name}) => name.startsWith('write')).callback()")
    inputs = frontend.prompt()[prompts.node]["inputs"]
    assert inputs["caption"] == inputs["written"]
    assert inputs["caption"].startswith("The image depicts") and "car" in inputs["caption"]


def test_the_finder_that_places_a_tall_crop_waits_for_a_click(frontend):
    write_source(frontend.server.input, "unseen.png", (640, 360), (150, 30, 220))
    graph = Graph()
    shot = graph.add("MADPrepareClip", video=graph.add("LoadImage", image="unseen.png"), width=128, height=256)
    frontend.open(graph)
    editor = frontend.editor(shot.node)
    editor.button("Get photo").click()
    expect(editor.root.locator(".mad-crop-outline")).to_be_attached()
