"""The skeletons in every frame of a video: found once, and kept a few seconds to a file."""

import itertools
import math
import random
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import lru_cache

from ...boxes import Tracks
from ...boxes.choosing import TRAINED_TRACKS
from ...boxes.linking import link
from ...formats.documents import Items
from ...pictures.images import Frame, fit
from ...pose import Poses
from ...pose.files import from_document, to_document
from ...pose.poses import from_skeletons
from .cache import Cache, digest
from .footage import NoControl, Unusable, Video, frames_of, held
from .job import FindPoses, LazyModel, PrepareJob
from .processes import Tick
from .recipe import Candidate

_CHUNK_FRAMES = 240
_MAX_MISMATCH_S = 1.0


def poses_key(job: PrepareJob, video: Video) -> str:
    rgb = job.recipe.rgb
    return digest(video.identity, rgb.width, rgb.height, rgb.frame_rate, job.pose_finder and job.pose_finder.identity)


def _chunk_entry(job: PrepareJob, video: Video, number: int) -> str:
    return Cache.entry("poses", ".json", poses_key(job, video), _CHUNK_FRAMES, number)


@lru_cache(maxsize=3)  # a clip of the greatest length spans three
def _read_chunk(cache: Cache, entry: str) -> Poses:
    return from_document(cache.read_field(entry, "poses", dict), str(cache.folder / entry))


def _object_counts(job: PrepareJob, video: Video, finder: LazyModel[FindPoses], tick: Tick) -> list[int]:
    """The cars and people in each frame. A run that was stopped goes on from the last chunk that it wrote."""
    cache = job.cache
    rgb = job.recipe.rgb
    counts_entry = Cache.entry("counts", ".json", poses_key(job, video))
    if cache.has(counts_entry):
        counts = cache.read_field(counts_entry, "objects", Items[int])
        chunks = range(math.ceil(len(counts) / _CHUNK_FRAMES))
        if all(cache.has(_chunk_entry(job, video, number)) for number in chunks):
            return counts

    def fitted(chunk: Iterable[tuple[int, Frame]]) -> Iterator[Frame]:
        for _, frame in chunk:
            yield fit(frame, rgb.width, rgb.height)
            tick()

    counts = []
    frames = enumerate(frames_of(video.path, rgb.frame_rate))
    for number, chunk in itertools.groupby(frames, lambda item: item[0] // _CHUNK_FRAMES):
        entry = _chunk_entry(job, video, number)
        if not cache.has(entry):
            poses = replace(finder.model(fitted(chunk)), frame_rate=rgb.frame_rate)
            cache.write_record(entry, origin="model-labelled", poses=to_document(poses))
        counts += [sum(each.kind != "lane" for each in frame) for frame in _read_chunk(cache, entry).frames]
    cache.write_record(counts_entry, objects=counts)
    return counts


def _shared_length(cache: Cache, video: Video, rate: float) -> int:
    """The frames that both a video and its motion video have."""
    if video.motion is None:
        raise Unusable("The --motion folder has no video of the same name.")
    entry = Cache.entry("lengths", ".json", video.identity, video.motion_identity, rate)
    if not cache.has(entry):
        cache.write_record(entry, frames=[sum(1 for _ in frames_of(path, rate)) for path in (video.path, video.motion)])
    own, motion = cache.read_field(entry, "frames", Items[int])
    if abs(own - motion) > _MAX_MISMATCH_S * rate:
        raise Unusable(
            f"It lasts {own / rate:.2f} s, but its motion video {motion / rate:.2f} s. "
            "Cut both to the same span, and check their frame rates."
        )
    return min(own, motion)


def find_clips(job: PrepareJob, video: Video, tick: Tick) -> list[Candidate]:
    """Every clip of the video. `tick` is called for each frame that is labelled."""
    rgb = job.recipe.rgb
    counts = _object_counts(job, video, job.pose_finder, tick) if job.pose_finder else None
    length = _shared_length(job.cache, video, rgb.frame_rate) if counts is None else len(counts)
    if not (starts := job.recipe.starts(length)):
        raise Unusable(
            f"Too short: it has {length} frames at {rgb.frame_rate:g} fps, and a clip needs {rgb.length}. "
            "Lower --length to use it."
        )
    if counts is None:
        return [Candidate(video.name, start) for start in starts]
    means = (sum(counts[start : start + rgb.length]) / min(length, rgb.length) for start in starts)
    return [Candidate(video.name, start, round(mean, 3)) for start, mean in zip(starts, means, strict=True)]


def clip_poses(job: PrepareJob, video: Video, start: int) -> Poses:
    length = job.recipe.rgb.length
    first, offset = divmod(start, _CHUNK_FRAMES)
    entries = (_chunk_entry(job, video, n) for n in range(first, (start + length - 1) // _CHUNK_FRAMES + 1))
    chunks = [_read_chunk(job.cache, entry) for entry in entries if job.cache.has(entry)]
    frames = [frame for chunk in chunks for frame in chunk.frames][offset : offset + length]
    return replace(chunks[0], frames=tuple(held(frames, length)))


def clip_tracks(job: PrepareJob, video: Video, start: int) -> Tracks:
    """One to five of a clip's tracked cars and people, drawn at random and numbered from 1 as a user's are."""
    poses = clip_poses(job, video, start)
    tracks = link(map(from_skeletons, poses.frames), poses.width, poses.height, job.recipe.rgb.frame_rate).tracks
    if not tracks:
        raise NoControl("No car or person could be tracked.")
    stream = random.Random(f"{job.recipe.seed} {video.name} {start}")
    chosen = stream.sample(tracks, stream.randint(1, min(len(tracks), TRAINED_TRACKS)))
    numbered = tuple(replace(track, identity=number) for number, track in enumerate(chosen, 1))
    return Tracks(poses.width, poses.height, numbered)
