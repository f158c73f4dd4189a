"""Undoes identity switches: where two people cross, it compares each track before the crossing with both after it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from mocap_app.detect.tracking import appearance
from mocap_app.detect.tracking.config import TRACKER
from mocap_app.kinematics.interpolation import runs
from mocap_app.kinematics.pose_similarity import body_size


@dataclass(frozen=True)
class _Summary:
    """One person just before or just after a crossing."""

    appearance: np.ndarray
    size: float
    place: np.ndarray
    """Extrapolated to the middle of the crossing."""
    velocity: np.ndarray


def undo_switches(people: list[np.ndarray], times: np.ndarray, cuts: Sequence[int]) -> list[np.ndarray]:
    """Each person's rows, with everything after a crossing exchanged wherever that fits clearly better."""
    people, done = list(people), -1
    crossings = _all_crossings(people)
    while crossings:
        middle, first, last, a, b = crossings.pop()
        if middle > done and _fits_better_exchanged(people[a], people[b], times, cuts, first, middle, last):
            (a_head, a_tail), (b_head, b_tail) = (
                np.split(people[i], [np.searchsorted(people[i]["frame"], middle)]) for i in (a, b)
            )
            people[a], people[b] = np.concatenate([a_head, b_tail]), np.concatenate([b_head, a_tail])
            crossings, done = _all_crossings(people), middle
    return people


def _all_crossings(people: list[np.ndarray]) -> list[tuple[int, int, int, int, int]]:
    """Latest first."""
    pairs = combinations(range(len(people)), 2)
    return sorted(((*crossing, a, b) for a, b in pairs for crossing in _crossings(people[a], people[b])), reverse=True)


def _crossings(a: np.ndarray, b: np.ndarray) -> Iterator[tuple[int, int, int]]:
    """The closest, first and last frame of each range in which two people are near, seen or not."""
    frames = np.arange(max(a["frame"][0], b["frame"][0]), min(a["frame"][-1], b["frame"][-1]))
    if not len(frames):
        return
    (ax, ay, a_side), (bx, by, b_side) = (
        [np.interp(frames, rows["frame"], rows["fitted_crop"][:, column]) for column in range(3)] for rows in (a, b)
    )
    apart = np.hypot(ax - bx, ay - by) / ((a_side + b_side) / 2)
    for near in runs(apart < TRACKER.crossing_sides):
        yield frames[near][apart[near].argmin()], frames[near][0], frames[near][-1]


def _fits_better_exchanged(
    a: np.ndarray, b: np.ndarray, times: np.ndarray, cuts: Sequence[int], first: int, middle: int, last: int
) -> bool:
    window = TRACKER.crossing_window_s
    start, stop = np.searchsorted(times, [times[first] - window, times[last] + window])
    if any(start < cut < stop for cut in cuts):
        return False
    windows = [
        rows[slice(*np.searchsorted(rows["frame"], span))] for rows in (a, b) for span in ((start, first), (last, stop))
    ]
    if min(map(len, windows)) < 3:
        return False
    a_in, a_out, b_in, b_out = (_summarise(rows, times[rows["frame"]] - times[middle]) for rows in windows)
    # The longer two people stay together, the less their velocities say.
    momentum = np.exp(-(times[last] - times[first]))
    kept = _cost(a_in, a_out, momentum) + _cost(b_in, b_out, momentum)
    return _cost(a_in, b_out, momentum) + _cost(b_in, a_out, momentum) < kept - TRACKER.switch_cost_margin


def _summarise(rows: np.ndarray, seconds: np.ndarray) -> _Summary:
    velocity, place = np.polyfit(seconds, rows["fitted_crop"][:, :2], 1)
    return _Summary(rows["appearance"].sum(axis=0), float(np.median(body_size(rows["keypoints"]))), place, velocity)


def _cost(before: _Summary, after: _Summary, momentum: float) -> float:
    """About 1 for other clothes, for a body a quarter larger, or for a walker who has turned back."""
    swerve = np.linalg.norm(after.place - before.place) + np.linalg.norm(after.velocity - before.velocity) / 2
    return float(
        appearance.distance(before.appearance, after.appearance) / TRACKER.same_person_lab
        + 4 * abs(np.log(after.size / before.size))
        + momentum * swerve / before.size
    )
