"""A model of the detector's noise, fitted to the renders, which simulates detections of motion that is not rendered.

Rendering a frame costs a hundred times what training on it does. So a small network predicts each error's location
and scale from the pose, and the residuals are resampled from a rendered clip of a similar pose. That keeps their
correlation over time, and with low confidence.
"""

import numpy as np
import torch
from scipy.ndimage import gaussian_filter1d
from torch import Tensor, nn

from mocap_app.keypoints import KEYPOINTS
from mocap_app.lift.inputs import RATE
from mocap_app.train.render.clips import LENGTH, Clips
from mocap_app.train.samples.scene import CONFIDENCE, ERROR_CHANNELS, SHIFT, Scene, detector_errors, mirror

_UNITS = torch.tensor([0.04, 0.04, 0.25, 0.06, 0.06, 0.12, 0.3])
_CANDIDATES = 8


class DetectorNoise:
    def __init__(self, clips: Clips, seed: int) -> None:
        scenes = [Scene.of(clips, index) for index in range(len(clips.viewpoint))]
        poses = np.stack([scene.keypoints for scene in scenes])
        errors = np.stack([detector_errors(scene, clips, index) for index, scene in enumerate(scenes)])
        poses, errors = (np.concatenate([values, mirror(values)]) for values in (poses, errors))
        self._seen = errors[..., CONFIDENCE] > 0
        self._postures = poses.mean(1).reshape(len(poses), -1)
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            width, count = 192, len(KEYPOINTS)
            self._network = nn.Sequential(
                *(nn.Linear(3 * count, width), nn.GELU(), nn.Linear(width, width), nn.GELU(), nn.Dropout(0.1)),
                nn.Linear(width, 2 * count * ERROR_CHANNELS),
            )
            self._fit(*(torch.from_numpy(values).flatten(0, 1) for values in (poses, errors, self._seen)))
        for pose, error in zip(poses, errors, strict=True):
            location, scale = self._expect(pose)
            error[:] = (error - location) / scale
        self._residuals = errors
        sizes = np.log1p(np.linalg.norm(errors[..., SHIFT], axis=-1))
        self._easiest_first = np.argsort(np.where(self._seen, sizes, 1).mean((1, 2)))

    def draw(self, scene: Scene, rng: np.random.Generator, bias: float) -> np.ndarray:
        """Errors (T, K, ERROR_CHANNELS) for a scene, with `bias` times the detector's systematic error."""
        # The renders are harder than most footage, on purpose, so the easier ones are drawn more often.
        ranks = rng.random(_CANDIDATES) ** 2.2 * len(self._postures)
        candidates = self._easiest_first[ranks.astype(int)]
        clip = candidates[abs(self._postures[candidates] - scene.keypoints.mean(0).ravel()).sum(1).argmin()]
        forward_and_back = np.r_[:LENGTH, LENGTH - 2 : 0 : -1]
        frames = forward_and_back[(rng.integers(2 * LENGTH) + np.arange(len(scene.viewpoint))) % len(forward_and_back)]
        location, scale = self._expect(scene.keypoints)
        location[..., :CONFIDENCE] *= bias
        # A pose does not show speed, and the renders' keypoints jitter more the faster they move.
        speed = gaussian_filter1d(np.linalg.norm(np.gradient(scene.keypoints, axis=0), axis=-1) * RATE, 3, axis=0)
        scale[..., SHIFT] *= rng.uniform(0.4, 1.1) * (1 + 0.25 * speed.clip(0, 4))[..., None]
        errors = location + scale * self._residuals[clip, frames]
        errors[..., CONFIDENCE] = errors[..., CONFIDENCE].clip(0.01, 1) * self._seen[clip, frames]
        return errors

    def _predict(self, poses: Tensor) -> tuple[Tensor, Tensor]:
        location, log_scale = self._network(3 * poses.flatten(1)).view(len(poses), 2, -1, ERROR_CHANNELS).unbind(1)
        return location * _UNITS, (log_scale.exp() + 0.05) * _UNITS

    def _expect(self, poses: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        with torch.no_grad():
            location, scale = self._predict(torch.from_numpy(poses))
        return location.numpy(), scale.numpy()

    def _fit(self, poses: Tensor, errors: Tensor, seen: Tensor) -> None:
        batch = 256
        steps = int(np.clip(2 * len(poses) // batch, 50, 4000))
        optimiser = torch.optim.AdamW(self._network.parameters(), weight_decay=0.05)
        schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 5e-3, total_steps=steps, pct_start=0.1)
        for rows in torch.randint(len(poses), (steps, batch)):
            location, scale = self._predict(poses[rows])
            # Student's t with two degrees of freedom: outliers must not move the location.
            nll = scale.log() + 1.5 * torch.log1p(((errors[rows] - location) / scale) ** 2 / 2)
            optimiser.zero_grad()
            (nll * seen[rows, :, None]).mean().backward()
            optimiser.step()
            schedule.step()
        self._network.eval()
