"""A module run by torch itself, on a GPU or the CPU."""

import sys
import threading
from collections.abc import Sequence
from typing import Literal

import numpy as np
import torch
from torch import Tensor, nn

from mocap_app.errors import MocapError
from mocap_app.runtime import cuda_graph
from mocap_app.runtime.protocol import EXACT, Array, concatenate, suppress_out_of_memory

_Outputs = tuple[Sequence[Tensor], Tensor]
"""A module's outputs, and those for the host concatenated (B, n), as each copy has to wait for the device."""


class TorchNetwork:
    """A batch that exhausts the device's memory is halved, and so are all later ones.

    `fp16` is for a convolutional network: all of it but its part `exact`. `mixed` leaves the choice to autocast.
    """

    def __init__(self, module: nn.Module, device: str, precision: Literal["fp32", "mixed", "fp16"] = "fp32") -> None:
        self.tensor_device, self._module, self._mixed = device, module.eval(), precision == "mixed"
        if precision == "fp16":
            module.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
            for name, part in module.named_children():
                if name == EXACT:
                    part.register_forward_pre_hook(lambda _, inputs: tuple(each.float() for each in inputs))
                else:
                    part.half()
        self._graphed = precision == "fp16" and device == "cuda"
        self._graphs: dict[int, cuda_graph.CudaGraph] = {}
        self._max_batch = max(cuda_graph.SIZES) if self._graphed else sys.maxsize
        self._lock = threading.Lock()
        with suppress_out_of_memory():
            module.to(device)
            return
        raise self._out_of_memory()

    def __call__(self, *arrays: Array) -> list[Array]:
        parts, done = [], 0
        with self._lock, torch.inference_mode():
            while done < len(arrays[0]):
                count = min(self._max_batch, len(arrays[0]) - done)
                with suppress_out_of_memory():
                    parts.append(self._run([array[done : done + count] for array in arrays]))
                    done += count
                    continue
                if (tried := self._padded(count)) == 1:
                    raise self._out_of_memory()
                self._max_batch = tried // 2
                self._graphs.clear()
        return parts[0] if len(parts) == 1 else [concatenate(pieces) for pieces in zip(*parts, strict=True)]

    def _run(self, arrays: list[Array]) -> list[Array]:
        given = [each if isinstance(each, Tensor) else torch.tensor(each, device=self.tensor_device) for each in arrays]
        count = len(given[0])
        if self._graphed:
            if (size := self._padded(count)) not in self._graphs:
                self._graphs[size] = cuda_graph.CudaGraph(self._forward, given, size)
            outputs, joined = self._graphs[size](given)
        else:
            with torch.autocast(self.tensor_device, torch.float16, enabled=self._mixed):
                outputs, joined = self._forward(*(each.float() if each.is_floating_point() else each for each in given))
        results, rest = [], (numbers := joined.cpu().numpy()[:count])
        for output in outputs:
            if output.dtype == torch.bfloat16:
                results.append(output[:count].clone())
            else:
                own, rest = np.hsplit(rest, [output.shape[1:].numel()])
                results.append(own.reshape(count, *output.shape[1:]))
        # Weights that a user has trained may reach past what fp16 can hold.
        if self._mixed and not np.isfinite(numbers).all():
            self._mixed = False
            return self._run(arrays)
        return results

    def _forward(self, *given: Tensor) -> _Outputs:
        outputs = self._module(*given)
        wanted = [each.reshape(len(each), -1).float() for each in outputs if each.dtype != torch.bfloat16]
        return outputs, torch.cat(wanted, 1)

    def _padded(self, count: int) -> int:
        return min(self._max_batch, *(size for size in cuda_graph.SIZES if size >= count)) if self._graphed else count

    def _out_of_memory(self) -> MocapError:
        return MocapError(f"device {self.tensor_device}: out of memory; close other programs, or use the CPU")
