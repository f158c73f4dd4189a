"""Google's BlazePose: the default detector, and the network that finds people to start it on."""

from functools import lru_cache
from pathlib import Path
from pkgutil import resolve_name

import numpy as np

from mocap_app import runtime
from mocap_app.detect import maps, weights
from mocap_app.detect.protocol import Detections
from mocap_app.progress import Progress, silent


@lru_cache(maxsize=4)
def _load(name: str, path: Path, size: int, device: str) -> runtime.Network:
    """One of `blazepose_nets`, which imports torch and so is imported only if the network is not in the cache."""
    return runtime.load(
        lambda: resolve_name(f"mocap_app.detect.blazepose_nets:{name}")(path),
        [np.zeros((1, size, size, 3), np.uint8)],
        device,
        name=name.lower(),
        sources=[path, *(Path(__file__).with_name(file) for file in ("blazepose_nets.py", "tflite_graph.py"))],
        rough=True,
    )


class BlazePose:
    size = 256
    concurrent = True

    def __init__(self, device: str = "auto", progress: Progress = silent) -> None:
        self._network = _load("Landmarks", weights.weights_file(weights.LANDMARKS, progress), self.size, device)

    def detect(self, crops: np.ndarray) -> Detections:
        keypoints, confidence, hints, presence, anchors, *pyramid = self._network(crops)
        return Detections(keypoints, confidence, hints, presence, anchors, pyramid)

    def features(self, crops: np.ndarray) -> list[np.ndarray]:
        return maps.unpack(self.detect(crops).maps)


class FaceFinder:
    """Finds people by their faces, so it misses those who are small in the tile, blurred or turned away."""

    size = 224

    def __init__(self, device: str = "auto", progress: Progress = silent) -> None:
        self._network = _load("Faces", weights.weights_file(weights.FACES, progress), self.size, device)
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
        return (1 + np.tanh(logits[..., 0] / 2)) / 2, boxes, points[:, :, 2:4] + self._centres[:, None]
