"""Follows people from frame to frame, forward or backward, and keeps each track on its own person."""

from collections.abc import Callable, Sequence

import numpy as np

from mocap_app.detect import appearance
from mocap_app.detect.pictures import Picture
from mocap_app.detect.protocol import Detector
from mocap_app.detect.sightings import PLAUSIBLE, SURE, Request, Sighting, is_duplicate, overlap, sight, turn
from mocap_app.detect.tracklets import Tracklet

PATIENCE = 1.0
"""Seconds for which someone who was lost is looked for where they were heading."""
_RETRY = 0.1
"""Seconds between such looks."""
_UNLIKE = 14
"""The `appearance.difference` beyond which a sighting is taken for someone else."""


class Follower:
    """What is expected of one person. Times run the way that the video is being read."""

    def __init__(self, tracklet: Tracklet, time: float) -> None:
        self.tracklet = tracklet
        self.last = tracklet.first
        self.seen = self.tried = self.sure = time
        self._shape = self.last.fit[2:]
        self._velocity = np.zeros(2)
        self._look = self.last.look

    @property
    def lost(self) -> bool:
        return self.tried != self.seen

    def crop(self, time: float) -> np.ndarray:
        return np.concatenate([self.last.fit[:2] + self._travel(time), self._shape])

    def _travel(self, time: float) -> np.ndarray:
        """Levels off, since nobody keeps their speed for long."""
        return self._velocity * 0.3 * np.tanh(abs(time - self.seen) / 0.3)

    def unlikeness(self, sighting: Sighting) -> float:
        return float(appearance.difference(self._look, sighting.look))

    def surprise(self, sighting: Sighting, time: float) -> float:
        """How badly a sighting suits this person, by colours and by place. Above 1 it is someone else."""
        moved = 1 - overlap(sighting, self.last.keypoints + self._travel(time))
        return self.unlikeness(sighting) / _UNLIKE * (0.5 + 0.75 * moved)

    def accept(self, sighting: Sighting, time: float) -> None:
        step = abs(time - self.seen)
        quick, slow = 1 - np.exp(-step / np.array([0.06, 1.0]))
        self._velocity += quick * ((sighting.fit[:2] - self.last.fit[:2]) / step - self._velocity)
        # A crop that trembled in size and angle would make the keypoints tremble too.
        side, angle = self._shape
        self._shape = self._shape + quick * np.array([sighting.fit[2] - side, turn(angle, sighting.fit[3])])
        self._look = self._look + min(slow, 0.3) * (sighting.look - self._look)
        self.last, self.seen = sighting, time
        if sighting.strength >= SURE:
            self.sure = time
        self.tracklet.add(sighting)


class Crowd:
    """Everyone who is being followed. `known` gives the keypoints of others who are already placed in a frame."""

    def __init__(self, detector: Detector, known: Callable[[int], list[np.ndarray]] = lambda frame: []) -> None:
        self._detector = detector
        self._known = known
        self.followers: list[Follower] = []

    def join(self, tracklet: Tracklet, time: float) -> None:
        self.followers.append(Follower(tracklet, time))

    def present(self) -> list[np.ndarray]:
        """The keypoints of those seen in the last picture."""
        return [follower.last.keypoints for follower in self.followers if not follower.lost]

    def claim(self, sighting: Sighting, time: float) -> bool:
        """Give someone whom the search found to a follower who lost them close by, if there is one."""
        for follower in sorted(self.followers, key=lambda follower: follower.surprise(sighting, time)):
            expected = follower.crop(time)
            near = np.hypot(*(expected[:2] - sighting.fit[:2])) < expected[2] / 2
            if follower.lost and near and follower.surprise(sighting, time) < 0.7:
                follower.tried = time
                follower.accept(sighting, time)
                return True
        return False

    def step(self, pictures: Sequence[Picture]) -> None:
        """Follow everyone through a few neighbouring pictures, whose crops go to the detector together."""
        end = pictures[-1]
        asked = [
            (follower, picture)
            for picture in pictures
            for follower in self.followers
            if not follower.lost or (picture is end and abs(end.time - follower.tried) >= _RETRY * 0.99)
        ]
        requests = [Request(picture, follower.crop(picture.time)) for follower, picture in asked]
        answers = dict(zip(asked, sight(self._detector, requests, tries=3), strict=True))
        for picture in pictures:
            self._settle(picture, {follower: found for (follower, at), found in answers.items() if at is picture})
        self.followers = [
            follower for follower in self.followers if abs(end.time - follower.seen) <= PATIENCE or not follower.lost
        ]

    def _settle(self, picture: Picture, answers: dict[Follower, Sighting | None]) -> None:
        """Where two followers landed on one body, the one whom it suits better keeps it."""
        taken = self._known(picture.index)
        refused = self._award(picture.time, answers, taken)
        # The detector prefers whoever is in front, so those who lost out look again with the others painted over.
        again = [follower for follower in refused if _crowded(follower.crop(picture.time), taken)]
        requests = [Request(picture, follower.crop(picture.time), tuple(taken)) for follower in again]
        second = sight(self._detector, requests, tries=2)
        sure = {follower: found for follower, found in zip(again, second, strict=True) if found}
        self._award(picture.time, sure, taken, least=SURE)

    @staticmethod
    def _award(
        time: float, answers: dict[Follower, Sighting | None], taken: list[np.ndarray], least: float = PLAUSIBLE
    ) -> list[Follower]:
        """Hand out the sightings that hold up, adding them to `taken`. Gives the followers left without one."""
        offers = [
            (follower.surprise(found, time), follower, found)
            for follower, found in answers.items()
            # Weak sightings carry a person through blur, but unless clear ones come between they may be of a chair.
            if found and found.strength >= (least if abs(time - follower.sure) <= PATIENCE else SURE)
        ]
        for surprise, follower, found in sorted(offers, key=lambda offer: offer[0]):
            if surprise <= 1 and not is_duplicate(found, taken):
                follower.accept(found, time)
                taken.append(found.keypoints)
        for follower in answers:
            follower.tried = time
        return [follower for follower in answers if follower.lost]


def _crowded(crop: np.ndarray, bodies: list[np.ndarray]) -> bool:
    return any((np.linalg.norm(keypoints - crop[:2], axis=1) < 0.4 * crop[2]).any() for keypoints in bodies)
