"""A lifter's training task: its batches, its loss, and its errors on held-out windows."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from mocap_app.kinematics.limbs import LIMB_JOINTS
from mocap_app.kinematics.rotations import angle_between, basis
from mocap_app.lift.protocol import POSITION, UP, X_AXIS, Y_AXIS
from mocap_app.train import distributed, metrics
from mocap_app.train.loop import mixed_precision, tensors
from mocap_app.train.losses import lifter_loss
from mocap_app.train.samples.windows import Batch, Sampler


@dataclass(frozen=True, eq=False)
class LifterTask:
    model: Any
    sampler: Sampler
    validation: Batch
    device: str

    def draw(self, rng: np.random.Generator, size: int) -> tuple[np.ndarray, ...]:
        batch = self.sampler(rng, distributed.local_batch(size), self.model.window)
        return batch.inputs.points, batch.inputs.frames, batch.joints, batch.body

    def loss(self, forward: nn.Module, batch: list[Tensor]) -> Tensor:
        (points, frames, *truth), window = batch, self.model.window
        with mixed_precision(self.device):
            joints, body, _ = forward(points, frames)
        total = lifter_loss(joints[:, :window], body[:, :window], *truth)
        if self.model.centre:
            total += lifter_loss(joints[:, -1:], body[:, -1:], *(values[:, window // 2, None] for values in truth))
        return total

    def validate(self) -> dict[str, float]:
        model, batch = self.model, self.validation
        with torch.no_grad():
            chunks = (each.split(16) for each in tensors(self.device, batch.inputs.points, batch.inputs.frames))
            joints, body, _ = (torch.cat(each).cpu().numpy() for each in zip(*map(model, *chunks), strict=True))
        frames = [model.window // 2] if model.centre else slice(None)
        true_joints, true_body = batch.joints[:, frames], batch.body[:, frames]
        known = np.isfinite(true_joints[:, :, LIMB_JOINTS, 0]).all(-1)
        both = joints[known], true_joints[known]
        figures = metrics.summary(*(values[:, LIMB_JOINTS, POSITION] for values in both)) | {
            "rotation": metrics.rotation_errors(*(basis(each[..., X_AXIS], each[..., Y_AXIS]) for each in both)).mean(),
            "up": np.degrees(angle_between(body[known][:, UP], true_body[known][:, UP])).mean(),
        }
        return {name: float(value) for name, value in figures.items() if np.isfinite(value)}
