"""BlazePose's two networks as torch modules. Numbers name tensors in Google's files."""

from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor, nn

from mocap_app.detect.tflite_graph import TfliteGraph

IMAGE = 0
CODE = 300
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


class ImageGraph(TfliteGraph):
    """Reads images (B, H, W, 3) of RGB bytes, as numbers from `black` to 1."""

    def __init__(self, path: Path, outputs: Sequence[int], black: float) -> None:
        super().__init__(path, IMAGE, outputs)
        self.black = black

    def forward(self, x: Tensor) -> tuple[Tensor, ...]:
        images = x.to(next(self.parameters()).dtype) / (255 / (1 - self.black)) + self.black
        return super().forward(images.permute(0, 3, 1, 2))


class Landmarks(nn.Module):
    """From crops (B, 256, 256, 3) to the fields of `Detections`, with the levels of `maps` one after another."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        self.trunk = ImageGraph(path, (CODE, HEATMAP, *PYRAMID), black=0)
        self.exact = Heads(path)

    def forward(self, crops: Tensor) -> tuple[Tensor, ...]:
        # A CPU keeps channels last and in bf16. Anything else would add up to half to the network's time.
        code, *maps = self.trunk(crops)
        heatmaps, *pyramid = (level.permute(0, 2, 3, 1) for level in maps)
        return *self.exact(code, heatmaps.flatten(1)), *(level.bfloat16() for level in pyramid)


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
        detector_3d = torch.cat([body[..., 2:3] / _SIDE, metric.view(-1, _POINTS, 3)[:, self.chosen]], 2)
        return keypoints, confidence, detector_3d, presence[:, 0], landmarks[:, _ANCHORS, :2] / _SIDE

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
        self.network = ImageGraph(path, (441, 429), black=-1)

    def forward(self, tiles: Tensor) -> tuple[Tensor, ...]:
        return self.network(tiles)
