"""Windows of recordings, for a lifter to learn from and to be measured on."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mocap_app.kinematics.rotations import FLIP, basis
from mocap_app.lift import inputs
from mocap_app.lift.inputs import RATE, RAY
from mocap_app.train import mishaps
from mocap_app.train.examples import Batch, Shot, collate, shoot
from mocap_app.train.recorded.recording import SHARED, Recording
from mocap_app.train.recorded.skeletons import complete
from mocap_app.train.scene import Scene

_AS_IN_THE_APP = 0.25
"""The share of windows that are shown as the app will show a user's clip."""
_HELD_OUT = 128
_MIRROR = [0, 4, 5, 6, 1, 2, 3, 7, 8, 9, 10, 14, 15, 16, 11, 12, 13]


class Windows:
    """An endless supply, in which every moment is equally likely and half are mirrored."""

    def __init__(self, recordings: Sequence[Recording]) -> None:
        self._recordings = recordings
        seconds = np.array([recording.times[-1] for recording in recordings])
        self._odds = seconds / seconds.sum()

    def __call__(self, rng: np.random.Generator, size: int, window: int) -> Batch:
        chosen = [self._recordings[index] for index in rng.choice(len(self._odds), size, p=self._odds)]
        middles = [(each, rng.uniform(0, each.times[-1]), rng.random() < 0.5) for each in chosen]
        taken, valid = shots(middles, window)
        return _batch([_roughen(shot, rng) if rng.random() < _AS_IN_THE_APP else shot for shot in taken], valid)


def held_out(recordings: Sequence[Recording], window: int) -> Batch:
    """Windows round some valid frames, spread evenly."""
    ends = np.cumsum([recording.valid.sum() for recording in recordings])
    middles = []
    for frame in np.unique(np.linspace(0, ends[-1] - 1, min(_HELD_OUT, ends[-1] // 8 + 1)).astype(int)):
        index = int(np.searchsorted(ends, frame, side="right"))
        recording = recordings[index]
        middles.append((recording, recording.times[recording.valid][frame - ends[index]], False))
    return _batch(*shots(middles, window))


def shots(middles: Sequence[tuple[Recording, float, bool]], window: int) -> tuple[list[Shot], np.ndarray]:
    """For windows of (recording, time, mirrored). Also which of their frames are valid (B, T)."""
    rows = []
    for recording, middle, mirrored in middles:
        wanted = middle + (np.arange(window) - window // 2) / RATE
        times = wanted.clip(0, recording.times[-1])
        points, (joints, valid), up = recording.points(times), recording.joints_at(times), recording.camera.up
        if mirrored:
            points, joints, up = inputs.mirror(points), joints[:, _MIRROR] * FLIP, up * FLIP
        attitude = basis(np.cross(up, np.eye(3)[abs(up).argmin()]), up).T  # Into a world with Y up.
        rows.append((joints @ attitude.T, attitude, points, abs(wanted - times), valid & (wanted == times)))
    joints, attitudes, points, ages, valid = map(np.array, zip(*rows, strict=True))
    scenes = (Scene(*parts, np.empty(0), np.zeros((window, 3))) for parts in zip(*complete(joints), strict=True))
    each = zip(scenes, attitudes, points, ages, strict=True)
    return [Shot(scene, attitude, 1, True, seen, age, slice(window)) for scene, attitude, seen, age in each], valid


def _roughen(shot: Shot, rng: np.random.Generator) -> Shot:
    """With only the points that a detector has, placed less well, through an unknown lens, in a clip with gaps."""
    points, zoom = inputs.restrict(shot.points, SHARED), rng.lognormal(0, 0.3)
    seen, shape = points[..., inputs.SEEN, None], points[..., RAY].shape
    distance = np.linalg.norm(shot.scene.positions[:, 0], axis=-1).mean()
    noise = rng.normal(0, 0.02, shape[1:]) + rng.normal(0, rng.uniform(0, 0.015), shape)
    points[..., RAY] = zoom * (points[..., RAY] + noise / distance) * seen
    for mishap in (mishaps.cut_off, mishaps.hide):
        if rng.random() < 0.1:
            mishap(points, rng)
    rough = shoot(shot.scene, shot.attitude, zoom, rng.random() < 0.7, points, *mishaps.filmed_frames(len(points), rng))
    return replace(rough, age=np.maximum(rough.age, shot.age))


def _batch(taken: Sequence[Shot], valid: np.ndarray) -> Batch:
    batch = collate(taken)
    batch.joints[~valid] = batch.body[~valid] = np.nan
    return batch
