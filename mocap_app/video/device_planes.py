"""The views that `Planes.warp` makes one by one on the CPU, made together on a device of torch's.

It rounds wherever the CPU does: one level's difference in some pixels moves keypoints further than fp16 does.
"""

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from mocap_app.video.frame import Display
from mocap_app.video.planes import Coding, Planes, samples


def warp_all(frames: Sequence[Planes], matrices: Sequence[np.ndarray], size: int, device: str) -> Tensor:
    """(B, size, size, 3) RGB bytes. A frame goes to the device once, as it was decoded, if it has a `coding`."""
    groups: dict[tuple[Coding, int], dict[Planes, dict[int, np.ndarray]]] = defaultdict(lambda: defaultdict(dict))
    parts: list[Tensor] = []
    positions = np.empty(len(frames), int)
    for item, (planes, matrix) in enumerate(zip(frames, matrices, strict=True)):
        if coding := planes.coding:
            halvings, shares = planes.locate(matrix)
            groups[coding, halvings][planes][item] = shares
        else:
            positions[item] = len(parts)
            parts.append(torch.as_tensor(planes.warp(matrix, size)[None], device=device))
    # torch counts both a view and a frame from -1 to 1.
    to_frame = np.array([[2, 0, -1], [0, 2, -1]])
    from_view = np.array([[size, 0, size], [0, size, size], [0, 0, 2]]) / 2
    for (coding, halvings), group in groups.items():
        # Each frame is read for as many views as any has, so that none need be copied for each of its views.
        table, first = np.zeros((len(group), max(map(len, group.values())), 3, 3)), sum(map(len, parts))
        for row, own in enumerate(group.values()):
            table[row, : len(own)] = [*own.values()]
            positions[[*own]] = first + row * table.shape[1] + np.arange(len(own))
        affine = torch.as_tensor((to_frame @ table @ from_view).reshape(-1, 2, 3).astype(np.float32), device=device)
        parts.append(_warp([*group], affine, coding, halvings, size))
    views = torch.cat(parts) if parts[1:] else parts[0]
    return views if np.array_equal(positions, range(len(views))) else views[positions]


def _warp(frames: list[Planes], affine: Tensor, coding: Coding, halvings: int, size: int) -> Tensor:
    """Views for matrices (N * R, 2, 3), R of them for each frame."""
    for planes in frames:
        planes.uploaded = planes.uploaded or [torch.as_tensor(each, device=affine.device) for each in planes.stored]
    luma = torch.stack([planes.uploaded[0] for planes in frames])[:, None].float()
    chroma = torch.stack([plane for planes in frames for plane in planes.uploaded[1:]]).unflatten(0, (-1, 2))
    y = _read(luma, affine, halvings, size)
    u, v = _read(chroma - float(coding.no_colour), affine, halvings, size // 2).split(1, 1)
    rows = y.add_(functional.interpolate(v.add(u, alpha=256), scale_factor=2), alpha=256)
    return _colours(coding, affine.device)[rows.int().view(-1, size, size)]


def _read(planes: Tensor, affine: Tensor, halvings: int, side: int) -> Tensor:
    """(N, C, R * side, side) from planes (N, C, H, W), and 0 outside them."""
    for _ in range(halvings):
        planes = functional.interpolate(planes, [(each + 1) // 2 for each in planes.shape[2:]], mode="bilinear")
        planes.add_(0.5).floor_()
    grid = functional.affine_grid(affine, [len(affine), 1, side, side], align_corners=False)
    return functional.grid_sample(planes, grid.view(len(planes), -1, side, 2), align_corners=False).round_()


@lru_cache(maxsize=1)
def _colours(coding: Coding, device: torch.device) -> Tensor:
    """(256³, 3) the RGB that FFmpeg makes of each U, V and Y, from a picture that has them all.

    U and V count from no colour, so half the rows have negative numbers.
    """
    side = 4096
    picture = coding.blank(side)
    # Each U and V has two rows of 128 pixels.
    luma, *chroma = samples(picture)
    luma[:] = np.tile(np.arange(256, dtype=np.uint8).reshape(2, 128), (side // 2, side // 128))
    for plane, values in zip(chroma, np.indices((256, 256), np.uint8), strict=True):
        plane[:] = values.reshape(side // 2, -1).repeat(64, axis=1)
    rgb = torch.from_numpy(Display(side, side).colours(picture, (side, side))).to(device)
    return rgb.view(side // 2, 2, -1, 128, 3).transpose(1, 2).reshape(-1, 3).roll(-256 * 257 * coding.no_colour, 0)
