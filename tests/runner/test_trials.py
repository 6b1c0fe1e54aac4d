"""The measures of `mad-drive check`, on animatics that stand in for a model whose faults are known."""

import functools
import itertools
import re
import time
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import scipy
from support.reference import REFERENCE

from mad_nodes import video
from mad_nodes.animatic import Animatic
from mad_nodes.boxes import BoxStyle
from mad_nodes.boxes.detections import Detection
from mad_nodes.boxes.detector import load_detector
from mad_nodes.boxes.files import read_tracks
from mad_nodes.errors import MADError
from mad_nodes.pictures.images import write_image
from mad_nodes.pose.extraction import find_in_shot
from mad_nodes.pose.model_choice import ModelChoice, PoseFolders, load_choice
from mad_nodes.scene import Scene, parse_scene
from mad_nodes.scene.simulation import simulate
from mad_nodes.scoring.overlap import detector_finder
from mad_nodes.shot import Shot
from mad_nodes.tools.cli import check
from mad_nodes.tools.graphs.settings import GraphSettings
from mad_nodes.tools.runner import measures
from mad_nodes.tools.runner.jobs import Job
from mad_nodes.tools.runner.trials import _SCENE, NotTried, Trials
from mad_nodes.tools.street import drawn_street

SIZE = (480, 320)


def blue_car(frame):
    red, _, blue = np.moveaxis(frame.astype(int), 2, 0)
    patches, _ = scipy.ndimage.label(scipy.ndimage.binary_opening((red < 70) & (blue > red + 55)))
    rows, columns = np.nonzero(patches == 1 + np.bincount(patches.ravel())[1:].argmax())
    return [Detection((columns.min(), rows.min(), columns.max() + 1, rows.max() + 1), "car")]


class Studio:
    """Films one photo as animatics."""

    def __init__(self, folder, shot, poses, finder):
        self.folder, self.shot, self.poses, self.finder = folder, shot, poses, finder
        self.numbers = itertools.count()
        write_image(folder / "photo.png", shot.photo)

    def played(self, scene, length=121, rate=24):
        return simulate(scene, replace(self.shot, length=length, frame_rate=rate), poses=self.poses)

    def frames(self, scene, length=121, rate=24):
        return (frame.picture for frame in Animatic(self.played(scene, length, rate)).frames())

    def saved(self, frames, rate=24):
        path = self.folder / f"{next(self.numbers)}.mp4"
        video.write_video(path, frames, rate)
        return path

    def trials(self, make, finder=None):
        job = Job(self.folder / "photo.png", GraphSettings(rgb_size=self.shot.size), forecast=True)
        trials = Trials(None, job, self.folder)
        trials._simulation = self.played(parse_scene(_SCENE))
        trials._make = make
        trials._finder = finder or self.finder
        return trials

    def sliding(self, asked, pace):
        """All stand, but the vehicle in the asked track's first box slides after it at this pace."""
        played = self.played(Scene(route="0 km/h"))
        feet = [((left + right) / 2, bottom) for left, _, right, bottom in asked.boxes]
        start_m, end_m = played.world.camera.lift(feet, *self.shot.size)
        places_m = {user.identity: user.at(np.zeros(1))[0][0] for user in played.world.users}
        mover = min(places_m, key=lambda identity: np.linalg.norm(places_m[identity] - start_m))
        right_m, ahead_m = places_m[mover].tolist()
        across_m = pace * (end_m[0] - start_m[0]) * ahead_m / start_m[1]
        slide = {"waypoints": ((0, right_m, ahead_m, 0), (5, right_m + across_m, ahead_m, 0))}
        photo = played.scene.photo
        actors = [each.model_copy(update=slide if each.id == mover else {"role": "parked"}) for each in photo.actors]
        scene = played.scene.model_copy(update={"photo": photo.model_copy(update={"actors": tuple(actors)})})
        return self.saved(self.frames(scene, 11, 2), 2)


@pytest.fixture(scope="module")
def street(tmp_path_factory):
    """With a grain, as a photo has."""
    shot, poses = drawn_street(Shot(*SIZE))
    grain = np.random.default_rng(0).normal(0, 6, (SIZE[1] // 2, SIZE[0] // 2, 1)).repeat(2, 0).repeat(2, 1)
    shot = shot.with_photo((shot.photo + grain).clip(0, 255).astype(np.uint8))
    return Studio(tmp_path_factory.mktemp("street"), shot, poses, blue_car)


def figure(text, pattern):
    return float(re.search(pattern.replace("#", r"([\d.]+)"), text)[1])


@pytest.mark.slow
def test_a_route_is_measured_in_distance_and_turn(street):
    def model(speed_kmh, turn):
        file = street.saved(street.frames(Scene(route=f"{speed_kmh} km/h; at 0.5 s turn {turn} over 4 s"), 61, 12), 12)
        return street.trials(lambda job, name: file)

    faithful = model(25, "left 45°")
    line = faithful.route("left")
    assert figure(line, "#%") == pytest.approx(100, abs=12)
    assert figure(line, "Turned #° left of 45° left") == pytest.approx(45, abs=5)
    with pytest.raises(MADError, match="° left of 45° right"):
        faithful.route("right")
    with pytest.raises(MADError) as slow:
        model(10, "left 20°").route("left")
    assert figure(str(slow.value), "#%") == pytest.approx(40, abs=6)
    assert figure(str(slow.value), "Turned #° left") == pytest.approx(20, abs=3)


@pytest.mark.lengthy
def test_a_join_shows_a_change_of_speed_or_of_picture(street):
    steady = list(street.frames(Scene(route="30 km/h"), 39, 12))
    camera = street.played(Scene()).world.camera

    def join(after):
        return measures.join_at(street.saved([*steady[:13], *after], 12), 12, camera)

    assert join(steady[13:26]) == (pytest.approx(1, abs=0.1), pytest.approx(1, abs=0.25))
    speed_ratio, _ = join(steady[14::2])
    assert speed_ratio == pytest.approx(2, abs=0.2)
    speed_ratio, jump = join(np.minimum(frame, 225) + 30 for frame in steady[13:26])
    assert jump > 2 and speed_ratio == pytest.approx(1, abs=0.1)


@pytest.mark.lengthy
def test_the_box_setting_that_the_model_follows_wins(street):
    """This model reads only filled white boxes, and follows them at half their pace."""
    asked = street.trials(None).lane_change
    filmed = functools.cache(lambda pace: street.sliding(asked, pace))

    def make(job, name):
        style = job.settings.box_style
        if style is None or replace(style, timing="smooth") != BoxStyle("filled", "white", timing="smooth"):
            return filmed(0)
        shown = read_tracks(job.tracks).tracks.tracks[0]
        return filmed(round((shown.box_at(1) - shown.boxes[0])[0] / (asked.box_at(1) - asked.boxes[0])[0]) / 2)

    report = street.trials(make).boxes()
    assert report.startswith("The setting `filled, white, twice as fast` won, clearly.")
    assert figure(report, "twice as fast: IoU #,") > 0.7
    assert figure(report, "filled, white, twice as fast: .* pace #") == pytest.approx(1, abs=0.1)
    assert figure(report, "filled, white, smooth: .* pace #") == pytest.approx(0.5, abs=0.07)
    assert figure(report, "no box: .* pace #") < 0.05
    for tracks in street.folder.glob("*.tracks.json"):
        tracks.unlink()
    with pytest.raises(MADError, match="No setting won"):
        street.trials(lambda job, name: filmed(0)).boxes()


def test_boxes_are_not_tried_on_an_empty_road(street):
    with pytest.raises(NotTried, match="a car ahead"):
        street.trials(None, finder=lambda frame: []).boxes()


@pytest.mark.slow
@pytest.mark.reference
def test_the_measures_hold_on_a_real_photo_with_the_real_detector(tmp_path):
    shot = Job(REFERENCE / "footage/udacity_two_cars.jpg", GraphSettings(rgb_size=(768, 448))).shot()
    folders = PoseFolders([REFERENCE / "lanes"])
    poses = find_in_shot(load_choice(ModelChoice.auto(folders), folders).require_all(), shot)
    studio = Studio(tmp_path, shot, poses, detector_finder(load_detector()))

    def make(job, name):
        scene = parse_scene(job.scene) if job.scene else Scene(route=job.route)
        return studio.saved(studio.frames(scene, job.settings.length))

    trials = studio.trials(make)
    lines = [trials.route("right"), trials.scene(), trials.join()]
    followings = [
        measures.following(studio.sliding(trials.lane_change, pace), trials.lane_change, studio.finder)
        for pace in (1, 0.5)
    ]
    assert [figure(line, "#%") for line in lines] == pytest.approx([100] * 3, abs=15)
    assert figure(lines[1], "IoU of #\\.") > 0.5
    assert [each.pace for each in followings] == pytest.approx([1, 0.5], abs=0.1)
    assert followings[0].iou > 0.7 > followings[1].iou
    with pytest.raises(MADError, match="IoU of 0"):
        mirrored = studio.saved(frame[:, ::-1] for frame in studio.frames(Scene(route="30 km/h")))
        studio.trials(lambda job, name: mirrored).scene()


def test_the_peak_of_gpu_memory_is_the_most_that_the_server_reported(monkeypatch):
    free_gb = itertools.chain([22, 9, 17], itertools.repeat(22))

    def system_stats(route):
        return {"devices": [{"type": "cuda", "vram_total": 24 * 2**30, "vram_free": next(free_gb) * 2**30}]}

    monkeypatch.setattr(check, "_MEMORY_POLL_S", 0.001)
    with check.gpu_memory(SimpleNamespace(get=system_stats)) as used_gb:
        while len(used_gb) < 4:
            time.sleep(0.001)
    assert max(used_gb) == 15
