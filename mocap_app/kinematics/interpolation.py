"""Arrays with time on their first axis: their values at other times, their differences, and their runs."""

import numpy as np
import scipy  # Its parts load on first use.
from scipy import sparse
from scipy.spatial.transform import Rotation, Slerp

from mocap_app.kinematics.rotations import from_quaternions, to_quaternions


def linear(wanted: np.ndarray, times: np.ndarray, values: np.ndarray) -> np.ndarray:
    """As `np.interp`, for values (N, ...). This is also how gaps are filled."""
    columns = [np.interp(wanted, times, column) for column in values.reshape(len(values), -1).T]
    return np.stack(columns, -1).reshape(len(wanted), *values.shape[1:])


def cubic(wanted: np.ndarray, times: np.ndarray, values: np.ndarray) -> np.ndarray:
    """By cubic splines. The ends are held."""
    if len(times) < 4:
        return linear(wanted, times, values)
    return scipy.interpolate.make_interp_spline(times, values)(wanted.clip(times[0], times[-1]))


def rotations_at(wanted: np.ndarray, times: np.ndarray, matrices: np.ndarray, spline: bool = False) -> np.ndarray:
    """Rotations (N, ..., 3, 3) by spherical linear interpolation, or by cubic splines. The ends are held."""
    rows = np.interp(wanted, times, np.arange(len(times)))
    if np.allclose(rows, rows.round(), rtol=0, atol=1e-6):
        return matrices[rows.round().astype(int)]
    result = np.empty((len(wanted), *matrices.shape[1:]))
    for index in np.ndindex(matrices.shape[1:-2]):
        if spline:  # Through the quaternions, as `RotationSpline` would add two seconds to each edit of ten minutes.
            result[:, *index] = from_quaternions(cubic(wanted, times, to_quaternions(matrices[:, *index])))
        else:
            known = Rotation.from_matrix(matrices[:, *index], assume_valid=True)
            result[:, *index] = Slerp(np.arange(len(times)), known)(rows).as_matrix()
    return result


def differences(length: int, order: int) -> sparse.csr_array:
    """The matrix that takes the `order`-th differences of a signal."""
    matrix = sparse.eye_array(length, format="csr")
    for _ in range(min(order, length)):
        matrix = matrix[1:] - matrix[:-1]
    return matrix


def runs(flags: np.ndarray) -> list[slice]:
    """Each run of True."""
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False))
    return [slice(start, stop) for start, stop in edges.reshape(-1, 2).tolist()]
