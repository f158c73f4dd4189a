"""What goes wrong with disks."""

from contextlib import contextmanager

import pytest


@contextmanager
def full_disk(room):
    """No file of this process or its children can grow past so many bytes."""
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def cut_short(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


def lose_a_block(path):
    """It keeps its size."""
    content = bytearray(path.read_bytes())
    start, size = len(content) // 2, min(4096, len(content) // 4)
    content[start : start + size] = bytes(byte ^ 0x55 for byte in content[start : start + size])
    path.write_bytes(content)


DAMAGE = [cut_short, lose_a_block]
