"""Puts a person's solved stretches back on the clip's own frames."""

from collections.abc import Sequence

import numpy as np
from scipy.interpolate import make_interp_spline

from mocap_app import keypoints
from mocap_app.axes import ARMS, LEGS
from mocap_app.lift.inputs import SEEN
from mocap_app.observations import Track
from mocap_app.rotations import from_quaternions, to_quaternions
from mocap_app.skeleton import JOINTS, local_rotations
from mocap_app.solve.shot import Solved

_DOUBTFUL = 0.13
"""The expected error in metres, of the worst limb joint in sight, at which a frame is worth a look."""
_LIMBS = [joint for limb in ARMS + LEGS for joint in (limb.middle, limb.end)]
_HIDDEN = 0.1
"""Below this confidence, the detector is guessing at a point that it cannot see."""


def at_frames(solved: Sequence[Solved], track: Track, times: np.ndarray, mirrored: bool) -> dict[str, np.ndarray]:
    """The arrays of a `Person`."""
    parts = [_arrays(item, times) for item in solved]
    arrays = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    seen = np.where(track.confidence < _HIDDEN, 0, track.confidence)[:, keypoints.MIRROR if mirrored else slice(None)]
    # A joint is as sure as the least sure of the points that it lies between.
    of_joints = np.stack([seen[:, blend > 0].min(1) for blend in keypoints.TO_JOINTS], 1)
    confidence = np.zeros((len(arrays["frames"]), len(JOINTS)), np.float32)
    _, ours, theirs = np.intersect1d(arrays["frames"], track.frames, return_indices=True)
    confidence[ours] = of_joints[theirs]
    return arrays | {"confidence": confidence}


def resample(values: np.ndarray, grid: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Values at the times of a grid, at other times, by cubic splines."""
    if len(grid) == 1:
        return values.repeat(len(wanted), axis=0)
    return make_interp_spline(grid, values, k=3 if len(grid) > 3 else 1)(wanted.clip(grid[0], grid[-1]))


def _arrays(solved: Solved, times: np.ndarray) -> dict[str, np.ndarray]:
    stretch = solved.part.stretch
    grid = stretch.times
    wanted = times[stretch.frames]
    nearest = np.interp(wanted, grid, np.arange(len(grid))).round().astype(int)
    in_sight = (stretch.points[..., SEEN] @ keypoints.TO_JOINTS.T > 0.99)[:, _LIMBS]
    worst = (solved.part.lifted.error[:, _LIMBS] * in_sight).max(1)
    # Joint by joint, which on a long take saves several copies of the largest array that it has.
    rotations = np.empty((len(wanted), len(JOINTS), 3, 3))
    for joint, turns in enumerate(local_rotations(solved.orientations).swapaxes(0, 1)):
        rotations[:, joint] = from_quaternions(resample(to_quaternions(turns), grid, wanted))
    return {
        "frames": stretch.frames,
        "root": resample(solved.root, grid, wanted),
        "rotations": rotations,
        "contacts": solved.contacts[nearest],
        "doubt": (worst**2 / (worst**2 + _DOUBTFUL**2))[nearest],
    }
