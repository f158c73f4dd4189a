"""The papers' measures of a model on a test split: 17 joints, from the pelvis, at true size, at every valid frame."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from mocap_app.detect.protocol import Detector
from mocap_app.kinematics.interpolation import cubic
from mocap_app.lift.protocol import Lifter
from mocap_app.refine.inputs import interpolate_shifts
from mocap_app.refine.protocol import Refiner
from mocap_app.settings import Settings
from mocap_app.train import metrics
from mocap_app.train.datasets import videos
from mocap_app.train.datasets.recording import PCK_JOINTS, SEVENTEEN, Recording, Split

_BATCH = 16


def lifted_poses(lifter: Lifter, recording: Recording) -> np.ndarray:
    """(F, 17, 3)"""
    return cubic(recording.times, recording.grid, recording.lifted(lifter).positions[:, SEVENTEEN])


def refined_poses(lifter: Lifter, app: Refiner, recording: Recording, path: Path, detector: Detector) -> np.ndarray:
    """Likewise. APP reads as many images as it does in the app, and its corrections are interpolated between them."""
    lifted, count = recording.lifted(lifter), len(recording.grid)
    step = app.run if app.run > 1 else Settings().stride
    rows = videos.shared_rows(recording, np.arange(0, count + app.run // 2, step).clip(0, count - 1), app.run)
    shifts = []
    with videos.open_video(recording, path) as video:
        for some in np.split(rows, range(_BATCH, len(rows), _BATCH)):
            frames = videos.nearest_frames(recording, some[:, app.run // 2])
            maps = detector.features(videos.images(recording, video, frames, detector.size))
            shifts.append(app(videos.inputs_at(recording, lifted, some), maps))
    positions = lifted.positions + interpolate_shifts(np.concatenate(shifts), rows, count)
    return cubic(recording.times, recording.grid, positions[:, SEVENTEEN])


def score(split: Split, poses: Sequence[np.ndarray]) -> dict[str, dict[str, float]]:
    """A row of figures for each group, then one for all, given poses (F, 17, 3) for each recording."""
    groups = defaultdict(list)
    for recording, own in zip(split.recordings, poses, strict=True):
        groups[recording.group].append(_by_frame(own, recording))
    rows = {group: _means(groups[group]) for group in sorted(groups)}
    if split.pooled:
        return rows | {"All frames": _means([each for group in groups.values() for each in group])}
    return rows | {"Average": _means([{name: np.array([row[name]]) for name in row} for row in rows.values()])}


def _by_frame(poses: np.ndarray, recording: Recording) -> dict[str, np.ndarray]:
    valid = recording.valid
    poses, truth = (values - values[:, :1] for values in (poses, recording.joints.astype(float)))
    errors = metrics.errors(poses[valid], truth[valid])
    return {
        "MPJPE": errors.mean(1),
        "P-MPJPE": metrics.errors(metrics.aligned(poses[valid], truth[valid]), truth[valid]).mean(1),
        "MPJVE": metrics.velocity_errors(poses, truth)[valid[1:] & valid[:-1]].mean(1),
        "PCK": metrics.pck(errors[:, PCK_JOINTS]),
        "AUC": metrics.auc(errors[:, PCK_JOINTS]),
    }


def _means(parts: Sequence[dict[str, np.ndarray]]) -> dict[str, float]:
    """NaN for a measure that no frame has, as MPJVE where no two valid frames are neighbours."""
    columns = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    return {name: float(values.mean()) if len(values) else np.nan for name, values in columns.items()}
