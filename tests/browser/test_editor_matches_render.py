"""Whatever is done to a workflow, each editor shows what a run then renders."""

import base64
import io
import random

import numpy as np
import pytest
from browser.pictures import CAR, STREET, agreement, car_shares, lit_shares, shown_shares, write_source
from PIL import Image, ImageDraw
from playwright.sync_api import expect

from mad_nodes.pose import save_poses
from mad_nodes.tools.graphs import Graph

pytestmark = pytest.mark.lengthy

# The last is the first again, saved smaller and as a JPEG.
PHOTOS = {"first.png": (90, 110, 130), "second.png": (20, 90, 30), "first.jpg": (90, 110, 130)}
SIZES = [(384, 256), (320, 320), (448, 256)]
TIME_S = 1
SHOWN_LINES = """(root) => {
  const picture = root.querySelector(".mad-picture").getBBox();
  const shares = ({x, y}) => [(x - picture.x) / picture.width, (y - picture.y) / picture.height];
  return [...root.querySelectorAll(".mad-skeleton polyline[stroke]")].map((line) => [...line.points].map(shares));
}"""


class Sitting:
    """Someone at work on a photo's poses, camera, boxes and scene. Each action is one of their steps."""

    def __init__(self, frontend, seed, folder):
        self.frontend = frontend
        self.chance = random.Random(seed)
        self.folder = folder
        self.photo_name = "first.png"
        for name, ground in PHOTOS.items():
            write_source(frontend.server.input, name, (528, 352) if "jpg" in name else (1056, 704), ground)
        save_poses(frontend.server.input / "street.json", STREET, overwrite=True)

        graph = Graph()
        self.photo = graph.add("LoadImage", image=self.photo_name)
        self.shot = graph.add(
            "MADPrepareClip", video=self.photo, width=384, height=256, length=9, frame_rate=2, crop=0.5
        )
        shot, size = self.shot[3], {"width": self.shot[4], "height": self.shot[5]}
        # Like the finder, this is a node that only a run can evaluate.
        loaded = graph.add("MADLoadPoses", file="street.json")
        found = graph.add("ComfySwitchNode", switch=True, on_true=loaded, on_false=loaded)
        self.poses = graph.add("MADEditPoses", poses=found, shot=shot)
        self.camera = graph.add("MADCamera", poses=self.poses, shot=shot)
        self.scene = graph.add("MADStageScene", shot=shot, poses=self.poses, camera=self.camera)
        self.boxes = graph.add("MADDrawBoxes", shot=shot)

        def frame(images, index):
            return graph.add("ImageFromBatch", image=images, batch_index=index, length=1)

        renders = [
            self.shot[1],
            self.poses[1],
            frame(graph.add("MADRenderBoxTracks", tracks=self.boxes, length=9, **size), 0),
            frame(graph.add("MADRenderPoses", poses=self.scene, **size), 2 * TIME_S),
        ]
        self.previews = [graph.add("PreviewImage", images=images) for images in renders]
        frontend.open(graph)
        frontend.run()

    def editor(self, node):
        return self.frontend.editor(node.node)

    def shift(self):
        return np.array([self.chance.choice([-1, 1]) * self.chance.uniform(12, 30) for _ in "xy"])

    def move_a_skeleton(self):
        editor = self.editor(self.poses)
        start = editor.at(".mad-car .mad-hover", index=-1)
        editor.drag(start, start + self.shift() * (1, 0.3))

    def trace_a_line(self):
        self.editor(self.poses).press("Lane line")

    def drag_the_horizon(self):
        editor = self.editor(self.camera)
        editor.drag(editor.at(".mad-picture"), editor.at(".mad-picture") + self.shift() / 2)

    def draw_a_box(self):
        editor = self.editor(self.boxes)
        start = editor.at(".mad-picture", (self.chance.uniform(0.4, 0.5), self.chance.uniform(0.3, 0.5)))
        editor.drag(start, start + np.abs(self.shift()) + 10)

    def add_an_actor(self):
        self.editor(self.scene).press(self.chance.choice(["Car", "Person"]))

    def zoom_and_slide_the_crop(self):
        editor = self.editor(self.shot)
        editor.drag(editor.at(".mad-corner-2"), editor.at(".mad-picture", (0.9, 0.9)))
        editor.drag(editor.at(".mad-picture"), editor.at(".mad-picture") + self.shift() / 4)

    def change_the_size(self):
        now = self.frontend.prompt()[self.shot.node]["inputs"]["width"]
        width, height = self.chance.choice([size for size in SIZES if size[0] != now])
        self.frontend.set_widget(self.shot.node, "width", width)
        self.frontend.set_widget(self.shot.node, "height", height)

    def swap_the_photo(self):
        self.photo_name = self.chance.choice([name for name in PHOTOS if name != self.photo_name])
        self.frontend.set_widget(self.photo.node, "image", self.photo_name)
        self.editor(self.shot)

    def swap_and_copy_the_edits(self):
        self.swap_the_photo()
        for node in (self.poses, self.camera, self.boxes):
            if (editor := self.editor(node)).button("Copy here").is_visible():
                editor.press("Copy here")

    def save_and_reload(self):
        self.frontend.save_and_reload(self.folder / "saved.json")

    def shown(self):
        scene = self.editor(self.scene)
        if scene.button("Get photo").is_visible():  # a new photo's crop is the finder's to place
            self.frontend.run(scene.button("Get photo"))
        if scene.button("Animatic").get_attribute("aria-pressed") == "true":
            scene.press("Animatic")
        scene.root.get_by_label("Time").fill(str(TIME_S))
        scene.settle()
        png = base64.b64decode(scene.root.locator(".mad-pose-frame").get_attribute("href").partition(",")[2])
        lines = self.editor(self.poses).root.evaluate(SHOWN_LINES)
        boxes = self.editor(self.boxes)
        whole = shown_shares(boxes, "image")
        return {
            "scene": np.array(Image.open(io.BytesIO(png))),
            "poses": lines,
            "photo": np.tile(whole[:2], 2) + np.tile(whole[2:] - whole[:2], 2) * CAR,
            "boxes": [
                shown_shares(boxes, ".mad-box", index) for index in range(boxes.root.locator(".mad-box").count())
            ],
        }

    def check(self, step):
        """The editors are read first, so that they learn nothing from the run."""
        shown = self.shown()
        outputs = self.frontend.run()
        photo, poses, boxes, scene = (self.frontend.picture(*outputs[each.node]["images"]) for each in self.previews)

        assert shown["scene"].any(), step
        assert np.array_equal(shown["scene"], scene), step
        assert car_shares(photo) == pytest.approx(shown["photo"], abs=0.01), step
        drawn = Image.new("RGB", poses.shape[1::-1])
        for line in shown["poses"]:
            ImageDraw.Draw(drawn).line((np.array(line) * drawn.size).ravel().tolist(), "white")
        assert agreement(np.array(drawn), poses) > 0.98, step
        assert bool(shown["boxes"]) == boxes.any(), step
        if shown["boxes"]:
            sides = np.clip(shown["boxes"], 0, 1)
            assert lit_shares(boxes) == pytest.approx([*sides.min(0)[:2], *sides.max(0)[2:]], abs=0.02), step


EDITS = ["move_a_skeleton", "trace_a_line", "drag_the_horizon", "draw_a_box", "add_an_actor"]
CHANGES = ["zoom_and_slide_the_crop", "change_the_size", "swap_the_photo", "swap_and_copy_the_edits", "save_and_reload"]


@pytest.mark.parametrize(
    ("frontend", "seed", "rounds"),
    [
        ("canvas", 0, 1),
        ("vue", 1, 1),
        pytest.param("canvas", 2, 3, marks=pytest.mark.slow),
        pytest.param("vue", 3, 3, marks=pytest.mark.slow),
    ],
    indirect=["frontend"],
)
def test_editor_matches_render(frontend, seed, rounds, tmp_path):
    sitting = Sitting(frontend, seed, tmp_path)
    for _ in range(rounds):
        edits, changes = (sitting.chance.sample(steps, len(steps)) for steps in (EDITS, CHANGES))
        for step in (step for pair in zip(edits, changes, strict=True) for step in pair):
            getattr(sitting, step)()
            sitting.check(step)
    expect(frontend.page.get_by_role("button", name="Get poses")).to_have_count(0)
