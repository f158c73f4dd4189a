"""A convolutional network as a CUDA graph. Python launches its hundreds of small kernels far slower than they run.

cuDNN is left out: it takes seconds to choose kernels for so many shapes, and torch's own are as quick at these sizes.
"""

import threading
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

SIZES = (4, 16)
"""The sizes of batch that are recorded. Each costs time and memory, so those between are padded."""
_recording = threading.Lock()


class Replay:
    def __init__(self, forward: Callable[..., Any], like: list[Tensor], size: int) -> None:
        self._inputs = [each.new_zeros(size, *each.shape[1:]) for each in like]
        self._graph, stream = torch.cuda.CUDAGraph(), torch.cuda.Stream()
        stream.wait_stream(torch.cuda.current_stream())
        with _recording, torch.backends.cudnn.flags(enabled=False):
            with torch.cuda.stream(stream):
                forward(*self._inputs)  # Libraries set themselves up in the first run, which cannot be recorded.
            with torch.cuda.graph(self._graph, stream=stream, capture_error_mode="thread_local"):
                self._outputs = forward(*self._inputs)

    def __call__(self, given: list[Tensor]) -> Any:
        """The answers are padded, and the next call overwrites them."""
        for room, each in zip(self._inputs, given, strict=True):
            room[: len(each)] = each
        self._graph.replay()
        return self._outputs


def batch_pointwise(module: nn.Module) -> None:
    """Make each 1 x 1 convolution one product of matrices. Without cuDNN, it would be one for each item."""
    for name, part in [*module.named_modules()]:
        if isinstance(part, nn.Conv2d) and part.kernel_size == part.stride == (1, 1) and part.groups == 1:
            module.set_submodule(name, _Pointwise(part))


class _Pointwise(nn.Module):
    def __init__(self, convolution: nn.Conv2d) -> None:
        super().__init__()
        assert convolution.bias is not None
        self.weight, self.bias = convolution.weight, convolution.bias

    def forward(self, maps: Tensor) -> Tensor:
        weights = self.weight.flatten(1).expand(len(maps), -1, -1)
        return torch.baddbmm(self.bias[:, None], weights, maps.flatten(2)).unflatten(2, maps.shape[2:])
