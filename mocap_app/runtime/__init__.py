"""Runs a torch module on arrays: as it is on a GPU, and on a CPU compiled by OpenVINO."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from mocap_app.runtime.devices import choose_device, device_name
from mocap_app.runtime.openvino_network import OpenVinoNetwork
from mocap_app.runtime.protocol import Array, Network, to_host

if TYPE_CHECKING:
    import torch

__all__ = ["Array", "Network", "choose_device", "device_name", "load", "to_host"]


def load(
    build: Callable[[], "torch.nn.Module"],
    example: Sequence[Array],
    device: str,
    *,
    name: str,
    sources: Sequence[Path],
    half_precision: bool = False,
) -> Network:
    """A network from `build`, whose module gives a tuple of tensors for inputs like `example`, a typical batch of one.

    `sources` are the weights and code that define it: when one changes, it is compiled again. `half_precision` lets it
    use 16 bits, on a GPU or a CPU that has bf16, in all but its submodule `exact`. Others use them only on a GPU, and
    only where torch's autocast holds that to be safe.
    """
    device = choose_device(device)
    if device == "cpu":
        return OpenVinoNetwork(build, example, name, sources, half_precision)
    from mocap_app.runtime.torch_network import TorchNetwork

    return TorchNetwork(build(), device, "fp16" if half_precision else "mixed")
