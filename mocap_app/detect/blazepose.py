"""Google's BlazePose: the default detector, and the network that finds people to start it on."""

from collections.abc import Callable
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import expit

from mocap_app import runtime
from mocap_app.detect import weights
from mocap_app.detect.protocol import Detections
from mocap_app.progress import Progress, silent

# BlazePose's landmark for each of `keypoints.KEYPOINTS`, and the two that place the next crop.
_LANDMARKS = np.array([0, 2, 5, 7, 8, 11, 12, 13, 14, 15, 16, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32, 19, 20, 17, 18])
_ANCHORS = [33, 34]
_REACH = 3
"""How many heatmap cells on each side of a landmark may move it."""


def _load(
    build: Callable[[Any], Any], example: np.ndarray, device: str, name: str, path: Path, rough: bool = True
) -> runtime.Network:
    """`build` is handed the module of the networks, which imports torch, only if the network is not in the cache."""
    code = [Path(__file__).with_name(file) for file in ("blazepose_nets.py", "tflite_graph.py")]
    return runtime.load(
        lambda: build(import_module("mocap_app.detect.blazepose_nets")),
        [example],
        device,
        name=name,
        sources=[path, *code],
        rough=rough,
    )


class BlazePose:
    size = 256

    def __init__(self, device: str = "auto", progress: Progress = silent) -> None:
        self._device = device
        self._path = path = weights.weights_file(weights.LANDMARKS, progress)
        self._blank = np.zeros((1, self.size, self.size, 3), np.uint8)
        self._trunk = _load(
            lambda nets: nets.Trunk(path, (nets.CODE, nets.HEATMAP)), self._blank, device, "trunk", path
        )
        # The heads sum a thousand terms into pixels and metres, which is too much for bf16.
        code = np.zeros((1, 288, 2, 2), np.float32)
        self._heads = _load(lambda nets: nets.heads(path), code, device, "heads", path, rough=False)

    def detect(self, crops: np.ndarray) -> Detections:
        code, heatmaps = self._trunk(crops)
        landmarks, metric, presence = self._heads(code)
        landmarks = landmarks.reshape(-1, 39, 5)  # x, y, z in pixels; logits of being unhidden and in the crop
        body = landmarks[:, _LANDMARKS]
        keypoints, peak = _refine(body[..., :2] / self.size, heatmaps)
        return Detections(
            keypoints=keypoints,
            confidence=expit(body[..., 3]) * (1 + peak) / 2,
            hints=np.concatenate([body[..., 2:3] / self.size, metric.reshape(-1, 39, 3)[:, _LANDMARKS]], axis=2),
            presence=presence[:, 0],
            anchors=landmarks[:, _ANCHORS, :2] / self.size,
        )

    def features(self, crops: np.ndarray) -> list[np.ndarray]:
        return self._pyramid(crops)

    @cached_property
    def _pyramid(self) -> runtime.Network:
        return _load(
            lambda nets: nets.Trunk(self._path, nets.PYRAMID), self._blank, self._device, "pyramid", self._path
        )


def _refine(points: np.ndarray, heatmaps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Move points (B, K, 2) to the centre of the heat around them, as far as there is heat. Also give its peak."""
    side = heatmaps.shape[-1]
    cells = np.floor(points * side).astype(int)[..., None] + np.arange(-_REACH, _REACH + 1)  # (B, K, 2, 7)
    inside = (cells >= 0) & (cells < side)
    x, y = np.moveaxis(cells.clip(0, side - 1), 2, 0)
    batch = np.arange(len(points))[:, None, None, None]
    heat = expit(heatmaps[batch, _LANDMARKS[:, None, None], y[..., None], x[..., None, :]])  # (B, K, 7, 7)
    heat *= inside[:, :, 1, :, None] & inside[:, :, 0, None, :]
    profiles = np.stack([heat.sum(2), heat.sum(3)], axis=2) + 1e-9
    centres = (profiles * cells).sum(-1) / profiles.sum(-1) / side
    peak = heat.max((2, 3))
    # A ramp where MediaPipe has a threshold at 0.5, across which points would jump.
    trust = np.clip((peak - 0.3) / 0.4, 0, 1)[..., None]
    return (points + trust * (centres - points)).astype(np.float32), peak


class FaceFinder:
    """Finds people by their faces, so it misses those who are small in the tile, blurred or turned away."""

    size = 224

    def __init__(self, device: str = "auto", progress: Progress = silent) -> None:
        path = weights.weights_file(weights.FACES, progress)
        blank = np.zeros((1, self.size, self.size, 3), np.uint8)
        self._network = _load(lambda nets: nets.Faces(path), blank, device, "faces", path)
        self._centres = np.concatenate(
            [
                np.repeat((np.mgrid[:side, :side].T.reshape(-1, 2) + 0.5) / side, count, axis=0)
                for side, count in ((28, 2), (14, 2), (7, 6))
            ]
        )

    def find(self, tiles: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Every candidate in tiles (B, size, size, 3), overlapping ones included, in the tile's units.

        Gives scores (B, A), face boxes (B, A, 4) as centre and size, and anchors (B, A, 2, 2) as in `Detections`.
        """
        raw, logits = self._network(tiles)
        points = raw.reshape(len(tiles), -1, 6, 2) / self.size
        boxes = np.concatenate([points[:, :, 0] + self._centres, points[:, :, 1]], axis=2)
        return expit(logits[..., 0]), boxes, points[:, :, 2:4] + self._centres[:, None]
