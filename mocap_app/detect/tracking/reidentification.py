"""Joins the tracklets of each person by appearance and motion, drops false positives, and picks the main person."""

from collections.abc import Sequence

import numpy as np

from mocap_app.detect.tracking import appearance
from mocap_app.detect.tracking.config import TRACKER
from mocap_app.detect.tracking.identity_switches import undo_switches
from mocap_app.detect.tracking.tracklets import in_order
from mocap_app.kinematics.pose_similarity import body_size
from mocap_app.observations import Clip

_LINKS = 12
"""How many later tracklets each may be joined to, which keeps the work in step with the clip's length."""


def identify(
    tracklets: Sequence[np.ndarray], clip: Clip, cuts: Sequence[int], frames: range, confident_score: float
) -> list[np.ndarray]:
    """The rows of each person: the main one, then the others as they appear. `frames` are those that were read."""
    groups: list[list[np.ndarray]] = [[rows] for rows in tracklets]
    group_of = list(range(len(tracklets)))
    for first, second in _candidates(tracklets, clip, cuts):
        a, b = group_of[first], group_of[second]
        if a != b and not any(_simultaneous(x, y) for x in groups[a] for y in groups[b]):
            groups[a], groups[b] = groups[a] + groups[b], []
            group_of = [a if group == b else group for group in group_of]
    needed = min(max(2, TRACKER.min_confident_s * clip.fps), len(frames) / 2)
    people = [in_order(group) for group in groups if group]
    people = [rows for rows in people if (rows["score"] >= confident_score).sum() >= needed]
    people = undo_switches(people, clip.times, cuts)
    main = max(people, key=lambda rows: _prominence(rows, clip), default=None)
    return sorted(people, key=lambda rows: (rows is not main, rows["frame"][0], rows["fitted_crop"][0, 0]))


def _candidates(tracklets: Sequence[np.ndarray], clip: Clip, cuts: Sequence[int]) -> np.ndarray:
    """(P, 2) pairs that may be one person, likeliest first."""
    if not tracklets:
        return np.zeros((0, 2), int)
    descriptors = np.array([rows["appearance"].sum(axis=0) for rows in tracklets])
    starts, ends = (np.concatenate([rows[[at]] for rows in tracklets]) for at in (0, -1))
    shots = np.searchsorted(cuts, starts["frame"], side="right")
    found = []
    for index, end in enumerate(ends):
        gap = clip.times[starts["frame"]] - clip.times[end["frame"]]
        side, sides = end["fitted_crop"][2], starts["fitted_crop"][:, 2]
        distance = np.linalg.norm(starts["fitted_crop"][:, :2] - end["fitted_crop"][:2], axis=1) / np.maximum(
            side, sides
        )
        distance += abs(np.log(sides / side)) / 4
        # Someone who appears where another has just vanished is probably the same, even if the light has changed.
        same_shot = shots == shots[index]
        continuity = np.exp(-abs(gap)) * np.exp(-((distance / (0.25 + abs(gap))) ** 2)) * same_shot
        unlike = appearance.distance(descriptors[index], descriptors) / TRACKER.same_person_lab
        cost = unlike / (1 + continuity) - 0.2 * continuity
        too_far = same_shot & (gap > 0) & (distance > TRACKER.max_gap_sides + TRACKER.max_speed_sides_per_s * gap)
        later = starts["frame"] >= starts["frame"][index]
        later[index] = False
        found += sorted((cost[other], index, other) for other in np.flatnonzero((cost < 1) & later & ~too_far))[:_LINKS]
    return np.array([pair for _, *pair in sorted(found)])


def _simultaneous(a: np.ndarray, b: np.ndarray) -> bool:
    """Whether both are seen at once, in more than a few frames."""
    if a["frame"][0] > b["frame"][-1] or b["frame"][0] > a["frame"][-1]:
        return False
    return len(np.intersect1d(a["frame"], b["frame"], assume_unique=True)) > 0.05 * min(len(a), len(b), 60)


def _prominence(rows: np.ndarray, clip: Clip) -> float:
    """The main person is in view for long, large, whole and near the middle, and is not a picture on the wall."""
    sizes = body_size(rows["keypoints"])
    middle = np.exp(-4 * ((rows["fitted_crop"][:, :2] / (clip.width, clip.height) - 0.5) ** 2).sum(axis=1))
    seen = rows["confidence"].mean(axis=1)
    spread = np.average(np.linalg.norm(rows["keypoints"].std(axis=0), axis=1), weights=rows["confidence"].sum(axis=0))
    return float((sizes * middle * seen).sum() * np.clip(spread / np.median(sizes), 0.005, 0.03))
