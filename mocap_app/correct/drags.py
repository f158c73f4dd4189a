"""Spreads a dragged point's fix into the frames around it.

The fix is a shift for each frame that puts the point on the user's pins and bends the detected path as little as it
can, so the detail of the motion stays. But where the detection jolts, as it does when it slips onto something else
and back, the shift is made to undo the jolt. So a slip is mended from edge to edge and no further, a run of noise
becomes a smooth curve through the pins, and a fix to a path without jolts fades out.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy import ndimage, sparse
from scipy.sparse.linalg import spsolve

from mocap_app.kinematics.interpolation import differences, linear
from mocap_app.observations import Track

_FADE_SECONDS = 0.25
_REACH_SECONDS, _REACH_ROWS = 0.5, 12
"""How far from a drag the edge of a slip is looked for, and how far apart two drags work together: the longer."""
_GAP_SECONDS = 0.5
"""A fix does not cross a longer gap in the track."""
_STEADINESS = 0.05
"""The cost of a shift that changes, beside that of one that bends."""


def spread_drags(track: Track, placed: np.ndarray, times: np.ndarray, cuts: tuple[int, ...]) -> Track:
    """The track with its points moved to `placed` (F, K, 2), which is NaN for those that were not dragged."""
    pinned = ~np.isnan(placed[..., 0])
    if not pinned.any():
        return track
    keypoints, confidence, detector_3d = track.keypoints.copy(), track.confidence.copy(), track.detector_3d.copy()
    seconds = times[track.frames]
    step = float(np.median(np.diff(seconds))) if len(seconds) > 1 else 1.0
    reach, fade = max(_REACH_ROWS, round(_REACH_SECONDS / step)), round(_FADE_SECONDS / step)
    breaks = (np.diff(seconds) > max(_GAP_SECONDS, 2 * step)) | (np.diff(np.digitize(track.frames, cuts)) > 0)
    segment = np.concatenate([[0], np.cumsum(breaks)])

    for point in np.flatnonzero(pinned.any(0)):
        for pins, rows in _groups(np.flatnonzero(pinned[:, point]), segment, reach):
            path = keypoints[rows, point].astype(float)
            body = float(np.median(np.ptp(track.keypoints[rows], axis=1).max(1)))
            offsets = placed[pins, point] - keypoints[pins, point]
            shift = _shift(path, seconds[rows] / step, pins - rows[0], offsets, body, reach, fade)
            keypoints[rows, point] = path + shift
            # The detector's depth and doubt were about the wrong place.
            moved = np.linalg.norm(shift, axis=1) > 0.02 * body
            wrong, right = rows[moved], rows[~moved]
            depths = linear(seconds[wrong], seconds[right], detector_3d[right, point]) if len(right) else np.nan
            detector_3d[wrong, point] = depths
            confidence[wrong, point] = np.maximum(confidence[wrong, point], 0.9)

    keypoints[pinned], confidence[pinned], detector_3d[pinned] = placed[pinned], 1, np.nan
    return replace(
        track, keypoints=keypoints, confidence=confidence, detector_3d=detector_3d, pinned=track.pinned | pinned
    )


def _groups(pins: np.ndarray, segment: np.ndarray, reach: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The pins that work together, and the rows around them, which stop short of any other pin."""
    groups = np.split(pins, np.flatnonzero((np.diff(pins) > reach) | (np.diff(segment[pins]) > 0)) + 1)
    lows = [0, *(group[-1] + 1 for group in groups[:-1])]
    highs = [*(group[0] for group in groups[1:]), len(segment)]
    for group, low, high in zip(groups, lows, highs, strict=True):
        rows = np.arange(max(low, group[0] - 2 * reach), min(high, group[-1] + 2 * reach + 1))
        yield group, rows[segment[rows] == segment[group[0]]]


def _shift(
    path: np.ndarray, ticks: np.ndarray, pins: np.ndarray, offsets: np.ndarray, body: float, reach: int, fade: int
) -> np.ndarray:
    """What to add to a path (R, 2) so that it moves by `offsets` in the rows `pins`. A tick is the usual frame."""
    count = len(path)
    shift = np.zeros_like(path)
    shift[pins] = offsets
    if count < 3:
        return shift
    velocity = sparse.diags_array(1 / np.diff(ticks)) @ differences(count, 1)
    acceleration = differences(count - 1, 1) @ velocity
    detected = acceleration @ path
    jolted = _jolts(detected, offsets, body)

    jolts = np.flatnonzero(jolted)
    before = jolts[(pins[0] - reach <= jolts) & (jolts <= pins[0])]
    after = jolts[(pins[-1] <= jolts) & (jolts <= pins[-1] + reach)]
    free = np.zeros(count, bool)
    free[
        max(0, before[0] + 1 if len(before) else pins[0] - fade) : after[-1] if len(after) else pins[-1] + fade + 1
    ] = 1
    free[pins] = False
    if not free.any():
        return shift

    steady = velocity[~(jolted[:-1] & jolted[1:])] * _STEADINESS
    system = sparse.vstack([acceleration, steady]).tocsc()
    wanted = np.vstack([np.where(jolted[1:-1, None], -detected, 0), np.zeros((steady.shape[0], 2))])
    unknown = system[:, free]
    # The ridge settles a shift that nothing else holds, as when every row of a short track jolts.
    normal = unknown.T @ unknown + 1e-9 * sparse.eye_array(int(free.sum()))
    shift[free] = spsolve(normal.tocsc(), unknown.T @ (wanted - system @ shift))
    return shift


def _jolts(acceleration: np.ndarray, offsets: np.ndarray, body: float) -> np.ndarray:
    """(R,) True where the path turns far more sharply than is usual around here."""
    sharpness = np.linalg.norm(acceleration, axis=1)
    limit = max(5 * np.quantile(sharpness, 0.35), 0.2 * np.linalg.norm(offsets, axis=1).max(), 0.03 * body)
    # Amid noise a row or two may fall in line by chance.
    return np.pad(sharpness > limit, 1) | ndimage.binary_closing(np.pad(sharpness > limit, 1), np.ones(4))
