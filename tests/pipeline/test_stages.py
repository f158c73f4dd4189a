"""The bundled lifter and the solver together, on the exact keypoints of a walk."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mocap_app import keypoints
from mocap_app.edits import Discard, Hide, Rename, Trim
from mocap_app.kinematics.rotations import Y, about, angle_between
from mocap_app.pipeline.stages import reconstruct
from mocap_app.settings import Settings, focal_pixels
from mocap_app.skeleton import JOINT, STATURE
from tests.camera.test_calibration import room
from tests.takes import SIZE, make_take, steady_times, walker, walking_take

TRUE_LENS = Settings(model="mott", focal=0.8 * max(SIZE) * np.hypot(36, 24) / np.hypot(*SIZE))


@pytest.fixture(scope="module")
def truth():
    return walking_take(90)


@pytest.fixture(scope="module")
def take(truth):
    return reconstruct(truth.observations, TRUE_LENS)


def with_track(observations, **changes):
    return replace(observations, tracks={1: replace(observations.tracks[1], **changes)})


def test_a_walk_covers_its_ground_on_the_floor(truth, take):
    ours, true = take.people[0].positions, truth.people[0].positions
    assert ours[-1, 0, 0] - ours[0, 0, 0] == pytest.approx(true[-1, 0, 0] - true[0, 0, 0], rel=0.1)
    assert abs(ours[..., 1] - true[..., 1]).mean() < 0.05
    assert (take.people[0].contacts == truth.people[0].contacts).mean() > 0.8


def test_height_scales_everything_and_assumptions_are_stated(truth, take):
    tall = reconstruct(truth.observations, replace(TRUE_LENS, height=1.1 * STATURE))
    np.testing.assert_allclose(tall.people[0].offsets, 1.1 * take.people[0].offsets)
    assert np.ptp(tall.people[0].root[:, 0]) == pytest.approx(1.1 * np.ptp(take.people[0].root[:, 0]), rel=0.01)
    assert tall.notes == ()
    assert "1.72 m" in take.notes[0]


def test_a_mirrored_clip_gives_the_motion_of_the_true_one(truth, take):
    track = truth.observations.tracks[1]
    selfie = with_track(truth.observations, keypoints=track.keypoints[:, keypoints.MIRROR] * [-1, 1] + [SIZE[0], 0])
    mirrored = reconstruct(selfie, replace(TRUE_LENS, mirrored=True))
    np.testing.assert_allclose(mirrored.people[0].positions, take.people[0].positions, atol=1e-3)


def test_slow_motion_gives_the_motion_at_its_real_speed(take):
    filmed = walking_take(357, 120.0).observations
    saved = replace(filmed, clip=replace(filmed.clip, times=steady_times(357, 30.0)))
    slow = reconstruct(saved, replace(TRUE_LENS, capture_fps=120))
    np.testing.assert_allclose(slow.times[::4], take.times)
    assert np.linalg.norm(slow.people[0].positions[::4] - take.people[0].positions, axis=-1).mean() < 0.015


@pytest.mark.parametrize(("count", "fps"), [(1, 30.0), (2, 30.0), (3, 240.0), (15, 5.0)])
def test_the_shortest_and_slowest_clips_get_a_standing_pose_in_every_frame(count, fps):
    (person,) = reconstruct(walking_take(count, fps).observations, TRUE_LENS).people
    assert person.frames.tolist() == list(range(count))
    assert (abs(person.positions[:, JOINT["head"], 1] - 1.5) < 0.2).all()


def test_a_short_gap_is_filled_and_marked_and_a_long_one_stays(truth):
    (person,) = reconstruct(truth.observations, TRUE_LENS, (Discard(1, 10, 16), Discard(1, 40, 70))).people
    assert person.frames.tolist() == [*range(40), *range(70, 90)]
    assert person.frames[person.filled].tolist() == list(range(10, 16))
    assert not person.confidence[person.filled].any()
    assert person.confidence[~person.filled].all()


def test_legs_out_of_the_picture_are_marked_unseen_and_stay_under_the_body():
    times = steady_times(60)
    observations = make_take([walker(times, heading=0.0)], times).observations
    confidence = observations.tracks[1].confidence.copy()
    confidence[:, keypoints.pairs("knee", "ankle", "heel", "big_toe")] = 0
    (person,) = reconstruct(with_track(observations, confidence=confidence), TRUE_LENS).people
    assert not person.confidence[:, JOINT["left_ankle"]].any()
    assert (person.positions[:, 0, 1] - person.positions[:, JOINT["left_ankle"], 1] > 0.65).all()


def test_each_shot_is_solved_apart(truth):
    take = reconstruct(replace(truth.observations, cuts=(45,)), TRUE_LENS)
    assert abs(take.people[0].root[[0, 45]][:, ::2]).max() < 0.2
    assert any("2 shots" in note for note in take.notes)


def test_names_hiding_and_trimming_everyone_away(truth):
    (person,) = reconstruct(truth.observations, TRUE_LENS, (Rename(1, "Ada"), Hide(1, True))).people
    assert (person.name, person.hidden) == ("Ada", True)
    assert reconstruct(truth.observations, TRUE_LENS, (Trim(0, 0),)).people == ()


def test_an_empty_take_does_not_blame_the_detector(truth):
    def blames(*edits):
        notes = reconstruct(truth.observations, Settings(model="app", detector="another"), edits).notes
        return any("feature maps" in note for note in notes)

    assert blames(Trim(0, 10))
    assert not blames(Trim(0, 0))


@settings(max_examples=20)
@given(st.integers(0, 2**31), st.integers(1, 40), st.sampled_from([2.0, 5.0, 29.97, 240.0]), st.booleans())
def test_any_keypoints_however_wild_give_a_finite_take(seed, count, fps, shaky):
    rng = np.random.default_rng(seed)
    times = np.cumsum(np.r_[0, rng.uniform(0.5, 1.5, count - 1)]) / fps
    observations = make_take([walker(times), walker(times, number=2)], times).observations
    tracks = {}
    for number, track in observations.tracks.items():
        points = track.keypoints * rng.choice([0, 1, 1, 30]) + rng.normal(
            0, rng.choice([0, 5, 500]), track.keypoints.shape
        )
        confidence = track.confidence * (rng.random(track.confidence.shape) < rng.choice([0.1, 0.6, 1]))
        keep = (rng.random(count) < rng.choice([0.2, 1])) | (np.arange(count) == count // 2)
        tracks[number] = replace(track, keypoints=points, confidence=confidence)[keep]
    background = observations.background + shaky * rng.normal(0, 3, (count, 3, 3)) * [[0, 0, 1], [0, 0, 1], [0, 0, 0]]
    cuts = tuple(np.flatnonzero(rng.random(count - 1) < 0.05) + 1)
    take = reconstruct(replace(observations, tracks=tracks, cuts=cuts, background=background), TRUE_LENS)
    assert np.isfinite(take.camera.positions).all() and len(take.camera.rotations) == count
    for person in take.people:
        assert np.isfinite(person.positions).all() and (np.diff(person.frames) > 0).all()


def test_the_scene_s_lines_give_the_lens_and_the_vertical(truth):
    axes = truth.camera.rotations[0]
    edges = room(np.random.default_rng(0), about(Y, 0.6) @ axes, truth.camera.focal, SIZE)
    seen = replace(truth.observations, lines=np.insert(edges, 0, 0, axis=1))
    lined = reconstruct(seen, Settings(model="mott"))
    assert lined.camera.focal == pytest.approx(truth.camera.focal, rel=0.03)
    assert "straight lines suggest" in lined.notes[1]
    assert np.degrees(angle_between(lined.camera.rotations[0, 1], axes[1])) < 1
    assert reconstruct(seen, replace(TRUE_LENS, focal=50)).camera.focal == focal_pixels(50, *SIZE)
