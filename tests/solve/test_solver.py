"""The solver alone: a known motion goes in as a lifter would give it, with a lifter's errors."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mocap_app.camera.gravity import upright_rotations
from mocap_app.camera.model import Camera, Intrinsics
from mocap_app.camera.motion import has_moved
from mocap_app.edits import SetContact
from mocap_app.keypoints import KEYPOINTS
from mocap_app.kinematics.limbs import ARMS, LEGS
from mocap_app.kinematics.rotations import X, Y, Z, about, aim, angle_between
from mocap_app.lift.inputs import POINT_CHANNELS
from mocap_app.lift.segments import LiftedSegment
from mocap_app.lift.windows import Lifted
from mocap_app.settings import Settings
from mocap_app.skeleton import FEET, JOINTS, MIRROR, OFFSETS, REST, joint_positions
from mocap_app.solve.bones import fit_offsets, fit_orientations
from mocap_app.solve.filters import blur, denoise
from mocap_app.solve.heights import find_scales
from mocap_app.solve.shot import Shot, solve_shot
from tests.takes import random_person, steady_times, walker

LENS = Intrinsics(1280, 720, 900.0)
EYE = np.array([1.0, 2.2, 4.0])
TILTED = aim(np.array([0.0, -0.3, -1.0]), -Y) @ about(Z, 0.3)
ANKLES = [leg.end for leg in LEGS]


def seen(positions, orientations, contacts, eye=EYE, axes=TILTED, noise=0.01, number=1):
    """What a lifter would say, with jitter on every joint and a distance that wanders by a few per cent."""
    count, rng = len(positions), np.random.default_rng(0)
    axes, hips = np.broadcast_to(axes, (count, 3, 3)), positions[:, 0]

    def in_camera(vectors):
        return np.einsum("g...a,gab->g...b", vectors, axes)

    jitter = noise * blur(rng.standard_normal(positions.shape), 0.04)
    lifted = Lifted(
        positions=in_camera(positions - hips[:, None] + jitter),
        axes=in_camera(orientations.swapaxes(-1, -2)[..., :2, :] + 5 * jitter[:, :, None]),
        error=np.full((count, len(JOINTS)), 0.04),
        hips=in_camera(hips - eye) * (1 + 8 * noise * blur(rng.standard_normal((count, 1)), 0.2)),
        velocity=in_camera(np.gradient(hips, axis=0) * 30),
        up=in_camera(np.tile(Y, (count, 1))),
        contacts=contacts.astype(float),
        features=None,
    )
    return LiftedSegment(
        number,
        np.arange(count),
        steady_times(count),
        np.zeros((count, len(KEYPOINTS), POINT_CHANNELS)),
        None,
        np.zeros((count, 3)),
        True,
        lifted,
    )


def shot_of(segments, background=None):
    count = len(segments[0].times)
    background = np.tile(np.eye(3), (count, 1, 1)) if background is None else background
    camera = replace(Camera.still(LENS, count), moving=np.full(count, has_moved(background, LENS)))
    rotations = upright_rotations(camera, background, steady_times(count), [each.up_estimate for each in segments])
    camera.positions.flags.writeable = rotations.flags.writeable = False  # The solver may not change its camera.
    return Shot(0, steady_times(count), replace(camera, rotations=rotations), segments)


def solve(segment, background=None, overrides=(), **choices):
    offsets = fit_offsets([segment.lifted])
    (solved,), _ = solve_shot(shot_of([segment], background), {1: (offsets, 1.0)}, Settings(**choices), overrides)
    return joint_positions(offsets, solved.root, solved.orientations), solved


@pytest.fixture(scope="module")
def walk():
    person = walker(steady_times(120))
    return (*person.skeleton.forward_kinematics(person.root, person.rotations), person.contacts)


def standing(count):
    return np.tile(REST, (count, 1, 1)), np.tile(np.eye(3), (count, len(JOINTS), 1, 1)), np.ones((count, 4), bool)


def knee_bends(positions):
    thigh, shank = LEGS[0].bones(positions)
    return np.degrees(angle_between(thigh, shank))


def test_a_walk_before_a_tilted_rolled_camera_is_level_and_covers_its_ground(walk):
    positions, _ = solve(seen(*walk))
    travel, true_travel = positions[-1, 0] - positions[0, 0], walk[0][-1, 0] - walk[0][0, 0]
    assert np.linalg.norm(travel) == pytest.approx(np.linalg.norm(true_travel), rel=0.03)
    assert abs(positions[..., 1] - walk[0][..., 1]).mean() < 0.012


def test_planted_feet_neither_slide_nor_float_and_knees_do_not_pop(walk):
    positions, solved = solve(seen(*walk))
    held = solved.contacts[1:] & solved.contacts[:-1]
    assert held.mean() > 0.4
    assert np.linalg.norm(np.diff(positions[:, FEET], axis=0), axis=-1)[held].mean() < 0.0005
    assert abs(positions[:, FEET, 1] - REST[FEET, 1])[solved.contacts].mean() < 0.005
    assert abs(np.diff(knee_bends(positions), 2)).max() < abs(np.diff(knee_bends(walk[0]), 2)).max() + 2
    assert abs(knee_bends(positions) - knee_bends(walk[0])).mean() < 3.5


def test_someone_who_stands_still_is_still():
    positions, _ = solve(seen(*standing(90)))
    assert np.linalg.norm(np.diff(positions, axis=0), axis=-1).mean() < 0.001
    assert knee_bends(positions).max() < 8


def test_a_jump_rises_and_falls():
    positions, orientations, contacts = standing(90)
    rise = np.maximum(0.4 - 4.9 * (steady_times(90) - 1.5) ** 2, 0)
    positions, _ = solve(seen(positions + rise[:, None, None] * Y, orientations, contacts & (rise == 0)[:, None]))
    assert positions[45, ANKLES, 1] - positions[0, ANKLES, 1] == pytest.approx([0.4, 0.4], abs=0.03)
    assert positions[-1, ANKLES, 1] == pytest.approx(REST[ANKLES, 1], abs=0.01)


def test_a_foot_on_a_step_stays_up():
    _, orientations, contacts = standing(60)
    orientations[:, LEGS[0].base] = about(X, -1.0)
    positions = joint_positions(OFFSETS, REST[0], orientations)
    solved, _ = solve(seen(positions, orientations, contacts))
    assert solved[30, ANKLES, 1] == pytest.approx(positions[30, ANKLES, 1], abs=0.02)


def test_someone_who_jumps_down_just_before_the_end_lands_below_the_floor_on_straight_legs():
    positions, orientations, contacts = standing(240)
    positions[..., 1] -= np.clip(4.9 * ((np.arange(240) - 200).clip(0) / 30) ** 2, 0, 1.2)[:, None]
    contacts[200:215] = False
    solved, _ = solve(seen(positions, orientations, contacts))
    assert solved[-1, ANKLES, 1] - solved[0, ANKLES, 1] == pytest.approx([-1.2, -1.2], abs=0.1)
    assert knee_bends(solved)[205:].max() < 20


def test_contacts_carry_the_path_when_the_camera_pans_and_travels(walk):
    eye = walk[0][:, 0] * [0.8, 0, 0] + [0, 1.5, 4]
    axes = aim(walk[0][:, 0] - eye, -Y)
    background = LENS.matrix @ axes.swapaxes(1, 2) @ np.concatenate([axes[:1], axes[:-1]]) @ np.linalg.inv(LENS.matrix)
    assert has_moved(background, LENS)
    positions, _ = solve(seen(*walk, eye=eye, axes=axes), background)
    heading = about(Y, np.arctan2(axes[0, 0, 2], -axes[0, 2, 2]))  # A shot starts by looking along -Z.
    np.testing.assert_allclose(positions[-1, 0] - positions[0, 0], heading @ (walk[0][-1, 0] - walk[0][0, 0]), atol=0.1)
    assert abs(positions[..., 1] - walk[0][..., 1]).mean() < 0.015


def test_the_user_can_lift_a_foot_and_raise_the_floor(walk):
    segment = seen(*walk)
    assert not solve(segment, overrides=[SetContact(1, "left", 0, 40, False)])[1].contacts[:40, :2].any()
    np.testing.assert_allclose(solve(segment, floor=0.1)[0], solve(segment)[0] - 0.1 * Y, atol=1e-6)


def test_people_below_the_main_person_share_one_floor():
    segments = [seen(*standing(30), eye=EYE + drop * Y, number=n) for n, drop in enumerate((0, 1.5, 1.7), 1)]
    solved, _ = solve_shot(shot_of(segments), dict.fromkeys((1, 2, 3), (OFFSETS, 1.0)), Settings(), ())
    roof, first, second = (each.root[:, 1].mean() for each in solved)
    assert first - roof == pytest.approx(-1.5, abs=0.1)
    assert second == pytest.approx(first, abs=0.01)


def test_a_child_on_the_same_floor_comes_out_smaller():
    adult = seen(*standing(30))
    # A lifter takes everyone for an adult, so it has a child further away.
    child = seen(*standing(30), eye=(EYE - X) / 0.7, number=2)
    assert find_scales([shot_of([adult, child])], 1, 1.0) == {1: 1.0, 2: pytest.approx(0.7, abs=0.04)}


@settings(max_examples=25)
@given(st.integers(0, 2**31), st.integers(1, 12))
def test_whatever_the_lifter_says_bones_are_symmetric_and_hinges_bend_one_way(seed, count):
    person = random_person(range(count + 1), seed)
    segment = seen(*person.skeleton.forward_kinematics(person.root, person.rotations), person.contacts)
    offsets = fit_offsets([segment.lifted])
    np.testing.assert_allclose(offsets[MIRROR] * [-1, 1, 1], offsets)
    positions, solved = solve(segment)
    assert np.isfinite(positions).all()
    np.testing.assert_allclose(np.linalg.det(solved.orientations), 1, atol=1e-6)
    for limb in ARMS + LEGS:
        upper, lower = limb.bones(positions)
        bend = np.einsum("ga,gab->gb", np.cross(upper, lower), solved.orientations[:, limb.base])
        assert (bend @ limb.hinge > -1e-6).all()
        np.testing.assert_allclose(np.cross(bend, limb.hinge), 0, atol=1e-6)


def test_a_straight_limb_keeps_a_steady_twist():
    lifted = seen(*standing(60), noise=0.02).lifted
    orientations = fit_orientations(lifted.positions, lifted.axes, OFFSETS)
    for limb in ARMS + LEGS:
        assert np.degrees(angle_between(orientations[:, limb.base] @ limb.hinge, limb.hinge @ TILTED)).max() < 15


def test_smoothing_drops_jitter_and_keeps_a_punch():
    punch = 0.5 * np.exp(-(((steady_times(120) - 2) / 0.1) ** 2))[:, None] * X
    noisy = punch + np.random.default_rng(0).normal(0, 0.002, punch.shape)
    smooth = denoise(noisy, np.full(120, 0.04))
    assert np.diff(smooth[:40], 2, axis=0).std() < 0.1 * np.diff(noisy[:40], 2, axis=0).std()
    assert abs(np.diff(smooth, axis=0)).max() > 0.95 * abs(np.diff(punch, axis=0)).max()
    np.testing.assert_array_equal(denoise(noisy, np.zeros(120)), noisy)


def test_a_long_tracking_shot_keeps_its_distance_and_its_floor():
    person = walker(steady_times(3600))
    truth, orientations = person.skeleton.forward_kinematics(person.root, person.rotations)
    segment = seen(truth, orientations, person.contacts, eye=truth[:, 0] * X + [0, 1.5, 4])
    segment.lifted.up[:] = segment.lifted.up @ about(
        Z, 0.03
    )  # Taken at its word, this would be a climb of three metres.
    shake = np.eye(3) + 10 * np.outer(X, Z) * (-1) ** np.arange(3600)[:, None, None]
    positions, _ = solve(segment, shake)
    assert np.linalg.norm(positions[-1, 0] - positions[0, 0]) == pytest.approx(0.9 * 120, rel=0.03)
    assert abs(positions[..., 1] - truth[..., 1]).mean() < 0.03


def turning(axes, lens=LENS):
    """The background's homographies for a camera with these axes (N, 3, 3)."""
    return lens.matrix @ axes.mT @ np.concatenate([axes[:1], axes[:-1]]) @ np.linalg.inv(lens.matrix)


def travel(positions):
    return np.linalg.norm(positions[-1, 0] - positions[0, 0])


def test_a_skater_has_the_path_that_the_picture_shows():
    positions, orientations, contacts = standing(120)
    segment = seen(positions + np.outer(steady_times(120) - 2, 1.5 * X)[:, None], orientations, contacts)
    segment.lifted.velocity[:] = 0
    assert travel(solve(segment)[0]) == pytest.approx(6, rel=0.1)


def test_someone_on_a_treadmill_stays_there(walk):
    belt = np.outer(steady_times(120), 0.9 * X)[:, None]
    segment = seen(walk[0] - belt, *walk[1:], noise=0.002)
    segment.lifted.velocity[:] = seen(*walk).lifted.velocity
    assert travel(solve(segment)[0]) < 0.2


def test_a_pan_gives_a_runner_the_speed_that_the_lifter_missed(walk):
    fast = walk[0] + np.outer(steady_times(120), 3 * X)[:, None]
    axes = aim(fast[:, 0] - (eye := np.array([8, 2, 12.0])), -Y)
    segment = seen(fast, walk[1], np.zeros_like(walk[2]), eye=eye, axes=axes)
    segment.lifted.velocity[:] *= 0.4
    assert travel(solve(segment, turning(axes))[0]) == pytest.approx(travel(fast), rel=0.1)


def test_a_camera_that_is_carried_round_someone_does_not_move_them():
    eye = about(Y, np.linspace(0, 0.6, 300)) @ [0, 1.5, 4]
    axes = aim(Y - eye, -Y)
    assert travel(solve(seen(*standing(300), eye=eye, axes=axes), turning(axes))[0]) < 0.05


def test_feet_that_rest_in_the_picture_are_planted_though_the_lifter_is_unsure():
    positions, orientations, contacts = standing(90)
    assert solve(seen(positions, orientations, 0.3 * contacts, noise=0.003))[1].contacts.mean() > 0.8


def test_someone_who_falls_does_not_sink_through_the_floor():
    positions, orientations, contacts = standing(120)
    orientations = about(X, np.clip((steady_times(120) - 2) * 2, 0, 1.72))[:, None] @ orientations
    positions = joint_positions(OFFSETS, orientations[:, 0] @ REST[0], orientations)
    assert positions[-1, :, 1].min() < -0.2
    contacts[60:] = False
    assert solve(seen(positions, orientations, contacts))[0][..., 1].min() > -0.01


def test_a_high_jump_keeps_its_height_under_a_shaking_camera():
    positions, orientations, contacts = standing(120)
    rise = np.maximum(0.7 - 4.9 * (steady_times(120) - 2) ** 2, 0)
    axes = aim(Y - EYE, -Y) @ about(Y, 0.05 * np.sin(6 * steady_times(120)))
    segment = seen(positions + rise[:, None, None] * Y, orientations, contacts & (rise == 0)[:, None], axes=axes)
    assert np.ptp(solve(segment, turning(axes))[0][:, 0, 1]) == pytest.approx(0.7, abs=0.03)
