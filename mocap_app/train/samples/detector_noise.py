"""The detector's errors, learned on the renders, so that all of the motion can be seen as the detector would see it.

Rendering a frame costs a hundred times what training on it does. So a small network learns each error's centre and
spread from the pose, and what it leaves unexplained is borrowed whole from a rendered clip of a like pose. That keeps
the flicker, the long slips and the low confidence that goes with them.
"""

import numpy as np
import torch
from torch import Tensor, nn

from mocap_app.keypoints import KEYPOINTS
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
            centre, spread = self._expect(pose)
            error[:] = (error - centre) / spread
        self._residuals = errors
        misses = np.log1p(np.linalg.norm(errors[..., SHIFT], axis=-1))
        self._easiest_first = np.argsort(np.where(self._seen, misses, 1).mean((1, 2)))

    def draw(self, scene: Scene, rng: np.random.Generator, bias: float) -> np.ndarray:
        """Errors (T, K, ERROR_CHANNELS) for a scene, with `bias` times what BlazePose always gets wrong."""
        # The renders are harder than most footage, on purpose, so the easier ones are borrowed from more often.
        ranks = rng.random(_CANDIDATES) ** 2.2 * len(self._postures)
        candidates = self._easiest_first[ranks.astype(int)]
        clip = candidates[abs(self._postures[candidates] - scene.keypoints.mean(0).ravel()).sum(1).argmin()]
        there_and_back = np.r_[:LENGTH, LENGTH - 2 : 0 : -1]
        frames = there_and_back[(rng.integers(2 * LENGTH) + np.arange(len(scene.viewpoint))) % len(there_and_back)]
        centre, spread = self._expect(scene.keypoints)
        centre[..., :CONFIDENCE] *= bias
        spread[..., SHIFT] *= rng.uniform(0.6, 1.1)
        errors = centre + spread * self._residuals[clip, frames]
        errors[..., CONFIDENCE] = errors[..., CONFIDENCE].clip(0.01, 1) * self._seen[clip, frames]
        return errors

    def _predict(self, poses: Tensor) -> tuple[Tensor, Tensor]:
        centre, log_spread = self._network(3 * poses.flatten(1)).view(len(poses), 2, -1, ERROR_CHANNELS).unbind(1)
        return centre * _UNITS, (log_spread.exp() + 0.05) * _UNITS

    def _expect(self, poses: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        with torch.no_grad():
            centre, spread = self._predict(torch.from_numpy(poses))
        return centre.numpy(), spread.numpy()

    def _fit(self, poses: Tensor, errors: Tensor, seen: Tensor) -> None:
        batch = 256
        steps = int(np.clip(2 * len(poses) // batch, 50, 4000))
        optimiser = torch.optim.AdamW(self._network.parameters(), weight_decay=0.05)
        schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 5e-3, total_steps=steps, pct_start=0.1)
        for rows in torch.randint(len(poses), (steps, batch)):
            centre, spread = self._predict(poses[rows])
            # Student's t with two degrees of freedom: the detector's blunders must not drag the centre.
            surprise = spread.log() + 1.5 * torch.log1p(((errors[rows] - centre) / spread) ** 2 / 2)
            optimiser.zero_grad()
            (surprise * seen[rows, :, None]).mean().backward()
            optimiser.step()
            schedule.step()
        self._network.eval()
