"""The whole pack under long, interrupted, oversized and hostile use."""

import importlib
import shutil
import subprocess
import sys
from contextlib import contextmanager

import numpy as np
import psutil
import pytest
from support.ltx import picture
from support.pose_models import write_random_pose_models
from support.reference import ROOT
from support.templates import POSE_PICTURE, install_inputs

from mad_nodes.boxes import keyframes
from mad_nodes.errors import MADError
from mad_nodes.runtime import catalogue
from mad_nodes.scene import shipped_scenes
from mad_nodes.shot import Shot
from mad_nodes.tools.graphs import Graph
from mad_nodes.tools.graphs.definitions import inputs_of
from mad_nodes.tools.graphs.drives import DriveInputs, baseline_graph, drive_graph
from mad_nodes.tools.graphs.settings import GraphSettings
from mad_nodes.tools.graphs.templates import CLIP, PHOTO
from mad_nodes.tools.runner import pinned
from mad_nodes.video import read_frames

CUT_IN = shipped_scenes()["cut_in"].read_text()
MIX = [
    DriveInputs(photo=PHOTO),
    DriveInputs(photo=PHOTO, pose=POSE_PICTURE, route="30 km/h; turn left 20° over 2 s"),
    DriveInputs(photo=PHOTO, scene=CUT_IN),
    DriveInputs(clip=CLIP),
]


def rgb_of(server, outputs):
    (name,) = (
        file["filename"] for each in outputs.values() for file in each.get("images", []) if "rgb" in file["filename"]
    )
    return np.stack(list(read_frames(server.output / "mad" / name)))


def small(inputs, **changes):
    return drive_graph(GraphSettings(**{"rgb_size": (128, 64), "steps": 1, "length": 9} | changes), inputs)


@pytest.mark.slow
def test_fifty_mixed_prompts_leave_memory_flat_and_the_result_the_same(server):
    install_inputs(server)
    first, resident_mb = rgb_of(server, server.run(small(MIX[0]))), []
    for index in range(1, 49):
        server.run(
            small(
                MIX[index % 4], seed=index, prompt=f"road {index}", length=(9, 9, 20)[index % 3] if index % 4 < 3 else 9
            )
        )
        resident_mb.append(psutil.Process(server.process.pid).memory_info().rss / 2**20)
    server.post("free", json={"free_memory": True})
    shutil.rmtree(server.output / "mad/stages")
    np.testing.assert_array_equal(rgb_of(server, server.run(small(MIX[0]))), first)
    assert np.median(resident_mb[-12:]) - np.median(resident_mb[12:24]) < 100


def long_calls(pack, mini):
    def first(node, **inputs):
        return pack.call(node, **inputs)[0]

    def extraction():
        write_random_pose_models(pack.models / catalogue.POSE_FOLDER / "cancel")
        models = first("MADLoadPoseModels", car_model=f"cancel/{catalogue.CAR_MODEL}")
        return {"models": models, "images": picture(0, 40)}

    size = {"width": 96, "height": 64}
    return {
        "MADPrepareClip": lambda: {"video": picture(0, 25), **size},
        "MADExtractPoses": extraction,
        "MADRenderPoses": lambda: {"poses": first("MADStageScene", shot=Shot(length=25)), **size},
        "MADRenderEgoSphere": lambda: {"ego": first("MADEgoPath"), "length": 25, **size},
        "MADRenderBoxTracks": lambda: {"tracks": first("MADDrawBoxes", keyframes=keyframes.EXAMPLE), **size},
        "MADStageScene": lambda: {"shot": Shot(length=25)},
        "MADRouteFromVideo": lambda: {
            "shot": pack.call("MADPrepareClip", video=picture(0, 1, 256, 384).expand(25, -1, -1, -1), length=25)[3]
        },
        "MADForecastSampler": lambda: mini.forecast_inputs(steps=4),
        "MADSynthesisSampler": lambda: mini.synthesis_inputs(steps=4),
        "MADForecastFutures": lambda: mini.forecast_inputs(steps=4, count=2),
        "MADDrive": lambda: (
            {"model": mini.base, "vae": mini.vae, "positive": mini.positive, "negative": mini.negative}
            | {"shot": pack.call("MADPrepareClip", video=picture(1), length=17, **size)[3], "pose_image": picture(2)}
            | {"segment_length": 9, "steps": 2}
        ),
    }


def comparable(value):
    if hasattr(value, "get_components"):
        return value.get_components().images
    return (
        value["samples"]
        if isinstance(value, dict)
        else getattr(value, "camera_to_world", getattr(value, "frames", value))
    )


@pytest.mark.lengthy
@pytest.mark.parametrize("node", long_calls(None, None))
def test_cancel_takes_effect_at_once_and_the_next_run_is_right(pack, mini, node):
    utils, management = (importlib.import_module(f"comfy.{name}") for name in ("utils", "model_management"))
    inputs, updates = long_calls(pack, mini)[node](), []
    wanted = comparable(pack.call(node, **inputs)[0])

    def press_cancel(value, total, *_, **__):
        updates.append(value / total)
        management.interrupt_current_processing()

    utils.set_progress_bar_global_hook(press_cancel)
    try:
        with pytest.raises(management.InterruptProcessingException):
            pack.call(node, **inputs)
    finally:
        utils.set_progress_bar_global_hook(None)
        management.interrupt_current_processing(False)
    assert len(updates) == 1
    assert updates[0] < 1
    found = comparable(pack.call(node, **inputs)[0])
    assert found == wanted if isinstance(wanted, tuple) else np.array_equal(found, wanted)


@contextmanager
def memory_cap(server, more_mb):
    process = psutil.Process(server.process.pid)
    before = process.rlimit(psutil.RLIMIT_DATA)
    process.rlimit(psutil.RLIMIT_DATA, (process.memory_info().data + more_mb * 2**20, before[1]))
    try:
        yield
    finally:
        process.rlimit(psutil.RLIMIT_DATA, before)


def side(server, excess):
    return small(MIX[1], rgb_size=(4096 + 32 * excess, 64))


def frames(server, excess):
    return baseline_graph(GraphSettings(rgb_size=(64, 64), steps=1, length=257 + 8 * excess), PHOTO, None)


def drive(server, excess):
    return small(DriveInputs(photo=PHOTO, pose=POSE_PICTURE), length=2881 + excess, rgb_size=(64, 64))


def loading(server, node, name, text, **settings):
    (server.input / name).write_text(text)
    graph = Graph()
    loaded = graph.add(node, file=name, **settings)
    shown = (
        loaded[1]
        if node == "MADLoadEgoPath"
        else graph.add("MADRenderBoxTracks", tracks=loaded, length=9, max_tracks=256)
    )
    graph.add("PreviewImage", images=shown)
    return graph


def rows(server, excess):
    lines = (f"{row / 100} 0 0 {row / 10} 0 0 0 1\n" for row in range(1_000_000 + excess))
    return loading(server, "MADLoadEgoPath", "rows.tum", "".join(lines))


def megabytes(server, excess):
    poses = "0 0 0 0 0 0 0 1\n1 0 0 9 0 0 0 1\n"
    remark = "#" * 1023 + "\n"
    return loading(server, "MADLoadEgoPath", "large.tum", remark * (256 * 1024 - 1 + excess) + poses)


def agents(server, excess):
    lines = (f"{frame},{agent + 1},{agent * 4},300,40,40,1,1,1\n" for frame in (1, 2) for agent in range(256 + excess))
    return loading(server, "MADLoadTracks", "crowd.txt", "".join(lines), width=1280, height=720, rate=30)


LIMITS = {side: "4096", frames: "257", drive: "120 s", rows: "1,000,000", megabytes: "256 MB", agents: "256"}


@pytest.mark.skipif(sys.platform != "linux", reason="caps memory with prlimit")
@pytest.mark.parametrize("limit", LIMITS)
def test_work_past_a_limit_is_refused_before_allocating(server, limit):
    install_inputs(server)
    server.run(small(MIX[1]))
    graph = limit(server, 1)
    with memory_cap(server, 200), pytest.raises(MADError, match=LIMITS[limit]):
        server.run(graph)


@pytest.mark.lengthy
@pytest.mark.parametrize(
    "limit", [side, frames, agents, *(pytest.param(each, marks=pytest.mark.slow) for each in (drive, rows, megabytes))]
)
def test_work_at_a_limit_succeeds(server, limit):
    install_inputs(server)
    assert any(each.get("images") for each in server.run(limit(server, 0)).values())


@pytest.mark.parametrize(
    "name", ["../secret.json", "..\\secret.json", "{base}/secret.json", "../secret.json [output]", "C:/a"]
)
def test_file_names_stay_inside_the_hosts_folders(pack, name):
    name = name.format(base=pack.input.parent)
    poses, tracks, ego, *_, scene = pack.call("MADStageScene", shot=Shot(length=9))
    values = {"poses": poses, "tracks": tracks, "ego": ego, "scene": scene, "value": poses}
    (pack.input.parent / "secret.json").write_text(CUT_IN)
    tried = 0
    for node_id, node in pack.ours.items():
        names = {each.name for each in inputs_of({"input": node.INPUT_TYPES()})}
        for widget in names & {"file", "filename_prefix"}:
            tried += 1
            with pytest.raises(MADError, match="leads outside"):
                pack.call(node_id, **{key: values[key] for key in names & values.keys()}, **{widget: name})
    assert tried == 5


def test_every_node_is_explained(pack):
    for node_id, node in pack.ours.items():
        schema = node.GET_SCHEMA()
        assert schema.description, node_id
        assert all(each.tooltip for each in [*schema.inputs, *schema.outputs]), node_id
    assert {page.stem for page in ROOT.glob("js/docs/*.md")} == set(pack.ours)


def test_a_host_function_that_is_gone_fails_its_node_with_a_remedy(pack, mini, monkeypatch):
    monkeypatch.delattr(importlib.import_module("comfy.lora"), "load_lora")
    with pytest.raises(MADError, match=r"no comfy\.lora\.load_lora\. Update"):
        mini.model("forecaster")


LOAD = """
import asyncio, sys
from comfy.cli_args import args
args.cpu, args.base_directory = True, sys.argv[2]
import utils.install_util, nodes, server, comfy.patcher_extension
server.PromptServer(asyncio.new_event_loop())
sys.modules.update(dict.fromkeys(sys.argv[3:]))
del comfy.patcher_extension.WrappersMP
assert asyncio.run(nodes.load_custom_node(sys.argv[1]))
print(*nodes.NODE_CLASS_MAPPINGS)
"""


@pytest.mark.lengthy
def test_the_pack_loads_without_optional_packages_or_a_host_class(pack, tmp_path):
    absent = ["cv2", "defusedxml", "onnxruntime", "timm", "diffusers", "peft", "accelerate", "torchmetrics"]
    done = subprocess.run(
        [sys.executable, "-c", LOAD, ROOT, tmp_path, *absent], cwd=pinned.host(), capture_output=True, text=True
    )
    lost = set(pack.ours) - set(done.stdout.split())
    assert "MADForecastSampler" in lost, done.stderr
    sampling_words = ("Sampler", "Conditioning", "Future", "Drive", "Prompt")
    assert [name for name in lost if not any(word in name for word in sampling_words)] == []
    assert "could not load the nodes that sample. Update" in done.stderr
