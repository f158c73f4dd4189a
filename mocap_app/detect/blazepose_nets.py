"""BlazePose's two networks as torch modules. Numbers name tensors in Google's files."""

from collections.abc import Sequence
from pathlib import Path

from torch import Tensor, nn

from mocap_app.detect.tflite_graph import TfliteGraph

IMAGE = 0
CODE = 335
HEATMAP = 298
PYRAMID = (279, 277, 275, 269)
"""The feature maps at strides 4, 8, 16 and 32."""


class Trunk(nn.Module):
    """From crops (B, 256, 256, 3) of RGB bytes to the wanted tensors of the landmark network."""

    def __init__(self, path: Path, outputs: Sequence[int]) -> None:
        super().__init__()
        self.network = TfliteGraph(path, IMAGE, outputs)

    def forward(self, crops: Tensor) -> tuple[Tensor, ...]:
        return self.network(crops.permute(0, 3, 1, 2).float() / 255)


def heads(path: Path) -> nn.Module:
    """From `CODE` to landmarks (B, 39 * 5), metric landmarks (B, 39 * 3) and presence (B, 1)."""
    return TfliteGraph(path, CODE, (337, 339, 342))


class Faces(nn.Module):
    """From tiles (B, 224, 224, 3) of RGB bytes to each anchor's box and points (B, 2254, 12) and logit (B, 2254, 1)."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        self.network = TfliteGraph(path, IMAGE, (441, 429))

    def forward(self, tiles: Tensor) -> tuple[Tensor, ...]:
        return self.network(tiles.permute(0, 3, 1, 2).float() / 127.5 - 1)
