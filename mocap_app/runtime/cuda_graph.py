"""A convolutional network as a CUDA graph. Python launches its hundreds of small kernels far slower than they run."""

import threading
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

SIZES = (4, 16)
"""The sizes of batch that are recorded. Each costs time and memory, so those between are padded."""
_CAPTURE_LOCK = threading.Lock()


class CudaGraph:
    def __init__(self, forward: Callable[..., Any], example: list[Tensor], size: int) -> None:
        self._inputs = [each.new_zeros(size, *each.shape[1:]) for each in example]
        self._graph, stream = torch.cuda.CUDAGraph(), torch.cuda.Stream()
        stream.wait_stream(torch.cuda.current_stream())
        # TF32 would leave the exact part no more digits than fp16 has.
        with _CAPTURE_LOCK, torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
            with torch.cuda.stream(stream):
                forward(*self._inputs)  # cuDNN sets itself up in the first run, which cannot be recorded.
            with torch.cuda.graph(self._graph, stream=stream, capture_error_mode="thread_local"):
                self._outputs = forward(*self._inputs)

    def __call__(self, given: list[Tensor]) -> Any:
        """The outputs are padded, and the next call overwrites them."""
        for buffer, each in zip(self._inputs, given, strict=True):
            buffer[: len(each)] = each
        self._graph.replay()
        return self._outputs
