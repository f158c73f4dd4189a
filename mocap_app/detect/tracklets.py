"""A stretch of sightings that are surely of one person."""

from collections.abc import Sequence

import numpy as np

from mocap_app.detect.appearance import PARTS
from mocap_app.detect.sightings import Sighting
from mocap_app.keypoints import KEYPOINTS
from mocap_app.observations import Track

_K = len(KEYPOINTS)
_ROW = np.dtype(
    [
        ("frame", int),
        ("keypoints", "f4", (_K, 2)),
        ("confidence", "f4", _K),
        ("hints", "f4", (_K, 4)),
        ("crop", "f4", 4),
        ("fit", "f4", 4),
        ("look", "f4", (PARTS, 4)),
        ("strength", "f4"),
    ]
)
"""A `Sighting`, packed: an hour of them as objects would take several times the memory."""
_TRACKED = ("frame", "keypoints", "confidence", "hints", "crop")


class Tracklet:
    def __init__(self, first: Sighting) -> None:
        self._rows = np.empty(0, _ROW)
        self._new = [first]

    def __len__(self) -> int:
        return len(self._rows) + len(self._new)

    def add(self, sighting: Sighting) -> None:
        self._new.append(sighting)
        if len(self._new) > 64 + len(self._rows) // 16:
            self._pack()

    @property
    def rows(self) -> np.ndarray:
        """In order of frame, with the fields of `Sighting`."""
        self._pack()
        return self._rows

    def _pack(self) -> None:
        if self._new:
            new = np.array([tuple(vars(sighting).values()) for sighting in self._new], _ROW)
            self._rows, self._new = in_order([self._rows, new]), []


def in_order(parts: Sequence[np.ndarray]) -> np.ndarray:
    """Rows joined by frame. Of two for one frame, the earlier part's stays."""
    rows = np.concatenate(parts)
    frames = rows["frame"]
    return rows if (frames[1:] > frames[:-1]).all() else rows[np.unique(frames, return_index=True)[1]]


def as_track(rows: np.ndarray) -> Track:
    frames, keypoints, confidence, hints, crops = (rows[name].copy() for name in _TRACKED)
    return Track(frames, keypoints, confidence, hints, crops, pinned=np.zeros((len(rows), _K), bool))
