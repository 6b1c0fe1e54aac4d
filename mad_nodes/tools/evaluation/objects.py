"""IoU over folders of asked tracks or scenes, and generated videos: the object column of the paper's table 3."""

import functools
import itertools
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

from ... import video
from ...boxes import files as track_files
from ...boxes.tracks import Tracks
from ...clip import frames_in
from ...errors import MADError
from ...pose import extraction
from ...pose.poses import from_skeletons
from ...scene import Scene, load_scene
from ...scene.simulation import simulate
from ...scoring.overlap import Finder, Overlap, find_objects, like_asked, look_step, score_boxes
from ...scoring.scenes import holds_a_scene, true_tracks
from ...shot import Shot
from .folders import SceneFolder, check_lasts, only_truth, span_s
from .report import ScoreReport, with_progress


@dataclass(frozen=True)
class VideoScore:
    overlap: Overlap
    boxes_were_trimmed: bool


def keypoint_finder(car_model: Path, device: torch.device) -> Finder:
    """The tight box of each car's keypoints, as in the paper."""
    models = extraction.load_models(car_model, device=device)
    return lambda frame: from_skeletons(extraction.extract(models, [frame]).frames[0])


def score_video(
    file: video.Footage, asked: Tracks | Scene, finder: Finder, looks_a_second: float, horizon_s: float
) -> VideoScore:
    info = video.probe(file)
    rate = info.frame_rate / look_step(info.frame_rate, looks_a_second)
    if isinstance(asked, Scene):
        asked = true_tracks(simulate(asked, Shot(info.width, info.height, frames_in(horizon_s, rate), rate)))
    needed_s = min(horizon_s, asked.duration_s)
    check_lasts(span_s(info, horizon_s), needed_s)
    frames = itertools.islice(video.read_frames(file, rate), frames_in(needed_s, rate))
    found, times_s = find_objects(frames, rate, finder)
    comparable = like_asked(asked, found)
    return VideoScore(score_boxes(asked, comparable.tracks, times_s), comparable.are_trimmed)


def _truth(
    file: video.Footage, read_tracks: Callable[[Path], track_files.TrackFile], report: ScoreReport
) -> Tracks | Scene:
    assert isinstance(file, Path)
    if holds_a_scene(file):
        return load_scene(file)
    asked = read_tracks(file)
    if asked.size_is_guessed:
        raise MADError("Its track file does not say the picture's size. Give that with --width and --height.")
    asked.check_rate()
    report.note(*asked.notes)
    return asked.tracks


def score_objects(
    truth: SceneFolder,
    futures: SceneFolder,
    load_finder: Callable[[], Finder],
    looks_a_second: float,
    horizon_s: float,
    read_tracks: Callable[[Path], track_files.TrackFile] = track_files.read_tracks,
) -> ScoreReport:
    report = ScoreReport("boxes", folders=(truth.path, futures.path))
    scenes = report.paired(truth.truths(track_files.SUFFIXES), futures.futures(video.SUFFIXES), "tracks")
    score = functools.partial(score_video, finder=load_finder(), looks_a_second=looks_a_second, horizon_s=horizon_s)
    for scene, truths, files in with_progress(scenes):
        with report.attempt(scene):
            asked = _truth(only_truth(truths), read_tracks, report)
            if scores := report.each(scene, files, functools.partial(score, asked=asked)):
                iou = float(np.mean([each.overlap.iou for each in scores]))
                objects = len(scores[0].overlap.by_object)
                report.rows.append({"scene": scene, "k": len(scores), "objects": objects, "iou": iou})
                if any(each.boxes_were_trimmed for each in scores):
                    report.note(
                        "A scene's asked boxes hold only keypoints, so the found vehicles were trimmed to match."
                    )
    report.average(iou="IoU")
    report.facts = {"looks_a_second": looks_a_second, "horizon_s": horizon_s}
    return report
