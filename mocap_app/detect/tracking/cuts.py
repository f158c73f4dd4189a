"""Finds the cuts in a video: frames that differ from the one before far more than their neighbours do."""

from collections import deque
from collections.abc import Callable, Iterator
from itertools import chain, islice, pairwise, repeat

import cv2

from mocap_app.detect.pictures import Picture
from mocap_app.detect.tracking.config import TRACKER
from mocap_app.detect.tracking.detection import Detection
from mocap_app.detect.tracking.tracklets import Tracklet

_NEIGHBOURS = 4
"""On each side. A flash, or footage whose frames are repeated, has another big change within this many."""


def mark_cuts(pictures: Iterator[Picture]) -> Iterator[tuple[Picture, bool]]:
    """Each picture, and whether it starts a shot."""
    window: deque[tuple[Picture | None, float]] = deque([(None, 0.0)] * _NEIGHBOURS)
    changes = chain(_changes(pictures), repeat((None, 0.0)))
    window.extend(islice(changes, _NEIGHBOURS + 1))
    first = True
    while picture := window[_NEIGHBOURS][0]:
        around = [change for _, change in window]
        change = around.pop(_NEIGHBOURS)
        kinds = TRACKER.view_cut_change_and_ratio, TRACKER.jump_cut_change_and_ratio
        yield picture, first or any(change > max(least, ratio * max(around)) for least, ratio in kinds)
        first = False
        window[_NEIGHBOURS] = (None, change)
        window.popleft()
        window.append(next(changes))


def confirmed_cuts(shots: dict[int, list[Tracklet]], previous: Callable[[int], int]) -> tuple[int, ...]:
    """The starts of these shots, except where every pose continues, as when a caption appears or a light goes off."""
    cuts = []
    for (_, before), (cut, after) in pairwise(shots.items()):
        ends = [Detection(*each.rows[-1]) for each in before if each.rows["frame"][-1] == previous(cut)]
        starts = [each.rows["keypoints"][0] for each in after if each.rows["frame"][0] == cut]
        if not ends or not all(any(end.oks(start) > TRACKER.continued_oks for start in starts) for end in ends):
            cuts.append(cut)
    return tuple(cuts)


def _changes(pictures: Iterator[Picture]) -> Iterator[tuple[Picture, float]]:
    """From 0 for the same picture, however it is lit, to about 1 for an unrelated one."""
    before = None
    for picture in pictures:
        thumbnail = picture.planes.thumbnail(32)
        mean, spread = (each.item() for each in cv2.meanStdDev(thumbnail))
        thumbnail = (thumbnail - mean) / (spread + 4)
        yield picture, 0.0 if before is None else cv2.norm(thumbnail, before, cv2.NORM_L2SQR) / thumbnail.size / 2
        before = thumbnail
