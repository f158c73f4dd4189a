"""Reads a BVH file of any skeleton."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from mocap_app.errors import MocapError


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
        return _parse(path.read_text(encoding="utf-8-sig"))
    except (ValueError, IndexError, StopIteration) as error:
        raise MocapError(f"{path}: not a usable BVH file ({str(error) or 'it ends early'})") from error


def _parse(text: str) -> Bvh:
    motion = re.search(r"MOTION\s+Frames\s*:\s*(\d+)\s+Frame\s+Time\s*:\s*(\S+)", text, re.IGNORECASE)
    if not motion:
        raise ValueError("it has no MOTION section")
    names, parents, offsets, channels = _hierarchy(text[: motion.start()])
    frames, step, width = int(motion[1]), float(motion[2]), sum(map(len, channels))
    values = np.array(text[motion.end() :].split(), float)
    if not frames or not width or len(values) != frames * width:
        raise ValueError(f"{frames} frames of {width} channels, but {len(values)} numbers")
    if not (np.isfinite(values).all() and np.isfinite(offsets).all() and 1e-4 <= step <= 1):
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
    open_joints = [-1]
    words = iter(text.split())
    for word in words:
        match word.upper():
            case "ROOT" | "JOINT" | "END":
                parents.append(open_joints[-1])
                open_joints.append(len(names))
                names.append(next(words))
                offsets.append([0, 0, 0])
                channels.append([])
            case "OFFSET":
                offsets[-1] = [float(next(words)) for _ in range(3)]
            case "CHANNELS":
                channels[-1] = [next(words).upper() for _ in range(int(next(words)))]
            case "}":
                open_joints.pop()
    return names, parents, np.array(offsets, float), channels
