"""What the tracker asks of a detector."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np


@dataclass(frozen=True, eq=False)
class Detections:
    """One person in each of B crops. Points are in the crop's own units: (0, 0) top left, (1, 1) bottom right."""

    keypoints: np.ndarray
    """(B, K, 2)"""
    confidence: np.ndarray
    """(B, K)"""
    hints: np.ndarray
    """(B, K, 4) as `Track.hints`, but along the crop's axes and with depth in its units. NaN if there are none."""
    presence: np.ndarray
    """(B,) how likely the crop is to hold a person."""
    anchors: np.ndarray
    """(B, 2, 2) what places the next crop: the body's centre, and the point above it on a circle round the body."""


class Detector(Protocol):
    size: int
    """The side of a crop in pixels."""

    def detect(self, crops: np.ndarray) -> Detections:
        """Read upright crops, (B, size, size, 3) RGB bytes."""

    def features(self, crops: np.ndarray) -> list[np.ndarray]:
        """The four feature maps (B, C, H, W) of those crops, finest first."""
