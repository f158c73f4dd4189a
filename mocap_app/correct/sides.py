"""Undoes the moments in which a detector takes left for right.

The trunk turns only so fast, so where the line from its right points to its left ones reverses faster, the detector has
taken a front for a back. Limbs really do pass each other within a frame or two, so they are judged by where they were
going: the labels are those under which that line swings most smoothly.
"""

from itertools import pairwise, product

import numpy as np
from scipy.ndimage import maximum_filter1d

from mocap_app.keypoints import KEYPOINT, KEYPOINTS, MIRROR, pairs
from mocap_app.observations import DEPTH_REVERSED, Track

_FACE = [KEYPOINT["nose"], *pairs("eye", "ear")]
_TRUNK = pairs("shoulder", "hip")
_LIMBS = pairs("knee", "ankle", "heel", "big_toe"), pairs("elbow", "wrist", "index", "pinky")
"""The points that change sides together. The first two pairs show it."""
_FASTEST_TURN = 8.0
"""Radians a second. A reversal of the trunk at twice this speed costs 1."""
_SWINGS_HZ = np.array([0.01, 1.2, 2.3, 3.5])
"""Limbs at rest, in a walk, in a sprint, and drumming."""
_JITTER, _SURPRISE_S = 0.1, 0.13
"""A prediction may miss by that share of the limbs' spread, and by all of it after so long."""
_SWAPPED_A_SECOND, _SWITCH = 2.0, 0.2
"""The costs of overruling the detector's limbs, and of beginning or ending that."""
_LABELS = np.array([*product((1, -1), repeat=3)])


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
    everything, sureness = list(range(len(KEYPOINTS))), np.exp(8 * (face - face.mean()).clip(-0.15, 0.15))

    def mend(part: list[int], evidence: list[int], usable: np.ndarray) -> np.ndarray:
        """Gives each row's state: 0 as it was, 1 swapped, and a fraction where it lies between the two."""
        across = (points[:, evidence[::2]] - points[:, evidence[1::2]]) / radius
        rows = np.flatnonzero(_distinct(across, times, usable & (track.confidence[:, evidence] > 0).all(1)))
        if len(rows) < 3:
            return np.zeros(len(times))
        if part is everything:
            swaps = _trunk_swaps(across[rows], times[rows], sureness[rows])
        else:
            swaps = _limb_swaps(across[rows], times[rows])
        state = np.interp(times, times[rows], swaps)
        for values in (points, track.confidence, track.detector_3d):
            values[np.ix_(state > 0.5, part)] = values[state > 0.5][:, MIRROR[part]]
        return state

    state = mend(everything, _TRUNK, np.ones(len(times), bool))
    track.detector_3d[state > 0.5] *= DEPTH_REVERSED
    for limbs in _LIMBS:
        mend(limbs, limbs[:4], state % 1 == 0)
    return state % 1 == 0


def _frames(times: np.ndarray, seconds: float) -> int:
    return max(1, round(seconds / np.median(np.diff(times))))


def _distinct(across: np.ndarray, times: np.ndarray, seen: np.ndarray) -> np.ndarray:
    """The rows in which left and right lie apart. An unsure detector puts both midway, which would hide a swap."""
    width, span = np.linalg.norm(across, axis=(1, 2)) * seen, _frames(times, 0.08)
    around = np.lib.stride_tricks.sliding_window_view(np.pad(width, span, "edge"), 2 * span + 1)
    return seen & (width >= 0.7 * np.minimum(around[:, :span].max(1), around[:, -span:].max(1)))


def _trunk_swaps(across: np.ndarray, times: np.ndarray, sureness: np.ndarray) -> np.ndarray:
    width = maximum_filter1d(np.linalg.norm(across, axis=-1), _frames(times, 1), axis=0).clip(0.4)[1:]
    steps = np.diff(times).clip(0.05)[:, None]  # Over a shorter time, jitter alone would look like a fast turn.
    stay, switch = (
        (np.linalg.norm(sign * across[1:] - across[:-1], axis=-1) / width / steps / _FASTEST_TURN - 1).clip(0, 1.5)
        for sign in (1, -1)
    )
    # Both pairs must agree, so one wild point is no swap. Points that pass each other are close either way, so a
    # switch also has a penalty.
    penalty = (switch - stay).max(1) + 0.15
    if penalty.min() >= 0:
        return np.zeros(len(times), bool)
    switched = _LABELS[:, 1] != _LABELS[:, 2]
    costs = np.r_[0, penalty][:, None] * switched + (sureness * np.gradient(times))[:, None] * (_LABELS[:, 2] < 0)
    return _viterbi(costs)


def _limb_swaps(across: np.ndarray, times: np.ndarray) -> np.ndarray:
    """Each row (F, 2, 2) is predicted from those on either side, as if it swung at the best of a few frequencies."""
    before, after = (np.diff(times)[part, None, None] for part in (slice(-1), slice(1, None)))
    turn = 2 * np.pi * np.minimum(_SWINGS_HZ[:, None, None, None], 0.25 / (before + after))
    first, last = (np.sin(turn * seconds) / np.sin(turn * (before + after)) for seconds in (after, before))
    width = maximum_filter1d(np.linalg.norm(across, axis=-1), _frames(times, 1), axis=0).clip(0.4)[1:-1, :, None]
    sigma = width * (_JITTER + before * after / _SURPRISE_S**2)
    misses = ((a * first * across[:-2] + c * last * across[2:] - b * across[1:-1]) / sigma for a, b, c in _LABELS)
    by_pair = np.stack([np.log1p((miss**2).sum(-1)).min(0) for miss in misses], -1)  # (F - 2, 2, 8)
    # A pair that is jerky under any labels has a wild point, and says nothing of sides.
    weights = 1 / (1 + maximum_filter1d(by_pair.min(-1), 5, axis=0) ** 2)
    costs = _SWAPPED_A_SECOND * np.outer(np.gradient(times), _LABELS[:, 2] < 0)
    costs[2:] += (by_pair * weights[..., None]).sum(1) + _SWITCH * (_LABELS[:, 1] != _LABELS[:, 2])
    return _viterbi(costs)


def _viterbi(costs: np.ndarray) -> np.ndarray:
    """The swapped rows on the cheapest path, given the costs (F, 8) of `_LABELS` for each row and the two before."""
    totals, choices = [0.0] * 4, []  # By the labels of the last two rows.
    for row in costs.tolist():
        ways = [(totals[state >> 1] + row[state], totals[2 + (state >> 1)] + row[4 + state]) for state in range(4)]
        totals = [min(way) for way in ways]
        choices.append([swapped < kept for kept, swapped in ways])
    state, swaps = totals.index(min(totals)), []
    for choice in reversed(choices):
        swaps.append(state & 1)
        state = 2 * choice[state] + (state >> 1)
    return np.array(swaps[::-1], bool)
