"""What APP reads beside the feature maps. Training, capture and the inspector all go through here."""

from dataclasses import dataclass

import numpy as np

from mocap_app.keypoints import TO_JOINTS
from mocap_app.kinematics.interpolation import linear
from mocap_app.kinematics.rotations import Z, about
from mocap_app.lift.inputs import view_axes
from mocap_app.lift.protocol import USUAL_ERROR
from mocap_app.lift.windows import Lifted


@dataclass(frozen=True, eq=False)
class RefinerInputs:
    """For N images and the S frames that share each. See `App.forward`."""

    joints: np.ndarray
    pose: np.ndarray
    host: np.ndarray
    axes: np.ndarray
    """(N, 1, 3, 3) from each crop's axes to the camera's."""

    def to_camera(self, shifts: np.ndarray) -> np.ndarray:
        return shifts @ self.axes.swapaxes(-1, -2)


def crop_axes(rays: np.ndarray, angles: np.ndarray) -> np.ndarray:
    """(N, 3, 3) for crops centred on these rays (N, 2) and turned by these angles (N,)."""
    return view_axes(rays) @ about(Z, angles)


def refiner_inputs(
    lifted: Lifted, rows: np.ndarray, points: np.ndarray, confidence: np.ndarray, axes: np.ndarray
) -> RefinerInputs:
    """For the host's rows (N, S), whose keypoints are at `points` (N, S, K, 2) of crops with these axes (N, 3, 3)."""
    return inputs_from_joints(lifted, rows, TO_JOINTS @ points, confidence @ TO_JOINTS.T, axes)


def inputs_from_joints(
    lifted: Lifted, rows: np.ndarray, joints: np.ndarray, confidence: np.ndarray, axes: np.ndarray
) -> RefinerInputs:
    """Likewise, where the joints' own positions (N, S, J, 2) in the crops are known."""
    joints = joints.clip(-0.5, 1.5)
    parts = [
        lifted.positions[rows] @ axes[:, None],
        np.log(lifted.error[rows] / USUAL_ERROR)[..., None] / 2,
        2.2 * (joints - joints[:, :, :1]),  # A crop is about that many metres wide.
        confidence[..., None] - 0.5,
    ]
    pose = np.concatenate(parts, -1, dtype=np.float32)
    return RefinerInputs(joints.astype(np.float32), pose, lifted.features[rows].astype(np.float32), axes[:, None])


def interpolate_shifts(shifts: np.ndarray, rows: np.ndarray, length: int) -> np.ndarray:
    """Shifts (N, S, J, 3) of some rows (N, S) for every row (length, J, 3), by linear interpolation."""
    known, first = np.unique(rows, return_index=True)
    return linear(np.arange(length), known, shifts.reshape(rows.size, -1, 3)[first])
