"""Motion from joint angles, and how it is set on the floor."""

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.special import softmax

from mocap_app.kinematics.limbs import ARMS, LEGS
from mocap_app.kinematics.rotations import X, Y, Z, about
from mocap_app.skeleton import FEET, JOINT, JOINTS, OFFSETS, TRUNK, Skeleton, joint_positions
from mocap_app.train.data.corpus import Motion, planted
from mocap_app.train.data.secondary_motion import add_secondary_motion

LEG_LENGTH = -OFFSETS[[LEGS[0].middle, LEGS[0].end], 1].sum()
"""In metres. It is the unit of `Motion.centre`."""

TRUNK_ANGLES = ("pitch", "roll", "bend", "side_bend", "twist", "nod")
"""The pelvis tips forward and then turns about its long axis; the spine and the neck bend from there."""
LIMB_ANGLES = ("arm", "arm_out", "arm_twist", "elbow", "thigh", "thigh_out", "thigh_twist", "knee", "ankle")
"""Limbs swing forward and outward from hanging, and twist inward. The ankle points the foot."""
Angles = dict[str, np.ndarray]
"""In degrees: (F,) for the trunk and (F, 2) for the left and right limbs. At zero, or left out, a person stands."""

_SPINE = [JOINT[name] for name in ("spine", "chest", "upper_chest")]
_NECK = [JOINT["neck"], JOINT["head"]]
_RADII = np.array([0.1 if name in TRUNK else 0.05 for name in JOINTS])
_RADII[FEET] = 0.07, 0.025, 0.07, 0.025
"""The metres from each joint to the floor when it rests there."""


def pose(angles: Angles, length: int) -> np.ndarray:
    """Orientations (F, J, 3, 3) of a body that faces +Z."""
    pitch, roll, bend, side_bend, twist, nod = (np.radians(angles.get(n, np.zeros(length))) for n in TRUNK_ANGLES)
    limbs = np.radians([angles.get(name, np.zeros((length, 2))) for name in LIMB_ANGLES])
    local = np.tile(np.eye(3), (length, len(JOINTS), 1, 1))
    local[:, 0] = about(X, pitch) @ about(Y, roll)
    local[:, _SPINE] = (about(X, bend / 3) @ about(Z, side_bend / 3) @ about(Y, twist / 3))[:, None]
    local[:, _NECK] = about(X, nod / 2)[:, None]
    for arm, leg, side, values in zip(ARMS, LEGS, (1, -1), np.moveaxis(limbs, -1, 0), strict=True):
        forward, out, inward, elbow, thigh, thigh_out, thigh_twist, knee, ankle = values
        local[:, arm.base] = about(X, -forward) @ about(Z, side * (out - np.pi / 2)) @ about(X, inward)
        local[:, arm.middle] = about(arm.hinge, elbow.clip(0, 2.6))
        local[:, leg.base] = about(X, -thigh) @ about(Z, side * thigh_out) @ about(Y, -side * thigh_twist)
        local[:, leg.middle] = about(leg.hinge, knee.clip(0, 2.6))
        local[:, leg.end] = about(X, ankle)
    return Skeleton.body().forward_kinematics(np.zeros(3), local)[1]


def joints_of(orientations: np.ndarray) -> np.ndarray:
    """(F, J, 3) in metres from the point between the hip joints."""
    joints = joint_positions(OFFSETS, np.zeros(3), orientations)
    return joints - joints[:, [leg.base for leg in LEGS]].mean(1, keepdims=True)


def clearance(joints: np.ndarray) -> np.ndarray:
    """(F, J) the height of the body's surface below each joint."""
    return joints[..., 1] - _RADII


def on_floor(orientations: np.ndarray) -> np.ndarray:
    """The path (F, 3), in metres, on which the body's lowest parts rest on the floor and do not slide."""
    joints = joints_of(orientations)
    heights = clearance(joints)
    slide = (softmax(-heights[1:] / 0.03, axis=1)[..., None] * np.diff(joints, axis=0)).sum(1)
    path = -np.cumsum(np.r_[np.zeros((1, 3)), slide], 0)
    path[:, 1] = -heights.min(1)
    return gaussian_filter1d(path, 1, axis=0, mode="nearest")


def to_motion(
    orientations: np.ndarray, path: np.ndarray, rng: np.random.Generator, contacts: np.ndarray | None = None
) -> Motion:
    """With secondary motion. Unless `contacts` are given, feet are planted while they are low and still."""
    if contacts is None:
        joints = joints_of(orientations) + path[:, None]
        contacts = planted(joints / LEG_LENGTH) * (clearance(joints)[:, FEET] < 0.12)
    add_secondary_motion(orientations, contacts, rng)
    return Motion(*(values.astype(np.float32) for values in (orientations, path / LEG_LENGTH, contacts)))
