"""Cuts a track into the unbroken stretches that are lifted one by one, and puts each at the lifter's rate."""

from dataclasses import dataclass

import numpy as np

from mocap_app.lift import inputs
from mocap_app.lift.inputs import RATE
from mocap_app.observations import Clip, Track
from mocap_app.settings import focal_pixels

LONGEST_GAP = 0.5
"""The seconds of a person's absence that are filled in."""
_FEWEST_POINTS = 4


@dataclass(frozen=True)
class Lens:
    focal: float
    """In pixels."""
    width: int
    height: int
    mirrored: bool

    @classmethod
    def of(cls, clip: Clip, equivalent: float, mirrored: bool) -> "Lens":
        return cls(focal_pixels(equivalent, clip.width, clip.height), clip.width, clip.height, mirrored)

    @property
    def matrix(self) -> np.ndarray:
        """From rays to pixels."""
        across = -self.focal if self.mirrored else self.focal
        return np.array([[across, 0, self.width / 2], [0, self.focal, self.height / 2], [0, 0, 1]])

    def rays(self, pixels: np.ndarray) -> np.ndarray:
        """The reverse, for pixels (..., 2)."""
        return (pixels - self.matrix[:2, 2]) / self.matrix.diagonal()[:2]

    def points(self, track: Track) -> np.ndarray:
        rays = (track.keypoints - self.matrix[:2, 2]) / self.focal
        points = inputs.pack(rays, track.confidence, track.hints / [self.focal, 1, 1, 1], track.pinned)
        return inputs.mirror(points) if self.mirrored else points


@dataclass(frozen=True, eq=False)
class Stretch:
    frames: np.ndarray
    """Every frame of the clip from its first to its last."""
    shot: int
    times: np.ndarray
    """(G,) at `RATE`, reaching over those frames."""
    points: np.ndarray
    age: np.ndarray
    up: np.ndarray
    """(G, 3) in the camera's axes, and zero where it is not known."""


def stretches(
    track: Track, lens: Lens, times: np.ndarray, cuts: tuple[int, ...], up: np.ndarray | None = None
) -> list[Stretch]:
    track = track[(track.confidence > 0).sum(1) >= _FEWEST_POINTS]
    if not len(track.frames):
        return []
    frames, points = track.frames, lens.points(track)
    shots = np.searchsorted(cuts, frames, side="right")
    missing = times[frames[1:]] - times[frames[:-1] + 1]
    # A slow clip has gaps between all of its frames, but a time lapse is not motion.
    breaks = np.flatnonzero((missing > LONGEST_GAP + 1e-6) | (np.diff(times[frames]) > 2) | (np.diff(shots) > 0)) + 1
    result = []
    for rows in np.split(np.arange(len(frames)), breaks):
        first, last, seen = frames[rows[0]], frames[rows[-1]], times[frames[rows]]
        grid = np.arange(np.floor(seen[0] * RATE + 0.05), np.ceil(seen[-1] * RATE - 0.05) + 1) / RATE
        resampled = inputs.resample(points[rows], seen, grid)
        ups = np.zeros((len(grid), 3)) if up is None else up[np.searchsorted(times, grid - 1e-6).clip(first, last)]
        result.append(Stretch(np.arange(first, last + 1), int(shots[rows[0]]), grid, *resampled, ups))
    return result
