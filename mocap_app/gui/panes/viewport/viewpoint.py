"""The 3D view's orbiting eye, and its projection."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from mocap_app.skeleton import STATURE

DISTANCE = 1.9
"""From the eye to the centre, in spans: a lens of about 30 degrees."""
NEAREST = 0.05
"""What is nearer the eye than this share of the way to the centre is not drawn."""
_SPANS = (0.3, 40)
_DEGREES_A_PIXEL = 0.5


@dataclass(frozen=True, eq=False)
class Viewpoint:
    centre: np.ndarray = field(default_factory=lambda: np.array([0, STATURE / 2, 0]))
    azimuth: float = 0
    """Degrees round Y. At 0 the eye is on the side of +Z."""
    elevation: float = 0
    span: float = STATURE
    """The metres that the picture's shorter side covers at the centre."""
    perspective: bool = True
    size: tuple[int, int] = (1, 1)
    """Of the picture."""

    @cached_property
    def axes(self) -> np.ndarray:
        """(3, 3) the directions in the world that run rightward, upward and towards the eye."""
        turn, rise = np.radians([self.azimuth, self.elevation])
        right = np.array([np.cos(turn), 0, -np.sin(turn)])
        back = np.array([np.sin(turn) * np.cos(rise), np.sin(rise), np.cos(turn) * np.cos(rise)])
        return np.array([right, np.cross(back, right), back])

    def homogeneous(self, points: np.ndarray) -> np.ndarray:
        """World points (..., 3) as homogeneous (..., 4): divided by the last, they are pixels and OpenGL's depth."""
        x, y, z = np.moveaxis((points - self.centre) @ self.axes.T / self.span, -1, 0)
        w = 1 - self.perspective * z / DISTANCE
        (width, height), side = self.size, min(self.size)
        return np.stack([w * width / 2 + x * side, w * height / 2 - y * side, -NEAREST * z / DISTANCE, w], -1)

    def project(self, points: np.ndarray) -> np.ndarray:
        """(..., 2), and NaN for what is behind the eye."""
        clip_space = self.homogeneous(points)
        return clip_space[..., :2] / np.where(clip_space[..., 3:] >= NEAREST, clip_space[..., 3:], np.nan)

    def project_lines(self, ends: np.ndarray) -> np.ndarray:
        """(n, 2, 2) the pixels of those parts of the lines (N, 2, 3) that are in front of the eye."""
        clip_space = self.homogeneous(ends)
        clip_space = clip_space[clip_space[..., 3].max(1) > NEAREST]
        line, end = np.nonzero(clip_space[..., 3] < NEAREST)
        behind, ahead = clip_space[line, end], clip_space[line, 1 - end]
        clip_space[line, end] += (ahead - behind) * (NEAREST - behind[:, 3:]) / (ahead - behind)[:, 3:]
        return clip_space[..., :2] / clip_space[..., 3:]

    def orbited(self, right: float, down: float) -> "Viewpoint":
        """After a drag of so many pixels."""
        elevation = min(max(self.elevation + _DEGREES_A_PIXEL * down, -90), 90)
        return replace(self, azimuth=self.azimuth - _DEGREES_A_PIXEL * right, elevation=elevation, perspective=True)

    def panned(self, right: float, down: float) -> "Viewpoint":
        return replace(self, centre=self.centre + np.array([-right, down]) @ self.axes[:2] * self.span / min(self.size))

    def zoomed(self, factor: float) -> "Viewpoint":
        return replace(self, span=float(np.clip(self.span / factor, *_SPANS)))
