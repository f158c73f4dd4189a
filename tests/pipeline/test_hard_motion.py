"""Fast, shaken and falling people on real footage: the 3D follows the picture."""

import numpy as np
import pytest

import mocap_app
from mocap_app.kinematics.angles import joint_angles
from mocap_app.skeleton import FEET, JOINT, REST
from tests.shared_inputs import shared_input

TOES = [JOINT["left_toe"], JOINT["right_toe"]]


def wild(name, **settings):
    return mocap_app.capture(shared_input(f"../real/wild/{name}.mp4"), **settings)


@pytest.fixture(scope="module")
def sprint():
    return wild("sprint_pan")


def test_a_sprinters_legs_alternate(sprint):
    side_on = sprint.people[0].during(range(345, 386))
    angles = joint_angles(side_on.rotations, side_on.positions)
    lead = angles["left_hip_flexion"] - angles["right_hip_flexion"]
    crossings = sprint.times[side_on.frames[1:][np.diff(lead > 0)]]
    assert 4 <= 1 / np.diff(crossings).mean() <= 5
    assert lead.min() < -50 and lead.max() > 50
    assert max(angles["left_knee_flexion"].max(), angles["right_knee_flexion"].max()) > 100


def test_a_race_under_a_pan_covers_its_ground(sprint):
    runner, side_on = sprint.people[0], sprint.people[0].during(range(345, 386))
    assert np.linalg.norm(np.diff(runner.root[::15, ::2], axis=0), axis=1).sum() > 70
    assert 8 < np.linalg.norm(side_on.root[-1] - side_on.root[0]) / np.ptp(sprint.times[side_on.frames]) < 13
    lowest = runner.positions[:, FEET, 1].min(1)
    assert max(lowest[start : start + 15].min() for start in range(0, len(lowest) - 15, 15)) < 0.1


def test_a_fast_swing_keeps_its_size():
    person = mocap_app.capture(shared_input("swing_3Hz.json"), size=(1280, 720)).people[0]
    assert np.ptp(person.positions[:, JOINT["right_wrist"], 0]) == pytest.approx(0.5, abs=0.05)


def test_planted_toes_stay_down_while_the_camera_shakes():
    assert np.ptp(wild("shaky_squat").people[0].positions[:, TOES, 1]) < 0.02


def test_someone_who_faints_stands_on_the_floor_before():
    standing = wild("faints").people[0].during(range(25))
    assert standing.positions[:, TOES, 1] == pytest.approx(REST[TOES[0], 1], abs=0.02)
