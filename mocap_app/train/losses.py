"""The losses. The truth is NaN where it is not known."""

import torch
from torch import Tensor
from torch.nn import functional

from mocap_app.kinematics.limbs import LIMB_JOINTS
from mocap_app.lift import protocol
from mocap_app.lift.inputs import RATE
from mocap_app.lift.protocol import CONTACT, DISTANCE, ERROR, PLACE, POSITION, UP, VELOCITY, X_AXIS, Y_AXIS
from mocap_app.skeleton import JOINT, JOINTS

_WEIGHTS = torch.tensor([1.3 if joint in LIMB_JOINTS else 0.64 for joint in range(len(JOINTS))])
"""The limb joints count twice as much as the others."""
_FAST = 0.8
"""Metres a second, relative to the hips."""


def difference(predicted: Tensor, truth: Tensor) -> tuple[Tensor, Tensor]:
    """The difference (..., C), and where it is known (...)."""
    return predicted - truth.nan_to_num(), truth[..., 0].isfinite()


def mean_length(vectors: Tensor, known: Tensor, weights: Tensor | float = 1.0) -> Tensor:
    return ((vectors.square().sum(-1) + 1e-8).sqrt() * known * weights).sum() / known.sum().clamp(min=1)


def over_time(vectors: Tensor, known: Tensor) -> tuple[Tensor, Tensor]:
    """The differences from each frame to the next."""
    return vectors.diff(dim=1), known[:, 1:] & known[:, :-1]


def lifter_loss(joints: Tensor, body: Tensor, true_joints: Tensor, true_body: Tensor) -> Tensor:
    """MPJPE with weighted joints, its velocity and acceleration, and a term for each of the other outputs."""
    weights = _WEIGHTS.to(joints.device)
    error, known = difference(joints[..., POSITION], true_joints[..., POSITION])
    loss = mean_length(error, known, weights)
    velocity, acceleration = over_time(error, known), over_time(*over_time(error, known))
    loss += 2.0 * mean_length(*velocity, weights) + 1.5 * mean_length(*acceleration, weights)
    # Taking a fast move for the detector's jitter must cost more than following some jitter does.
    speed = true_joints[..., POSITION].diff(dim=1).nan_to_num().norm(dim=-1) * RATE
    loss += mean_length(*velocity, weights * (speed - _FAST).clamp(0, 2))
    expected = joints[..., ERROR] - (error.detach().norm(dim=-1) / protocol.USUAL_ERROR + 0.1).log()
    loss += 0.01 * mean_length(expected[..., None], known)

    axes = slice(X_AXIS.start, Y_AXIS.stop)
    rotation = difference(joints[..., axes], true_joints[..., axes])
    loss += 0.1 * mean_length(*rotation) + 0.1 * mean_length(*over_time(*rotation))
    # The head's rotation moves no joint, so no other term asks for it.
    loss += 0.05 * mean_length(*(values[:, :, JOINT["head"]] for values in rotation))
    translation = difference(body[..., PLACE.start : DISTANCE + 1], true_body[..., PLACE.start : DISTANCE + 1])
    loss += 0.2 * mean_length(*translation) + 0.6 * mean_length(*over_time(*translation))
    for channels, weight in ((UP, 0.12), (VELOCITY, 0.05)):
        loss += weight * mean_length(*difference(body[..., channels], true_body[..., channels]))
    truth = true_body[..., CONTACT]
    logits = protocol.LOGIT * body[..., CONTACT]
    entropy = functional.binary_cross_entropy_with_logits(logits, truth.nan_to_num(), reduction="none")
    return loss + 0.04 * mean_length(entropy[..., None], truth.isfinite())


def app_loss(poses: Tensor, truth: Tensor, velocity_weight: float) -> Tensor:
    """MPJPE, MPJVE and N-MPJPE of poses (B, T, J, 3), with weighted joints."""
    weights = _WEIGHTS.to(poses.device)
    error, known = difference(poses, truth)
    scale = (poses * truth.nan_to_num()).sum((2, 3)) / ((poses.square().sum(3) * known).sum(2) + 1e-8)
    scaled = difference(poses * scale[..., None, None], truth)
    velocity = mean_length(*over_time(error, known), weights)
    return mean_length(error, known, weights) + velocity_weight * velocity + 0.5 * mean_length(*scaled, weights)
