"""Chooses the device that networks run on."""

import sys
import warnings
from functools import cache
from pathlib import Path

from mocap_app.errors import MocapError
from mocap_app.system import libraries


def choose_device(device: str) -> str:
    """The device that `auto` stands for here. Refuses one that is not there, or that torch cannot compute on."""
    gpus = _gpus() if device != "cpu" else {}
    working = [*(name for name, failure in gpus.items() if not failure), "cpu"]
    if gpus.get(device):
        raise MocapError(f"device {device}: this build of torch cannot run on it ({gpus[device]}); use the CPU")
    if device != "auto" and device not in working:
        raise MocapError(f"device {device}: not available on this machine, which has {', '.join(working)}")
    return working[0] if device == "auto" else device


def device_name(device: str) -> str:
    """Its name for the user. Like `choose_device`, it imports torch where there may be a GPU."""
    if (device := choose_device(device)) == "cuda":
        import torch

        return torch.cuda.get_device_name()
    return {"cpu": "CPU", "mps": "Apple GPU"}[device]


@cache
def _gpus() -> dict[str, str]:
    """Each kind of GPU that torch sees, and why it does not work: empty if it does."""
    if not _has_driver():  # Importing torch takes longer than a short clip does.
        return {}
    import torch

    return {name: _kernel_failure(name) for name in ("cuda", "mps") if getattr(torch, name).is_available()}


def _has_driver() -> bool:
    """Apple's, AMD's or NVIDIA's."""
    cuda = "nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1"
    return sys.platform == "darwin" or Path("/dev/kfd").exists() or libraries.loads(cuda)


def _kernel_failure(device: str) -> str:
    """torch calls a GPU available even if it is older than any that its kernels were built for."""
    import torch

    try:
        with warnings.catch_warnings(action="ignore"):
            (torch.ones(2, device=device) + 1).cpu()
    except Exception as error:  # Its class depends on the build and on the step that fails.
        return str(error).strip().partition("\n")[0] or type(error).__name__
    return ""
