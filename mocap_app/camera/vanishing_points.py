"""Fits a camera to one picture's straight lines: in most built places, many run along three axes at right angles
(the Manhattan world assumption).

People alone give the vertical only to several degrees, as a lean and a tilted camera look alike, and they say nothing
of the lens. Lines give both, once the people have said roughly which way is up.
"""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from mocap_app.camera.model import Intrinsics
from mocap_app.kinematics.rotations import Y, Z, about, basis, rotate, unit

_GUESS_ERROR = np.radians(8)
_BUILT = np.radians(0.6)
"""How far from square walls and furniture stand, lens distortion included."""
_ENDS = 0.0005
"""How far across itself a line's end may be misplaced, as a share of the picture's diagonal."""
_SHARE = 0.07
"""Of all lines, those that are expected to run along each axis."""
_ALIKE = 3
"""One edge is found as several lines, so this many count as one."""
_LEAST_EVIDENCE = 6
"""The log of the odds, against lines that lie at random."""
_FEWEST = 10
"""Lines along an axis."""
_STEPS = ((4, 108), (4, 60), (2.5, 40), (2.5, 27), (1.5, 12), (1, 12), (0.5, 6), (0.5, 6), *[(0, 6)] * 6)
"""The search narrows: degrees of slack for each line, and how many of the best cameras go on."""


@dataclass(frozen=True, eq=False)
class LineFit:
    up: np.ndarray
    """In the camera's axes."""
    up_error: float
    """Radians."""
    zoom: float
    """The log of the focal length over the lens's."""
    zoom_error: float


def fit_lines(lines: np.ndarray, intrinsics: Intrinsics, guess: np.ndarray, zoom_error: float) -> LineFit | None:
    """For lines (n, 4) in pixels, a guess at up, and how far the log of the lens's focal length may be wrong."""
    ends = intrinsics.rays(lines.reshape(-1, 2, 2))
    middle, along = ends.mean(1).T, ends[:, 1] - ends[:, 0]
    noise = np.hypot(
        _BUILT, _ENDS * np.hypot(intrinsics.width, intrinsics.height) / intrinsics.focal / np.linalg.norm(along, axis=1)
    )
    x, y = unit(along).T
    level = basis(guess, Z + 0.01)[:, [2, 0, 1]]

    def axes(cameras: np.ndarray) -> np.ndarray:
        """(..., 3, 3) whose columns are the place's axes, up in the middle. A camera is pitch, roll, heading, zoom."""
        tilt = Rotation.from_rotvec(cameras[..., [0, 2, 1]] * [1, 0, 1]).as_matrix()
        return level @ tilt @ about(Y, cameras[..., 2])

    def misses(cameras: np.ndarray) -> np.ndarray:
        """(..., 3, n) the sine of the angle between each line and the way to each axis's vanishing point."""
        points, zoom = axes(cameras)[..., None], np.exp(cameras[..., 3, None, None])
        to_x, to_y = (zoom * points[..., i, :, :] - points[..., 2, :, :] * middle[i] for i in (0, 1))
        return (x * to_y - y * to_x) / np.sqrt(to_x**2 + to_y**2 + 1e-12)

    prior = np.array([_GUESS_ERROR, _GUESS_ERROR, 30, zoom_error]) ** -2.0
    tilts = np.radians([(pitch, roll) for pitch in (-12, 0, 12) for roll in (-9, 0, 9)])
    cameras = np.array([(*tilt, heading, 0) for tilt in tilts for heading in np.radians(np.arange(0, 90, 7.5))])
    for slack, kept in _STEPS:  # Gauss-Newton, with each line weighted by how likely it is to belong to each axis.
        cameras, width = cameras[:kept], np.hypot(noise, np.radians(slack))
        miss = misses(cameras)
        odds = _SHARE * np.sqrt(np.pi / 2) / width * np.exp(-0.5 * (miss / width) ** 2)
        total = 1 - 3 * _SHARE + odds.sum(1)
        evidence = np.log(total).sum(1) / _ALIKE - cameras**2 @ prior / 2
        slopes = ((misses(cameras[:, None] + 1e-5 * np.eye(4)) - miss[:, None]) / 1e-5).swapaxes(1, 2)  # (H, 3, 4, n)
        belonging = odds / total[:, None]
        weighted = slopes * (belonging / width**2 / _ALIKE)[:, :, None]
        information, pulls = weighted @ slopes.mT, rotate(weighted, miss)
        steps = rotate(np.linalg.inv(information.sum(1) + np.diag(prior)), pulls.sum(1) + prior * cameras)
        order = np.argsort(-evidence)
        cameras = (cameras - steps)[order]
    best, support = order[0], belonging[order[0]].sum(1)
    if evidence[best] < _LEAST_EVIDENCE or support[1] < _FEWEST:
        return None

    def variance(used: list[int]) -> np.ndarray:
        """If only these axes are to be believed."""
        doubt = np.linalg.inv(information[best, used].sum(0) + np.diag(prior))
        rivals = np.exp(evidence[order] - evidence[best])[:, None] * (cameras - cameras[0]) ** 2
        return doubt.diagonal() + (doubt @ (pulls[best, used].sum(0) + prior * cameras[0])) ** 2 + rivals.max(0)

    # A floor's pattern need not be square to the walls, so up must hold without one of the two level axes.
    up_error = np.sqrt(min(variance([1, other])[:2].sum() for other in (0, 2)))
    zoom_error = np.sqrt(variance([0, 1, 2])[3]) if support.min() >= _FEWEST else zoom_error
    return LineFit(axes(cameras[0])[:, 1], up_error, cameras[0, 3], zoom_error)
