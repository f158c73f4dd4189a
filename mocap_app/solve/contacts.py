"""Decides when the feet are planted, and then holds them still."""

import numpy as np
from scipy.ndimage import binary_opening, minimum_filter1d
from scipy.spatial.transform import Rotation

from mocap_app.kinematics.interpolation import runs
from mocap_app.kinematics.limbs import LEGS, Leg
from mocap_app.kinematics.rotations import X, Y, about, angle_between, basis, between, unit
from mocap_app.lift.inputs import RATE
from mocap_app.skeleton import FEET
from mocap_app.solve.config import SOLVER
from mocap_app.solve.filters import blur, fade_between
from mocap_app.solve.pose import HIPS, Pose


def find_contacts(likelihood: np.ndarray) -> np.ndarray:
    """(G, 4) by hysteresis thresholding: runs that are likely throughout and very likely somewhere."""
    likelihood, (low, high) = blur(likelihood, SOLVER.contact_blur_s), SOLVER.contact_probabilities
    contacts = np.zeros(likelihood.shape, bool)
    for column, values in zip(contacts.T, likelihood.T, strict=True):
        for run in runs(values > low):
            column[run] = values[run].max() > high
    return contacts


def resting_feet(pose: Pose) -> np.ndarray:
    """(G, 4) the joints that the picture shows at rest on the ground, under a camera that stays in its place.

    The lifter misses a runner's brief steps, and is unsure of any foot while the camera shakes.
    """
    if len(pose.error) < 3:
        return np.zeros((len(pose.error), len(FEET)), bool)
    soles = pose.from_camera[:, None] + pose.soles
    pace = np.linalg.norm(blur(np.gradient(pose.from_camera, axis=0), 0.2) * (1 - Y), axis=1, keepdims=True) * RATE
    slowest = np.maximum(SOLVER.resting_m_per_s, SOLVER.resting_pace_share * pace * (pace > SOLVER.running_m_per_s))
    ground = minimum_filter1d(soles[..., 1].min(1), RATE // 2, mode="nearest")[:, None]
    resting = (pose.speed_across_ray(soles) < slowest) & (soles[..., 1] < ground + SOLVER.resting_height_m)
    resting &= (pose.soles[..., 1] < -SOLVER.standing_hips_m * pose.scale) & (
        pose.error[:, FEET] < SOLVER.resting_error_m
    )
    # At the top of a jump the feet are still for a moment too.
    return binary_opening(resting, np.ones((2, 1))) & (
        binary_opening(resting, np.ones((6, 1))) | (pace > SOLVER.running_m_per_s)
    )


def standing(pose: Pose, contacts: np.ndarray) -> np.ndarray:
    """The contacts of feet that are well below the hips, if there are enough. In a fall, the others mislead."""
    upright = contacts & (pose.soles[..., 1] < -SOLVER.upright_hips_m * pose.scale)
    return upright if upright.any(1).sum() >= max(RATE / 3, 0.3 * contacts.any(1).sum()) else contacts


def release_slides(contacts: np.ndarray, feet: np.ndarray) -> np.ndarray:
    """Let go, for a moment, of a joint (G, 4, 3) that has drifted too far to be held in one place."""
    contacts = contacts.copy()
    for column, places in zip(contacts.T, feet.swapaxes(0, 1), strict=True):
        pending = runs(column)
        while pending:
            run = pending.pop()
            if np.linalg.norm(np.ptp(places[run], axis=0)) > SOLVER.max_slide_m:
                drift = np.linalg.norm(places[run] - places[run.start], axis=1)
                at = run.start + int(np.argmax(drift > drift.max() / 2))
                first, last = max(run.start, at - 3), min(run.stop, at + 3)
                column[first:last] = False
                pending += [part for part in (slice(run.start, first), slice(last, run.stop)) if part.stop > part.start]
    return contacts


def plant_feet(pose: Pose, path: np.ndarray, contacts: np.ndarray) -> np.ndarray:
    """Bend the pose's legs, in place, so that planted joints do not move. Gives the hips' path, eased to help."""
    sides = contacts.reshape(-1, 2, 2).swapaxes(0, 1)
    heights = (path[:, None] + pose.soles)[..., 1].reshape(-1, 2, 2).swapaxes(0, 1)
    for leg, planted, height in zip(LEGS, sides, heights, strict=True):
        _steady_foot(pose.orientations, leg, planted, height.min(1) < SOLVER.near_floor_m)
    ankles = path[:, None] + pose.positions[:, [leg.end for leg in LEGS]]
    soles = (path[:, None] + pose.soles).reshape(-1, 2, 2, 3)
    targets = np.stack([ankles[:, side] + _hold(soles[:, side], sides[side]) for side in range(2)], 1)

    path = _ease_pelvis(pose, path, targets, sides.max(2).T)
    for leg, target in zip(LEGS, targets.swapaxes(0, 1), strict=True):
        pose.reach(leg, path, target)
    return path


def _steady_foot(orientations: np.ndarray, leg: Leg, planted: np.ndarray, on_floor: np.ndarray) -> None:
    """A foot that is down at heel and toe does not turn, and on the floor it lies flat."""
    foot, flat = orientations[:, leg.end], planted.min(1)
    wanted = foot.copy()
    if stances := runs(flat):
        means = np.array([foot[run].mean(0) for run in stances])
        means = basis(means[..., 0], means[..., 1])
        level = np.array([on_floor[run].mean() > 0.5 for run in stances])
        level &= angle_between(means[..., 1], Y) < np.radians(SOLVER.flat_foot_deg)
        means[level] = (between(means[..., 1], Y) @ means)[level]
        wanted[flat] = means.repeat([run.stop - run.start for run in stances], axis=0)
    change = fade_between(Rotation.from_matrix(wanted @ foot.swapaxes(1, 2)).as_rotvec(), flat, SOLVER.foot_turn_fade_s)
    orientations[:, leg.end] = foot = Rotation.from_rotvec(change).as_matrix() @ foot
    # Toes on the floor stay level as the heel rises.
    pitch = np.arcsin(np.clip(-foot[:, 1, 2], 0, 0.85))
    orientations[:, leg.toe] = foot @ about(X, -pitch * blur(1.0 * (planted[:, 1] & on_floor), 0.05))


def _hold(soles: np.ndarray, planted: np.ndarray) -> np.ndarray:
    """How far (G, 3) to move a foot, given its heel and toe (G, 2, 3) and which of them are planted (G, 2)."""
    shift = np.zeros((len(soles), 3))
    down, both = planted.max(1), planted[1:] & planted[:-1]
    slip = (np.diff(soles, axis=0) * both[..., None]).sum(1) / np.maximum(both.sum(1), 1)[:, None]
    for run in runs(down):
        undo = -np.cumsum(np.r_[np.zeros((1, 3)), slip[run.start : run.stop - 1]], axis=0)
        shift[run] = undo - undo.mean(0)
        lowest = np.median((soles[run, :, 1] + shift[run, 1:2]).min(1))
        shift[run, 1] -= lowest if -SOLVER.max_sunk_m < lowest < SOLVER.near_floor_m else 0
    shift = fade_between(shift, down, SOLVER.foot_fade_s)
    sunk = -(soles[..., 1].min(1) + shift[:, 1])
    shift[:, 1] += blur(np.minimum(sunk, SOLVER.max_sunk_m - sunk).clip(0, 2 * SOLVER.near_floor_m), 0.03) * ~down
    return shift


def _ease_pelvis(pose: Pose, path: np.ndarray, targets: np.ndarray, standing: np.ndarray) -> np.ndarray:
    """Shift and roll the pelvis so that the knees keep their bend.

    A straight knee bends by ten degrees to shorten its leg by three millimetres, and cannot lengthen it at all. Left
    to the knees alone, holding the feet would make them pop.
    """
    positions = pose.positions
    ankles = [leg.end for leg in LEGS]
    legs = positions[:, ankles] - positions[:, HIPS]
    length = np.linalg.norm(legs, axis=-1)
    longest = -pose.offsets[[LEGS[0].middle, LEGS[0].end], 1].sum()
    bend = 2 * np.arccos(np.clip(length / longest, 0, 1))
    weights = (0.03 + blur(1.0 * standing, 0.06)) / (bend + 0.15) ** 2 * 4
    for _ in range(2):
        positions = pose.positions
        reach = targets - path[:, None] - positions[:, HIPS]
        excess, direction = np.linalg.norm(reach, axis=-1) - length, unit(reach)
        forward = pose.orientations[:, 0, :, 2]
        roll = np.vecdot(direction, np.cross(forward[:, None], positions[:, HIPS]))
        effects = np.concatenate([direction, roll[..., None]], -1)  # (G, 2, 4) of x, y, z and roll on each leg
        normal = effects.swapaxes(1, 2) @ (weights[..., None] * effects) + np.diag([3, 1, 3, 0.05])
        change = np.linalg.solve(normal, effects.swapaxes(1, 2) @ (weights * excess)[..., None])[..., 0]
        change = blur(change, 0.035)
        path, most = path + change[:, :3], SOLVER.max_pelvis_roll_rad
        pose.orientations[:, 0] = about(forward, change[:, 3].clip(-most, most)) @ pose.orientations[:, 0]
    return path
