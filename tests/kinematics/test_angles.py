import numpy as np
import pytest

from mocap_app.kinematics.angles import joint_angles
from mocap_app.kinematics.rotations import X, Y, Z, about
from mocap_app.skeleton import JOINT, JOINTS, MIRROR
from tests.takes import make_person, steady_times, walker

FORWARD, UP, LEFT = Z, Y, X
MIRRORED = np.diag([-1, 1, 1])


def all_angles(person):
    return joint_angles(person.rotations, person.positions)


def standing(joint="hips", start=UP, towards=FORWARD, degrees=0):
    """Arms hanging; then everything from `joint` on is turned so that the direction `start` moves `towards` another."""
    rotations = np.tile(np.eye(3), (1, len(JOINTS), 1, 1))
    hanging = rotations[0, JOINT["left_shoulder"]] = about(Z, -np.pi / 2)
    rotations[0, JOINT["right_shoulder"]] = hanging.T
    above = hanging if joint in ("left_elbow", "left_wrist") else np.eye(3)
    turn = about(np.cross(start, towards), np.radians(degrees))
    rotations[0, JOINT[joint]] = above.T @ turn @ above @ rotations[0, JOINT[joint]]
    return rotations


def angles_of(rotations):
    return {name: value for name, (value,) in all_angles(make_person([0], np.zeros((1, 3)), rotations)).items()}


def test_all_are_zero_when_standing():
    assert max(map(abs, angles_of(standing()).values())) < 1e-6


@pytest.mark.parametrize(
    ("name", "joint", "start", "towards", "degrees"),
    [
        ("trunk_lean", "hips", UP, FORWARD, 100),
        ("spine_flexion", "chest", UP, FORWARD, 40),
        ("spine_right_bend", "spine", UP, -LEFT, 30),
        ("spine_left_rotation", "upper_chest", FORWARD, LEFT, 30),
        ("neck_flexion", "neck", UP, FORWARD, -30),
        ("neck_right_bend", "head", UP, -LEFT, 30),
        ("neck_left_rotation", "head", FORWARD, LEFT, 70),
        ("left_hip_flexion", "left_hip", -UP, FORWARD, 130),
        ("left_hip_abduction", "left_hip", -UP, LEFT, 40),
        ("left_hip_internal_rotation", "left_hip", FORWARD, -LEFT, 30),
        ("left_knee_flexion", "left_knee", -UP, -FORWARD, 150),
        ("left_ankle_dorsiflexion", "left_ankle", FORWARD, UP, 20),
        ("left_ankle_inversion", "left_ankle", -UP, -LEFT, 20),
        ("left_shoulder_elevation", "left_shoulder", -UP, LEFT, 180),
        ("left_shoulder_flexion", "left_shoulder", -UP, FORWARD, 170),
        ("left_shoulder_abduction", "left_shoulder", -UP, LEFT, 120),
        ("left_shoulder_internal_rotation", "left_shoulder", FORWARD, -LEFT, 60),
        ("left_elbow_flexion", "left_elbow", -UP, FORWARD, 140),
        ("left_forearm_pronation", "left_wrist", FORWARD, -LEFT, 80),
        ("left_wrist_flexion", "left_wrist", -UP, -LEFT, 60),
        ("left_wrist_radial_deviation", "left_wrist", -UP, FORWARD, 20),
    ],
)
def test_each_has_the_sign_of_its_name_on_both_sides(name, joint, start, towards, degrees):
    rotations = standing(joint, start, towards, degrees)
    angles = angles_of(rotations)
    assert angles[name] == pytest.approx(degrees)
    if name.startswith("left_"):
        assert angles_of(MIRRORED @ rotations[:, MIRROR] @ MIRRORED)[f"right_{name[5:]}"] == pytest.approx(degrees)
    if not name.endswith("elevation"):
        moved = {other for other, value in angles.items() if abs(value) > 1e-6}
        assert moved - {"trunk_lean", "left_shoulder_elevation"} <= {name}


def test_the_direction_of_travel_changes_nothing():
    one, other = (all_angles(walker(steady_times(30), heading=heading)) for heading in (0, 2.5))
    for name in one:
        assert one[name] == pytest.approx(other[name], abs=1e-6)
