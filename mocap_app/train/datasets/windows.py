"""Windows of recordings, for a lifter to learn from and to be measured on."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mocap_app.kinematics.rotations import FLIP, basis
from mocap_app.lift import inputs
from mocap_app.lift.inputs import RATE, RAY
from mocap_app.skeleton import MIRROR
from mocap_app.train.datasets.recording import SEVENTEEN, Recording
from mocap_app.train.datasets.skeletons import complete
from mocap_app.train.samples import augmentation
from mocap_app.train.samples.scene import Scene
from mocap_app.train.samples.windows import Batch, Sample, collate, make_sample

_AUGMENTED = 0.25
"""The share of windows that are augmented, to be like a user's clip."""
_HELD_OUT = 128
_MIRROR = [SEVENTEEN.index(MIRROR[joint]) for joint in SEVENTEEN]


class DatasetSampler:
    """Draws windows uniformly in time, and mirrors half of them."""

    def __init__(self, recordings: Sequence[Recording]) -> None:
        self._recordings = recordings
        seconds = np.array([recording.times[-1] for recording in recordings])
        self._weights = seconds / seconds.sum()

    def __call__(self, rng: np.random.Generator, size: int, window: int) -> Batch:
        chosen = [self._recordings[index] for index in rng.choice(len(self._weights), size, p=self._weights)]
        middles = [(each, rng.uniform(0, each.times[-1]), rng.random() < 0.5) for each in chosen]
        samples, valid = samples_at(middles, window)
        return _batch([_augment(sample, rng) if rng.random() < _AUGMENTED else sample for sample in samples], valid)


def held_out(recordings: Sequence[Recording], window: int) -> Batch:
    """Windows round some valid frames, spread evenly."""
    ends = np.cumsum([recording.valid.sum() for recording in recordings])
    middles = []
    for frame in np.unique(np.linspace(0, ends[-1] - 1, min(_HELD_OUT, ends[-1] // 8 + 1)).astype(int)):
        index = int(np.searchsorted(ends, frame, side="right"))
        recording = recordings[index]
        middles.append((recording, recording.times[recording.valid][frame - ends[index]], False))
    return _batch(*samples_at(middles, window))


def samples_at(middles: Sequence[tuple[Recording, float, bool]], window: int) -> tuple[list[Sample], np.ndarray]:
    """For windows of (recording, time, mirrored). Also which of their frames are valid (B, T)."""
    rows = []
    for recording, middle, mirrored in middles:
        wanted = middle + (np.arange(window) - window // 2) / RATE
        times = wanted.clip(0, recording.times[-1])
        points, (joints, valid), up = recording.points(times), recording.joints_at(times), recording.up
        if mirrored:
            points, joints, up = inputs.mirror(points), joints[:, _MIRROR] * FLIP, up * FLIP
        axes = basis(np.cross(up, np.eye(3)[abs(up).argmin()]), up).T  # Into a world with Y up.
        rows.append((joints @ axes.T, axes, points, abs(wanted - times), valid & (wanted == times)))
    joints, all_axes, points, ages, valid = map(np.array, zip(*rows, strict=True))
    scenes = (Scene(*parts, np.empty(0), np.zeros((window, 3))) for parts in zip(*complete(joints), strict=True))
    each = zip(scenes, all_axes, points, ages, strict=True)
    return [Sample(scene, axes, 1, True, seen, age, slice(window)) for scene, axes, seen, age in each], valid


def _augment(sample: Sample, rng: np.random.Generator) -> Sample:
    """With noise, an unknown focal length, truncation, occlusion and missing frames."""
    points, zoom = sample.points.copy(), rng.lognormal(0, 0.3)
    seen, shape = points[..., inputs.SEEN, None], points[..., RAY].shape
    distance = np.linalg.norm(sample.scene.positions[:, 0], axis=-1).mean()
    noise = rng.normal(0, 0.02, shape[1:]) + rng.normal(0, rng.uniform(0, 0.015), shape)
    points[..., RAY] = zoom * (points[..., RAY] + noise / distance) * seen
    augmentation.apply(points, rng, swap=0, truncation=0.1, occlusion=0.1)
    still, (kept, span) = rng.random() < 0.7, augmentation.kept_frames(len(points), rng)
    augmented = make_sample(sample.scene, sample.axes, zoom, still, points, kept, span)
    return replace(augmented, age=np.maximum(augmented.age, sample.age))


def _batch(samples: Sequence[Sample], valid: np.ndarray) -> Batch:
    batch = collate(samples)
    batch.joints[~valid] = batch.body[~valid] = np.nan
    return batch
