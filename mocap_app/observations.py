"""What was seen in a clip, in 2D: what detection hands to lifting.

N counts the clip's frames, F one person's frames, K the keypoints. Pixels are those of the picture as a player shows
it, with (0, 0) at the top left corner of the top left pixel.
"""

from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path

import numpy as np

DEPTH_REVERSED = np.array([-1, 1, 1, -1], np.float32)
"""Times `Track.detector_3d`. A back taken for a front is the same picture with sides exchanged and depths reversed."""


@dataclass(frozen=True, eq=False)
class Clip:
    path: Path
    width: int
    height: int
    times: np.ndarray
    """(N,) seconds from the first frame, strictly rising."""
    focal: float | None = None
    """35 mm equivalent, if the file states it."""
    notes: tuple[str, ...] = ()
    """What the user should know about the file, such as damage."""

    @property
    def fps(self) -> float:
        """The usual frame rate; 30 for a photo."""
        if len(self.times) < 2:
            return 30.0
        steps = np.diff(self.times)
        # Containers round their timestamps, so the median step alone would give 30.3 for 30.
        return float(1 / steps[steps < 1.5 * np.median(steps)].mean())

    def real_times(self, capture_fps: float | None) -> np.ndarray:
        """Each frame's time, if the clip was filmed at that rate and not at its own."""
        return self.times * (self.fps / capture_fps if capture_fps else 1)

    def between(self, start: float | None, end: float | None) -> range:
        """The frames from one time up to another."""
        seconds = np.array([start or 0, np.inf if end is None else end])
        return range(*np.searchsorted(self.times, seconds - 1e-6).tolist())


@dataclass(frozen=True, eq=False)
class Track:
    """One person, in the frames where they were seen. Rows between two detections are interpolated."""

    frames: np.ndarray
    """(F,) rising frame numbers, with gaps where the person was not seen."""
    keypoints: np.ndarray
    """(F, K, 2) pixels, finite. The detector's guess stands where the confidence is low."""
    confidence: np.ndarray
    """(F, K) from 0 to 1; 0 for a point that is missing or outside the picture."""
    detector_3d: np.ndarray
    """(F, K, 4) the detector's own 3D estimate, NaN if it has none: depth from the hips in pixels, then x, y, z from
    the hips in metres along the picture's axes."""
    crops: np.ndarray
    """(F, 4) the square that the detector saw: centre x and y, side, clockwise angle in radians. NaN if unknown."""
    pinned: np.ndarray
    """(F, K) True where the user placed the point."""

    def __getitem__(self, rows: np.ndarray | slice) -> "Track":
        return Track(**{name: values[rows] for name, values in vars(self).items()})

    def within(self, frames: range | slice) -> "Track":
        return self[slice(*np.searchsorted(self.frames, [frames.start, frames.stop]))]


@dataclass(frozen=True, eq=False)
class Observations:
    clip: Clip
    tracks: dict[int, Track]
    """By person number. 1 is the main person."""
    cuts: tuple[int, ...]
    """The first frame of each shot but the first."""
    background: np.ndarray
    """(N, 3, 3) homographies that take the background's pixels from the frame before to this one. Exactly the
    identity where the camera is still or nothing is known."""
    lines: np.ndarray = field(default_factory=lambda: np.zeros((0, 5), np.float32))
    """(L, 5) straight edges of the background in a few frames, by rising frame: the frame, then x and y of each end."""
    stopped_at: int | None = None
    """The first frame that was not read, if the capture has yet to reach its end."""

    @property
    def shots(self) -> list[slice]:
        """The frames of each."""
        return [slice(*ends) for ends in pairwise([0, *self.cuts, len(self.background)])]
