import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mocap_app import registry
from mocap_app.camera.model import Camera, Intrinsics
from mocap_app.lift import inputs, protocol
from mocap_app.lift.segments import points_of, segments_of
from mocap_app.lift.windows import lift, window_starts
from mocap_app.skeleton import MIRROR as MIRRORED_JOINTS
from tests.takes import SIZE, steady_times, walker

LENS = Intrinsics(*SIZE, 0.8 * max(SIZE))


def walking_points(count, fps=30.0, heading=np.pi / 2):
    return points_of(walker(steady_times(count, fps), heading=heading).track, LENS)


def lifted(points, model=None):
    return lift(model or registry.model("mott", "cpu").lifter, points, np.zeros(len(points)))


class Counting:
    def __init__(self):
        self.inner, self.windows = registry.model("mott", "cpu").lifter, 0
        self.window, self.centre = self.inner.window, False

    def __call__(self, points, frames):
        self.windows += len(points)
        return self.inner(points, frames)


@given(st.integers(1, 2000), st.sampled_from([2, 27, 81, 351]))
def test_windows_cover_every_frame(length, window):
    starts = window_starts(length, type("Model", (), {"window": window, "centre": False}))
    assert set(range(length)) <= {start + i for start in starts for i in range(window)}


@pytest.mark.parametrize("count", [1, 2, 80, 81, 82, 130])
def test_every_frame_of_any_length_gets_a_pose(count):
    result = lifted(walking_points(count))
    assert all(len(values) == count and np.isfinite(values).all() for values in vars(result).values())
    assert (result.hips[:, 2] > 2).all()


def test_there_are_no_seams_between_windows():
    # The walk repeats every 30 frames and windows start every 40, so a seam would be a frame unlike its repeats.
    jolts = np.linalg.norm(np.diff(lifted(walking_points(152, heading=np.pi)).positions, 2, axis=0), axis=-1).mean(1)
    repeats = jolts.reshape(5, 30)[1:]
    assert (repeats - np.median(repeats, axis=0)).max() < 0.002


def test_the_mirror_image_gets_the_mirrored_pose():
    points = walking_points(50, heading=1.0)
    straight, mirrored = lifted(points), lifted(inputs.mirror(points))
    np.testing.assert_allclose(mirrored.positions[:, MIRRORED_JOINTS] * [-1, 1, 1], straight.positions, atol=1e-4)
    np.testing.assert_allclose(mirrored.up * [-1, 1, 1], straight.up, atol=1e-4)
    np.testing.assert_allclose(mirrored.contacts[:, [2, 3, 0, 1]], straight.contacts, atol=1e-3)


def test_mirroring_outputs_twice_changes_nothing():
    rng = np.random.default_rng(0)
    outputs = rng.random((2, len(MIRRORED_JOINTS), protocol.JOINT_CHANNELS)), rng.random((2, protocol.BODY_CHANNELS))
    for twice, once in zip(protocol.mirror_outputs(*protocol.mirror_outputs(*outputs)), outputs, strict=True):
        np.testing.assert_array_equal(twice, once)


def test_an_edit_lifts_only_the_windows_that_it_touches():
    model, points = Counting(), walking_points(400, heading=np.pi)
    lifted(points, model)
    model.windows = 0
    points[5, 9, inputs.RAY] += 0.01
    lifted(points, model)
    assert model.windows == 2  # One window and its mirror image.


@pytest.mark.parametrize(("fps", "tolerance"), [(24, 0.002), (60, 0.002), (240, 0.002), (5, 0.02)])
def test_any_frame_rate_gives_the_same_points(fps, tolerance):
    times = steady_times(2 * fps + 1, fps)
    (segment,) = segments_of(1, walker(times).track, Camera.still(LENS, len(times)), times, ())
    assert len(segment.times) == 61
    assert abs(segment.points - walking_points(61))[..., inputs.RAY].mean() < tolerance
    assert (segment.age.max() > 0) == (fps < 24)


def test_short_gaps_are_bridged_and_long_gaps_and_cuts_are_not():
    times = steady_times(150)
    track = walker(times, [*range(30), *range(40, 70), *range(100, 150)]).track
    segments = segments_of(1, track, Camera.still(LENS, len(times)), times, (120,))
    assert [(segment.frames[0], segment.frames[-1]) for segment in segments] == [
        (0, 69),
        (100, 119),
        (120, 149),
    ]
