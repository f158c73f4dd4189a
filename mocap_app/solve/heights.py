"""How tall each person is. One camera cannot tell, so one height is given or assumed, and the others follow from it."""

from collections.abc import Sequence

import numpy as np

from mocap_app.kinematics.rotations import rotate
from mocap_app.skeleton import FEET, REST
from mocap_app.solve.config import SOLVER
from mocap_app.solve.shot import Shot


def find_scales(shots: Sequence[Shot], main: int, main_scale: float) -> dict[int, float]:
    """Each person's height over `STATURE`. People on one floor have the camera equally far above their feet."""
    evidence: dict[int, list[tuple[float, float]]] = {}
    for shot in shots:
        drops = {number: _drop(shot, number) for number in {segment.person for segment in shot.segments}}
        for number, (drop, distance) in drops.items():
            votes = evidence.setdefault(number, [(0.0, 1 / SOLVER.height_sigma_share**2)])
            if main in drops and min(drop, drops[main][0]) > SOLVER.least_camera_height_m:
                scale = main_scale * drops[main][0] / drop
                # An error in gravity tilts the floor between the two.
                tilt = SOLVER.gravity_sigma_rad * abs(distance - drops[main][1])
                spread = (SOLVER.camera_height_sigma_m + tilt) / drop
                if SOLVER.height_shares[0] < scale < SOLVER.height_shares[1]:
                    votes.append((np.log(scale), 1 / spread**2))
    scales = {
        number: float(np.exp(np.average([v for v, _ in votes], weights=[w for _, w in votes])))
        for number, votes in evidence.items()
    }
    return scales | {main: main_scale}


def _drop(shot: Shot, number: int) -> tuple[float, float]:
    """How far below the camera the person's feet would be at `STATURE`, and how far away."""
    drops, distances = [], []
    for segment in shot.segments:
        if segment.person == number:
            hips, positions = segment.lifted.hips, segment.lifted.positions
            feet = rotate(shot.camera_rotations(segment)[:, None], hips[:, None] + positions[:, FEET])
            drops.append((REST[FEET, 1] - feet[..., 1]).max(1))
            distances.append(np.linalg.norm(hips, axis=-1))
    return float(np.quantile(np.concatenate(drops), 0.6)), float(np.median(np.concatenate(distances)))
