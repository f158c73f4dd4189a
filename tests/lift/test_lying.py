"""A horizontal body is a lying one, unless it walks up the picture."""

from dataclasses import replace

import numpy as np
import pytest

import mocap_app
from mocap_app import registry
from mocap_app.camera.model import Camera
from mocap_app.kinematics.angles import joint_angles
from mocap_app.kinematics.rotations import angle_between
from mocap_app.lift.segments import lift_clip
from mocap_app.skeleton import JOINT
from tests.lift.test_windows import LENS
from tests.shared_inputs import shared_input
from tests.takes import SIZE, make_take, steady_times, walker


@pytest.mark.parametrize("clip", ["lies_on_bed", "rolls_off_bed"])
def test_someone_on_a_bed_is_exported_lying(clip):
    person = mocap_app.capture(shared_input(f"../real/wild/{clip}.mp4")).people[0]
    assert np.median(joint_angles(person.rotations, person.positions)["trunk_lean"]) > 75


@pytest.mark.parametrize(
    ("roll", "walks", "lying"),
    [(0, False, False), (30, False, False), (90, False, True), (-90, False, True), (90, True, False)],
)
def test_only_a_horizontal_body_that_stays_put_is_lying(roll, walks, lying):
    times = steady_times(60)
    seen = make_take([walker(times)], times).observations
    pixels = seen.tracks[1].keypoints[np.arange(60) if walks else np.full(60, 30)]
    cos, sin, middle = np.cos(np.radians(roll)), np.sin(np.radians(roll)), np.array(SIZE) / 2
    track = replace(seen.tracks[1], keypoints=(pixels - middle) @ [[cos, sin], [-sin, cos]] + middle)
    lifter = registry.model("mott", "cpu").lifter
    (segment,) = lift_clip(replace(seen, tracks={1: track}), times, Camera.still(LENS, 60), lifter).segments
    lean = np.degrees(angle_between(segment.lifted.positions[:, JOINT["neck"]], segment.lifted.up)).mean()
    assert lean > 70 if lying else lean < 25
