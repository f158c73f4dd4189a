"""Whoever is exported alone stands on the floor, wherever the main person stood."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import mocap_app
from mocap_app.kinematics.rotations import Y
from mocap_app.settings import Settings
from mocap_app.skeleton import FEET
from mocap_app.solve.shown_floor import on_shown_floor
from tests.formats.helpers import csv_positions, in_joint_order, read_bvh, read_glb, write
from tests.takes import make_take, steady_times, walker

PARK = Path(__file__).parents[3] / "shared/data/real/wild/park_two_people.mp4"
TIMES = steady_times(60)
ON_THE_FLOOR = walker(TIMES, number=2)


def take_with(height, hidden=False, **details):
    """Person 2 walks at this height, or these heights (F, 1), above person 1's floor."""
    second = replace(ON_THE_FLOOR, root=ON_THE_FLOOR.root + height * Y)
    return make_take([walker(TIMES, hidden=hidden), second], TIMES, **details)


@pytest.mark.parametrize("height", [-1.9, 0.5, 0.0])
@pytest.mark.parametrize("hidden", [False, True])
def test_each_person_s_file_has_them_on_the_floor(tmp_path, height, hidden):
    take = take_with(height, hidden)
    for name, read in (("a.bvh", read_bvh), ("a.glb", read_glb)):
        found = in_joint_order(read(write(take, tmp_path / name)[-1])[0])
        assert found == pytest.approx(ON_THE_FLOOR.positions, abs=1e-4)


def test_the_table_keeps_people_in_one_world_whose_floor_is_the_first_shown_person_s(tmp_path):
    both, alone = take_with(-1.9), take_with(-1.9, hidden=True)
    assert csv_positions(*write(both, tmp_path / "a.csv"))[1::2] == pytest.approx(both.people[1].positions, abs=1e-4)
    assert csv_positions(*write(alone, tmp_path / "b.csv")) == pytest.approx(ON_THE_FLOOR.positions, abs=1e-4)
    seen = csv_positions(*write(both, tmp_path / "c.csv", space="camera"))[1::2]
    assert csv_positions(*write(alone, tmp_path / "d.csv", space="camera")) == pytest.approx(seen, abs=1e-4)


def test_each_shot_has_a_floor_of_its_own():
    take = take_with(np.repeat([[-1.9], [0.8]], 30, axis=0), hidden=True)
    take = on_shown_floor(replace(take, observations=replace(take.observations, cuts=(30,))))
    assert take.people[1].positions == pytest.approx(ON_THE_FLOOR.positions, abs=1e-4)
    assert on_shown_floor(take).people[1].root == pytest.approx(take.people[1].root)


def test_a_floor_that_the_user_raised_stays_raised():
    take = on_shown_floor(take_with(-1.9, hidden=True, settings=Settings(floor=0.3)))
    assert take.people[1].positions == pytest.approx(ON_THE_FLOOR.positions - 0.3 * Y, abs=1e-4)


@pytest.mark.skipif(not PARK.exists(), reason="the real footage is not beside the checkout")
def test_the_walker_below_a_roof_is_exported_on_the_floor(tmp_path):
    take = mocap_app.capture(PARK, end=5)
    assert take.people[1].positions[:, FEET, 1].max() < -1, "in the take, the floor is the roof"
    take.export(tmp_path / "park.mocap")
    alone = mocap_app.capture(tmp_path / "park.mocap", person=2)
    table = csv_positions(*alone.export(tmp_path / "alone.csv"))
    files = take.export(tmp_path / "both.bvh")[1], *alone.export(tmp_path / "alone.bvh")
    for positions in (table, *(in_joint_order(read_bvh(path)[0]) for path in files)):
        assert positions[:, FEET, 1].min(1) == pytest.approx(0.04, abs=0.06)
