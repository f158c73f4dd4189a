"""Feature maps packed as a CPU makes them: (B, H, W, C), in the bits of bf16, for which numpy has no type."""

from collections.abc import Iterable

import numpy as np


def pack(maps: Iterable[np.ndarray]) -> list[np.ndarray]:
    """From what `Detector.features` gives."""
    words = (level.transpose(0, 2, 3, 1).astype(np.float32).view(np.uint32) for level in maps)
    return [np.ascontiguousarray((level + 0x8000) >> 16, np.uint16) for level in words]


def unpack(packed: Iterable[np.ndarray]) -> list[np.ndarray]:
    return [np.left_shift(level, 16, dtype=np.uint32).view(np.float32).transpose(0, 3, 1, 2) for level in packed]
