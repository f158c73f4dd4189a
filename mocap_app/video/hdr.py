"""HDR pictures (PQ and HLG, by ITU-R BT.2100) as an ordinary screen shows them."""

from functools import cache

import cv2
import numpy as np
from av.video.reformatter import ColorTrc

_WHITE = 203.0
"""The nits of a white sheet of paper in HDR, by ITU-R BT.2408."""
_WHITE_WORD = 1 << 14
"""That white in 16 bits of linear light, which leaves room for highlights."""
_KNEE = 0.75
"""The share of white above which highlights are compressed."""
_BT2020_TO_BT709 = np.array([[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]])


def _pq_nits(signal: np.ndarray) -> np.ndarray:
    root = signal ** (32 / 2523)
    return 10_000 * (np.maximum(root - 107 / 128, 0) / (2413 / 128 - 2392 / 128 * root)) ** (8192 / 1305)


def _hlg_nits(signal: np.ndarray) -> np.ndarray:
    scene = np.where(signal < 0.5, signal**2 / 3, (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12)
    return 1000 * scene**1.2


def _screen_bytes(light: np.ndarray) -> np.ndarray:
    light = np.where(light < _KNEE, light, _KNEE + (1 - _KNEE) * np.tanh((light - _KNEE) / (1 - _KNEE)))
    return np.round(255 * light ** (1 / 2.4)).astype(np.uint8)


TRANSFERS = {ColorTrc.SMPTE2084.value: _pq_nits, ColorTrc.ARIB_STD_B67.value: _hlg_nits}


@cache
def _tables(transfer: int) -> tuple[np.ndarray, np.ndarray]:
    """From the signal to light, and from light to the screen."""
    words = np.arange(1 << 16)
    light = TRANSFERS[transfer](words / words[-1]) / _WHITE * _WHITE_WORD
    return light.round().clip(0, words[-1]).astype(np.uint16), _screen_bytes(words / _WHITE_WORD)


def tone_map(rgb: np.ndarray, transfer: int) -> np.ndarray:
    """RGB bytes from 16-bit RGB with one of `TRANSFERS`."""
    to_light, to_screen = _tables(transfer)
    return cv2.LUT(cv2.transform(cv2.LUT(rgb, to_light), _BT2020_TO_BT709), to_screen)
