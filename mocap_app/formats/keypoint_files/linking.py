"""Sorts sightings into people."""

from collections import defaultdict
from itertools import groupby

import numpy as np
import scipy  # Its parts load on first use, and every capture imports this module.

from mocap_app.formats.keypoint_files.contents import Sighting

PATIENCE = 2.0
"""Seconds for which someone who is not seen is still looked for."""
NEAR, DRIFT = 0.35, 1.0
"""How far someone may be from where they were expected, in sizes of their body: at once, and more each second."""
LOOK_BACK = 5
"""Sightings over which a person's velocity is taken."""
BRIEF = 0.25
"""Someone seen for fewer seconds is a false detection, unless nobody is seen for longer."""


def link(sightings: list[Sighting], times: np.ndarray) -> list[list[Sighting]]:
    """Each person's sightings in order of time, by the file's own labels if it has them and else by position."""
    sightings = sorted(sightings, key=lambda sighting: sighting.frame)
    distinct = len({(sighting.frame, sighting.identity) for sighting in sightings}) == len(sightings)
    # Without labels, distinct means never more than one person: taken for the same one, wherever they return.
    if distinct and len({sighting.identity is None for sighting in sightings}) == 1:
        labelled = defaultdict(list)
        for sighting in sightings:
            labelled[sighting.identity].append(sighting)
        return list(labelled.values())
    people = _follow(sightings, times)
    return [person for person in people if times[person[-1].frame] - times[person[0].frame] >= BRIEF] or people


def body_size(points: np.ndarray) -> float:
    """The diagonal of the box round the points that are there."""
    return float(np.hypot(*np.ptp(points[points[:, 2] > 0, :2], axis=0))) + 1


def _follow(sightings: list[Sighting], times: np.ndarray) -> list[list[Sighting]]:
    people: list[list[Sighting]] = []
    recent: list[list[Sighting]] = []
    for frame, group in groupby(sightings, lambda sighting: sighting.frame):
        here = list(group)
        recent = [person for person in recent if times[frame] - times[person[-1].frame] <= PATIENCE]
        points = np.array([sighting.points for sighting in here])
        costs = np.array([_costs(person, points, times, frame) for person in recent]).reshape(len(recent), len(here))
        matches = scipy.optimize.linear_sum_assignment(costs)
        owners = {new: recent[old] for old, new in zip(*matches, strict=True) if costs[old, new] < 1}
        for index, sighting in enumerate(here):
            if index in owners:
                owners[index].append(sighting)
            else:
                people.append([sighting])
                recent.append(people[-1])
    return people


def _costs(person: list[Sighting], candidates: np.ndarray, times: np.ndarray, frame: int) -> np.ndarray:
    """For each of the candidates (C, K, 3), from 0 for a perfect match to 1 for someone else."""
    earlier, last = person[-LOOK_BACK:][0], person[-1]
    absence = times[frame] - times[last.frame]
    expected = last.points[:, :2]
    both = earlier.points[:, 2] * last.points[:, 2]
    if earlier is not last and both.any():
        travel = both @ (last.points - earlier.points)[:, :2] / both.sum()
        expected = expected + travel * min(absence, 0.5) / (times[last.frame] - times[earlier.frame])
    weights = candidates[..., 2] * last.points[:, 2]
    distances = np.linalg.norm(candidates[..., :2] - expected, axis=-1) / body_size(last.points)
    # Without a point in common, the small terms make it 1.
    mismatch = ((weights * distances).sum(1) / (NEAR + DRIFT * absence) + 1e-9) / (weights.sum(1) + 1e-9)
    # Whoever was seen more lately has the better claim.
    return np.minimum(mismatch + 0.2 * np.sqrt(absence), 1)
