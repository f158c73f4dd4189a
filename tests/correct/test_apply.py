from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mocap_app import pipeline
from mocap_app.correct.apply import correct
from mocap_app.edits import Discard, Drag, Merge, Rename, Split, SwapSides, Trim
from mocap_app.keypoints import KEYPOINT, KEYPOINTS, MIRROR
from tests.command import millimetres
from tests.takes import walking_take

WRIST = KEYPOINT["left_wrist"]
WALK = walking_take(90, people=2).observations
CLEAN = WALK.tracks[1].keypoints
SLIPS = ["offset", "noise", "stuck", "drift"]


def with_track(observations, **arrays):
    return replace(observations, tracks={1: replace(observations.tracks[1], **arrays)})


def slipped(observations, kind, start, point=WRIST):
    """Ten frames of one point go wrong by about a quarter of the body's height."""
    keypoints = observations.tracks[1].keypoints.copy()
    size = np.ptp(keypoints[start], axis=0).max() / 4
    keypoints[start : start + 10, point] += {
        "offset": size * np.array([0.8, -0.6]),
        "noise": np.random.default_rng(0).normal(0, 0.8 * size, (10, 2)),
        "stuck": keypoints[start - 1, point] + (size, 0) - keypoints[start : start + 10, point],
        "drift": size * np.sin(np.linspace(0, np.pi, 12))[1:-1, None] * (0.8, -0.6),
    }[kind]
    return with_track(observations, keypoints=keypoints)


def drags(keypoints, *frames, name="left_wrist", by=0):
    return [Drag(1, frame, name, *(keypoints[frame, KEYPOINT[name]] + by)) for frame in frames]


def frames_after(*edits):
    return {number: track.frames.tolist() for number, track in correct(WALK, edits).tracks.items()}


def test_a_drag_pins_its_point_and_fades_out():
    hinted = with_track(WALK, detector_3d=np.zeros_like(WALK.tracks[1].detector_3d))
    track = correct(hinted, drags(CLEAN, 40, by=10)).tracks[1]
    shift = (track.keypoints - CLEAN)[..., 0]
    assert np.argwhere(track.pinned).tolist() == [[40, WRIST]]
    assert (shift[40, WRIST], track.confidence[40, WRIST]) == (pytest.approx(10), 1)
    assert np.isnan(track.detector_3d[40, WRIST]).all()
    assert np.all(np.diff(shift[33:41, WRIST]) > 0)
    assert np.all(np.diff(shift[40:48, WRIST]) < 0)
    shift[30:50, WRIST] = 0
    assert not shift.any()


def test_between_two_drags_the_fix_holds():
    shift = correct(WALK, drags(CLEAN, 40, 49, by=10)).tracks[1].keypoints - CLEAN
    np.testing.assert_allclose(shift[40:50, WRIST], 10, rtol=0.3)


@pytest.mark.parametrize("frames", [(40, 49), (42, 47)])
@pytest.mark.parametrize("kind", SLIPS)
def test_two_drags_mend_a_slip(kind, frames):
    wrong = slipped(WALK, kind, 40)
    mended = correct(wrong, drags(CLEAN, *frames)).tracks[1].keypoints
    assert np.abs(mended - CLEAN).sum() < 0.2 * np.abs(wrong.tracks[1].keypoints - CLEAN).sum()


def test_one_drag_mends_a_slip_to_its_edges_and_no_further():
    mended = correct(slipped(WALK, "offset", 40), drags(CLEAN, 43)).tracks[1].keypoints
    assert np.flatnonzero((mended != CLEAN).any((1, 2))).tolist() == [40, 41, 42, 44, 45, 46, 47, 48, 49]
    assert np.abs(mended - CLEAN).max() < 2


def test_depth_hints_in_a_mended_slip_come_from_its_edges():
    detector_3d = np.ones_like(WALK.tracks[1].detector_3d)
    detector_3d[40:50, WRIST] = 99
    mended = correct(with_track(slipped(WALK, "offset", 40), detector_3d=detector_3d), drags(CLEAN, 43)).tracks[1]
    assert np.all(mended.detector_3d[~mended.pinned] == 1)


@pytest.mark.parametrize("name", ["left_wrist", "right_knee"])
def test_two_drags_bring_back_the_clean_motion(short_take, name):
    def error(kind, edits):
        wrong = replace(short_take, observations=slipped(short_take.observations, kind, 10, KEYPOINT[name]))
        positions = pipeline.revise(wrong, wrong.settings, edits).people[0].positions
        return millimetres(positions[10:20], short_take.people[0].positions[10:20])

    edits = drags(short_take.observations.tracks[1].keypoints, 10, 19, name=name)
    before, after = ([error(kind, each) for kind in SLIPS] for each in ((), edits))
    assert max(after) < 10
    assert sum(after) < sum(before)


def test_a_fix_stops_at_a_cut():
    shift = correct(replace(WALK, cuts=(42,)), drags(CLEAN, 40, by=10)).tracks[1].keypoints - CLEAN
    assert shift[41].any()
    assert not shift[42:].any()


def test_a_drag_in_a_gap_makes_a_frame_there():
    track = correct(WALK, [Discard(1, 40, 43), *drags(CLEAN, 41)]).tracks[1]
    assert track.frames[39:42].tolist() == [39, 41, 43]
    assert track.pinned[40, WRIST]
    assert np.abs(track.keypoints[40] - CLEAN[41]).max() < 5


def test_a_pin_follows_its_point_through_later_edits():
    edits = [*drags(CLEAN, 40, by=10), SwapSides(1, 30, 50), Split(1, 20, 3)]
    track = correct(WALK, edits).tracks[3]
    assert np.argwhere(track.pinned).tolist() == [[20, MIRROR[WRIST]]]
    np.testing.assert_allclose(track.keypoints[20, MIRROR[WRIST]], CLEAN[40, WRIST] + 10)


def test_swapping_sides():
    keypoints = correct(WALK, [SwapSides(1, 5, 8)]).tracks[1].keypoints
    assert np.array_equal(keypoints, [*CLEAN[:5], *CLEAN[5:8, MIRROR], *CLEAN[8:]])


def test_discarding_splitting_merging_and_trimming():
    whole = list(range(90))
    assert frames_after(Discard(1, 2, 90), Discard(2, 0, 90)) == {1: [0, 1]}
    assert frames_after(Split(1, 30, 3)) == {1: whole[:30], 2: whole, 3: whole[30:]}
    assert frames_after(Split(1, 30, 3), Merge(1, 3), Merge(1, 2)) == {1: whole}
    assert np.array_equal(correct(WALK, [Merge(1, 2)]).tracks[1].keypoints, CLEAN)
    assert frames_after(Trim(0, 2), Trim(5, 8), Rename(1, "A"), Discard(7, 0, 90)) == {1: [5, 6, 7], 2: [5, 6, 7]}


person, frame, pixel = st.integers(1, 3), st.integers(-2, 92), st.floats(-1000, 1000)
any_edit = st.one_of(
    st.builds(Drag, person, frame, st.sampled_from(KEYPOINTS[:2]), pixel, pixel),
    st.builds(SwapSides, person, frame, frame),
    st.builds(Discard, person, frame, frame),
    st.builds(Trim, frame, frame),
    st.builds(Merge, person, person),
    st.builds(Split, person, frame, person),
)


@given(st.lists(any_edit, max_size=12))
def test_any_edits_give_sound_tracks_and_leave_the_detections_alone(edits):
    before = CLEAN.copy()
    for track in correct(WALK, edits).tracks.values():
        assert {len(values) for values in vars(track).values()} == {len(track.frames)} != {0}
        assert np.all(np.diff(track.frames) > 0)
        assert np.isfinite(track.keypoints).all()
        assert np.all(track.confidence[track.pinned] == 1)
    assert np.array_equal(WALK.tracks[1].keypoints, before)
