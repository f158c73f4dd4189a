"""One segment of one person while it is being solved."""

from dataclasses import dataclass, replace

import numpy as np

from mocap_app.kinematics.limbs import LEGS, Limb, two_bone_ik
from mocap_app.kinematics.rotations import angle_between, rotate
from mocap_app.lift.inputs import RATE
from mocap_app.lift.segments import LiftedSegment
from mocap_app.skeleton import FEET, REST, joint_positions
from mocap_app.solve.bones import fit_orientations
from mocap_app.solve.config import SOLVER
from mocap_app.solve.filters import denoise
from mocap_app.solve.reprojection import pull_to_keypoints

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
    zoom: float
    """How many times as long as a phone's the lens is, and at least 1."""

    def turned(self, turn: np.ndarray) -> "Pose":
        turned = {name: getattr(self, name) @ turn.T for name in ("from_camera", "velocity")}
        return replace(self, orientations=turn @ self.orientations, **turned)

    def reach(self, limb: Limb, path: np.ndarray, target: np.ndarray) -> None:
        """Bend a limb, in place, so that with the hips on `path` its end is at `target` (G, 3)."""
        base, middle, end = (path[:, None] + self.positions[:, limb.joints]).swapaxes(0, 1)
        turns, bones = (
            two_bone_ik(base, middle, end, target, self.orientations[:, limb.base] @ limb.hinge),
            limb.joints[:2],
        )
        self.orientations[:, bones] = np.stack(turns, 1) @ self.orientations[:, bones]

    def speed_across_ray(self, points: np.ndarray) -> np.ndarray:
        """(G, n) in m/s, for points (G, n, 3) from the camera. That much of a speed the picture shows for sure."""
        distance = np.linalg.norm(points, axis=-1)
        return np.linalg.norm(np.gradient(points / distance[..., None], axis=0), axis=-1) * distance * RATE

    @property
    def apparent_distance(self) -> np.ndarray:
        """(G,) from where a phone would see the person as large."""
        return np.linalg.norm(self.from_camera, axis=-1) / self.zoom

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


def denoised_pose(
    segment: LiftedSegment, camera: np.ndarray, offsets: np.ndarray, scale: float, smoothing: float, zoom: float
) -> Pose:
    """The camera's rotations (G, 3, 3) are taken out first, as a shaking camera is not jitter."""
    lifted = pull_to_keypoints(segment.lifted, segment.points)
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
        zoom,
    )
