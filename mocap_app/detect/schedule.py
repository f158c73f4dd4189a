"""Which frames the detector runs on. It depends on the clip alone, so every stage can work it out for itself."""

from functools import lru_cache

import numpy as np

from mocap_app.observations import Clip

_DETECTIONS_PER_S = 15
"""For someone who is clearly visible and not moving fast."""
_BATCH_SECONDS = 0.28
"""For this long a body stays close enough to a straight line for crops to be placed along it."""
_BATCH_PIXELS = 17_000_000
BATCHES_AHEAD = 3
"""So many batches of frames are held in memory, which is why `_BATCH_PIXELS` limits their size."""


def eligible(clip: Clip) -> np.ndarray:
    """The frames that the detector may run on: all, but of footage of 96 fps and more only 48 to 72 a second."""
    return np.arange(0, len(clip.times), max(1, int(clip.fps / 48)))


@lru_cache(maxsize=2)
def scheduled(clip: Clip) -> np.ndarray:
    """(N,) True for the frames that it always runs on."""
    frames = eligible(clip)
    times = clip.times[frames]
    return _chain(len(clip.times), frames, np.searchsorted((times[1:] + times[:-1]) / 2, times + 1 / _DETECTIONS_PER_S))


@lru_cache(maxsize=2)
def batch_ends(clip: Clip) -> np.ndarray:
    """(N,) True for the last of each batch of scheduled frames, whose crops go to the detector together."""
    frames = np.flatnonzero(scheduled(clip))
    times = clip.times[frames]
    by_time = np.searchsorted(times, times + _BATCH_SECONDS, "right")
    by_size = np.searchsorted(frames, frames + _BATCH_PIXELS // (clip.width * clip.height), "right")
    return _chain(len(clip.times), frames, np.minimum(by_time, by_size) - 1)


def _chain(length: int, frames: np.ndarray, successors: np.ndarray) -> np.ndarray:
    """A mask of the first of these frames, its successor, that one's successor, and so on."""
    chosen, at, steps = np.zeros(length, bool), 0, successors.tolist()
    while at < len(frames):
        chosen[frames[at]] = True
        at = max(steps[at], at + 1)
    return chosen
