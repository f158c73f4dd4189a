"""Which frames the detector looks at. It depends on the clip alone, so every stage can work it out for itself."""

from functools import lru_cache

import numpy as np

from mocap_app.observations import Clip

RATE = 15
"""Looks a second at someone who is plain to see and not moving fast."""


def readable(clip: Clip) -> np.ndarray:
    """The frames that may be looked at: all, but of footage of 96 fps and more only 48 to 72 a second."""
    return np.arange(0, len(clip.times), max(1, int(clip.fps / 48)))


@lru_cache(maxsize=2)
def regular(clip: Clip) -> np.ndarray:
    """(N,) True for those that always are: each is the nearest to a `RATE`th of a second after the one before."""
    frames = readable(clip)
    times = clip.times[frames]
    following = np.searchsorted((times[1:] + times[:-1]) / 2, times + 1 / RATE).tolist()
    chosen, at = np.zeros(len(clip.times), bool), 0
    while at < len(frames):
        chosen[frames[at]] = True
        at = max(following[at], at + 1)
    return chosen
