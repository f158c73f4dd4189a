"""Filters for signals at the lifter's rate, with time on their first axis. None of them lags."""

import numpy as np
from scipy.interpolate import PchipInterpolator
from scipy.linalg import solveh_banded
from scipy.ndimage import gaussian_filter1d

from mocap_app.lift.inputs import RATE
from mocap_app.solve.config import SOLVER


def low_pass(values: np.ndarray, hertz: float) -> np.ndarray:
    """Whittaker's smoother of the third order: as steep as a Butterworth filter, with no need to pad the ends."""
    if len(values) < 4 or hertz >= RATE / 2:
        return values
    stencil = np.array([-1, 3, -3, 1]) / (2 * np.sin(np.pi * hertz / RATE)) ** 3
    bands = np.zeros((4, len(values)))
    for k in range(4):
        bands[k, : len(values) - k] = np.convolve(np.ones(len(values) - 3), stencil[k:] * stencil[: 4 - k])
    bands[0] += 1
    return solveh_banded(bands, values.reshape(len(values), -1), lower=True).reshape(values.shape)


def blur(values: np.ndarray, seconds: float) -> np.ndarray:
    return gaussian_filter1d(values, seconds * RATE, axis=0, mode="nearest")


def denoise(vectors: np.ndarray, noise: np.ndarray, sharpen: float = 0) -> np.ndarray:
    """Vectors (G, ..., 3) without jitter of about the size `noise` (G, ...).

    Each band of frequencies is kept where it stands out from the noise and dropped where it does not, so a person at
    rest is still. High bands that stand far out are raised by the share `sharpen`.
    """
    if not noise.any():
        return vectors
    result = below = low_pass(vectors, SOLVER.band_edges_hz[0])
    for hertz in SOLVER.band_edges_hz[1:]:
        passed = low_pass(vectors, hertz)
        band, below = passed - below, passed
        power = blur((band**2).sum(-1), 0.5 / hertz)
        gain = power**2 / (power**2 + (SOLVER.noise_floor * noise) ** 4)
        if hertz > SOLVER.sharpen_above_hz:
            gain += sharpen * power / (power + (SOLVER.sharpen_floor * noise) ** 2)
        band *= gain[..., None]
        result = result + band
    return result


def fade_between(values: np.ndarray, known: np.ndarray, seconds: float) -> np.ndarray:
    """Corrections that are known in some frames, eased across the others and fading to zero away from them."""
    far = np.convolve(known, np.ones(2 * round(seconds * RATE) + 1))[round(seconds * RATE) :][: len(known)] == 0
    values = (values.T * known).T
    rows = np.flatnonzero(known | far)
    if len(rows) < 2:
        return values[rows].repeat(len(values), axis=0)
    return PchipInterpolator(rows, values[rows])(np.arange(len(known)).clip(rows[0], rows[-1]))
