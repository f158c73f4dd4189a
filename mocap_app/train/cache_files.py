"""Files in the cache of training, so that what took long to make is made once. A damaged one is made again."""

import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import fields
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from mocap_app.system.cache import caching
from mocap_app.system.files import atomic

T = TypeVar("T")


@contextmanager
def making(path: Path) -> Iterator[Path]:
    """Give a temporary path to write to, which becomes `path`, with its checksum beside it."""
    with caching(path.parent), atomic(path) as draft:
        yield draft
        _checksum_file(path).write_bytes(_checksum(draft))


def has(path: Path) -> bool:
    """Whether it is there, just as it was made."""
    try:
        return _checksum_file(path).read_bytes() == _checksum(path)
    except OSError:
        return False


def _checksum_file(path: Path) -> Path:
    return path.with_name(f"{path.name}.crc32")


def _checksum(path: Path) -> bytes:
    checksum = 0
    with path.open("rb") as file:
        while chunk := file.read(1 << 22):
            checksum = zlib.crc32(chunk, checksum)
    return b"%08x" % checksum


def save(record: Any, path: Path) -> None:
    """A dataclass of arrays."""
    with making(path) as draft:
        np.savez(draft, **{field.name: getattr(record, field.name) for field in fields(record)})


def load(kind: Callable[..., T], path: Path) -> T:
    with np.load(path) as arrays:
        return kind(**arrays)


def cached(kind: Callable[..., T], path: Path, make: Callable[[], T]) -> T:
    if not has(path):
        save(make(), path)
    return load(kind, path)
