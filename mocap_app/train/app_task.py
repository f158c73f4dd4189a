"""APP's training task on a frozen host: its batches, its loss, and its errors on held-out keyframes."""

import numpy as np
import torch
from torch import Tensor, nn

from mocap_app.kinematics.limbs import LIMB_JOINTS
from mocap_app.refine.app import App
from mocap_app.train import distributed, metrics
from mocap_app.train.loop import mixed_precision, tensors
from mocap_app.train.losses import app_loss
from mocap_app.train.samples.keyframes import AppData, Keyframes

_PAPER_VELOCITY = 20.0
_PAIR_VELOCITY = 0.5
"""The weights of MPJVE. Between two keyframes it is mostly the noise of each, which the solver smooths away."""
_GAIN = 0.12
"""Channels are scaled at random by about this much, since the maps of footage will differ from those of renders."""


class AppTask:
    def __init__(self, model: App, training: AppData, validation: AppData, device: str) -> None:
        self.model, self._training, self._validation, self._device = model, training, validation, device
        keyframes, maps = training
        some = maps.read(np.linspace(0, len(maps) - 1, 128).astype(int).tolist(), device)
        model.mean[:] = torch.cat([level.mean((0, 2, 3)) for level in some])
        model.spread[:] = torch.cat([level.std((0, 2, 3)) for level in some]).clamp(min=0.01)
        self._pairs = np.flatnonzero(np.isfinite(keyframes.truth[::2]).any((1, 2, 3)))

    def draw(self, rng: np.random.Generator, size: int) -> tuple[np.ndarray, ...]:
        pairs = rng.choice(self._pairs, distributed.local_batch(max(1, size // 2)))
        gains = rng.lognormal(0, _GAIN, (len(pairs), len(self.model.mean))).repeat(2, axis=0)
        return (2 * pairs[:, None] + [0, 1]).ravel(), gains.astype(np.float32)

    def loss(self, forward: nn.Module, batch: list[Tensor]) -> Tensor:
        (images, gains), keyframes = (each.cpu().numpy() for each in batch), self._training[0]
        with mixed_precision(self._device):
            shifts = forward(*_inputs(self.model, self._training, images, self._device, gains))[0]
        arrays = keyframes.host, keyframes.truth, keyframes.inputs.axes
        host, truth, axes = tensors(self._device, *(each[images] for each in arrays))
        poses = host + shifts @ axes.mT
        if self.model.config.run > 1:
            return app_loss(poses, truth, _PAPER_VELOCITY)
        return app_loss(poses.view(-1, 2, *poses.shape[2:]), truth.view(-1, 2, *poses.shape[2:]), _PAIR_VELOCITY)

    def validate(self) -> dict[str, float]:
        return figures(refined(self.model, self._validation, self._device), self._validation[0])


def _inputs(model: App, data: AppData, images: np.ndarray, device: str, gains: np.ndarray | float = 1) -> list[Tensor]:
    inputs, maps = data[0].inputs, [] if model.config.blank else data[1].read(images.tolist(), device, gains)
    return [*tensors(device, inputs.joints[images], inputs.pose[images], inputs.host[images]), *maps]


def refined(model: App, data: AppData, device: str) -> np.ndarray:
    """APP's poses (n, S, J, 3)."""
    keyframes, maps = data
    with torch.no_grad(), mixed_precision(device):
        batches = np.array_split(np.arange(len(maps)), len(maps) // 32 + 1)
        shifts = torch.cat([model(*_inputs(model, data, images, device))[0] for images in batches])
    return keyframes.host + keyframes.inputs.to_camera(shifts.cpu().numpy())


def figures(poses: np.ndarray, keyframes: Keyframes) -> dict[str, float]:
    """Errors of the twelve limb joints at the keyframes, over all and in each group."""
    poses, truth = (values[:, poses.shape[1] // 2, LIMB_JOINTS] for values in (poses, keyframes.truth))
    known = np.isfinite(truth).all((1, 2))
    poses, truth, group = poses[known], truth[known], keyframes.group[known]
    errors = metrics.errors(poses, truth)
    by_group = {f"mpjpe {name}": float(errors[group == name].mean()) for name in np.unique(group) if name}
    return metrics.summary(poses, truth) | by_group
