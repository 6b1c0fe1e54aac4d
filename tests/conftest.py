import json
import os
import sys
from collections import defaultdict
from contextlib import ExitStack
from functools import cache
from pathlib import Path

import pytest
from hypothesis import settings
from support.reference import REFERENCE

from mad_nodes.tools.cli import main
from mad_nodes.tools.runner import pinned

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("quick")


def pytest_addoption(parser):
    parser.addoption("--slow", action="store_true", help="also run the wide matrices, and the tests that take minutes")
    parser.addoption("--quick", action="store_true", help="leave out the lengthy tests")


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_setupnodes():
    """Before the workers start, so that they race neither for a download nor for the cores."""
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    for version in pinned.ARCHIVES:
        pinned.host(version)


@cache
def has_chromium():
    from browser.driver import chromium
    from playwright.sync_api import Error

    try:
        with chromium():
            return True
    except Error:
        return False


def lacking(reason):
    """CI has everything, so there a skip would hide a fault."""
    if os.environ.get("CI") == "true":
        pytest.fail(reason)
    pytest.skip(reason)


def pytest_runtest_setup(item):
    if item.get_closest_marker("slow") and not item.config.getoption("--slow"):
        pytest.skip("wide or long-running: add --slow")
    if item.get_closest_marker("lengthy") and item.config.getoption("--quick"):
        pytest.skip("lengthy: run `scripts/test -m lengthy`, as CI does")
    if item.get_closest_marker("reference") and not REFERENCE.is_dir():
        lacking("needs the reference vectors, which are not in the repository: set MAD_REFERENCE to their folder")
    if "browser" in getattr(item, "fixturenames", ()) and not has_chromium():
        lacking(f"needs Chromium: install it, or run `{sys.executable} -m playwright install --with-deps chromium`")


def pytest_unconfigure(config):
    """The run ends by saying what it skipped, and why."""
    terminal = config.pluginmanager.get_plugin("terminalreporter")
    skipped = terminal.stats.get("skipped", []) if terminal else []
    files_by_reason = defaultdict(list)
    for report in skipped:
        _, _, reason = report.longrepr
        files_by_reason[reason.removeprefix("Skipped: ")].append(Path(report.nodeid.partition("::")[0]))
    for reason, files in sorted(files_by_reason.items()):
        folders = ", ".join(sorted({file.parent.name for file in files}))
        terminal.write_line(f"Skipped {len(files)} (in {folders}): {reason}")


# The fixtures import torch only when they are used, so that a small test starts at once.
@pytest.fixture(scope="session")
def pack(tmp_path_factory):
    from support.host import Pack

    return Pack(tmp_path_factory.mktemp("pack"))


@pytest.fixture(scope="session")
def servers(tmp_path_factory):
    """Starts each pinned host, on the miniature, when it is first asked for."""
    from support.servers import miniature_server

    with ExitStack() as stack:
        yield cache(lambda version: stack.enter_context(miniature_server(tmp_path_factory.mktemp("server"), version)))


@pytest.fixture(scope="session")
def server(servers):
    return servers(pinned.NEWEST)


@pytest.fixture(scope="session", params=list(pinned.ARCHIVES))
def each_server(servers, request):
    return servers(request.param)


@pytest.fixture(scope="session")
def mini(pack):
    from support.ltx import Miniature

    return Miniature(pack)


@pytest.fixture
def command(capsys):
    """Runs `mad-drive`, and gives its JSON, its text, or with `fails` its message."""

    def run(*words, fails=False):
        status = main([str(word) for word in words])
        output = capsys.readouterr()
        assert status == int(fails), output.err
        return output.err if fails else json.loads(output.out) if "--json" in words else output.out

    return run
