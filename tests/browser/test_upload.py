import pytest

from mad_nodes.tools.graphs import Graph

pytestmark = pytest.mark.lengthy


@pytest.mark.parametrize("frontend", ["vue"], indirect=True)
def test_an_uploaded_path_is_picked_and_read(frontend, tmp_path):
    (tmp_path / "trajet été.tum").write_text("0 0 0 0 0 0 0 1\n5 0 0 42 0 0 0 1\n")
    graph = Graph()
    loader = graph.add("MADLoadEgoPath")
    graph.add("PreviewImage", images=loader[1])
    frontend.open(graph)
    frontend.node(loader.node, "app.canvas.centerOnNode(node)")
    with frontend.page.expect_file_chooser() as chooser:
        frontend.page.get_by_role("button", name="upload a file").click()
    chooser.value.set_files(tmp_path / "trajet été.tum")
    frontend.page.wait_for_function("app.graph.nodes[0].widgets[0].value === 'trajet été.tum'")
    assert "upload a file" not in frontend.prompt()[loader.node]["inputs"]
    assert "42.0 m" in " ".join(frontend.run()[loader.node]["text"])
