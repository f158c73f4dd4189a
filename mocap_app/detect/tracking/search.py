"""Finds people whom nobody follows yet: by their faces, by their movement, and by trying crops blindly."""

from collections.abc import Iterator, Sequence
from itertools import chain, cycle

import numpy as np

from mocap_app.detect.blazepose import FaceFinder
from mocap_app.detect.pictures import Picture
from mocap_app.detect.protocol import Detector
from mocap_app.detect.tracking.background import Background
from mocap_app.detect.tracking.detection import PLAUSIBLE, SURE, Request, Sighting, is_duplicate, is_steady, sight
from mocap_app.detect.tracking.proposals import Backoff, around_faces, around_movement, grid, lying

_ROUND = 0.45
"""Seconds between looks at what moves."""
_PATROL = (1.0, 4.0)
"""Seconds between looks at the next tiles in turn, for those who keep still: early in a shot, and later on."""
_MOVING_SPOTS = 4
_FACES = 100
"""The most that are tried in one look."""


class Search:
    """The search within one shot: all of its first picture, then a little at a time.

    Faces are sought in tiles. Spots go to the detector as they are, since it homes in on a body anywhere near.
    """

    def __init__(self, detector: Detector, finder: FaceFinder, width: int, height: int) -> None:
        self._detector, self._finder = detector, finder
        short = min(width, height)
        self._whole = np.array([width / 2, height / 2, max(width, height), 0])
        self._large = grid(width, height, short, 0.4)
        self._lying = [turned for crop in self._large for turned in lying(crop)]
        self._medium = grid(width, height, short / 2, 0.75)
        self._small = grid(width, height, short / 4, 0.75)
        self._dense = grid(width, height, short / 2, 0.5)
        self._patrol = zip(
            _by_turns([self._whole, *self._large], self._medium + self._small),
            _by_turns(self._dense, self._large + self._lying),
            strict=True,
        )
        self._faces, self._movement = Backoff(), Backoff()
        self._began = self._looked = self._patrolled = 0.0

    def everywhere(self, picture: Picture, closely: bool) -> list[Sighting]:
        """The people in a shot's first picture. Look `closely` if there will be no other."""
        self._began = self._looked = self._patrolled = picture.time
        found: list[Sighting] = []

        def add(tiles: list[np.ndarray], spots: list[np.ndarray]) -> None:
            found.extend(self._find(picture, tiles, spots, [sighting.keypoints for sighting in found]))

        # Large people first: once painted over, their limbs cannot pass for small faces.
        add([self._whole], [])
        add(self._large + self._medium, self._large)
        if closely or not found:
            add(self._small if closely else [], self._dense + self._lying)
        return found

    def newcomers(self, picture: Picture, present: list[np.ndarray], background: Background) -> list[Sighting]:
        """People other than those whose keypoints are given, if it is time to look."""
        time = picture.time
        if time - self._looked < _ROUND:
            return []
        self._looked = time
        spots = self._movement.choose(around_movement(background.moving(), picture.width), time, _MOVING_SPOTS)
        tiles = [spot for spot in spots if spot[3] == 0][:2]
        if time - self._patrolled >= np.clip((time - self._began) / 4, *_PATROL) or not present:
            self._patrolled = time
            tile, spot = next(self._patrol)
            tiles, spots = [*tiles, tile], [*spots, spot]
        return self._find(picture, tiles, spots, present)

    def _find(
        self, picture: Picture, tiles: list[np.ndarray], spots: list[np.ndarray], present: list[np.ndarray]
    ) -> list[Sighting]:
        faces = around_faces(self._finder, [Request(picture, tile, present) for tile in tiles])
        found: list[Sighting] = []
        taken = list(present)
        for guesses in (self._faces.choose(faces, picture.time, _FACES), spots):
            leads = sight(self._detector, [Request(picture, guess, taken) for guess in guesses], tries=3)
            for lead in sorted(filter(None, leads), key=lambda lead: -lead.strength):
                promising = lead.strength >= SURE - 0.08 and not is_duplicate(lead, taken)
                if promising and (person := _confirm(self._detector, picture, lead.fit, taken)):
                    found.append(person)
                    taken.append(person.keypoints)
        return found


def in_box(detector: Detector, picture: Picture, box: Sequence[float], taken: list[np.ndarray]) -> Sighting | None:
    """The person whom a user drew a box round. They have vouched for them, so clear or steady will do."""
    low, high = np.sort(np.reshape(box, (2, 2)), axis=0)
    (x, y), side = (low + high) / 2, max(*(high - low), 1)
    # The box may hold someone standing, only their upper half, or someone lying either way.
    whole = np.array([x, y, 1.4 * side, 0])
    guesses = [whole, np.array([x, high[1], 2.5 * side, 0]), *lying(whole)]
    leads = sight(detector, [Request(picture, guess, taken) for guess in guesses], tries=6, slack=0.3)
    for lead in sorted(filter(None, leads), key=lambda lead: -lead.strength):
        if lead.strength < PLAUSIBLE or is_duplicate(lead, taken):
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


def _by_turns(these: list[np.ndarray], those: list[np.ndarray]) -> Iterator[np.ndarray]:
    return chain.from_iterable(zip(cycle(these), cycle(those)))
