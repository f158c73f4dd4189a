"""A torch module compiled by OpenVINO for the CPU. It is cached, so a later run does not import torch."""

import hashlib
import os
import sys
import threading
import warnings
import zlib
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from queue import Empty, SimpleQueue
from types import ModuleType
from typing import TYPE_CHECKING, Any

import numpy as np

from mocap_app.runtime.protocol import EXACT
from mocap_app.system.cache import cache_dir, caching, prune
from mocap_app.system.files import atomic
from mocap_app.system.machine import cores

if TYPE_CHECKING:
    import torch

_MAX_STREAMS = 4
"""Batches are small, so further cores do more good by sharing an item."""
_MAX_CACHE_BYTES = 500e6
_SETUP_LOCK = threading.Lock()
"""OpenVINO's bindings set themselves up at each first call, and two threads that meet there deadlock on the GIL."""


def _openvino() -> ModuleType:
    # OpenVINO sends usage data when it is imported, unless this package cannot be.
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
    import openvino

    return openvino


@cache
def _core() -> Any:
    return _openvino().Core()


def has_bf16() -> bool:
    return "BF16" in _core().get_property("CPU", "OPTIMIZATION_CAPABILITIES")


def _convert(module: "torch.nn.Module", example: Sequence[np.ndarray], precision: str) -> Any:
    import torch

    from mocap_app.runtime.gptq import round_to_bf16

    openvino, given = _openvino(), tuple(map(torch.tensor, example))
    if precision == "bf16":
        round_to_bf16(module.eval(), given)
    with warnings.catch_warnings(action="ignore"):  # The tracer warns that shapes are fixed, as they are meant to be.
        model = openvino.convert_model(module.eval(), example_input=given, input=[list(a.shape) for a in example])
    exact: set[str] = set()
    for node in model.get_ordered_ops():
        sources = {value.get_node().get_name() for value in node.input_values()}
        if node.get_friendly_name().startswith(f"__module.{EXACT}") or sources & exact:
            with warnings.catch_warnings(action="ignore"):  # See the limit on OpenVINO in pyproject.toml.
                node.get_rt_info()["precise_0"] = ""
            exact.add(node.get_name())
    return model


def _checksum(blob: bytes) -> bytes:
    """The cached file starts with it. OpenVINO checks nothing, and gives wrong outputs or crashes on a damaged one."""
    return zlib.crc32(blob).to_bytes(4)


def _load(path: Path) -> bytes | None:
    with suppress(OSError), path.open("rb") as file:
        checksum, blob = file.read(4), file.read()
        if blob and checksum == _checksum(blob):
            return blob
    return None


class OpenVinoNetwork:
    """Gives each core its own items of the batch, which is faster than sharing each item among them."""

    tensor_device = None

    def __init__(
        self,
        build: Callable[[], "torch.nn.Module"],
        example: Sequence[np.ndarray],
        name: str,
        sources: Sequence[Path],
        half_precision: bool,
    ) -> None:
        digest = hashlib.sha256(f"{_openvino().get_version()} {[array.shape for array in example]}".encode())
        for source in (*sources, Path(__file__), Path(__file__).with_name("gptq.py")):
            digest.update(source.read_bytes())
        self._folder = cache_dir() / "compiled" / f"{name}-{digest.hexdigest()[:16]}"
        self._half_precision = half_precision
        self._convert = lambda: _convert(build(), example, self._precision)
        self._lock = threading.Lock()
        converted = None
        if not any(self._folder.glob("*.blob")):
            with caching(self._folder):
                prune(self._folder.parent, _MAX_CACHE_BYTES)
            with _SETUP_LOCK:
                converted = self._convert()
        with suppress(OSError):  # The cache may be read-only.
            os.utime(self._folder)
        # OpenVINO compiles on another core, while the caller goes on starting up.
        pool = ThreadPoolExecutor(1, "compiler")
        self._compiling = pool.submit(self._compile, converted)
        pool.shutdown(wait=False)

    @property
    def _precision(self) -> str:
        return "bf16" if self._half_precision and has_bf16() else "f32"

    @property
    def _path(self) -> Path:
        """Named after the kind of CPU, as several may share a cache."""
        cpu = [_core().get_property("CPU", name) for name in ("FULL_DEVICE_NAME", "OPTIMIZATION_CAPABILITIES")]
        return self._folder / f"{self._precision}-{zlib.crc32(repr(cpu).encode()):08x}.blob"

    def _compile(self, converted: Any) -> "SimpleQueue[_Request] | None":
        """From a model that was just converted, or else from the cache. None if that has no intact one."""
        streams = min(cores(), _MAX_STREAMS)
        with _SETUP_LOCK:
            options = {"INFERENCE_PRECISION_HINT": self._precision, "NUM_STREAMS": streams, "ENABLE_CPU_PINNING": False}
            if converted is not None:
                model = _core().compile_model(converted, "CPU", options)
                exported = model.export_model().getvalue()
                with caching(self._folder), atomic(self._path) as draft:
                    draft.write_bytes(_checksum(exported) + exported)
            elif blob := _load(self._path):
                model = _core().import_model(blob, "CPU", options)
            else:
                return None
            requests: SimpleQueue[_Request] = SimpleQueue()
            for _ in range(2 * streams):
                requests.put(request := _Request(model))
            request.warm_up()
        return requests

    @cached_property
    def _requests(self) -> "SimpleQueue[_Request]":
        with suppress(RuntimeError):  # OpenVINO may refuse what another machine compiled.
            if requests := self._compiling.result():
                return requests
        with _SETUP_LOCK:
            converted = self._convert()
        requests = self._compile(converted)
        assert requests
        return requests

    def __call__(self, *arrays: np.ndarray) -> list[np.ndarray]:
        count = len(arrays[0])
        with self._lock:
            requests = self._requests
        held = [requests.get()]
        try:
            with suppress(Empty):
                while len(held) < count:
                    held.append(requests.get_nowait())
            results = [np.empty((count, *output.shape[1:]), output.dtype) for output in held[0].outputs]
            # Each request takes its next item as soon as it has finished its last.
            for item in range(-len(held), count):
                request = held[item % len(held)]
                if item >= 0:
                    request.finish(results, item)
                if item + len(held) < count:
                    request.start(arrays, item + len(held))
        finally:
            for request in held:
                requests.put(request)
        return results


class _Request:
    """An OpenVINO infer request, for one item of a batch."""

    def __init__(self, model: Any) -> None:
        self._request = model.create_infer_request()
        self._inputs = [tensor.data for tensor in self._request.input_tensors]
        self.outputs = [
            tensor.data.view(np.uint16) if tensor.element_type == _openvino().Type.bf16 else tensor.data
            for tensor in self._request.output_tensors
        ]

    def warm_up(self) -> None:
        """Make the first of each call that threads will later make at once. See `_SETUP_LOCK`."""
        self.start([np.zeros_like(buffer) for buffer in self._inputs], 0)
        self._request.wait()

    def start(self, arrays: Sequence[np.ndarray], item: int) -> None:
        self._request.wait()  # A call that was interrupted may have left it running.
        for buffer, array in zip(self._inputs, arrays, strict=True):
            buffer[0] = array[item]
        self._request.start_async()

    def finish(self, results: Sequence[np.ndarray], item: int) -> None:
        self._request.wait()
        for result, output in zip(results, self.outputs, strict=True):
            result[item] = output[0]
