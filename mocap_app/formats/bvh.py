"""BVH: one file for each person, Y up, a T-pose at rest."""

from pathlib import Path

import numpy as np

from mocap_app.formats.common.motion import Animation, each_motion
from mocap_app.formats.options import ExportOptions
from mocap_app.formats.presets import PRESETS
from mocap_app.kinematics.rotations import continuous_euler
from mocap_app.progress import Progress
from mocap_app.skeleton import Skeleton
from mocap_app.take import Take

ORDERS = ("ZXY", "ZYX", "YXZ", "YZX", "XYZ", "XZY")
"""The most usual first."""
SAFE = np.sin(np.radians(60))
"""A middle angle up to this keeps well clear of gimbal lock."""


def write(take: Take, path: Path, options: ExportOptions, progress: Progress) -> None:
    preset = PRESETS[options.preset]
    for file_path, motion in each_motion(take, path, options, progress):
        channels: list[np.ndarray] = []
        lines = ["HIERARCHY", *_describe(*motion.on_rig(preset), 0, preset.per_metre, channels), "MOTION"]
        lines += [f"Frames: {len(motion.root)}", f"Frame Time: {1 / motion.fps:.12f}"]
        np.savetxt(file_path, np.hstack(channels), fmt="%.5f", header="\n".join(lines), comments="")


def _describe(rig: Skeleton, animation: Animation, bone: int, scale: float, channels: list[np.ndarray]) -> list[str]:
    """The lines of a bone and all below it. Their columns join `channels` in the same order."""
    name, order = rig.names[bone], _euler_order(animation.rotations[bone])
    labels = [f"{axis}rotation" for axis in order]
    if bone in animation.translations:
        labels = ["Xposition", "Yposition", "Zposition", *labels]
        channels.append(animation.translations[bone] * scale)
    channels.append(np.degrees(continuous_euler(animation.rotations[bone], order)))

    body = [_offset(rig.offsets[bone] * scale), f"CHANNELS {len(labels)} {' '.join(labels)}"]
    for child in np.flatnonzero(np.equal(rig.parents, bone)).tolist():
        body += _describe(rig, animation, child, scale, channels)
    if name in rig.tips:
        body += _block("End Site", [_offset(rig.tips[name] * scale)])
    return _block(f"{'JOINT' if bone else 'ROOT'} {name}", body)


def _euler_order(rotations: np.ndarray) -> str:
    """The usual order, unless this motion comes near its gimbal lock, where curves swing wildly."""
    sines = abs(rotations).max(0)  # Row `first axis`, column `last axis` holds the sine of the middle angle.
    return min(ORDERS, key=lambda order: max(SAFE, sines["XYZ".index(order[0]), "XYZ".index(order[2])]))


def _block(title: str, body: list[str]) -> list[str]:
    return [title, "{", *(f"\t{line}" for line in body), "}"]


def _offset(vector: np.ndarray) -> str:
    return "OFFSET {:z.6f} {:z.6f} {:z.6f}".format(*vector)
