"""Which frames the detector looks at. It depends on the clip alone, so every stage can work it out for itself."""

from functools import lru_cache

import numpy as np

from mocap_app.observations import Clip

RATE = 15
"""Looks a second at someone who is plain to see and not moving fast."""
_STRIDE_SECONDS = 0.28
"""For this long a body stays close enough to a straight line for crops to be placed along it."""
_STRIDE_PIXELS = 17_000_000
STRIDES_AHEAD = 3
"""So many wait in memory, and that is why those of large frames are shorter."""


def eligible(clip: Clip) -> np.ndarray:
    """The frames that may be looked at: all, but of footage of 96 fps and more only 48 to 72 a second."""
    return np.arange(0, len(clip.times), max(1, int(clip.fps / 48)))


@lru_cache(maxsize=2)
def scheduled(clip: Clip) -> np.ndarray:
    """(N,) True for those that always are: each is the nearest to a `RATE`th of a second after the one before."""
    frames = eligible(clip)
    times = clip.times[frames]
    return _chain(len(clip.times), frames, np.searchsorted((times[1:] + times[:-1]) / 2, times + 1 / RATE))


@lru_cache(maxsize=2)
def batch_ends(clip: Clip) -> np.ndarray:
    """(N,) True for the regular frames that end a stride, whose looks go to the detector together."""
    frames = np.flatnonzero(scheduled(clip))
    times = clip.times[frames]
    by_time = np.searchsorted(times, times + _STRIDE_SECONDS, "right")
    by_size = np.searchsorted(frames, frames + _STRIDE_PIXELS // (clip.width * clip.height), "right")
    return _chain(len(clip.times), frames, np.minimum(by_time, by_size) - 1)


def _chain(length: int, frames: np.ndarray, following: np.ndarray) -> np.ndarray:
    """A mask of the first of these frames, and of each one that a chosen one points on to."""
    chosen, at, steps = np.zeros(length, bool), 0, following.tolist()
    while at < len(frames):
        chosen[frames[at]] = True
        at = max(steps[at], at + 1)
    return chosen
