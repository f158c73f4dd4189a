"""A whole skeleton from 17 joints, so that every head of a lifter has something to learn and the app can solve it.

The 17 stay exactly where they are. What they cannot show is left at rest: the turn of the head, the twist of the
forearms, and the hands' and feet's own motion.
"""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from mocap_app.kinematics.limbs import ARMS, LEGS
from mocap_app.kinematics.rotations import X, Y, basis, between, rotate, unit
from mocap_app.lift.inputs import RATE
from mocap_app.skeleton import JOINT, JOINTS, OFFSETS, PARENTS, TRUNK
from mocap_app.train.datasets.recording import SEVENTEEN

_PLANTED = 0.25
"""An ankle is planted below this many metres a second."""
_HIPS, _SPINE, _CHEST, _UPPER_CHEST, _NECK, _HEAD = (JOINT[name] for name in TRUNK)


def joint_pixels(pixels: np.ndarray) -> np.ndarray:
    """(..., J, 2) from the 17 points (..., 17, 2). The toes are put at the ankles."""
    at = _with_spine_and_collars(pixels)
    at[..., [leg.toe for leg in LEGS], :] = at[..., [leg.end for leg in LEGS], :]
    return at


def _with_spine_and_collars(points: np.ndarray) -> np.ndarray:
    at = np.zeros((*points.shape[:-2], len(JOINTS), points.shape[-1]))
    at[..., SEVENTEEN, :] = points
    at[..., _SPINE, :] = (2 * at[..., _HIPS, :] + at[..., _CHEST, :]) / 3
    for arm, other in (ARMS, ARMS[::-1]):
        at[..., arm.collar, :] = 0.57 * at[..., arm.base, :] + 0.43 * at[..., other.base, :]
    return at


def complete(joints: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Positions (B, T, J, 3), orientations and contacts (B, T, 4), for joints (B, T, 17, 3) at `RATE` with Y up."""
    at = _with_spine_and_collars(joints).reshape(-1, len(JOINTS), 3)
    ankles = gaussian_filter1d(joints[:, :, [SEVENTEEN.index(leg.end) for leg in LEGS]], 1, axis=1, mode="nearest")
    planted = np.linalg.norm(np.gradient(ankles, axis=1), axis=-1) * RATE < _PLANTED
    turns = np.empty((*at.shape, 3))
    _trunk(at, turns)
    _limbs(at, turns)
    for leg, down in zip(LEGS, gaussian_filter1d(1.0 * planted, 1.5, axis=1).reshape(-1, 2).T, strict=True):
        # A foot is square to its shank, but lies flat while an upright leg stands on it.
        shank = turns[:, leg.middle]
        flat = (down * shank[:, 1, 1].clip(0))[:, None]
        turns[:, leg.end] = turns[:, leg.toe] = basis(shank @ X, (1 - flat) * (shank @ Y) + flat * Y)
        at[:, leg.toe] = at[:, leg.end] + turns[:, leg.end] @ OFFSETS[leg.toe]
    shape = *joints.shape[:2], len(JOINTS), 3
    return at.reshape(shape), turns.reshape(*shape, 3), planted.repeat(2, axis=-1)


def _trunk(at: np.ndarray, turns: np.ndarray) -> None:
    pelvis, girdle = (unit(at[:, left.base] - at[:, right.base]) for left, right in (LEGS, ARMS))
    lower, upper = at[:, _CHEST] - at[:, _HIPS], at[:, _UPPER_CHEST] - at[:, _CHEST]
    turns[:, _HIPS] = basis(pelvis, lower)
    turns[:, _SPINE] = basis(2 * pelvis + girdle, lower)
    turns[:, _CHEST] = basis(pelvis + 2 * girdle, upper)
    turns[:, _UPPER_CHEST] = basis(girdle, upper)
    turns[:, _NECK] = turns[:, _HEAD] = basis(girdle, at[:, _HEAD] - at[:, _UPPER_CHEST])
    turns[:, [arm.collar for arm in ARMS]] = turns[:, _UPPER_CHEST, None]


def _limbs(at: np.ndarray, turns: np.ndarray) -> None:
    """A bent limb shows its own hinge. A straight one has swung from its rest without a twist."""
    for limb in ARMS + LEGS:
        upper, lower = map(unit, limb.bones(at))
        parent = turns[:, PARENTS[limb.base]]
        untwisted = rotate(between(parent @ limb.along, upper), parent @ limb.hinge)
        bend = np.cross(upper, lower)
        turns[:, limb.base] = limb.orient(upper, bend * np.vecdot(bend, bend)[:, None] + 0.02 * untwisted)
        turns[:, limb.middle] = turns[:, limb.end] = limb.orient(lower, turns[:, limb.base] @ limb.hinge)
