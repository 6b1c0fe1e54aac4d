"""The camera of an animated GLB, as Blender and other 3D programs export it. The ground is at a height of 0."""

import itertools
import math
from typing import Annotated, Literal, NamedTuple

import numpy as np
import scipy
from pydantic import Field

from ...errors import MADError
from ...formats.documents import FROM_LIST, Items, Number, OpenModel, Triple, validate
from ...formats.files import check_count, check_rows
from ...formats.glb import Glb, Index
from ...geometry.arrays import Floats
from ...geometry.camera import Intrinsics, focal_length
from ..path import check_finite, check_poses, check_times, rigid
from .pictures import ALL, choose_camera, listed, named
from .recording import Hints, Recording, numbered

FORMAT = "glb"

# glTF has y up and looks along -z, where the pack has y down and looks along z. This takes either to the other.
FLIP = np.diag([1.0, -1.0, -1.0, 1.0])

_SAMPLES_PER_S = 120
_USUAL_ASPECT = 16 / 9
_LENS_HEIGHT = 1080.0
# The top of the picture points this nearly along z only where z is up, or the camera looks at the ground.
_Z_UP_SHARE = 0.75
_SAME_TIME_S = 1e-3
_MOST_STRIPS = 1000


class _Perspective(OpenModel):
    yfov: Annotated[Number, Field(gt=1e-3, lt=math.pi - 1e-3)]
    aspectRatio: Annotated[Number, Field(gt=0)] = _USUAL_ASPECT


class _Camera(OpenModel):
    perspective: _Perspective | None = None


class _Node(OpenModel):
    name: str = ""
    camera: Index | None = None
    children: Items[Index] = Field(default_factory=list)
    matrix: Annotated[list[Number], Field(min_length=16, max_length=16)] | None = None
    translation: Triple = (0.0, 0.0, 0.0)
    rotation: Annotated[tuple[Number, Number, Number, Number], FROM_LIST] = (0.0, 0.0, 0.0, 1.0)
    scale: Triple = (1.0, 1.0, 1.0)


class _Sampler(OpenModel):
    input: Index
    output: Index
    interpolation: Literal["LINEAR", "STEP", "CUBICSPLINE"] = "LINEAR"


class _Target(OpenModel):
    node: Index | None = None
    path: str


class _Channel(OpenModel):
    sampler: Index
    target: _Target


class _Animation(OpenModel):
    name: str = ""
    channels: Items[_Channel]
    samplers: Items[_Sampler]


class _Document(OpenModel):
    nodes: Items[_Node] = Field(default_factory=list)
    cameras: Items[_Camera] = Field(default_factory=list)
    animations: Items[_Animation] = Field(default_factory=list)


class _Strip(NamedTuple):
    """What one animation does to one property of a node, and when."""

    start_s: float
    end_s: float
    animation: str
    target: _Target
    sampler: _Sampler


def _camera_node(document: _Document, wanted: str, name: str) -> int:
    found = {
        node.name or f"node {index}": index for index, node in enumerate(document.nodes) if node.camera is not None
    }
    if not found:
        raise MADError(f"{name} holds no camera. Export it with one: in Blender, tick Include > Data > Cameras.")
    return next(iter(found.values())) if len(found) == 1 else found[choose_camera(found, wanted, name)]


def _lineage(document: _Document, index: int) -> list[int]:
    """A node and all that carry it, the outermost first."""
    parents = {child: parent for parent, node in enumerate(document.nodes) for child in node.children}
    lineage = [index]
    while lineage[-1] in parents:
        lineage.append(parents.pop(lineage[-1]))
    return lineage[::-1]


def _key_times_s(glb: Glb, sampler: _Sampler) -> Floats:
    times_s = glb.array(sampler.input)[:, 0]
    check_times(times_s, numbered(glb.name, "key"))
    return times_s


def _strips(glb: Glb, document: _Document) -> list[_Strip]:
    """In the order in which they start."""
    clocks = {sampler.input: sampler for animation in document.animations for sampler in animation.samplers}
    spans_s = {clock: _key_times_s(glb, sampler)[[0, -1]] for clock, sampler in clocks.items()}
    strips = []
    for number, animation in enumerate(document.animations, 1):
        for channel in animation.channels:
            sampler = animation.samplers[channel.sampler]
            start_s, end_s = spans_s[sampler.input]
            strips.append(_Strip(start_s, end_s, animation.name or f"take {number}", channel.target, sampler))
    return sorted(strips, key=lambda strip: strip.start_s)


def _rivals(strips: list[_Strip]) -> set[frozenset[str]]:
    """The pairs of animations that move one node at the same time."""
    return {
        frozenset((first.animation, second.animation))
        for first, second in itertools.combinations(strips, 2)
        if first.target.node == second.target.node
        and first.animation != second.animation
        and second.start_s < first.end_s - _SAME_TIME_S
    }


def _one_take(strips: list[_Strip], lineage: list[int], wanted: str, name: str) -> list[_Strip]:
    """glTF does not mark the active take, so where the camera has several, the user names it."""
    own = [strip for strip in strips if strip.target.node in lineage]
    if not own:
        raise MADError(
            f"The camera of {name} does not move: it has no keyframes. A constraint, such as Follow Path, is not "
            "exported, so bake it first (Object > Animation > Bake Action), and export with Animation ticked."
        )
    check_count(len(own), _MOST_STRIPS, "animated properties of its camera", name)
    rivals = _rivals(own)
    if wanted.strip().lower() == ALL or not (rivals or wanted.strip()):
        return strips
    take = named(dict.fromkeys(strip.animation for strip in own), wanted)
    dropped = {other for pair in rivals if take in pair for other in pair if other != take}
    if take is None or any(not pair & dropped for pair in rivals):
        takes = sorted({strip.animation for strip in own})
        cause = f"take is {wanted[:40]!r}, but {name}" if wanted.strip() else name
        raise MADError(
            f"{cause} has {len(takes)} animations of its camera: {listed(takes)}. Set take to the one to play, "
            f"or to {ALL} if they belong together. Blender's Animation Mode 'Scene' exports just what it shows."
        )
    return [strip for strip in strips if strip.animation not in dropped]


def _sampled(glb: Glb, sampler: _Sampler, times_s: Floats) -> Floats:
    keys_s = _key_times_s(glb, sampler)
    values = glb.array(sampler.output)
    check_finite(values, numbered(glb.name, "key"))
    is_cubic = sampler.interpolation == "CUBICSPLINE"
    values = values.reshape(len(keys_s), 3 if is_cubic else 1, values.shape[1])
    times_s = times_s.clip(keys_s[0], keys_s[-1])
    if sampler.interpolation == "STEP" or len(keys_s) == 1:
        return values[np.searchsorted(keys_s, times_s, side="right") - 1, int(is_cubic)]
    if is_cubic:
        arriving, points, leaving = values.transpose(1, 0, 2)
        thirds_s = np.diff(keys_s)[:, None] / 3
        handles = [points[:-1], points[:-1] + leaving[:-1] * thirds_s, points[1:] - arriving[1:] * thirds_s, points[1:]]
        return scipy.interpolate.BPoly(handles, keys_s)(times_s)
    if values.shape[2] == 4:
        rotations = scipy.spatial.transform.Rotation.from_quat(values[:, 0])
        return scipy.spatial.transform.Slerp(keys_s, rotations)(times_s).as_quat()
    return scipy.interpolate.make_interp_spline(keys_s, values[:, 0], k=1)(times_s)


def _node_poses(glb: Glb, node: _Node, strips: list[_Strip], times_s: Floats) -> Floats:
    """[N, 4, 4], from the node's axes to its parent's. Each strip holds until the next one starts."""
    if node.matrix:
        return np.tile(np.reshape(node.matrix, (4, 4)).T, (len(times_s), 1, 1))

    def values(path: str) -> Floats:
        found = np.tile(getattr(node, path), (len(times_s), 1))
        for index, strip in enumerate(each for each in strips if each.target.path == path):
            playing = (times_s >= strip.start_s) | (index == 0)
            found[playing] = _sampled(glb, strip.sampler, times_s[playing])
        return found

    rotations = scipy.spatial.transform.Rotation.from_quat(values("rotation")).as_matrix()
    return rigid(rotations * values("scale")[:, None], values("translation"))


def _times_s(strips: list[_Strip], name: str) -> Floats:
    """Over all that the file animates, so that a camera that waits for a while keeps its wait."""
    start_s = strips[0].start_s
    end_s = max(strip.end_s for strip in strips)
    if end_s == start_s:
        raise MADError(f"Nothing moves in {name}. Give its camera keyframes at two or more times.")
    steps = max(round((end_s - start_s) * _SAMPLES_PER_S), 1)
    check_rows(steps, name)
    return np.linspace(start_s, end_s, steps + 1)


def _lens(camera: _Camera, name: str) -> Intrinsics:
    if camera.perspective is None:
        raise MADError(f"The camera of {name} is orthographic. Export a perspective one.")
    width = _LENS_HEIGHT * camera.perspective.aspectRatio
    focal_px = focal_length(_LENS_HEIGHT, math.degrees(camera.perspective.yfov))
    return Intrinsics(width, _LENS_HEIGHT, focal_px, focal_px, width / 2, _LENS_HEIGHT / 2)


def _camera_poses(glb: Glb, document: _Document, lineage: list[int], strips: list[_Strip], times_s: Floats) -> Floats:
    """In glTF's axes, and without any scale of the camera or its parents."""
    poses = np.eye(4)
    for index in lineage:
        own = [strip for strip in strips if strip.target.node == index]
        poses = poses @ _node_poses(glb, document.nodes[index], own, times_s)
    poses[:, :3, :3] /= np.maximum(np.linalg.norm(poses[:, :3, :3], axis=1, keepdims=True), 1e-12)
    if np.median(poses[:, 2, 1]) > _Z_UP_SHARE:
        raise MADError(
            f"{glb.name} has Z up, or its camera looks straight down. glTF has Y up: export it again, in Blender "
            "with Transform > +Y Up ticked."
        )
    return poses


def read_gltf(glb: Glb, hints: Hints) -> Recording:
    document: _Document = validate(_Document, glb.document, glb.name)
    index = _camera_node(document, hints.camera, glb.name)
    lineage = _lineage(document, index)
    try:
        lens = _lens(document.cameras[document.nodes[index].camera or 0], glb.name)
        strips = _one_take(_strips(glb, document), lineage, hints.take, glb.name)
        times_s = _times_s(strips, glb.name)
        poses = FLIP @ _camera_poses(glb, document, lineage, strips, times_s) @ FLIP
    except MADError:
        raise
    except (IndexError, ValueError) as error:
        raise MADError(f"The camera of {glb.name} is not valid glTF ({error}). Export it again.") from error

    def where(sample: int) -> str:
        return f"{glb.name}, the camera at {times_s[sample]:.2f} s"

    check_poses(poses, where)
    return Recording(FORMAT, poses, where, times_s, axes=None, intrinsics=lens, knows_the_ground=True)
