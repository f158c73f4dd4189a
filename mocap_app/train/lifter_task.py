"""Trains a lifter, and measures it on held-out windows."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from mocap_app.kinematics.limbs import LIMB_JOINTS
from mocap_app.kinematics.rotations import angle_between, basis
from mocap_app.lift.protocol import POSITION, UP, X_AXIS, Y_AXIS
from mocap_app.progress import Progress
from mocap_app.train import distributed, metrics
from mocap_app.train.loop import Schedule, fit, mixed_precision
from mocap_app.train.losses import lifter_loss
from mocap_app.train.samples.windows import Batch

Sampler = Callable[[np.random.Generator, int, int], Batch]
"""Draws a batch, given how many windows and how long."""


def tensors(device: str, *arrays: np.ndarray) -> list[Tensor]:
    return [torch.from_numpy(array).to(device) for array in arrays]


def train_lifter(
    model: Any,
    sampler: Sampler,
    validation: Batch,
    schedule: Schedule,
    recipe: str,
    folder: Path,
    device: str,
    progress: Progress,
) -> None:
    model.to(device)
    middle = model.window // 2

    def draw(rng: np.random.Generator) -> tuple[np.ndarray, ...]:
        batch = sampler(rng, distributed.share(schedule.batch), model.window)
        return batch.inputs.points, batch.inputs.frames, batch.joints, batch.body

    def loss(points: Tensor, frames: Tensor, *truth: Tensor) -> Tensor:
        with mixed_precision(device):
            joints, body, _ = model(points, frames)
        total = lifter_loss(joints[:, : model.window], body[:, : model.window], *truth)
        if model.centre:
            total += lifter_loss(joints[:, -1:], body[:, -1:], *(values[:, middle, None] for values in truth))
        return total

    fit(model, draw, loss, lambda: measure(model, validation, device), schedule, recipe, folder, progress)


def predict(model: Any, batch: Batch, device: str) -> list[np.ndarray]:
    with torch.no_grad():
        points, frames = tensors(device, batch.inputs.points, batch.inputs.frames)
        parts = [model(*chunk) for chunk in zip(points.split(16), frames.split(16), strict=True)]
    return [torch.cat(column).cpu().numpy() for column in zip(*parts, strict=True)]


def measure(model: Any, batch: Batch, device: str) -> dict[str, float]:
    joints, body, _ = predict(model, batch, device)
    frames = slice(model.window // 2, model.window // 2 + 1) if model.centre else slice(None)
    true_joints, true_body = batch.joints[:, frames], batch.body[:, frames]
    known = np.isfinite(true_joints[:, :, LIMB_JOINTS, 0]).all(-1)
    joints, true_joints = joints[known], true_joints[known]
    poses, truth = (values[:, LIMB_JOINTS, POSITION] for values in (joints, true_joints))
    turns, true_turns = (basis(values[..., X_AXIS], values[..., Y_AXIS]) for values in (joints, true_joints))
    figures = {
        "mpjpe": metrics.errors(poses, truth).mean(),
        "p-mpjpe": metrics.errors(metrics.aligned(poses, truth), truth).mean(),
        "rotation": metrics.rotation_errors(turns, true_turns).mean(),
        "up": np.degrees(angle_between(body[known][:, UP], true_body[known][:, UP])).mean(),
    }
    return {name: float(value) for name, value in figures.items() if np.isfinite(value)}
