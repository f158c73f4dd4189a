"""The camera: a pinhole with OpenCV's lens distortion, and a pose in each frame.

Its axes are x right, y down and z forward. A ray is a point's x and y at z = 1.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np


@dataclass(frozen=True)
class Intrinsics:
    width: int
    height: int
    focal: float
    """In pixels, across."""
    mirrored: bool = False
    """The picture is the mirror image of what the camera saw."""
    aspect: float = 1.0
    """The focal length down over that across."""
    shift: tuple[float, ...] = (0.0, 0.0)
    """Pixels from the middle of the picture to the principal point."""
    distortion: tuple[float, ...] = ()
    """OpenCV's coefficients, k1, k2, p1, p2 and so on. None for an ideal lens."""

    @property
    def matrix(self) -> np.ndarray:
        """From rays to pixels, without distortion."""
        across = -self.focal if self.mirrored else self.focal
        x, y = self.width / 2 + self.shift[0], self.height / 2 + self.shift[1]
        return np.array([[across, 0, x], [0, self.aspect * self.focal, y], [0, 0, 1]])

    def rays(self, pixels: np.ndarray) -> np.ndarray:
        """For pixels (..., 2)."""
        rays = (pixels - self.matrix[:2, 2]) / self.matrix.diagonal()[:2]
        if self.distortion and rays.size:
            import cv2  # Not at the top, as the window's thread imports this module.

            rays = cv2.undistortPoints(rays.reshape(-1, 1, 2), np.eye(3), np.array(self.distortion))
        return rays.reshape(pixels.shape)


@dataclass(frozen=True, eq=False)
class Camera:
    """Through the N frames of a clip. Each shot has a world of its own."""

    intrinsics: Intrinsics
    rotations: np.ndarray
    """(N, 3, 3) from the camera's axes to the world's."""
    positions: np.ndarray
    """(N, 3)"""
    moving: np.ndarray
    """(N,) True throughout a shot in which it moved."""
    scene_up: np.ndarray
    """(N, 3) up in the camera's axes, by the scene's straight lines. Zero where they do not show it."""

    @classmethod
    def still(cls, intrinsics: Intrinsics, frames: int) -> Self:
        """At the origin, with the world's axes."""
        zeros = np.zeros((frames, 3))
        return cls(intrinsics, np.tile(np.eye(3), (frames, 1, 1)), zeros, np.zeros(frames, bool), zeros)

    @classmethod
    def joined(cls, shots: "list[Camera]") -> Self:
        return cls(shots[0].intrinsics, *(np.concatenate([getattr(shot, name) for shot in shots]) for name in _ARRAYS))

    def __getitem__(self, frames: slice) -> "Camera":
        return Camera(self.intrinsics, *(getattr(self, name)[frames] for name in _ARRAYS))

    @property
    def focal(self) -> float:
        """In pixels."""
        return self.intrinsics.focal

    @property
    def moved(self) -> bool:
        return bool(self.moving.any())

    def from_world(self, points: np.ndarray, frames: np.ndarray) -> np.ndarray:
        """World points (F, J, 3) as the camera has them in those frames (F,)."""
        return (points - self.positions[frames, None]) @ self.rotations[frames]


_ARRAYS = ("rotations", "positions", "moving", "scene_up")
