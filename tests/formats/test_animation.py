"""BVH and glTF: the written rotations, and their timing."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mocap_app.formats.presets import PRESETS
from mocap_app.kinematics.rotations import X, Y, Z, about
from mocap_app.skeleton import JOINTS
from tests.formats.helpers import in_joint_order, read_bvh, read_glb, write
from tests.takes import SPEED, make_person, make_take, random_person, steady_times, walker, walking_take


@pytest.mark.parametrize("preset", PRESETS)
@settings(max_examples=10, deadline=None, derandomize=True)
@given(seed=st.integers(0, 10**6), count=st.integers(1, 30), height=st.floats(0.8, 2.3), square=st.booleans())
def test_forward_kinematics_gives_back_the_positions(tmp_path_factory, preset, seed, count, height, square):
    person = random_person(range(count), seed, height=height)
    if square:  # Quarter turns, which sit exactly in the gimbal lock of some order.
        a, b, c = np.random.default_rng(seed).integers(4, size=(3, count, len(JOINTS))) * np.pi / 2
        person = replace(person, rotations=about(X, a) @ about(Y, b) @ about(Z, c))
    folder = tmp_path_factory.mktemp("poses")
    bvh, glb = write(make_take([person], steady_times(count)), folder / "a.bvh", folder / "a.glb", preset=preset)
    assert abs(in_joint_order(read_bvh(bvh)[0], preset) / PRESETS[preset].per_metre - person.positions).max() < 2e-5
    assert abs(in_joint_order(read_glb(glb)[0], preset) - person.positions).max() < 2e-5


@pytest.mark.parametrize("axes", [(X, X), (Y, Y), (Z, Z), (X, Y), (Z, X)])
def test_somersaults_and_spins_make_smooth_curves(tmp_path, axes):
    angles = np.radians(np.arange(400) * 2.0)
    turns = about(axes[0], angles) @ about(axes[1], 0.7 * angles)
    person = make_person(range(400), np.zeros((400, 3)), np.repeat(turns[:, None], len(JOINTS), 1))
    _, table, _ = read_bvh(*write(make_take([person], steady_times(400)), tmp_path / "a.bvh"))
    assert abs(np.diff(table, axis=0)).max() < 20


@pytest.mark.parametrize("fps", [5, 24000 / 1001, 25, 30000 / 1001, 30, 60, 240])
def test_rounded_timestamps_still_give_one_row_for_each_frame(tmp_path, fps):
    times = steady_times(300, fps).round(3)
    person = walker(times, range(40, 290))
    positions, _, step = read_bvh(*write(make_take([person], times), tmp_path / "a.bvh"))
    assert 1 / step == pytest.approx(fps, rel=1e-9)
    assert abs(in_joint_order(positions) - person.positions).max() < 2e-5


def test_a_variable_rate_is_resampled_by_time(tmp_path):
    times = steady_times(91)[np.r_[0:40, 40:70:3, 70:91]]
    positions, _, step = read_bvh(*write(make_take([walker(times)], times), tmp_path / "a.bvh"))
    assert 1 / step == pytest.approx(30)
    assert positions["hips"][:, 0] == pytest.approx(SPEED * steady_times(91) - 1, abs=1e-4)


@pytest.mark.parametrize("fps", [24, 120])
def test_another_rate_keeps_the_motion_and_its_length(tmp_path, fps):
    positions, _, step = read_bvh(*write(walking_take(121, fps=60), tmp_path / "a.bvh", fps=fps))
    assert 1 / step == pytest.approx(fps)
    assert abs(in_joint_order(positions) - walker(steady_times(2 * fps + 1, fps)).positions).max() < 0.005


def test_gaps_and_late_entries_keep_everyone_in_time(tmp_path):
    times = steady_times(90)
    first, second = walker(times, [*range(10, 20), *range(70, 90)]), walker(times, range(30, 50), number=2)
    paths = write(make_take([first, second], times), tmp_path / "a.bvh")
    assert [path.name for path in paths] == ["a.bvh", "a.p2.bvh"]
    for person, path in zip((first, second), paths, strict=True):
        found = in_joint_order(read_bvh(path)[0])
        assert len(found) == person.frames[-1] - 9
        assert abs(found[person.frames - 10] - person.positions).max() < 2e-5
    assert (found[:20] == found[20]).all()


def test_no_row_blends_across_a_cut(tmp_path):
    take = walking_take(20)
    person = replace(take.people[0], root=np.repeat([Y, Y + 5 * X], 10, axis=0))
    take = replace(take, people=(person,), observations=replace(take.observations, cuts=(10,)))
    positions, _, _ = read_bvh(*write(take, tmp_path / "a.bvh", fps=100))
    assert set(positions["hips"][:, 0]) == {0, 5}


def test_in_place_keeps_the_height_and_drops_the_travel(tmp_path):
    take = walking_take(30)
    positions, _, _ = read_bvh(*write(take, tmp_path / "a.bvh", in_place=True))
    assert positions["hips"] == pytest.approx(take.people[0].root * Y, abs=1e-5)


def test_unreals_root_bone_travels_on_the_floor(tmp_path):
    take = walking_take(30)
    positions, _ = read_glb(*write(take, tmp_path / "a.glb", preset="unreal"))
    assert positions["root"] == pytest.approx(take.people[0].root * [1, 0, 1], abs=1e-5)
