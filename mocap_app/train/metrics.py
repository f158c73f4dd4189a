"""The field's measures of pose error. Poses are (..., J, 3) in metres, relative to their root."""

import numpy as np

from mocap_app.kinematics.rotations import nearest_rotation


def errors(poses: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """(..., J) in millimetres. Their mean is MPJPE."""
    return 1000 * np.linalg.norm(poses - truth, axis=-1)


def aligned(poses: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """Procrustes alignment of each pose onto the truth, with scale, as for P-MPJPE."""
    middle = truth.mean(-2, keepdims=True)
    poses, truth = poses - poses.mean(-2, keepdims=True), truth - middle
    rotated = poses @ nearest_rotation(poses.swapaxes(-1, -2) @ truth)
    return middle + rotated * (rotated * truth).sum((-1, -2), keepdims=True) / (poses**2).sum((-1, -2), keepdims=True)


def summary(poses: np.ndarray, truth: np.ndarray) -> dict[str, float]:
    return {"mpjpe": float(errors(poses, truth).mean()), "p-mpjpe": float(errors(aligned(poses, truth), truth).mean())}


def velocity_errors(poses: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """(F - 1, J) in millimetres a frame, for one take's poses (F, J, 3). Their mean is MPJVE."""
    return errors(np.diff(poses, axis=0), np.diff(truth, axis=0))


def pck(distances: np.ndarray, threshold: float = 150) -> np.ndarray:
    """(...) the percentage of errors (..., J) that are strictly below so many millimetres."""
    return 100 * (distances < threshold).mean(-1)


def auc(distances: np.ndarray) -> np.ndarray:
    """(...) the mean PCK at 0, 5, ... 150 mm."""
    return np.mean([pck(distances, threshold) for threshold in range(0, 151, 5)], axis=0)


def rotation_errors(rotations: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """The degrees between rotations (..., 3, 3)."""
    return np.degrees(np.arccos(np.clip(((rotations * truth).sum((-1, -2)) - 1) / 2, -1, 1)))
