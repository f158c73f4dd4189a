"""The rotated squares that a detector looks through. A crop is (centre x, centre y, side, clockwise angle)."""

import cv2
import numpy as np

from mocap_app.detect.protocol import Detections
from mocap_app.keypoints import MIRROR
from mocap_app.observations import Track

_MARGIN = 1.25
"""BlazePose was trained with this much room round the body's circle."""


def around(anchors: np.ndarray) -> np.ndarray:
    """The crops (..., 4) in which people with these anchors (..., 2, 2), in pixels, stand upright."""
    centre = anchors[..., 0, :]
    x, y = np.moveaxis(anchors[..., 1, :] - centre, -1, 0)
    return np.concatenate([centre, np.stack([2 * _MARGIN * np.hypot(x, y), np.arctan2(x, -y)], -1)], -1)


def _axes(crops: np.ndarray) -> np.ndarray:
    """(..., 2, 2) whose rows are a crop's x and y directions in the picture."""
    cos, sin = np.cos(crops[..., 3]), np.sin(crops[..., 3])
    return np.stack([np.stack([cos, sin], -1), np.stack([-sin, cos], -1)], -2)


def to_picture(points: np.ndarray, crops: np.ndarray) -> np.ndarray:
    """Pixels for points (..., P, 2) in the units of crops (..., 4)."""
    return (points - 0.5) @ _axes(crops) * crops[..., None, 2:3] + crops[..., None, :2]


def from_picture(pixels: np.ndarray, crops: np.ndarray) -> np.ndarray:
    """The reverse of `to_picture`."""
    return (pixels - crops[..., None, :2]) / crops[..., None, 2:3] @ _axes(crops).swapaxes(-1, -2) + 0.5


def mirror(points: np.ndarray) -> np.ndarray:
    """Keypoints (..., K, 2) in a crop's units, as they are in its mirror image."""
    return points[..., MIRROR, :] * [-1, 1] + [1, 0]


def cut(picture: np.ndarray, crop: np.ndarray, size: int) -> np.ndarray:
    """The crop as (size, size, 3), black outside the picture."""
    origin, right, below = to_picture(np.array([[0.5, 0.5], [1.5, 0.5], [0.5, 1.5]]) / size, crop)
    # OpenCV counts from the middle of the first pixel.
    matrix = np.column_stack([right - origin, below - origin, origin - 0.5])
    return cv2.warpAffine(picture, matrix, (size, size), flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)


def place(found: Detections, crops: np.ndarray, frames: np.ndarray, width: int, height: int) -> Track:
    """What was found in crops (B, 4) of those frames (B,), in the picture's pixels and along its axes."""
    keypoints = to_picture(found.keypoints, crops)
    inside = ((keypoints >= 0) & (keypoints <= (width, height))).all(-1)
    hints = found.hints.copy()
    hints[..., 0] *= crops[:, None, 2]
    hints[..., 1:3] = hints[..., 1:3] @ _axes(crops)
    return Track(
        frames=frames,
        keypoints=keypoints.astype(np.float32),
        confidence=found.confidence * inside,
        hints=hints,
        crops=crops.astype(np.float32),
        pinned=np.zeros_like(inside),
    )
