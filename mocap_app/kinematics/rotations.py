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


def basis(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Rotations (..., 3, 3) whose X axis is `first` and whose Y axis is as near to `second` as it can be."""
    x = unit(first)
    z = unit(np.cross(x, second))
    return np.stack([np.broadcast_to(x, z.shape), np.cross(z, x), z], -1)


def nearest_rotation(matrices: np.ndarray) -> np.ndarray:
    u, _, vt = np.linalg.svd(matrices)
    u[..., 2] *= np.sign(np.linalg.det(u @ vt))[..., None]
    return u @ vt


def aim(direction: np.ndarray, down: np.ndarray = Y) -> np.ndarray:
    """The axes (..., 3, 3) of a camera that looks along `direction`, with its y as near to `down` as it can be."""
    z = unit(direction)
    x = unit(np.cross(down.astype(z.dtype), z))
    return np.stack([x, np.cross(z, x), z], -1)


def to_quaternions(matrices: np.ndarray) -> np.ndarray:
    """(F, ..., 4) as x, y, z, w, with each frame's sign chosen to lie next to the frame before."""
    flat = Rotation.from_matrix(matrices.reshape(-1, 3, 3), assume_valid=True).as_quat(canonical=True)
    quaternions = flat.reshape(*matrices.shape[:-2], 4)
    flips = np.where(np.vecdot(quaternions[1:], quaternions[:-1]) < 0, -1, 1)
    quaternions[1:] *= flips.cumprod(0)[..., None]
    return quaternions


def from_quaternions(quaternions: np.ndarray) -> np.ndarray:
    return Rotation.from_quat(quaternions.reshape(-1, 4)).as_matrix().reshape(*quaternions.shape[:-1], 3, 3)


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
