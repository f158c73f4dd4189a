"""One segment of one person while it is being solved."""

from dataclasses import dataclass, replace

import numpy as np

from mocap_app.kinematics.limbs import LEGS
from mocap_app.kinematics.rotations import angle_between, rotate
from mocap_app.lift.windows import Lifted
from mocap_app.skeleton import FEET, REST, joint_positions
from mocap_app.solve.bones import fit_orientations
from mocap_app.solve.config import SOLVER
from mocap_app.solve.filters import denoise

HIPS = [leg.base for leg in LEGS]


@dataclass(frozen=True, eq=False)
class Pose:
    """G frames in the world's axes, at the person's own size."""

    scale: float
    offsets: np.ndarray
    orientations: np.ndarray
    from_camera: np.ndarray
    """(G, 3) from the camera to the hips."""
    velocity: np.ndarray
    error: np.ndarray
    """(G, J)"""

    def turned(self, turn: np.ndarray) -> "Pose":
        turned = {name: getattr(self, name) @ turn.T for name in ("from_camera", "velocity")}
        return replace(self, orientations=turn @ self.orientations, **turned)

    @property
    def positions(self) -> np.ndarray:
        """(G, J, 3) from the hips."""
        return joint_positions(self.offsets, np.zeros(3), self.orientations)

    @property
    def knee_bends(self) -> np.ndarray:
        """(G, 2) radians."""
        along = self.orientations[..., 1]
        return angle_between(along[:, HIPS], along[:, [leg.middle for leg in LEGS]])

    @property
    def soles(self) -> np.ndarray:
        """(G, 4, 3) from the hips to the ground under each joint of `CONTACTS`, if that joint is planted."""
        return self.positions[:, FEET] - self.scale * REST[FEET] * [0, 1, 0]


def denoised_pose(lifted: Lifted, camera: np.ndarray, offsets: np.ndarray, scale: float, smoothing: float) -> Pose:
    """The camera's rotations (G, 3, 3) are taken out first, as a shaking camera is not jitter."""
    to_world, noise = camera.swapaxes(1, 2), smoothing * lifted.error
    positions = denoise(lifted.positions @ to_world, noise, SOLVER.sharpen_share * min(smoothing, 1))
    axis_noise = SOLVER.axis_noise_per_m * noise.clip(SOLVER.least_axis_noise_m * smoothing)
    axes = np.stack([denoise(lifted.axes[:, :, i] @ to_world, axis_noise) for i in (0, 1)], 2)
    return Pose(
        scale,
        scale * offsets,
        fit_orientations(positions, axes, offsets),
        scale * rotate(camera, lifted.hips),
        scale * rotate(camera, lifted.velocity),
        lifted.error,
    )
