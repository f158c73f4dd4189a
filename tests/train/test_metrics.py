import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from mocap_app.train import metrics
from mocap_app.train.datasets import mpi_inf_3dhp
from mocap_app.train.datasets.recording import PCK_JOINTS, Recording, Split
from mocap_app.train.datasets.scores import score

seeds = st.integers(0, 10_000)
few = settings(max_examples=25)


def poses(seed, frames=4):
    return np.random.default_rng(seed).normal(0, 0.3, (frames, 17, 3))


@given(seeds, st.floats(0.2, 5))
@few
def test_alignment_undoes_any_turn_move_and_scale(seed, scale):
    truth = poses(seed)
    moved = scale * truth @ Rotation.random(4, seed).as_matrix() + poses(seed + 1)[:, :1]
    assert metrics.errors(metrics.aligned(moved, truth), truth).max() < 1e-6


@given(seeds)
@few
def test_alignment_is_the_least_squares_fit_without_a_mirror(seed):
    truth = poses(seed)
    for guess in (poses(seed + 1), truth * [-1, 1, 1]):
        for fitted, own, true in zip(metrics.aligned(guess, truth), guess, truth, strict=True):
            own, middle = own - own.mean(0), true.mean(0)
            turned = Rotation.align_vectors(true - middle, own)[0].apply(own)
            scale = np.linalg.lstsq(turned.reshape(-1, 1), (true - middle).ravel())[0]
            np.testing.assert_allclose(fitted, scale * turned + middle, atol=1e-9)


@given(seeds, st.floats(0, 0.5))
@few
def test_velocity_ignores_a_steady_error_and_measures_drift(seed, step):
    truth = poses(seed)
    guess = truth + poses(seed + 1, 1) + step * np.arange(4)[:, None, None] * [0.6, 0.8, 0]
    np.testing.assert_allclose(metrics.velocity_errors(guess, truth), 1000 * step, atol=1e-6)


@given(st.lists(st.floats(0, 300), min_size=1, max_size=14), st.floats(0, 100))
@few
def test_pck_and_auc_fall_as_errors_grow(misses, more):
    misses = np.array(misses)
    assert 0 <= metrics.auc(misses + more) <= metrics.auc(misses) <= metrics.pck(misses) <= 100
    assert metrics.pck(misses + more) <= metrics.pck(misses)


def test_thresholds_are_strict():
    assert metrics.pck(np.array([149.9, 150])) == 50
    assert metrics.auc(np.zeros(1)) == pytest.approx(100 * 30 / 31)
    assert metrics.auc(np.array([145.0])) == pytest.approx(100 / 31)


def test_pck_counts_the_first_fourteen_of_3dhp():
    assert sorted(mpi_inf_3dhp.ORDER[joint] for joint in PCK_JOINTS) == list(range(14))


def missing_by(group, frames, metres, valid=None):
    """A recording, and poses that are elsewhere and have all joints but the root wrong by so much."""
    truth = poses(frames, frames)
    guess = truth + 3
    guess[:, 1:, 0] += np.reshape(metres, (-1, 1))
    valid = np.ones(frames, bool) if valid is None else np.array(valid, bool)
    return Recording(group, group, 50, None, None, None, truth, valid, ()), guess


@pytest.mark.parametrize(("pooled", "row", "mean"), [(False, "Average", (40 + 200) / 2), (True, "All frames", 72)])
def test_human36m_weighs_actions_alike_and_3dhp_frames(pooled, row, mean):
    recordings, guesses = zip(missing_by("A", 2, 0.01), missing_by("A", 6, 0.05), missing_by("B", 2, 0.2), strict=True)
    rows = score(Split("", recordings, pooled), guesses)
    assert rows["A"]["MPJPE"] == pytest.approx(40 * 16 / 17)
    assert rows[row]["MPJPE"] == pytest.approx(mean * 16 / 17)
    assert rows[row]["MPJVE"] == pytest.approx(0, abs=1e-9)
    assert (rows["A"]["PCK"], rows["B"]["PCK"], rows[row]["PCK"]) == (100, 0, 80 if pooled else 50)


def test_only_valid_frames_are_scored():
    recording, guess = missing_by("A", 4, [0.01, 0.03, 9, 0.02], [1, 1, 0, 1])
    row = score(Split("", [recording], True), [guess])["A"]
    assert (row["MPJPE"], row["MPJVE"]) == pytest.approx((20 * 16 / 17, 20 * 16 / 17))
