"""The rotated squares that a detector reads. A crop is (centre x, centre y, side, clockwise angle)."""

import math

import numpy as np

from mocap_app.detect.protocol import Detections
from mocap_app.keypoints import MIRROR
from mocap_app.observations import Track
from mocap_app.video.planes import warp

_MARGIN = 1.25
"""BlazePose was trained with this much room round the body's circle."""
_PLACE_STEP, _SIZE_STEP, ANGLE_STEP = 1 / 16, 0.1, 0.3
"""The grid of crops: in sides, in the logarithm of the side, and in radians. Size affects the detector most."""


def around(anchors: np.ndarray) -> np.ndarray:
    """The crops (..., 4) in which people with these anchors (..., 2, 2), in pixels, stand upright."""
    centre = anchors[..., 0, :]
    up = anchors[..., 1, :] - centre
    x, y = up[..., :1], up[..., 1:]
    return np.concatenate([centre, 2 * _MARGIN * np.hypot(x, y), np.arctan2(x, -y)], -1)


def snapped(crop: np.ndarray) -> np.ndarray:
    """The nearest crop on a coarse grid, as a `Track` keeps it.

    Each crop is placed by what was found in those before. Without the grid, the last bit of one answer would grow to
    a third of a pixel in all that follow, and no two devices would agree.
    """
    x, y, side, angle = crop.tolist()
    side = math.exp(round(math.log(side) / _SIZE_STEP) * _SIZE_STEP)
    x, y = (round(value / (side * _PLACE_STEP)) * side * _PLACE_STEP for value in (x, y))
    return np.array([x, y, side, round(angle / ANGLE_STEP) * ANGLE_STEP], np.float32)


def rotated(crop: np.ndarray, angle: float) -> np.ndarray:
    return crop + np.array([0, 0, 0, angle])


def offset(start: np.ndarray, stop: np.ndarray) -> np.ndarray:
    """What to add to one crop to get another, turning the short way round."""
    change = stop - start
    change[..., 3] = (change[..., 3] + np.pi) % (2 * np.pi) - np.pi
    return change


def mismatch(crop: np.ndarray, ideal: np.ndarray) -> float:
    """How far a crop is from the ideal one. Up to about 1, a detector loses no accuracy."""
    x, y, _, angle = offset(crop, ideal).tolist()
    return max(math.hypot(x, y) / ideal[2] / 0.08, abs(math.log(ideal[2] / crop[2])) / 0.2, abs(angle) / 0.35)


def _axes(crops: np.ndarray) -> np.ndarray:
    """(..., 2, 2) whose rows are a crop's x and y directions in the picture."""
    cos, sin = np.cos(crops[..., 3:]), np.sin(crops[..., 3:])
    return np.concatenate([cos, sin, -sin, cos], -1).reshape(*crops.shape[:-1], 2, 2)


def to_picture(points: np.ndarray, crops: np.ndarray) -> np.ndarray:
    """Pixels for points (..., P, 2) in the units of crops (..., 4)."""
    return (points - 0.5) @ _axes(crops) * crops[..., None, 2:3] + crops[..., None, :2]


def from_picture(pixels: np.ndarray, crops: np.ndarray) -> np.ndarray:
    """The reverse of `to_picture`."""
    return (pixels - crops[..., None, :2]) / crops[..., None, 2:3] @ _axes(crops).swapaxes(-1, -2) + 0.5


def mirror(points: np.ndarray) -> np.ndarray:
    """Keypoints (..., K, 2) in a crop's units, as they are in its mirror image."""
    return points[..., MIRROR, :] * [-1, 1] + [1, 0]


def matrix(crop: np.ndarray, size: int) -> np.ndarray:
    """(3, 3) from the pixels of the crop, cut at that size, to the picture's."""
    x, y, side, angle = crop.tolist()
    cos, sin = side / size * math.cos(angle), side / size * math.sin(angle)
    return np.array([[cos, -sin, x - (cos - sin) * size / 2], [sin, cos, y - (sin + cos) * size / 2], [0, 0, 1]])


def cut(picture: np.ndarray, crop: np.ndarray, size: int) -> np.ndarray:
    """The crop as (size, size, 3), black outside the picture."""
    return warp(picture, matrix(crop, size), size)


def place(found: Detections, crops: np.ndarray, frames: np.ndarray, width: int, height: int) -> Track:
    """What was found in crops (B, 4) of those frames (B,), in the picture's pixels and along its axes."""
    keypoints = to_picture(found.keypoints, crops)
    inside = ((keypoints >= 0) & (keypoints <= (width, height))).all(-1)
    detector_3d = found.hints.copy()
    detector_3d[..., 0] *= crops[:, None, 2]
    detector_3d[..., 1:3] = detector_3d[..., 1:3] @ _axes(crops)
    return Track(
        frames=frames,
        keypoints=keypoints.astype(np.float32),
        confidence=found.confidence * inside,
        detector_3d=detector_3d,
        crops=crops.astype(np.float32),
        pinned=np.zeros_like(inside),
    )
