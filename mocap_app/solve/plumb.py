"""What the scene's lines say of a whole clip: which way is up in each frame, and the lens."""

from collections.abc import Iterable
from functools import lru_cache

import numpy as np

from mocap_app.lift.stretches import Lens
from mocap_app.rotations import rotate, unit
from mocap_app.solve.vanishing import Fit, fit_lines

_VAGUEST_UP = np.radians(4)
_VAGUEST_ZOOM = 0.05
_MEMORY = 2.5
"""Seconds over which the turning of a moving camera is trusted."""


def fit_frames(lines: np.ndarray, lens: Lens, known: bool, start: int, rotations: np.ndarray) -> dict[int, Fit]:
    """By frame of a shot, given its first frame and its rotations (N, 3, 3) to a world that is roughly level."""
    frames, firsts = np.unique(lines[:, 0].astype(int) - start, return_index=True)
    fits = {}
    for frame, own in zip(frames.tolist(), np.split(lines[:, 1:].astype(float), firsts[1:]), strict=True):
        # Rounded, so that a fit is remembered although the guess at up has changed a little.
        fit = _fit(own.tobytes(), lens, tuple((2 * rotations[frame, 1]).round(1)), known)
        if fit and fit.up_error < _VAGUEST_UP:
            fits[frame] = fit
    return fits


@lru_cache(maxsize=4096)
def _fit(lines: bytes, lens: Lens, guess: tuple[float, ...], known: bool) -> Fit | None:
    return fit_lines(np.frombuffer(lines).reshape(-1, 4), lens, unit(np.array(guess)), 0.1 if known else 0.25)


def scene_up(fits: dict[int, Fit], times: np.ndarray, rotations: np.ndarray, moved: bool) -> np.ndarray:
    """Up (N, 3) in the camera's axes through one shot, and zero where the lines do not show it."""
    votes = np.zeros((len(times), 3))
    memory = _MEMORY if moved else np.inf
    for frame, fit in fits.items():
        near = slice(*np.searchsorted(times, [times[frame] - 3 * memory, times[frame] + 3 * memory]))
        weights = np.exp(-0.5 * ((times[near] - times[frame]) / memory) ** 2) / fit.up_error**2
        votes[near] += weights[:, None] * (rotations[frame] @ fit.up)
    return rotate(rotations.mT, unit(votes))


def scene_zoom(fits: Iterable[Fit]) -> float:
    """The focal length over the one that the lines were fitted with, or 1 if they do not show it."""
    zooms = [fit.zoom for fit in fits if fit.zoom_error < _VAGUEST_ZOOM]
    return float(np.exp(np.median(zooms))) if zooms else 1.0
