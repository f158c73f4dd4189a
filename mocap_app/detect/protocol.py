"""What the tracker asks of a detector, and of the network that finds people to start it on."""

from collections.abc import Container, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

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
    """The crops' feature maps as `feature_maps.pack` gives them, if they come free. It saves calling `features`."""


@dataclass(frozen=True)
class Thresholds:
    """Which detections to accept. The defaults are BlazePose's.

    A score is the mean confidence of the five clearest body points, so that someone mostly out of view can count.
    A presence below 0.5 lowers it, by up to a fifth.
    """

    confident_score: float = 0.8
    """Starts a track. Furniture and foliage can have full presence, but not confident joints."""
    min_score: float = 0.6
    """Continues a track."""
    min_presence: float = 0.1
    """Up to this, the crop is empty."""


_DEFAULTS = Thresholds()


class Detector(Protocol):
    """It is called by one thread at a time, unless it has `concurrent = True`.

    If it has a `tensor_device`, such as "cuda", crops may come as torch tensors that were cut there, and
    `features` may answer those with tensors.

    It may state its `thresholds`, and a `digest`: bytes that change whenever its output would, for naming caches.
    """

    size: int
    """The side of a crop in pixels."""

    def detect(self, crops: Array) -> Detections:
        """Read upright crops, (B, size, size, 3) RGB bytes."""

    def features(self, crops: Array) -> list[Array]:
        """The four feature maps (B, C, H, W) of those crops, finest first."""


def thresholds_of(detector: Detector) -> Thresholds:
    return getattr(detector, "thresholds", _DEFAULTS)


class Proposals(NamedTuple):
    """The people in one tile, after non-maximum suppression."""

    scores: np.ndarray
    """(N,) higher for the likelier."""
    anchors: np.ndarray
    """(N, 2, 2) as in `Detections`, in the tile's units. For a box: its centre, and the middle of its top."""


class PersonFinder(Protocol):
    """Proposes where people are, by any part of them. The detector checks each. It may have a `tensor_device` too."""

    size: int
    """The side of a tile in pixels."""

    def find(self, tiles: Array) -> list[Proposals]:
        """Read square parts of a picture, (B, size, size, 3) RGB bytes."""


class FeatureSink(Protocol):
    """Takes the feature maps that a later stage will read, while detection has them at hand."""

    wanted: Container[int]
    """The frames whose maps it takes."""

    def keep(self, picture: Any, crop: np.ndarray) -> None:
        """Called for each crop of a `Picture` in which someone was found."""
