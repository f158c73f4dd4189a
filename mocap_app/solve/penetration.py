"""Keeps the body and the hands from sinking through the floor."""

import numpy as np
from scipy.ndimage import maximum_filter1d

from mocap_app.kinematics.limbs import ARMS, LEGS
from mocap_app.kinematics.rotations import Y
from mocap_app.skeleton import JOINT, TRUNK
from mocap_app.solve.config import SOLVER
from mocap_app.solve.filters import blur
from mocap_app.solve.pose import Pose

_CORE = [*map(JOINT.__getitem__, TRUNK), *(limb.base for limb in ARMS + LEGS), *(limb.middle for limb in ARMS + LEGS)]


def above_floor(pose: Pose, path: np.ndarray) -> np.ndarray:
    """The path, raised where the trunk, a knee or an elbow would sink. Someone far below is on lower ground."""
    sunk = SOLVER.flesh_m * pose.scale - (path[:, 1:2] + pose.positions[:, _CORE, 1]).min(1)
    hips_sunk = -path[:, 1]
    lower_ground = (path[:, None] + pose.soles)[..., 1].max(1) < -SOLVER.max_sunk_m
    sunk = sunk.clip(0) * ~(lower_ground | (hips_sunk > SOLVER.max_sunk_m))
    return path + blur(maximum_filter1d(sunk, 5), 0.05)[:, None] * Y


def hands_above_floor(pose: Pose, path: np.ndarray) -> None:
    """Bend the arms, in place, so that no hand sinks."""
    for arm in ARMS:
        wrist = path + pose.positions[:, arm.end]
        sunk = SOLVER.flesh_m / 2 - wrist[:, 1]
        if (rise := np.minimum(sunk, SOLVER.max_sunk_m - sunk).clip(0) * (path[:, 1] > 0)).any():
            pose.reach(arm, path, wrist + np.outer(rise, Y))
