"""Values to and from JSON by `schema`. Arrays go into a zip archive beside the JSON."""

import math
from io import BytesIO
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import numpy as np

from mocap_app.formats.project.schema import ATTRIBUTES, EDITS, NAMES, RECORDS
from mocap_app.take import Take


def encode(value: Any, kind: Any, archive: ZipFile) -> Any:
    match kind:
        case _ if kind is EDITS:
            (name,) = (name for name, edit in EDITS.items() if edit is type(value))
            return {"type": name, **encode(value, type(value), archive)}
        case str():
            with archive.open(name := f"{len(archive.filelist)}.npy", "w", force_zip64=True) as file:
                np.save(file, value, allow_pickle=False)
            return name
        case (inner, None):
            return None if value is None else encode(value, inner, archive)
        case [inner]:
            return [encode(item, inner, archive) for item in value]
        case dict():
            return [[int(key), encode(item, kind[int], archive)] for key, item in value.items()]
        case _ if kind in RECORDS:
            fields = ((key, ATTRIBUTES.get((kind, key), key), inner) for key, inner in RECORDS[kind].items())
            return {key: encode(getattr(value, name), inner, archive) for key, name, inner in fields}
    return value.as_posix() if kind is Path else kind(value)


class Decoder:
    """Raises `TypeError`, `ValueError` or `LookupError` for anything that `encode` would not have written."""

    def __init__(self, archive: ZipFile, index: dict[str, Any]) -> None:
        self._archive = archive
        if odd := [name for key, own in NAMES.values() for name in sorted({*index[key]} ^ {*own})]:
            raise ValueError(f"{odd[0]} is a joint that only one of the file and the app has")
        # Arrays are put in the app's order of joints, whatever the file's.
        self._orders = {axis: [index[key].index(name) for name in own] for axis, (key, own) in NAMES.items()}
        self._sizes = {axis: len(index[key]) for axis, (key, _) in NAMES.items()}

    def __call__(self, value: Any, kind: Any, key: str = "", sizes: dict[str, int] | None = None) -> Any:
        """`sizes` holds the lengths of the axes that the value's record has shown so far."""
        match kind:
            case _ if kind is EDITS:
                rest = dict(_expect(value, dict, key))
                return self(rest, EDITS[rest.pop("type")], key)
            case str():
                return self._array(value, kind, key, {} if sizes is None else sizes)
            case (inner, None):
                return None if value is None else self(value, inner, key)
            case [inner]:
                return tuple(self(item, inner, key) for item in _expect(value, list, key))
            case dict():
                return {self(number, int): self(item, kind[int], key) for number, item in _expect(value, list, key)}
            case _ if kind in RECORDS:
                if differing := _expect(value, dict, key).keys() ^ RECORDS[kind].keys():
                    raise ValueError(f"{min(differing)} is missing from {key}, or unknown there")
                own: dict[str, int] = {}
                fields = {name: self(value[name], inner, name, own) for name, inner in RECORDS[kind].items()}
                return kind(**{ATTRIBUTES.get((kind, name), name): field for name, field in fields.items()})
        return Path(_expect(value, str, key)) if kind is Path else _expect(value, kind, key)

    def _array(self, value: Any, kind: str, key: str, sizes: dict[str, int]) -> np.ndarray:
        array, axes = read_array(self._archive, value), kind.removesuffix(" ?").split()
        shape = tuple(
            int(axis) if axis.isdigit() else (self._sizes if axis in "NJKC" else sizes).setdefault(axis, size)
            for axis, size in zip(axes, array.shape + (0,) * len(axes), strict=False)
        )
        if array.shape != shape or array.dtype.kind not in "bif":
            raise ValueError(f"{key} should be {shape} numbers, not {array.shape} of {array.dtype}")
        if (np.isinf(array) if kind.endswith("?") else ~np.isfinite(array)).any():
            raise ValueError(f"{key} holds values that are not numbers")
        for position, axis in enumerate(axes):
            if axis in self._orders and self._orders[axis] != [*range(shape[position])]:
                array = array.take(self._orders[axis], position)
        return array


def read_array(archive: ZipFile, name: str | np.ndarray) -> np.ndarray:
    """A migration may have put an array in place of the name."""
    if isinstance(name, np.ndarray):
        return name
    # Read whole, since only then does the archive test its checksum.
    return np.lib.format.read_array(BytesIO(archive.read(name)), allow_pickle=False)


def check_take(take: Take) -> None:
    """Raises `ValueError` for values of the right types and shapes that make no sense together."""
    count, people = len(take.times), take.people
    tracks = *take.observations.tracks.values(), *(person.track for person in people)
    sizes = take.clip.width, take.clip.height, take.camera.focal, *(person.height for person in people)
    if not count or not all(0 < size < math.inf for size in sizes):
        raise ValueError("a size is not a positive number")
    if not all((np.diff(times) > 0).all() for times in (take.times, take.clip.times)):
        raise ValueError("times do not rise")
    for frames in (np.array([0, *take.observations.cuts]), *(t.frames for t in tracks), *(p.frames for p in people)):
        if frames.dtype.kind != "i" or (np.diff([-1, *frames.tolist(), count]) <= 0).any():
            raise ValueError("frames do not rise within the clip")


def _expect(value: Any, kind: type, key: str) -> Any:
    if type(value) is not kind or value != value:  # Only NaN differs from itself.
        raise TypeError(f"{key} should be a {kind.__name__}, not {value!r:.20}")
    return value
