"""HDR pictures (PQ and HLG, by ITU-R BT.2100) as an ordinary screen shows them."""

import cv2
import numpy as np
from av.video.reformatter import ColorTrc

_WHITE = 203.0
"""The nits of a white sheet of paper in HDR, by ITU-R BT.2408."""
_KNEE = 0.75
"""The share of white above which highlights are compressed."""
_BT2020_TO_BT709 = np.array([[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]])


def _pq_nits(signal: np.ndarray) -> np.ndarray:
    root = signal ** (32 / 2523)
    return 10_000 * (np.maximum(root - 107 / 128, 0) / (2413 / 128 - 2392 / 128 * root)) ** (8192 / 1305)


def _hlg_nits(signal: np.ndarray) -> np.ndarray:
    scene = np.where(signal < 0.5, signal**2 / 3, (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12)
    return 1000 * scene**1.2


def _curve(nits: np.ndarray) -> np.ndarray:
    light = nits / _WHITE
    light = np.where(light < _KNEE, light, _KNEE + (1 - _KNEE) * np.tanh((light - _KNEE) / (1 - _KNEE)))
    return np.round(255 * light ** (1 / 2.4)).astype(np.uint8)


_SIGNAL = np.linspace(0, 1, 256)
CURVES: dict[int, np.ndarray] = {
    ColorTrc.SMPTE2084: _curve(_pq_nits(_SIGNAL)),
    ColorTrc.ARIB_STD_B67: _curve(_hlg_nits(_SIGNAL)),
}
"""For each HDR transfer function, a table from its bytes to an ordinary picture's."""


def tone_map(rgb: np.ndarray, curve: np.ndarray) -> np.ndarray:
    # Changing the primaries after the curve, on bytes, is many times cheaper than in linear light. It is exact
    # near grey, and only shifts the strongest colours.
    return cv2.transform(cv2.LUT(rgb, curve), _BT2020_TO_BT709)
