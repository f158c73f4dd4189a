"""Follows people from frame to frame, forward or backward, and keeps each track on its own person."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from mocap_app.detect import appearance
from mocap_app.detect.pictures import Picture
from mocap_app.detect.protocol import Detector
from mocap_app.detect.sightings import (
    PLAUSIBLE,
    SURE,
    Request,
    Sighting,
    is_duplicate,
    is_steady,
    offset,
    overlap,
    sight,
)
from mocap_app.detect.tracklets import Tracklet

_PATIENCE = 1.0
"""Seconds for which someone who was lost is looked for where they were heading."""
_RETRY = 0.095
"""Seconds between such looks."""
_FRESH = 0.35
"""Seconds for which they are also looked for in other ways, and believed without a second opinion."""
_UNLIKE = 14
"""The `appearance.difference` beyond which a sighting is taken for someone else."""


@dataclass(frozen=True, eq=False)
class Entry:
    """A sighting that the frames before it did not lead to, so it is worth following backward."""

    tracklet: Tracklet
    sighting: Sighting
    after: int = -1
    """The frame in which the person was last seen before."""


class Follower:
    """What is expected of one person."""

    def __init__(self, entry: Entry, time: float) -> None:
        self.entry = entry
        self.last = entry.sighting
        self.seen = self.tried = self.trusted = time
        self._crop = self.last.fit
        self._speed, self._course = np.zeros((2, 4))
        self._side = self._crop[2]
        self._look = self.last.look

    @property
    def lost(self) -> bool:
        return self.tried != self.seen

    def crop(self, time: float) -> np.ndarray:
        # People keep their course for a second or so, and whatever they do on top of it for much less.
        spans = np.array([0.8, 0.2])
        long, short = spans * np.tanh(abs(time - self.seen) / spans)
        return self._crop + long * self._course + short * (self._speed - self._course)

    def other_crops(self, time: float) -> list[np.ndarray]:
        """For someone who tumbled, turned back or led the crop astray."""
        return [self._crop * (1, 1, 1.2, 0), *(self.crop(time) + np.array([0, 0, 0, by]) for by in (-0.8, 0.8))]

    def leap(self, sighting: Sighting, time: float) -> float:
        """From 0 for the pose and place that were expected, to 1 for nothing like them."""
        return 1 - overlap(sighting, self.last.keypoints + (self.crop(time) - self._crop)[:2])

    def looks_like_slip(self, sighting: Sighting, time: float) -> bool:
        return not self.lost and sighting.strength < self.last.strength - 0.05 and self.leap(sighting, time) > 0.2

    def surprise(self, sighting: Sighting, time: float) -> float:
        """How badly a sighting suits this person, by colours and by place. Above 1 it is someone else."""
        unlike = float(appearance.difference(self._look, sighting.look)) / _UNLIKE
        return unlike * (0.5 + 0.75 * self.leap(sighting, time))

    def cost(self, sighting: Sighting, time: float) -> float:
        """Ranks the claims on a sighting. Place and size settle them between people who are dressed alike."""
        resized = abs(np.log(sighting.fit[2] / self._side))
        return self.surprise(sighting, time) + 0.5 * self.leap(sighting, time) + 3 * resized - 2 * sighting.strength

    def accept(self, sighting: Sighting, time: float) -> None:
        step = abs(time - self.seen)
        quick, steady, lasting, slow = 1 - np.exp(-step / np.array([0.06, 0.15, 0.3, 1.0]))
        # A crop that trembled in size and angle would make the keypoints tremble too.
        expected = self.crop(time)
        self._crop = expected + (1, 1, quick, quick) * offset(expected, sighting.fit)
        speed = offset(self.last.fit, sighting.fit) / step
        self._speed += (quick, quick, 0, steady) * (speed - self._speed)
        self._course[:2] += lasting * (speed - self._course)[:2]
        self._side += slow * (sighting.fit[2] - self._side)
        self._look = self._look + min(slow, 0.3) * (sighting.look - self._look)
        self.last = sighting
        self.seen = self.tried = time
        if sighting.strength >= SURE:
            self.trusted = time
        self.entry.tracklet.add(sighting)


_Offer = tuple[Follower, Request, Sighting | None]


class Crowd:
    """Everyone who is being followed. `placed` gives the keypoints of others who are already tracked in a frame."""

    def __init__(self, detector: Detector, placed: Callable[[int], list[np.ndarray]] = lambda frame: []) -> None:
        self._detector = detector
        self._placed = placed
        self.followers: list[Follower] = []
        self.entries: list[Entry] = []
        """Grows by one for each person who is found, or found again."""

    def present(self) -> list[np.ndarray]:
        """The keypoints of those seen in the last picture."""
        return [follower.last.keypoints for follower in self.followers if not follower.lost]

    def admit(self, sighting: Sighting, time: float) -> Tracklet:
        """Take in someone whom the search found: one who was lost close by, or else someone new."""
        for follower in sorted(self.followers, key=lambda follower: follower.cost(sighting, time)):
            expected = follower.crop(time)
            near = np.hypot(*(expected[:2] - sighting.fit[:2])) < expected[2] / 2
            if follower.lost and near and follower.surprise(sighting, time) < 0.7:
                self._give(follower, sighting, time)
                return follower.entry.tracklet
        entry = Entry(Tracklet(sighting), sighting)
        self.entries.append(entry)
        self.followers.append(Follower(entry, time))
        return entry.tracklet

    def step(self, pictures: Sequence[Picture]) -> None:
        """Follow everyone through a few neighbouring pictures, whose crops go to the detector together."""
        end = pictures[-1]
        asked = [
            (follower, Request(picture, follower.crop(picture.time)))
            for picture in pictures
            for follower in self.followers
            if not follower.lost or (picture is end and abs(end.time - follower.tried) >= _RETRY)
        ]
        offers = self._look(asked, tries=3)
        # A slip of the detector is often a matter of the very crop, so one a little different may mend it.
        nudged = [
            (follower, replace(request, crop=request.crop + np.array([0, 0, 0, tilt])))
            for follower, request, found in offers
            if found and follower.looks_like_slip(found, request.picture.time)
            for tilt in (-0.15, 0.15)
        ]
        offers += self._look(nudged, tries=1)
        for picture in pictures:
            self._decide(picture, [offer for offer in offers if offer[1].picture is picture], picture is end)
        self.followers = [
            follower for follower in self.followers if not follower.lost or abs(end.time - follower.seen) <= _PATIENCE
        ]

    def _look(self, asked: list[tuple[Follower, Request]], tries: int) -> list[_Offer]:
        found = sight(self._detector, [request for _, request in asked], tries)
        return [(follower, request, sighting) for (follower, request), sighting in zip(asked, found, strict=True)]

    def _decide(self, picture: Picture, offers: list[_Offer], insist: bool) -> None:
        time, taken = picture.time, self._placed(picture.index)
        self._award(time, offers, taken, wary=False)
        asked = []
        missed = list(dict.fromkeys(follower for follower, _, _ in offers if follower.seen != time))
        for follower in missed:
            crop = follower.crop(time)
            # The detector prefers whoever is in front, so look again with the others painted over.
            hide = [body for body in taken if (np.linalg.norm(body - crop[:2], axis=1) < 0.4 * crop[2]).any()]
            again = [crop] if hide else []
            if insist and (abs(time - follower.seen) < _FRESH or not follower.lost):
                again += follower.other_crops(time)
            asked += [(follower, Request(picture, each, hide)) for each in again]
        self._award(time, self._look(asked, tries=2), taken, wary=True)
        for follower in missed:
            follower.tried = time

    def _award(self, time: float, offers: list[_Offer], taken: list[np.ndarray], wary: bool) -> None:
        """Hand out the sightings that hold up. Where two are of one body, the follower whom it suits better wins."""
        made = [(follower, request, found) for follower, request, found in offers if found]
        for follower, request, found in sorted(made, key=lambda offer: offer[0].cost(offer[2], time)):
            if follower.seen == time or follower.surprise(found, time) > 1 or is_duplicate(found, taken):
                continue
            # Of many tries one will show something, so the less it is like what went before, the clearer it must be.
            doubt = follower.leap(found, time) if wary or follower.lost else 0
            if found.strength < PLAUSIBLE + doubt * (SURE - PLAUSIBLE):
                continue
            # Weak sightings carry a person through blur, but after a while, or a gap, they may be of a chair.
            if abs(time - follower.trusted) > _PATIENCE or (follower.lost and abs(time - follower.seen) > _FRESH):
                if not is_steady(self._detector, request.picture, found, taken):
                    continue
                follower.trusted = time
            self._give(follower, found, time)
            taken.append(found.keypoints)

    def _give(self, follower: Follower, sighting: Sighting, time: float) -> None:
        if follower.lost:
            self.entries.append(Entry(follower.entry.tracklet, sighting, follower.last.frame))
        follower.accept(sighting, time)
