"""Follows people from frame to frame, forward or backward, and keeps each track on its own person."""

import math
from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace

import numpy as np

from mocap_app.detect.crops import TURN
from mocap_app.detect.pictures import Picture
from mocap_app.detect.protocol import Detector, FeatureSink
from mocap_app.detect.tracking.detection import (
    PLAUSIBLE,
    SURE,
    Request,
    Sighting,
    along,
    is_duplicate,
    is_steady,
    sides_swapped,
    sight,
    travel,
)
from mocap_app.detect.tracking.lookahead import Scout, Stride
from mocap_app.detect.tracking.track_state import Entry, Follower
from mocap_app.detect.tracking.tracklets import Tracklet, packed

_PATIENCE = 1.0
"""Seconds for which someone who was lost is looked for where they were heading."""
_RETRY = 0.095
"""Seconds between such looks."""
_FRESH = 0.35
"""Seconds for which they are also looked for in other ways, and believed without a second opinion."""
_FAST = 0.15
"""The `travel` between two looks beyond which a straight line would miss the path, as in a kick or a punch."""
_CLOSE = 0.35
"""Crop sides between two people within which they could be confused."""

_Offer = tuple[Follower, Request, Sighting | None]


@dataclass(frozen=True, eq=False)
class Kit:
    """What all the following in one clip shares."""

    detector: Detector
    times: np.ndarray
    lookout: Executor
    """Threads for work that need not be waited for."""
    spool: FeatureSink | None = None


class Crowd:
    """Everyone who is being followed. `placed` gives the keypoints of others who are already tracked in a frame."""

    def __init__(self, kit: Kit, placed: Callable[[int], list[np.ndarray]] = lambda frame: []) -> None:
        self._kit, self._placed = kit, placed
        self._scout = Scout(kit.detector, kit.times, kit.lookout)
        self._fast: set[Follower] = set()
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
            if recent := [Sighting(*row) for row in rows[self._kit.times[rows["frame"]] >= picture.time - _PATIENCE]]:
                follower = Follower(Entry(tracklet, recent[0]), self._kit.times[recent[0].frame])
                for sighting in recent[1:]:
                    follower.accept(sighting, self._kit.times[sighting.frame])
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
        entry = Entry(Tracklet(self._kit.times, packed([sighting])), sighting)
        self.entries.append(entry)
        self.followers.append(Follower(entry, time))
        return entry.tracklet

    def follow(self, run: Sequence[Picture], strides: Sequence[Stride]) -> None:
        """Follow everyone through the pictures up to a regular one. `strides` lie ahead, if the run begins one.

        Whoever is clear at both ends is looked at between them only if they move fast; the rest, in every picture.
        """
        *between, end = run
        if strides:
            self._scout.advance(self._easy(strides[0][-1]), strides)
        easy = self._easy(end)
        seen = self._scout.seen(easy, end)
        late = self._look(self._ask([follower for follower in easy if follower not in seen], end), tries=3)
        glances = seen | {follower: found for follower, _, found in late}
        clear = {follower: found for follower, found in glances.items() if found and found.strength >= SURE}
        fast = {follower for follower, found in clear.items() if between and _is_fast(follower.last, found)}
        # A limb that was fast just before may have turned back between the two, at the peak of a kick.
        hurried, self._fast = fast | self._fast, fast
        offers = late + [(each, Request(end, found.crop), found) for each, found in clear.items() if each in seen]
        done, asked = [follower for follower, _, _ in offers], []
        for picture in run:
            for follower in self.followers:
                if picture is end and follower in done:
                    continue
                if follower not in clear:
                    if not follower.lost or (picture is end and abs(end.time - follower.tried) >= _RETRY):
                        asked += self._ask([follower], picture)
                elif follower in hurried:
                    asked.append((follower, Request(picture, along(follower.last, clear[follower], picture.index))))
        self._step(run, offers + self._look(asked, tries=3))

    def _ask(self, followers: Sequence[Follower], picture: Picture) -> list[tuple[Follower, Request]]:
        return [(follower, Request(picture, follower.crop(picture.time))) for follower in followers]

    def _easy(self, picture: Picture) -> list[Follower]:
        """Those who are plain to see, and will be near nobody else in that picture."""
        plain = [follower for follower in self.followers if not follower.lost and follower.last.strength >= SURE]
        places = [body.mean(axis=0) for body in self._placed(picture.index)]
        if len(self.followers) + len(places) == 1:
            return plain
        crops = {follower: follower.crop(picture.time) for follower in self.followers}
        places += crops.values()

        def apart(crop: np.ndarray) -> bool:
            return all(math.dist(crop[:2], other[:2]) > _CLOSE * crop[2] for other in places if other is not crop)

        return [follower for follower in plain if apart(crops[follower])]

    def _step(self, pictures: Sequence[Picture], offers: list[_Offer]) -> None:
        end = pictures[-1]
        # A slip of the detector is often a matter of the very crop, so one a little different may mend it.
        nudged = [
            (follower, replace(request, crop=request.crop + np.array([0, 0, 0, tilt])))
            for follower, request, found in offers
            if found and follower.looks_like_slip(found, request.picture.time)
            for tilt in (-TURN, TURN)
        ]
        offers += self._look(nudged, tries=1)
        for picture in pictures:
            if own := [offer for offer in offers if offer[1].picture is picture]:
                self._decide(picture, own, picture is end)
        self.followers = [
            follower for follower in self.followers if not follower.lost or abs(end.time - follower.seen) <= _PATIENCE
        ]

    def _look(self, asked: list[tuple[Follower, Request]], tries: int) -> list[_Offer]:
        found = sight(self._kit.detector, [request for _, request in asked], tries)
        return [(follower, request, sighting) for (follower, request), sighting in zip(asked, found, strict=True)]

    def _decide(self, picture: Picture, offers: list[_Offer], insist: bool) -> None:
        time, taken = picture.time, self._placed(picture.index)
        self._award(picture, offers, taken, wary=False)
        if not (missed := list(dict.fromkeys(follower for follower, _, _ in offers if follower.seen != time))):
            return
        asked = []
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
            if follower.seen == time or follower.is_stranger(found, time) or is_duplicate(found, taken):
                continue
            # Of many tries one will show something, so the less it is like what went before, the clearer it must be.
            doubt = follower.leap(found, time) if wary or follower.lost else 0
            if found.strength < PLAUSIBLE + doubt * (SURE - PLAUSIBLE):
                continue
            # Weak sightings carry a person through blur, but after a while, or a gap, they may be of a chair.
            if abs(time - follower.trusted) > _PATIENCE or (follower.lost and abs(time - follower.seen) > _FRESH):
                if not is_steady(self._kit.detector, picture, found, taken):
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
        if self._kit.spool:
            self._kit.spool.keep(picture, sighting.crop)


def _is_fast(start: Sighting, stop: Sighting) -> bool:
    return travel(start, stop) > _FAST or bool(sides_swapped(start.keypoints, stop.keypoints))
