"""C3D markers: the joint centres in millimetres with Z up, as gait laboratories have them.

The file is a header, the parameters and the frames, each starting on a block. Its numbers are little-endian floats.
"""

import struct
from pathlib import Path

import numpy as np

from mocap_app.errors import MocapError
from mocap_app.formats.common.motion import each_motion
from mocap_app.formats.options import ExportOptions
from mocap_app.progress import Progress
from mocap_app.take import Take

MAX_FRAMES = 65534
"""The header counts frames in 16 bits, and readers take the last value to mean that it overflowed."""
BLOCK = 512
_KEY, _INTEL = 0x50, 84
_FLOATS = -1.0
"""A negative scale says that the points are stored as floats."""
Value = int | float | str | tuple[str, ...]


def write(take: Take, path: Path, options: ExportOptions, progress: Progress) -> None:
    for file_path, motion in each_motion(take, path, options, progress):
        names, count, rate = motion.skeleton.names, len(motion.root), float(motion.fps)
        if count > MAX_FRAMES:
            raise MocapError(
                f"{path.name}: C3D holds up to {MAX_FRAMES} frames, not {count}; lower the rate or trim the take"
            )
        points = np.zeros((count, len(names), 4), "<f4")
        points[..., :3] = motion.markers()[..., [0, 2, 1]] * [1000, -1000, 1000]
        points[~motion.present] = 0, 0, 0, -1  # A negative residual marks a missing point.
        parameters = _parameters(names, count, rate)
        data_start = 2 + len(parameters) // BLOCK
        header = struct.pack("<BB5HfHHf", 2, _KEY, len(names), 0, 1, count, 0, _FLOATS, data_start, 0, rate)
        with file_path.open("wb") as file:
            for section in (header, parameters, points.tobytes()):
                file.writelines([section, bytes(-len(section) % BLOCK)])


def _parameters(names: tuple[str, ...], count: int, rate: float, blocks: int = 2) -> bytes:
    """In whole blocks: as many more than `blocks` as the names need."""
    groups: dict[str, dict[str, Value]] = {
        "POINT": {
            "USED": len(names),
            "FRAMES": count,
            "DATA_START": 2 + blocks,  # Blocks count from 1, and the header is the first.
            "SCALE": _FLOATS,
            "RATE": rate,
            "UNITS": "mm",
            "X_SCREEN": "+X",
            "Y_SCREEN": "+Z",
            "LABELS": names,
            "DESCRIPTIONS": (" ",) * len(names),
        },
        "ANALOG": {"USED": 0, "RATE": 0.0, "GEN_SCALE": 1.0},
        "FORCE_PLATFORM": {"USED": 0},
    }
    section = bytes([1, _KEY, blocks, _INTEL])
    for number, (group, parameters) in enumerate(groups.items(), 1):
        section += _record(group, -number, b"")
        section += b"".join(_record(name, number, _encoded(value)) for name, value in parameters.items())
    if len(section) >= blocks * BLOCK:
        return _parameters(names, count, rate, blocks + 1)
    return section.ljust(blocks * BLOCK, b"\0")


def _record(name: str, group: int, body: bytes) -> bytes:
    """A group or a parameter: its name, the distance to the next record, the body and an empty description."""
    return struct.pack(f"<bb{len(name)}sH", len(name), group, name.encode(), len(body) + 3) + body + b"\0"


def _encoded(value: Value) -> bytes:
    """The size of an item (-1 for text), the number of dimensions, those dimensions and the items."""
    if isinstance(value, int):
        return struct.pack("<bBH", 2, 0, value)
    if isinstance(value, float):
        return struct.pack("<bBf", 4, 0, value)
    if isinstance(value, str):
        return struct.pack("<bBB", -1, 1, len(value)) + value.encode()
    width = max(map(len, value))
    return struct.pack("<bBBB", -1, 2, width, len(value)) + "".join(text.ljust(width) for text in value).encode()
