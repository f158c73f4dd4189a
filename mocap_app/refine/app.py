"""APP, Adaptive Pose Pooling: refines a lifter's poses with the detector's feature maps.

Each layer chooses points around every joint (PAOG), reads the maps there (PAS), pools them into one vector a joint, and
lets that attend to the features of a frozen lifter, its host. N counts images, and S the frames that share one.
"""

from dataclasses import dataclass
from typing import ClassVar

import torch
from torch import Tensor, nn
from torch.nn import functional

from mocap_app.lift.layers import Attention, embedding, feed_forward
from mocap_app.skeleton import JOINTS

J = len(JOINTS)
POSE_CHANNELS = 7
"""The correcting head's input for each joint: the host's position and expected error, the point, its confidence."""
_OFFSET_SCALE = 0.1
"""Scales the offsets, and so their learning rate. At 1 a layer's points leave the crop and get no more gradient."""


@dataclass(frozen=True)
class AppConfig:
    """The defaults are the paper's, but for `spacing`."""

    layers: int = 6
    heads: int = 8
    kernel: int = 3
    alpha: float = 0.9
    """How much of the sampled features each layer keeps from the one before."""
    width: int = 128
    drop_path: float = 0.2
    spacing: float = 0.04
    """Between the points of the start grid, as a share of the crop: about 9 cm on a standing person."""
    head: str = "paper"
    """`paper` gives the pose itself. `correction` gives what to add to the host's, starting from zero."""
    run: int = 9
    """S. With 1, APP runs on the frames whose image is read, and its corrections are interpolated between them."""
    channels: tuple[int, ...] = (48, 48, 48, 144)
    host_features: int = 32

    # The paper's ablations.
    cross_attention: bool = True
    """Off: the host's features are added, not attended to."""
    weights: bool = True
    """Off: offsets are not gated by the joint's hidden features."""
    pose_aware: bool = True
    """Off: offsets start from the middle of the crop, not from the joints."""
    convolution: bool = True
    """Off: the points of a joint are averaged."""
    blank: bool = False
    """On: the maps are taken as empty. This is the control that shows what the pixels add."""


def sample(level: Tensor, points: Tensor) -> Tensor:
    """Read a map (N, C, H, W) at points (N, ..., 2) in the crop's units, with zero padding.

    On a CPU, a weighted sum of four rows of a table is several times faster than `grid_sample`.
    """
    count, channels, height, width = level.shape
    if level.device.type != "cpu":
        read = functional.grid_sample(level, 2 * points.flatten(1, -2)[:, None] - 1, align_corners=False)
        return read[:, :, 0].mT.reshape(*points.shape[:-1], channels)
    cells = points.flatten(1, -2) * points.new_tensor([width, height]) - 0.5  # (N, P, 2)
    corners = cells.detach().floor()[:, :, None] + points.new_tensor([[0, 0], [1, 0], [0, 1], [1, 1]])  # (N, P, 4, 2)
    (x, y), (near_x, near_y) = corners.unbind(-1), (1 - (cells[:, :, None] - corners).abs()).unbind(-1)
    weights = near_x * near_y * ((x >= 0) & (x < width) & (y >= 0) & (y < height))
    rows = (y.clamp(0, height - 1) * width + x.clamp(0, width - 1)).long()
    rows = rows + height * width * torch.arange(count, device=level.device)[:, None, None]
    table = level.permute(0, 2, 3, 1).reshape(-1, channels)
    read = functional.embedding_bag(rows.view(-1, 4), table, mode="sum", per_sample_weights=weights.view(-1, 4))
    return read.view(*points.shape[:-1], channels)


class _Sampling(nn.Module):
    """PAS. Projecting what was sampled equals the paper's sampling of projected maps, and is far cheaper."""

    def __init__(self, config: AppConfig) -> None:
        super().__init__()
        self.blank = config.blank
        self.project = nn.Linear(sum(config.channels), config.width)

    def forward(self, maps: list[Tensor], points: Tensor, mean: Tensor, spread: Tensor) -> Tensor:
        if self.blank:
            return self.project.bias.expand(*points.shape[:-1], -1)
        weight = self.project.weight / spread
        with torch.autocast(points.device.type, enabled=False):
            read = torch.cat([sample(level, points) for level in maps], -1)
        return functional.linear(read, weight, self.project.bias - (weight * mean).sum(1))


class _Layer(nn.Module):
    def __init__(self, config: AppConfig, drop_path: float) -> None:
        super().__init__()
        self.config, self.drop_path = config, drop_path
        width = config.width
        self.norm_sampled, self.norm_gate, self.norm_query = (nn.LayerNorm(width) for _ in range(3))
        self.offsets = nn.Linear(width, 2)
        self.gate = nn.Linear(width, 2)
        self.sampling = _Sampling(config)
        self.pool = nn.Linear(config.kernel**2 * width, width) if config.convolution else None
        self.attention = Attention(width, config.heads) if config.cross_attention else None
        self.feed_forward = feed_forward(width, 4 * width)
        nn.init.normal_(self.offsets.weight, std=0.01 / _OFFSET_SCALE)
        nn.init.zeros_(self.offsets.bias)

    def choose(self, sampled: Tensor, hidden: Tensor, start: Tensor) -> Tensor:
        """PAOG: points (N, S, J, k², 2). Every layer's offsets are from the start grid."""
        offsets = (_OFFSET_SCALE * self.offsets(self.norm_sampled(sampled)).float()).tanh()
        gate = self.gate(self.norm_gate(hidden)).float().softmax(-1)[..., None, :] if self.config.weights else 0.5
        return start + offsets * gate / 2

    def forward(self, sampled: Tensor, resampled: Tensor, hidden: Tensor, host: Tensor) -> tuple[Tensor, Tensor]:
        sampled = self.config.alpha * sampled + (1 - self.config.alpha) * resampled
        hidden = hidden + self._drop(self.pool(sampled.flatten(-2)) if self.pool else sampled.mean(-2))
        if self.attention:
            host = self.attention(self.norm_query(hidden).flatten(0, 1), host.flatten(0, 1)).view_as(hidden)
        hidden = hidden + self._drop(host)
        return sampled, hidden + self._drop(self.feed_forward(hidden))

    def _drop(self, branch: Tensor) -> Tensor:
        if not (self.training and self.drop_path):
            return branch
        return branch * functional.dropout(branch.new_ones(len(branch), 1, 1, 1), self.drop_path)


class App(nn.Module):
    Config = AppConfig
    PRESETS: ClassVar = {
        "default": AppConfig(heads=4, alpha=0.5, width=64, drop_path=0.05, head="correction", run=1),
        "paper": AppConfig(),
    }
    mean: Tensor
    spread: Tensor

    def __init__(self, config: AppConfig) -> None:
        super().__init__()
        if config.head not in ("paper", "correction"):
            raise ValueError("head must be paper or correction")
        self.config, self.corrects, width = config, config.head == "correction", config.width
        # Each channel's mean and standard deviation over the training images.
        self.register_buffer("mean", torch.zeros(sum(config.channels)))
        self.register_buffer("spread", torch.ones(sum(config.channels)))
        self.sampling = _Sampling(config)
        self.positional_embedding, self.host_positional_embedding = embedding(J, width), embedding(J, width)
        self.embed_host = nn.Linear(config.host_features, width)
        self.embed_pose = nn.Linear(POSE_CHANNELS, 2 * width) if self.corrects else None
        self.norm_host = nn.LayerNorm(width)
        self.layers = nn.ModuleList(
            _Layer(config, config.drop_path * (i + 1) / config.layers) for i in range(config.layers)
        )
        if self.corrects:
            # One joint's pixels can move them all, as when they show which way the body leans.
            last = nn.Linear(J * width, J * 3)
            nn.init.zeros_(last.weight)
            nn.init.zeros_(last.bias)
            self.head = nn.Sequential(nn.LayerNorm(width), nn.Flatten(2), last, nn.Unflatten(2, (J, 3)))
        else:
            self.head = nn.Sequential(
                nn.LayerNorm(width), nn.Linear(width, width // 2), nn.Tanh(), nn.Linear(width // 2, 3)
            )

    def forward(self, joints: Tensor, pose: Tensor, host: Tensor, *maps: Tensor) -> tuple[Tensor, Tensor]:
        """What to add to the host's positions (N, S, J, 3), and every point read (N, S, layers + 1, J, k², 2).

        `joints` (N, S, J, 2) are in the crop's units and `pose` (N, S, J, POSE_CHANNELS) is in its axes, as the output
        is. `host` is (N, S, J, d), and the maps are (N, C, H, W).
        """
        config, levels = self.config, list(maps)
        steps = config.spacing * (torch.arange(config.kernel, device=joints.device) - (config.kernel - 1) / 2)
        grid = torch.stack(torch.meshgrid(steps, steps, indexing="xy"), -1).flatten(0, 1)
        start = joints[..., None, :] + grid  # (N, S, J, k², 2)
        points = [start]
        sampled = self.sampling(levels, start, self.mean, self.spread)
        hidden, host = (
            sampled.mean(-2) + self.positional_embedding,
            self.embed_host(host) + self.host_positional_embedding,
        )
        if self.embed_pose:
            for_hidden, for_host = self.embed_pose(2 * pose).chunk(2, -1)
            hidden, host = hidden + for_hidden, host + for_host
        host = self.norm_host(host)
        for layer in self.layers:
            points.append(layer.choose(sampled, hidden, start if config.pose_aware else 0.5 + grid))  # type: ignore[operator]
            resampled = layer.sampling(levels, points[-1], self.mean, self.spread)  # type: ignore[operator]
            sampled, hidden = layer(sampled, resampled, hidden, host)
        output = self.head(hidden).float()
        shifts = 0.02 * output if self.corrects else output - pose[..., :3]
        return shifts - shifts[:, :, :1], torch.stack(points, 2)
