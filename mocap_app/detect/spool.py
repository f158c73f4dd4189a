"""The crops that APP will read, put aside during detection so that the video need not be decoded again."""

import io
import tempfile
from contextlib import suppress

import numpy as np

from mocap_app.detect.pictures import Picture
from mocap_app.detect.protocol import Detector
from mocap_app.files import cache_dir

_MOST_BYTES = 2e9
"""Fifty minutes of one person. What does not fit, here or on the disk, is read from the video after all."""


class Spool:
    """A file without a name, so that memory stays flat and not even a crash leaves a picture behind."""

    def __init__(self, wanted: np.ndarray, detector: Detector) -> None:
        """`wanted` (N,) is True for the frames whose crops are kept."""
        self._wanted, self._size, self.detector = wanted, detector.size, detector
        self._places: dict[tuple[int, bytes], int] = {}
        self._file: io.FileIO | None = None
        with suppress(OSError):
            # The usual temporary folder may be in memory.
            self._file = tempfile.TemporaryFile(buffering=0, dir=cache_dir())  # noqa: SIM115

    def keep(self, picture: Picture, crop: np.ndarray) -> None:
        if self._file and self._wanted[picture.index] and (place := self._file.seek(0, io.SEEK_END)) < _MOST_BYTES:
            pixels = picture.cut(crop, self._size)
            with suppress(OSError):
                if self._file.write(pixels.data) == pixels.size:
                    self._places[picture.index, crop.tobytes()] = place

    def get(self, frame: int, crop: np.ndarray) -> np.ndarray | None:
        """As `Picture.cut` gave it, if it was kept."""
        if not self._file or (place := self._places.get((frame, crop.tobytes()))) is None:
            return None
        pixels = np.empty((self._size, self._size, 3), np.uint8)
        self._file.seek(place)
        self._file.readinto(pixels.data)
        return pixels

    def close(self) -> None:
        if self._file:
            self._file.close()
