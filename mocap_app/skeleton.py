"""The skeleton that every stage and export shares.

At rest it stands in a T-pose, palms down, facing +Z with its left at +X and Y up, and every joint's rotation is the
identity. A joint is named for its centre, and its rotation turns the bone that starts there.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

STATURE = 1.72
"""The height in metres of the rest pose, and of a person whose height is not given."""

# name: (parent, position at rest in metres). The right side mirrors the left.
_TRUNK = {
    "hips": (None, (0.0, 0.920, 0.0)),
    "spine": ("hips", (0.0, 1.000, -0.035)),
    "chest": ("spine", (0.0, 1.160, -0.025)),
    "upper_chest": ("chest", (0.0, 1.290, -0.040)),
    "neck": ("upper_chest", (0.0, 1.475, 0.0)),
    "head": ("neck", (0.0, 1.570, 0.030)),
}
_SIDE = {
    "collar": ("upper_chest", (0.025, 1.405, 0.005)),
    "shoulder": ("collar", (0.175, 1.390, 0.0)),
    "elbow": ("shoulder", (0.460, 1.390, 0.0)),
    "wrist": ("elbow", (0.700, 1.390, 0.0)),
    "hip": ("hips", (0.090, 0.895, 0.0)),
    "knee": ("hip", (0.090, 0.485, 0.0)),
    "ankle": ("knee", (0.090, 0.075, 0.0)),
    "toe": ("ankle", (0.090, 0.025, 0.140)),
}
_JOINTS = _TRUNK | {
    f"{side}_{name}": (parent if parent in _TRUNK else f"{side}_{parent}", (sign * x, y, z))
    for side, sign in (("left", 1), ("right", -1))
    for name, (parent, (x, y, z)) in _SIDE.items()
}


def other_side(name: str) -> str:
    """`left_knee` for `right_knee`; a name without a side stays."""
    side, _, part = name.partition("_")
    return {"left": f"right_{part}", "right": f"left_{part}"}.get(side, name)


TRUNK = tuple(_TRUNK)
JOINTS = tuple(_JOINTS)
"""Parents come before their children."""
JOINT = {name: index for index, name in enumerate(JOINTS)}
PARENTS = tuple(-1 if parent is None else JOINT[parent] for parent, _ in _JOINTS.values())
MIRROR = np.array([JOINT[other_side(name)] for name in JOINTS])
REST = np.array([position for _, position in _JOINTS.values()])
"""(J, 3) positions of a usual adult who stands on Y = 0."""
OFFSETS = np.array([REST[j] - REST[p] if p >= 0 else np.zeros(3) for j, p in enumerate(PARENTS)])
"""(J, 3) each joint's position in its parent's frame; zero for the root."""
TIPS = {
    "head": (0.0, 0.150, 0.0),
    "left_wrist": (0.170, 0.0, 0.0),
    "right_wrist": (-0.170, 0.0, 0.0),
    "left_toe": (0.0, 0.0, 0.065),
    "right_toe": (0.0, 0.0, 0.065),
}
"""Where the bone of each joint without children ends, in that joint's frame, for a person of `STATURE`."""
CONTACTS = ("left_ankle", "left_toe", "right_ankle", "right_toe")
"""The joints that can be planted. An ankle stands for its heel."""
FEET = [JOINT[name] for name in CONTACTS]


@dataclass(frozen=True, eq=False)
class Skeleton:
    """One person's joints, as a value. It has the body's `JOINTS`, and may have more."""

    names: tuple[str, ...]
    parents: tuple[int, ...]
    """-1 for the first joint. Parents come before their children."""
    offsets: np.ndarray
    """(J, 3) as `OFFSETS`."""
    tips: dict[str, np.ndarray]
    """As `TIPS`, at this person's size."""

    @classmethod
    def body(cls, offsets: np.ndarray = OFFSETS, height: float = STATURE) -> Self:
        return cls(JOINTS, PARENTS, offsets, {name: np.array(tip) * height / STATURE for name, tip in TIPS.items()})

    def indices(self, names: Iterable[str]) -> list[int]:
        return [self.names.index(name) for name in names]

    def offset(self, name: str) -> np.ndarray:
        return self.offsets[self.names.index(name)]

    def by_name(self, values: np.ndarray) -> dict[str, np.ndarray]:
        """Each joint's (F, ...) of an array (F, J, ...), as a view."""
        return dict(zip(self.names, values.swapaxes(0, 1), strict=True))

    def forward_kinematics(self, root: np.ndarray, local: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Positions (F, J, 3) and orientations (F, J, 3, 3) from the root (F, 3) and local rotations (F, J, 3, 3)."""
        orientations = local.copy()
        for joint, parent in enumerate(self.parents[1:], 1):
            orientations[:, joint] = orientations[:, parent] @ local[:, joint]
        return joint_positions(self.offsets, root, orientations, self.parents), orientations


def joint_positions(
    offsets: np.ndarray, root: np.ndarray, orientations: np.ndarray, parents: Sequence[int] = PARENTS
) -> np.ndarray:
    """Positions (..., J, 3) of a skeleton whose joints have these orientations (..., J, 3, 3)."""
    positions, offsets = np.empty(orientations.shape[:-1], orientations.dtype), offsets.astype(orientations.dtype)
    positions[..., 0, :] = root
    for joint, parent in enumerate(parents[1:], 1):
        bone = np.einsum("...ab,b->...a", orientations[..., parent, :, :], offsets[joint])
        positions[..., joint, :] = positions[..., parent, :] + bone
    return positions


def local_rotations(orientations: np.ndarray) -> np.ndarray:
    """Each of the orientations (F, J, 3, 3) in its parent's frame."""
    local = orientations.copy()
    for joint, parent in enumerate(PARENTS[1:], 1):
        local[:, joint] = orientations[:, parent].mT @ orientations[:, joint]
    return local
