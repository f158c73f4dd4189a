"""How far answers are from the truth, which is NaN where it is not known."""

import torch
from torch import Tensor
from torch.nn import functional

from mocap_app.kinematics.limbs import LIMB_JOINTS
from mocap_app.lift.protocol import (
    CONTACT,
    DISTANCE,
    ERROR,
    LOGIT,
    PLACE,
    POSITION,
    UP,
    USUAL_ERROR,
    VELOCITY,
    X_AXIS,
    Y_AXIS,
)
from mocap_app.skeleton import JOINTS

_WEIGHTS = torch.tensor([1.3 if joint in LIMB_JOINTS else 0.64 for joint in range(len(JOINTS))])


def difference(answer: Tensor, truth: Tensor) -> tuple[Tensor, Tensor]:
    """The difference (..., C), and where it is known (...)."""
    return answer - truth.nan_to_num(), truth[..., 0].isfinite()


def mean_length(vectors: Tensor, known: Tensor, weights: Tensor | float = 1.0) -> Tensor:
    return ((vectors.square().sum(-1) + 1e-8).sqrt() * known * weights).sum() / known.sum().clamp(min=1)


def change(vectors: Tensor, known: Tensor) -> tuple[Tensor, Tensor]:
    """From each frame to the next."""
    return vectors.diff(dim=1), known[:, 1:] & known[:, :-1]


def lifter_loss(joints: Tensor, body: Tensor, true_joints: Tensor, true_body: Tensor) -> Tensor:
    """MPJPE, as in the paper, and terms for steady motion and for the heads that the paper does not have."""
    weights = _WEIGHTS.to(joints.device)
    miss, known = difference(joints[..., POSITION], true_joints[..., POSITION])
    loss = mean_length(miss, known, weights)
    loss += 2.0 * mean_length(*change(miss, known), weights) + 1.5 * mean_length(*change(*change(miss, known)), weights)
    expected = joints[..., ERROR] - (miss.detach().norm(dim=-1) / USUAL_ERROR + 0.1).log()
    loss += 0.01 * mean_length(expected[..., None], known)

    axes = slice(X_AXIS.start, Y_AXIS.stop)
    turn = difference(joints[..., axes], true_joints[..., axes])
    loss += 0.1 * mean_length(*turn) + 0.1 * mean_length(*change(*turn))
    place = difference(body[..., PLACE.start : DISTANCE + 1], true_body[..., PLACE.start : DISTANCE + 1])
    loss += 0.2 * mean_length(*place) + 0.6 * mean_length(*change(*place))
    for channels, weight in ((UP, 0.12), (VELOCITY, 0.05)):
        loss += weight * mean_length(*difference(body[..., channels], true_body[..., channels]))
    truth = true_body[..., CONTACT]
    surprise = functional.binary_cross_entropy_with_logits(
        LOGIT * body[..., CONTACT], truth.nan_to_num(), reduction="none"
    )
    return loss + 0.04 * mean_length(surprise[..., None], truth.isfinite())


def app_loss(poses: Tensor, truth: Tensor, velocity_weight: float) -> Tensor:
    """The paper's three for poses (B, T, J, 3): MPJPE, MPJVE and N-MPJPE."""
    weights = _WEIGHTS.to(poses.device)
    miss, known = difference(poses, truth)
    scale = (poses * truth.nan_to_num()).sum((2, 3)) / ((poses.square().sum(3) * known).sum(2) + 1e-8)
    scaled = difference(poses * scale[..., None, None], truth)
    velocity = mean_length(*change(miss, known), weights)
    return mean_length(miss, known, weights) + velocity_weight * velocity + 0.5 * mean_length(*scaled, weights)
