"""Data-parallel training in the processes that `torchrun` starts. Without it there is one process, of rank 0."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

import torch
from torch import distributed, nn


def rank() -> int:
    return distributed.get_rank() if distributed.is_initialized() else 0


def world_size() -> int:
    return distributed.get_world_size() if distributed.is_initialized() else 1


@contextmanager
def process_group(device: str) -> Iterator[None]:
    if not distributed.is_torchelastic_launched():
        yield
        return
    if device == "cuda":
        torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
    # One process may still be rendering when the others are ready for the first step.
    distributed.init_process_group("nccl" if device == "cuda" else "gloo", timeout=timedelta(days=1))
    try:
        yield
    finally:
        distributed.destroy_process_group()


def data_parallel(model: nn.Module) -> nn.Module:
    """Some ablations leave parameters unused."""
    return nn.parallel.DistributedDataParallel(model, find_unused_parameters=True) if world_size() > 1 else model


def own_first(count: int) -> list[int]:
    """An order in which to fill a cache, so that processes which share it do not make the same thing at once."""
    return sorted(range(count), key=lambda number: (number - rank()) % world_size())


def local_batch(total: int) -> int:
    return -(-total // world_size())


def broadcast(value: Any) -> Any:
    """Rank 0's value, which the others may not be able to read for themselves."""
    values = [value]
    if world_size() > 1:
        distributed.broadcast_object_list(values)
    return values[0]
