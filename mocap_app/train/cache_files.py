"""Files in the cache of training, so that what took long to make is made once. A damaged one is made again."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from mocap_app.system.cache import caching
from mocap_app.system.files import atomic, digest

T = TypeVar("T")


@contextmanager
def making(path: Path) -> Iterator[Path]:
    """Give a temporary path to write to, which becomes `path`, with its checksum beside it."""
    with caching(path.parent), atomic(path) as draft:
        yield draft
        Path(f"{path}.sha256").write_text(digest(draft))


def has(path: Path) -> bool:
    """Whether it is there, just as it was made."""
    try:
        return Path(f"{path}.sha256").read_bytes() == digest(path).encode()
    except OSError:
        return False


def save(record: Any, path: Path) -> None:
    """A dataclass of arrays."""
    with making(path) as draft:
        np.savez(draft, **vars(record))


def load(kind: Callable[..., T], path: Path) -> T:
    with np.load(path) as arrays:
        return kind(**arrays)


def cached(kind: Callable[..., T], path: Path, make: Callable[[], T]) -> T:
    if not has(path):
        save(make(), path)
    return load(kind, path)
