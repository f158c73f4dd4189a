"""Which frames the detector looks at, and what stands in the others."""

from pathlib import Path

import numpy as np
import pytest

from mocap_app.detect import pace
from mocap_app.detect.sightings import Sighting
from mocap_app.detect.tracklets import Tracklet, packed
from mocap_app.keypoints import KEYPOINT, MIRROR, pairs
from mocap_app.observations import Clip
from tests.detect.footage import GREEN, Puppet
from tests.detect.test_tracking import assert_follows, shoot, walk


def looked_at(track):
    """The frames whose keypoints are not on the straight line between their neighbours'."""
    bends = abs(np.diff(track.keypoints, 2, axis=0)).max((1, 2))
    return set(track.frames[1:-1][bends > 1e-3].tolist())


@pytest.mark.parametrize(
    ("fps", "rate"), [(5, 5), (15, 15), (24, 12), (29.97, 14.985), (50, 50 / 3), (60, 15), (250, 50 / 3)]
)
def test_about_fifteen_looks_a_second_at_any_rate(fps, rate):
    times = (np.arange(2400) / fps).round(3)  # As a Matroska file has them.
    steps = np.diff(times[pace.regular(Clip(Path(), 640, 360, times))])
    assert steps[:-1] == pytest.approx(1 / rate, abs=0.0011)


def test_a_walk_is_looked_at_in_every_other_frame_but_has_them_all(watch, tmp_path):
    puppets = walk(300, 330, 14)
    [track] = watch(shoot(tmp_path, puppets, fps=30)).tracks.values()
    assert_follows(track, puppets)
    assert looked_at(track) == set(range(2, 13, 2))
    assert np.isfinite(track.crops).all() and np.isfinite(track.hints).all()
    assert track.confidence[:, pairs("shoulder")].min() > 0.5


def test_a_fast_move_keeps_its_peak_between_two_looks(watch, tmp_path):
    tilts = [0] * 7 + [0.3, 0.6, 0.75, 0.35, 0, 0, 0]
    puppets = [Puppet(320, angle=tilt) for tilt in tilts]
    [track] = watch(shoot(tmp_path, puppets, fps=30)).tracks.values()
    x, y = np.subtract(*track.keypoints[9, pairs("shoulder", "ankle")].reshape(2, 2, 2).mean(axis=1))
    assert np.arctan2(x, -y) == pytest.approx(0.75, abs=0.08)
    assert looked_at(track) >= {7, 9, 11}


def test_people_who_cross_are_looked_at_in_every_frame(watch, tmp_path):
    behind, front = walk(450, 190, 40, tall=210, clothes=GREEN), walk(190, 450, 40)
    tracks = watch(shoot(tmp_path, behind, front, fps=30)).tracks
    assert_follows(tracks[1], front)
    assert_follows(tracks[2], behind, [*range(13), *range(27, 40)])
    assert looked_at(tracks[1]) >= set(range(15, 25))
    assert not looked_at(tracks[1]) & {1, 3, 35, 37}


def test_nothing_is_interpolated_across_a_cut(watch, tmp_path):
    puppets = walk(150, 160, 8) + walk(480, 470, 8)
    found = watch(shoot(tmp_path, puppets, fps=30))
    assert found.cuts == (8,)
    assert_follows(found.tracks[1], puppets)


def test_nothing_is_interpolated_across_a_swap_of_sides_or_an_absence(short_take):
    row = short_take.observations.tracks[1][0]

    def sighting(frame, order=slice(None)):
        return Sighting(frame, row.keypoints[order], row.confidence, row.hints, row.crops, row.crops, 0, 1)

    tracklet = Tracklet(np.arange(10) / 240, packed([sighting(0)]))
    tracklet.add(sighting(5, MIRROR), previous=sighting(0))
    tracklet.add(sighting(9), previous=None)
    assert tracklet.rows["frame"].tolist() == [0, 1, 2, 3, 4, 5, 9]
    left, right = row.keypoints[pairs("wrist")]
    wrists = tracklet.rows["keypoints"][:6, KEYPOINT["left_wrist"]]
    np.testing.assert_allclose(wrists, [left] * 3 + [right] * 3, atol=1e-3)
