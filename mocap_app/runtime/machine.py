"""What this machine has to run networks on."""

import ctypes
import os
import platform
import sys
from functools import cache
from pathlib import Path

from mocap_app.errors import MocapError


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


def cores() -> int:
    """Those that this process may use."""
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def release_memory() -> None:
    """glibc keeps what other threads have freed, such as the decoder's frames, until it is asked for it."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
