"""Crops that may hold a person: on a grid, from the person finder, and round what moves."""

import cv2
import numpy as np

from mocap_app.detect import crops
from mocap_app.detect.protocol import PersonFinder
from mocap_app.detect.tracking.config import TRACKER
from mocap_app.detect.tracking.masking import CropRequest, cut_masked

_LYING = (-1.4, 1.4)
_MAX_BLOBS, _MIN_BLOB_PIXELS = 6, 20


def grid(width: int, height: int, side: float, step: float) -> list[np.ndarray]:
    """Upright crops that cover the picture, at most `step` sides apart."""
    xs, ys = (
        np.linspace(side / 2, length - side / 2, 1 + int(np.ceil((length - side) / (step * side))))
        for length in (width, height)
    )
    return [np.array([x, y, side, 0]) for y in ys for x in xs]


def lying(crop: np.ndarray) -> list[np.ndarray]:
    """The crop turned for someone who lies with their head to either side."""
    return [np.append(crop[:3], angle) for angle in _LYING]


def from_finder(finder: PersonFinder, tiles: list[CropRequest]) -> list[np.ndarray]:
    """A crop for each person in those tiles, likeliest first. Of those that nearly coincide, only the first is kept."""
    if not tiles:
        return []
    candidates = [
        (score, crops.around(crops.to_picture(anchors, tile.crop)))
        for tile, found in zip(tiles, finder.find(cut_masked(tiles, finder)[0]), strict=True)
        for score, anchors in zip(found.scores, found.anchors, strict=True)
    ]
    distinct: list[np.ndarray] = []
    for _, crop in sorted(candidates, key=lambda candidate: -candidate[0]):
        if all(crops.mismatch(crop, other) > 1.5 for other in distinct):
            distinct.append(crop)
    return distinct


def from_foreground(moving: np.ndarray, width: int) -> list[np.ndarray]:
    """Crops, in a picture of that width, round the largest blobs of a small mask. A wide one may be someone lying."""
    # Edges that shimmer or shift with parallax are thin, and a body is not.
    solid = cv2.morphologyEx(moving, cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))
    if cv2.countNonZero(solid) < _MIN_BLOB_PIXELS:
        return []
    _, labels = cv2.connectedComponents(cv2.dilate(solid, np.ones((9, 5), np.uint8)))
    ys, xs = np.nonzero(solid)
    owners = labels[ys, xs]
    areas = np.bincount(owners)
    found = []
    for blob in np.argsort(-areas)[: min(_MAX_BLOBS, (areas >= _MIN_BLOB_PIXELS).sum())]:
        # Most of the blob rather than all, which leaves out a shadow or whatever else moves beside it.
        low, high = np.percentile([xs[owners == blob], ys[owners == blob]], [10, 90], axis=1) + 0.5
        (x, y), (wide, tall) = (low + high) / 2, high - low
        if max(wide, tall) >= 8:
            crop = np.array([x, y, 1.8 * max(wide, tall), 0]) * width / moving.shape[1]
            found += [crop, *lying(crop)] if wide > tall else [crop]
    return found


class Backoff:
    """Exponential backoff for places that are proposed again and again but hold nobody: a tree, a screen, a coat."""

    def __init__(self) -> None:
        self._tried = np.zeros((0, 5))
        """Crops, each with its time."""

    def choose(self, proposals: list[np.ndarray], time: float, most: int) -> list[np.ndarray]:
        """The first proposals that are due. Each counts as a failure, since someone found is not proposed again."""
        self._tried = self._tried[time - self._tried[:, 4] < TRACKER.backoff_memory_s]
        chosen = [crop for crop in proposals if self._is_due(crop, time)][:most]
        self._tried = np.vstack([self._tried, *(np.append(crop, time) for crop in chosen)])
        return chosen

    def _is_due(self, crop: np.ndarray, time: float) -> bool:
        tried = self._tried
        near = np.linalg.norm(tried[:, :2] - crop[:2], axis=1) < 0.2 * crop[2]
        alike = (abs(np.log(tried[:, 2] / crop[2])) < 0.3) & (np.cos(tried[:, 3] - crop[3]) > 0.7)
        times = np.unique(tried[near & alike, 4])
        return len(times) < 2 or time - times[-1] >= 2.0 ** min(len(times) - 2, 2)
