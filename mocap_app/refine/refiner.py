"""A weights file of APP as a Refiner."""

from pathlib import Path

import numpy as np

from mocap_app import runtime
from mocap_app.errors import MocapError
from mocap_app.lift import weights
from mocap_app.lift.lifter import load_network
from mocap_app.refine.inputs import RefinerInputs
from mocap_app.system.files import digest


class NetworkRefiner:
    def __init__(self, path: Path, device: str) -> None:
        card = weights.describe(path)
        self.path, self.digest, self._device = path, digest(path), device
        self.detector = str(card.get("detector"))
        self.run: int = card["config"].get("run", 1)
        self.host = weights.host_of(path)
        if not self.host.is_file() or digest(self.host) != card.get("host_sha256"):
            raise MocapError(f"{path}: needs the lifter that it was trained on, {self.host.name}, beside it")
        self._network: runtime.Network | None = None

    def __call__(self, given: RefinerInputs, maps: list[runtime.Array]) -> np.ndarray:
        arrays = [given.joints, given.pose, given.host, *maps]
        # It cannot be compiled until the first maps show their sizes.
        self._network = self._network or load_network(self.path, [each[:1] for each in arrays], self._device, "app")
        return given.to_camera(self._network(*arrays)[0])
