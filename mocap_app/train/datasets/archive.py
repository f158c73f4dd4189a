"""Reads the pickled dicts in the data sets' .npz files without running anything that they name.

Even numpy's own constructors are kept from the pickle, since with a forged dtype they take its bytes for pointers.
"""

import math
import pickle
import re
import zipfile
from collections import OrderedDict
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy

from mocap_app.errors import MocapError

MOST_BYTES = 8e9
_NPY_HEADERS = {(1, 0): npy.read_array_header_1_0, (2, 0): npy.read_array_header_2_0}


def keys(path: Path) -> list[str]:
    with _open(path) as archive:
        return [name.removesuffix(".npy") for name in archive.namelist()]


def read(path: Path, key: str) -> dict[Any, Any]:
    """The dict that `np.savez(path, key=...)` was given."""
    if key not in (present := keys(path)):
        raise MocapError(f"{path}: has no key {key}, only {', '.join(present) or 'none'}")
    with _open(path) as archive:
        if archive.getinfo(f"{key}.npy").file_size > MOST_BYTES:
            raise MocapError(f"{path}: its {key} is over the limit of {MOST_BYTES / 1e9:g} GB")
        try:
            with archive.open(f"{key}.npy") as file:
                return _unpickle(file)
        except Exception as error:  # A damaged pickle can raise anything.
            raise MocapError(f"{path}: its {key} cannot be read: {error or type(error).__name__}") from error


def entry(container: Any, key: str | int, where: str) -> Any:
    """`where` names the container for the user."""
    if isinstance(container, dict) and key in container:
        return container[key]
    if isinstance(container, list | tuple) and isinstance(key, int) and key < len(container):
        return container[key]
    raise MocapError(f"{where} has no entry {key!r}")


def named(container: Any, where: str) -> dict[str, Any]:
    if not isinstance(container, dict) or not all(isinstance(key, str) for key in container):
        raise MocapError(f"{where} must be a dict with names for keys")
    return container


def frames(container: Any, key: str | int, where: str, *shape: int) -> np.ndarray:
    """An entry that must hold finite numbers of this shape for each frame."""
    values = entry(container, key, where)
    if not isinstance(values, np.ndarray) or values.dtype.hasobject:
        raise MocapError(f"{where}[{key!r}] must be an array of numbers")
    if not values.ndim or values.shape[1:] != shape or len(values) < 2:
        wanted = ", ".join(["2 or more frames", *map(str, shape)])
        raise MocapError(f"{where}[{key!r}] must have the shape ({wanted}), not {values.shape}")
    if not np.isfinite(values).all():
        raise MocapError(f"{where}[{key!r}] holds a number that is not finite")
    return np.asarray(values, np.float32)


def _open(path: Path) -> zipfile.ZipFile:
    try:
        return zipfile.ZipFile(path)
    except OSError as error:
        raise MocapError(f"{path}: {error.strerror}") from error
    except zipfile.BadZipFile as error:
        raise MocapError(f"{path}: not an .npz file, or one that was cut short") from error


def _unpickle(file: IO[bytes]) -> dict[Any, Any]:
    shape, _, dtype = _NPY_HEADERS[npy.read_magic(file)](file)
    if shape or not dtype.hasobject or not isinstance(value := _Unpickler(file).load().item(), dict):
        raise ValueError("it is not a dict")
    return value


class _Dtype:
    def __init__(self, code: str) -> None:
        if not re.fullmatch(r"[biufO]\d", code):
            raise pickle.UnpicklingError(f"it holds an array of type {code}, not of numbers")
        self.code = code
        self.order: Any = "="

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.order = state[1]

    def real(self) -> np.dtype:
        return np.dtype(object if self.code[0] == "O" else self.code).newbyteorder(self.order)


class _Array(np.ndarray):
    def __setstate__(self, state: Any) -> None:
        version, shape, stand_in, fortran, data = state
        dtype = stand_in.real()
        if len(data) != math.prod(shape) * (1 if dtype.hasobject else dtype.itemsize):
            raise pickle.UnpicklingError("an array's values do not fill its shape")
        super().__setstate__((version, shape, dtype, fortran, data))


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        # New functions each time, and no classes: a pickle can set attributes on whatever it is handed.
        builders: dict[str, Any] = {
            "numpy.ndarray": None,
            "numpy.dtype": lambda code, *flags: _Dtype(code),
            "numpy._core.multiarray._reconstruct": lambda *unused: _Array(0),
            "numpy._core.multiarray.scalar": lambda dtype, data: np.frombuffer(data, dtype.real()).item(),
            "collections.OrderedDict": lambda: OrderedDict(),
        }
        wanted = f"{module}.{name}".replace("numpy.core.", "numpy._core.")
        if wanted not in builders:
            raise pickle.UnpicklingError(f"it asks for {module}.{name}, and only arrays and plain containers are built")
        return builders[wanted]
