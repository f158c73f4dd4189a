"""What the app asks of a refiner: a network that corrects a lifter's poses from the detector's feature maps."""

from pathlib import Path
from typing import Protocol

import numpy as np

from mocap_app.refine.inputs import RefinerInputs
from mocap_app.runtime import Array


class Refiner(Protocol):
    path: Path
    """Its weights."""
    digest: str
    """Tells it from any other, so that stored corrections are used only with the refiner that made them."""
    detector: str
    """The name of the detector whose feature maps it reads."""
    run: int
    """S, the frames that share one image."""

    def __call__(self, given: RefinerInputs, maps: list[Array]) -> np.ndarray:
        """(N, S, J, 3) what to add to the lifter's positions, in the camera's axes."""
