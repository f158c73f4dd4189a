"""Finds people whom nobody follows yet: by their faces, by their movement, and by trying crops blindly."""

from collections.abc import Iterator, Sequence
from itertools import chain, cycle

import cv2
import numpy as np

from mocap_app.detect import crops
from mocap_app.detect.background import Background
from mocap_app.detect.blazepose import FaceFinder
from mocap_app.detect.pictures import Picture
from mocap_app.detect.protocol import Detector
from mocap_app.detect.sightings import PLAUSIBLE, SURE, Request, Sighting, is_duplicate, is_steady, misfit, sight, view

_ROUND = 0.5
"""Seconds between looks at what moves."""
_PATROL = (1.0, 4.0)
"""Seconds between looks at the next tiles in turn, for those who keep still: early in a shot, and later on."""
_MEMORY = 30.0
"""Seconds for which a crop that held nobody is remembered. Each failure doubles the wait before the next try."""
_FACE_SCORE = 0.3
_FACES_A_TILE = 8


class Search:
    """The search within one shot: all of its first picture, then a little at a time."""

    def __init__(self, detector: Detector, faces: FaceFinder, width: int, height: int) -> None:
        self._detector, self._faces = detector, faces
        short = min(width, height)
        whole = np.array([width / 2, height / 2, max(width, height), 0])
        self._tiles = [whole, *_grid(width, height, short, 0.6), *_grid(width, height, short / 2, 0.75)]
        self._spots = _grid(width, height, short, 0.4)
        self._small_tiles = _grid(width, height, short / 4, 0.75)
        self._small_spots = _grid(width, height, short / 2, 0.5)
        self._patrol = zip(
            _by_turns([whole, *self._spots], self._tiles[1:] + self._small_tiles),
            _by_turns(self._small_spots, self._spots),
            strict=True,
        )
        self._failed: list[tuple[float, np.ndarray]] = []
        self._began = self._looked = self._patrolled = 0.0

    def everywhere(self, picture: Picture, closely: bool) -> list[Sighting]:
        """The people in a shot's first picture. Look `closely` if there will be no other."""
        self._began = self._looked = self._patrolled = picture.time
        if closely:
            return self._find(picture, self._tiles + self._small_tiles, self._spots + self._small_spots, [])
        return self._find(picture, self._tiles, self._spots, [])

    def newcomers(self, picture: Picture, present: list[np.ndarray], background: Background) -> list[Sighting]:
        """People other than those whose keypoints are given, if it is time to look."""
        if picture.time - self._looked < _ROUND:
            return []
        self._looked = picture.time
        spots = self._untried(_around_movement(background.moving(), picture.width), picture.time)[:3]
        tiles = spots[:1]
        if picture.time - self._patrolled >= np.clip((picture.time - self._began) / 4, *_PATROL) or not present:
            self._patrolled = picture.time
            tile, spot = next(self._patrol)
            tiles, spots = [*tiles, tile], [*spots, spot]
        return self._find(picture, tiles, spots, present) if spots else []

    def _find(
        self, picture: Picture, tiles: list[np.ndarray], spots: list[np.ndarray], present: list[np.ndarray]
    ) -> list[Sighting]:
        """Faces are sought in `tiles`. `spots` go to the detector as they are: it homes in on a body anywhere near."""
        found = self._verify(picture, self._untried(self._from_faces(picture, tiles, present), picture.time), present)
        return found + self._verify(picture, spots, present + [sighting.keypoints for sighting in found])

    def _from_faces(self, picture: Picture, tiles: list[np.ndarray], present: list[np.ndarray]) -> list[np.ndarray]:
        pixels = np.stack([view(Request(picture, tile, present), self._faces.size) for tile in tiles])
        candidates = []
        for tile, scores, boxes, anchors in zip(tiles, *self._faces.find(pixels), strict=True):
            likely = np.flatnonzero(scores > _FACE_SCORE)
            corners = np.column_stack([boxes[likely, :2] - boxes[likely, 2:] / 2, boxes[likely, 2:]])
            for best in likely[list(cv2.dnn.NMSBoxes(corners, scores[likely], 0, 0.3)[:_FACES_A_TILE])]:
                candidates.append((scores[best], crops.around(crops.to_picture(anchors[best], tile))))
        distinct: list[np.ndarray] = []
        for _, crop in sorted(candidates, key=lambda candidate: -candidate[0]):
            if all(misfit(crop, other) > 1.5 for other in distinct):
                distinct.append(crop)
        return distinct

    def _untried(self, guesses: list[np.ndarray], time: float) -> list[np.ndarray]:
        self._failed = [(when, crop) for when, crop in self._failed if time - when < _MEMORY]
        if not self._failed:
            return guesses
        whens, failed = (np.array(column) for column in zip(*self._failed, strict=True))

        def is_due(guess: np.ndarray) -> bool:
            near = np.linalg.norm(failed[:, :2] - guess[:2], axis=1) < 0.25 * guess[2]
            alike = near & (abs(np.log(failed[:, 2] / guess[2])) < 0.4)
            return time - whens[alike].max(initial=-np.inf) >= _ROUND * 2.0 ** min(alike.sum(), 5)

        return list(filter(is_due, guesses))

    def _verify(self, picture: Picture, guesses: list[np.ndarray], present: list[np.ndarray]) -> list[Sighting]:
        leads = sight(self._detector, [Request(picture, guess, present) for guess in guesses], tries=3)
        found: list[Sighting] = []
        for guess, lead in sorted(zip(guesses, leads, strict=True), key=lambda pair: -_strength(pair[1])):
            taken = present + [sighting.keypoints for sighting in found]
            promising = lead and lead.strength >= SURE - 0.1 and not is_duplicate(lead, taken)
            if lead and promising and (person := _confirm(self._detector, picture, lead.fit, taken)):
                found.append(person)
            else:
                self._failed.append((picture.time, guess))
        return found


def in_box(detector: Detector, picture: Picture, box: Sequence[float], taken: list[np.ndarray]) -> Sighting | None:
    """The person whom a user drew a box round. They have vouched for them, so clear or steady will do."""
    low, high = np.sort(np.reshape(box, (2, 2)), axis=0)
    (x, y), side = (low + high) / 2, max(*(high - low), 1)
    # The box may hold someone standing, only their upper half, or someone lying either way.
    guesses = np.array(
        [(x, y, 1.4 * side, 0), (x, high[1], 2.5 * side, 0), *((x, y, 1.4 * side, angle) for angle in (-1.5, 1.5))]
    )
    leads = sight(detector, [Request(picture, guess, taken) for guess in guesses], tries=6, slack=0.3)
    for lead in sorted(leads, key=_strength, reverse=True):
        if not lead or lead.strength < PLAUSIBLE or is_duplicate(lead, taken):
            continue
        inside = ((lead.keypoints >= low - side / 10) & (lead.keypoints <= high + side / 10)).all(axis=1)
        boxed = np.average(inside, weights=lead.confidence) > 0.4
        if boxed and (lead.strength >= SURE or is_steady(detector, picture, lead, taken)):
            return lead
    return None


def _confirm(detector: Detector, picture: Picture, crop: np.ndarray, taken: list[np.ndarray]) -> Sighting | None:
    """The person in a crop once it has settled on them, if they are clear and none of those taken."""
    for hide in ((), taken) if taken else ((),):
        [found] = sight(detector, [Request(picture, crop, hide)], tries=5, slack=0.3)
        if found and not is_duplicate(found, taken):
            return found if found.strength >= SURE and is_steady(detector, picture, found, taken) else None
    return None


def _strength(sighting: Sighting | None) -> float:
    return sighting.strength if sighting else 0


def _by_turns(these: list[np.ndarray], those: list[np.ndarray]) -> Iterator[np.ndarray]:
    return chain.from_iterable(zip(cycle(these), cycle(those)))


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
