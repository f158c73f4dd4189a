"""The arms and legs: their joints by name, their axes at rest, and inverse kinematics."""

from dataclasses import dataclass

import numpy as np

from mocap_app.kinematics.rotations import X, Y, about, basis, between, rotate
from mocap_app.skeleton import JOINT


@dataclass(frozen=True, eq=False)
class Limb:
    base: int
    middle: int
    end: int
    along: np.ndarray
    """Where it points at rest."""
    hinge: np.ndarray
    """The axis at rest about which a positive turn bends the middle joint."""

    @property
    def joints(self) -> list[int]:
        return [self.base, self.middle, self.end]

    def bones(self, positions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The vectors (..., 3) along its upper and its lower bone, for positions (..., J, 3)."""
        base, middle, end = (positions[..., joint, :] for joint in self.joints)
        return middle - base, end - middle

    def orient(self, direction: np.ndarray, hinge: np.ndarray) -> np.ndarray:
        """The orientation of one of its bones that points in `direction` and has about this `hinge`."""
        return basis(direction, hinge) @ basis(self.along, self.hinge).T


@dataclass(frozen=True, eq=False)
class Arm(Limb):
    collar: int


@dataclass(frozen=True, eq=False)
class Leg(Limb):
    toe: int


ARMS = tuple(
    Arm(JOINT[f"{s}_shoulder"], JOINT[f"{s}_elbow"], JOINT[f"{s}_wrist"], sign * X, -sign * Y, JOINT[f"{s}_collar"])
    for s, sign in (("left", 1), ("right", -1))
)
LEGS = tuple(
    Leg(JOINT[f"{s}_hip"], JOINT[f"{s}_knee"], JOINT[f"{s}_ankle"], -Y, X, JOINT[f"{s}_toe"]) for s in ("left", "right")
)
LIMB_JOINTS = [joint for limb in ARMS + LEGS for joint in limb.joints]
"""The twelve that errors are measured on."""


def two_bone_ik(
    base: np.ndarray, middle: np.ndarray, end: np.ndarray, target: np.ndarray, hinge: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The turns of a limb's upper and lower bone that bring its `end` to `target`, or as near as it reaches.

    Everything is in the world's axes: a bone's new orientation is its turn @ its old one. `hinge` is the unit axis
    about which a positive turn bends the middle joint (for a knee, the thigh's +X); the limb never bends the other way.
    """
    upper, lower, reach = middle - base, end - middle, target - base
    flat_upper, flat_lower = (bone - np.vecdot(bone, hinge)[..., None] * hinge for bone in (upper, lower))
    bend = np.arctan2(np.vecdot(np.cross(flat_upper, flat_lower), hinge), np.vecdot(flat_upper, flat_lower))
    # The law of cosines, in the plane of the hinge.
    flat_reach_squared = np.vecdot(reach, reach) - np.vecdot(end - base, hinge) ** 2
    a, b = np.linalg.norm(flat_upper, axis=-1), np.linalg.norm(flat_lower, axis=-1)
    wanted = np.arccos(np.clip((flat_reach_squared - a**2 - b**2) / (2 * a * b), -1, 1))
    flex = about(hinge, wanted - bend)
    swing = between(upper + rotate(flex, lower), reach)
    return swing, swing @ flex
