"""Levels the floor by where the feet were planted."""

import numpy as np

from mocap_app.rotations import Y, between

SUNK = 0.3
"""A foot that seems up to this far below the floor is put on it. One that is deeper is on lower ground."""

_LIFTER_ERROR, _LINES_ERROR = 0.06, 0.025
"""Radians by which up may be wrong, by where it comes from."""
_HEIGHT_ERROR = 0.035
_LEAST_SPREAD = 0.3
"""Footprints that spread over fewer metres than this say more about errors in distance than about the floor."""


def levelling(prints: np.ndarray, lined: bool) -> np.ndarray:
    """The small turn that makes footprints (n, 3) level, as far as they outweigh the up that was found.

    Three degrees of error would have someone who walks four metres end up twenty centimetres in the air.
    """
    if len(prints) < 10:
        return np.eye(3)
    error = _LINES_ERROR if lined else _LIFTER_ERROR
    weights, slope = np.ones(len(prints)), np.zeros(2)
    for tolerance in (0.1, 0.06, 0.04, 0.04):  # Steps and stairs drop out as it narrows.
        offsets = prints - np.average(prints, 0, weights)
        ground, height = offsets[:, ::2], offsets[:, 1]
        spread = (ground.T * weights) @ ground / len(prints)
        # Errors in height last for seconds, so however many frames there are, they count as a few.
        trust = 3 / _HEIGHT_ERROR**2 * spread @ np.linalg.inv(spread + _LEAST_SPREAD**2 * np.eye(2))
        pull = trust @ (ground.T * weights) @ height / len(prints)
        slope = np.linalg.solve(trust @ spread + np.eye(2) / error**2, pull)
        weights = 1 / (1 + ((height - ground @ slope) / tolerance) ** 2)
    if np.linalg.norm(slope) > 3 * _LIFTER_ERROR:  # A real slope, or a staircase.
        return np.eye(3)
    return between(np.array([-slope[0], 1, -slope[1]]), Y)
