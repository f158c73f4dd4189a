"""The height at which people stand, and a take whose floor is that of the people who are shown.

The solver puts each shot's floor under its first person. Someone else may stand far above or below that.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from mocap_app.rotations import Y
from mocap_app.skeleton import CONTACTS, JOINT, REST, STATURE
from mocap_app.take import Excerpt, Person, Take

NEAR_FLOOR = 0.07
"""A planted foot within this many metres of the floor is on it. One that is further off is on a step."""
SAME_FLOOR = 0.35
"""The solver puts someone on a floor if their feet seem to be within this many metres of it."""
FEET = [JOINT[name] for name in CONTACTS]


def footprints(soles: np.ndarray, contacts: np.ndarray) -> np.ndarray:
    """(n, 3) the lowest planted sole (G, 4, 3) of each frame that has one."""
    lowest = np.where(contacts, soles[..., 1], np.inf).argmin(1)
    return soles[np.arange(len(soles)), lowest][contacts.any(1)]


def ground_level(soles: np.ndarray, contacts: np.ndarray) -> float:
    """The height that a person stands at: the lowest that is much used, or else the lowest that is reached."""
    planted = footprints(soles, contacts)[:, 1]
    if len(planted) < 0.1 * len(soles):
        return float(np.quantile(soles[..., 1].min(1), 0.1))
    return float(np.median(planted[abs(planted - np.quantile(planted, 0.15, method="nearest")) < 1.5 * NEAR_FLOOR]))


def floor_heights(take: Take, people: Sequence[Person]) -> np.ndarray:
    """(N,) for each frame, the height of the floor under the first of these people who is in its shot."""
    if isinstance(take, Excerpt):
        whole = {person.number: person for person in take.whole.people}
        return floor_heights(take.whole, [whole[person.number] for person in people])
    heights = np.zeros(len(take.times))
    for start, stop in pairwise((0, *take.observations.cuts, len(heights))):
        rows = {person: slice(*np.searchsorted(person.frames, (start, stop))) for person in take.people}
        present = [person for person, own in rows.items() if own.stop > own.start]
        first = next((person for person in people if person in present), None)
        if first and first is not present[0]:
            soles = first.positions[rows[first]][:, FEET] - REST[FEET] * Y * first.height / STATURE
            level = ground_level(soles, first.contacts[rows[first]]) + take.settings.floor
            # The solver has left them either on the shot's floor, or well away from it.
            heights[start:stop] = level if abs(level) > SAME_FLOOR / 2 else 0
    return heights


def lowered(person: Person, heights: np.ndarray) -> Person:
    """Moved down by a height (N,) for each frame of the take."""
    return replace(person, root=person.root - heights[person.frames, None] * Y) if heights.any() else person


def on_shown_floor(take: Take) -> Take:
    """With everyone and the camera moved up or down, so that the first person who is not hidden stands on Y = 0."""
    heights = floor_heights(take, [person for person in take.people if not person.hidden])
    camera = replace(take.camera, positions=take.camera.positions - heights[:, None] * Y)
    return replace(take, camera=camera, people=tuple(lowered(person, heights) for person in take.people))
