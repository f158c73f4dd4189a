"""One person's skeleton: constant, symmetric bones, and the rotations that put them on the lifter's joints."""

from collections.abc import Sequence

import numpy as np

from mocap_app.kinematics.limbs import ARMS, LEGS, Arm, Limb
from mocap_app.kinematics.rotations import X, about, basis, between, rotate, unit
from mocap_app.lift.windows import Lifted
from mocap_app.skeleton import JOINT, MIRROR, OFFSETS, PARENTS, TRUNK
from mocap_app.solve.config import SOLVER


def fit_offsets(segments: Sequence[Lifted]) -> np.ndarray:
    """(J, 3) the median over the frames in which the lifter is surest."""
    positions, axes, error = (
        np.concatenate([getattr(s, name) for s in segments]) for name in ("positions", "axes", "error")
    )
    doubt = error.mean(1)
    rows = np.flatnonzero(doubt <= np.quantile(doubt, SOLVER.surest_frames_share))[:: len(doubt) // 2000 + 1]
    parents = [0, *PARENTS[1:]]
    bones = positions[rows] - positions[rows][:, parents]
    frames = basis(axes[rows, :, 0], axes[rows, :, 1])[:, parents]
    direction = np.median(rotate(frames.swapaxes(-1, -2), bones), axis=0)
    for limb in ARMS + LEGS:
        direction[[limb.middle, limb.end]] = limb.along
    # A lifter that is unsure can answer with next to no bone at all.
    usual = np.linalg.norm(OFFSETS, axis=-1)
    lengths = np.median(np.linalg.norm(bones, axis=-1), axis=0).clip(*np.outer(SOLVER.bone_length_shares, usual))
    offsets = unit(direction) * lengths[:, None]
    return (offsets + offsets[MIRROR] * [-1, 1, 1]) / 2


def fit_orientations(positions: np.ndarray, axes: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """(G, J, 3, 3) the lifter's own orientations, turned as little as brings the bones onto its positions."""
    orientations = basis(axes[:, :, 0], axes[:, :, 1])
    hips, spine, chest, upper_chest, neck, head = map(JOINT.__getitem__, TRUNK)

    def turn(joints: list[int], now: np.ndarray, wanted: np.ndarray) -> None:
        orientations[:, joints] = between(now, wanted)[:, None] @ orientations[:, joints]

    def bone(joint: int) -> np.ndarray:
        return rotate(orientations[:, PARENTS[joint]], offsets[joint])

    left, right = (leg.base for leg in LEGS)
    turn([hips], bone(left) - bone(right), positions[:, left] - positions[:, right])
    at = (positions[:, left] + positions[:, right] - bone(left) - bone(right)) / 2 + bone(spine)

    # The spine's joints cannot be seen, so it keeps its shape and leans as a whole towards the shoulders.
    for arm in ARMS:
        turn([arm.collar], bone(arm.base), positions[:, arm.base] - positions[:, arm.collar])
    girdle, (left_arm, right_arm) = [upper_chest, *(arm.collar for arm in ARMS)], ARMS

    def shoulder(arm: Arm) -> np.ndarray:
        return bone(arm.collar) + bone(arm.base)

    left_at, right_at = (positions[:, arm.base] for arm in ARMS)
    turn(girdle, shoulder(left_arm) - shoulder(right_arm), left_at - right_at)
    trunk = bone(chest) + bone(upper_chest) + (shoulder(left_arm) + shoulder(right_arm)) / 2
    turn([spine, chest, *girdle], trunk, (left_at + right_at) / 2 - at)
    at = at + bone(chest) + bone(upper_chest)
    for arm in ARMS:
        turn([arm.collar], bone(arm.base), positions[:, arm.base] - at - bone(arm.collar))
    turn([neck], bone(head), positions[:, head] - positions[:, neck])

    for limb in ARMS + LEGS:
        _fit_limb(limb, positions, orientations, offsets)
    for leg in LEGS:
        turn([leg.end, leg.toe], bone(leg.toe), positions[:, leg.toe] - positions[:, leg.end])
    return orientations


def _fit_limb(limb: Limb, positions: np.ndarray, orientations: np.ndarray, offsets: np.ndarray) -> None:
    """Make the middle joint a one-way hinge. Its axis comes from the bend, or if straight from the lifter."""
    upper, lower = map(unit, limb.bones(positions))
    expected = unit((orientations[:, limb.base] + orientations[:, limb.middle]) @ limb.hinge)
    bend = np.cross(upper, lower)
    hinge = unit(SOLVER.straight_limb_sine * expected + bend * np.vecdot(bend, expected).clip(0)[:, None])
    angle = np.arctan2(np.vecdot(bend, hinge), np.vecdot(upper, lower))
    most = np.radians(SOLVER.max_hinge_deg)
    angle = np.where(angle < -np.pi / 2, most, angle.clip(0, most))
    first = limb.orient(upper, hinge)
    second = first @ about(limb.hinge, angle)
    reach = first @ offsets[limb.middle] + second @ offsets[limb.end]
    swing = between(reach, positions[:, limb.end] - positions[:, limb.base])
    orientations[:, limb.base], orientations[:, limb.middle] = swing @ first, swing @ second


def share_forearm_twist(orientations: np.ndarray) -> None:
    """Give each forearm a share of its hand's twist, so that a skinned wrist does not collapse."""
    for arm in ARMS:
        hand = orientations[:, arm.middle].swapaxes(1, 2) @ orientations[:, arm.end]
        # The sine, not the angle, which would jump at a half turn.
        twist = (hand[:, 2, 1] - hand[:, 1, 2]) / 2
        orientations[:, arm.middle] = orientations[:, arm.middle] @ about(X, SOLVER.forearm_twist_share * twist)
