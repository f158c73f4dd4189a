"""Up and the lens from straight lines: in rooms that are known, and among lines that mean nothing."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mocap_app.camera import gravity
from mocap_app.camera.calibration import scene_zoom
from mocap_app.camera.model import Intrinsics
from mocap_app.camera.motion import focal_from_rotation
from mocap_app.camera.vanishing_points import LineFit, fit_lines
from mocap_app.kinematics.rotations import FLIP, X, Y, Z, about, aim, angle_between, unit

LENS = Intrinsics(1280, 720, 900.0)


def clutter(rng, count):
    starts = rng.uniform(0, (1280, 720), (count, 2))
    return np.hstack([starts, starts + unit(rng.normal(size=(count, 2))) * rng.uniform(30, 120, (count, 1))])


def room(rng, axes, focal, size=(1280, 720)):
    """Thirty edges along each of the world's axes and as many others again, as a camera with these axes sees them."""
    starts = np.c_[rng.uniform(-1, 1, (90, 2)) * 0.46 * size / focal, np.ones(90)] * rng.uniform(4, 8, (90, 1))
    ends = np.stack([starts, starts + 0.7 * axes.repeat(30, axis=0)], 1)
    pixels = ends[..., :2] / ends[..., 2:] * focal + np.divide(size, 2) + rng.normal(0, 0.4, (90, 2, 2))
    return np.vstack([pixels.reshape(-1, 4), clutter(rng, 90)])


def camera(heading, pitch, roll):
    return about(Y, heading) @ aim(-Z, -Y) @ about(X, pitch) @ about(Z, roll)


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.floats(0.3, 1.2), st.floats(-0.6, 0.3), st.floats(-3, 3), st.floats(650, 1300), st.integers(0, 99))
def test_a_room_gives_up_and_the_lens(heading, pitch, roll, focal, seed):
    rng, axes = np.random.default_rng(seed), camera(heading, pitch, roll)
    fit = fit_lines(room(rng, axes, focal), LENS, unit(axes[1] + rng.uniform(-0.08, 0.08, 3)), 0.25)
    assert np.degrees(angle_between(fit.up, axes[1])) < 1
    assert LENS.focal * np.exp(fit.zoom) == pytest.approx(focal, rel=0.05)


def test_a_mirrored_clip_has_up_mirrored():
    axes = camera(0.6, -0.3, 0.2)
    fit = fit_lines(room(np.random.default_rng(0), axes, 900), replace(LENS, mirrored=True), -Y, 0.25)
    assert np.degrees(angle_between(fit.up, axes[1] * FLIP)) < 1


@pytest.mark.parametrize("count", [1, 5, 40, 200])
def test_lines_that_lie_at_random_give_nothing(count):
    assert not any(fit_lines(clutter(np.random.default_rng(seed), count), LENS, -Y, 0.25) for seed in range(8))


def test_up_turns_with_a_moving_camera_and_is_forgotten_far_from_any_lines():
    times = np.arange(600) / 30
    truth = np.array([camera(0.05 * time, 0.2 * np.sin(time), 0.1) for time in times])
    up = gravity.scene_up({30: LineFit(truth[30, 1], 0.01, 0, 1)}, times, about(X, 0.1) @ truth, moved=True)
    np.testing.assert_allclose(up[:200], truth[:200, 1], atol=1e-9)
    assert not up[300:].any()


def test_only_a_lens_that_the_lines_are_sure_of_is_taken():
    vague, sure = LineFit(-Y, 0.01, 0.5, 0.2), LineFit(-Y, 0.01, np.log(1.2), 0.02)
    assert scene_zoom([vague]) == 1
    assert scene_zoom([vague, sure]) == pytest.approx(1.2)


@given(st.floats(-0.2, 0.1), st.floats(-0.02, 0.02), st.floats(-30, 30), st.floats(0.95, 1.05))
def test_rays_undo_opencvs_projection(k1, k2, shift, aspect):
    lens = replace(LENS, aspect=aspect, shift=(shift, -shift), distortion=(k1, k2, 0.001, 0.0))
    rays = np.random.default_rng(0).uniform(-0.4, 0.4, (3, 5, 2))
    points = np.dstack([rays, np.ones((3, 5))]).reshape(-1, 3)
    pixels = cv2.projectPoints(points, np.zeros(3), np.zeros(3), lens.matrix, np.array(lens.distortion))[0]
    np.testing.assert_allclose(lens.rays(pixels.reshape(3, 5, 2)), rays, atol=1e-4)


def homographies(axes, focal, shift=0.0):
    """Of a camera with these axes, which also travels sideways by `shift` of the ground's distance a frame."""
    matrix = replace(LENS, focal=focal).matrix
    steps = axes.mT @ np.concatenate([axes[:1], axes[:-1]]) + shift * np.outer(X, Y + 0.3 * Z)
    return matrix @ steps @ np.linalg.inv(matrix)


@pytest.mark.parametrize("focal", [500, 1500, 3000, 6000])
def test_a_pan_gives_the_lens(focal):
    times = np.arange(120) / 30
    axes = np.array([camera(400 / focal * time, -0.2, 0) for time in times])
    assert focal_from_rotation(homographies(axes, focal), times, LENS) == pytest.approx(focal, rel=0.05)


def test_a_camera_that_travels_or_barely_turns_gives_no_lens():
    times = np.arange(120) / 30
    axes = np.array([camera(0.001 * time, -0.2, 0) for time in times])
    assert focal_from_rotation(homographies(axes, 3000), times, LENS) is None
    assert focal_from_rotation(homographies(axes, 900, shift=0.01), times, LENS) is None
