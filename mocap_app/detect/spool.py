"""The feature maps that APP will read, put aside during detection so that nothing is decoded or computed twice."""

import io
import shutil
import tempfile
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from mocap_app.detect import maps
from mocap_app.detect.pictures import Picture
from mocap_app.detect.protocol import Detector
from mocap_app.files import cache_dir

_MOST_BYTES = 8e9
"""Over an hour of one person. What does not fit in this, or in half the free disk, is read from the video after all."""


def image_for_app(picture: Picture, crop: np.ndarray, size: int, mirrored: bool) -> np.ndarray:
    """The crop, put the right way round if the clip is mirrored."""
    image = picture.cut(crop, size)
    return np.ascontiguousarray(image[:, ::-1]) if mirrored else image


class Spool:
    """A file without a name, so that memory stays flat and not even a crash leaves anything behind."""

    def __init__(self, wanted: np.ndarray, detector: Detector, mirrored: bool) -> None:
        """`wanted` (N,) is True for the frames whose maps are kept."""
        self._wanted, self.detector, self._mirrored = wanted, detector, mirrored
        self._places: dict[tuple[int, bytes], int] = {}
        self._shapes: list[tuple[int, ...]] = []
        self._room, self._file = 0.0, io.RawIOBase()
        with suppress(OSError):
            # The usual temporary folder may be in memory.
            self._file = tempfile.TemporaryFile(buffering=0, dir=cache_dir())  # noqa: SIM115
            self._room = min(_MOST_BYTES, shutil.disk_usage(cache_dir()).free / 2)

    def keep(self, picture: Picture, crop: np.ndarray) -> None:
        if self._room <= 0 or not self._wanted[picture.index]:
            return
        if self._mirrored or not (levels := picture.maps.get(crop.tobytes())):
            image = image_for_app(picture, crop, self.detector.size, self._mirrored)
            levels = [level[0] for level in maps.pack(self.detector.features(image[None]))]
        self._shapes = [level.shape for level in levels]
        self._room -= sum(level.nbytes for level in levels)
        with suppress(OSError):
            place = self._file.seek(0, io.SEEK_END)
            if all(self._file.write(level.data) == level.nbytes for level in levels):
                self._places[picture.index, crop.tobytes()] = place

    def has(self, frame: int, crop: np.ndarray) -> bool:
        return (frame, crop.tobytes()) in self._places

    def features(self, crops: Sequence[tuple[int, np.ndarray]]) -> list[np.ndarray]:
        """As the detector gives them, for frames and crops that it has."""
        packed = [np.empty((len(crops), *shape), np.uint16) for shape in self._shapes]
        for item, (frame, crop) in enumerate(crops):
            self._file.seek(self._places[frame, crop.tobytes()])
            for level in packed:
                self._file.readinto(level[item].data)
        return maps.unpack(packed)

    def close(self) -> None:
        self._file.close()
