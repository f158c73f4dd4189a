"""The pieces that the lifters and APP share."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from mocap_app.lift.inputs import DEPTH, HAS_3D, METRIC, POINT_CHANNELS
from mocap_app.lift.protocol import BODY_CHANNELS, JOINT_CHANNELS
from mocap_app.skeleton import JOINTS


class Attention(nn.Module):
    """Multi-head attention. Fused on a GPU, unless `recording` wants its maps; on a CPU the plain form is faster."""

    def __init__(self, width: int, heads: int, context_width: int | None = None) -> None:
        super().__init__()
        self.heads, self.scale = heads, (width // heads) ** -0.5
        self.query = nn.Linear(width, width)
        self.key_value = nn.Linear(context_width or width, 2 * width)
        self.out = nn.Linear(width, width)
        self.maps: list[Tensor] | None = None

    def forward(self, x: Tensor, context: Tensor) -> Tensor:
        parts = self.query(x), *self.key_value(context).chunk(2, -1)
        query, key, value = (part.unflatten(-1, (self.heads, -1)).transpose(1, 2) for part in parts)  # (B, H, N, C)
        if self.maps is None and x.device.type != "cpu":
            # The keys' mean does not affect the softmax, but in 16 bits it gets a gradient and grows without bound.
            mixed = functional.scaled_dot_product_attention(query, key - key.mean(-2, keepdim=True), value)
        else:
            weights = (query * self.scale @ key.transpose(-1, -2)).softmax(-1)
            mixed = weights @ value
            if self.maps is not None:
                self.maps.append(weights)
        return self.out(mixed.transpose(1, 2).flatten(2))


@contextmanager
def recording(model: nn.Module) -> Iterator[dict[str, list[Tensor]]]:
    """Collect the maps (B, heads, queries, keys) of every attention in a model, by its name, while the block runs."""
    layers = {name: layer for name, layer in model.named_modules() if isinstance(layer, Attention)}
    maps: dict[str, list[Tensor]] = {name: [] for name in layers}
    try:
        for name, layer in layers.items():
            layer.maps = maps[name]
        yield maps
    finally:
        for layer in layers.values():
            layer.maps = None


def feed_forward(width: int, hidden: int, out: int | None = None) -> nn.Sequential:
    return nn.Sequential(nn.LayerNorm(width), nn.Linear(width, hidden), nn.GELU(), nn.Linear(hidden, out or width))


class Layer(nn.Module):
    """A pre-norm Transformer layer over (B, N, width).

    With `reach`, a residual depthwise convolution over that many neighbours on each side comes first. Attention alone
    needs far more training to learn that frames which are close in time are alike.
    """

    def __init__(self, width: int, hidden: int, heads: int, dropout: float, reach: int = 0) -> None:
        super().__init__()
        self.near = nn.Parameter(torch.zeros(2 * reach + 1, 1, 1, width)) if reach else None
        self.norm = nn.LayerNorm(width)
        self.attention = Attention(width, heads)
        self.feed_forward = feed_forward(width, hidden)
        self.dropout = nn.Dropout(dropout)

    def attend(self, x: Tensor) -> Tensor:
        if self.near is not None:
            reach, length = len(self.near) // 2, x.shape[1]
            padded = torch.cat([x[:, :1]] * reach + [x] + [x[:, -1:]] * reach, 1)
            x = sum((padded[:, i : i + length] * self.near[i] for i in range(2 * reach + 1)), x)
        normed = self.norm(x)
        return x + self.dropout(self.attention(normed, normed))

    def forward(self, x: Tensor) -> Tensor:
        x = self.attend(x)
        return x + self.dropout(self.feed_forward(x))


def embedding(*shape: int) -> nn.Parameter:
    return nn.Parameter(0.02 * torch.randn(shape))


def without_3d(points: Tensor) -> Tensor:
    """Points (..., POINT_CHANNELS) as a detector gives them that has no 3D of its own."""
    kept = np.ones(POINT_CHANNELS)
    kept[DEPTH] = kept[METRIC] = kept[HAS_3D] = 0
    return points * points.new_tensor(kept.tolist())


class PoseHead(nn.Module):
    """From a vector for each frame (B, T, width) to a Lifter's three outputs, through features for each joint."""

    def __init__(self, width: int, features: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.features = nn.Linear(width, len(JOINTS) * features)
        self.joints = embedding(len(JOINTS), features, JOINT_CHANNELS)
        self.body = nn.Linear(width, BODY_CHANNELS)

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        x = self.norm(x)
        features = self.features(x).unflatten(-1, (len(JOINTS), -1))  # (B, T, J, d)
        with torch.autocast(x.device.type, enabled=False):  # bf16 does not resolve millimetres.
            features = features.float()
            return torch.einsum("btjd,jdc->btjc", features, self.joints), self.body(x.float()) / 2, features
