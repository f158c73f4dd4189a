"""OpenSim's Scale and Inverse Kinematics tools, run on the TRC export with its own setup files."""

import importlib.util
import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from mocap_app.kinematics.angles import joint_angles
from mocap_app.kinematics.mannequin import rest_pose
from mocap_app.kinematics.rotations import X, Y, Z, about
from mocap_app.skeleton import JOINT, JOINTS
from tests.formats.helpers import CONSUMERS, write
from tests.takes import make_take, steady_times, walker

TIMES = steady_times(24, 10)
needs_opensim = pytest.mark.skipif(not importlib.util.find_spec("opensim"), reason="OpenSim is not installed")


def bent(person, **turns):
    rotations = person.rotations.copy()
    for joint, turn in turns.items():
        rotations[:, JOINT[joint]] = rotations[:, JOINT[joint]] @ turn
    return replace(person, rotations=rotations)


def long_legged(person):
    offsets = person.offsets.copy()
    offsets[[JOINT["left_knee"], JOINT["right_knee"]]] *= 1.15
    return replace(person, offsets=offsets)


_LEAVING = walker(TIMES, [*range(3, 10), *range(16, 24)], number=2, heading=2.8, height=1.3)
_TURNING = bent(walker(TIMES, number=4), hips=about(Y, 2 * TIMES))
_STILL = walker(TIMES[:1])
PEOPLE = {
    "a wälk & more.trc": long_legged(walker(TIMES, heading=0)),
    # Back to the camera and far off, both beyond the model's ranges, and with a late entry and a gap.
    "a wälk & more.p2.trc": replace(_LEAVING, root=_LEAVING.root + 8 * X),
    "a wälk & more.p3.trc": bent(
        walker(TIMES, number=3), hips=about(X, 0.3), left_hip=about(Y, -0.3), right_ankle=about(Y, -0.5)
    ),
    # Further round and further along than the model can go at all.
    "a wälk & more.p4.trc": replace(_TURNING, root=_TURNING.root * [8, 1, 1]),
    "photo.trc": replace(_STILL, root=_STILL.root - 3 * Y),
}


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    folder, (*moving, still) = tmp_path_factory.mktemp("opensim"), PEOPLE.values()
    write(make_take(moving, TIMES), folder / "a wälk & more.trc")
    write(make_take([still], TIMES[:1]), folder / "photo.trc")
    subprocess.run([sys.executable, CONSUMERS / "fit_in_opensim.py", *PEOPLE], cwd=folder, check=True)
    return json.loads((folder / "found.json").read_text())


@needs_opensim
@pytest.mark.parametrize("name", PEOPLE)
def test_the_scaled_model_has_the_person_s_bones(fitted, name):
    model, person = fitted[name]["rest"], rest_pose(PEOPLE[name].skeleton)
    joints = {"LHJC": "left_hip", "RHJC": "right_hip", "LKJC": "left_knee", "LAJC": "left_ankle"}
    joints |= {"LSJC": "left_shoulder", "RSJC": "right_shoulder", "REJC": "right_elbow"}
    for a, b in map(str.split, ("LHJC RHJC", "LHJC LKJC", "LKJC LAJC", "LHJC LSJC", "LSJC RSJC", "RSJC REJC")):
        length = np.linalg.norm(person[JOINT[joints[a]]] - person[JOINT[joints[b]]])
        assert np.linalg.norm(np.subtract(model[a], model[b])) == pytest.approx(length, abs=0.005)


@needs_opensim
@pytest.mark.parametrize("name", PEOPLE)
def test_inverse_kinematics_finds_the_person_s_angles(fitted, name):
    found, person = fitted[name], PEOPLE[name]
    assert found["time"] == pytest.approx(TIMES[person.frames[0] : person.frames[-1] + 1])
    assert max(found["marker_error_RMS"]) < 0.015 and max(found["marker_error_max"]) < 0.04
    rows, ours = person.frames - person.frames[0], joint_angles(person.rotations, person.positions)
    names = {"hip_flexion": "hip_flexion", "knee_angle": "knee_flexion", "ankle_angle": "ankle_dorsiflexion"}
    names |= {"hip_rotation": "hip_internal_rotation", "elbow_flex": "elbow_flexion"}
    for coordinate, angle in names.items():
        for side in ("left", "right"):
            assert np.take(found[f"{coordinate}_{side[0]}"], rows) == pytest.approx(ours[f"{side}_{angle}"], abs=5)
    forward = person.rotations[:, 0] @ Z
    assert np.take(found["pelvis_tilt"], rows) == pytest.approx(np.degrees(np.arcsin(forward[:, 1])), abs=3)


def test_the_model_s_joint_centres_are_the_skeleton_s_for_someone_who_faces_forward(tmp_path):
    files = write(make_take([walker(TIMES, heading=0)], TIMES), tmp_path / "a.trc")
    assert [path.name for path in files] == ["a.trc", "a.trc.ik.xml", "a.trc.scale.xml"]
    names = files[0].read_text().splitlines()[3].split()[2:]
    assert names[: len(JOINTS)] == list(JOINTS)
    markers = dict(zip(names, np.split(np.loadtxt(files[0], skiprows=6)[:, 2:], len(names), 1), strict=True))
    for side in ("left", "right"):
        for joint in ("hip", "knee", "ankle", "shoulder", "elbow"):
            np.testing.assert_array_equal(markers[f"{side[0]}{joint[0]}JC".upper()], markers[f"{side}_{joint}"])
