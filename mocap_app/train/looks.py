"""What APP is trained and measured on: some images of each rendered clip, with its host's answers and the truth."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from mocap_app import keypoints, skeleton
from mocap_app.detect import crops
from mocap_app.detect.protocol import Detector
from mocap_app.lift import inputs
from mocap_app.lift.app_inputs import AppInputs, app_inputs, crop_axes
from mocap_app.lift.protocol import Lifter
from mocap_app.lift.windows import lift
from mocap_app.progress import Progress
from mocap_app.train.examples import rendered_shot
from mocap_app.train.feature_cache import FeatureCache
from mocap_app.train.render.clips import LENGTH, SIDE, Rendered
from mocap_app.video import Video

GAP = 4
FRAMES = np.array([frame + lag for frame in range(4, LENGTH, 9) for lag in (0, GAP)])
"""The images that are kept of a clip, in pairs for the loss on velocity."""
_MIRRORED = np.arange(len(FRAMES)) // 2 % 2 == 1
"""Every other pair is seen in a mirror, which to the detector is a new picture."""
_FLIP = np.array([-1, 1, 1])


@dataclass(frozen=True, eq=False)
class Looks:
    """For n images, of which each even one and the next are `GAP` frames apart."""

    given: AppInputs
    host: np.ndarray
    """(n, S, J, 3) from the hips, in the camera's axes."""
    truth: np.ndarray
    """Likewise; NaN where it is not known, or the detector had lost the person."""
    group: np.ndarray
    """(n,) a name for each image's kind, by which figures are given."""

    @classmethod
    def join(cls, parts: "list[Looks]") -> "Looks":
        given = AppInputs(*map(np.concatenate, zip(*(vars(part.given).values() for part in parts), strict=True)))
        return cls(
            given, *(np.concatenate([getattr(part, name) for part in parts]) for name in ("host", "truth", "group"))
        )


def rendered_maps(folder: Path, clips: Rendered, detector: Detector, progress: Progress) -> FeatureCache:
    def cut(index: int) -> np.ndarray:
        with Video(folder / f"{index:06}.mp4") as video:
            frames = (frame for frame in video.frames() if frame.index in FRAMES)
            images = np.stack(
                [crops.cut(frame.rgb(), clips.crops[index, frame.index], detector.size) for frame in frames]
            )
        return np.where(_MIRRORED[:, None, None, None], images[:, :, ::-1], images)

    return FeatureCache(folder / "maps", len(clips.eye), cut, detector, progress)


def rendered_looks(clips: Rendered, host: Lifter, run: int, progress: Progress) -> Looks:
    parts = []
    for index in range(len(clips.eye)):
        progress("Lifting the renders", index, len(clips.eye))
        straight, mirrored = (_clip_looks(clips, index, host, run, flipped) for flipped in (False, True))
        parts.append(_choose(straight, mirrored))
    return Looks.join(parts)


def _choose(straight: Looks, mirrored: Looks) -> Looks:
    def pick(a: np.ndarray, b: np.ndarray) -> np.ndarray:
        return np.where(_MIRRORED[:, None, None, None], b, a)

    given = AppInputs(*map(pick, vars(straight.given).values(), vars(mirrored.given).values()))
    return Looks(given, pick(straight.host, mirrored.host), pick(straight.truth, mirrored.truth), straight.group)


def _clip_looks(clips: Rendered, index: int, host: Lifter, run: int, mirrored: bool) -> Looks:
    shot = rendered_shot(clips, index, np.random.default_rng([index, mirrored]))
    rows = (FRAMES[:, None] + np.arange(run) - run // 2).clip(0, LENGTH - 1)
    crop, confidence = clips.crops[index, FRAMES], clips.confidence[index][rows]
    points = crops.from_picture(clips.keypoints[index][rows], crop[:, None])
    rays = (crop[:, :2] - SIDE / 2) / clips.focal[index, FRAMES, None]
    axes = shot.attitude.T @ clips.axes[index, FRAMES] @ crop_axes(rays, crop[:, 3])
    truth = (shot.scene.positions - shot.scene.positions[:, :1])[rows] @ shot.attitude
    truth[~confidence.any(-1)] = np.nan
    lifted = lift(host, inputs.mirror(shot.points) if mirrored else shot.points, shot.age, True, lambda done: None)
    if mirrored:
        points, confidence = crops.mirror(points), confidence[..., keypoints.MIRROR]
        axes, truth = axes * np.outer(_FLIP, _FLIP), truth[:, :, skeleton.MIRROR] * _FLIP
    group = np.full(len(FRAMES), "occluded" if clips.occluded[index] else "clear")
    given = app_inputs(lifted, rows, points, confidence, axes.astype(np.float32))
    return Looks(given, lifted.positions[rows].astype(np.float32), truth.astype(np.float32), group)
