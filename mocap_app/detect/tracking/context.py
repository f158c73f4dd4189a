"""What all the tracking in one clip shares."""

from concurrent.futures import Executor
from dataclasses import dataclass

import numpy as np

from mocap_app.detect.protocol import Detector, FeatureSink


@dataclass(frozen=True, eq=False)
class TrackingContext:
    detector: Detector
    times: np.ndarray
    executor: Executor
    """Runs the lookahead and the line detection beside the tracker."""
    feature_sink: FeatureSink | None = None
