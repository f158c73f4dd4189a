"""Where to look for people: crops on a grid, round faces and round movement, and which of them to leave for now."""

import cv2
import numpy as np

from mocap_app.detect import crops
from mocap_app.detect.blazepose import FaceFinder
from mocap_app.detect.tracking.detection import Request, misfit, views

_LYING = (-1.4, 1.4)
_FACE_SCORE = 0.3
_FACES_A_TILE = 8
_PATCHES = 6
_SMALLEST_PATCH = 20
_MEMORY = 20.0
"""Seconds for which a failure counts against a crop."""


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


def around_faces(finder: FaceFinder, tiles: list[Request]) -> list[np.ndarray]:
    """A crop for the body under each face in those tiles, likeliest first."""
    if not tiles:
        return []
    candidates = []
    for tile, scores, boxes, anchors in zip(tiles, *finder.find(views(tiles, finder)[0]), strict=True):
        likely = np.flatnonzero(scores > _FACE_SCORE)
        corners = np.column_stack([boxes[likely, :2] - boxes[likely, 2:] / 2, boxes[likely, 2:]])
        for best in likely[list(cv2.dnn.NMSBoxes(corners.tolist(), scores[likely].tolist(), 0, 0.3)[:_FACES_A_TILE])]:
            candidates.append((scores[best], crops.around(crops.to_picture(anchors[best], tile.crop))))
    distinct: list[np.ndarray] = []
    for _, crop in sorted(candidates, key=lambda candidate: -candidate[0]):
        if all(misfit(crop, other) > 1.5 for other in distinct):
            distinct.append(crop)
    return distinct


def around_movement(moving: np.ndarray, width: int) -> list[np.ndarray]:
    """Crops, in a picture of that width, round the largest patches of a small mask. A wide one may be someone lying."""
    # Edges that shimmer or shift with parallax are thin, and a body is not.
    solid = cv2.morphologyEx(moving, cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))
    if cv2.countNonZero(solid) < _SMALLEST_PATCH:
        return []
    _, labels = cv2.connectedComponents(cv2.dilate(solid, np.ones((9, 5), np.uint8)))
    ys, xs = np.nonzero(solid)
    owners = labels[ys, xs]
    areas = np.bincount(owners)
    found = []
    for patch in np.argsort(-areas)[: min(_PATCHES, (areas >= _SMALLEST_PATCH).sum())]:
        # Most of the patch rather than all, which leaves out a shadow or whatever else stirs beside it.
        low, high = np.percentile([xs[owners == patch], ys[owners == patch]], [10, 90], axis=1) + 0.5
        (x, y), (wide, tall) = (low + high) / 2, high - low
        if max(wide, tall) >= 8:
            crop = np.array([x, y, 1.8 * max(wide, tall), 0]) * width / moving.shape[1]
            found += [crop, *lying(crop)] if wide > tall else [crop]
    return found


class Backoff:
    """Tries a place ever more rarely while it keeps looking promising and holding nobody: a tree, a screen, a coat."""

    def __init__(self) -> None:
        self._tried = np.zeros((0, 5))
        """Crops, each with its time."""

    def choose(self, guesses: list[np.ndarray], time: float, most: int) -> list[np.ndarray]:
        """The first guesses that are due. A person who is found stops being guessed at, so every try counts against."""
        self._tried = self._tried[time - self._tried[:, 4] < _MEMORY]
        chosen = [guess for guess in guesses if self._is_due(guess, time)][:most]
        self._tried = np.vstack([self._tried, *(np.append(guess, time) for guess in chosen)])
        return chosen

    def _is_due(self, guess: np.ndarray, time: float) -> bool:
        tried = self._tried
        near = np.linalg.norm(tried[:, :2] - guess[:2], axis=1) < 0.2 * guess[2]
        alike = (abs(np.log(tried[:, 2] / guess[2])) < 0.3) & (np.cos(tried[:, 3] - guess[3]) > 0.7)
        times = np.unique(tried[near & alike, 4])
        return len(times) < 2 or time - times[-1] >= 2.0 ** min(len(times) - 2, 2)
