"""A weights file as a Lifter."""

from pathlib import Path

import numpy as np

from mocap_app import runtime
from mocap_app.errors import MocapError
from mocap_app.keypoints import KEYPOINTS
from mocap_app.lift import architectures, weights
from mocap_app.lift.inputs import FRAME_CHANNELS, POINT_CHANNELS

LONGEST_WINDOW = 2048


def load_network(path: Path, example: list[runtime.Array], device: str, name: str) -> runtime.Network:
    code = architectures.code(weights.describe(path)["architecture"])
    return runtime.load(lambda: weights.load(path), example, device, name=name, sources=[path, *code])


def known_keypoints(path: Path) -> list[int] | None:
    """The only ones that a lifter may be shown, if it was trained on a data set that has no others."""
    names = weights.describe(path).get("keypoints", [])
    if not isinstance(names, list) or not all(name in KEYPOINTS for name in names):
        raise MocapError(f"{path}: its keypoints must be a list of the app's")
    return [KEYPOINTS.index(name) for name in names] or None


class NetworkLifter:
    def __init__(self, path: Path, device: str) -> None:
        config = weights.describe(path)["config"]
        if not isinstance(config.get("window"), int) or not 1 < config["window"] <= LONGEST_WINDOW:
            raise MocapError(f"{path}: its window must be from 2 to {LONGEST_WINDOW} frames")
        self.keypoints = known_keypoints(path)
        self.path = path
        self.window: int = config["window"]
        self.centre = config.get("output") == "centre"
        shapes = (1, self.window, len(KEYPOINTS), POINT_CHANNELS), (1, self.window, FRAME_CHANNELS)
        self._network = load_network(path, [np.zeros(shape, np.float32) for shape in shapes], device, "lifter")
        self.tensor_device = self._network.tensor_device

    def __call__(self, points: np.ndarray, frames: np.ndarray) -> list[np.ndarray]:
        return self._network(points, frames)
