"""A stretch of sightings that are surely of one person, with the frames between looks filled in."""

from collections.abc import Sequence

import numpy as np

from mocap_app.detect.tracking.appearance import PARTS
from mocap_app.detect.tracking.detection import Sighting, offset, sides_swapped
from mocap_app.keypoints import KEYPOINTS
from mocap_app.observations import Track

_K = len(KEYPOINTS)
ROW = np.dtype(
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
    def __init__(self, times: np.ndarray, rows: np.ndarray) -> None:
        """`times` are those of the clip's frames."""
        self._times, self._rows = times, rows
        self._new: list[Sighting] = []
        self._gaps: list[tuple[Sighting, Sighting]] = []

    def __len__(self) -> int:
        return len(self.rows)

    def add(self, sighting: Sighting, previous: Sighting | None) -> None:
        """`previous` is the look before, if the person was not lost in between."""
        self._new.append(sighting)
        if previous and abs(sighting.frame - previous.frame) > 1:
            self._gaps.append((previous, sighting))
        if len(self._new) > 64 + len(self._rows) // 16:
            self._pack()

    @property
    def rows(self) -> np.ndarray:
        """In order of frame, with the fields of `Sighting`."""
        self._pack()
        return self._rows

    def _pack(self) -> None:
        if self._new:
            starts, stops = (packed([gap[end] for gap in self._gaps]) for end in (0, 1))
            new = in_order([packed(self._new), _between(starts, stops, self._times)])
            self._rows, self._new, self._gaps = in_order([self._rows, new]), [], []


def packed(sightings: Sequence[Sighting]) -> np.ndarray:
    return np.array([tuple(vars(sighting).values()) for sighting in sightings], ROW)


def _between(starts: np.ndarray, stops: np.ndarray, times: np.ndarray) -> np.ndarray:
    """A row for each frame between those of two others, along the straight line from one to the other."""
    lows, counts = np.minimum(starts["frame"], stops["frame"]), abs(stops["frame"] - starts["frame"]) - 1
    frames = np.repeat(lows + 1 - (np.cumsum(counts) - counts), counts) + np.arange(counts.sum())
    rows, stops = np.repeat(starts, counts), np.repeat(stops, counts)
    shares = (times[frames] - times[rows["frame"]]) / (times[stops["frame"]] - times[rows["frame"]])
    # Halfway through a swap of left and right, both sides would lie in the middle.
    shares = np.where(sides_swapped(rows["keypoints"], stops["keypoints"]), shares.round(), shares)
    # A point that one of the looks did not see has a guess for its place there.
    unseen = (rows["confidence"] == 0) | (stops["confidence"] == 0)
    for name in ("keypoints", "confidence", "hints", "crop", "fit", "look", "strength"):
        change = offset(rows[name], stops[name]) if name in ("crop", "fit") else stops[name] - rows[name]
        rows[name] += (change.T * shares).T
    rows["confidence"][unseen] = 0
    rows["frame"] = frames
    return rows


def in_order(parts: Sequence[np.ndarray]) -> np.ndarray:
    """Rows joined by frame. Of two for one frame, the earlier part's stays."""
    rows = np.concatenate(parts)
    frames = rows["frame"]
    return rows if (frames[1:] > frames[:-1]).all() else rows[np.unique(frames, return_index=True)[1]]


def as_track(rows: np.ndarray) -> Track:
    frames, keypoints, confidence, hints, crops = (rows[name].copy() for name in _TRACKED)
    return Track(frames, keypoints, confidence, hints, crops, pinned=np.zeros((len(rows), _K), bool))
