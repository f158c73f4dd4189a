"""Runs a torch module on arrays: as it is on a GPU, and on a CPU compiled by OpenVINO.

The compiled form is cached, so a later run on a CPU does not import torch.
"""

import hashlib
import os
import sys
import threading
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

import numpy as np

from mocap_app.errors import MocapError
from mocap_app.files import atomic, cache_dir, caching

if TYPE_CHECKING:
    import torch

Network = Callable[..., list[np.ndarray]]
"""Takes and gives arrays whose first axis is the batch."""


def choose_device(device: str) -> str:
    """The device that `auto` stands for here. Refuses one that is not there."""
    cpu_build = metadata.version("torch").endswith("+cpu")
    present = []
    if device != "cpu" and not cpu_build:
        import torch

        present = [name for name in ("cuda", "mps") if getattr(torch, name).is_available()]
    present.append("cpu")
    if device != "auto" and device not in present:
        raise MocapError(f"device {device}: not available on this machine, which has {', '.join(present)}")
    return present[0] if device == "auto" else device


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

    `sources` are the weights and code that define it: when one changes, it is compiled again. `rough` lets a CPU that
    has bf16 use it.
    """
    device = choose_device(device)
    if device != "cpu":
        return on_torch(build(), device)
    digest = hashlib.sha256(metadata.version("openvino").encode())
    for source in sources:
        digest.update(source.read_bytes())
    path = cache_dir() / "compiled" / f"{name}-{digest.hexdigest()[:16]}.xml"
    if path.exists():
        with suppress(RuntimeError):  # OpenVINO's word for a damaged file, which is made again.
            return _Compiled(path, rough)
    _convert(build(), example, path)
    return _Compiled(path, rough)


def on_torch(module: "torch.nn.Module", device: str) -> Network:
    import torch

    module = module.to(device).eval()

    def run(*arrays: np.ndarray) -> list[np.ndarray]:
        with torch.inference_mode():
            return [out.cpu().numpy() for out in module(*(torch.tensor(a, device=device) for a in arrays))]

    return run


def _openvino() -> ModuleType:
    # OpenVINO reports to its maker when it is imported, unless this package cannot be.
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
    import openvino

    return openvino


def _convert(module: "torch.nn.Module", example: Sequence[np.ndarray], path: Path) -> None:
    import torch

    openvino = _openvino()
    with warnings.catch_warnings(action="ignore"):  # The tracer warns that shapes are fixed, as they are meant to be.
        model = openvino.convert_model(
            module.eval(), example_input=tuple(map(torch.tensor, example)), input=[list(a.shape) for a in example]
        )
    with caching(path.parent), atomic(path) as graph, atomic(path.with_suffix(".bin")) as weights:
        openvino.serialize(model, graph, weights)


class _Compiled:
    """Gives each core its own items of the batch, which is faster than sharing each item among them."""

    def __init__(self, path: Path, rough: bool) -> None:
        openvino = _openvino()
        core = openvino.Core()
        half = rough and "BF16" in core.get_property("CPU", "OPTIMIZATION_CAPABILITIES")
        cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count()
        options = {
            "INFERENCE_PRECISION_HINT": "bf16" if half else "f32",
            "NUM_STREAMS": cores,
            "ENABLE_CPU_PINNING": False,
            "CACHE_DIR": str(path.parent),  # For this CPU, which saves half a second at each start.
        }
        self._queue = openvino.AsyncInferQueue(core.compile_model(path, "CPU", options), cores)
        self._queue.set_callback(_collect)
        self._lock = threading.Lock()

    def __call__(self, *arrays: np.ndarray) -> list[np.ndarray]:
        results: list[list[np.ndarray]] = [[] for _ in arrays[0]]
        with self._lock:
            for item, result in enumerate(results):
                self._queue.start_async([a[item : item + 1] for a in arrays], result)
            self._queue.wait_all()
        return [np.concatenate(parts) for parts in zip(*results, strict=True)]


def _collect(request: Any, result: list[np.ndarray]) -> None:
    result.extend(tensor.data.copy() for tensor in request.output_tensors)
