"""MOTT, the multi-granularity temporal Transformer.

STE relates the keypoints within each frame. Then two branches run side by side: HTT attends over frames, each a whole
pose, and JTTT over keypoints, each a whole track. Their results are fused into the pose.
"""

from dataclasses import dataclass, replace
from math import prod
from typing import ClassVar

import torch
from torch import Tensor, nn
from torch.nn import functional

from mocap_app.keypoints import KEYPOINTS
from mocap_app.lift.fast_motion import FastMotion
from mocap_app.lift.inputs import FRAME_CHANNELS, POINT_CHANNELS
from mocap_app.lift.layers import Layer, PoseHead, embedding, feed_forward, without_3d

K = len(KEYPOINTS)


@dataclass(frozen=True)
class MottConfig:
    """The default sizes are the paper's. A part with no layers is left out, as in its ablations."""

    window: int = 81
    output: str = "centre"
    """`centre` is the paper's, one pose for a window. `sequence` gives every frame's in one pass."""
    strides: tuple[int, ...] = (3, 3, 3, 3)
    """How HTT narrows the window to its centre."""
    ste_layers: int = 2
    ste_width: int = 32
    ste_heads: int = 8
    htt_layers: int = 3
    jttt_layers: int = 3
    jttt_width: int = 256
    width: int = 256
    hidden: int = 512
    heads: int = 8
    reach: int = 0
    """See `Layer`. The paper has none."""
    fast_motion_width: int = 0
    """See `FastMotion`, which goes with the output `sequence`. The paper has none."""
    features: int = 32
    dropout: float = 0.1
    reads_3d: bool = True
    """Whether it reads the detector's own 3D as well as its keypoints. A weights file that does not say does."""


_SMALL = MottConfig(
    output="sequence",
    ste_layers=1,
    ste_width=16,
    ste_heads=1,
    htt_layers=5,
    jttt_layers=1,
    jttt_width=128,
    width=192,
    hidden=384,
    heads=4,
    reach=2,
    fast_motion_width=24,
    dropout=0.0,
    reads_3d=False,
)
"""As much as a CPU can train in hours."""
_LARGE_2D = replace(_SMALL, htt_layers=6, width=256, hidden=512)
_LARGE = replace(_LARGE_2D, reads_3d=True, fast_motion_width=0)
"""The shipped model."""


class _Strided(Layer):
    """A layer whose feed-forward part is a strided convolution over time."""

    def __init__(self, config: MottConfig, length: int, stride: int) -> None:
        super().__init__(config.width, config.hidden, config.heads, config.dropout)
        self.stride = stride
        self.positional_embedding = embedding(length, config.width)
        del self.feed_forward[-1]
        self.narrow = nn.Conv1d(config.hidden, config.width, 3, stride, padding=1)

    def forward(self, x: Tensor) -> Tensor:
        x = self.attend(x + self.positional_embedding)
        narrowed = self.dropout(self.narrow(self.feed_forward(x).transpose(-1, -2)))
        return (functional.max_pool1d(x.transpose(-1, -2), self.stride) + narrowed).transpose(-1, -2)


class _Holistic(nn.Module):
    def __init__(self, config: MottConfig) -> None:
        super().__init__()
        self.positional_embedding = embedding(config.window, config.width)
        sizes = config.width, config.hidden, config.heads, config.dropout, config.reach
        self.layers = nn.Sequential(*(Layer(*sizes) for _ in range(config.htt_layers)))

    def forward(self, x: Tensor) -> Tensor:
        return self.layers(x + self.positional_embedding)


class _JointTracing(nn.Module):
    _CHANNELS = 8
    """For each keypoint in each frame, when its track is projected back over the frames."""

    def __init__(self, config: MottConfig) -> None:
        super().__init__()
        width = config.jttt_width
        self.embed = nn.Linear(config.window * config.ste_width, width)
        self.positional_embedding = embedding(K, width)
        self.layers = nn.Sequential(
            *(Layer(width, 2 * width, config.heads, config.dropout) for _ in range(config.jttt_layers)),
            nn.LayerNorm(width),
        )
        self.unroll = nn.Linear(width, config.window * self._CHANNELS)
        self.merge = nn.Linear(K * self._CHANNELS, config.width)

    def forward(self, tokens: Tensor) -> tuple[Tensor, Tensor]:
        """From (B, T, K, C) to each keypoint's track (B, K, jttt_width) and a vector for each frame (B, T, width)."""
        tracks = self.layers(self.embed(tokens.transpose(1, 2).flatten(2)) + self.positional_embedding)
        frames = self.unroll(tracks).unflatten(-1, (-1, self._CHANNELS)).transpose(1, 2)  # (B, T, K, channels)
        return tracks, self.merge(frames.flatten(2))


class _Fusion(nn.Module):
    def __init__(self, config: MottConfig) -> None:
        super().__init__()
        self.mix = feed_forward(2 * config.width, config.hidden, config.width)
        self.head = PoseHead(config.width, config.features)

    def forward(self, holistic: Tensor, joint_wise: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        return self.head(holistic + self.mix(torch.cat([holistic, joint_wise], -1)))


class Mott(nn.Module):
    Config = MottConfig
    PRESETS: ClassVar = {
        "default": _LARGE,
        "large": _LARGE,
        "large-2d": _LARGE_2D,
        "small": _SMALL,
        "paper-27": MottConfig(27, strides=(3, 3, 3), reads_3d=False),
        "paper-81": MottConfig(81, strides=(3, 3, 3, 3), reads_3d=False),
        "paper-243": MottConfig(243, strides=(3, 3, 3, 3, 3), reads_3d=False),
        "paper-351": MottConfig(351, strides=(3, 9, 13), reads_3d=False),
    }

    def __init__(self, config: MottConfig) -> None:
        super().__init__()
        self.config, self.window, self.centre = config, config.window, config.output == "centre"
        if config.output not in ("centre", "sequence"):
            raise ValueError("output must be centre or sequence")
        if self.centre and prod(config.strides) != config.window:
            raise ValueError("the strides must multiply to the window")
        self.embed = nn.Linear(POINT_CHANNELS, config.ste_width)
        self.positional_embedding = embedding(K, config.ste_width)
        sizes = config.ste_width, 2 * config.ste_width, config.ste_heads, config.dropout
        self.ste = nn.Sequential(*(Layer(*sizes) for _ in range(config.ste_layers)))
        self.embed_pose = nn.Linear(K * config.ste_width, config.width)
        self.embed_frame = nn.Linear(FRAME_CHANNELS, config.width)
        self.htt = _Holistic(config) if config.htt_layers else nn.Identity()
        self.jttt = _JointTracing(config) if config.jttt_layers else None
        self.fusion = _Fusion(config)
        fast_width = 0 if self.centre else config.fast_motion_width
        self.fast_motion = FastMotion(fast_width) if fast_width else None
        if self.centre:
            lengths = [config.window // prod(config.strides[:i]) for i in range(len(config.strides))]
            self.strided = nn.Sequential(*(_Strided(config, *s) for s in zip(lengths, config.strides, strict=True)))
            self.gather = nn.Linear(K * config.jttt_width, config.width)
            self.centre_fusion = _Fusion(config)

    def forward(self, points: Tensor, frames: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """A Lifter's outputs. In training, a centre model puts the centre frame's after those of all frames."""
        points = points if self.config.reads_3d else without_3d(points)
        tokens = self.ste(self.embed(points.flatten(0, 1)) + self.positional_embedding)  # (B * T, K, C)
        tokens = tokens.unflatten(0, (-1, self.window))
        holistic = self.htt((self.embed_pose(tokens.flatten(2)) + self.embed_frame(frames)).float())  # (B, T, width)
        tracks, joint_wise = self.jttt(tokens) if self.jttt else (None, torch.zeros_like(holistic))
        if not self.centre:
            joints, body, features = self.fusion(holistic, joint_wise)
            if self.fast_motion:
                with torch.autocast(points.device.type, enabled=False):  # bf16 cannot tell millimetres apart.
                    joints = self.fast_motion(points, frames, joints, body)
            return joints, body, features
        gathered = joint_wise[:, :1] if tracks is None else self.gather(tracks.flatten(1))[:, None]
        outputs = self.centre_fusion(self.strided(holistic), gathered)
        if not self.training:
            return outputs
        joints, body, features = (
            torch.cat(pair, 1) for pair in zip(self.fusion(holistic, joint_wise), outputs, strict=True)
        )
        return joints, body, features
