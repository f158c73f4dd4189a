"""The path of the hips: the best fit to the picture, the lifter's velocity, the planted feet and the floor.

It is one sparse least-squares problem. Each term is divided by its sigma in `SolverConfig`.
"""

import numpy as np
from scipy import sparse
from scipy.linalg import solveh_banded
from scipy.ndimage import gaussian_filter1d

from mocap_app.kinematics.interpolation import differences, runs
from mocap_app.kinematics.rotations import Y, unit
from mocap_app.lift.inputs import RATE
from mocap_app.lift.protocol import USUAL_ERROR
from mocap_app.solve.config import SOLVER
from mocap_app.solve.pose import Pose


def find_path(pose: Pose, contacts: np.ndarray, camera: np.ndarray, known: np.ndarray, floor: bool) -> np.ndarray:
    """The hips (G, 3). The camera's positions count where they are `known`, and Y = 0 if it is the `floor`."""
    length, soles, near = len(contacts), pose.soles, SOLVER.near_floor_m
    doubt = (pose.error.mean(1) / USUAL_ERROR).clip(0.7, 6)
    ray, distance = unit(pose.from_camera), pose.apparent_distance.clip(*SOLVER.distances_m) * doubt
    along = ray[:, :, None] * ray[:, None]
    # If the camera's place is never known, the first frame still says where the path begins.
    trust = (known if known.any() else np.arange(length) == 0) / distance**2
    weights = (
        along / (SOLVER.along_ray_sigma_share * pose.zoom) ** 2 + (np.eye(3) - along) / SOLVER.across_ray_sigma_share**2
    )
    weights *= trust[:, None, None]
    pulls = np.einsum("gab,gb->ga", weights, camera + pose.from_camera)

    give = (1 + SOLVER.knee_give_per_rad2 * pose.knee_bends**2).repeat(2, axis=1)
    planted = (contacts[1:] & contacts[:-1]) / (SOLVER.planted_sigma_m * doubt[1:, None] * give[1:]) ** 2
    for column in planted.T:
        # Errors in the pose do not add up while a foot stays down, so a long stance counts for more in each frame.
        for run in runs(column > 0):
            column[run] *= np.clip((run.stop - run.start) / SOLVER.stance_frames, 1, 10) ** 2
    free = 1 / (SOLVER.velocity_sigma_m * doubt[1:]) ** 2
    moves = free[:, None] * (pose.velocity[1:] + pose.velocity[:-1]) / (2 * RATE)
    moves -= (planted[..., None] * np.diff(soles, axis=0)).sum(1)
    if known.all():
        moves += (free + planted.sum(1))[:, None] * _unexplained(pose, camera, distance)
    step, jerk = differences(length, 1), differences(length, 3)
    chain = step.T @ sparse.diags_array(free + planted.sum(1)) @ step + jerk.T @ jerk / SOLVER.jerk_sigma_m**2
    pulls += step.T @ moves

    path = _solve(chain, weights, pulls)
    if floor:
        # Along the line of sight the first path may be well off, and so may the feet's height; then close in.
        for reach in (near + 0.06 * abs(pose.from_camera[:, 1:2]), near):
            heights = path[:, 1:2] + soles[..., 1]
            lowest = heights == np.where(contacts, heights, np.inf).min(1, keepdims=True)
            on_floor = (heights < reach) & ((heights > near - reach - SOLVER.max_sunk_m) | ~known[:, None])
            held = np.where(on_floor, 1 / (SOLVER.floor_sigma_m * give) ** 2, ~known[:, None] / SOLVER.drift_sigma_m**2)
            down = contacts * lowest * held
            more = down.sum(1)[:, None, None] * np.outer(Y, Y)
            path = _solve(chain, weights + more, pulls - (down * soles[..., 1]).sum(1)[:, None] * Y)
    return path


def _unexplained(pose: Pose, camera: np.ndarray, distance: np.ndarray) -> np.ndarray:
    """Each frame's move (G - 1, 3) over the ground that the picture clearly shows and the body's own motion does not.

    That is a treadmill's belt, a skater's glide, or the part of a sprint that the lifter takes for a jog.
    """
    if len(distance) < RATE / 2:
        return np.zeros((len(distance) - 1, 3))
    excess = np.diff(camera + pose.from_camera, axis=0) * RATE - (pose.velocity[1:] + pose.velocity[:-1]) / 2
    excess = gaussian_filter1d(excess, SOLVER.slip_blur_s * RATE, axis=0) * (1 - Y)  # Mirrored at the ends.
    ray = unit(pose.from_camera[1:] * (1 - Y))
    along = np.vecdot(excess, ray)[:, None] * ray
    across_noise, along_noise = SOLVER.slip_noises_per_s
    noise = across_noise * distance[1:], along_noise * pose.zoom * distance[1:]
    ratio = sum(np.vecdot(part, part) / each**2 for part, each in zip((excess - along, along), noise, strict=True))
    return excess * (np.sqrt(ratio) - 1).clip(0, 1)[:, None] / RATE


def _solve(chain: sparse.sparray, weights: np.ndarray, pulls: np.ndarray) -> np.ndarray:
    """The normal equations: `chain` (G, G) ties frames on each axis alike, and `weights` (G, 3, 3) tie the axes."""
    length = len(pulls)
    bands = np.zeros((min(10, 3 * length), length, 3))
    for k in range(min(4, length)):
        bands[3 * k, : length - k] = chain.diagonal(k)[:, None]
    for k in range(3):
        bands[k, :, : 3 - k] += weights.diagonal(k, 1, 2)
    return solveh_banded(bands.reshape(len(bands), -1), pulls.ravel(), lower=True).reshape(-1, 3)
