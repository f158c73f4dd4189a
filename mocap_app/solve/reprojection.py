"""Holds the lifter's joints to the picture: each moves across its ray, towards its keypoint, and keeps its depth."""

from dataclasses import replace

import numpy as np

from mocap_app.keypoints import KEYPOINT
from mocap_app.kinematics.limbs import LEGS, LIMB_JOINTS
from mocap_app.lift.inputs import CONFIDENCE, PINNED, RAY
from mocap_app.lift.windows import Lifted
from mocap_app.skeleton import JOINTS
from mocap_app.solve.config import SOLVER
from mocap_app.solve.filters import blur, denoise, fade_between

_JOINTS = [*LIMB_JOINTS, *(leg.toe for leg in LEGS)]
_KEYPOINTS = [KEYPOINT[JOINTS[joint].replace("toe", "big_toe")] for joint in _JOINTS]
_HIPS, _ANKLES, _TOES = ([_JOINTS.index(getattr(leg, name)) for leg in LEGS] for name in ("base", "end", "toe"))


def misses(joints: np.ndarray, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """From joints (G, J, 3) in the camera's axes to their keypoints' rays (G, n, 2) in metres, and the confidence.

    What moving the whole body, or its distance, would mend is left out: that is the path's to settle.
    """
    joints, points = joints[:, _JOINTS], points[:, _KEYPOINTS]
    miss, confidence = points[..., RAY] * joints[..., 2:] - joints[..., :2], points[..., CONFIDENCE].copy()
    confidence[:, _TOES] = 0  # The keypoint is the toe's tip, and the joint is the ball of the foot.
    weights = (confidence * (points[..., PINNED] < 0.1))[..., None] ** 2
    weights /= weights.sum(1, keepdims=True) + 1e-6
    miss, spokes = (each - (each * weights).sum(1, keepdims=True) for each in (miss, joints[..., :2]))
    growth = (miss * spokes * weights).sum((1, 2)) / ((spokes**2 * weights).sum((1, 2)) + 1e-6)
    return miss - blur(growth, SOLVER.distance_blur_s)[:, None, None] * spokes, confidence


def pull_to_keypoints(lifted: Lifted, points: np.ndarray) -> Lifted:
    miss, confidence = misses(lifted.hips[:, None] + lifted.positions, points)
    trust = np.interp(confidence, SOLVER.trusted_confidences, (0, 1))
    trust /= 1 + ((miss**2).sum(-1) / SOLVER.keypoint_outlier_m**2) ** 2
    shifts = denoise(miss * trust[..., None], np.full(trust.shape, SOLVER.keypoint_noise_m))
    # A detector knows where the pelvis is better than how wide it is.
    shifts[:, _HIPS] = SOLVER.hip_trust * shifts[:, _HIPS].mean(1, keepdims=True)
    shifts[:, _TOES] = shifts[:, _ANKLES]

    # A joint whose keypoint the user placed is put on it, whatever the rest says.
    pinned = points[:, _KEYPOINTS, PINNED] > 0.1  # Resampling mixes a pinned frame with its neighbours.
    miss -= shifts
    miss *= 1 - SOLVER.pin_tolerance_m / np.linalg.norm(miss, axis=-1, keepdims=True).clip(SOLVER.pin_tolerance_m)
    for column in np.flatnonzero(pinned.any(0)):
        shifts[:, column] += fade_between(miss[:, column], pinned[:, column], SOLVER.pin_fade_s)
    positions = lifted.positions.copy()
    positions[:, _JOINTS, :2] += shifts
    return replace(lifted, positions=positions)
