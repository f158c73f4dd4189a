"""What a lifter reads. Training and capture both go through here, so they cannot disagree.

Keypoints become rays of a virtual camera that is aimed at the person in every frame. A person at the edge of the
picture then looks like one in the middle, and the lifter predicts in that camera's axes, called the view.
"""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d

from mocap_app.keypoints import KEYPOINTS, MIRROR, pairs
from mocap_app.kinematics.rotations import aim

RATE = 30
"""Frames a second, for every lifter and whatever the clip's own rate."""

# The channels of a point. A ray is in units of the focal length, from the middle of the picture; so is the depth.
RAY, DEPTH, METRIC, CONFIDENCE, PINNED, HAS_3D, SEEN = slice(0, 2), 2, slice(3, 6), 6, 7, 8, 9
POINT_CHANNELS = 10
# Two of a frame's channels: `Inputs.size` times `SIZE_SCALE`, and whether the frame lies between real ones.
SIZE, AGE = 3, 6
SIZE_SCALE = 5
FRAME_CHANNELS = 11

_WEIGHTS = np.full(len(KEYPOINTS), 0.1, np.float32)
_WEIGHTS[pairs("shoulder", "hip", "knee", "ankle")] = 1
_MIRROR_SIGNS = np.array([-1, 1, 1, -1, 1, 1, 1, 1, 1, 1], np.float32)


def pack(rays: np.ndarray, confidence: np.ndarray, detector_3d: np.ndarray, pinned: np.ndarray) -> np.ndarray:
    """Points (..., K, POINT_CHANNELS). A point that was not seen is all zeros."""
    seen = confidence > 0
    has_3d = np.isfinite(detector_3d[..., 0])
    flags = np.stack([confidence, pinned, has_3d, seen], -1)
    points = np.concatenate([rays, np.where(has_3d[..., None], detector_3d, 0), flags], -1, dtype=np.float32)
    return points * seen[..., None]


def mirror(points: np.ndarray) -> np.ndarray:
    return points[..., MIRROR, :] * _MIRROR_SIGNS


def restrict(points: np.ndarray, keypoints: list[int] | None) -> np.ndarray:
    """Only these keypoints, with full confidence and no 3D, as a data set has them. With None, all as they are."""
    if keypoints is None:
        return points
    bare = np.zeros_like(points)
    bare[..., keypoints, RAY] = points[..., keypoints, RAY]
    bare[..., keypoints, CONFIDENCE] = bare[..., keypoints, SEEN] = points[..., keypoints, SEEN]
    return bare


def resample(points: np.ndarray, times: np.ndarray, grid: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Points (F, K, C) at other times, and how many seconds each of those lies from a real frame.

    Gaps and slow clips are interpolated linearly, and the ends are held.
    """
    steps = np.diff(times)
    if len(steps) and np.median(steps) < 0.7 / RATE:
        points = gaussian_filter1d(points, 0.35 / (RATE * np.median(steps)), axis=0, mode="nearest")
    at = np.interp(grid, times, np.arange(len(times)))
    before, after = np.floor(at).astype(int), np.ceil(at).astype(int)
    share = (at - before).astype(np.float32)[:, None, None]
    mixed = points[after] - points[before]
    mixed *= share
    mixed += points[before]
    seen = mixed[..., SEEN, None]
    mixed *= (seen >= 0.5) / np.maximum(seen, 0.5)
    age = np.minimum(abs(grid - times[before]), abs(grid - times[after]))
    age[age < 0.6 / RATE] = 0  # The clip's frames need not fall on the grid.
    return mixed, age


@dataclass(frozen=True, eq=False)
class Inputs:
    """B windows of T frames."""

    points: np.ndarray
    """(B, T, K, POINT_CHANNELS) in the view, scaled to the person's size."""
    frames: np.ndarray
    """(B, T, FRAME_CHANNELS) what the view leaves out: its size, its turning, its direction, and up."""
    centre: np.ndarray
    """(B, T, 2) the ray along which the view looks."""
    size: np.ndarray
    """(B,) the person's radius as an angle."""


def view_axes(centre: np.ndarray) -> np.ndarray:
    """(..., 3, 3) from the view along a ray (..., 2) to the camera."""
    return aim(_directions(centre))


def _directions(rays: np.ndarray) -> np.ndarray:
    return np.concatenate([rays, np.ones_like(rays[..., :1])], -1)


def prepare(points: np.ndarray, age: np.ndarray, up: np.ndarray, still: np.ndarray) -> Inputs:
    """From points (B, T, K, C) and age (B, T) as `resample` gives them, and whether the camera stood still (B,).

    `up` (B, T, 3) is in the camera's axes, and zero where the scene does not show it.
    """
    weights = points[..., SEEN] * _WEIGHTS + 1e-6
    sums = np.concatenate([(weights[..., None, :] @ points[..., RAY])[..., 0, :], weights.sum(-1, keepdims=True)], -1)
    sums = gaussian_filter1d(sums, 2.5, axis=1, mode="nearest")
    centre = sums[..., :2] / sums[..., 2:]
    axes = view_axes(centre)

    rays = _directions(points[..., RAY]) @ axes
    rays = rays[..., :2] / np.maximum(rays[..., 2:], 0.2)
    size = np.sqrt((weights * (rays**2).sum(-1)).sum((1, 2)) / weights.sum((1, 2))).clip(1e-3)
    scaled = points.copy()
    scaled[..., RAY] = rays * points[..., SEEN, None] / size[:, None, None, None]
    scaled[..., DEPTH] /= 2 * size[:, None, None]
    scaled[..., METRIC] *= 2.5

    turning = (np.gradient(axes[..., 2], axis=1)[..., None, :] @ axes)[..., 0, :2] * (RATE / 3 / size[:, None, None])
    frames = np.empty((*age.shape, FRAME_CHANNELS), np.float32)
    frames[..., :2] = turning.clip(-5, 5) * still[:, None, None]
    frames[..., 2] = still[:, None]
    frames[..., SIZE] = SIZE_SCALE * size[:, None]
    frames[..., 4:6] = 3 * centre.clip(-1, 1)
    frames[..., AGE] = np.minimum(age * RATE, 1)
    frames[..., 7] = np.minimum(age * 4, 2)
    frames[..., 8:] = 3 * (up[..., None, :] @ axes)[..., 0, :]
    return Inputs(scaled.clip(-8, 8), frames, centre, size)
