"""How tall each person is. One camera cannot tell, so one height is given or assumed, and the others follow from it."""

from collections.abc import Sequence

import numpy as np

from mocap_app.ground import FEET
from mocap_app.rotations import rotate
from mocap_app.skeleton import REST
from mocap_app.solve.shot import Shot

_SPREAD = 0.15
"""Of people's heights, as a share, children included."""


def find_scales(shots: Sequence[Shot], main: int, main_scale: float) -> dict[int, float]:
    """Each person's height over `STATURE`. People on one floor have the camera equally far above their feet."""
    evidence: dict[int, list[tuple[float, float]]] = {}
    for shot in shots:
        drops = {number: _drop(shot, number) for number in {part.number for part in shot.parts}}
        for number, (drop, distance) in drops.items():
            votes = evidence.setdefault(number, [(0.0, 1 / _SPREAD**2)])
            if main in drops and min(drop, drops[main][0]) > 0.3:
                scale = main_scale * drops[main][0] / drop
                # Two degrees of error in gravity tilt the floor between the two.
                spread = (0.05 + 0.035 * abs(distance - drops[main][1])) / drop
                if 0.45 < scale < 1.25:
                    votes.append((np.log(scale), 1 / spread**2))
    scales = {
        number: float(np.exp(np.average([v for v, _ in votes], weights=[w for _, w in votes])))
        for number, votes in evidence.items()
    }
    return scales | {main: main_scale}


def _drop(shot: Shot, number: int) -> tuple[float, float]:
    """How far below the camera the person's feet would be at `STATURE`, and how far away."""
    drops, distances = [], []
    for part in shot.parts:
        if part.number == number:
            feet = rotate(shot.attitude(part)[:, None], part.lifted.hips[:, None] + part.lifted.positions[:, FEET])
            drops.append((REST[FEET, 1] - feet[..., 1]).max(1))
            distances.append(np.linalg.norm(part.lifted.hips, axis=-1))
    return float(np.quantile(np.concatenate(drops), 0.6)), float(np.median(np.concatenate(distances)))
