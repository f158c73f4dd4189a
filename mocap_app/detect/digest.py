"""Tells one detector from another, so that nothing is read from a cache that another one filled."""

import numpy as np

from mocap_app.detect.protocol import Detector


def detector_digest(detector: Detector, with_features: bool = False) -> bytes:
    """The `digest` that it states. If it states none, its output for a fixed crop stands for its weights and code."""
    if digest := getattr(detector, "digest", None):
        return digest
    crop = np.random.default_rng(0).integers(256, size=(1, detector.size, detector.size, 3), dtype=np.uint8)
    found = detector.detect(crop)
    features = detector.features(crop) if with_features else ()
    return b"".join(values.tobytes() for values in (found.keypoints, found.confidence, *features))
