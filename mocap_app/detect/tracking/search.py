"""Searches for people who have no track yet: with the person finder, where something moves, and on a grid."""

from collections.abc import Iterator, Sequence
from itertools import chain, cycle

import numpy as np

from mocap_app.detect.pictures import Picture
from mocap_app.detect.protocol import Detector, PersonFinder, thresholds_of
from mocap_app.detect.tracking.background import Background
from mocap_app.detect.tracking.config import TRACKER
from mocap_app.detect.tracking.detection import Detection, best_first, detect, hill_climb, survives_rotation
from mocap_app.detect.tracking.masking import CropRequest
from mocap_app.detect.tracking.proposals import Backoff, from_finder, from_foreground, grid, lying

_MAX_FROM_FOREGROUND, _MAX_FROM_FINDER = 4, 100
_NOT_UPRIGHT, _MAX_CLIMBS = (-2.1, -1.2, 1.2, 2.1, np.pi), 4


class Search:
    """The search within one shot: all of its first picture, then a little at a time.

    Tiles go to the finder. Proposals go straight to the detector, whose crop converges on a body anywhere near.
    """

    def __init__(self, detector: Detector, finder: PersonFinder, width: int, height: int) -> None:
        self._detector, self._finder, self._confident_score = detector, finder, thresholds_of(detector).confident_score
        short = min(width, height)
        self._whole = np.array([width / 2, height / 2, max(width, height), 0])
        self._large = grid(width, height, short, 0.4)
        self._lying = [turned for crop in self._large for turned in lying(crop)]
        self._medium = grid(width, height, short / 2, 0.75)
        self._small = grid(width, height, short / 4, 0.75)
        self._dense = grid(width, height, short / 2, 0.5)
        # For people who keep still: a tile and a proposal at a time, over and over.
        self._scan_tiles = _alternate([self._whole, *self._large], self._medium + self._small)
        self._scan_proposals = _alternate(self._dense, self._large + self._lying)
        self._finder_backoff, self._foreground_backoff = Backoff(), Backoff()
        self._began_at = self._searched_at = self._scanned_at = 0.0

    def everyone(self, picture: Picture, thorough: bool) -> list[Detection]:
        """The people in a shot's first picture. Be `thorough` if there will be no other."""
        self._began_at = self._searched_at = self._scanned_at = picture.time
        found: list[Detection] = []

        def add(tiles: list[np.ndarray], proposals: list[np.ndarray]) -> None:
            found.extend(self._find(picture, tiles, proposals, [detection.keypoints for detection in found]))

        # Large people first: once they are masked, their limbs cannot be taken for small people.
        add([self._whole], [])
        add(self._large + self._medium, self._large)
        if thorough or not found:
            add(self._small if thorough else [], self._dense + self._lying)
        return found

    def newcomers(self, picture: Picture, known: list[np.ndarray], background: Background) -> list[Detection]:
        """People other than those whose keypoints are given, if a search is due."""
        time = picture.time
        if time - self._searched_at < TRACKER.search_interval_s:
            return []
        self._searched_at = time
        moving = from_foreground(background.foreground(), picture.width)
        proposals = self._foreground_backoff.choose(moving, time, _MAX_FROM_FOREGROUND)
        tiles = [crop for crop in proposals if crop[3] == 0][:2]
        if time - self._scanned_at >= np.clip((time - self._began_at) / 4, *TRACKER.scan_intervals_s) or not known:
            self._scanned_at = time
            tiles.append(next(self._scan_tiles))
            proposals.append(next(self._scan_proposals))
        return self._find(picture, tiles, proposals, known)

    def someone_lying(self, picture: Picture) -> list[Detection]:
        """A last resort for a shot in which nobody was found: large crops at every place and angle."""
        detector, side = self._detector, self._large[0][2]
        proposals = [np.array([x, y, side, angle]) for x, y, _, _ in self._medium for angle in _NOT_UPRIGHT]
        starts = best_first(detect(detector, [CropRequest(picture, crop) for crop in proposals], tries=1))
        for found in best_first(hill_climb(detector, picture, start, ()) for start in starts[:_MAX_CLIMBS]):
            if found.score >= self._confident_score and survives_rotation(detector, picture, found, ()):
                return [found]
        return []

    def _find(
        self, picture: Picture, tiles: list[np.ndarray], proposals: list[np.ndarray], known: list[np.ndarray]
    ) -> list[Detection]:
        in_tiles = from_finder(self._finder, [CropRequest(picture, tile, known) for tile in tiles])
        found, taken = [], list(known)
        for group in (self._finder_backoff.choose(in_tiles, picture.time, _MAX_FROM_FINDER), proposals):
            for candidate in best_first(detect(self._detector, [CropRequest(picture, crop, taken) for crop in group])):
                if candidate.score < self._confident_score - TRACKER.proposal_score_margin or candidate.duplicates(
                    taken
                ):
                    continue
                if person := self._confirm(picture, candidate.fitted_crop, taken):
                    found.append(person)
                    taken.append(person.keypoints)
        return found

    def _confirm(self, picture: Picture, crop: np.ndarray, taken: list[np.ndarray]) -> Detection | None:
        """The person in a crop once it has converged, if they are new, confident and pass the rotation test."""
        for masked in ((), taken) if taken else ((),):
            [found] = detect(self._detector, [CropRequest(picture, crop, masked)], 5, TRACKER.settled_mismatch)
            if found and not found.duplicates(taken):
                confident = found.score >= self._confident_score
                return found if confident and survives_rotation(self._detector, picture, found, taken) else None
        return None


def in_box(detector: Detector, picture: Picture, box: Sequence[float], taken: list[np.ndarray]) -> Detection | None:
    """The person whom a user drew a box round. Either a confident score or the rotation test is enough."""
    low, high = np.sort(np.reshape(box, (2, 2)), axis=0)
    (x, y), side, thresholds = (low + high) / 2, max(*(high - low), 1), thresholds_of(detector)
    # The box may hold someone standing, only their upper half, or someone lying either way.
    whole = np.array([x, y, 1.4 * side, 0])
    requests = [
        CropRequest(picture, crop, taken) for crop in (whole, np.array([x, high[1], 2.5 * side, 0]), *lying(whole))
    ]
    for found in best_first(detect(detector, requests, 6, TRACKER.settled_mismatch)):
        if found.score < thresholds.min_score or found.duplicates(taken):
            continue
        inside = ((found.keypoints >= low - side / 10) & (found.keypoints <= high + side / 10)).all(axis=1)
        boxed = np.average(inside, weights=found.confidence) > TRACKER.in_box_share
        if boxed and (found.score >= thresholds.confident_score or survives_rotation(detector, picture, found, taken)):
            return found
    return None


def _alternate(these: list[np.ndarray], those: list[np.ndarray]) -> Iterator[np.ndarray]:
    return chain.from_iterable(zip(cycle(these), cycle(those)))
