"""Which way is up in one shot, from the scene's straight lines and from the people in it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d

from mocap_app.camera.model import Camera
from mocap_app.camera.motion import relative_rotations
from mocap_app.camera.vanishing_points import LineFit
from mocap_app.kinematics.interpolation import rotations_at
from mocap_app.kinematics.rotations import Y, Z, basis, between, rotate, unit

_SCENE_WEIGHT = 20
"""How many times as much the up of the scene's lines counts as the lifter's."""
_DRIFT_SECONDS = 2.5
"""For how long the rotation of a moving camera is trusted."""


@dataclass(frozen=True, eq=False)
class UpEstimate:
    """Up in the camera's axes, at the G times of one segment of one person."""

    times: np.ndarray
    body: np.ndarray
    """(G, 3) the lifter's, which is shorter than 1 when it is unsure."""
    error: np.ndarray
    """(G,) the metres by which the lifter expects the joints to be wrong."""
    scene: np.ndarray
    """(G, 3) as `Camera.scene_up`."""


def upright_rotations(
    camera: Camera, background: np.ndarray, times: np.ndarray, estimates: Sequence[UpEstimate]
) -> np.ndarray:
    """(N, 3, 3) from the camera's axes to the world's, in which Y is up and the shot starts by looking along -Z."""
    turns = np.tile(np.eye(3), (len(times), 1, 1))
    if camera.moved:
        turns = relative_rotations(background, camera.intrinsics)
    seconds = np.arange(np.floor(times[0]), np.ceil(times[-1]) + 1)
    votes = np.zeros((len(seconds), 3))
    for estimate in estimates:
        best = np.where(estimate.scene.any(1, keepdims=True), _SCENE_WEIGHT * estimate.scene, unit(estimate.body))
        ups = rotate(rotations_at(estimate.times, times, turns), best)
        weights = (np.linalg.norm(estimate.body, axis=-1).clip(0, 1) ** 4 / estimate.error) ** 2
        np.add.at(votes, (estimate.times - seconds[0]).round().astype(int), ups * weights[:, None])
    up = unit(votes.sum(0)) if estimates else -Y
    if camera.moved:  # Rotations that are chained frame by frame drift.
        near = unit(gaussian_filter1d(votes, 3, axis=0) + 1e-6 * votes.sum(0) + 1e-9 * up)
        turns = rotations_at(times, seconds, between(near, up)) @ turns
    back = -Z if abs(up[2]) < 0.98 else Y * np.sign(-up[2])
    y, z, x = basis(up, back).T
    return np.array([x, y, z]) @ turns


def scene_up(fits: dict[int, LineFit], times: np.ndarray, rotations: np.ndarray, moved: bool) -> np.ndarray:
    """`Camera.scene_up` in every frame, from the fits of a few frames."""
    votes = np.zeros((len(times), 3))
    reach = _DRIFT_SECONDS if moved else np.inf
    for frame, fit in fits.items():
        near = slice(*np.searchsorted(times, [times[frame] - 3 * reach, times[frame] + 3 * reach]))
        weights = np.exp(-0.5 * ((times[near] - times[frame]) / reach) ** 2) / fit.up_error**2
        votes[near] += weights[:, None] * (rotations[frame] @ fit.up)
    return rotate(rotations.mT, unit(votes))
