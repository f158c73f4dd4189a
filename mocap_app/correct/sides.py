"""Undoes the moments in which a detector takes left for right.

The line from the right points of a pair to the left ones reverses when a person turns or steps, but only so fast.
Where it reverses faster, the labels have changed places. Most often the detector has taken a front for a back.
"""

from itertools import pairwise

import numpy as np
from scipy.ndimage import maximum_filter1d

from mocap_app.keypoints import KEYPOINT, KEYPOINTS, MIRROR, pairs
from mocap_app.observations import DEPTH_REVERSED, Track

_EVERYTHING = list(range(len(KEYPOINTS)))
_FACE = [KEYPOINT["nose"], *pairs("eye", "ear")]
_PARTS = (
    (pairs("shoulder", "hip"), _EVERYTHING, 1.0),
    (pairs("knee", "ankle"), pairs("knee", "ankle", "heel", "big_toe"), 1.5),
    (pairs("elbow", "wrist"), pairs("elbow", "wrist", "index", "pinky"), 1.5),
)
"""The pairs that show a swap, the points that it takes along, and the cost of doubting the detector for a second."""
_FASTEST = 8.0
"""Radians a second. A reversal at twice this speed costs 1."""


def repair_sides(track: Track, times: np.ndarray, cuts: tuple[int, ...]) -> Track:
    """The track with its sides put right, less the frames in which the detector could not tell front from back."""
    track = Track(**{name: values.copy() for name, values in vars(track).items()})
    keep = np.ones(len(track.frames), bool)
    for start, stop in pairwise([0, *np.searchsorted(track.frames, cuts), len(keep)]):
        if stop - start >= 3:
            keep[start:stop] = _repair(track[start:stop], times[track.frames[start:stop]])
    return track[keep]


def _repair(track: Track, times: np.ndarray) -> np.ndarray:
    """Mends one shot in place, and gives the rows to keep."""
    points, seen = track.keypoints, (track.confidence > 0)[..., None]
    middle = (points * seen).sum(1, keepdims=True) / np.maximum(seen.sum(1, keepdims=True), 1)
    radius = np.sqrt(((points - middle) ** 2 * seen).sum() / max(seen.sum(), 1)) + 1e-9
    # A detector that has someone the wrong way round is less sure of their face.
    face = track.confidence[:, _FACE].mean(1)
    keep, sureness = np.ones(len(times), bool), np.exp(8 * (face - face.mean()).clip(-0.15, 0.15))
    for evidence, part, doubt in _PARTS:
        across = (points[:, evidence[::2]] - points[:, evidence[1::2]]) / radius
        rows = np.flatnonzero(_distinct(across, times, keep & (track.confidence[:, evidence] > 0).all(1)))
        if len(rows) < 3:
            continue
        swaps = _find_swaps(across[rows], times[rows], doubt * sureness[rows] if part is _EVERYTHING else doubt)
        state = np.interp(np.arange(len(times)), rows, swaps)
        for values in (points, track.confidence, track.detector_3d):
            values[np.ix_(state > 0.5, part)] = values[state > 0.5][:, MIRROR[part]]
        if part is _EVERYTHING:
            track.detector_3d[state > 0.5] *= DEPTH_REVERSED
            keep = state % 1 == 0
    return keep


def _frames(times: np.ndarray, seconds: float) -> int:
    return max(1, round(seconds / np.median(np.diff(times))))


def _distinct(across: np.ndarray, times: np.ndarray, seen: np.ndarray) -> np.ndarray:
    """The rows in which left and right lie apart. An unsure detector puts both midway, which would hide a swap."""
    width, span = np.linalg.norm(across, axis=(1, 2)) * seen, _frames(times, 0.08)
    around = np.lib.stride_tricks.sliding_window_view(np.pad(width, span, "edge"), 2 * span + 1)
    return seen & (width >= 0.7 * np.minimum(around[:, :span].max(1), around[:, -span:].max(1)))


def _find_swaps(across: np.ndarray, times: np.ndarray, doubt: np.ndarray | float) -> np.ndarray:
    width = maximum_filter1d(np.linalg.norm(across, axis=-1), _frames(times, 1), axis=0).clip(0.4)[1:]
    steps = np.diff(times).clip(0.05)[:, None]  # Over a shorter time, jitter alone would look like a fast turn.
    stay, switch = (
        (np.linalg.norm(sign * across[1:] - across[:-1], axis=-1) / width / steps / _FASTEST - 1).clip(0, 1.5)
        for sign in (1, -1)
    )
    # Both pairs must agree, so one wild point is no swap. Points that pass each other are close either way, so a
    # switch also has a penalty.
    penalty = (switch - stay).max(1) + 0.15
    return _viterbi(penalty, doubt * np.gradient(times)) if penalty.min() < 0 else np.zeros(len(times), bool)


def _viterbi(penalty: np.ndarray, cost: np.ndarray) -> np.ndarray:
    """The best path through two states, given the penalty (F - 1,) of a change and the cost (F,) of the second."""
    leads = [float(cost[0])]  # How much dearer the best path into the second state is than that into the first.
    for change, stay in zip(penalty.tolist(), cost[1:].tolist(), strict=True):
        leads.append(stay + min(leads[-1], change) - min(0, leads[-1] + change))
    states = [leads[-1] < 0]
    for lead, change in zip(leads[-2::-1], penalty[::-1].tolist(), strict=True):
        states.append(lead < change if states[-1] else lead + change < 0)
    return np.array(states[::-1])
