"""Feature maps packed as the detector makes them: (B, H, W, C) in bf16, which in numpy is its bits."""

from collections.abc import Iterable

import numpy as np

from mocap_app.runtime import Array


def pack(maps: Iterable[Array]) -> list[Array]:
    """From what `Detector.features` gives."""
    return [
        _to_bits(level) if isinstance(level, np.ndarray) else level.permute(0, 2, 3, 1).bfloat16() for level in maps
    ]


def unpack(packed: Iterable[Array]) -> list[Array]:
    return [
        _from_bits(level) if isinstance(level, np.ndarray) else level.permute(0, 3, 1, 2).float() for level in packed
    ]


def _to_bits(level: np.ndarray) -> np.ndarray:
    words = level.transpose(0, 2, 3, 1).astype(np.float32).view(np.uint32)
    return np.ascontiguousarray((words + 0x8000) >> 16, np.uint16)


def _from_bits(level: np.ndarray) -> np.ndarray:
    return np.left_shift(level, 16, dtype=np.uint32).view(np.float32).transpose(0, 3, 1, 2)
