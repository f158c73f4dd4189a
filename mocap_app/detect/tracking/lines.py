"""Straight edges in the background, from whose vanishing points gravity and the lens are estimated."""

import cv2
import numpy as np

from mocap_app.detect.pictures import Picture
from mocap_app.detect.tracking.masking import background_mask

_SIDE = 640
_SHORTEST = 16
"""In pixels of that size."""
_MOST = 200


def straight_lines(picture: Picture, people: list[np.ndarray]) -> np.ndarray:
    """Rows of `Observations.lines`: the longest edges that are not on those people, whose legs are nearly upright."""
    grey = cv2.cvtColor(picture.frame.rgb(_SIDE), cv2.COLOR_RGB2GRAY)
    found = cv2.createLineSegmentDetector().detect(grey)[0]
    ends = np.zeros((0, 2, 2)) if found is None else found.reshape(-1, 2, 2) + 0.5
    size = np.array(grey.shape[::-1])
    scale = size / (picture.width, picture.height)
    free = background_mask(grey, people, scale) > 0
    x, y = ends.mean(1).clip(0, size - 1).astype(int).T
    across = abs(ends[:, 1] - ends[:, 0])
    length = np.hypot(*across.T) * free[y, x]
    # Black bars and captions' boxes are upright in the picture, whatever the camera did.
    length[(across.min(1) < 0.5) & (across > 0.5 * size).any(1)] = 0
    longest = np.argsort(-length)[: min(_MOST, (length >= _SHORTEST).sum())]
    return np.insert((ends[longest] / scale).reshape(-1, 4), 0, picture.index, axis=1).astype(np.float32)
