"""A motion on the bones of a preset: what BVH and glTF both write."""

from dataclasses import dataclass

import numpy as np

from mocap_app.formats.common.motion import Motion
from mocap_app.formats.presets import Preset
from mocap_app.kinematics.rotations import Y
from mocap_app.skeleton import Skeleton


@dataclass(frozen=True, eq=False)
class Rig:
    skeleton: Skeleton
    """The preset's root bone, if it has one, and then the motion's joints under the preset's names."""
    rotations: dict[int, np.ndarray]
    """(R, 3, 3) for each bone."""
    translations: dict[int, np.ndarray]
    """(R, 3) for the bones that travel, whose offsets are zero."""


def rig_of(motion: Motion, preset: Preset) -> Rig:
    own, rotations, paths = motion.skeleton, [*motion.rotations.swapaxes(0, 1)], [motion.root]
    names, parents, offsets = tuple(map(preset.bone, own.names)), own.parents, own.offsets
    if preset.root:
        names, parents = (preset.root, *names), (-1, *(parent + 1 for parent in parents))
        offsets, paths = np.vstack([np.zeros(3), offsets]), [motion.root * (1 - Y), motion.root * Y]
        rotations.insert(0, np.tile(np.eye(3), (len(motion.root), 1, 1)))
    tips = {preset.bone(name): tip for name, tip in own.tips.items()}
    return Rig(Skeleton(names, parents, offsets, tips), dict(enumerate(rotations)), dict(enumerate(paths)))
