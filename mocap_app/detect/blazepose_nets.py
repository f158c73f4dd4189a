"""BlazePose's two networks as torch modules. Numbers name tensors in Google's files."""

from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor, nn

from mocap_app.detect.tflite_graph import TfliteGraph

IMAGE = 0
CODE = 316
"""Where the heads begin. The layers after it add small steps to large sums, which 16 bits would spoil by 5 cm."""
HEATMAP = 298
PYRAMID = (279, 277, 275, 269)
"""The feature maps at strides 4, 8, 16 and 32."""

_SIDE, _CELLS, _POINTS = 256, 64, 39
_LANDMARKS = (0, 2, 5, 7, 8, 11, 12, 13, 14, 15, 16, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32, 19, 20, 17, 18)
"""BlazePose's landmark for each of `keypoints.KEYPOINTS`."""
_ANCHORS = slice(33, 35)
_REACH = 3
"""How many heatmap cells on each side of a landmark may move it."""


class _Graph(TfliteGraph):
    """Reads images (B, H, W, 3) of RGB bytes, as numbers from `black` to 1."""

    def __init__(self, path: Path, outputs: Sequence[int], black: float) -> None:
        super().__init__(path, IMAGE, outputs)
        self.black = black

    def forward(self, x: Tensor) -> tuple[Tensor, ...]:
        images = x.to(next(self.parameters()).dtype) / (255 / (1 - self.black)) + self.black
        return super().forward(images.permute(0, 3, 1, 2))


class Trunk(nn.Module):
    """From crops (B, 256, 256, 3) to the wanted tensors of the landmark network."""

    def __init__(self, path: Path, outputs: Sequence[int]) -> None:
        super().__init__()
        self.network = _Graph(path, outputs, black=0)

    def forward(self, crops: Tensor) -> tuple[Tensor, ...]:
        return self.network(crops)


class Pyramid(Trunk):
    """The feature maps as (B, H, W, C), which is how a CPU has them: reordering takes half as long as making them."""

    def __init__(self, path: Path) -> None:
        super().__init__(path, PYRAMID)

    def forward(self, crops: Tensor) -> tuple[Tensor, ...]:
        return tuple(level.permute(0, 2, 3, 1) for level in self.network(crops))


class Landmarks(Trunk):
    """From crops to the fields of `Detections`, so that nothing larger has to leave the device."""

    def __init__(self, path: Path) -> None:
        super().__init__(path, (CODE, HEATMAP))
        self.exact = Heads(path)

    def forward(self, crops: Tensor) -> tuple[Tensor, ...]:
        code, heatmaps = self.network(crops)
        return self.exact(code, heatmaps.permute(0, 2, 3, 1).flatten(1))


class Heads(nn.Module):
    chosen: Tensor
    reach: Tensor

    def __init__(self, path: Path) -> None:
        super().__init__()
        self.network = TfliteGraph(path, CODE, (337, 339, 342))
        self.register_buffer("chosen", torch.tensor(_LANDMARKS))
        self.register_buffer("reach", torch.arange(-_REACH, _REACH + 1.0))

    def forward(self, code: Tensor, heatmaps: Tensor) -> tuple[Tensor, ...]:
        landmarks, metric, presence = self.network(code)
        landmarks = landmarks.view(-1, _POINTS, 5)  # x, y, z in pixels; logits of being unhidden and in the crop
        body = landmarks[:, self.chosen]
        keypoints, peak = self._refine(body[..., :2] / _SIDE, heatmaps)
        confidence = body[..., 3].sigmoid() * (1 + peak) / 2
        hints = torch.cat([body[..., 2:3] / _SIDE, metric.view(-1, _POINTS, 3)[:, self.chosen]], 2)
        return keypoints, confidence, hints, presence[:, 0], landmarks[:, _ANCHORS, :2] / _SIDE

    def _refine(self, points: Tensor, heatmaps: Tensor) -> tuple[Tensor, Tensor]:
        """Move points (B, K, 2) to the centre of the heat around them, as far as there is heat. Also give its peak."""
        cells = (points * _CELLS).floor()[..., None] + self.reach  # (B, K, 2, 7)
        held = cells.clamp(0, _CELLS - 1)
        inside = (held == cells).float()
        places = (held[:, :, 1, :, None] * _CELLS + held[:, :, 0, None, :]) * _POINTS + self.chosen[:, None, None]
        heat = heatmaps.gather(1, places.flatten(1).long()).view_as(places).sigmoid()  # (B, K, 7, 7)
        heat = heat * inside[:, :, 1, :, None] * inside[:, :, 0, None, :]
        profiles = torch.stack([heat.sum(2), heat.sum(3)], 2) + 1e-9
        centres = (profiles * cells).sum(-1) / profiles.sum(-1) / _CELLS
        peak = heat.amax((2, 3))
        # A ramp where MediaPipe has a threshold at 0.5, across which points would jump.
        trust = ((peak - 0.3) / 0.4).clamp(0, 1)[..., None]
        return points + trust * (centres - points), peak


class Faces(nn.Module):
    """From tiles (B, 224, 224, 3) to each anchor's box and points (B, 2254, 12) and logit (B, 2254, 1)."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        self.network = _Graph(path, (441, 429), black=-1)

    def forward(self, tiles: Tensor) -> tuple[Tensor, ...]:
        return self.network(tiles)
