"""Workflows of 0.1.0, as the frontend opens them."""

import itertools
import json

import pytest
from browser.test_template_pages import PLACES, essentials, overlap
from playwright.sync_api import expect
from support.reference import ROOT
from support.saved_workflows import NEW_ROUTE, RELEASE, TEMPLATES, edited_template, lost_values, template
from support.templates import install_inputs

from mad_nodes.scene import load_scene

pytestmark = pytest.mark.lengthy

# Each link must end at the socket that holds it, in the top graph and in every subgraph.
LOOSE_LINKS = """() => [app.graph, ...app.graph.subgraphs.values()].flatMap((graph) =>
  [...graph.links.values()].filter((link) => {
    const target = graph.getNodeById(link.target_id);
    return target && target.inputs[link.target_slot]?.link !== link.id;
  }).map((link) => link.id))"""


def open_workflow(frontend, workflow, folder):
    path = folder / "old.json"
    path.write_text(json.dumps(workflow), encoding="utf-8")
    frontend.open_file(path)


def check_opened_whole(frontend):
    nodes = frontend.page.evaluate(PLACES)["nodes"]
    assert [node["title"] for node in nodes if not node["known"]] == []
    assert frontend.page.evaluate(LOOSE_LINKS) == []
    return nodes


@pytest.mark.parametrize(
    "name", [name if "Long" in name else pytest.param(name, marks=pytest.mark.slow) for name in TEMPLATES]
)
def test_an_edited_template_opens_with_each_value_and_stays_so_when_saved(frontend, tmp_path, name):
    install_inputs(frontend.server)
    workflow, old = edited_template(name)
    open_workflow(frontend, workflow, tmp_path)
    pairs = itertools.combinations(check_opened_whole(frontend), 2)
    assert [(one["title"], other["title"]) for one, other in pairs if overlap(one["box"], other["box"])] == []
    upgraded = frontend.prompt()
    assert lost_values(old, upgraded) == []
    editors = "app.graph.nodes.filter((node) => node.widgets?.[0]?.type === 'mad_editor').map((node) => node.id)"
    for node_id in frontend.page.evaluate(editors):
        assert "mad-broken" not in frontend.editor(node_id).root.get_attribute("class")

    open_workflow(frontend, frontend.page.evaluate("app.graph.serialize()"), tmp_path)
    assert essentials(frontend.prompt()) == essentials(upgraded)


def test_a_video_that_carries_an_old_workflow_opens_upgraded(frontend):
    server = frontend.server
    workflow, old = edited_template("Steer")
    video = {"filename_prefix": "old", "format": "auto", "codec": "auto", "video": ["2", 0]}
    graph = {
        "1": {"class_type": "EmptyImage", "inputs": {"width": 64, "height": 64, "batch_size": 2, "color": 0}},
        "2": {"class_type": "CreateVideo", "inputs": {"images": ["1", 0], "fps": 24}},
        "3": {"class_type": "SaveVideo", "inputs": video},
    }
    saved = server.run(graph, {"workflow": workflow})["3"]["images"][0]
    frontend.open_file(server.output / saved["filename"])
    assert lost_values(old, frontend.prompt()) == []
    notes = frontend.page.evaluate("app.graph.nodes.filter((n) => n.type === 'Note').map((n) => n.widgets[0].value)")
    assert "Its route was respelled" in notes[-1]


@pytest.mark.slow
def test_a_workflow_of_today_opens_without_the_server(frontend):
    asked = []
    frontend.page.route("**/mad/upgrade", lambda route: asked.append(route.continue_()))
    for path in sorted((ROOT / "workflows").glob("*.json")):
        frontend.open_file(path)
        with frontend.reloading():
            frontend.page.evaluate("app.loadGraphData(app.graph.serialize())")
    frontend.page.unroute("**/mad/upgrade")
    assert asked == []


@pytest.mark.slow
def test_a_failed_upgrade_is_told(frontend, tmp_path):
    workflow, _ = template("Steer")
    frontend.page.route("**/mad/upgrade", lambda route: route.fulfill(json={"error": "It broke."}), times=1)
    open_workflow(frontend, workflow, tmp_path)
    expect(frontend.page.get_by_text("It broke. Do not save over its file.", exact=True)).to_be_visible()


def test_a_workflow_that_was_built_by_hand_keeps_its_values_and_runs(frontend, tmp_path):
    """Release 0.1.0 saved it, with both kinds of reroute, primitives, muted nodes and a subgraph's promoted widgets."""
    install_inputs(frontend.server)
    frontend.page.evaluate("app.refreshComboInNodes()")
    open_workflow(frontend, json.loads((RELEASE / "built_by_hand.json").read_bytes())["workflow"], tmp_path)
    check_opened_whole(frontend)
    graph = frontend.prompt()

    def inputs(node_id, *sockets):
        found = graph[node_id]["inputs"]
        return inputs(found[sockets[0]][0], *sockets[1:]) if sockets else found

    assert (inputs("7")["route"], inputs("16:9")["route"]) == (NEW_ROUTE, "reverse for 3 s without stopping")
    assert json.loads(inputs("16:3")["scene"])["route"] == NEW_ROUTE
    assert inputs("16:5")["scene"] == ["16:3", 5]
    shot = inputs("16:5", "shot")
    assert (shot["width"], shot["height"], shot["length"], shot["frame_rate"]) == (192, 128, ["4", 0], 8)
    assert inputs("2", "shot")["video"] == shot["first_frame"] == ["1", 0]
    cameras = [json.loads(node["inputs"]["camera"]) for node in graph.values() if node["class_type"] == "MADCamera"]
    assert sorted(tuple(camera["photos"][0].values()) for camera in cameras) == [
        (1.5, 0, 80),
        (1.7, 2, 49.5),
        (1.9, 0, 49.5),
    ]
    assert [frontend.node(node_id, "node.mode") for node_id in (11, 12, 13)] == [2, 2, 4]

    frontend.run()
    scene = load_scene(next((frontend.server.output / "mine").glob("scene*.json")))
    assert (scene.route, scene.photo.camera.height_m, scene.photo.camera.pitch_deg) == (NEW_ROUTE, 1.7, 2)
    assert len(list((frontend.server.output / "mine").iterdir())) >= 3
