"""The synthetic training motion does what it is named for, and the cameras and swaps that go with it."""

import numpy as np
import pytest

from mocap_app.keypoints import KEYPOINT, MIRROR, pairs
from mocap_app.kinematics.angles import joint_angles
from mocap_app.kinematics.rotations import Y, Z, aim
from mocap_app.lift.inputs import RATE
from mocap_app.progress import silent
from mocap_app.skeleton import FEET, JOINT, OFFSETS, local_rotations
from mocap_app.train.data import bodies, cameras, postures, running, variations
from mocap_app.train.data.corpus import Motion, build_corpus, bvh_files
from mocap_app.train.data.mixture import draw_motion
from mocap_app.train.data.posing import LEG_LENGTH, on_floor, pose
from mocap_app.train.samples.augmentation import swap_fast_legs

LENGTH = 81


def drawn(make, count=30):
    return [make(np.random.default_rng(seed), LENGTH) for seed in range(count)]


def joints(motion):
    return bodies.place(motion, OFFSETS)


def angles(motion):
    return joint_angles(local_rotations(motion.orientations), joints(motion))


def standing(**degrees):
    orientations = pose({name: np.full((LENGTH, 2), value) for name, value in degrees.items()}, LENGTH)
    return Motion(orientations, on_floor(orientations) / LEG_LENGTH, np.ones((LENGTH, 4)))


@pytest.mark.parametrize("length", [3, 27, 351])
def test_every_window_of_the_mixture_is_whole(motion, length):
    corpus, rng = build_corpus(bvh_files(motion), 0, silent), np.random.default_rng(length)
    makers = running.run, postures.floor_work, postures.crawl, postures.hang, postures.flip
    for window in [draw_motion(corpus, rng, length) for _ in range(60)] + [make(rng, length) for make in makers * 8]:
        assert (window.centre.shape, window.contacts.shape) == ((length, 3), (length, 4))
        assert np.isfinite(joints(window)).all()
        np.testing.assert_allclose(np.linalg.det(window.orientations), 1, atol=0.1)


def test_runs_reach_a_sprinters_pace_with_feet_that_grip():
    speeds, cadences = [], []
    for run in drawn(running.run):
        at, down = joints(run), run.contacts > 0
        velocity = np.gradient(at[..., 2], axis=0) * RATE
        ahead = at[:, JOINT["left_knee"], 2] > at[:, JOINT["right_knee"], 2]
        speeds.append(velocity[:, 0].mean())
        cadences.append(np.diff(ahead).sum() / LENGTH * RATE)
        assert abs(velocity[:, FEET][down].mean()) < 0.25 * speeds[-1]
        assert 0.05 < down[:, 1].mean() < 0.45
        assert speeds[-1] < 8 or angles(run)["left_knee_flexion"].max() > 100
    assert min(speeds) < 4 and max(speeds) > 9
    assert min(cadences) < 3.3 and 4.5 < max(cadences) < 5.7


def test_floor_work_lies_and_gets_up_on_the_floor():
    motions = drawn(postures.floor_work, 60)
    leans = np.array([angles(each)["trunk_lean"] for each in motions])
    assert (leans.min(1) > 70).mean() > 0.3
    assert ((leans.min(1) < 30) & (leans.max(1) > 70)).any()
    lowest = np.array([joints(each)[..., 1].min(1) for each in motions])
    assert lowest.min() > -0.03 and lowest.max() < 0.15


def test_a_crawl_moves_forward_on_all_fours():
    for crawl in drawn(postures.crawl, 5):
        assert angles(crawl)["trunk_lean"].min() > 55
        assert 0.2 < (crawl.centre[-1] - crawl.centre[0]) @ Z * LEG_LENGTH < 3


def test_hanging_hands_stay_put_and_feet_bear_no_weight():
    for hang in drawn(postures.hang, 10):
        hands = joints(hang)[:, [JOINT["left_wrist"], JOINT["right_wrist"]]].mean(1)
        assert np.ptp(hands, axis=0).max() < 0.1
        assert not hang.contacts.any()


def test_flips_turn_over_in_the_air():
    over = [flip for flip in drawn(postures.flip, 10) if angles(flip)["trunk_lean"].max() > 150]
    assert len(over) >= 5
    for flip in over:
        assert joints(flip)[angles(flip)["trunk_lean"].argmax(), :, 1].min() > 0.2


def test_shaking_covers_one_to_six_hertz():
    peaks = []
    for shaken in drawn(lambda rng, length: variations.shake(standing(), rng), 60):
        at = joints(shaken)
        spectrum = np.linalg.norm(np.fft.rfft(np.diff(at, axis=0), axis=0), axis=(1, 2))
        peaks.append(spectrum.argmax() * RATE / (LENGTH - 1))
    assert np.histogram(peaks, [1, 2, 3, 4, 5, 6.5])[0].all()


def test_the_head_looks_at_the_ceiling_the_chest_and_over_the_shoulder():
    seen = [angles(each) for each in drawn(lambda rng, length: variations.look_around(standing(), rng))]
    nod, turn = (np.array([each[name] for each in seen]) for name in ("neck_flexion", "neck_left_rotation"))
    assert nod.min() < -55 and nod.max() > 40
    assert turn.min() < -55 and turn.max() > 55


@pytest.mark.parametrize(("bend", "least", "most"), [(15, 0, 7), (90, 89, 90)])
def test_only_slightly_bent_knees_are_straightened_and_the_feet_stay_down(bend, least, most):
    before = standing(thigh=bend / 2, knee=bend, ankle=-bend / 2)
    after = variations.straighten_knees(before, np.random.default_rng(0))
    assert least <= angles(after)["left_knee_flexion"].mean() <= most
    np.testing.assert_allclose(joints(after)[:, FEET], joints(before)[:, FEET], atol=0.005)


def test_only_fast_legs_are_swapped():
    markers = np.zeros((len(KEYPOINT), 3))

    def swaps(motion, seed):
        truth = bodies.keypoints(joints(motion), motion.orientations, markers)[..., ::-1]  # From the side.
        points = truth.copy()
        swap_fast_legs(points, truth, np.random.default_rng(seed))
        swapped, ankles = (points != truth).any((1, 2)), pairs("ankle")
        np.testing.assert_array_equal(points[swapped][:, ankles], truth[swapped][:, MIRROR[ankles]])
        np.testing.assert_array_equal(points[:, pairs("hip", "wrist")], truth[:, pairs("hip", "wrist")])
        return np.diff(swapped).sum() / LENGTH * RATE

    assert max(swaps(run, seed) for seed, run in enumerate(drawn(running.run))) > 3
    assert not any(swaps(standing(), seed) for seed in range(10))


def test_a_pan_follows_a_runner_and_keeps_its_up():
    towards = np.linspace([-10, 0, 8], [10, 0, 8], LENGTH)
    axes = cameras.panned(aim(towards.mean(0), -Y), towards)
    seen = (towards[:, None] @ axes)[:, 0]
    assert abs(seen[:, 0] / seen[:, 2]).max() < 0.05
    np.testing.assert_allclose(axes[:, 1], np.tile(-Y, (LENGTH, 1)), atol=1e-9)
