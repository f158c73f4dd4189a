"""One take from one camera, and where the data sets' 17 joints go among the project's joints and keypoints."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from mocap_app.keypoints import KEYPOINT, KEYPOINTS, pairs
from mocap_app.lift import inputs
from mocap_app.lift.inputs import RATE
from mocap_app.skeleton import JOINT

_NAMES = (
    "hips",
    *(f"{side}_{part}" for side in ("right", "left") for part in ("hip", "knee", "ankle")),
    *("chest", "upper_chest", "neck", "head"),
    *(f"{side}_{part}" for side in ("left", "right") for part in ("shoulder", "elbow", "wrist")),
)
SEVENTEEN = [JOINT[name] for name in _NAMES]
"""Our joint for each of the 17, in Human3.6M's order. Its spine, thorax, nose and head top are our chest to head."""
PCK_JOINTS = [index for index, name in enumerate(_NAMES) if name not in ("hips", "chest", "neck")]
"""MPI-INF-3DHP's first fourteen."""

SHARED = sorted([KEYPOINT["nose"], *pairs("shoulder", "elbow", "wrist", "hip", "knee", "ankle")])
"""The keypoints that both these data sets and the detectors have."""
# The four other points borrow keypoints that the data sets lack, on both sides so that a mirror leaves them be.
# Feet are never seen, but APP must look for them somewhere.
_SOURCES = {"nose": "neck", "ear": "head", "eye": "upper_chest", "index": "chest", "pinky": "hips"}
_AT_ANKLE = ("heel", "big_toe")
SEEN = np.isin(np.arange(len(KEYPOINTS)), pairs(*_AT_ANKLE), invert=True)


def _source(keypoint: str) -> int:
    side, _, part = keypoint.partition("_")
    return _NAMES.index(f"{side}_ankle" if part in _AT_ANKLE else _SOURCES.get(part or keypoint, keypoint))


TO_KEYPOINTS = [_source(name) for name in KEYPOINTS]
"""Which of the 17 stands for each keypoint."""


@dataclass(frozen=True, eq=False)
class Camera:
    focal: np.ndarray
    """(2,) in pixels."""
    centre: np.ndarray
    size: tuple[int, int]
    up: np.ndarray
    """(3,) in its own axes."""

    def rays(self, pixels: np.ndarray) -> np.ndarray:
        return (pixels - self.centre) / self.focal


@dataclass(frozen=True, eq=False)
class Recording:
    name: str
    group: str
    """Its row in a table of scores."""
    fps: float
    camera: Camera
    pixels: np.ndarray
    """(F, 17, 2)"""
    joints: np.ndarray
    """(F, 17, 3) in metres, in the camera's axes."""
    valid: np.ndarray
    """(F,) the frames whose joints are trusted."""
    videos: tuple[Path, ...]
    """The names that its video may have, within the folder of videos."""

    @cached_property
    def times(self) -> np.ndarray:
        return np.arange(len(self.pixels)) / self.fps

    @cached_property
    def grid(self) -> np.ndarray:
        """Times at the lifter's rate that reach over the frames."""
        return np.arange(np.ceil(self.times[-1] * RATE - 1e-6) + 1) / RATE

    def points(self, grid: np.ndarray) -> np.ndarray:
        """(G, K, POINT_CHANNELS) at some rising times."""
        first, last = np.searchsorted(self.times, grid[[0, -1]])
        near = slice(max(0, first - 4), last + 4)
        rays = self.camera.rays(self.pixels[near][:, TO_KEYPOINTS])
        seen = np.broadcast_to(SEEN, rays.shape[:2])
        points = inputs.pack(rays, seen, np.full((*seen.shape, 4), np.nan), np.zeros_like(seen))
        return inputs.resample(points, self.times[near], grid)[0]

    def joints_at(self, times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The joints (G, 17, 3) at these times, and whether the nearest frame is valid (G,)."""
        at = (times * self.fps).clip(0, len(self.joints) - 1)
        before, after = self.joints[np.floor(at).astype(int)], self.joints[np.ceil(at).astype(int)]
        return before + (at % 1)[:, None, None] * (after - before), self.valid[at.round().astype(int)]


@dataclass(frozen=True, eq=False)
class Split:
    """The training or the test part of a data set."""

    title: str
    recordings: list[Recording]
    pooled: bool
    """Whether its overall score is the mean over frames. If not, it is the mean over groups."""
