"""How the camera moved through one shot: its rotation from the background, and its position from a person."""

from dataclasses import replace
from functools import reduce

import numpy as np

from mocap_app.camera.model import Intrinsics
from mocap_app.kinematics.interpolation import linear
from mocap_app.kinematics.rotations import nearest_rotation, unit

_STILL = 0.004
"""A background that strays by less than this share of the picture's diagonal is a camera that stood still."""
_CHAIN_SECONDS = 1.0
_GRID = (0.15, 0.5, 0.85)
_ZOOMS = 1.05 ** np.arange(-16, 54)
_RUNNING = 1.2
"""Metres a second, by the lifter."""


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


def focal_from_rotation(background: np.ndarray, times: np.ndarray, intrinsics: Intrinsics) -> float | None:
    """Self-calibration: the focal length for which the homographies are most nearly rotations.

    None unless that is clearly better than the one given. Long lenses fit alike, so it is the nearest that fits well.
    """
    chained = []
    for steps in np.split(background, np.searchsorted(times, np.arange(times[0], times[-1], _CHAIN_SECONDS))):
        if len(steps := steps[steps[:, 2, :2].any(1)]):  # The others were fitted without perspective.
            chained.append(reduce(np.matmul, steps[::-1]))
    if not chained:
        return None
    grid = np.array([(x * intrinsics.width, y * intrinsics.height, 1) for x in _GRID for y in _GRID])
    seen = grid @ np.array(chained).mT
    seen, errors = seen / seen[..., 2:], []
    for zoom in _ZOOMS:
        matrix = replace(intrinsics, focal=zoom * intrinsics.focal).matrix
        before, after = (unit(each @ np.linalg.inv(matrix).T) for each in (grid, seen))
        turned = before @ nearest_rotation(after.mT @ before).mT @ matrix.T
        errors.append(np.linalg.norm(turned / turned[..., 2:] - seen, axis=-1).mean())
    least, given = min(errors), errors[int(abs(np.log(_ZOOMS)).argmin())]
    # A camera that travels fits no lens, and a small turn fits any.
    if least > 0.05 * np.linalg.norm(seen - grid, axis=-1).mean() or given < 1.5 * least + 1:
        return None
    fitting = _ZOOMS[np.array(errors) < 1.03 * least]
    return float(intrinsics.focal * fitting[abs(np.log(fitting)).argmin()])


def only_turned(by_picture: np.ndarray, by_body: np.ndarray, distance: float, rate: float) -> bool:
    """Whether a camera that moved stayed in its place, as in a pan or a shake, and was not carried.

    The test is whether the path (G, 3) that the picture then gives someone agrees with that from their own steps.
    """
    covered = np.r_[0, np.cumsum(np.linalg.norm(np.diff(by_body, axis=0), axis=1))]
    for lag in {min(round(seconds * rate), len(by_body) - 1) for seconds in (1.5, 6, 24)} - {0}:
        seen, walked, way = (each[lag:] - each[:-lag] for each in (by_picture[:, ::2], by_body[:, ::2], covered))
        agrees = np.linalg.norm(seen - walked, axis=1) < 0.15 + 0.03 * distance + 0.35 * way
        # A lifter takes a sprint for a jog.
        faster = (way > _RUNNING * lag / rate) & (np.vecdot(seen, walked) > 0.7 * np.vecdot(walked, walked))
        if (agrees | faster).mean() < 0.75:
            return False
    return True


def locate(
    times: np.ndarray, positions: np.ndarray, known: np.ndarray, seen: np.ndarray, implied: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """A moving camera's positions (N, 3), and where they are known (N,), with what one more person adds.

    That person is in the frames `seen`, and their path implies those positions (F, 3) for the camera.
    """
    positions, known, new = positions.copy(), known.copy(), ~known[seen]
    positions[seen[new]], known[seen] = implied[new], True
    return linear(times, times[known], positions[known]), known
