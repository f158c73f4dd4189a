"""Dataclasses to and from JSON values, led by their type annotations. Arrays go into a zip archive beside the JSON.

A new field with a default needs no change here, and older projects open with that default.
"""

import dataclasses
from io import BytesIO
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, get_args, get_origin, get_type_hints
from zipfile import ZipFile

import numpy as np


def encode(value: Any, kind: Any, archive: ZipFile) -> Any:
    if value is None:
        return None
    if isinstance(kind, UnionType):
        choices = _choices(kind)
        if len(choices) == 1:
            return encode(value, get_args(kind)[0], archive)
        return {"type": type(value).__name__, **encode(value, type(value), archive)}
    if dataclasses.is_dataclass(kind):
        return {name: encode(getattr(value, name), inner, archive) for name, inner in get_type_hints(kind).items()}
    if get_origin(kind) is tuple:
        return [encode(item, get_args(kind)[0], archive) for item in value]
    if get_origin(kind) is dict:
        key_kind, item_kind = get_args(kind)
        return [[encode(key, key_kind, archive), encode(item, item_kind, archive)] for key, item in value.items()]
    if kind is np.ndarray:
        name = f"{len(archive.filelist)}.npy"
        with archive.open(name, "w", force_zip64=True) as file:
            np.save(file, value, allow_pickle=False)
        return name
    return value.as_posix() if kind is Path else kind(value)


def decode(value: Any, kind: Any, archive: ZipFile) -> Any:
    """Raises `TypeError`, `ValueError` or `LookupError` for anything that `encode` would not have written."""
    if isinstance(kind, UnionType):
        if value is None and NoneType in get_args(kind):
            return None
        choices = _choices(kind)
        return decode(value, choices[value["type"]] if len(choices) > 1 else get_args(kind)[0], archive)
    if dataclasses.is_dataclass(kind) and isinstance(kind, type):
        given = _expect(value, dict)
        return kind(
            **{
                name: decode(given[name], inner, archive)
                for name, inner in get_type_hints(kind).items()
                if name in given
            }
        )
    if get_origin(kind) is tuple:
        return tuple(decode(item, get_args(kind)[0], archive) for item in _expect(value, list))
    if get_origin(kind) is dict:
        key_kind, item_kind = get_args(kind)
        return {decode(key, key_kind, archive): decode(item, item_kind, archive) for key, item in _expect(value, list)}
    if kind is np.ndarray:
        # Read whole, since only then does the archive test its checksum.
        return np.lib.format.read_array(BytesIO(archive.read(value)), allow_pickle=False)
    return Path(_expect(value, str)) if kind is Path else _expect(value, kind)


def _choices(union: UnionType) -> dict[str, Any]:
    return {choice.__name__: choice for choice in get_args(union) if choice is not NoneType}


def _expect(value: Any, kind: type) -> Any:
    if type(value) is not kind:
        raise TypeError(f"found {type(value).__name__} in place of {kind.__name__}")
    return value
