"""BVH: one file for each person, Y up, a T-pose at rest."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from mocap_app.formats.motion import each_motion
from mocap_app.formats.options import ExportOptions
from mocap_app.formats.presets import PRESETS
from mocap_app.formats.rig import Bone, bones_of
from mocap_app.kinematics.rotations import continuous_euler
from mocap_app.progress import Progress
from mocap_app.take import Take

ORDERS = ("ZXY", "ZYX", "YXZ", "YZX", "XYZ", "XZY")
"""The most usual first."""
SAFE = np.sin(np.radians(60))
"""A middle angle up to this keeps well clear of gimbal lock."""


def write(take: Take, path: Path, options: ExportOptions, progress: Progress) -> None:
    preset = PRESETS[options.preset]
    for file_path, motion in each_motion(take, path, options, progress):
        bones = bones_of(motion, preset)
        channels: list[np.ndarray] = []
        lines = ["HIERARCHY", *_describe(bones, 0, preset.per_metre, channels), "MOTION"]
        lines += [f"Frames: {len(motion.root)}", f"Frame Time: {1 / motion.fps:.12f}"]
        np.savetxt(file_path, np.hstack(channels), fmt="%.5f", header="\n".join(lines), comments="")


def _describe(bones: list[Bone], index: int, scale: float, channels: list[np.ndarray]) -> Iterator[str]:
    """The lines of a bone and all below it. Their columns join `channels` in the same order."""
    bone = bones[index]
    order = _steadiest_order(bone.rotations)
    names = [f"{axis}rotation" for axis in order]
    if bone.translations is not None:
        names = ["Xposition", "Yposition", "Zposition", *names]
        channels.append(bone.translations * scale)
    channels.append(np.degrees(continuous_euler(bone.rotations, order)))

    body = [_offset(bone.offset * scale), f"CHANNELS {len(names)} {' '.join(names)}"]
    for child, other in enumerate(bones):
        if other.parent == index:
            body += _describe(bones, child, scale, channels)
    if bone.tip is not None:
        body += _block("End Site", [_offset(bone.tip * scale)])
    return _block(f"{'JOINT' if index else 'ROOT'} {bone.name}", body)


def _steadiest_order(rotations: np.ndarray) -> str:
    """The usual order, unless this motion comes near its gimbal lock, where curves swing wildly."""
    sines = abs(rotations).max(0)  # Row `first axis`, column `last axis` holds the sine of the middle angle.
    return min(ORDERS, key=lambda order: max(SAFE, sines["XYZ".index(order[0]), "XYZ".index(order[2])]))


def _block(title: str, body: list[str]) -> Iterator[str]:
    yield from (title, "{", *(f"\t{line}" for line in body), "}")


def _offset(vector: np.ndarray) -> str:
    return "OFFSET {:z.6f} {:z.6f} {:z.6f}".format(*vector)
