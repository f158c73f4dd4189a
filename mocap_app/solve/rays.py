"""Draws the lifter's joints back towards their keypoints, in the two cases where the picture knows better."""

from dataclasses import replace

import numpy as np

from mocap_app.keypoints import TO_JOINTS
from mocap_app.lift.inputs import CONFIDENCE, PINNED, RATE, RAY
from mocap_app.lift.windows import Lifted
from mocap_app.solve.signals import blur, bridge, low_pass

_JOINTS, _KEYPOINTS = np.nonzero(TO_JOINTS == 1)
_NEAR_ENOUGH = 0.02
"""Metres. Nobody drags more exactly than this, and the lifter knows more about where a joint's centre is."""
_FAST = 0.7
"""Metres a second, against the hips."""
_BLUNDER = 0.3
"""Metres. A keypoint this far from the lifter's joint is as likely to be the one that is wrong."""


def follow_rays(lifted: Lifted, points: np.ndarray) -> Lifted:
    points = points[:, _KEYPOINTS]
    pinned = points[..., PINNED] > 0.1  # Resampling spreads a pin thin.
    joints = lifted.hips[:, None] + lifted.positions[:, _JOINTS]
    miss = points[..., RAY] * joints[..., 2:] - joints[..., :2]
    others = (points[..., CONFIDENCE] * ~pinned)[..., None]
    miss -= (miss * others).sum(1, keepdims=True) / (others.sum(1, keepdims=True) + 1e-6)

    shifts = _snap(miss, others[..., 0], lifted.positions[:, _JOINTS])
    # To the lifter a pinned point is only strong evidence. Here it is the law.
    miss -= shifts
    miss *= 1 - _NEAR_ENOUGH / np.linalg.norm(miss, axis=-1, keepdims=True).clip(_NEAR_ENOUGH)
    for column in np.flatnonzero(pinned.any(0)):
        shifts[:, column] += bridge(miss[:, column], pinned[:, column], 0.25)
    positions = lifted.positions.copy()
    positions[:, _JOINTS, :2] += shifts
    return replace(lifted, positions=positions)


def _snap(miss: np.ndarray, confidence: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """A lifter takes part of every sudden move for jitter. Give that part back to limbs that are moving fast."""
    speed = blur(np.linalg.norm(np.diff(positions, axis=0, prepend=positions[:1]), axis=-1) * RATE, 0.1)
    trust = confidence**2 / (1 + (miss**2).sum(-1) / _BLUNDER**2)
    sudden = miss * trust[..., None]
    # What is slow is the detector's bias, which the lifter was right to remove.
    return (sudden - low_pass(sudden, 0.5)) * (speed**2 / (speed**2 + _FAST**2))[..., None]
