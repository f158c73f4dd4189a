"""MixSTE, the mixed spatio-temporal encoder (Zhang et al., CVPR 2022).

Every keypoint of every frame is a token. Blocks that attend within a frame alternate with blocks that attend along one
keypoint's track, and all of the window's frames are predicted at once.
"""

from dataclasses import dataclass
from typing import ClassVar

import torch
from torch import Tensor, nn

from mocap_app.keypoints import KEYPOINTS, TO_JOINTS
from mocap_app.lift.inputs import FRAME_CHANNELS, POINT_CHANNELS
from mocap_app.lift.layers import Layer, embedding
from mocap_app.lift.protocol import BODY_CHANNELS, JOINT_CHANNELS
from mocap_app.skeleton import JOINTS

K, J = len(KEYPOINTS), len(JOINTS)


@dataclass(frozen=True)
class MixSteConfig:
    """The defaults are the paper's."""

    window: int = 243
    depth: int = 8
    """How many pairs of a spatial and a temporal block."""
    width: int = 512
    heads: int = 8
    reach: int = 0
    """Of the temporal blocks; see `Layer`. The paper has none."""
    features: int = 32
    dropout: float = 0.1


class _Head(nn.Module):
    """The paper's regresses each token's own joint. Here keypoints are not joints, so they are first blended."""

    def __init__(self, config: MixSteConfig) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(config.width)
        self.blend = nn.Parameter(torch.tensor(TO_JOINTS))
        self.features = nn.Linear(config.width, config.features)
        self.joints = embedding(J, config.features, JOINT_CHANNELS)
        self.body = nn.Linear(J * config.features, BODY_CHANNELS)

    def forward(self, tokens: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        with torch.autocast(tokens.device.type, enabled=False):  # bf16 does not resolve millimetres.
            features = self.features(self.blend @ self.norm(tokens.float()))  # (B, T, J, d)
            return torch.einsum("btjd,jdc->btjc", features, self.joints), self.body(features.flatten(2)) / 2, features


class MixSte(nn.Module):
    Config = MixSteConfig
    PRESETS: ClassVar = {
        "default": MixSteConfig(window=81, depth=2, width=32, heads=1, reach=1, dropout=0.0),
        "paper": MixSteConfig(),
    }
    centre = False

    def __init__(self, config: MixSteConfig) -> None:
        super().__init__()
        self.config, self.window, width = config, config.window, config.width
        self.embed_point, self.embed_frame = nn.Linear(POINT_CHANNELS, width), nn.Linear(FRAME_CHANNELS, width)
        self.positional_embedding, self.temporal_embedding = embedding(K, width), embedding(config.window, width)
        sizes = width, 2 * width, config.heads, config.dropout
        self.spatial = nn.ModuleList(Layer(*sizes) for _ in range(config.depth))
        self.temporal = nn.ModuleList(Layer(*sizes, config.reach) for _ in range(config.depth))
        self.head = _Head(config)

    def forward(self, points: Tensor, frames: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        # (B, T, K, C)
        tokens = self.embed_point(points) + self.embed_frame(frames)[:, :, None] + self.positional_embedding
        for index, (spatial, temporal) in enumerate(zip(self.spatial, self.temporal, strict=True)):
            tracks = spatial(tokens.flatten(0, 1)).view_as(tokens).transpose(1, 2).flatten(0, 1)  # (B * K, T, C)
            tracks = temporal(tracks if index else tracks + self.temporal_embedding)
            tokens = tracks.unflatten(0, (-1, K)).transpose(1, 2)
        return self.head(tokens)
