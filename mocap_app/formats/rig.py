"""A motion as the named, animated bones of a preset: what BVH and glTF both write."""

from dataclasses import dataclass

import numpy as np

from mocap_app.formats.motion import Motion
from mocap_app.formats.presets import Preset
from mocap_app.kinematics.rotations import Y
from mocap_app.skeleton import JOINTS, PARENTS, STATURE, TIPS


@dataclass(frozen=True, eq=False)
class Bone:
    name: str
    parent: int
    """-1 for the first bone. Parents come before their children."""
    offset: np.ndarray
    """(3,) metres from the parent. Zero for a bone that has translations."""
    rotations: np.ndarray
    """(R, 3, 3)"""
    translations: np.ndarray | None
    """(R, 3) for a bone that travels."""
    tip: np.ndarray | None
    """(3,) where a bone without children ends."""


def bones_of(motion: Motion, preset: Preset) -> list[Bone]:
    """The preset's root bone, if it has one, then `skeleton.JOINTS`."""
    person, hips, bones = motion.person, motion.root, []
    if preset.root:
        unturned = np.tile(np.eye(3), (len(hips), 1, 1))
        bones.append(Bone(preset.root, -1, np.zeros(3), unturned, hips * (1 - Y), None))
        hips = hips * Y
    first = len(bones)
    for index, (joint, parent) in enumerate(zip(JOINTS, PARENTS, strict=True)):
        tip = np.array(TIPS[joint]) * person.height / STATURE if joint in TIPS else None
        offset, rotations = person.offsets[index], motion.rotations[:, index]
        bones.append(Bone(preset.names[joint], first + parent, offset, rotations, None if index else hips, tip))
    return bones
