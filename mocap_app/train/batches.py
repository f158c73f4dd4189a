"""The batches of a run. Each depends only on the seed, its step and the process's rank."""

import os
import sys
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from mocap_app.system.machine import cores
from mocap_app.train import distributed

Draw = Callable[[np.random.Generator], tuple[np.ndarray, ...]]

_GAP = 50
"""The steps between two uses of a batch."""


@dataclass(frozen=True)
class _Drawn(Dataset):
    draw: Draw
    seed: int
    rank: int

    def __getitem__(self, step: int) -> tuple[int, tuple[np.ndarray, ...]]:
        rng = np.random.default_rng([self.seed, step, self.rank])
        return int(rng.integers(2**31)), self.draw(rng)


def batches(draw: Draw, seed: int, steps: range, repeats: int, device: torch.device) -> Iterator[list[Tensor]]:
    """For each step, what was drawn for it and for `repeats - 1` earlier ones. It also seeds torch for the step.

    This is data echoing: a GPU trains several times as fast as all the cores can draw.
    """
    # Only forked processes share the motion, which can be gigabytes.
    spare = (cores() - 1) // int(os.environ.get("LOCAL_WORLD_SIZE", 1))
    workers = spare if device.type == "cuda" and sys.platform == "linux" else 0
    behind = (repeats - 1) * _GAP
    drawn = range(max(0, steps.start - behind), steps.stop) if steps else steps
    loader = DataLoader(
        _Drawn(draw, seed, distributed.rank()),
        batch_size=None,
        sampler=drawn,
        num_workers=workers,
        multiprocessing_context="fork" if workers else None,
        pin_memory=bool(workers),
    )
    recent: deque[list[Tensor]] = deque(maxlen=behind + 1)
    for step, (torch_seed, batch) in zip(drawn, loader, strict=True):
        recent.appendleft([each.to(device, non_blocking=bool(workers)) for each in batch])
        if step in steps:
            torch.manual_seed(torch_seed)
            yield [torch.cat(parts) for parts in zip(*islice(recent, 0, None, _GAP), strict=True)]
