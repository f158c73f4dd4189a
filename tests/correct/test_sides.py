from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mocap_app.correct.sides import repair_sides
from mocap_app.keypoints import MIRROR, pairs
from tests.takes import steady_times, walker


def assert_untouched(track, times, cuts=()):
    np.testing.assert_array_equal(repair_sides(track, times, cuts).keypoints, track.keypoints)


@pytest.mark.parametrize(
    "part",
    [pairs("knee", "ankle", "heel", "big_toe"), pairs("elbow", "wrist", "index", "pinky"), list(range(len(MIRROR)))],
)
def test_a_brief_swap_of_sides_is_undone(part):
    times = steady_times(60)
    clean = walker(times, heading=0.3).track
    swapped = clean.keypoints.copy()
    swapped[20:23, part] = clean.keypoints[20:23][:, MIRROR[part]]
    np.testing.assert_array_equal(repair_sides(replace(clean, keypoints=swapped), times, ()).keypoints, clean.keypoints)


def test_a_front_that_is_slowly_taken_for_a_back_is_turned_round_again():
    times = steady_times(180, 60.0)
    clean = walker(times, heading=0.1).track
    wrong = np.interp(np.arange(180), [50, 53, 100, 103], [0, 1, 1, 0])[:, None, None]
    points = clean.keypoints + wrong * (clean.keypoints[:, MIRROR] - clean.keypoints)
    mended = repair_sides(replace(clean, keypoints=points), times, ())
    assert set(range(180)) - set(mended.frames) == {51, 52, 101, 102}
    np.testing.assert_allclose(mended.keypoints, clean.keypoints[mended.frames])


@pytest.mark.parametrize("fps", [5, 10, 30, 60])
def test_legs_that_pass_each_other_are_left_alone(fps):
    times = steady_times(3 * fps, fps)
    assert_untouched(walker(times).track, times)


@pytest.mark.parametrize("turns_a_second", [0.5, 1.0, 1.5])
def test_a_real_spin_is_left_alone(turns_a_second):
    times = steady_times(45)
    spin = [walker(times, [0], heading=2 * np.pi * turns_a_second * t).track.keypoints[0] for t in times]
    assert_untouched(replace(walker(times).track, keypoints=np.array(spin)), times)


def test_a_cut_to_the_view_from_behind_is_no_swap():
    times = steady_times(40)
    front = walker(times, heading=0.1).track
    points = np.concatenate([front.keypoints[:30], front.keypoints[30:, MIRROR]])
    assert_untouched(replace(front, keypoints=points), times, (30,))


def sprinter(times):
    """Side on, with legs that swing through each other 4.6 times a second."""
    track, swing = walker(times).track, 2 * np.pi * 2.3 * times
    points = np.tile(track.keypoints[:1], (len(times), 1, 1))
    for sign, knee, ankle in zip((1, -1), pairs("knee"), pairs("ankle"), strict=True):
        points[:, knee] = points[:, pairs("hip")].mean(1) + np.c_[sign * 30 * np.sin(swing), np.full(len(times), 35)]
        points[:, ankle] = points[:, knee] + np.c_[sign * 25 * np.sin(swing - 1), 30 - sign * 10 * np.cos(swing)]
    return replace(track, keypoints=points)


@given(st.integers(0, 99))
def test_a_sprinters_legs_are_told_apart_by_where_they_were_going(seed):
    rng, times, legs = np.random.default_rng(seed), steady_times(90), pairs("knee", "ankle", "heel", "big_toe")
    clean = sprinter(times)
    swapped, points = np.repeat(rng.random(30) < 0.25, 3), clean.keypoints.copy()
    points[np.ix_(swapped, legs)] = clean.keypoints[swapped][:, MIRROR[legs]]
    mended = repair_sides(replace(clean, keypoints=points), times, ())
    assert (mended.keypoints == clean.keypoints).all((1, 2)).mean() > 0.9
