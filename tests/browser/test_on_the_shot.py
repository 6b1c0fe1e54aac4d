"""The editors on a shot: what they show is what the video gets, on the photo that it was made for."""

import numpy as np
import pytest
from browser.driver import both_renderers, renderers_and_zooms
from browser.pictures import PHOTO, car_shares, lit_shares, shown_picture, shown_shares, with_shot, write_source
from playwright.sync_api import expect

from mad_nodes.boxes import keyframes

pytestmark = pytest.mark.lengthy

slow = pytest.mark.slow
SHOTS = [
    pytest.param(PHOTO, (640, 360), {"crop": 0.2}, id="16:9 photo, off centre", marks=slow),
    pytest.param("wide.mp4", (640, 360), {"width": 128, "height": 192, "crop": 0.5}, id="16:9 clip, as portrait"),
    pytest.param("tall.png", (360, 640), {"crop": 0.6}, id="portrait photo", marks=slow),
    pytest.param("plain.jpg", (600, 400), {"width": 256, "height": 128}, id="3:2 photo, as 2:1", marks=slow),
]


def at_the_shots_size(shot):
    return {"width": shot[4], "height": shot[5]}


def frames_of(frontend, outputs, preview):
    return [frontend.picture(saved) for saved in outputs[preview.node]["images"]]


def seek(editor, label):
    index = editor.root.locator(".mad-timeline .mad-scale").all_text_contents().index(label)
    editor.click(editor.at(".mad-timeline .mad-scale", index=index))


@pytest.mark.parametrize(("name", "source_size", "widgets"), SHOTS)
def test_each_editor_shows_what_its_video_gets(frontend, name, source_size, widgets):
    graph, _, shot = with_shot(frontend, name, source_size, length=9, frame_rate=1, **widgets)
    # Left by another photo, in another shape.
    earlier = '{"format": "mad-tracks", "version": 1, "width": 400, "height": 900, "tracks": []}'
    tracks = graph.add("MADDrawBoxes", keyframes=earlier, shot=shot[3])
    poses = graph.add("MADEditPoses", shot=shot[3])
    timing = {"length": shot[2], "frame_rate": shot[8], "timing": "smooth"}
    control = graph.add("MADRenderBoxTracks", tracks=tracks, **timing, **at_the_shots_size(shot))
    previews = [graph.add("PreviewImage", images=images) for images in (shot[1], control, poses[1])]
    frontend.open(graph)

    editor = frontend.editor(tracks.node)
    car = car_shares(shown_picture(editor))
    editor.drag(editor.at(".mad-picture", car[:2]), editor.at(".mad-picture", car[2:]))
    seek(editor, "8 s")
    editor.drag(editor.at(".mad-box"), editor.at(".mad-picture", (0.35, 0.6)))
    editor.drag(editor.at(".mad-corner-2"), editor.at(".mad-picture", (0.8, 0.9)))
    boxes = {}
    for time_s in (0, 3, 6, 8):
        seek(editor, f"{time_s} s")
        boxes[time_s] = shown_shares(editor, ".mad-box")

    editor = frontend.editor(poses.node)
    assert car_shares(shown_picture(editor)) == pytest.approx(car, abs=0.01)
    editor.press("Car")
    editor.drag(editor.at(".mad-tab"), editor.at(".mad-tab") + np.array([15, -60]))
    skeleton = shown_shares(editor, ".mad-hover")

    outputs = frontend.run()
    (photo,), control_frames, (pose_picture,) = (frames_of(frontend, outputs, preview) for preview in previews)
    assert car_shares(photo) == pytest.approx(car, abs=0.015)
    assert boxes[0] == pytest.approx(car, abs=0.015)
    for time_s, box in boxes.items():
        assert lit_shares(control_frames[time_s]) == pytest.approx(box, abs=0.02), time_s
    assert lit_shares(pose_picture) == pytest.approx(skeleton, abs=0.025)


@renderers_and_zooms
def test_a_traced_car_is_reshaped_under_the_pointer(frontend, zoom):
    graph, _, shot = with_shot(frontend, width=576, height=384)
    poses = graph.add("MADEditPoses", shot=shot[3])
    preview = graph.add("PreviewImage", images=poses[1])
    frontend.open(graph)
    editor = frontend.editor(poses.node, zoom)
    editor.press("Car")
    before = shown_shares(editor, ".mad-hover")
    editor.drag(editor.at(".mad-tab"), editor.at(".mad-tab") + np.array([100, -60]) * zoom)
    editor.drag(editor.at(".mad-corner-2"), editor.at(".mad-corner-2") + 40 * zoom)
    editor.drag(editor.at('[data-joint="24"]'), editor.at(".mad-picture", (0.2, 0.1)))
    rendered = lit_shares(*frames_of(frontend, frontend.run(), preview))
    assert rendered == pytest.approx(shown_shares(editor, ".mad-hover"), abs=0.015)
    assert rendered[:2] == pytest.approx([0.2, 0.1], abs=0.015)
    assert rendered[2] > before[2] + 0.2


@both_renderers
def test_the_crop_is_dragged_on_the_shot_and_the_editors_follow(frontend):
    graph, _, shot = with_shot(frontend, width=1056, height=704)
    tracks = graph.add("MADDrawBoxes", shot=shot[3])
    frontend.open(graph)
    boxes = frontend.editor(tracks.node)
    car = car_shares(shown_picture(boxes))
    boxes.drag(boxes.at(".mad-picture", car[:2]), boxes.at(".mad-picture", car[2:]))

    crop = frontend.editor(shot.node)
    expect(crop.status).to_contain_text("16% is cut")
    crop.drag(crop.at(".mad-picture"), crop.at("image", (0.9, 0.5)))
    assert frontend.prompt()[shot.node]["inputs"]["crop"] == 1
    assert crop.bounds(".mad-picture")[2] == pytest.approx(crop.bounds("image")[2], abs=1)
    boxes = frontend.editor(tracks.node)
    moved = car_shares(shown_picture(boxes))
    assert moved[0] < car[0] - 0.07
    assert shown_shares(boxes, ".mad-box") == pytest.approx(moved, abs=0.015)

    frontend.editor(shot.node).press("Use 1184x672")
    assert frontend.prompt()[shot.node]["inputs"]["width"] == 1184


def test_edits_stay_with_their_photo(frontend):
    write_source(frontend.server.input, "other.png", (640, 360), ground=(0, 90, 0))
    graph, photo, shot = with_shot(frontend)
    tracks = graph.add("MADDrawBoxes", keyframes=keyframes.EXAMPLE, shot=shot[3])
    poses = graph.add("MADEditPoses", shot=shot[3])
    frontend.open(graph)

    def made():
        frontend.editor(tracks.node)
        outputs = frontend.run()
        return outputs[tracks.node]["text"][0], outputs[poses.node]["text"][0]

    frontend.editor(poses.node).press("Car")
    frontend.set_widget(photo.node, "image", "other.png")
    editor = frontend.editor(poses.node)
    expect(editor.root.locator(".mad-banner")).to_contain_text("the photo before are kept")
    editor.press("Person")
    assert made() == ("Made no tracks.", "0 cars, 0 lanes, 1 person in 1 frame.")
    frontend.editor(tracks.node).press("Copy here")
    expect(frontend.editor(tracks.node).root.locator(".mad-box")).to_have_count(1)
    frontend.set_widget(photo.node, "image", PHOTO)
    assert made() == ("Made 1 track: 1 (car).", "1 car, 0 lanes, 0 people in 1 frame.")
    editor = frontend.editor(poses.node)
    editor.press("Discard")
    assert [edit["kind"] for page in editor.state["photos"] for edit in page["edits"]] == ["car"]


def test_a_photo_shows_however_late_its_upload_ends(frontend):
    graph, photo, shot = with_shot(frontend)
    poses = graph.add("MADEditPoses", shot=shot[3])
    frontend.open(graph)
    frontend.set_widget(photo.node, "image", "late.png")
    editor = frontend.editor(poses.node)
    expect(editor.status).to_contain_text("There is no file 'late.png'")
    write_source(frontend.server.input, "late.png", (300, 200))
    expect(editor.root.locator("image")).to_be_visible()


def test_found_poses_can_be_deleted_and_clicked_for_a_box_on_a_picture_that_a_node_made(frontend):
    graph, photo, shot = with_shot(frontend, width=576, height=384)
    graph.nodes[shot.node]["inputs"]["video"] = [graph.add("ImageBlur", image=photo, blur_radius=1, sigma=1).node, 0]
    traced = graph.add("MADEditPoses", shot=shot[3])
    corrected = graph.add("MADEditPoses", poses=traced, shot=shot[3])
    tracks = graph.add("MADDrawBoxes", poses=corrected, shot=shot[3])
    frontend.open(graph)
    editor = frontend.editor(tracks.node)
    expect(editor.status).to_contain_text("has to run first. Press Get photo.")
    frontend.run(editor.button("Get photo"))
    expect(editor.status).to_contain_text("No cars or people were found")

    editor = frontend.editor(traced.node)
    for name in ("Car", "Person", "Lane line"):
        editor.press(name)
    editor = frontend.editor(corrected.node)
    editor.click(editor.at(".mad-car"))
    frontend.page.keyboard.press("Delete")
    person = shown_shares(editor, ".mad-hover")
    editor = frontend.editor(tracks.node)
    expect(editor.root.locator(".mad-detection")).to_have_count(1)
    editor.click(editor.at(".mad-detection"))
    assert [track["label"] for track in editor.page_state["tracks"]] == ["person"]
    assert shown_shares(editor, ".mad-box") == pytest.approx(person, abs=0.015)


def test_the_timeline_lasts_as_long_as_the_shot(frontend):
    graph, _, shot = with_shot(frontend)
    tracks = graph.add("MADDrawBoxes", shot=shot[3])
    frontend.open(graph)
    for length, end in ((25, "1.0 s"), (241, "10.0 s")):
        frontend.set_widget(shot.node, "length", length)
        editor = frontend.editor(tracks.node)
        editor.click(editor.at(".mad-timeline", (0.995, 0.1)))
        expect(editor.root.locator(".mad-clock")).to_have_text(end)


def test_the_horizon_is_dragged_and_undone_on_the_camera_and_new_lane_lines_meet_on_it(frontend):
    graph, _, shot = with_shot(frontend, crop=0.3, source_size=(400, 400))
    camera = graph.add("MADCamera", shot=shot[3])
    poses = graph.add("MADEditPoses", shot=shot[3])
    frontend.open(graph)
    editor = frontend.editor(camera.node)
    for share in (0.65, 0.3):
        editor.drag(editor.at(".mad-horizon-line polyline"), editor.at(".mad-picture", (0.5, share)))
    editor.press("Undo")
    assert shown_shares(editor, ".mad-horizon-line polyline")[1] == pytest.approx(0.65, abs=0.01)

    editor = frontend.editor(poses.node)
    for _ in range(4):
        editor.press("Lane line")
    lines = [np.array(edit["points"]) for edit in editor.page_state["edits"]]
    slopes, columns = np.transpose([np.polyfit(points[:, 1], points[:, 0], 1) for points in lines])
    assert np.sign(slopes).tolist() == [-1, 1, -1, 1]
    assert -np.polyfit(slopes, columns, 1)[0] == pytest.approx(40 + 0.65 * 800 / 3, abs=3)
    assert "Pitch -6.6°, set by hand" in frontend.run()[camera.node]["text"][0]
    frontend.editor(shot.node)
    expect(frontend.page.locator(".mad-notes", has_text="The crop cuts 33%")).to_be_visible()
