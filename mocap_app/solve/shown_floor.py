"""Moves a take up or down, so that its floor is that of the people who are shown.

The solver puts each shot's floor under its first person. Someone else may stand far above or below that.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mocap_app.kinematics.rotations import Y
from mocap_app.skeleton import FEET, REST, STATURE
from mocap_app.solve.config import SOLVER
from mocap_app.solve.floor import ground_level
from mocap_app.take import Excerpt, Person, Take


def floor_heights(take: Take, people: Sequence[Person]) -> np.ndarray:
    """(N,) for each frame, the height of the floor under the first of these people who is in its shot."""
    if isinstance(take, Excerpt):
        whole = {person.number: person for person in take.whole.people}
        return floor_heights(take.whole, [whole[person.number] for person in people])
    heights = np.zeros(len(take.times))
    for shot in take.observations.shots:
        rows = {person: slice(*np.searchsorted(person.frames, (shot.start, shot.stop))) for person in take.people}
        present = [person for person, own in rows.items() if own.stop > own.start]
        first = next((person for person in people if person in present), None)
        if first and first is not present[0]:
            soles = first.positions[rows[first]][:, FEET] - REST[FEET] * Y * first.height / STATURE
            level = ground_level(soles, first.contacts[rows[first]]) + take.settings.floor
            # The solver has left them either on the shot's floor, or well away from it.
            heights[shot] = level if abs(level) > SOLVER.same_floor_m / 2 else 0
    return heights


def lowered(person: Person, heights: np.ndarray) -> Person:
    """Moved down by a height (N,) for each frame of the take."""
    return replace(person, root=person.root - heights[person.frames, None] * Y) if heights.any() else person


def on_shown_floor(take: Take) -> Take:
    """With everyone and the camera moved up or down, so that the first person who is not hidden stands on Y = 0."""
    heights = floor_heights(take, [person for person in take.people if not person.hidden])
    camera = replace(take.camera, positions=take.camera.positions - heights[:, None] * Y)
    return replace(take, camera=camera, people=tuple(lowered(person, heights) for person in take.people))
