import numpy as np
import pytest
from scipy.spatial.transform import Rotation, Slerp

from mocap_app.rotations import X, Y, about, between, from_quaternions, rotate, slerp, to_quaternions, two_bone_ik, unit


def test_between_handles_equal_and_opposite_directions():
    a = np.random.default_rng(0).normal(size=(30, 3))
    for b in (a, -a, a[::-1]):
        assert rotate(between(a, b), unit(a)) == pytest.approx(unit(b))


def test_slerp_agrees_with_scipy():
    rotations = Rotation.random(20, np.random.default_rng(0))
    quaternions, shares = to_quaternions(rotations.as_matrix()), np.linspace(0, 1, 19)
    expected = Slerp(range(20), rotations)(np.arange(19) + shares).as_matrix()
    assert from_quaternions(slerp(quaternions[:-1], quaternions[1:], shares)) == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("bend", [-0.2, 0.0, 1.5])
def test_a_limb_reaches_its_target_or_points_at_it_and_never_bends_backward(bend):
    rng = np.random.default_rng(0)
    base, turns = rng.normal(size=(200, 3)), Rotation.random(200, rng).as_matrix()
    thigh, shin = turns @ (-0.45 * Y), turns @ about(X, bend) @ (-0.4 * Y)
    directions, distances = unit(rng.normal(size=(200, 3))), rng.uniform(0.1, 1.2, (200, 1))
    upper, lower = two_bone_ik(base, base + thigh, base + thigh + shin, base + directions * distances, turns @ X)
    thigh, shin = rotate(upper, thigh), rotate(lower, shin)
    assert thigh + shin == pytest.approx(directions * np.minimum(distances, 0.85), abs=1e-6)
    assert np.vecdot(np.cross(thigh, shin), upper @ turns @ X).min() > -1e-9
