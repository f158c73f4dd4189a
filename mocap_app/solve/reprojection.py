"""Pulls the lifter's joints towards their keypoints where those are pinned by the user or moving fast."""

from dataclasses import replace

import numpy as np

from mocap_app.keypoints import TO_JOINTS
from mocap_app.lift.inputs import CONFIDENCE, PINNED, RATE, RAY
from mocap_app.lift.windows import Lifted
from mocap_app.solve.config import SOLVER
from mocap_app.solve.filters import blur, fade_between, low_pass

_JOINTS, _KEYPOINTS = np.nonzero(TO_JOINTS == 1)


def pull_to_keypoints(lifted: Lifted, points: np.ndarray) -> Lifted:
    points = points[:, _KEYPOINTS]
    pinned = points[..., PINNED] > 0.1  # Resampling mixes a pinned frame with its neighbours.
    joints = lifted.hips[:, None] + lifted.positions[:, _JOINTS]
    miss = points[..., RAY] * joints[..., 2:] - joints[..., :2]
    others = (points[..., CONFIDENCE] * ~pinned)[..., None]
    miss -= (miss * others).sum(1, keepdims=True) / (others.sum(1, keepdims=True) + 1e-6)

    shifts = _fast_part(miss, others[..., 0], lifted.positions[:, _JOINTS])
    # The lifter only weighs a pinned point heavily, so the joint is put on it here.
    miss -= shifts
    miss *= 1 - SOLVER.pin_tolerance_m / np.linalg.norm(miss, axis=-1, keepdims=True).clip(SOLVER.pin_tolerance_m)
    for column in np.flatnonzero(pinned.any(0)):
        shifts[:, column] += fade_between(miss[:, column], pinned[:, column], SOLVER.pin_fade_s)
    positions = lifted.positions.copy()
    positions[:, _JOINTS, :2] += shifts
    return replace(lifted, positions=positions)


def _fast_part(miss: np.ndarray, confidence: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """A lifter takes part of every sudden move for jitter. Give that part back to limbs that are moving fast."""
    speed = blur(np.linalg.norm(np.diff(positions, axis=0, prepend=positions[:1]), axis=-1) * RATE, 0.1)
    trust = confidence**2 / (1 + (miss**2).sum(-1) / SOLVER.keypoint_outlier_m**2)
    sudden = miss * trust[..., None]
    sudden = sudden - low_pass(sudden, SOLVER.detector_bias_hz)
    return sudden * (speed**2 / (speed**2 + SOLVER.fast_limb_m_per_s**2))[..., None]
