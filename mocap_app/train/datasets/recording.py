"""One take from one camera, and where the data sets' 17 joints go among the project's joints and keypoints."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from mocap_app.camera.model import Intrinsics
from mocap_app.keypoints import KEYPOINT, KEYPOINTS, pairs
from mocap_app.lift import inputs
from mocap_app.lift.inputs import RATE
from mocap_app.lift.protocol import Lifter
from mocap_app.lift.windows import Lifted, lift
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
"""The keypoints that these data sets have. All others are unseen."""
_SHARED_AMONG_17 = [_NAMES.index("neck" if KEYPOINTS[k] == "nose" else KEYPOINTS[k]) for k in SHARED]


@dataclass(frozen=True, eq=False)
class Recording:
    name: str
    group: str
    """Its row in a table of scores."""
    fps: float
    intrinsics: Intrinsics
    up: np.ndarray
    """(3,) in the camera's axes."""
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
        points = np.zeros((len(self.times[near]), len(KEYPOINTS), inputs.POINT_CHANNELS), np.float32)
        points[:, SHARED, inputs.RAY] = self.intrinsics.rays(self.pixels[near][:, _SHARED_AMONG_17])
        points[:, SHARED, inputs.CONFIDENCE] = points[:, SHARED, inputs.SEEN] = 1
        return inputs.resample(points, self.times[near], grid)[0]

    def lifted(self, lifter: Lifter) -> Lifted:
        return lift(lifter, self.points(self.grid), np.zeros(len(self.grid)))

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
