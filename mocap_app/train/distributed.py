"""The processes that `torchrun` starts for one run. Without it, the team is this process alone."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

import torch
from torch import distributed, nn

_PATIENCE = timedelta(days=1)
"""One process may still be rendering when the others are ready for the first step."""


def rank() -> int:
    return distributed.get_rank() if distributed.is_initialized() else 0


def size() -> int:
    return distributed.get_world_size() if distributed.is_initialized() else 1


def local_size() -> int:
    """How many of them are on this machine."""
    return int(os.environ.get("LOCAL_WORLD_SIZE", 1))


@contextmanager
def joined(device: str) -> Iterator[None]:
    if not distributed.is_torchelastic_launched():
        yield
        return
    if device == "cuda":
        torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
    distributed.init_process_group("nccl" if device == "cuda" else "gloo", timeout=_PATIENCE)
    try:
        yield
    finally:
        distributed.destroy_process_group()


def own_first(count: int) -> list[int]:
    """An order in which to fill a cache, so that processes which share it do not make the same thing at once."""
    return sorted(range(count), key=lambda number: (number - rank()) % size())


def share(total: int) -> int:
    """This process's part of a batch."""
    return -(-total // size())


def from_leader(value: Any) -> Any:
    """The first process's value, which the others may not be able to read for themselves."""
    values = [value]
    if size() > 1:
        distributed.broadcast_object_list(values)
    return values[0]


def average_gradients(model: nn.Module) -> None:
    if size() > 1:
        gradients = [parameter.grad for parameter in model.parameters() if parameter.grad is not None]
        total = nn.utils.parameters_to_vector(gradients)
        distributed.all_reduce(total)
        nn.utils.vector_to_parameters(total / size(), gradients)
