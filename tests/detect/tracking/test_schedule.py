"""Which frames the detector runs on, and how the others are interpolated."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mocap_app.detect import schedule
from mocap_app.detect.pictures import Picture
from mocap_app.detect.tracking import observe
from mocap_app.detect.tracking.detection import Detection
from mocap_app.detect.tracking.search import Search
from mocap_app.detect.tracking.steps import steps_with_lookahead
from mocap_app.detect.tracking.tracklets import Tracklet, packed
from mocap_app.keypoints import KEYPOINT, MIRROR, pairs
from mocap_app.observations import Clip
from mocap_app.settings import Settings
from mocap_app.video import Frame, Video
from tests.detect.footage import GREEN, Puppet
from tests.detect.tracking.test_tracking import assert_follows, shoot, walk


def detected_in(track):
    """The frames whose keypoints are not on the straight line between their neighbours'."""
    bends = abs(np.diff(track.keypoints, 2, axis=0)).max((1, 2))
    return set(track.frames[1:-1][bends > 1e-3].tolist())


@pytest.mark.parametrize(
    ("fps", "rate"), [(5, 5), (15, 15), (24, 12), (29.97, 14.985), (50, 50 / 3), (60, 15), (250, 50 / 3)]
)
def test_about_fifteen_detections_a_second_at_any_rate(fps, rate):
    times = (np.arange(2400) / fps).round(3)  # As a Matroska file has them.
    steps = np.diff(times[schedule.scheduled(Clip(Path(), 640, 360, times))])
    assert steps[:-1] == pytest.approx(1 / rate, abs=0.0011)


def test_a_walk_is_detected_in_every_other_frame_but_has_them_all(watch, tmp_path):
    puppets = walk(300, 330, 14)
    [track] = watch(shoot(tmp_path, puppets, fps=30)).tracks.values()
    assert_follows(track, puppets)
    assert detected_in(track) == set(range(2, 13, 2))
    assert np.isfinite(track.crops).all() and np.isfinite(track.detector_3d).all()
    assert track.confidence[:, pairs("shoulder")].min() > 0.5


def test_a_fast_move_keeps_its_peak_between_two_detections(watch, tmp_path):
    tilts = [0] * 7 + [0.3, 0.6, 0.75, 0.35, 0, 0, 0]
    puppets = [Puppet(320, angle=tilt) for tilt in tilts]
    [track] = watch(shoot(tmp_path, puppets, fps=30)).tracks.values()
    x, y = np.subtract(*track.keypoints[9, pairs("shoulder", "ankle")].reshape(2, 2, 2).mean(axis=1))
    assert np.arctan2(x, -y) == pytest.approx(0.75, abs=0.08)
    assert detected_in(track) >= {7, 9, 11}


def test_people_who_cross_are_detected_in_every_frame(watch, tmp_path):
    behind, front = walk(450, 190, 40, tall=210, clothes=GREEN), walk(190, 450, 40)
    tracks = watch(shoot(tmp_path, behind, front, fps=30)).tracks
    assert_follows(tracks[1], front)
    assert_follows(tracks[2], behind, [*range(13), *range(27, 40)])
    assert detected_in(tracks[1]) >= set(range(15, 25))
    assert not detected_in(tracks[1]) & {1, 3, 35, 37}


def test_nothing_is_interpolated_across_a_cut(watch, tmp_path):
    puppets = walk(150, 160, 8) + walk(480, 470, 8)
    found = watch(shoot(tmp_path, puppets, fps=30))
    assert found.cuts == (8,)
    assert_follows(found.tracks[1], puppets)


def test_nothing_is_interpolated_across_a_swap_of_sides_or_an_absence(short_take):
    row = short_take.observations.tracks[1][0]

    def detection(frame, order=slice(None)):
        return Detection(frame, row.keypoints[order], row.confidence, row.detector_3d, row.crops, row.crops, 0, 1)

    tracklet = Tracklet(np.arange(10) / 240, packed([detection(0)]))
    tracklet.add(detection(5, MIRROR), previous=detection(0))
    tracklet.add(detection(9), previous=None)
    assert tracklet.rows["frame"].tolist() == [0, 1, 2, 3, 4, 5, 9]
    left, right = row.keypoints[pairs("wrist")]
    wrists = tracklet.rows["keypoints"][:6, KEYPOINT["left_wrist"]]
    np.testing.assert_allclose(wrists, [left] * 3 + [right] * 3, atol=1e-3)


@given(st.lists(st.floats(0.004, 0.5), max_size=60), st.sampled_from([360, 1080, 2160]), st.sets(st.integers(1, 60)))
def test_steps_hold_each_picture_once_and_batches_list_what_comes_within_the_shot(intervals, height, cuts):
    clip = Clip(Path(), height * 16 // 9, height, np.cumsum([0, *intervals]))
    pictures = [Picture(Frame(index, None, None), clip) for index in schedule.eligible(clip)]
    made = [*steps_with_lookahead((picture, picture.index in {0, *cuts}) for picture in pictures)]
    assert [picture for step in made for picture in step.pictures] == pictures
    assert [step.pictures for step in made if step.starts_shot] == [[p] for p in pictures if p.index in {0, *cuts}]
    assert [step.ends_shot for step in made] == [*(step.starts_shot for step in made[1:]), True]
    ends = [step.pictures[-1] for step in made]
    assert [end for step in made if step.batches for end in step.batches[0]] == ends
    for place, step in enumerate(made):
        listed = [end for batch in step.batches for end in batch]
        assert listed == ends[place : place + len(listed)] and not {end.index for end in listed[1:]} & cuts
        assert all(batch[-1].time - batch[0].time <= 0.28 for batch in step.batches)


def test_one_person_is_detected_in_batches_and_each_crop_only_once(blazepose, tmp_path, monkeypatch):
    batches, detect = [], blazepose.detect
    monkeypatch.setattr(blazepose, "detect", lambda crops: batches.append(len(crops)) or detect(crops))
    monkeypatch.setattr(Search, "newcomers", lambda *_: [])
    puppets = walk(200, 400, 65)

    def progress(stage, done, total):
        if done == 1:  # The first picture has been searched.
            batches.clear()

    with Video(shoot(tmp_path, puppets, fps=30)) as video:
        [track] = observe(video, blazepose, Settings(device="cpu"), progress).tracks.values()
    assert_follows(track, puppets)
    assert batches.count(4) >= 7 and 32 <= sum(batches) <= 36


def test_a_sudden_start_after_standing_still_is_followed(watch, tmp_path):
    puppets = walk(120, 120, 17) + walk(120, 520, 16) + walk(520, 520, 9)
    [track] = watch(shoot(tmp_path, puppets, fps=30)).tracks.values()
    assert_follows(track, puppets)
