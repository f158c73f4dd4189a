"""One stretch of one person while it is being solved."""

from dataclasses import dataclass, replace

import numpy as np

from mocap_app.axes import LEGS
from mocap_app.ground import FEET
from mocap_app.lift.windows import Lifted
from mocap_app.rotations import angle_between, rotate
from mocap_app.skeleton import REST, joint_positions
from mocap_app.solve.bones import fit_orientations
from mocap_app.solve.signals import calm

HIPS = [leg.base for leg in LEGS]
_SNAP = 0.5
"""A lifter softens the fastest moves, and smoothing would soften them further."""


@dataclass(frozen=True, eq=False)
class Pose:
    """G frames in the world's axes, at the person's own size."""

    scale: float
    offsets: np.ndarray
    orientations: np.ndarray
    sight: np.ndarray
    """(G, 3) from the camera to the hips."""
    velocity: np.ndarray
    error: np.ndarray
    """(G, J)"""

    def turned(self, turn: np.ndarray) -> "Pose":
        turned = {name: getattr(self, name) @ turn.T for name in ("sight", "velocity")}
        return replace(self, orientations=turn @ self.orientations, **turned)

    @property
    def positions(self) -> np.ndarray:
        """(G, J, 3) from the hips."""
        return joint_positions(self.offsets, np.zeros(3), self.orientations)

    @property
    def knee_bends(self) -> np.ndarray:
        """(G, 2) radians."""
        thighs, shanks = (self.orientations[..., 1][:, [leg.base + bone for leg in LEGS]] for bone in (0, 1))
        return angle_between(thighs, shanks)

    @property
    def soles(self) -> np.ndarray:
        """(G, 4, 3) from the hips to the ground under each joint of `CONTACTS`, if that joint is planted."""
        return self.positions[:, FEET] - self.scale * REST[FEET] * [0, 1, 0]


def steady_pose(lifted: Lifted, attitude: np.ndarray, offsets: np.ndarray, scale: float, smoothing: float) -> Pose:
    """Smoothing comes after the camera's attitude (G, 3, 3) is taken out, as a shaking camera is not jitter."""
    to_world, noise = attitude.swapaxes(1, 2), smoothing * lifted.error
    positions = calm(lifted.positions @ to_world, noise, _SNAP * min(smoothing, 1))
    # A short bone turns far for a small error at its end.
    axes = np.stack([calm(lifted.axes[:, :, i] @ to_world, 6 * noise.clip(0.03 * smoothing)) for i in (0, 1)], 2)
    return Pose(
        scale,
        scale * offsets,
        fit_orientations(positions, axes, offsets),
        scale * rotate(attitude, lifted.hips),
        scale * rotate(attitude, lifted.velocity),
        lifted.error,
    )
