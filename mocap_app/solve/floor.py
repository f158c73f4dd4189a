"""Finds the floor, and levels it, by where the feet were planted."""

import numpy as np
from scipy.ndimage import grey_opening, maximum_filter1d

from mocap_app.kinematics.rotations import Y, between
from mocap_app.lift.inputs import RATE
from mocap_app.solve.config import SOLVER


def footprints(soles: np.ndarray, contacts: np.ndarray) -> np.ndarray:
    """(n, 3) the lowest planted sole (G, 4, 3) of each frame that has one."""
    lowest = np.where(contacts, soles[..., 1], np.inf).argmin(1)
    return soles[np.arange(len(soles)), lowest][contacts.any(1)]


def ground_level(soles: np.ndarray, contacts: np.ndarray) -> float:
    """The height that a person stands at: the lowest that is much used, or else the lowest that is reached."""
    planted = footprints(soles, contacts)[:, 1]
    if len(planted) < 0.1 * len(soles):
        return float(np.quantile(soles[..., 1].min(1), 0.1))
    return float(
        np.median(planted[abs(planted - np.quantile(planted, 0.15, method="nearest")) < 1.5 * SOLVER.near_floor_m])
    )


def ground_under(soles: np.ndarray) -> np.ndarray:
    """(G,) the height of the lowest sole (G, 4, 3) without its flights, which last a second at most."""
    lowest = soles[..., 1].min(1)
    short, long = (grey_opening(lowest, frames, mode="nearest") for frames in (RATE // 2, RATE))
    return np.where(maximum_filter1d(lowest - long, RATE) > SOLVER.half_second_flight_m, long, short)


def levelling(prints: np.ndarray, up_sigma: float) -> np.ndarray:
    """The small turn that makes footprints (n, 3) level, as far as they outweigh the up that was found.

    Three degrees of error would have someone who walks four metres end up twenty centimetres in the air.
    """
    if len(prints) < 10:
        return np.eye(3)
    weights, slope = np.ones(len(prints)), np.zeros(2)
    for tolerance in SOLVER.footprint_outliers_m:  # Iteratively reweighted least squares.
        offsets = prints - np.average(prints, 0, weights)
        ground, height = offsets[:, ::2], offsets[:, 1]
        spread = (ground.T * weights) @ ground / len(prints)
        # Errors in height last for seconds, so however many frames there are, they count as a few.
        least = SOLVER.least_footprint_spread_m**2 * np.eye(2)
        trust = 3 / SOLVER.footprint_sigma_m**2 * spread @ np.linalg.inv(spread + least)
        pull = trust @ (ground.T * weights) @ height / len(prints)
        slope = np.linalg.solve(trust @ spread + np.eye(2) / up_sigma**2, pull)
        weights = 1 / (1 + ((height - ground @ slope) / tolerance) ** 2)
    if np.linalg.norm(slope) > 3 * SOLVER.lifter_up_sigma_rad:  # A real slope, or a staircase.
        return np.eye(3)
    return between(np.array([-slope[0], 1, -slope[1]]), Y)
