import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from mocap_app.kinematics.interpolation import rotations_at
from mocap_app.kinematics.limbs import two_bone_ik
from mocap_app.kinematics.rotations import X, Y, about, between, rotate, unit


def test_between_handles_equal_and_opposite_directions():
    a = np.random.default_rng(0).normal(size=(30, 3))
    for b in (a, -a, a[::-1]):
        assert rotate(between(a, b), unit(a)) == pytest.approx(unit(b))


@pytest.mark.parametrize(("spline", "tolerance"), [(False, 1e-9), (True, 0.003)])
def test_a_steady_turn_is_interpolated_and_held_past_its_ends(spline, tolerance):
    def turns(times):
        return np.stack([about(X, 0.9 * times), about(Y, -0.4 * times)], 1)

    wanted = np.linspace(-1, 10, 40)
    found = rotations_at(wanted, np.arange(10), turns(np.arange(10)), spline)
    assert found == pytest.approx(turns(wanted.clip(0, 9)), abs=tolerance)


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
