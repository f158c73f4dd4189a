"""The numbers behind the plots. They are worked out off the window's thread."""

import numpy as np

from mocap_app.skeleton import JOINTS
from mocap_app.take import Person

UNITS = {"Joint angle": "°", "Position X": " m", "Position Y (height)": " m", "Position Z": " m", "Speed": " m/s"}

Series = dict[str, dict[str, np.ndarray]]
"""By part ("Knee") and side ("left", "right", or "" for the trunk): a value for each frame, NaN where there is none."""


def series(person: Person, times: np.ndarray, quantity: str) -> Series:
    parts: Series = {}
    for name, values in _measure(person, quantity).items():
        side, _, part = name.partition("_") if name.startswith(("left_", "right_")) else ("", "", name)
        whole = np.full((len(times), *values.shape[1:]), np.nan)
        whole[person.frames] = values
        title = part.replace("_", " ").capitalize()
        parts.setdefault(title, {})[side] = _speed(whole, times) if quantity == "Speed" else whole
    return parts


def _measure(person: Person, quantity: str) -> dict[str, np.ndarray]:
    if quantity == "Joint angle":
        from mocap_app.kinematics.angles import joint_angles

        return joint_angles(person.rotations, person.positions)
    axis = slice(None) if quantity == "Speed" else "XYZ".index(quantity.split()[1])
    return {name: person.positions[:, joint, axis] for joint, name in enumerate(JOINTS)}


def _speed(positions: np.ndarray, times: np.ndarray) -> np.ndarray:
    if len(times) < 2:
        return np.full(len(times), np.nan)
    return np.linalg.norm(np.gradient(positions, times, axis=0), axis=1)
