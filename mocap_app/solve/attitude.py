"""Which way the camera faced in each frame: its turning from the background, and gravity from scene and people."""

from collections.abc import Sequence

import numpy as np
from scipy.ndimage import gaussian_filter1d

from mocap_app.axes import basis, nearest_rotation
from mocap_app.lift.stretches import Lens, Stretch
from mocap_app.lift.windows import Lifted
from mocap_app.rotations import Y, Z, between, from_quaternions, rotate, to_quaternions, unit

_STILL = 0.004
"""A background that strays by less than this share of the picture's diagonal is a camera that stood still."""
_LINES = 20
"""How many times as much the up of the scene's lines counts as the lifter's."""


def has_moved(background: np.ndarray, lens: Lens) -> bool:
    """For one shot's homographies."""
    start = corners = np.array([[0, lens.width, 0, lens.width], [0, 0, lens.height, lens.height], [1, 1, 1, 1]])
    for step in background[1:][(background[1:] != np.eye(3)).any((1, 2))]:
        corners = step @ corners
        if abs(corners / corners[2] - start).max() > _STILL * np.hypot(lens.width, lens.height):
            return True
    return False


def turning(background: np.ndarray, lens: Lens) -> np.ndarray:
    """(N, 3, 3) from the camera's axes in each frame of a shot to those in its first."""
    # A camera that also travels or zooms gives no pure rotation, so fit one to rays across the picture.
    grid = np.array([(x * lens.width, y * lens.height, 1) for x in (0.2, 0.8) for y in (0.2, 0.8)])
    to_rays = np.linalg.inv(lens.matrix)
    before, after = unit(grid @ to_rays.T), unit(grid @ (to_rays @ background).swapaxes(1, 2))
    turns = nearest_rotation(before.T @ after)
    turns[0] = np.eye(3)
    for frame in range(1, len(turns)):
        turns[frame] = turns[frame - 1] @ turns[frame]
    return turns


def sample(rotations: np.ndarray, times: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Rotations (N, 3, 3) at other times."""
    columns = to_quaternions(rotations).T
    return from_quaternions(np.stack([np.interp(wanted, times, column) for column in columns], -1))


def camera_rotations(
    background: np.ndarray, times: np.ndarray, lens: Lens, people: Sequence[tuple[Stretch, Lifted]], moved: bool
) -> np.ndarray:
    """(N, 3, 3) from the camera's axes to the world's, in which the shot starts by looking along -Z."""
    turns = turning(background, lens) if moved else np.tile(np.eye(3), (len(times), 1, 1))
    seconds = np.arange(np.floor(times[0]), np.ceil(times[-1]) + 1)
    votes = np.zeros((len(seconds), 3))
    for stretch, lifted in people:
        lined = stretch.up.any(1, keepdims=True)
        ups = rotate(sample(turns, times, stretch.times), np.where(lined, _LINES * stretch.up, unit(lifted.up)))
        # The lifter's up is shorter when it is unsure, and people whose joints it is sure of know better.
        weights = (np.linalg.norm(lifted.up, axis=-1).clip(0, 1) ** 4 / lifted.error.mean(1)) ** 2
        np.add.at(votes, (stretch.times - seconds[0]).round().astype(int), ups * weights[:, None])
    up = unit(votes.sum(0)) if people else -Y
    if moved:  # Turning that is summed frame by frame drifts.
        near = unit(gaussian_filter1d(votes, 3, axis=0) + 1e-6 * votes.sum(0) + 1e-9 * up)
        turns = sample(between(near, up), seconds, times) @ turns
    back = -Z if abs(up[2]) < 0.98 else Y * np.sign(-up[2])
    y, z, x = basis(up, back).T
    return np.array([x, y, z]) @ turns
