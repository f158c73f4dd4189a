"""Rotation helpers that work on whole arrays: vectors are (..., 3), matrices (..., 3, 3), angles radians."""

import numpy as np
from scipy.spatial.transform import Rotation

X, Y, Z = np.eye(3)
FLIP = np.array([-1, 1, 1], np.float32)
"""Times a vector, for its mirror image."""


def unit(vectors: np.ndarray) -> np.ndarray:
    """The vectors at length 1. Zero stays zero."""
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)


def rotate(matrices: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    return (matrices @ vectors[..., None])[..., 0]


def about(axes: np.ndarray, angles: np.ndarray | float) -> np.ndarray:
    """Right-handed turns about unit axes."""
    vectors = axes * np.asarray(angles)[..., None]
    return Rotation.from_rotvec(vectors.reshape(-1, 3)).as_matrix().reshape(*vectors.shape, 3)


def angle_between(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.arctan2(np.linalg.norm(np.cross(a, b), axis=-1), np.vecdot(a, b))


def between(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The shortest turns that take the directions `a` to the directions `b`."""
    a, b = np.broadcast_arrays(unit(a), unit(b))
    axes = np.cross(a, b)
    # Opposite directions span no plane, so any axis across them will do.
    across = np.cross(a, np.eye(3)[abs(a).argmin(-1)])
    axes = np.where(np.linalg.norm(axes, axis=-1, keepdims=True) < 1e-9, across, axes)
    return about(unit(axes), angle_between(a, b))


def to_quaternions(matrices: np.ndarray) -> np.ndarray:
    """(F, ..., 4) as x, y, z, w, with each frame's sign chosen to lie next to the frame before."""
    flat = Rotation.from_matrix(matrices.reshape(-1, 3, 3), assume_valid=True).as_quat(canonical=True)
    quaternions = flat.reshape(*matrices.shape[:-2], 4)
    flips = np.where(np.vecdot(quaternions[1:], quaternions[:-1]) < 0, -1, 1)
    quaternions[1:] *= flips.cumprod(0)[..., None]
    return quaternions


def from_quaternions(quaternions: np.ndarray) -> np.ndarray:
    return Rotation.from_quat(quaternions.reshape(-1, 4)).as_matrix().reshape(*quaternions.shape[:-1], 3, 3)


def slerp(a: np.ndarray, b: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Quaternions part of the way from `a` to `b`, which lie next to each other as `to_quaternions` leaves them."""
    half_turns = np.arccos(np.clip(np.vecdot(a, b), -1, 1)) / np.pi
    # sinc stays finite where the two are equal.
    weight_a, weight_b = (share * np.sinc(share * half_turns) for share in (1 - shares, shares))
    return unit(weight_a[..., None] * a + weight_b[..., None] * b)


def to_euler(matrices: np.ndarray, order: str) -> np.ndarray:
    """Angles (F, 3) whose turns multiply as listed: `ZXY` is Rz Rx Ry. The middle one is within a quarter turn."""
    return Rotation.from_matrix(matrices, assume_valid=True).as_euler(order, suppress_warnings=True)


def continuous_euler(matrices: np.ndarray, order: str) -> np.ndarray:
    """As `to_euler`, but as curves without flips or jumps of a whole turn."""
    angles = to_euler(matrices, order)
    twins = angles * [1, -1, 1] + np.pi  # The other three angles that give the same rotation.
    stay, switch = (np.cos(these[1:] - angles[:-1]).sum(-1) for these in (angles, twins))
    switched = np.r_[0, np.cumsum(switch > stay)] % 2 == 1
    return np.unwrap(np.where(switched[:, None], twins, angles), axis=0)


def two_bone_ik(
    base: np.ndarray, middle: np.ndarray, end: np.ndarray, target: np.ndarray, hinge: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The turns of a limb's upper and lower bone that bring its `end` to `target`, or as near as it reaches.

    Everything is in the world's axes: a bone's new orientation is its turn @ its old one. `hinge` is the unit axis
    about which a positive turn bends the middle joint (for a knee, the thigh's +X); the limb never bends the other way.
    """
    upper, lower, reach = middle - base, end - middle, target - base
    flat_upper, flat_lower = (bone - np.vecdot(bone, hinge)[..., None] * hinge for bone in (upper, lower))
    bend = np.arctan2(np.vecdot(np.cross(flat_upper, flat_lower), hinge), np.vecdot(flat_upper, flat_lower))
    # The law of cosines, in the plane of the hinge.
    flat_reach_squared = np.vecdot(reach, reach) - np.vecdot(end - base, hinge) ** 2
    a, b = np.linalg.norm(flat_upper, axis=-1), np.linalg.norm(flat_lower, axis=-1)
    wanted = np.arccos(np.clip((flat_reach_squared - a**2 - b**2) / (2 * a * b), -1, 1))
    flex = about(hinge, wanted - bend)
    swing = between(upper + rotate(flex, lower), reach)
    return swing, swing @ flex
