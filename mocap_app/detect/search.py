"""Finds people whom nobody follows yet: by their faces, by their movement, and by trying crops blindly."""

from itertools import cycle

import cv2
import numpy as np

from mocap_app.detect import crops
from mocap_app.detect.blazepose import FaceFinder
from mocap_app.detect.pictures import Picture
from mocap_app.detect.protocol import Detector
from mocap_app.detect.sightings import SURE, Request, Sighting, is_duplicate, misfit, sight, view

_ROUND = 0.5
"""Seconds between rounds of the search."""
_MEMORY = 4.0
"""Seconds for which a crop that held nobody is not tried again."""
_FACE_SCORE = 0.3
_FACES_A_TILE = 8


class Search:
    """The search within one shot: all of its first picture, then a little at a time."""

    def __init__(self, detector: Detector, faces: FaceFinder, width: int, height: int) -> None:
        self._detector, self._faces = detector, faces
        short = min(width, height)
        self._whole = np.array([width / 2, height / 2, max(width, height), 0])
        self._coarse = [self._whole, *_grid(width, height, short, 0.6), *_grid(width, height, short / 2, 0.75)]
        self._blind = _grid(width, height, short, 0.4)
        self._tiles = cycle(self._coarse + _grid(width, height, short / 4, 0.75))
        self._spots = cycle(self._blind + _grid(width, height, short / 2, 0.5))
        self._failed: list[tuple[float, np.ndarray]] = []
        self._last: float | None = None

    def due(self, time: float) -> bool:
        return self._last is None or time - self._last >= _ROUND

    def find(self, picture: Picture, present: list[np.ndarray], moving: np.ndarray | None) -> list[Sighting]:
        """New people. `moving` is a small mask of what moves and is not one of those present."""
        if self._last is None:
            tiles, guesses = self._coarse, self._blind
        else:
            guesses = _around_movement(moving, picture.width) if moving is not None else []
            guesses = self._untried(guesses, picture.time)[:2]
            tiles = [next(self._tiles), *guesses[:1]]
            guesses.append(next(self._spots))
        self._last = picture.time
        found = self._verify(picture, self._untried(self._from_faces(picture, tiles, present), picture.time), present)
        return found + self._verify(picture, guesses, present + [sighting.keypoints for sighting in found])

    def _from_faces(self, picture: Picture, tiles: list[np.ndarray], present: list[np.ndarray]) -> list[np.ndarray]:
        pixels = np.stack([view(Request(picture, tile, present), self._faces.size) for tile in tiles])
        candidates = []
        for tile, scores, boxes, anchors in zip(tiles, *self._faces.find(pixels), strict=True):
            corners = np.column_stack([boxes[:, :2] - boxes[:, 2:] / 2, boxes[:, 2:]])
            for best in cv2.dnn.NMSBoxes(corners, scores, _FACE_SCORE, 0.3)[:_FACES_A_TILE]:
                candidates.append((scores[best], crops.around(crops.to_picture(anchors[best], tile))))
        distinct: list[np.ndarray] = []
        for _, crop in sorted(candidates, key=lambda candidate: -candidate[0]):
            if all(misfit(crop, other) > 1.5 for other in distinct):
                distinct.append(crop)
        return distinct

    def _untried(self, guesses: list[np.ndarray], time: float) -> list[np.ndarray]:
        self._failed = [(when, crop) for when, crop in self._failed if time - when < _MEMORY]
        return [guess for guess in guesses if all(misfit(guess, crop) > 1 for _, crop in self._failed)]

    def _verify(self, picture: Picture, guesses: list[np.ndarray], present: list[np.ndarray]) -> list[Sighting]:
        leads = sight(self._detector, [Request(picture, guess, present) for guess in guesses], tries=3)
        found: list[Sighting] = []
        for guess, lead in sorted(zip(guesses, leads, strict=True), key=lambda pair: -_strength(pair[1])):
            taken = present + [sighting.keypoints for sighting in found]
            if not lead or lead.strength < SURE - 0.1:
                self._failed.append((picture.time, guess))
            elif not is_duplicate(lead, taken) and (person := confirm(self._detector, picture, lead.fit, taken)):
                found.append(person)
        return found


def confirm(detector: Detector, picture: Picture, crop: np.ndarray, taken: list[np.ndarray]) -> Sighting | None:
    """The person in a crop once it has settled on them, if they are clear and none of those taken."""
    for hide in ((), taken) if taken else ((),):
        [found] = sight(detector, [Request(picture, crop, hide)], tries=5, slack=0.3)
        if found and not is_duplicate(found, taken):
            return found if found.strength >= SURE else None
    return None


def _strength(sighting: Sighting | None) -> float:
    return sighting.strength if sighting else 0


def _grid(width: int, height: int, side: float, step: float) -> list[np.ndarray]:
    """Upright crops that cover the picture, at most `step` sides apart."""
    xs, ys = (
        np.linspace(side / 2, length - side / 2, 1 + int(np.ceil((length - side) / (step * side))))
        for length in (width, height)
    )
    return [np.array([x, y, side, 0]) for y in ys for x in xs]


def _around_movement(moving: np.ndarray, width: int) -> list[np.ndarray]:
    """Upright crops round the patches of a mask, largest first."""
    joined = cv2.morphologyEx(moving, cv2.MORPH_CLOSE, np.ones((9, 5), np.uint8))
    patches = cv2.connectedComponentsWithStats(joined)[2][1:]
    return [
        np.array([x + w / 2, y + h / 2, 1.4 * max(w, h), 0]) * width / moving.shape[1]
        for x, y, w, h, area in sorted(patches, key=lambda patch: -patch[4])
        if area >= 20 and h >= 10
    ]
