"""The path of the hips: the best fit to the picture, the lifter's velocity, the planted feet and the floor.

It is one sparse least-squares problem. Each term is divided by how far it may be wrong, in metres a frame.
"""

import numpy as np
from scipy import sparse
from scipy.linalg import solveh_banded

from mocap_app.ground import NEAR_FLOOR
from mocap_app.lift.inputs import RATE
from mocap_app.rotations import Y, unit
from mocap_app.solve.floor import SUNK
from mocap_app.solve.pose import Pose
from mocap_app.solve.signals import differences, runs

_ACROSS = 0.003
_ALONG = 0.008
"""The picture places the hips well across the line of sight, and badly along it. Both are shares of the distance."""
_VELOCITY = 0.004
_PLANTED = 0.004
_FLOOR = 0.01
_GIVE = 1.5
"""A bent knee can take up a mismatch between the picture and a planted foot, so that foot holds the hips less."""
_JERK = 0.003
_DRIFT = 0.15
"""Without the picture, height drifts by centimetres a step, so planted feet are always drawn gently to the floor."""
_STANCE = 20
"""The frames that a foot stays down in a walk."""


def find_path(pose: Pose, contacts: np.ndarray, camera: np.ndarray, known: np.ndarray, floor: bool) -> np.ndarray:
    """The hips (G, 3). The camera's positions count where they are `known`, and Y = 0 if it is the `floor`."""
    length, soles = len(contacts), pose.soles
    doubt = (pose.error.mean(1) / 0.04).clip(0.7, 6)
    ray, distance = unit(pose.sight), np.linalg.norm(pose.sight, axis=-1).clip(2.5, 100) * doubt
    along = ray[:, :, None] * ray[:, None]
    # If the camera's place is never known, the first frame still says where the path begins.
    trust = (known if known.any() else np.arange(length) == 0) / distance**2
    weights = (along / _ALONG**2 + (np.eye(3) - along) / _ACROSS**2) * trust[:, None, None]
    pulls = np.einsum("gab,gb->ga", weights, camera + pose.sight)

    give = (1 + _GIVE * pose.knee_bends**2).repeat(2, axis=1)
    planted = (contacts[1:] & contacts[:-1]) / (_PLANTED * doubt[1:, None] * give[1:]) ** 2
    for column in planted.T:
        # Errors in the pose do not add up while a foot stays down, so a long stance counts for more in each frame.
        for run in runs(column > 0):
            column[run] *= np.clip((run.stop - run.start) / _STANCE, 1, 10) ** 2
    free = 1 / (_VELOCITY * doubt[1:]) ** 2
    moves = free[:, None] * (pose.velocity[1:] + pose.velocity[:-1]) / (2 * RATE)
    moves -= (planted[..., None] * np.diff(soles, axis=0)).sum(1)
    step, jerk = differences(length, 1), differences(length, 3)
    chain = step.T @ sparse.diags_array(free + planted.sum(1)) @ step + jerk.T @ jerk / _JERK**2
    pulls += step.T @ moves

    path = _solve(chain, weights, pulls)
    if floor:
        # Along the line of sight the first path may be well off, and so may the feet's height; then close in.
        for reach in (NEAR_FLOOR + 0.06 * abs(pose.sight[:, 1:2]), NEAR_FLOOR):
            heights = path[:, 1:2] + soles[..., 1]
            lowest = heights == np.where(contacts, heights, np.inf).min(1, keepdims=True)
            on_floor = (heights < reach) & ((heights > NEAR_FLOOR - reach - SUNK) | ~known[:, None])
            down = contacts * lowest * np.where(on_floor, 1 / (_FLOOR * give) ** 2, ~known[:, None] / _DRIFT**2)
            more = down.sum(1)[:, None, None] * np.outer(Y, Y)
            path = _solve(chain, weights + more, pulls - (down * soles[..., 1]).sum(1)[:, None] * Y)
    return path


def _solve(chain: sparse.sparray, weights: np.ndarray, pulls: np.ndarray) -> np.ndarray:
    """The normal equations: `chain` (G, G) ties frames on each axis alike, and `weights` (G, 3, 3) tie the axes."""
    length = len(pulls)
    bands = np.zeros((min(10, 3 * length), length, 3))
    for k in range(min(4, length)):
        bands[3 * k, : length - k] = chain.diagonal(k)[:, None]
    for k in range(3):
        bands[k, :, : 3 - k] += weights.diagonal(k, 1, 2)
    return solveh_banded(bands.reshape(len(bands), -1), pulls.ravel(), lower=True).reshape(-1, 3)
