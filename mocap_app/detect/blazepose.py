"""Google's BlazePose: the default detector, and the network that finds people to start it on."""

import hashlib
from functools import cached_property, lru_cache
from pathlib import Path
from pkgutil import resolve_name

import cv2
import numpy as np

from mocap_app import runtime
from mocap_app.detect import feature_maps, weights
from mocap_app.detect.protocol import Detections, Proposals, Thresholds
from mocap_app.progress import Progress, silent
from mocap_app.runtime import Array

_NETWORK_CODE = [Path(__file__).with_name(file) for file in ("blazepose_nets.py", "tflite_graph.py")]
_MIN_FACE_SCORE, _MAX_FACE_IOU, _MAX_FACES = 0.3, 0.3, 8


def _example_image(size: int) -> np.ndarray:
    """A batch of one image that is about as varied as footage."""
    rng = np.random.default_rng(0)
    layers = (rng.normal(0, 36, (n, n, 1)) + rng.normal(0, 14, (n, n, 3)) for n in (2, 4, 8, 16))
    image = sum((layer.repeat(size // len(layer), 0).repeat(size // len(layer), 1) for layer in layers), np.array(110))
    return image.clip(0, 255).astype(np.uint8)[None]


@lru_cache(maxsize=4)
def _load(name: str, path: Path, size: int, device: str) -> runtime.Network:
    """One of `blazepose_nets`, which imports torch and so is imported only if the network is not in the cache."""
    return runtime.load(
        lambda: resolve_name(f"mocap_app.detect.blazepose_nets:{name}")(path),
        [_example_image(size)],
        device,
        name=name.lower(),
        sources=[path, *_NETWORK_CODE],
        half_precision=True,
    )


class BlazePose:
    size = 256
    concurrent = True
    thresholds = Thresholds()

    def __init__(self, device: str = "auto", progress: Progress = silent) -> None:
        self._network = _load("Landmarks", weights.weights_file(weights.LANDMARKS, progress), self.size, device)
        self.tensor_device = self._network.tensor_device

    @cached_property
    def digest(self) -> bytes | None:
        """Of the weights and the code, so the same on every device. It does not hold for a plugin's subclass."""
        if type(self) is not BlazePose:
            return None
        code = [*_NETWORK_CODE, Path(__file__), *sorted(Path(runtime.__file__).parent.glob("*.py"))]
        landmarks = weights.SHA256[weights.LANDMARKS].encode()
        return hashlib.sha256(landmarks + b"".join(file.read_bytes() for file in code)).digest()

    def detect(self, crops: Array) -> Detections:
        keypoints, confidence, detector_3d, presence, anchors, *pyramid = self._network(crops)
        return Detections(keypoints, confidence, detector_3d, presence, anchors, pyramid)

    def features(self, crops: Array) -> list[Array]:
        packed = self.detect(crops).maps
        return feature_maps.unpack(map(runtime.to_host, packed) if isinstance(crops, np.ndarray) else packed)


class FaceFinder:
    """Finds people by their faces, so it misses those who are small in the tile, blurred or turned away."""

    size = 224

    def __init__(self, device: str = "auto", progress: Progress = silent) -> None:
        self._network = _load("Faces", weights.weights_file(weights.FACES, progress), self.size, device)
        self.tensor_device = self._network.tensor_device
        self._centres = np.concatenate(
            [
                np.repeat((np.mgrid[:side, :side].T.reshape(-1, 2) + 0.5) / side, count, axis=0)
                for side, count in ((28, 2), (14, 2), (7, 6))
            ]
        )

    def find(self, tiles: Array) -> list[Proposals]:
        found = []
        for scores, boxes, anchors in zip(*self.candidates(tiles), strict=True):
            likely = np.flatnonzero(scores > _MIN_FACE_SCORE)
            corners = np.column_stack([boxes[likely, :2] - boxes[likely, 2:] / 2, boxes[likely, 2:]])
            kept = likely[[*cv2.dnn.NMSBoxes(corners.tolist(), scores[likely].tolist(), 0, _MAX_FACE_IOU)[:_MAX_FACES]]]
            found.append(Proposals(scores[kept], anchors[kept]))
        return found

    def candidates(self, tiles: Array) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Every candidate in tiles (B, size, size, 3), overlapping ones included, in the tile's units.

        Gives scores (B, A), face boxes (B, A, 4) as centre and size, and anchors (B, A, 2, 2) as in `Detections`.
        """
        raw, logits = self._network(tiles)
        points = raw.reshape(len(tiles), -1, 6, 2) / self.size
        boxes = np.concatenate([points[:, :, 0] + self._centres, points[:, :, 1]], axis=2)
        return (1 + np.tanh(logits[..., 0] / 2)) / 2, boxes, points[:, :, 2:4] + self._centres[:, None]
