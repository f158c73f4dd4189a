"""Runs a torch module on arrays: as it is on a GPU, and on a CPU compiled by OpenVINO.

The compiled form is cached, so a later run on a CPU does not import torch.
"""

import ctypes
import hashlib
import os
import platform
import sys
import threading
import warnings
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from queue import Empty, SimpleQueue
from types import ModuleType
from typing import TYPE_CHECKING, Any

import numpy as np

from mocap_app.errors import MocapError
from mocap_app.files import atomic, cache_dir, caching
from mocap_app.pruning import prune

if TYPE_CHECKING:
    import torch

Network = Callable[..., list[np.ndarray]]
"""Takes and gives arrays whose first axis is the batch. An answer in bf16 comes as its bits, in uint16."""

_EXACT = "exact"
"""The name of the part of a `rough` module that stays in fp32."""
_MOST_STREAMS = 4
"""Batches are small, so further cores do more good by sharing an item."""
_KEPT_BYTES = 500e6
_setting_up = threading.Lock()
"""OpenVINO's bindings set themselves up at each first call, and two threads that meet there deadlock on the GIL."""


def choose_device(device: str) -> str:
    """The device that `auto` stands for here. Refuses one that is not there."""
    present = [*(_gpus() if device != "cpu" else ()), "cpu"]
    if device != "auto" and device not in present:
        raise MocapError(f"device {device}: not available on this machine, which has {', '.join(present)}")
    return present[0] if device == "auto" else device


def device_name(device: str) -> str:
    """What to call it before a user. Like `choose_device`, it imports torch where there may be a GPU."""
    if (device := choose_device(device)) == "cuda":
        import torch

        return torch.cuda.get_device_name()
    return {"cpu": "CPU", "mps": "Apple GPU"}[device]


@cache
def _gpus() -> list[str]:
    """Importing torch takes longer than a short clip does, so it is asked only where there is a driver."""
    if not (sys.platform == "darwin" or Path("/dev/kfd").exists()):  # Apple's and AMD's
        try:
            ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
        except OSError:
            return []
    import torch

    return [name for name in ("cuda", "mps") if getattr(torch, name).is_available()]


def load(
    build: Callable[[], "torch.nn.Module"],
    example: Sequence[np.ndarray],
    device: str,
    *,
    name: str,
    sources: Sequence[Path],
    rough: bool = False,
) -> Network:
    """A network from `build`, whose module gives a tuple of tensors for inputs like `example`, a batch of one.

    `sources` are the weights and code that define it: when one changes, it is compiled again. `rough` lets it use 16
    bits, on a GPU or a CPU that has bf16, in all but its submodule `exact`.
    """
    device = choose_device(device)
    if device != "cpu":
        return on_torch(build(), device, rough)
    forms = [(array.shape, _is_channels_last(array)) for array in example]
    digest = hashlib.sha256(f"{_openvino().get_version()} {forms}".encode())
    for source in sources:
        digest.update(source.read_bytes())
    path = cache_dir() / "compiled" / f"{name}-{digest.hexdigest()[:16]}" / "network.xml"
    return _Compiled(path, rough, [last for _, last in forms], lambda: _convert(build(), example, path))


def on_torch(module: "torch.nn.Module", device: str, rough: bool = False) -> Network:
    """The module itself. A batch for which the device has no room is halved, and so are all later ones."""
    import torch

    floats = torch.float16 if rough else torch.float32
    module.to(device).eval()
    for name, part in module.named_children() if rough else ():
        if name == _EXACT:
            part.register_forward_pre_hook(lambda _, inputs: tuple(each.float() for each in inputs))
        else:
            part.half()
    most = sys.maxsize

    def run(*arrays: np.ndarray) -> list[np.ndarray]:
        nonlocal most
        parts, done = [], 0
        while done < len(arrays[0]):
            count = min(most, len(arrays[0]) - done)
            try:
                with torch.inference_mode():
                    given = [torch.tensor(array[done : done + count], device=device) for array in arrays]
                    answers = module(*(each.to(floats) if each.is_floating_point() else each for each in given))
                    kinds = (a.view(torch.uint16) if a.dtype == torch.bfloat16 else a.float() for a in answers)
                    parts.append([answer.cpu().numpy() for answer in kinds])
                done += count
            except RuntimeError as error:
                if "out of memory" not in str(error):  # Only CUDA has a class for it.
                    raise
                if count == 1:
                    raise MocapError(f"device {device}: out of memory; close other programs, or use the CPU") from error
                most = count // 2
        return [np.concatenate(pieces) for pieces in zip(*parts, strict=True)]

    return run


def _is_channels_last(array: np.ndarray) -> bool:
    """Maps (B, C, H, W) that lie in memory as (B, H, W, C) are handed over as they lie."""
    return array.ndim == 4 and not array.flags.c_contiguous and array.transpose(0, 2, 3, 1).flags.c_contiguous


def _openvino() -> ModuleType:
    # OpenVINO reports to its maker when it is imported, unless this package cannot be.
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
    import openvino

    return openvino


@cache
def _core() -> Any:
    return _openvino().Core()


def has_bf16() -> bool:
    return "BF16" in _core().get_property("CPU", "OPTIMIZATION_CAPABILITIES")


def cores() -> int:
    """Those that this process may use."""
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def release_memory() -> None:
    """glibc keeps what other threads have freed, such as the decoder's frames, until it is asked for it."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


def _convert(module: "torch.nn.Module", example: Sequence[np.ndarray], path: Path) -> None:
    import torch

    openvino = _openvino()
    with warnings.catch_warnings(action="ignore"):  # The tracer warns that shapes are fixed, as they are meant to be.
        model = openvino.convert_model(
            module.eval(), example_input=tuple(map(torch.tensor, example)), input=[list(a.shape) for a in example]
        )
    steps = openvino.preprocess.PrePostProcessor(model)
    for place, array in enumerate(example):
        if _is_channels_last(array):
            steps.input(place).tensor().set_layout(openvino.Layout("NHWC"))
            steps.input(place).model().set_layout(openvino.Layout("NCHW"))
    model = steps.build()
    exact: set[str] = set()
    for node in model.get_ordered_ops():
        sources = {value.get_node().get_name() for value in node.input_values()}
        if node.get_friendly_name().startswith(f"__module.{_EXACT}") or sources & exact:
            node.get_rt_info()["precise_0"] = ""
            exact.add(node.get_name())
    with caching(path.parent), atomic(path) as graph, atomic(path.with_suffix(".bin")) as weights:
        openvino.serialize(model, graph, weights)
    prune(path.parent.parent, _KEPT_BYTES)


class _Compiled:
    """Gives each core its own items of the batch, which is faster than sharing each item among them."""

    def __init__(self, path: Path, rough: bool, channels_last: list[bool], convert: Callable[[], None]) -> None:
        self._path, self._rough, self._channels_last, self._convert = path, rough, channels_last, convert
        self._lock = threading.Lock()
        if not path.exists():
            with _setting_up:
                convert()
        with suppress(OSError):  # The cache may be read-only.
            os.utime(path.parent)
        # OpenVINO makes ready on another core, while the caller goes on starting up.
        pool = ThreadPoolExecutor(1, "compiler")
        self._compiling = pool.submit(self._compile)
        pool.shutdown(wait=False)

    def _compile(self) -> "SimpleQueue[_Slot]":
        streams = min(cores(), _MOST_STREAMS)
        with _setting_up:
            options = {
                "INFERENCE_PRECISION_HINT": "bf16" if self._rough and has_bf16() else "f32",
                "NUM_STREAMS": streams,
                "ENABLE_CPU_PINNING": False,
                "CACHE_DIR": str(self._path.parent),  # For this CPU, which saves half a second at each start.
            }
            model = _core().compile_model(self._path, "CPU", options)
            slots: SimpleQueue[_Slot] = SimpleQueue()
            for _ in range(2 * streams):
                slots.put(slot := _Slot(model))
            slot.rehearse()
        return slots

    @cached_property
    def _slots(self) -> "SimpleQueue[_Slot]":
        with suppress(RuntimeError):  # OpenVINO's word for a damaged file, which is made again.
            return self._compiling.result()
        with _setting_up:
            self._convert()
        return self._compile()

    def __call__(self, *arrays: np.ndarray) -> list[np.ndarray]:
        count = len(arrays[0])
        given = [a.transpose(0, 2, 3, 1) if last else a for a, last in zip(arrays, self._channels_last, strict=True)]
        with self._lock:
            slots = self._slots
        held = [slots.get()]
        try:
            with suppress(Empty):
                while len(held) < count:
                    held.append(slots.get_nowait())
            results = [np.empty((count, *output.shape[1:]), output.dtype) for output in held[0].outputs]
            # Each slot takes its next item as soon as it has given up its last.
            for item in range(-len(held), count):
                slot = held[item % len(held)]
                if item >= 0:
                    slot.finish(results, item)
                if item + len(held) < count:
                    slot.start(given, item + len(held), here=count == 1)
        finally:
            for slot in held:
                slots.put(slot)
        return results


class _Slot:
    """Room for one item on its way through a network."""

    def __init__(self, model: Any) -> None:
        self._request = model.create_infer_request()
        self._inputs = [tensor.data for tensor in self._request.input_tensors]
        self.outputs = [
            tensor.data.view(np.uint16) if tensor.element_type == _openvino().Type.bf16 else tensor.data
            for tensor in self._request.output_tensors
        ]

    def rehearse(self) -> None:
        """Make the first of each call that threads will later make at once. See `_setting_up`."""
        for here in (True, False):
            self.start([np.zeros_like(room) for room in self._inputs], 0, here)
        self._request.wait()

    def start(self, arrays: Sequence[np.ndarray], item: int, here: bool) -> None:
        """`here` runs it on the caller's thread, which is quicker than handing it to another and waiting."""
        self._request.wait()  # A call that was interrupted may have left it running.
        for room, array in zip(self._inputs, arrays, strict=True):
            room[0] = array[item]
        if here:
            self._request.infer(share_outputs=True)
        else:
            self._request.start_async()

    def finish(self, results: Sequence[np.ndarray], item: int) -> None:
        self._request.wait()
        for result, output in zip(results, self.outputs, strict=True):
            result[item] = output[0]
