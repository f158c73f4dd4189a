"""Looks ahead for those who are easy to follow, so that the detector gets batches and need not wait for decisions.

Each crop would wait for the one before it. So the scout leaps to the end of a stride, and places the crops on the way
between the two ends, where they fit better than a guess from the past would.
"""

from collections.abc import Sequence
from concurrent.futures import Executor, Future, wait
from dataclasses import dataclass

import numpy as np

from mocap_app.detect.pictures import Picture
from mocap_app.detect.protocol import Detector
from mocap_app.detect.tracking.detection import SURE, Request, Sighting, along, misfit, offset, sight
from mocap_app.detect.tracking.track_state import Follower

Stride = Sequence[Picture]
"""The regular pictures up to a key one."""

_CARRIED = np.array([0.7, 0.7, 0, 0.3])
"""How much of a crop's change over one stride is expected again in the next."""
_ASTRAY = 2
"""The `misfit` to a person's own expected crop beyond which the scout may have leapt to someone else."""


@dataclass(frozen=True, eq=False)
class _Trail:
    """One person at both ends of a stride."""

    start: Sighting
    stop: Sighting


_Trails = dict[Follower, _Trail]
_Found = dict[tuple[Follower, int], Sighting | None]


class Scout:
    def __init__(self, detector: Detector, times: np.ndarray, thread: Executor) -> None:
        self._detector, self._times, self._thread = detector, times, thread
        self._job: Future[tuple[_Trails, _Found]] | None = None
        self._found: _Found = {}
        self._astray: set[Follower] = set()

    def advance(self, followers: Sequence[Follower], strides: Sequence[Stride]) -> None:
        """Have these people's sightings ready for the first of up to three strides, and set out on the second."""
        trails, found = self._job.result() if self._job else ({}, {})
        kept = {key: each for key, each in self._found.items() if key[1] == strides[0][-1].index} | found
        self._found = {key: each for key, each in kept.items() if key[0] not in self._astray}
        trails = {each: trails[each] for each in followers if each in trails and each not in self._astray}
        first = strides[0][0].index
        if fresh := [each for each in followers if each not in trails and (each, first) not in self._found]:
            trails |= self._catch_up(fresh, strides)
        self._job, self._astray = None, set()
        if trails and strides[1:]:
            self._job = self._thread.submit(self._walk, trails, strides[1:])
            if not getattr(self._detector, "concurrent", False):
                wait([self._job])

    def seen(self, followers: Sequence[Follower], picture: Picture) -> dict[Follower, Sighting | None]:
        """What was found of those of them who were sought in that picture."""
        seen = {each: self._found[key] for each in followers if (key := (each, picture.index)) in self._found}
        self._astray |= {
            each for each, found in seen.items() if found and misfit(each.crop(picture.time), found.fit) > _ASTRAY
        }
        return {each: found for each, found in seen.items() if each not in self._astray}

    def _catch_up(self, followers: list[Follower], strides: Sequence[Stride]) -> _Trails:
        end = strides[0][-1]
        leaps = self._look({(each, end.index): Request(end, each.crop(end.time)) for each in followers})
        trails, found = self._walk(_trails({each: each.last for each in followers}, leaps, end), strides)
        self._found |= leaps | found
        return trails

    def _walk(self, trails: _Trails, strides: Sequence[Stride]) -> tuple[_Trails, _Found]:
        """Fill in the first stride and leap to the end of the second, in one batch."""
        end, asked = strides[1][-1] if strides[1:] else None, {}
        for follower, trail in trails.items():
            for picture in strides[0][:-1]:
                asked[follower, picture.index] = Request(picture, along(trail.start, trail.stop, picture.index))
            if end:
                before, now = self._times[[trail.start.frame, trail.stop.frame]]
                change = offset(trail.start.fit, trail.stop.fit) * min((end.time - now) / (now - before), 2)
                asked[follower, end.index] = Request(end, trail.stop.fit + _CARRIED * change)
        found = self._look(asked)
        return _trails({each: trail.stop for each, trail in trails.items()}, found, end) if end else {}, found

    def _look(self, asked: dict[tuple[Follower, int], Request]) -> _Found:
        return dict(zip(asked, sight(self._detector, [*asked.values()], tries=3), strict=True))


def _trails(starts: dict[Follower, Sighting], found: _Found, end: Picture) -> _Trails:
    """Of those who are clear at the end."""
    stops = {each: found[each, end.index] for each in starts}
    return {each: _Trail(starts[each], stop) for each, stop in stops.items() if stop and stop.strength >= SURE}
