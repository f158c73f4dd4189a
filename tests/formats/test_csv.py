from dataclasses import replace

import numpy as np
import pytest

from mocap_app.edits import Rename
from mocap_app.keypoints import KEYPOINT
from mocap_app.kinematics.angles import joint_angles
from mocap_app.skeleton import JOINT, JOINTS
from tests.formats.helpers import csv_positions, read_rows, write
from tests.takes import make_take, steady_times, walker, walking_take


def test_one_row_for_each_frame_and_person_present(tmp_path):
    times = steady_times(6, 25)
    take = make_take([walker(times, [1, 2, 5]), walker(times, [0, 2], number=2)], times)
    rows = read_rows(*write(take, tmp_path / "a.csv"))
    fixed = [
        "frame",
        "time",
        "person",
        *(f"{j}_{a}" for j in JOINTS for a in "xyz"),
        *(f"{j}_confidence" for j in JOINTS),
    ]
    assert list(rows[0])[: len(fixed)] == fixed
    assert [f"{row['frame']}:{row['person']}" for row in rows] == ["0:2", "1:1", "2:1", "2:2", "5:1"]
    assert float(rows[-1]["time"]) == 0.2
    assert csv_positions(tmp_path / "a.csv")[[1, 2, 4]] == pytest.approx(take.people[0].positions, abs=1e-5)


def test_contacts_and_filled_frames_are_marked(tmp_path):
    take = walking_take(30)
    person = replace(take.people[0], track=take.people[0].track[np.arange(30) != 7])
    rows = read_rows(*write(replace(take, people=(person,)), tmp_path / "a.csv"))
    assert [row["left_toe_contact"] == "1" for row in rows] == person.contacts[:, 1].tolist()
    assert [row["frame"] for row in rows if row["filled"] == "1"] == ["7"]


def test_camera_space_projects_onto_the_keypoints(tmp_path):
    take = walking_take(5)
    knee = csv_positions(*write(take, tmp_path / "a.csv", space="camera"))[:, JOINT["left_knee"]]
    pixels = take.camera.focal * knee[:, :2] / knee[:, 2:] + [320, 180]
    assert pixels == pytest.approx(take.people[0].track.keypoints[:, KEYPOINT["left_knee"]], abs=0.01)


@pytest.mark.parametrize("file", ["a.csv", "a.angles.csv"])
@pytest.mark.parametrize(
    ("name", "cell"),
    [
        ('Zoë, "Z"', 'Zoë, "Z"'),
        ("=1+1", "'=1+1"),
        ("\t @SUM(A1)", "'@SUM(A1)"),
        ("a;-2", "a;'-2"),
        ("a\r\n+b\ud800", "a +b"),
        ("100%s", "100%s"),
    ],
)
def test_names_stay_text(tmp_path, file, name, cell):
    times = steady_times(2)
    take = make_take([walker(times, name=name)], times, edits=[Rename(1, name)])
    assert [row["name"] for row in read_rows(*write(take, tmp_path / file))] == [cell, cell]


def test_angles_are_a_table_of_numbers(tmp_path):
    take = walking_take(10)
    table = np.genfromtxt(*write(take, tmp_path / "a.angles.csv"), delimiter=",", names=True)
    for name, values in joint_angles(take.people[0].rotations, take.people[0].positions).items():
        assert table[name] == pytest.approx(values, abs=0.006)


def test_doubt_follows_the_columns_that_were_there_before(tmp_path):
    take = walking_take(3)
    person = replace(take.people[0], doubt=np.array([0, 0.25, 1]), name="100% Kim")
    rows = read_rows(*write(replace(take, people=(person,), edits=(Rename(1, person.name),)), tmp_path / "a.csv"))
    assert [*rows[1].items()][-3:] == [("filled", "0"), ("name", "100% Kim"), ("doubt", "0.250")]
