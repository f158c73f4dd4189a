"""A weights file as a Lifter."""

from functools import lru_cache
from pathlib import Path

import numpy as np

from mocap_app import runtime
from mocap_app.errors import MocapError
from mocap_app.files import RESOURCES
from mocap_app.keypoints import KEYPOINTS
from mocap_app.lift import architectures, weights
from mocap_app.lift.app_inputs import AppInputs
from mocap_app.lift.inputs import FRAME_CHANNELS, POINT_CHANNELS
from mocap_app.lift.protocol import Lifter

MOTT = RESOURCES / "mott.safetensors"
APP = RESOURCES / "app.safetensors"
LONGEST_WINDOW = 2048


def _network(path: Path, example: list[runtime.Array], device: str, name: str) -> runtime.Network:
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
        self._network = _network(path, [np.zeros(shape, np.float32) for shape in shapes], device, "lifter")
        self.tensor_device = self._network.tensor_device

    def __call__(self, points: np.ndarray, frames: np.ndarray) -> list[np.ndarray]:
        return self._network(points, frames)


class WithApp:
    """APP on its host. As a Lifter it is the host alone, since APP comes after it and needs the video."""

    def __init__(self, path: Path, device: str) -> None:
        card = weights.describe(path)
        self.path, self._device = path, device
        self.identity = weights.digest(path)
        self.detector = str(card.get("detector"))
        self.run: int = card["config"].get("run", 1)
        host = weights.host_of(path)
        if not host.is_file() or weights.digest(host) != card.get("host_sha256"):
            raise MocapError(f"{path}: needs the lifter that it was trained on, {host.name}, beside it")
        self.host = from_file(host, device)
        self.window, self.centre = self.host.window, self.host.centre
        self._network: runtime.Network | None = None

    def __call__(self, points: np.ndarray, frames: np.ndarray) -> list[np.ndarray]:
        return self.host(points, frames)

    def shifts(self, given: AppInputs, maps: list[runtime.Array]) -> np.ndarray:
        """(N, S, J, 3) what to add to the host's positions, in the camera's axes."""
        arrays = [given.joints, given.pose, given.host, *maps]
        # It cannot be compiled until the first maps show their sizes.
        self._network = self._network or _network(self.path, [array[:1] for array in arrays], self._device, "app")
        return given.to_camera(self._network(*arrays)[0])


def mott(device: str) -> Lifter:
    return from_file(MOTT, device)


def app(device: str) -> Lifter:
    return from_file(APP, device)


def from_file(path: Path, device: str) -> Lifter:
    kind = WithApp if weights.describe(path)["architecture"] == "app" else NetworkLifter
    return _loaded(kind, path.resolve(), path.stat().st_mtime_ns, device)


@lru_cache(maxsize=4)
def _loaded(kind: type[WithApp | NetworkLifter], path: Path, changed: int, device: str) -> Lifter:
    return kind(path, device)
