"""A window of motion with a camera on it: the truth, and the axes in which the detector's errors are measured."""

from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np

from mocap_app import keypoints
from mocap_app.kinematics.rotations import Y, aim
from mocap_app.train.data import bodies
from mocap_app.train.render.clips import SIDE, Clips

# What a detector gets wrong about a keypoint, in metres and in `Scene.view`: its position in the picture, and
# the depth and metric parts of `detector_3d`. Then its confidence, which is 0 if it was not seen.
SHIFT, DEPTH, METRIC, CONFIDENCE = slice(0, 2), 2, slice(3, 6), 6
ERROR_CHANNELS = 7


@dataclass(frozen=True, eq=False)
class Scene:
    positions: np.ndarray
    """(T, J, 3)"""
    orientations: np.ndarray
    contacts: np.ndarray
    markers: np.ndarray
    viewpoint: np.ndarray
    """(T, 3) where the camera is."""

    @classmethod
    def of(cls, clips: Clips, index: int) -> "Scene":
        return cls(*(getattr(clips, field.name)[index] for field in fields(cls)))

    @cached_property
    def view(self) -> np.ndarray:
        """(T, 3, 3) a level camera aimed at the hips. The detector turns its crop upright, so roll has no effect."""
        return aim(self.positions[:, 0] - self.viewpoint, -Y).astype(np.float32)

    @cached_property
    def distance(self) -> np.ndarray:
        """(T, 1, 1)"""
        return np.linalg.norm(self.positions[:, 0] - self.viewpoint, axis=-1).astype(np.float32)[:, None, None]

    @cached_property
    def keypoints(self) -> np.ndarray:
        """(T, K, 3) from the hips, in the view."""
        points = bodies.keypoints(self.positions, self.orientations, self.markers) - self.positions[:, :1]
        return points.astype(np.float32) @ self.view

    @cached_property
    def rays(self) -> np.ndarray:
        return self.keypoints[..., :2] / np.maximum(self.keypoints[..., 2:] + self.distance, 0.2)


def detector_errors(scene: Scene, clips: Clips, index: int) -> np.ndarray:
    """(T, K, ERROR_CHANNELS) for a rendered clip."""
    focal, detector_3d = clips.focal[index, :, None, None], clips.detector_3d[index]
    to_view = clips.axes[index].swapaxes(1, 2) @ scene.view
    rays = (clips.keypoints[index] - SIDE / 2) / focal
    rays = np.concatenate([rays, np.ones_like(rays[..., :1])], -1) @ to_view
    parts = [
        (rays[..., :2] / rays[..., 2:] - scene.rays) * scene.distance,
        detector_3d[..., :1] / focal * scene.distance - scene.keypoints[..., 2:],
        detector_3d[..., 1:] @ to_view - scene.keypoints,
        clips.confidence[index, ..., None],
    ]
    return np.concatenate(parts, -1, dtype=np.float32)


def mirror(values: np.ndarray) -> np.ndarray:
    """Keypoints (..., K, 3) or errors (..., K, ERROR_CHANNELS) of the mirror image."""
    signs = np.array([-1, 1, 1, -1, 1, 1, 1], np.float32)
    return values[..., keypoints.MIRROR, :] * signs[: values.shape[-1]]
