"""Undoes the moments in which a detector takes left for right."""

import numpy as np

from mocap_app.keypoints import KEYPOINTS, MIRROR, pairs
from mocap_app.lift.inputs import PINNED, RAY, SEEN

_PARTS = (
    list(range(len(KEYPOINTS))),
    pairs("knee", "ankle", "heel", "big_toe"),
    pairs("elbow", "wrist", "index", "pinky"),
)
_COST = 1.5
"""Of doubting the detector for a second, in body radii of sudden movement."""


def repair_sides(points: np.ndarray, times: np.ndarray) -> np.ndarray:
    """Points (F, K, C) with sides exchanged back wherever that removes more jumping than it costs."""
    if len(points) < 3:
        return points
    points = points.copy()
    seen = points[..., SEEN, None]
    middle = (points[..., RAY] * seen).sum(1, keepdims=True) / seen.sum(1, keepdims=True)
    radius = np.sqrt(((points[..., RAY] - middle) ** 2 * seen).sum() / seen.sum()) + 1e-9
    for part in _PARTS:
        own, other = points[:, part], points[:, MIRROR[part]]
        known = own[..., SEEN] * other[..., SEEN]
        known = known[1:] * known[:-1]
        stay, switch = (np.linalg.norm(these[1:, :, RAY] - own[:-1, :, RAY], axis=-1) for these in (own, other))
        # Limbs that pass each other are close either way, so a switch must also pay a toll.
        toll = ((switch - stay) * known).sum(1) / np.maximum(known.sum(1), 1) / radius + 0.08
        cost = np.where(own[..., PINNED].any(1), np.inf, _COST * np.gradient(times))
        if toll.min() < 0:
            swapped = _cheapest_path(toll, cost)
            points[np.ix_(swapped, part)] = other[swapped]
    return points


def _cheapest_path(toll: np.ndarray, cost: np.ndarray) -> np.ndarray:
    """Viterbi for two states, given the toll (F - 1,) of changing state and the cost (F,) of being in the second."""
    leads = [float(cost[0])]  # How much dearer the best path into the second state is than that into the first.
    for change, stay in zip(toll.tolist(), cost[1:].tolist(), strict=True):
        leads.append(stay + min(leads[-1], change) - min(0, leads[-1] + change))
    states = [leads[-1] < 0]
    for lead, change in zip(leads[-2::-1], toll[::-1].tolist(), strict=True):
        states.append(lead < change if states[-1] else lead + change < 0)
    return np.array(states[::-1])
