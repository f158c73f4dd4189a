"""How the camera moved through one shot: its rotation from the background, and its position from a person."""

import numpy as np

from mocap_app.camera.model import Intrinsics
from mocap_app.kinematics.interpolation import linear
from mocap_app.kinematics.rotations import nearest_rotation, unit

_STILL = 0.004
"""A background that strays by less than this share of the picture's diagonal is a camera that stood still."""


def has_moved(background: np.ndarray, intrinsics: Intrinsics) -> bool:
    """For one shot's homographies."""
    width, height = intrinsics.width, intrinsics.height
    start = corners = np.array([[0, width, 0, width], [0, 0, height, height], [1, 1, 1, 1]])
    for step in background[1:][(background[1:] != np.eye(3)).any((1, 2))]:
        corners = step @ corners
        if abs(corners / corners[2] - start).max() > _STILL * np.hypot(width, height):
            return True
    return False


def relative_rotations(background: np.ndarray, intrinsics: Intrinsics) -> np.ndarray:
    """(N, 3, 3) from the camera's axes in each frame of a shot to those in its first."""
    # A camera that also travels or zooms gives no pure rotation, so fit one to rays across the picture.
    grid = np.array([(x * intrinsics.width, y * intrinsics.height, 1) for x in (0.2, 0.8) for y in (0.2, 0.8)])
    to_rays = np.linalg.inv(intrinsics.matrix)
    before, after = unit(grid @ to_rays.T), unit(grid @ (to_rays @ background).swapaxes(1, 2))
    turns = nearest_rotation(before.T @ after)
    turns[0] = np.eye(3)
    for frame in range(1, len(turns)):
        turns[frame] = turns[frame - 1] @ turns[frame]
    return turns


def locate(
    times: np.ndarray, positions: np.ndarray, known: np.ndarray, seen: np.ndarray, implied: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """A moving camera's positions (N, 3), and where they are known (N,), with what one more person adds.

    That person is in the frames `seen`, and their path implies those positions (F, 3) for the camera.
    """
    positions, known, new = positions.copy(), known.copy(), ~known[seen]
    positions[seen[new]], known[seen] = implied[new], True
    return linear(times, times[known], positions[known]), known
