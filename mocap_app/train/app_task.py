"""Trains APP on a frozen host, and measures it."""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from mocap_app.kinematics.limbs import LIMB_JOINTS
from mocap_app.progress import Progress
from mocap_app.refine.app import App
from mocap_app.train import distributed, metrics
from mocap_app.train.lifter_task import tensors
from mocap_app.train.loop import Schedule, fit, mixed_precision
from mocap_app.train.losses import app_loss
from mocap_app.train.samples.feature_store import FeatureStore
from mocap_app.train.samples.keyframes import Keyframes

_PAPER_VELOCITY = 20.0
_PAIR_VELOCITY = 0.5
"""The weights of MPJVE. Between two images it is mostly the noise of each, which the solver smooths away."""
_GAIN = 0.12
"""Channels are scaled at random by about this much, since the maps of footage will differ from those of renders."""


def train_app(
    model: App,
    training: tuple[Keyframes, FeatureStore],
    validation: tuple[Keyframes, FeatureStore],
    schedule: Schedule,
    recipe: str,
    folder: Path,
    device: str,
    progress: Progress,
) -> None:
    keyframes, maps = training
    model.to(device)
    some = maps.read(np.linspace(0, len(maps) - 1, 128).astype(int).tolist(), device)
    model.mean[:] = torch.cat([level.mean((0, 2, 3)) for level in some])
    model.spread[:] = torch.cat([level.std((0, 2, 3)) for level in some]).clamp(min=0.01)
    pairs = np.flatnonzero(np.isfinite(keyframes.truth[::2]).any((1, 2, 3)))

    def draw(rng: np.random.Generator) -> tuple[np.ndarray, ...]:
        images = (2 * rng.choice(pairs, distributed.share(max(1, schedule.batch // 2)))[:, None] + [0, 1]).ravel()
        gains = rng.lognormal(0, _GAIN, (len(images) // 2, sum(maps.channels))).repeat(2, axis=0)
        return images, gains.astype(np.float32)

    def loss(*drawn: Tensor) -> Tensor:
        images, gains = (each.cpu().numpy() for each in drawn)
        with mixed_precision(device):
            shifts = _shifts(model, keyframes, maps, images, device, gains)
        host, truth, axes = tensors(
            device, keyframes.host[images], keyframes.truth[images], keyframes.given.axes[images]
        )
        poses = host + shifts @ axes.mT
        if model.config.run > 1:
            return app_loss(poses, truth, _PAPER_VELOCITY)
        return app_loss(poses.view(-1, 2, *poses.shape[2:]), truth.view(-1, 2, *poses.shape[2:]), _PAIR_VELOCITY)

    def validate() -> dict[str, float]:
        return figures(refined(model, *validation, device), validation[0])

    fit(model, draw, loss, validate, schedule, recipe, folder, progress)


def _shifts(
    model: App,
    keyframes: Keyframes,
    maps: FeatureStore,
    images: np.ndarray,
    device: str,
    gains: np.ndarray | float = 1.0,
) -> Tensor:
    levels = [] if model.config.blank else maps.read(images.tolist(), device, gains)
    given = keyframes.given
    return model(*tensors(device, given.joints[images], given.pose[images], given.host[images]), *levels)[0]


def refined(model: App, keyframes: Keyframes, maps: FeatureStore, device: str) -> np.ndarray:
    """APP's poses (n, S, J, 3)."""
    with torch.no_grad(), mixed_precision(device):
        batches = np.array_split(np.arange(len(keyframes.host)), len(keyframes.host) // 32 + 1)
        shifts = torch.cat([_shifts(model, keyframes, maps, images, device) for images in batches])
    return keyframes.host + keyframes.given.to_camera(shifts.cpu().numpy())


def figures(poses: np.ndarray, keyframes: Keyframes) -> dict[str, float]:
    """Errors of the twelve limb joints in the frames whose image is read, over all and in each group."""
    middle = poses.shape[1] // 2
    poses, truth = (values[:, middle, LIMB_JOINTS] for values in (poses, keyframes.truth))
    known = np.isfinite(truth).all((1, 2))
    poses, truth, group = poses[known], truth[known], keyframes.group[known]
    errors = metrics.errors(poses, truth)
    result = {"mpjpe": errors.mean(), "p-mpjpe": metrics.errors(metrics.aligned(poses, truth), truth).mean()}
    result |= {f"mpjpe {name}": errors[group == name].mean() for name in np.unique(group) if name}
    return {name: float(value) for name, value in result.items()}
