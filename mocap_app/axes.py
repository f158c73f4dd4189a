"""Orientations built from directions, and the limbs' own axes."""

from dataclasses import dataclass

import numpy as np

from mocap_app.rotations import X, Y, unit
from mocap_app.skeleton import JOINT


def basis(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Rotations (..., 3, 3) whose X axis is `first` and whose Y axis is as near to `second` as it can be."""
    x = unit(first)
    z = unit(np.cross(x, second))
    return np.stack([np.broadcast_to(x, z.shape), np.cross(z, x), z], -1)


def nearest_rotation(matrices: np.ndarray) -> np.ndarray:
    u, _, vt = np.linalg.svd(matrices)
    u[..., 2] *= np.sign(np.linalg.det(u @ vt))[..., None]
    return u @ vt


def aim(direction: np.ndarray, down: np.ndarray = Y) -> np.ndarray:
    """The axes (..., 3, 3) of a camera that looks along `direction`, with its y as near to `down` as it can be."""
    z = unit(direction)
    x = unit(np.cross(down.astype(z.dtype), z))
    return np.stack([x, np.cross(z, x), z], -1)


@dataclass(frozen=True, eq=False)
class Limb:
    base: int
    middle: int
    end: int
    along: np.ndarray
    """Where it points at rest."""
    hinge: np.ndarray
    """The axis at rest about which a positive turn bends the middle joint."""

    def orient(self, direction: np.ndarray, hinge: np.ndarray) -> np.ndarray:
        """The orientation of one of its bones that points in `direction` and has about this `hinge`."""
        return basis(direction, hinge) @ basis(self.along, self.hinge).T


def _limb(side: str, parts: tuple[str, str, str], along: np.ndarray, hinge: np.ndarray) -> Limb:
    base, middle, end = (JOINT[f"{side}_{part}"] for part in parts)
    return Limb(base, middle, end, along, hinge)


ARMS = tuple(_limb(side, ("shoulder", "elbow", "wrist"), s * X, -s * Y) for side, s in (("left", 1), ("right", -1)))
LEGS = tuple(_limb(side, ("hip", "knee", "ankle"), -Y, X) for side in ("left", "right"))
LIMB_JOINTS = [joint for limb in ARMS + LEGS for joint in (limb.base, limb.middle, limb.end)]
"""The twelve that errors are measured on."""
