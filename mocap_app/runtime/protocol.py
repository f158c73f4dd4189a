"""A network as the rest of the app calls it, and the arrays that stay on its device from one call to the next."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Protocol

import numpy as np

EXACT = "exact"
"""The name of the part of a `half_precision` module that stays in fp32."""

Array = Any
"""A numpy array, or a torch tensor on a network's device."""


class Network(Protocol):
    @property
    def tensor_device(self) -> str | None:
        """The device whose tensors it accepts in place of arrays. None if it takes only arrays."""

    def __call__(self, *arrays: Array) -> list[Array]:
        """Takes and gives arrays whose first axis is the batch.

        An output in bf16 is meant for another network. It stays on the device, or else comes as its bits, in uint16.
        """


def tensor_device(owner: object) -> str | None:
    """That of a network, or of a detector or lifter that has one."""
    return getattr(owner, "tensor_device", None)


def batch_size(owner: object) -> int:
    """How many windows or images are worth gathering for one call of it."""
    return 64 if tensor_device(owner) else 8


@contextmanager
def suppress_out_of_memory() -> Iterator[None]:
    """Leaves the block where the device runs out of memory, so that what follows can do without it."""
    try:
        yield
    except RuntimeError as error:
        if "out of memory" not in str(error):  # Only CUDA has a class for it.
            raise


def to_host(array: Array) -> np.ndarray:
    """numpy has no bf16, so that comes as its bits."""
    if isinstance(array, np.ndarray):
        return array
    import torch

    array = array.cpu()
    return (array.view(torch.uint16) if array.dtype == torch.bfloat16 else array).numpy()


def to_device_of(array: np.ndarray, other: Array) -> Array:
    """The array as a tensor on the other's device, if the other is a tensor."""
    return array if isinstance(other, np.ndarray) else other.new_tensor(array)


def concatenate(parts: Sequence[Array]) -> Array:
    """Along the first axis. They stay on the device if they all are there."""
    if any(isinstance(part, np.ndarray) for part in parts):
        return np.concatenate([to_host(part) for part in parts])
    import torch

    return torch.cat([*parts])
