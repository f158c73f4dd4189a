"""Keeps a dataclass of arrays on disk, so that what took long to make is made once."""

from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from mocap_app.files import atomic

T = TypeVar("T")


def save(record: Any, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with atomic(path) as draft:
        np.savez(draft, **{field.name: getattr(record, field.name) for field in fields(record)})


def load(kind: Callable[..., T], path: Path) -> T:
    with np.load(path) as arrays:
        return kind(**arrays)


def cached(kind: Callable[..., T], path: Path, make: Callable[[], T]) -> T:
    if not path.exists():
        save(make(), path)
    return load(kind, path)
