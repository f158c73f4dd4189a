"""Gives a lifter's joints back the fast motion that its layers smooth away.

Layers that mix neighbouring frames learn one low-pass filter for all motion, since most of what is fast in keypoints is
the detector's jitter. Here, the residual from each joint to its keypoint is split into bands of frequency, and a small
network that all joints share decides how much of each band is real.
"""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from mocap_app.keypoints import KEYPOINTS, TO_JOINTS
from mocap_app.lift.inputs import AGE, CONFIDENCE, RAY, SEEN, SIZE, SIZE_SCALE
from mocap_app.lift.layers import embedding
from mocap_app.lift.protocol import DISTANCE, ERROR, JOINT_CHANNELS, PLACE, POSITION, RADIUS

_JOINTS, _KEYPOINTS = (indices.tolist() for indices in np.nonzero(TO_JOINTS == 1))
_TRUNK = [float(KEYPOINTS[index].endswith(("shoulder", "hip"))) for index in _KEYPOINTS]
_TO_ALL_JOINTS = (TO_JOINTS[:, _KEYPOINTS] == 1).astype(float).tolist()
_BLURS = 0.1, 0.7, 1.2, 2.2, 5.0
"""Standard deviations in frames. The bands lie between them."""
_BANDS = len(_BLURS) - 1


class FastMotion(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.embed = nn.Conv1d(2 * _BANDS + 3, width, 3, padding=1)
        self.joints = embedding(len(_JOINTS), width, 1)
        self.neighbours = embedding(len(_JOINTS), len(_JOINTS))
        self.layers = nn.ModuleList(nn.Conv1d(width, width, 3, padding=step, dilation=step) for step in (2, 4, 8))
        self.gates = nn.Conv1d(width, _BANDS, 1)
        for parameter in self.gates.parameters():  # So that it can be added to a trained lifter.
            nn.init.zeros_(parameter)

    def forward(self, points: Tensor, frames: Tensor, joints: Tensor, body: Tensor) -> Tensor:
        """A Lifter's `joints`, moved across the view."""
        points, own = points[:, :, _KEYPOINTS], joints[:, :, _JOINTS]
        positions, seen = own[..., POSITION], points[..., SEEN, None]
        size = frames[:, :, None, SIZE, None] / SIZE_SCALE
        scale = RADIUS * body[:, :, None, DISTANCE, None].exp() + size * positions[..., 2:]
        residual = points[..., RAY] * scale - body[:, :, None, PLACE] - positions[..., :2]
        trunk = seen * seen.new_tensor(_TRUNK)[:, None]
        residual = residual - (residual * trunk).sum(2, keepdim=True) / (trunk.sum(2, keepdim=True) + 1e-3)
        bands = _bands(torch.cat([residual, positions[..., :2]], -1), seen)  # (B, T, J, bands, 4)

        sizes = torch.log1p((bands.unflatten(-1, (2, 2)).square().sum(-1) + 1e-8).sqrt() / 0.005).flatten(-2)
        age = frames[:, :, None, AGE, None].expand_as(seen)
        features = torch.cat([sizes - 1, 2 * points[..., CONFIDENCE, None] - 1, own[..., ERROR, None], age], -1)
        x = self.embed(features.permute(0, 2, 3, 1).flatten(0, 1)).unflatten(0, (-1, len(_JOINTS)))  # (B, J, width, T)
        x = functional.gelu(x + self.joints)
        x = (x + (self.neighbours @ x.flatten(2)).view_as(x)).flatten(0, 1)
        for layer in self.layers:
            x = x + functional.gelu(layer(x))
        gates = self.gates(x).unflatten(0, (-1, len(_JOINTS))).permute(0, 3, 1, 2)
        shifts = seen.new_tensor(_TO_ALL_JOINTS) @ (gates[..., None] * bands[..., :2]).sum(3)
        return joints + functional.pad(shifts, (0, JOINT_CHANNELS - 2))


def _bands(values: Tensor, seen: Tensor) -> Tensor:
    """Differences of Gaussians (B, T, J, bands, C) over time, of values (B, T, J, C) where they were seen."""
    times = torch.arange(values.shape[1], device=values.device, dtype=values.dtype)
    gaps = (times[:, None] - times) / values.new_tensor(_BLURS)[:, None, None]
    kernels = torch.exp(-gaps.square().clamp(max=60) / 2)
    sums = kernels.flatten(0, 1) @ torch.cat([values * seen, seen], -1).flatten(2)
    sums = sums.unflatten(1, (len(_BLURS), -1)).unflatten(-1, (values.shape[2], -1)).permute(0, 2, 3, 1, 4)
    blurred = sums[..., :-1] / sums[..., -1:].clamp(min=0.1)
    return (blurred[..., :-1, :] - blurred[..., 1:, :]) * seen[..., None]
