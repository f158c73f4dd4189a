import numpy as np
import pytest

from mocap_app.kinematics import mannequin
from mocap_app.kinematics.rotations import Y, about
from mocap_app.skeleton import JOINT, JOINTS, OFFSETS, STATURE, Skeleton


@pytest.mark.parametrize("height", [1.1, STATURE, 2.0])
def test_it_stands_on_the_floor_at_the_persons_height(height):
    heights = mannequin.build(Skeleton.body(OFFSETS * height / STATURE)).vertices[:, 1]
    assert (heights.min(), heights.max()) == pytest.approx((0, height), abs=0.005)


def test_every_part_is_closed_and_faces_outward():
    body = mannequin.build(Skeleton.body())
    edges = {(face[i - 1], face[i]) for face in body.faces.tolist() for i in range(3)}
    assert edges == {(b, a) for a, b in edges}
    owners = body.weights.argmax(1)[body.faces[:, 0]]
    volumes = np.bincount(owners, np.linalg.det(body.vertices[body.faces]) / 6)
    assert (volumes[JOINT["left_shoulder"] : JOINT["right_collar"]] > 0).all()
    assert volumes[JOINT["right_knee"]] == pytest.approx(volumes[JOINT["left_knee"]])
    assert 0.05 < volumes.sum() < 0.08


def test_it_moves_with_the_skeleton():
    body, turn = mannequin.build(Skeleton.body()), about(Y, 1.0)
    local = np.tile(np.eye(3), (1, len(JOINTS), 1, 1))
    local[0, 0] = turn
    (positions,), (orientations,) = Skeleton.body().forward_kinematics(body.joints[:1] + 2, local)
    vertices, normals = body.posed(positions, orientations)
    assert abs(vertices - (body.vertices @ turn.T + 2)).max() < 1e-9
    assert abs(normals - body.normals @ turn.T).max() < 1e-9
