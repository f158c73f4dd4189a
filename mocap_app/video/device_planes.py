"""The views that `Planes.warp` makes one by one on the CPU, made together on a device of torch's.

It rounds wherever the CPU does: one level's difference in some pixels moves keypoints further than 16 bits do.
"""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache, lru_cache

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from mocap_app.video.picture import Display
from mocap_app.video.planes import Coding, Planes, samples


def warp_all(frames: Sequence[Planes], matrices: Sequence[np.ndarray], size: int, device: str) -> Tensor:
    """(B, size, size, 3) RGB bytes. A frame goes to the device once, as it was decoded, if it has a `coding`."""
    views = torch.empty(len(frames), size, size, 3, dtype=torch.uint8, device=device)
    groups: dict[tuple[Coding, int], dict[Planes, dict[int, np.ndarray]]] = defaultdict(lambda: defaultdict(dict))
    for item, (planes, matrix) in enumerate(zip(frames, matrices, strict=True)):
        if coding := planes.coding:
            halvings, shares = planes.locate(matrix)
            groups[coding, halvings][planes][item] = shares
        else:
            views[item] = torch.from_numpy(planes.warp(matrix, size))
    for (coding, halvings), group in groups.items():
        # Each frame is read once for as many views as any has, so that none need be copied for each view.
        table = np.zeros((len(group), max(map(len, group.values())), 3, 2), np.float32)
        places = []
        for row, own in enumerate(group.values()):
            for column, (item, shares) in enumerate(own.items()):
                table[row, column] = (2 * shares[:2] - shares[2]).T
                places.append((item, row * table.shape[1] + column))
        items, slots = torch.tensor(places, device=device).T
        views[items] = _warp([*group], torch.tensor(table, device=device), coding, halvings, size)[slots]
    return views


def _warp(frames: list[Planes], table: Tensor, coding: Coding, halvings: int, size: int) -> Tensor:
    """(N * R, size, size, 3) for a table (N, R, 3, 2) from a view's pixels to a frame's, counted from -1 to 1."""
    device = table.device
    for planes in frames:
        planes.uploaded = planes.uploaded or [torch.from_numpy(each).to(device) for each in planes.stored()]
    across, down, corner = table[:, :, None, None].unbind(-2)
    read = []
    for step, indices, border in ((1, (0,), 0), (2, (1, 2), coding.no_colour)):
        source = torch.stack([planes.uploaded[i] for planes in frames for i in indices]).float()
        source = source.unflatten(0, (len(frames), -1))
        for _ in range(halvings):
            source = functional.interpolate(source, [(side + 1) // 2 for side in source.shape[2:]], mode="bilinear")
            source = source.add_(0.5).floor_()
        x, y = _centres(size, step, device)
        grid = corner.addcmul(x, across).addcmul(y, down).flatten(1, 2)  # (N, R * side, side, 2)
        read.append(functional.grid_sample(source - border if border else source, grid, align_corners=False).round_())
    luma, chroma = read
    u, v = chroma.unbind(1)
    rows = functional.interpolate((256 * (256 * u + v + 257 * coding.no_colour))[:, None], scale_factor=2) + luma
    return _colours(coding, device)[rows.int().view(-1, size, size)]


@cache
def _centres(size: int, step: int, device: torch.device) -> tuple[Tensor, Tensor]:
    """The x (side, 1) and y (side, 1, 1) of the middle of every sample of a view, in its pixels."""
    along = torch.arange(step / 2, size, step, device=device)
    return along[:, None], along[:, None, None]


@lru_cache(maxsize=1)
def _colours(coding: Coding, device: torch.device) -> Tensor:
    """(256³, 3) the RGB that FFmpeg makes of each U, V and Y, from a picture that has them all."""
    side = 4096
    picture = coding.blank(side)
    # Each U and V has two rows of 128 pixels.
    samples(picture, 0)[:] = np.tile(np.arange(256, dtype=np.uint8).reshape(2, 128), (side // 2, side // 128))
    for index, values in enumerate(np.indices((256, 256), np.uint8), 1):
        samples(picture, index)[:] = values.reshape(side // 2, -1).repeat(64, axis=1)
    rgb = torch.from_numpy(Display(side, side).colours(picture, (side, side))).to(device)
    return rgb.view(side // 2, 2, -1, 128, 3).transpose(1, 2).reshape(-1, 3)
