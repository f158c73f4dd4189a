"""The Lifter protocol, and the channels of its outputs."""

from typing import Protocol

import numpy as np

from mocap_app.skeleton import MIRROR

# A joint's channels, in the view's axes and for a person of `STATURE`: its position from the hips in metres, the X
# and Y axes of its orientation, and the log of the error that the lifter expects in that position, over
# `USUAL_ERROR`.
POSITION, X_AXIS, Y_AXIS, ERROR = slice(0, 3), slice(3, 6), slice(6, 9), 9
JOINT_CHANNELS = 10
USUAL_ERROR = 0.04

# The body's channels, in the view's axes: the up direction; the hips' velocity in m/s; the hips' x and y in metres,
# and the log of their depth times `Inputs.size` over `RADIUS`; the logits of `skeleton.CONTACTS`, over `LOGIT`.
UP, VELOCITY, PLACE, DISTANCE, CONTACT = slice(0, 3), slice(3, 6), slice(6, 8), 8, slice(9, 13)
BODY_CHANNELS = 13
LOGIT = 3.0
RADIUS = 0.5
"""About how far a standing person's keypoints lie from their middle, in metres."""


class Lifter(Protocol):
    window: int
    """T, the frames that it reads at once."""
    centre: bool
    """Whether it predicts a window's middle frame alone, so that its outputs have T = 1."""

    def __call__(self, points: np.ndarray, frames: np.ndarray) -> list[np.ndarray]:
        """For the arrays of `Inputs`: joints (B, T, J, JOINT_CHANNELS), body (B, T, BODY_CHANNELS), and the
        features (B, T, J, d) that APP attends to."""


def mirror_outputs(joints: np.ndarray, body: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The outputs for the mirror image."""
    joint_signs = np.array([-1, 1, 1, 1, -1, -1, -1, 1, 1, 1], np.float32)
    body_signs = np.array([-1, 1, 1, -1, 1, 1, -1, 1, 1, 1, 1, 1, 1], np.float32)
    return joints[..., MIRROR, :] * joint_signs, body[..., [*range(9), 11, 12, 9, 10]] * body_signs
