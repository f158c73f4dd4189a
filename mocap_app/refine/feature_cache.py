"""The feature maps that APP will read, put aside during detection so that nothing is decoded or computed twice."""

import io
from collections.abc import Container, Sequence
from contextlib import suppress

import numpy as np

from mocap_app.detect import feature_maps
from mocap_app.detect.pictures import Picture, cut
from mocap_app.detect.protocol import Detector
from mocap_app.runtime.protocol import Array, concatenate, suppress_out_of_memory, tensor_device, to_host
from mocap_app.system.cache import scratch_file

_MOST_BYTES = 8e9
"""Over an hour of one person. What does not fit in this, or in half the free disk, is read from the video after all."""
_DEVICE_BYTES = 500e6
"""The first maps that a GPU makes stay on it: over four minutes of one person."""


class FeatureCache:
    """They go to a file, so that memory stays flat."""

    def __init__(self, wanted: Container[int], detector: Detector, mirrored: bool) -> None:
        """`wanted` holds the frames whose maps are kept."""
        self.wanted, self.detector, self._mirrored = wanted, detector, mirrored
        self._offsets: dict[tuple[int, bytes], int] = {}
        self._shapes: list[tuple[int, ...]] = []
        self._held: dict[tuple[int, bytes], list[Array]] = {}
        self._file, self._room = scratch_file(_MOST_BYTES)

    def keep(self, picture: Picture, crop: np.ndarray) -> None:
        if self._room <= 0 or picture.maps is None:
            return
        key, detector = (picture.index, crop.tobytes()), self.detector
        batch, item = picture.maps.get(key[1], ((), 0))
        if self._mirrored or not (levels := [level[item : item + 1] for level in batch]):
            image = cut([(picture, crop)], detector.size, tensor_device(detector), self._mirrored)
            levels = feature_maps.pack(detector.features(image))
        self._shapes, size = [level.shape for level in levels], sum(level.nbytes for level in levels)
        self._room -= size
        if not isinstance(levels[0], np.ndarray) and len(self._held) * size < _DEVICE_BYTES:
            with suppress_out_of_memory():
                self._held[key] = [level.clone() for level in levels]  # Or each would keep its whole batch.
                return
        with suppress(OSError):
            offset = self._file.seek(0, io.SEEK_END)
            if all(self._file.write(to_host(level).data) == level.nbytes for level in levels):
                self._offsets[key] = offset

    def has(self, frame: int, crop: np.ndarray) -> bool:
        return (key := (frame, crop.tobytes())) in self._held or key in self._offsets

    def features(self, crops: Sequence[tuple[int, np.ndarray]]) -> list[Array]:
        """As the detector gives them, for frames and crops that it has."""
        keys = [(frame, crop.tobytes()) for frame, crop in crops]
        items = [self._held.get(key) or self._read(key) for key in keys]
        levels = [*zip(*items, strict=True)]
        with suppress_out_of_memory():
            return feature_maps.unpack(map(concatenate, levels))
        return feature_maps.unpack(concatenate([*map(to_host, level)]) for level in levels)

    def _read(self, key: tuple[int, bytes]) -> list[np.ndarray]:
        self._file.seek(self._offsets[key])
        levels = [np.empty(shape, np.uint16) for shape in self._shapes]
        for level in levels:
            self._file.readinto(level.data)
        return levels

    def close(self) -> None:
        self._held.clear()
        self._file.close()
