"""The simplest lifter: a Transformer over frames. It is the baseline of APP's paper, and an example of a host."""

from dataclasses import dataclass
from typing import ClassVar

import torch
from torch import Tensor, nn

from mocap_app.keypoints import KEYPOINTS
from mocap_app.lift.inputs import FRAME_CHANNELS, POINT_CHANNELS
from mocap_app.lift.layers import Layer, PoseHead, embedding, without_3d


@dataclass(frozen=True)
class TransformerConfig:
    window: int = 81
    layers: int = 4
    width: int = 256
    heads: int = 4
    features: int = 32
    dropout: float = 0.0
    reads_3d: bool = True
    """As in `MottConfig`."""


class Transformer(nn.Module):
    Config = TransformerConfig
    PRESETS: ClassVar = {"default": TransformerConfig(reads_3d=False)}
    centre = False

    def __init__(self, config: TransformerConfig) -> None:
        super().__init__()
        self.config, self.window = config, config.window
        self.embed = nn.Linear(len(KEYPOINTS) * POINT_CHANNELS + FRAME_CHANNELS, config.width)
        self.positional_embedding = embedding(config.window, config.width)
        sizes = config.width, 2 * config.width, config.heads, config.dropout
        self.layers = nn.Sequential(*(Layer(*sizes) for _ in range(config.layers)))
        self.head = PoseHead(config.width, config.features)

    def forward(self, points: Tensor, frames: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        points = points if self.config.reads_3d else without_3d(points)
        return self.head(
            self.layers(self.embed(torch.cat([points.flatten(2), frames], -1)) + self.positional_embedding)
        )
