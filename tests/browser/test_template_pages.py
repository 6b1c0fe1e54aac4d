"""Each template as the frontend opens it."""

import itertools
import json

import pytest
from support.reference import ROOT
from support.templates import SMALL, install_inputs

pytestmark = pytest.mark.lengthy

TEMPLATES = sorted((ROOT / "workflows").glob("*.json"))
ON_THE_MINIATURE = [path for path in TEMPLATES if "Wan" not in path.stem]
PLACES = """() => ({
  nodes: app.graph.nodes.map((node) => ({
    title: node.title,
    known: node.type in LiteGraph.registered_node_types,
    box: [node.pos[0], node.pos[1] - 30, node.pos[0] + node.size[0], node.pos[1] + node.size[1]],  // with its title
  })),
  groups: app.graph.groups.map(({pos, size}) => [pos[0], pos[1], pos[0] + size[0], pos[1] + size[1]]),
})"""

FROM_GALLERY = "([workflow, name]) => app.loadGraphData(workflow, true, true, name, {openSource: 'template'})"
NOTE_IS_IN_VIEW = """() => {
  const note = app.graph.nodes.find((node) => node.type === "Note");
  const [left, top] = app.canvas.ds.convertOffsetToCanvas(note.pos);
  return left > 60 && top > 100 && left < 400 && top < 400;
}"""


def overlap(first, second):
    return first[0] < second[2] and second[0] < first[2] and first[1] < second[3] and second[1] < first[3]


def holds(outer, inner):
    return outer[0] <= inner[0] and outer[1] <= inner[1] and inner[2] <= outer[2] and inner[3] <= outer[3]


def essentials(prompt):
    """Load Video gains an empty `video-preview` once its file has loaded."""
    return {node_id: (node["class_type"], {"video-preview": ""} | node["inputs"]) for node_id, node in prompt.items()}


def mostly_slow(paths, quick):
    return [pytest.param(path, id=path.stem, marks=() if quick in path.stem else pytest.mark.slow) for path in paths]


@pytest.mark.parametrize("template", mostly_slow(TEMPLATES, "Steer the car"))
def test_a_template_opens_whole_and_queues_its_api_twin(frontend, template):
    frontend.page.evaluate(FROM_GALLERY, [json.loads(template.read_text(encoding="utf-8")), template.stem])
    assert frontend.page.evaluate("app.canvas.low_quality") is False
    assert frontend.page.evaluate(NOTE_IS_IN_VIEW)
    nodes, groups = frontend.page.evaluate(PLACES).values()
    assert [node["title"] for node in nodes if not node["known"]] == []
    assert [node["title"] for node in nodes if not any(holds(group, node["box"]) for group in groups)] == []
    pairs = itertools.combinations(nodes, 2)
    assert [(one["title"], other["title"]) for one, other in pairs if overlap(one["box"], other["box"])] == []
    twin = json.loads((template.parent / "api" / template.name).read_text(encoding="utf-8"))
    assert essentials(frontend.prompt()) == essentials(twin)
    for node_id in frontend.page.evaluate(
        "app.graph.nodes.filter((n) => n.widgets?.[0]?.type === 'mad_editor').map((n) => n.id)"
    ):
        assert "mad-broken" not in frontend.editor(node_id).root.get_attribute("class")


SHRINK = """(small) => app.graph.nodes.flatMap((node) => node.widgets ?? []).forEach((widget) => {
  if (widget.name in small && widget.value) widget.value = small[widget.name];
})"""

# A node gets its player when it is drawn.
HAS_PLAYER = """(type) => {
  const node = app.graph.nodes.find((each) => each.type === type);
  app.canvas.centerOnNode(node);
  return node.widgets?.some(({name}) => name === "video-preview");
}"""

PICK_A_FUTURE = """app.graph.nodes.forEach((node) => {
  if (node.type === "MADPickFuture") node.widgets[0].value = 1;
})"""


@pytest.mark.parametrize("opened", ["server"], indirect=True, ids=["pinned"])
@pytest.mark.parametrize("template", mostly_slow(ON_THE_MINIATURE, "Preview a drive"))
def test_a_template_runs_to_its_videos(frontend, template):
    install_inputs(frontend.server)
    frontend.page.evaluate("app.refreshComboInNodes()")
    frontend.open_file(template)
    frontend.page.evaluate(SHRINK, SMALL | {"length": 9})
    frontend.page.evaluate(PICK_A_FUTURE)
    savers = [node_id for node_id, node in frontend.prompt().items() if node["class_type"] in ("SaveVideo", "MADSave")]
    outputs = frontend.run()
    assert savers
    assert all(outputs[node_id]["images"][0]["filename"].endswith(".mp4") for node_id in savers)
    if "Preview" in template.stem:
        for class_type in ("MADAnimatic", "SaveVideo"):
            frontend.page.wait_for_function(HAS_PLAYER, arg=class_type)
        assert frontend.prompt() == frontend.last_sent, "another run would not come from the host's cache"
