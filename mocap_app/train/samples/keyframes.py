"""APP's samples: the keyframes of each rendered clip, with its host's predictions and the truth."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from mocap_app.detect import crops
from mocap_app.detect.protocol import Detector
from mocap_app.lift.protocol import Lifter
from mocap_app.lift.windows import lift
from mocap_app.progress import Progress
from mocap_app.refine.inputs import RefinerInputs, crop_axes, refiner_inputs
from mocap_app.train import provenance
from mocap_app.train.render.clips import KEYFRAMES, LENGTH, SIDE, Clips
from mocap_app.train.samples.feature_store import FeatureStore
from mocap_app.train.samples.windows import rendered_sample
from mocap_app.video import Video

GAP = int(KEYFRAMES[1] - KEYFRAMES[0])
"""The frames between the two images of a pair, which the loss on velocity compares."""


@dataclass(frozen=True, eq=False)
class Keyframes:
    """For n images, of which each even one and the next are `GAP` frames apart."""

    inputs: RefinerInputs
    host: np.ndarray
    """(n, S, J, 3) from the hips, in the camera's axes."""
    truth: np.ndarray
    """Likewise; NaN where it is not known, or the detector had lost the person."""
    group: np.ndarray
    """(n,) a name for each image's kind, by which figures are given."""

    @classmethod
    def join(cls, parts: "list[Keyframes]") -> "Keyframes":
        inputs, *arrays = zip(*(vars(part).values() for part in parts), strict=True)
        columns = zip(*(vars(each).values() for each in inputs), strict=True)
        return cls(RefinerInputs(*map(np.concatenate, columns)), *map(np.concatenate, arrays))


AppData = tuple[Keyframes, FeatureStore]


def maps_folder(renders: Path) -> Path:
    return provenance.folder(renders / "maps", __name__)


def rendered_maps(folder: Path, clips: Clips, detector: Detector, progress: Progress) -> FeatureStore:
    def cut(index: int) -> np.ndarray:
        with Video(folder / f"{index:06}.mp4") as video:
            frames = (frame for frame in video.frames() if len(video.clip.times) < LENGTH or frame.index in KEYFRAMES)
            each = zip(frames, clips.crops[index, KEYFRAMES], strict=True)
            return np.stack([crops.cut(frame.rgb(), crop, detector.size) for frame, crop in each])

    return FeatureStore(maps_folder(folder), len(clips.viewpoint), cut, detector, progress)


def rendered_keyframes(clips: Clips, host: Lifter, run: int, progress: Progress) -> Keyframes:
    parts = []
    for index in range(len(clips.viewpoint)):
        progress("Lifting the renders", index, len(clips.viewpoint))
        parts.append(_clip_keyframes(clips, index, host, run))
    return Keyframes.join(parts)


def _clip_keyframes(clips: Clips, index: int, host: Lifter, run: int) -> Keyframes:
    sample = rendered_sample(clips, index, np.random.default_rng(index))
    rows = (KEYFRAMES[:, None] + np.arange(run) - run // 2).clip(0, LENGTH - 1)
    crop, confidence = clips.crops[index, KEYFRAMES], clips.confidence[index][rows]
    points = crops.from_picture(clips.keypoints[index][rows], crop[:, None])
    rays = (crop[:, :2] - SIDE / 2) / clips.focal[index, KEYFRAMES, None]
    axes = sample.axes.T @ clips.axes[index, KEYFRAMES] @ crop_axes(rays, crop[:, 3])
    truth = (sample.scene.positions - sample.scene.positions[:, :1])[rows] @ sample.axes
    truth[~confidence.any(-1)] = np.nan
    lifted = lift(host, sample.points, sample.age, np.tile(sample.up, (LENGTH, 1)))
    group = np.full(len(KEYFRAMES), "occluded" if clips.occluded[index] else "clear")
    inputs = refiner_inputs(lifted, rows, points, confidence, axes.astype(np.float32))
    return Keyframes(inputs, lifted.positions[rows].astype(np.float32), truth.astype(np.float32), group)
