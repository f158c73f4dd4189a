"""Follows people from frame to frame, forward or backward, and keeps each track on its own person."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from mocap_app.detect.following import Entry, Follower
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
    sides_swapped,
    sight,
    travel,
)
from mocap_app.detect.spool import Spool
from mocap_app.detect.tracklets import Tracklet, packed

_PATIENCE = 1.0
"""Seconds for which someone who was lost is looked for where they were heading."""
_RETRY = 0.095
"""Seconds between such looks."""
_FRESH = 0.35
"""Seconds for which they are also looked for in other ways, and believed without a second opinion."""
_BATCH_SECONDS = 0.057
"""Where every frame is looked at, those this close go to the detector together: two at 30 fps."""
_FAST = 0.15
"""The `travel` between two looks beyond which a straight line would miss the path, as in a kick or a punch."""
_CLOSE = 0.35
"""Crop sides between two people within which they could be confused."""

_Offer = tuple[Follower, Request, Sighting | None]
_Settled = dict[tuple[Follower, int], list[_Offer]]
"""What has been seen already of a person in a frame: nothing, if it is to be interpolated."""


class Crowd:
    """Everyone who is being followed. `placed` gives the keypoints of others who are already tracked in a frame."""

    def __init__(
        self,
        detector: Detector,
        times: np.ndarray,
        spool: Spool | None,
        placed: Callable[[int], list[np.ndarray]] = lambda frame: [],
    ) -> None:
        self._detector, self._times, self._spool, self._placed = detector, times, spool, placed
        self.followers: list[Follower] = []
        self.entries: list[Entry] = []
        """Grows by one for each person who is found, or found again."""

    def present(self) -> list[np.ndarray]:
        """The keypoints of those seen in the last picture."""
        return [follower.last.keypoints for follower in self.followers if not follower.lost]

    def resume(self, tracklets: Sequence[Tracklet], picture: Picture) -> None:
        """Take up those who were being followed when this picture was done, by living through their last second."""
        for tracklet in tracklets:
            rows = tracklet.rows
            if recent := [Sighting(*row) for row in rows[self._times[rows["frame"]] >= picture.time - _PATIENCE]]:
                follower = Follower(Entry(tracklet, recent[0]), self._times[recent[0].frame])
                for sighting in recent[1:]:
                    follower.accept(sighting, self._times[sighting.frame])
                follower.tried = picture.time
                self.followers.append(follower)

    def admit(self, sighting: Sighting, picture: Picture) -> Tracklet:
        """Take in someone whom the search found: one who was lost close by, or else someone new."""
        time = picture.time
        for follower in sorted(self.followers, key=lambda follower: follower.cost(sighting, time)):
            expected = follower.crop(time)
            near = np.hypot(*(expected[:2] - sighting.fit[:2])) < expected[2] / 2
            if follower.lost and near and follower.surprise(sighting, time) < 0.7:
                self._give(follower, sighting, picture)
                return follower.entry.tracklet
        self._keep(picture, sighting)
        entry = Entry(Tracklet(self._times, packed([sighting])), sighting)
        self.entries.append(entry)
        self.followers.append(Follower(entry, time))
        return entry.tracklet

    def follow(self, run: Sequence[Picture]) -> None:
        """Follow everyone through a few neighbouring pictures, looking at each only for those who need it."""
        settled = self._glance(run)
        for batch in _batches(run):
            self._step(batch, settled)

    def _glance(self, run: Sequence[Picture]) -> _Settled:
        """Look at whoever is easy to follow in the regular pictures, then between those if they moved fast.

        From the first look that is not clear, they are left to be followed picture by picture.
        """
        easy = [follower for follower in self.followers if self._is_easy(follower, run[-1])]
        regular = [picture for picture in run if picture.regular or picture is run[-1]]
        asked = [(follower, Request(picture, follower.crop(picture.time))) for follower in easy for picture in regular]
        last = {follower: follower.last for follower in easy}
        settled: _Settled = {}
        between = []
        for follower, request, found in self._look(asked, tries=3):
            if (before := last.pop(follower, None)) is None or not found or found.strength < SURE:
                continue
            last[follower] = found
            settled[follower, found.frame] = [(follower, request, found)]
            gap = [picture for picture in run if (picture.index - before.frame) * (picture.index - found.frame) < 0]
            settled |= {(follower, picture.index): [] for picture in gap}
            if gap and (travel(before, found) > _FAST or sides_swapped(before.keypoints, found.keypoints)):
                move = offset(before.fit, found.fit) / (found.frame - before.frame)
                between += [(follower, Request(each, before.fit + (each.index - before.frame) * move)) for each in gap]
        return settled | {(offer[0], offer[1].picture.index): [offer] for offer in self._look(between, tries=3)}

    def _is_easy(self, follower: Follower, until: Picture) -> bool:
        """Whether they are plain to see, and will be near nobody else."""
        if follower.lost or follower.last.strength < SURE:
            return False
        others = [other.crop(until.time)[:2] for other in self.followers if other is not follower]
        others += [body.mean(axis=0) for body in self._placed(until.index)]
        crop = follower.crop(until.time)
        return all(np.hypot(*(place - crop[:2])) > _CLOSE * crop[2] for place in others)

    def _step(self, pictures: Sequence[Picture], settled: _Settled) -> None:
        end = pictures[-1]
        offers, asked = [], []
        for picture in pictures:
            for follower in self.followers:
                if (follower, picture.index) in settled:
                    offers += settled[follower, picture.index]
                elif not follower.lost or (picture is end and abs(end.time - follower.tried) >= _RETRY):
                    asked.append((follower, Request(picture, follower.crop(picture.time))))
        offers += self._look(asked, tries=3)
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
        self._award(picture, offers, taken, wary=False)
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
        self._award(picture, self._look(asked, tries=2), taken, wary=True)
        for follower in missed:
            follower.tried = time

    def _award(self, picture: Picture, offers: list[_Offer], taken: list[np.ndarray], wary: bool) -> None:
        """Hand out the sightings that hold up. Where two are of one body, the follower whom it suits better wins."""
        time, made = picture.time, [(follower, found) for follower, _, found in offers if found]
        if len(made) > 1:
            made.sort(key=lambda offer: offer[0].cost(offer[1], time))
        for follower, found in made:
            if follower.seen == time or follower.surprise(found, time) > 1 or is_duplicate(found, taken):
                continue
            # Of many tries one will show something, so the less it is like what went before, the clearer it must be.
            doubt = follower.leap(found, time) if wary or follower.lost else 0
            if found.strength < PLAUSIBLE + doubt * (SURE - PLAUSIBLE):
                continue
            # Weak sightings carry a person through blur, but after a while, or a gap, they may be of a chair.
            if abs(time - follower.trusted) > _PATIENCE or (follower.lost and abs(time - follower.seen) > _FRESH):
                if not is_steady(self._detector, picture, found, taken):
                    continue
                follower.trusted = time
            self._give(follower, found, picture)
            taken.append(found.keypoints)

    def _give(self, follower: Follower, sighting: Sighting, picture: Picture) -> None:
        tracklet = follower.entry.tracklet
        if follower.lost:
            self.entries.append(Entry(tracklet, sighting, follower.last.frame))
        tracklet.add(sighting, None if follower.lost else follower.last)
        follower.accept(sighting, picture.time)
        self._keep(picture, sighting)

    def _keep(self, picture: Picture, sighting: Sighting) -> None:
        if self._spool:
            self._spool.keep(picture, sighting.crop)


def _batches(run: Sequence[Picture]) -> Iterator[Sequence[Picture]]:
    while run:
        count = sum(abs(picture.time - run[0].time) <= _BATCH_SECONDS for picture in run)
        yield run[:count]
        run = run[count:]
