"""The binary FBX container, version 7.4: a tree of named records. What is not changed is written back as it was."""

import struct
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import Any, Self

import numpy as np

_MAGIC = b"Kaydara FBX Binary  \0\x1a\0" + struct.pack("<I", 7400)
_RECORD = struct.Struct("<IIIB")
"""Where the record ends in the file, the number and the size of its values, and the length of its name."""
_ARRAY = struct.Struct("<III")
"""The number of items, whether they are compressed, and their size."""
_NUMBERS = {b"B": "?", b"C": "?", b"Z": "i1", b"Y": "<i2", b"I": "<i4", b"L": "<i8", b"F": "<f4", b"D": "<f8"}
"""In lower case, a code stands for an array."""
_FOOTER_START, _FOOTER_END = 20, 140
"""The bytes before and after the footer's padding."""


@dataclass(eq=False)
class Record:
    name: bytes
    values: list[bytes]
    """Each with its type's code."""
    children: list["Record"] | None

    def __getitem__(self, index: int) -> Any:
        code, body = self.values[index][:1], self.values[index][1:]
        if code in _NUMBERS:
            return np.frombuffer(body, _NUMBERS[code]).item()
        if code.isupper():
            return body[4:]
        items = body[_ARRAY.size :]
        return np.frombuffer(zlib.decompress(items) if _ARRAY.unpack_from(body)[1] else items, _NUMBERS[code.upper()])

    def __setitem__(self, index: int, value: Any) -> None:
        """Replace a number, a string or an array with another of its type."""
        code = self.values[index][:1]
        if isinstance(value, bytes):
            self.values[index] = code + struct.pack("<I", len(value)) + value
            return
        body = np.asarray(value, _NUMBERS[code.upper()]).tobytes()
        self.values[index] = code + (body if code.isupper() else _ARRAY.pack(len(value), 0, len(body)) + body)

    def find(self, name: bytes) -> Iterator["Record"]:
        """All of that name below this one, at any depth."""
        for child in self.children or ():
            if child.name == name:
                yield child
            yield from child.find(name)


@dataclass
class Fbx:
    root: Record
    footer: bytes

    @classmethod
    def read(cls, path: Path) -> Self:
        file = BytesIO(path.read_bytes())
        if file.read(len(_MAGIC)) != _MAGIC:
            raise ValueError("it is not binary FBX 7.4")
        return cls(Record(b"", [], _read_children(file)), file.read())

    def write(self, path: Path) -> None:
        file = BytesIO()
        file.write(_MAGIC)
        _write_children(file, self.root.children or [])
        file.write(self.footer[:_FOOTER_START])
        file.write(bytes(16 - file.tell() % 16) + self.footer[-_FOOTER_END:])
        path.write_bytes(file.getbuffer())


def _read_children(file: BytesIO) -> list[Record]:
    """Up to the record of zeros that ends a list."""
    children = []
    while any(head := _RECORD.unpack(file.read(_RECORD.size))):
        end, count, _, name_length = head
        name, values = file.read(name_length), [_read_value(file) for _ in range(count)]
        children.append(Record(name, values, _read_children(file) if file.tell() < end else None))
    return children


def _read_value(file: BytesIO) -> bytes:
    code = file.read(1)
    if code in _NUMBERS:
        return code + file.read(np.dtype(_NUMBERS[code]).itemsize)
    head = file.read(4 if code.isupper() else _ARRAY.size)
    return code + head + file.read(int.from_bytes(head[-4:], "little"))


def _write_children(file: BytesIO, children: list[Record]) -> None:
    for record in children:
        start = file.tell()
        file.writelines([bytes(_RECORD.size), record.name, *record.values])
        if record.children is not None:
            _write_children(file, record.children)
        head = _RECORD.pack(file.tell(), len(record.values), sum(map(len, record.values)), len(record.name))
        file.getbuffer()[start : start + _RECORD.size] = head
    file.write(bytes(_RECORD.size))
