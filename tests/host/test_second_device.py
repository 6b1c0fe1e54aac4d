"""The templates on a simulated GPU, which fails on any tensor that is left on the wrong device."""

from contextlib import ExitStack
from functools import cache

import pytest
from support.servers import add_second_device, miniature_server
from support.templates import API_NAMES, api, install_inputs, shrunk

from mad_nodes.drive.wiring import downstream
from mad_nodes.video import read_frames

PLACINGS = ("resident", "offloaded")
# Stable Video Diffusion has no miniature, so test_rehearsal.py runs it on this device at its real width.
NAMES = [name for name in API_NAMES if "Stable Video" not in name]


@pytest.fixture(scope="module")
def server_with(tmp_path_factory):
    with ExitStack() as stack:

        @cache
        def started(placing):
            base = tmp_path_factory.mktemp(placing)
            add_second_device(base, placing)
            server = stack.enter_context(miniature_server(base))
            install_inputs(server)
            return server

        yield started


def without_wan(graph):
    """Wan has no miniature either. What is left of its template is all that is ours."""
    lost = {node_id for node_id, node in graph.items() if node["class_type"] in ("UNETLoader", "VAELoader")}
    lost |= {node_id for node_id, node in graph.items() if node["inputs"].get("type") == "wan"}
    lost = downstream(graph, lost)
    return {node_id: node for node_id, node in graph.items() if node_id not in lost}


def run(server, graph):
    """Every video that it saves or previews has something to show."""
    for node in graph.values():
        if node["class_type"] == "MADPickFuture":
            node["inputs"]["number"] = 1
    files = [file for shown in server.run(graph).values() for file in shown.get("images", [])]
    videos = [file for file in files if file["filename"].endswith(".mp4")]
    assert videos
    for file in videos:
        *_, last = read_frames(server.base / file["type"] / file["subfolder"] / file["filename"])
        assert last.any()


@pytest.mark.lengthy
@pytest.mark.parametrize(
    ("placing", "weights_on"), [("offloaded", "cpu"), pytest.param("resident", "second", marks=pytest.mark.slow)]
)
def test_a_drive_is_computed_on_the_device_in_bf16(server_with, placing, weights_on, tmp_path):
    graph = shrunk(api("Steer the car"), length=9, steps=1)
    (drive,) = (node["inputs"] for node in graph.values() if node["class_type"] == "MADDrive")
    graph["facts"] = {"class_type": "DeviceFacts", "inputs": {"model": drive["model"], "path": str(tmp_path / "facts")}}
    drive["model"] = ["facts", 0]
    run(server_with(placing), graph)
    assert (tmp_path / "facts").read_text() == f"second torch.bfloat16 {weights_on}"


@pytest.mark.slow
@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("placing", PLACINGS)
def test_a_template_runs(server_with, placing, name):
    run(server_with(placing), without_wan(shrunk(api(name), steps=1)))
