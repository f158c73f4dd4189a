"""A torch module as it is, on a device of torch's."""

import sys
import threading
from collections.abc import Sequence
from typing import Literal

import numpy as np
import torch
from torch import Tensor, nn

from mocap_app.errors import MocapError
from mocap_app.runtime import cuda_graph
from mocap_app.runtime.protocol import EXACT, Array, concatenate, is_out_of_memory

_Answers = tuple[Sequence[Tensor], Tensor]
"""A module's, and those that go to the host side by side (B, n), as each copy has to wait for the device."""


class TorchNetwork:
    """A batch for which the device has no room is halved, and so are all later ones.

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
        try:
            module.to(device)
        except RuntimeError as error:
            if not is_out_of_memory(error):
                raise
            raise self._no_room() from error
        self._graphed = precision == "fp16" and device == "cuda"
        self._graphs: dict[int, cuda_graph.CudaGraph] = {}
        self._most = max(cuda_graph.SIZES) if self._graphed else sys.maxsize
        self._lock = threading.Lock()

    def __call__(self, *arrays: Array) -> list[Array]:
        parts, done = [], 0
        with self._lock, torch.inference_mode():
            while done < len(arrays[0]):
                count = min(self._most, len(arrays[0]) - done)
                try:
                    parts.append(self._answer([array[done : done + count] for array in arrays]))
                    done += count
                except RuntimeError as error:
                    if not is_out_of_memory(error):
                        raise
                    if (tried := self._padded(count)) == 1:
                        raise self._no_room() from error
                    self._most = tried // 2
                    self._graphs.clear()
        return parts[0] if len(parts) == 1 else [concatenate(pieces) for pieces in zip(*parts, strict=True)]

    def _answer(self, arrays: list[Array]) -> list[Array]:
        given = [each if isinstance(each, Tensor) else torch.tensor(each, device=self.tensor_device) for each in arrays]
        count = len(given[0])
        if self._graphed:
            if (size := self._padded(count)) not in self._graphs:
                self._graphs[size] = cuda_graph.CudaGraph(self._forward, given, size)
            answers, joined = self._graphs[size](given)
        else:
            with torch.autocast(self.tensor_device, torch.float16, enabled=self._mixed):
                answers, joined = self._forward(*(each.float() if each.is_floating_point() else each for each in given))
        results, rest = [], (numbers := joined.cpu().numpy()[:count])
        for answer in answers:
            if answer.dtype == torch.bfloat16:
                results.append(answer[:count].clone())
            else:
                own, rest = np.hsplit(rest, [answer.shape[1:].numel()])
                results.append(own.reshape(count, *answer.shape[1:]))
        # Weights that a user has trained may reach past what fp16 can hold.
        if self._mixed and not np.isfinite(numbers).all():
            self._mixed = False
            return self._answer(arrays)
        return results

    def _forward(self, *given: Tensor) -> _Answers:
        answers = self._module(*given)
        wanted = [each.reshape(len(each), -1).float() for each in answers if each.dtype != torch.bfloat16]
        return answers, torch.cat(wanted, 1)

    def _padded(self, count: int) -> int:
        return min(self._most, *(size for size in cuda_graph.SIZES if size >= count)) if self._graphed else count

    def _no_room(self) -> MocapError:
        return MocapError(f"device {self.tensor_device}: out of memory; close other programs, or use the CPU")
