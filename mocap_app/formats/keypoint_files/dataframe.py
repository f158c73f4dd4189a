"""A pandas DataFrame of numbers in an HDF5 file, in `table` or `fixed` format.

pandas would unpickle parts of the file, and so run whatever code they name. Here nothing is unpickled.
"""

import math
import pickletools
from pathlib import Path
from typing import Any

import numpy as np

from mocap_app.formats.keypoint_files.contents import MAX_BYTES

Label = tuple[str, ...]
"""A name for each level."""


def read(path: Path) -> tuple[list[str], list[Label], np.ndarray]:
    """Each row's label at its last level, the columns' labels, and the values."""
    import h5py

    with path.open("rb") as stream:
        try:
            with h5py.File(stream, "r") as file:
                groups = [group for group in file.values() if group is not None and "pandas_type" in group.attrs]
                if len(groups) != 1:
                    raise ValueError(f"not DeepLabCut's predictions: it holds {len(groups)} pandas tables, not one")
                index, blocks = (_table if "table" in groups[0] else _fixed)(groups[0])
        except (OSError, RuntimeError, KeyError) as error:
            raise ValueError(f"not an HDF5 file that can be read, or a damaged one ({error})") from error
    for labels, values in blocks:
        if values.dtype.kind not in "fiu" or values.shape != (len(index), len(labels)):
            raise ValueError("its columns are not all numbers; save it from DeepLabCut as CSV")
    columns = [label for labels, _ in blocks for label in labels]
    return index, columns, np.hstack([values for _, values in blocks], dtype=float)


Blocks = list[tuple[list[Label], np.ndarray]]
"""Columns of one type are kept together."""


def _table(group: Any) -> tuple[list[str], Blocks]:
    table = group["table"]
    rows = _array(table)
    names = [name for name in rows.dtype.names or () if name.startswith("values_block")]
    return _texts(rows["index"]), [(_pickled_labels(table.attrs[f"{name}_kind"]), rows[name]) for name in names]


def _fixed(group: Any) -> tuple[list[str], Blocks]:
    names = (f"block{number}" for number in range(group.attrs["nblocks"]))
    blocks = [(_labels(group, f"{name}_items"), _array(group[f"{name}_values"])) for name in names]
    return [label[-1] for label in _labels(group, "axis1")], blocks


def _labels(group: Any, axis: str) -> list[Label]:
    if axis in group:
        return [(text,) for text in _texts(_array(group[axis]))]
    levels = range(group.attrs[f"{axis}_nlevels"])
    each = [_texts(_array(group[f"{axis}_level{n}"])[_array(group[f"{axis}_label{n}"])]) for n in levels]
    return list(zip(*each, strict=True))


def _array(dataset: Any) -> np.ndarray:
    if math.prod(dataset.shape) * dataset.dtype.itemsize > MAX_BYTES:
        raise ValueError("it unpacks to over 1 GB; split it")
    return dataset[()]


def _texts(values: np.ndarray) -> list[str]:
    return [value.decode(errors="replace") if isinstance(value, bytes) else str(value) for value in values.tolist()]


def _pickled_labels(pickled: bytes) -> list[Label]:
    """Picks the strings out of a list of tuples in pickle's protocol 0, which PyTables uses."""
    labels: list[Label] = []
    words: list[str] = []
    memo: dict[Any, list[str]] = {}
    for opcode, argument, _ in pickletools.genops(bytes(pickled)):
        match opcode.name:
            case "UNICODE" | "STRING" | "INT" | "LONG":
                words.append(str(argument))
            case "PUT":
                memo[argument] = words[-1:]
            case "GET":
                words += memo[argument]
            case "APPEND":
                labels.append(tuple(words))
                words = []
            case "MARK" | "LIST" | "TUPLE" | "STOP":
                pass
            case _:
                raise ValueError("its columns' labels are not plain text; save it from DeepLabCut as CSV")
    return labels
