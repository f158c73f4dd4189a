"""What the tracker asks of a detector."""

from collections.abc import Container, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from mocap_app.runtime import Array


@dataclass(frozen=True, eq=False)
class Detections:
    """One person in each of B crops. Points are in the crop's own units: (0, 0) top left, (1, 1) bottom right."""

    keypoints: np.ndarray
    """(B, K, 2)"""
    confidence: np.ndarray
    """(B, K)"""
    hints: np.ndarray
    """(B, K, 4) as `Track.detector_3d`, but along the crop's axes and with depth in its units. NaN if it has none."""
    presence: np.ndarray
    """(B,) how likely the crop is to hold a person."""
    anchors: np.ndarray
    """(B, 2, 2) what places the next crop: the body's centre, and the point above it on a circle round the body."""
    maps: Sequence[Array] = ()
    """The crops' feature maps as `maps.pack` gives them, if they come at no cost. They spare a call of `features`."""


class Detector(Protocol):
    """It is called by one thread at a time, unless it has `concurrent = True`.

    If it has a `tensor_device`, such as "cuda", crops may come as torch tensors that were cut there, and
    `features` may answer those with tensors.
    """

    size: int
    """The side of a crop in pixels."""

    def detect(self, crops: Array) -> Detections:
        """Read upright crops, (B, size, size, 3) RGB bytes."""

    def features(self, crops: Array) -> list[Array]:
        """The four feature maps (B, C, H, W) of those crops, finest first."""


class FeatureSink(Protocol):
    """Takes the feature maps that a later stage will read, while detection has them at hand."""

    wanted: Container[int]
    """The frames whose maps it takes."""

    def keep(self, picture: Any, crop: np.ndarray) -> None:
        """Told of each crop of a `Picture` in which someone was found."""
