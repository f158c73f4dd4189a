"""The lens of an iPhone's video. It is in the video track's own metadata, which FFmpeg does not read."""

import struct
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

FOCAL_KEY = "com.apple.quicktime.camera.focal_length.35mm_equivalent"
_TEXT, _FLOAT = 1, 23
_MAX_VALUE = 256

_Box = tuple[bytes, int, int]
"""Its type, and where its content starts and stops in the file."""


def track_focal(path: Path) -> float | None:
    """The 35 mm equivalent focal length in a MOV or MP4 file, if a track states one."""
    with path.open("rb") as file, suppress(ValueError, struct.error):
        for meta in _find(file, (b"", 0, path.stat().st_size), b"moov", b"trak", b"meta"):
            for keys in _find(file, meta, b"keys"):
                # A version and a count come before the keys, and each value is filed under its key's number.
                for number, key in enumerate(_children(file, (b"", keys[1] + 8, keys[2])), 1):
                    if _content(file, key) == FOCAL_KEY.encode():
                        data = next(_find(file, meta, b"ilst", number.to_bytes(4), b"data"), None)
                        return _number(_content(file, data)) if data else None
    return None


def _number(data: bytes) -> float:
    kind, value = int.from_bytes(data[:4]), data[8:]
    if kind == _FLOAT:
        return struct.unpack(">f", value)[0]
    return float(value) if kind == _TEXT else float(int.from_bytes(value[:8]))


def _find(file: BinaryIO, box: _Box, kind: bytes, *deeper: bytes) -> Iterator[_Box]:
    for child in _children(file, box):
        if child[0] == kind:
            yield from _find(file, child, *deeper) if deeper else [child]


def _children(file: BinaryIO, box: _Box) -> Iterator[_Box]:
    _, start, stop = box
    while start + 8 <= stop:
        file.seek(start)
        size, kind = struct.unpack(">I4s", file.read(8))
        size, header = (int.from_bytes(file.read(8)), 16) if size == 1 else (size, 8)
        if size < header:
            return
        yield kind, start + header, min(start + size, stop)
        start += size


def _content(file: BinaryIO, box: _Box) -> bytes:
    file.seek(box[1])
    return file.read(min(max(box[2] - box[1], 0), _MAX_VALUE))
