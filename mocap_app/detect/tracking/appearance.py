"""An appearance descriptor for telling people apart: the mean CIELAB colour of each part of the body."""

import cv2
import numpy as np

from mocap_app.keypoints import KEYPOINTS, pairs
from mocap_app.runtime import Array, to_host

_SAMPLES = 12


def _blend(start: np.ndarray, stop: np.ndarray, shares: np.ndarray) -> np.ndarray:
    return (start + shares[:, None, None] * (stop - start)).reshape(-1, len(KEYPOINTS))


def _sampler() -> np.ndarray:
    """(parts, samples, K) weights that mix keypoints into points on each part. Both sides count as one part."""
    ear, shoulder, elbow, wrist, hip, knee, ankle = (
        np.eye(len(KEYPOINTS))[pairs(part)] for part in ("ear", "shoulder", "elbow", "wrist", "hip", "knee", "ankle")
    )
    along = np.linspace(0.2, 0.8, _SAMPLES // 2)
    flanks = (_blend(shoulder, hip, np.array(heights)) for heights in ((0.15, 0.35), (0.55, 0.75)))
    trunk = [_blend(points[::2], points[1::2], along) for points in flanks]
    limbs = ((ear, ear[::-1]), (shoulder, elbow), (elbow, wrist), (hip, knee), (knee, ankle))
    return np.stack([*trunk, *(_blend(start, stop, along) for start, stop in limbs)])


_SAMPLER = _sampler()
_USES = _SAMPLER.any(axis=1)
# Thin parts often miss the body, and a head changes colour as it turns.
_IMPORTANCE = np.array([1, 1, 0.25, 0.5, 0.25, 1, 0.5])
# Light and shade change lightness more than hue.
_LAB_SCALE = np.array([0.5 * 100 / 255, 1, 1])
PARTS = len(_SAMPLER)


def describe(pixels: Array, keypoints: np.ndarray, confidence: np.ndarray) -> np.ndarray:
    """(B, PARTS, 4) from crops and keypoints in their units: each part's colour times a weight, then the weight.

    In this form descriptors are averaged by adding them.
    """
    count, size = pixels.shape[:2]
    places = (_SAMPLER @ keypoints[:, None] * size).astype(int).clip(0, size - 1) @ [1, size]
    places += size * size * np.arange(count)[:, None, None]
    sampled = to_host(pixels.reshape(-1, 3)[places.reshape(-1, _SAMPLES)])
    colours = cv2.cvtColor(sampled, cv2.COLOR_RGB2LAB).mean(axis=1).reshape(count, PARTS, 3) * _LAB_SCALE
    weights = (_IMPORTANCE * np.where(_USES, confidence[:, None], 1).min(axis=2))[..., None]
    return np.concatenate([colours * weights, weights], 2)


def distance(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Between two descriptors (..., PARTS, 4), in CIELAB units, over the parts that both show."""
    weights_a, weights_b = a[..., 3:] + 1e-9, b[..., 3:] + 1e-9
    apart = a[..., :3] / weights_a - b[..., :3] / weights_b
    weights = np.minimum(a[..., 3] / weights_a.sum(-2), b[..., 3] / weights_b.sum(-2))
    return np.vecdot(weights, np.sqrt(np.vecdot(apart, apart))) / (weights.sum(-1) + 1e-9)
