"""What is expected of one person who is being followed: where they will be, and what they look like."""

from dataclasses import dataclass

import numpy as np

from mocap_app.detect.tracking import appearance
from mocap_app.detect.tracking.detection import SURE, Sighting, offset, overlap
from mocap_app.detect.tracking.tracklets import Tracklet

_UNLIKE = 14
"""The `appearance.difference` beyond which a sighting is taken for someone else."""
_BY_PLACE = 0.75


@dataclass(frozen=True, eq=False)
class Entry:
    """A sighting that the frames before it did not lead to, so it is worth following backward."""

    tracklet: Tracklet
    sighting: Sighting
    after: int = -1
    """The frame in which the person was last seen before."""


class Follower:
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
        """How badly a sighting suits this person, by colours and by place."""
        return self._unlike(sighting) * (0.5 + _BY_PLACE * self.leap(sighting, time))

    def is_stranger(self, sighting: Sighting, time: float) -> bool:
        """Whether the surprise is above 1. Mostly the colours alone rule that out, which is quicker."""
        return self._unlike(sighting) * (0.5 + _BY_PLACE) > 1 and self.surprise(sighting, time) > 1

    def _unlike(self, sighting: Sighting) -> float:
        return float(appearance.difference(self._look, sighting.look)) / _UNLIKE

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
