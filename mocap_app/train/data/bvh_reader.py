"""Reads a BVH file of any skeleton."""

import re
from dataclasses import dataclass
from itertools import islice, takewhile
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from mocap_app.errors import MocapError

_MOST_POSES = 10_000_000
"""Frames times joints: about a gigabyte."""
_LARGEST = 1e9
_CHANNELS = {axis + kind for axis in "XYZ" for kind in ("POSITION", "ROTATION")}


@dataclass(frozen=True, eq=False)
class Bvh:
    names: list[str]
    parents: list[int]
    offsets: np.ndarray
    """(J, 3)"""
    fps: float
    positions: np.ndarray
    """(F, J, 3) in the file's unit."""
    orientations: np.ndarray
    """(F, J, 3, 3)"""


def read_bvh(path: Path) -> Bvh:
    try:
        return _parse(path.read_text(encoding="utf-8-sig", errors="replace"))
    except OSError as error:
        raise MocapError(f"{path}: {error.strerror}") from error
    except ValueError as error:
        raise MocapError(f"{path}: not a usable BVH file ({str(error)[:200]})") from error


def _parse(text: str) -> Bvh:
    motion = re.search(r"MOTION\s+Frames\s*:\s*(\d+)\s+Frame\s+Time\s*:\s*(\S+)", text, re.IGNORECASE)
    if not motion:
        raise ValueError("it has no MOTION section")
    names, parents, offsets, channels = _hierarchy(text[: motion.start()])
    frames, step, width = int(motion[1]), float(motion[2]), sum(map(len, channels))
    values = np.array(text[motion.end() :].split(), float)
    if not frames or not width or len(values) != frames * width:
        raise ValueError(f"{frames} frames of {width} channels, but {len(values)} numbers")
    if frames * len(names) > _MOST_POSES:
        raise ValueError(f"its frames times its joints are over the limit of {_MOST_POSES:,}; cut it into parts")
    if not ((abs(values) < _LARGEST).all() and (abs(offsets) < _LARGEST).all() and 1e-4 <= step <= 1):
        raise ValueError("a number or the frame time is out of range")

    columns = iter(values.reshape(frames, width).T)
    positions = np.tile(offsets, (frames, 1, 1))
    orientations = np.tile(np.eye(3), (frames, len(names), 1, 1))
    for joint, parent in enumerate(parents):
        angles = {}
        for channel in channels[joint]:
            if channel.endswith("POSITION"):
                positions[:, joint, "XYZ".index(channel[0])] = next(columns)
            else:
                angles[channel[0]] = next(columns)
        if angles:
            turn = Rotation.from_euler("".join(angles), np.column_stack([*angles.values()]), degrees=True)
            orientations[:, joint] = turn.as_matrix()
        if parent >= 0:
            above = orientations[:, parent]
            positions[:, joint] = positions[:, parent] + np.einsum("fab,fb->fa", above, positions[:, joint])
            orientations[:, joint] = above @ orientations[:, joint]
    return Bvh(names, parents, offsets, 1 / step, positions, orientations)


def _hierarchy(text: str) -> tuple[list[str], list[int], np.ndarray, list[list[str]]]:
    """End sites count as joints without channels."""
    names: list[str] = []
    parents: list[int] = []
    offsets: list[list[float]] = []
    channels: list[list[str]] = []
    open_joints: list[int] = []
    words = iter(re.findall(r"[{}]|[^\s{}]+", text))
    for word in words:
        match word.upper():
            case "ROOT" | "JOINT" | "END":
                parents.append(open_joints[-1] if open_joints else -1)
                open_joints.append(len(names))
                names.append(" ".join(takewhile(lambda word: word != "{", words)))  # A name may hold spaces.
                offsets.append([])
                channels.append([])
            case "OFFSET" if open_joints:
                offsets[open_joints[-1]] = [*map(float, islice(words, 3))]
            case "CHANNELS" if open_joints:
                count = min(int(next(words, "0")), 7)
                own = channels[open_joints[-1]] = [word.upper() for word in islice(words, count)]
                if len(_CHANNELS.intersection(own)) != len(own):
                    raise ValueError(f"the channels of {names[open_joints[-1]]} must be distinct, such as Xrotation")
            case "}" if open_joints:
                open_joints.pop()
            case _ if names:
                raise ValueError(f"{word!r} is out of place, after {names[-1]}")
    if open_joints:
        raise ValueError(f"the braces of {names[open_joints[-1]]} are not closed")
    for name, offset in zip(names, offsets, strict=True):
        if len(offset) != 3:
            raise ValueError(f"{name} has no OFFSET")
    return names, parents, np.array(offsets), channels
