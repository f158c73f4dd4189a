"""Puts right the tracks that traded people while they overlapped, by comparing who went in with who came out."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from mocap_app.detect.tracking import appearance
from mocap_app.detect.tracking.detection import body_size

_NEAR = 0.3
"""Crop sides between two people's centres within which a detector may confuse them."""
_WINDOW = 0.6
"""Seconds before and after a meeting that are compared."""
_MARGIN = 0.4
"""How much better a trade must fit, in the units of `_mismatch`."""


@dataclass(frozen=True)
class _Passage:
    """One person just before or just after a meeting."""

    look: np.ndarray
    size: float
    place: np.ndarray
    """Where their course puts them in the middle of the meeting."""
    velocity: np.ndarray


def untangle(people: list[np.ndarray], times: np.ndarray, cuts: Sequence[int]) -> list[np.ndarray]:
    """Each person's rows, with everything after a meeting traded wherever that fits clearly better."""
    people, done = list(people), -1
    meetings = _all_meetings(people)
    while meetings:
        middle, first, last, a, b = meetings.pop()
        if middle > done and _fits_better_traded(people[a], people[b], times, cuts, first, middle, last):
            (a_head, a_tail), (b_head, b_tail) = (
                np.split(people[i], [np.searchsorted(people[i]["frame"], middle)]) for i in (a, b)
            )
            people[a], people[b] = np.concatenate([a_head, b_tail]), np.concatenate([b_head, a_tail])
            meetings, done = _all_meetings(people), middle
    return people


def _all_meetings(people: list[np.ndarray]) -> list[tuple[int, int, int, int, int]]:
    """Latest first."""
    pairs = combinations(range(len(people)), 2)
    return sorted(((*meeting, a, b) for a, b in pairs for meeting in _meetings(people[a], people[b])), reverse=True)


def _meetings(a: np.ndarray, b: np.ndarray) -> Iterator[tuple[int, int, int]]:
    """The closest, first and last frame of each stretch in which two people are near, seen or not."""
    frames = np.arange(max(a["frame"][0], b["frame"][0]), min(a["frame"][-1], b["frame"][-1]))
    if not len(frames):
        return
    (ax, ay, a_side), (bx, by, b_side) = (
        [np.interp(frames, rows["frame"], rows["fit"][:, column]) for column in range(3)] for rows in (a, b)
    )
    apart = np.hypot(ax - bx, ay - by) / ((a_side + b_side) / 2)
    for start, stop in np.flatnonzero(np.diff(apart < _NEAR, prepend=False, append=False)).reshape(-1, 2):
        yield frames[start + apart[start:stop].argmin()], frames[start], frames[stop - 1]


def _fits_better_traded(
    a: np.ndarray, b: np.ndarray, times: np.ndarray, cuts: Sequence[int], first: int, middle: int, last: int
) -> bool:
    start, stop = np.searchsorted(times, [times[first] - _WINDOW, times[last] + _WINDOW])
    if any(start < cut < stop for cut in cuts):
        return False
    windows = [
        rows[slice(*np.searchsorted(rows["frame"], span))] for rows in (a, b) for span in ((start, first), (last, stop))
    ]
    if min(map(len, windows)) < 3:
        return False
    a_in, a_out, b_in, b_out = (_passage(rows, times[rows["frame"]] - times[middle]) for rows in windows)
    # The longer two people stay together, the less their courses say.
    momentum = np.exp(-(times[last] - times[first]))
    kept = _mismatch(a_in, a_out, momentum) + _mismatch(b_in, b_out, momentum)
    return _mismatch(a_in, b_out, momentum) + _mismatch(b_in, a_out, momentum) < kept - _MARGIN


def _passage(rows: np.ndarray, seconds: np.ndarray) -> _Passage:
    velocity, place = np.polyfit(seconds, rows["fit"][:, :2], 1)
    return _Passage(rows["look"].sum(axis=0), float(np.median(body_size(rows["keypoints"]))), place, velocity)


def _mismatch(before: _Passage, after: _Passage, momentum: float) -> float:
    """About 1 for other clothes, for a body a quarter larger, or for a walker who has turned back."""
    swerve = np.linalg.norm(after.place - before.place) + np.linalg.norm(after.velocity - before.velocity) / 2
    return float(
        appearance.difference(before.look, after.look) / 10
        + 4 * abs(np.log(after.size / before.size))
        + momentum * swerve / before.size
    )
