"""This machine's cores and memory."""

import ctypes
import os
import platform
import sys


def cores() -> int:
    """Those that this process may use."""
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def release_memory() -> None:
    """glibc keeps what other threads have freed, such as the decoder's frames, until it is asked for it."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
