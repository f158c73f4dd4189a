"""Augmentation of keypoints, for what happens in use beyond the detector's noise. Points are changed in place."""

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.signal import argrelmin

from mocap_app.keypoints import KEYPOINTS, MIRROR, pairs
from mocap_app.lift.inputs import CONFIDENCE, DEPTH, HAS_3D, METRIC, PINNED, RATE, RAY, SEEN

_LEGS = pairs("knee", "ankle", "heel", "big_toe")
_ARMS = pairs("elbow", "wrist", "index", "pinky")
_LAYOUTS: tuple[list[int], ...] = (
    [],
    pairs("index", "pinky"),  # BODY_25 and Halpe
    pairs("index", "pinky", "heel", "big_toe"),  # COCO-17
    pairs("index", "pinky", "heel", "big_toe", "eye", "ear"),  # Human3.6M, and most DeepLabCut projects
)
"""The keypoints that other detectors lack."""


def _random_range(rng: np.random.Generator, length: int, longest: int) -> slice:
    start = int(rng.integers(length))
    return slice(start, start + int(rng.integers(1, longest + 1)))


def _drop_3d(points: np.ndarray) -> None:
    points[..., DEPTH] = points[..., METRIC] = points[..., HAS_3D] = 0


def other_detector(points: np.ndarray, rng: np.random.Generator) -> None:
    _drop_3d(points)
    points[:, _LAYOUTS[rng.choice(len(_LAYOUTS), p=[0.2, 0.3, 0.35, 0.15])]] = 0
    points[..., CONFIDENCE] = points[..., CONFIDENCE] ** rng.uniform(0, 1.5) * rng.uniform(0.7, 1) * points[..., SEEN]


def skip_detections(points: np.ndarray, rng: np.random.Generator) -> None:
    """While a person moves slowly, the tracker detects in every other frame and interpolates between."""
    before, between, after = points[:-2:2], points[1:-1:2], points[2::2]
    size = np.ptp(points[..., RAY], axis=1).max()
    slow = abs(after - before)[..., RAY].max((1, 2)) < size * rng.uniform(0.05, 0.2)
    slow &= (before[..., SEEN] == after[..., SEEN]).all(1)
    between[slow] = (before[slow] + after[slow]) / 2


def swap_sides(points: np.ndarray, rng: np.random.Generator) -> None:
    frames = _random_range(rng, len(points), 8)
    part = (_LEGS, _LEGS, _ARMS, list(range(len(KEYPOINTS))))[rng.integers(4)]
    points[frames, part] = points[frames][:, MIRROR[part]]


def truncate(points: np.ndarray, rng: np.random.Generator) -> None:
    """The edge of the picture passes through the body, most often below."""
    direction = np.array([(0, 1), (0, -1), (1, 0), (-1, 0)][rng.choice(4, p=[0.7, 0.12, 0.09, 0.09])])
    along = points[..., RAY] @ direction
    points[along > np.quantile(along, rng.uniform(0.45, 0.92))] = 0


def occlude(points: np.ndarray, rng: np.random.Generator) -> None:
    for _ in range(rng.integers(1, 5)):
        points[_random_range(rng, len(points), 60), rng.integers(len(KEYPOINTS), size=rng.integers(1, 4))] = 0


def apply(points: np.ndarray, rng: np.random.Generator, swap: float, truncation: float, occlusion: float) -> None:
    """Each of the three above, with its probability."""
    for change, probability in ((swap_sides, swap), (truncate, truncation), (occlude, occlusion)):
        if rng.random() < probability:
            change(points, rng)


def swap_fast_legs(points: np.ndarray, truth: np.ndarray, rng: np.random.Generator) -> None:
    """While the legs of `truth` (T, K, 3) move fast, they change places for some frames, several times a second.

    A swap begins in mid-stride, or at a crossing, which then looks like a bounce. Or one leg stays in front.
    """
    apart = np.subtract(*truth[:, pairs("ankle"), :2].swapaxes(0, 1))
    speed = gaussian_filter1d(np.linalg.norm(np.gradient(apart, axis=0), axis=-1), 6) * RATE
    distance = np.linalg.norm(apart, axis=-1)
    crossings = argrelmin(distance)[0]
    chance = ((speed - 3) / 4).clip(0, 1) * rng.uniform(0.01, 0.09)
    chance[crossings] *= 3
    swapped = np.zeros(len(points), bool)
    for start in np.flatnonzero(rng.random(len(points)) < chance):
        later = crossings[crossings > start]
        swapped[start : later[0] if len(later) and rng.random() < 0.5 else start + rng.integers(1, 5)] = True
    if rng.random() < 0.2:
        frames = _random_range(rng, len(points), 50)
        swapped[frames] = ((rng.choice([-1, 1]) * apart[:, 0] > 0) & (speed > 4.5))[frames]
    part = _LEGS if rng.random() < 0.8 else _LEGS[2:]
    points[np.flatnonzero(swapped)[:, None], part] = points[swapped][:, MIRROR[part]]


def pin(points: np.ndarray, truth: np.ndarray, rng: np.random.Generator) -> None:
    """A user drags points to their true rays (T, K, 2), and the fix carries into the frames between."""
    for keypoint in rng.integers(len(KEYPOINTS), size=rng.integers(1, 6)):
        frames = _random_range(rng, len(points), 20)
        pinned, true = points[frames, keypoint], truth[frames, keypoint]
        _drop_3d(pinned)
        pinned[:, RAY] = true + 0.2 * (pinned[:, RAY] - true) * pinned[:, SEEN, None]
        pinned[:, SEEN] = 1
        pinned[:, CONFIDENCE] = np.maximum(pinned[:, CONFIDENCE], 0.8)
        pinned[[0, -1], CONFIDENCE] = pinned[[0, -1], PINNED] = 1


def kept_frames(length: int, rng: np.random.Generator) -> tuple[np.ndarray, slice]:
    """Which frames a clip has (it may be slow, or have a gap), and which it spans (it may begin or end here)."""
    kept, span = np.ones(length, bool), slice(0, length)
    if rng.random() < 0.2:
        step = rng.choice([1.2, 1.25, 1.5, 2, 3, 6])
        kept[1:] = np.diff((np.arange(length) + step * rng.random()) // step) > 0
    if rng.random() < 0.08:
        kept[_random_range(rng, length, 18)] = False
    if rng.random() < 0.16:
        frames = 1 if rng.random() < 0.1 else int(rng.integers(2, length))
        start = (0, length - frames, (length - frames) // 2)[rng.integers(3)]
        span = slice(start, start + frames)
        kept[: span.start] = kept[span.stop :] = False
    return kept, span
