"""Adds the motion that optical capture usually lacks: wrists, collarbones and toes, and more of the head."""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from mocap_app.kinematics.limbs import ARMS, LEGS
from mocap_app.kinematics.rotations import X, Y, Z, about
from mocap_app.skeleton import JOINT


def smooth_noise(rng: np.random.Generator, frames: int, count: int, sigma: float) -> np.ndarray:
    """(frames, count) of smooth noise with a standard deviation of 1, that changes over about `sigma` frames."""
    noise = gaussian_filter1d(rng.standard_normal((frames + int(8 * sigma), count)), sigma, axis=0, mode="wrap")
    return noise[:frames] * np.sqrt(2 * np.sqrt(np.pi) * sigma)


def add_secondary_motion(orientations: np.ndarray, contacts: np.ndarray, rng: np.random.Generator) -> None:
    """Change a take's orientations (F, J, 3, 3) in place. `contacts` is (F, 4), from 0 to 1."""

    def noise(count: int) -> np.ndarray:
        slow, fast = (smooth_noise(rng, len(orientations), count, sigma) for sigma in (40, 8))
        return (0.9 * slow + 0.4 * fast).T

    chest = orientations[:, JOINT["upper_chest"]]
    for arm in ARMS:
        side = arm.along[0]
        # At 0 the palm faces across the elbow's hinge, as it does on a hanging arm. It turns further down than up.
        twist, flex, deviate = noise(3)
        hand = about(X, 0.25 + 0.6 * twist) @ about(Z, 0.28 * side * flex) @ about(Y, 0.14 * deviate)
        orientations[:, arm.end] = orientations[:, arm.middle] @ hand
        # The collarbone rises with a raised arm and follows one that reaches forward.
        _, up, forward = np.einsum("fab,fa->bf", chest, orientations[:, arm.base] @ arm.along)
        shrug, slump = noise(2)
        rise = 0.42 * ((up + 1) / 2) ** 1.5 + 0.05 * shrug
        orientations[:, arm.collar] = chest @ about(Y, -side * (0.2 * forward + 0.06 * slump)) @ about(Z, side * rise)

    for leg, toe_contact in zip(LEGS, contacts[:, 1::2].T, strict=True):
        # Toes stay on the ground as the heel rises.
        foot = orientations[:, leg.end]
        pitch = np.arcsin(np.clip(-foot[:, 1, 2], 0, 0.85))
        orientations[:, leg.toe] = foot @ about(X, -pitch * gaussian_filter1d(toe_contact, 1.5))

    turn, nod, tilt = noise(3)
    gaze = about(Y, 0.2 * turn) @ about(X, 0.1 * nod) @ about(Z, 0.05 * tilt)
    orientations[:, JOINT["head"]] = orientations[:, JOINT["head"]] @ gaze
