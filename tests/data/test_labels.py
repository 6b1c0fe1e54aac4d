import numpy as np
import pytest
from support.footage import car, cars_by_level, job_with, numbered_frames

from mad_nodes.boxes.render import colour, render_boxes
from mad_nodes.clip import Clip
from mad_nodes.pose import Instance, Poses
from mad_nodes.tools.data.footage import NoControl, Video
from mad_nodes.tools.data.job import LazyModel
from mad_nodes.tools.data.labels import clip_poses, clip_tracks, find_clips
from mad_nodes.tools.data.recipe import Recipe
from mad_nodes.video import write_video

CLIP = Clip(96, 64, 9)


def test_each_frame_is_labelled_once_across_overlaps_and_a_stop(tmp_path):
    write_video(tmp_path / "a.mp4", numbered_frames(300), 24, lossless=True)
    video, seen, stop_at = Video("a.mp4", tmp_path / "a.mp4"), [], [250]

    def tick():
        seen.append(None)
        if len(seen) in stop_at:
            raise KeyboardInterrupt

    job = job_with(tmp_path, recipe=Recipe(CLIP, CLIP, overlap=8), pose_finder=LazyModel("cars", lambda: cars_by_level))
    with pytest.raises(KeyboardInterrupt):
        find_clips(job, video, tick)
    clips = find_clips(job, video, tick)
    assert len(seen) == 250 + 60 and len(clips) == 292
    assert [clips[start].objects for start in (0, 3, 9, 100)] == [0, 0.333, 1, 6]
    assert find_clips(job, video, tick) == clips and len(seen) == 310
    assert [len(frame) for frame in clip_poses(job, video, 250).frames] == [6] * 6 + [0] * 3
    assert len(clip_poses(job, video, 236).frames) == 9


def box_control(folder, poses, seed=0):
    """The first frame of the box control of a video in which these poses are found."""
    video = Video("a.mp4", folder / "a.mp4")
    if not video.path.exists():
        write_video(video.path, numbered_frames(9), 24)
    finder = LazyModel(str(poses), lambda: lambda _: poses)
    job = job_with(folder, recipe=Recipe(CLIP, CLIP, 0, seed=seed), pose_finder=finder)
    find_clips(job, video, lambda: None)
    return next(render_boxes(clip_tracks(job, video, 0), CLIP))


@pytest.mark.lengthy
def test_a_box_control_shows_one_to_five_tracks_in_the_first_colours(tmp_path):
    poses, counts = cars_by_level([np.full((64, 96, 3), 200, np.uint8)] * 9), set()
    for seed in range(40):
        frame = box_control(tmp_path, poses, seed)
        shown = {tuple(pixel) for pixel in frame[frame.any(axis=2)].tolist()}
        assert shown == {colour(index) for index in range(len(shown))}
        counts.add(len(shown))
    assert counts == {1, 2, 3, 4, 5}


def test_a_box_lies_on_its_car_and_lanes_have_none(tmp_path):
    lane = Instance("lane", np.c_[np.arange(24), np.arange(24), np.ones(24)])
    rows, columns = np.nonzero(box_control(tmp_path, Poses(96, 64, [[lane, car(40, 20)]] * 9)).any(axis=2))
    assert (columns.min(), rows.min(), columns.max(), rows.max()) == (40, 20, 55, 35)
    with pytest.raises(NoControl, match="No car or person"):
        box_control(tmp_path, Poses(96, 64, [[lane]] * 9))
