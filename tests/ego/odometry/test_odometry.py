import itertools

import numpy as np
import pytest
from support.reference import REFERENCE, cases
from support.road import arc, film

from mad_nodes.ego.files import read_path
from mad_nodes.ego.odometry import DASH_CAM, LostTrack, builtin, estimate_path, working_rate
from mad_nodes.errors import MADError
from mad_nodes.geometry.camera import RoadCamera
from mad_nodes.pictures.images import fit, read_image
from mad_nodes.video import read_frames, write_video


def drive(speed_ms, turn_deg, camera=DASH_CAM, frame_rate=12, seconds=1.0):
    return list(film(arc(speed_ms, turn_deg, seconds, frame_rate, camera).camera_to_world, camera))


@pytest.fixture(scope="module")
def left_bend():
    return drive(8, 15)


@pytest.mark.slow
@pytest.mark.reference
@pytest.mark.parametrize("file", cases("trajectories/kitti_00_*_turn.txt"))
def test_kitti_turns_are_within_3_degrees_and_10_percent(file):
    truth, camera = read_path(file).path, RoadCamera(1.65, fov_deg=70)
    frames = film(camera.poses(truth.positions[:, ::2], truth.headings_deg), camera)
    found = estimate_path(frames, 10, camera)
    assert found.path.heading_change_deg == pytest.approx(truth.heading_change_deg, abs=3)
    assert found.path.path_length == pytest.approx(truth.path_length, rel=0.1)
    assert found.path.positions[-1, ::2] == pytest.approx(truth.positions[-1, ::2], abs=1.5)


@pytest.mark.lengthy
@pytest.mark.reference
@pytest.mark.parametrize(("name", "most_deg", "speed_kmh"), [("lanes", 1, 87), ("two_cars", 3, 117)])
def test_real_clips_are_nearly_straight_and_keep_their_measured_speed(name, most_deg, speed_kmh):
    """The clips' true speeds are not published. These are the estimator's own, so they guard against a change."""
    found = estimate_path(itertools.islice(read_frames(REFERENCE / f"footage/udacity_{name}_clip.mp4"), 38), 25)
    assert abs(found.path.heading_change_deg) < most_deg
    assert found.path.path_length / found.path.duration_s * 3.6 == pytest.approx(speed_kmh, rel=0.02)
    assert found.confidence > 0.9


@pytest.mark.parametrize(("speed_ms", "turn_deg", "pitch_deg"), [(30, 3, 5), (6, -25, -6), (-3, 0, 0), (0, 12, 0)])
def test_the_pitch_is_found_and_so_is_reverse(speed_ms, turn_deg, pitch_deg):
    camera = RoadCamera(DASH_CAM.height_m, pitch_deg, DASH_CAM.fov_deg)
    truth = arc(speed_ms, turn_deg, 0.5, 24, camera)
    found = estimate_path(film(truth.camera_to_world, camera), 24).path
    assert found.heading_change_deg == pytest.approx(truth.heading_change_deg, abs=0.5)
    assert np.linalg.norm(found.positions[-1] - truth.positions[-1]) <= 0.08 * truth.path_length + 1e-6


def test_a_road_with_no_far_scenery_does_not_read_long():
    """An aim that is a third of a degree too low adds 5% to every distance."""
    drives = [(8, 20), (8, 0), (8, -20), (16, 0)]
    shares = [estimate_path(drive(speed_ms, turn_deg), 12).path.path_length / speed_ms for speed_ms, turn_deg in drives]
    assert np.mean(shares) == pytest.approx(1, abs=0.02)


def test_a_still_video_gives_a_still_path_whatever_crosses_it(left_bend):
    generator, frames = np.random.default_rng(0), []
    for index in range(10):
        frame = (left_bend[0] + generator.normal(0, 2, (*left_bend[0].shape[:2], 1))).clip(0, 255).astype(np.uint8)
        frame[150:220, 9 * index : 9 * index + 110] = left_bend[-1][-70:, :110]
        frames.append(frame)
    found = estimate_path(frames, 24)
    assert found.path.path_length == 0
    assert abs(found.path.heading_change_deg) < 0.05


def test_oncoming_traffic_does_not_move_a_camera_that_stands():
    frames = drive(10, 0, frame_rate=24, seconds=0.5)
    queue = [np.hstack([frame[:, :150], frames[0][:, 150:]]) for frame in frames]
    assert estimate_path(queue, 24).path.path_length < 0.1


@pytest.mark.slow
@pytest.mark.reference
def test_a_real_queue_reads_as_standing():
    frames = read_frames(REFERENCE / "published/standing_in_a_queue.mp4")
    assert estimate_path(frames, 24, RoadCamera(2.1, fov_deg=49.5)).path.path_length < 0.5


@pytest.mark.reference
def test_a_car_that_pulls_away_does_not_make_a_standing_camera_reverse():
    frames = itertools.islice(read_frames(REFERENCE / "published/boxes/unsteered/18446264.mp4"), 24)
    assert estimate_path(frames, 24, RoadCamera(2.1, fov_deg=41.6)).path.path_length < 0.5


@pytest.mark.reference
@pytest.mark.parametrize("size", [(192, 108), (128, 72)])
def test_a_small_copy_of_a_fast_drive_keeps_its_speed(tmp_path, size):
    frames = itertools.islice(read_frames(REFERENCE / "footage/udacity_two_cars_clip.mp4"), 16)
    write_video(tmp_path / "small.mp4", (fit(frame, *size) for frame in frames), 25)
    path = estimate_path(read_frames(tmp_path / "small.mp4"), 25).path
    assert path.path_length / path.duration_s * 3.6 == pytest.approx(117, rel=0.08)


def test_a_bonnet_and_a_car_that_keeps_pace_do_not_stop_the_path(left_bend):
    frames = [frame.copy() for frame in left_bend]
    for frame in frames:
        frame[-30:], frame[130:190, 200:280] = left_bend[0][-30:], left_bend[0][-60:, :80]
    found = estimate_path(frames, 12).path
    assert (found.path_length, found.heading_change_deg) == (pytest.approx(8, rel=0.1), pytest.approx(15, abs=1))


@pytest.mark.lengthy
@pytest.mark.reference
def test_a_clip_that_is_continued_keeps_its_speed_across_the_join(command, tmp_path):
    """The real part has a reflection in its windscreen, and the animatic has none."""
    clip = REFERENCE / "footage/udacity_lanes_clip.mp4"
    command("preview", clip, "--continue-at-s=4", "--seconds=0.6", "--models", REFERENCE / "lanes", "--out", tmp_path)
    path = estimate_path(read_frames(tmp_path / "udacity_lanes_clip_rgb.mp4", 25, start_s=3.4), 25).path
    assert path.path_length / path.duration_s * 3.6 == pytest.approx(87, rel=0.06)


def test_repeated_frames_add_no_distance(left_bend):
    found = estimate_path([frame for frame in left_bend[:8] for _ in range(2)], 24)
    assert found.path.path_length == pytest.approx(8 * 7 / 12, rel=0.1)


def test_stretches_join_up(left_bend, monkeypatch):
    monkeypatch.setattr(builtin, "_STRETCH", 10)
    found = estimate_path(iter(left_bend), 12).path
    assert (len(found), found.path_length) == (13, pytest.approx(8, rel=0.1))


def test_a_blackout_is_bridged_and_lowers_the_confidence(left_bend):
    found = estimate_path([frame * (index not in (4, 5, 6)) for index, frame in enumerate(left_bend)], 12)
    assert found.confidence == pytest.approx(8 / 12)
    assert found.path.heading_change_deg == pytest.approx(15, abs=1)
    assert "33% of the video could not be followed" in found.warnings[0]


@pytest.mark.parametrize("highest", [0, 255], ids=["black", "noise"])
def test_footage_with_nothing_to_follow_is_refused(highest):
    frames = np.random.default_rng(0).integers(0, highest + 1, (9, 180, 320, 3), np.uint8)
    with pytest.raises(LostTrack, match="could follow only 0%"):
        estimate_path(frames, 24)


def test_a_photo_is_refused(left_bend):
    with pytest.raises(MADError, match="needs 9 frames or more, and got 1"):
        estimate_path(left_bend[:1], 24)


def test_fast_videos_are_read_at_a_whole_fraction_of_their_rate():
    assert [working_rate(rate) for rate in (10, 29.97, 50, 60, 240)] == [10, 29.97, 25, 30, 40]


def test_the_command_saves_a_path_that_loads(command, left_bend, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_video(tmp_path / "vidéo 夜.mp4", left_bend, 12)
    facts = command(
        "odometry", "vidéo 夜.mp4", "--json", "--camera-height-m", 2.6, "--start-s", 0.25, "--plot", "p.png"
    )
    path = read_path(tmp_path / "vidéo 夜_path.json").path
    assert path.path_length == facts["path_length"] == pytest.approx(2 * 8 * 0.75, rel=0.1)
    assert (facts["estimator"], facts["confidence"], path.intrinsics.fov_deg) == ("built-in", 1, pytest.approx(60))
    assert read_image(tmp_path / "p.png").shape == (512, 512, 3)
    assert "already exists" in command("odometry", "vidéo 夜.mp4", "--out", facts["file"], fails=True)
    assert "up to 120 s" in command("odometry", "vidéo 夜.mp4", "--duration-s", 121, fails=True)
