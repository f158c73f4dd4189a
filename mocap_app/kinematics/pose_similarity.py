"""How large a 2D pose is in the picture, and how near two poses are. Poses are keypoints (..., K, 2) in pixels."""

import numpy as np

from mocap_app.keypoints import KEYPOINT, KEYPOINTS, MIRROR, pairs

BODY = np.array([KEYPOINT["nose"], *pairs("ear", "shoulder", "elbow", "wrist", "hip", "knee", "ankle")])
"""The points that count for `oks`: all but those of the eyes, hands and feet."""
_POINTS = np.eye(len(KEYPOINTS), dtype=np.float32)
_EAR_TO_ANKLE = _POINTS[pairs("ear", "shoulder", "hip", "knee")] - _POINTS[pairs("shoulder", "hip", "knee", "ankle")]
_TRUNK_ARMS_LEGS = _POINTS[[pairs("shoulder", "hip"), pairs("elbow", "wrist"), pairs("knee", "ankle")], :].sum(axis=1).T
_OKS_SIGMA = 0.1
"""In body sizes, the same for every point."""


def lengths(vectors: np.ndarray) -> np.ndarray:
    return np.hypot(vectors[..., 0], vectors[..., 1])


def body_size(pose: np.ndarray) -> np.ndarray:
    """The length from ear to ankle along the body, which changes little with the pose. It needs all those points."""
    return lengths(_EAR_TO_ANKLE @ pose).sum(axis=-1) / 2 + 1


def box_size(points: np.ndarray) -> np.ndarray:
    """(..., 2) the width and height of the bounding box of any points (..., P, 2)."""
    return np.ptp(points, axis=-2)


def distances_either_side(pose: np.ndarray, other: np.ndarray) -> np.ndarray:
    """(..., K) from each point to the other pose's same point, on its left or its right, whichever is nearer."""
    return np.minimum(lengths(pose - other), lengths(pose - other[..., MIRROR, :]))


def oks(pose: np.ndarray, confidence: np.ndarray, other: np.ndarray) -> float:
    """Object keypoint similarity of two poses (K, 2), from 0 to 1, whichever side is which.

    Points are weighted by the first pose's `confidence` (K,), and the scale is that of the smaller body.
    """
    sigma = _OKS_SIGMA * min(body_size(pose), body_size(other))
    weights = confidence[BODY] ** 2 + 1e-6
    return float(np.exp(-0.5 * (distances_either_side(pose, other)[BODY] / sigma) ** 2) @ weights / weights.sum())


def sides_swapped(pose: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Whether the trunk, the arms or the legs lie much nearer to the other pose's opposite side."""
    kept, swapped = (lengths(pose - each) @ _TRUNK_ARMS_LEGS for each in (other, other[..., MIRROR, :]))
    return (swapped + 0.1 * body_size(other)[..., None] < kept).any(axis=-1)
