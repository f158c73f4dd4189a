"""Puts joints where the user dragged them. To the lifter a pinned point is only strong evidence; here it is the law."""

from dataclasses import replace

import numpy as np

from mocap_app.keypoints import TO_JOINTS
from mocap_app.lift.inputs import CONFIDENCE, PINNED, RAY
from mocap_app.lift.windows import Lifted
from mocap_app.solve.signals import bridge

_JOINTS, _KEYPOINTS = np.nonzero(TO_JOINTS == 1)
_NEAR_ENOUGH = 0.02
"""Metres. Nobody drags more exactly than this, and the lifter knows more about where a joint's centre is."""


def obey_pins(lifted: Lifted, points: np.ndarray) -> Lifted:
    """Slide each pinned joint across the picture onto its ray, easing in and out."""
    points = points[:, _KEYPOINTS]
    pinned = points[..., PINNED] > 0.1  # Resampling spreads a pin thin.
    if not pinned.any():
        return lifted
    joints = lifted.hips[:, None] + lifted.positions[:, _JOINTS]
    miss = points[..., RAY] * joints[..., 2:] - joints[..., :2]
    others = (points[..., CONFIDENCE] * ~pinned)[..., None]
    miss -= (miss * others).sum(1, keepdims=True) / (others.sum(1, keepdims=True) + 1e-6)
    miss *= 1 - _NEAR_ENOUGH / np.linalg.norm(miss, axis=-1, keepdims=True).clip(_NEAR_ENOUGH)
    positions = lifted.positions.copy()
    for column in np.flatnonzero(pinned.any(0)):
        positions[:, _JOINTS[column], :2] += bridge(miss[:, column], pinned[:, column], 0.25)
    return replace(lifted, positions=positions)
