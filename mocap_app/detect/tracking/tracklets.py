"""Detections that the tracker has linked as one person's, with the frames between them interpolated."""

from collections.abc import Sequence

import numpy as np

from mocap_app.detect.crops import offset
from mocap_app.detect.tracking.appearance import PARTS
from mocap_app.detect.tracking.detection import Detection
from mocap_app.keypoints import KEYPOINTS
from mocap_app.kinematics.pose_similarity import sides_swapped
from mocap_app.observations import Track

_K = len(KEYPOINTS)
ROW = np.dtype(
    [
        ("frame", int),
        ("keypoints", "f4", (_K, 2)),
        ("confidence", "f4", _K),
        ("detector_3d", "f4", (_K, 4)),
        ("crop", "f4", 4),
        ("fitted_crop", "f4", 4),
        ("appearance", "f4", (PARTS, 4)),
        ("score", "f4"),
    ]
)
"""A `Detection`, packed: an hour of them as objects would take several times the memory."""
_TRACKED = ("frame", "keypoints", "confidence", "detector_3d", "crop")


class Tracklet:
    def __init__(self, times: np.ndarray, rows: np.ndarray) -> None:
        """`times` are those of the clip's frames."""
        self._times, self._rows = times, rows
        self._new: list[Detection] = []
        self._gaps: list[tuple[Detection, Detection]] = []

    def __len__(self) -> int:
        return len(self.rows)

    def add(self, detection: Detection, previous: Detection | None) -> None:
        """`previous` is the detection before, if the person was not lost in between."""
        self._new.append(detection)
        if previous and abs(detection.frame - previous.frame) > 1:
            self._gaps.append((previous, detection))
        if len(self._new) > 64 + len(self._rows) // 16:
            self._pack()

    @property
    def rows(self) -> np.ndarray:
        """In order of frame, with the fields of `Detection`."""
        self._pack()
        return self._rows

    def _pack(self) -> None:
        if self._new:
            starts, stops = (packed([gap[end] for gap in self._gaps]) for end in (0, 1))
            new = in_order([packed(self._new), _interpolate(starts, stops, self._times)])
            self._rows, self._new, self._gaps = in_order([self._rows, new]), [], []


def packed(detections: Sequence[Detection]) -> np.ndarray:
    return np.array([tuple(vars(detection).values()) for detection in detections], ROW)


def _interpolate(starts: np.ndarray, stops: np.ndarray, times: np.ndarray) -> np.ndarray:
    """A row for each frame between those of two others, along the straight line from one to the other."""
    lows, counts = np.minimum(starts["frame"], stops["frame"]), abs(stops["frame"] - starts["frame"]) - 1
    frames = np.repeat(lows + 1 - (np.cumsum(counts) - counts), counts) + np.arange(counts.sum())
    rows, stops = np.repeat(starts, counts), np.repeat(stops, counts)
    shares = (times[frames] - times[rows["frame"]]) / (times[stops["frame"]] - times[rows["frame"]])
    # Halfway through a swap of left and right, both sides would lie in the middle.
    shares = np.where(sides_swapped(rows["keypoints"], stops["keypoints"]), shares.round(), shares)
    # A point that is unseen at either end has only a guessed position there.
    unseen = (rows["confidence"] == 0) | (stops["confidence"] == 0)
    for name in ("keypoints", "confidence", "detector_3d", "crop", "fitted_crop", "appearance", "score"):
        change = offset(rows[name], stops[name]) if name in ("crop", "fitted_crop") else stops[name] - rows[name]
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
    frames, keypoints, confidence, detector_3d, crops = (rows[name].copy() for name in _TRACKED)
    return Track(frames, keypoints, confidence, detector_3d, crops, pinned=np.zeros((len(rows), _K), bool))
