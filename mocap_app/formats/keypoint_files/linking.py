"""Links detections into tracks."""

from collections import defaultdict
from itertools import groupby

import numpy as np
import scipy  # Its parts load on first use, and every capture imports this module.

from mocap_app.formats.keypoint_files.contents import ImportedDetection
from mocap_app.kinematics.pose_similarity import box_size

MAX_LOST_S = 2.0
"""Seconds for which someone who is not seen keeps their track."""
MAX_DISTANCE, MAX_DISTANCE_PER_S = 0.35, 1.0
"""How far someone may be from where they were expected, in `box_diagonal`s: at once, and more each second."""
VELOCITY_WINDOW = 5
"""Detections over which a person's velocity is taken."""
MIN_TRACK_S = 0.25
"""Someone seen for fewer seconds is a false detection, unless nobody is seen for longer."""


def link(detections: list[ImportedDetection], times: np.ndarray) -> list[list[ImportedDetection]]:
    """Each person's detections in order of time, by the file's own labels if it has them and else by position."""
    detections = sorted(detections, key=lambda detection: detection.frame)
    distinct = len({(detection.frame, detection.identity) for detection in detections}) == len(detections)
    # Without labels, distinct means never more than one person: taken for the same one, wherever they return.
    if distinct and len({detection.identity is None for detection in detections}) == 1:
        labelled = defaultdict(list)
        for detection in detections:
            labelled[detection.identity].append(detection)
        return list(labelled.values())
    people = _by_position(detections, times)
    return [person for person in people if times[person[-1].frame] - times[person[0].frame] >= MIN_TRACK_S] or people


def box_diagonal(points: np.ndarray) -> float:
    """The diagonal of the box round the points that are there."""
    return float(np.hypot(*box_size(points[points[:, 2] > 0, :2]))) + 1


def _by_position(detections: list[ImportedDetection], times: np.ndarray) -> list[list[ImportedDetection]]:
    """Hungarian matching of each frame's detections to poses that are predicted at constant velocity."""
    people: list[list[ImportedDetection]] = []
    recent: list[list[ImportedDetection]] = []
    for frame, group in groupby(detections, lambda detection: detection.frame):
        here = list(group)
        recent = [person for person in recent if times[frame] - times[person[-1].frame] <= MAX_LOST_S]
        points = np.array([detection.points for detection in here])
        costs = np.array([_costs(person, points, times, frame) for person in recent]).reshape(len(recent), len(here))
        matches = scipy.optimize.linear_sum_assignment(costs)
        owners = {new: recent[old] for old, new in zip(*matches, strict=True) if costs[old, new] < 1}
        for index, detection in enumerate(here):
            if index in owners:
                owners[index].append(detection)
            else:
                people.append([detection])
                recent.append(people[-1])
    return people


def _costs(person: list[ImportedDetection], candidates: np.ndarray, times: np.ndarray, frame: int) -> np.ndarray:
    """For each of the candidates (C, K, 3), from 0 for a perfect match to 1 for someone else."""
    earlier, last = person[-VELOCITY_WINDOW:][0], person[-1]
    absence = times[frame] - times[last.frame]
    expected = last.points[:, :2]
    both = earlier.points[:, 2] * last.points[:, 2]
    if earlier is not last and both.any():
        travel = both @ (last.points - earlier.points)[:, :2] / both.sum()
        expected = expected + travel * min(absence, 0.5) / (times[last.frame] - times[earlier.frame])
    weights = candidates[..., 2] * last.points[:, 2]
    distances = np.linalg.norm(candidates[..., :2] - expected, axis=-1) / box_diagonal(last.points)
    # Without a point in common, the small terms make it 1.
    mismatch = ((weights * distances).sum(1) / (MAX_DISTANCE + MAX_DISTANCE_PER_S * absence) + 1e-9) / (
        weights.sum(1) + 1e-9
    )
    # A track that was seen more recently is preferred.
    return np.minimum(mismatch + 0.2 * np.sqrt(absence), 1)
