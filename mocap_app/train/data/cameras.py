"""Random camera positions and orientations, like those of people who film."""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from mocap_app.kinematics.rotations import X, Y, Z, about, aim, unit
from mocap_app.train.data.secondary_motion import smooth_noise


def random_path(rng: np.random.Generator, hips: np.ndarray, facing: np.ndarray, still: bool) -> np.ndarray:
    """The positions (F, 3) of a camera that films hips (F, 3) which face that way (3,)."""
    near, far = ((1.1, 2), (2, 6), (6, 20), (20, 60))[np.searchsorted([0.12, 0.85, 0.97], rng.random())]
    travel = np.linalg.norm(hips[-1] - hips[0])  # Nobody films a sprint from two steps away.
    distance = max(near * (far / near) ** rng.random(), travel * rng.uniform(0.3, 1.2))
    heights = (0.1, 0.6), (0.6, 1.7), (1.7, 3.2), (2, 2 + 1.5 * distance)
    low, high = heights[np.searchsorted([0.09, 0.66, 0.94], rng.random())]
    from_front = rng.normal(0, 0.8) if rng.random() < 0.5 else rng.uniform(0, 2 * np.pi)
    bearing = np.arctan2(facing[0], facing[2]) + from_front
    outward, middle = np.array([np.sin(bearing), 0, np.cos(bearing)]), hips.mean(0)
    distance = max(distance, ((hips - middle) @ outward).max() + 1.1)
    spot = middle + distance * outward
    spot[1] = max(0, hips[:, 1].min() - 1) + rng.uniform(low, high)
    if still:
        return np.tile(spot, (len(hips), 1))
    follow = np.linspace(-0.5, 0.5, len(hips))[:, None] * (hips[-1] - hips[0]) * rng.random()
    return spot + follow + smooth_noise(rng, len(hips), 3, 25) * [1, 0.3, 1] * distance * rng.uniform(0, 0.05)


def random_axes(rng: np.random.Generator, towards: np.ndarray) -> np.ndarray:
    """The axes (3, 3) of a camera that has the direction `towards` somewhere in its picture."""
    level = towards * [1, 0, 1]
    upright = rng.random() < 0.35 and abs(towards[1]) < 0.4 * np.linalg.norm(level)
    pitch = rng.normal(0, 0.035 if upright else 0.13)
    roll = rng.normal(0, (0.025, 0.2, 1.5)[np.searchsorted([0.76, 0.965], rng.random())])
    return aim(level if upright else towards, -Y) @ about(Y, rng.normal(0, 0.15)) @ about(X, pitch) @ about(Z, roll)


def panned(axes: np.ndarray, towards: np.ndarray) -> np.ndarray:
    """The axes (F, 3, 3) of a camera that turns about the vertical, to keep up with the directions `towards` (F, 3)."""
    bearing = np.unwrap(np.arctan2(towards[:, 0], towards[:, 2]))
    return about(Y, gaussian_filter1d(bearing, 5, mode="nearest") - bearing.mean()) @ axes


def estimated_up(rng: np.random.Generator, axes: np.ndarray, zoom: float) -> np.ndarray:
    """Up as the scene's lines would give it with a focal length that is wrong by `zoom`. Often they give none."""
    # With no lines to say otherwise, a horizontal body is a lying one, and not a sign of a camera on its side.
    if rng.random() < (0.4 if -axes[1, 1] > abs(axes[1, 0]) else 0.1):
        return np.zeros(3)
    # Lines show a camera's roll better than its pitch, and now and then they mislead.
    spread = rng.choice([0.015, 0.04, 0.12], p=[0.75, 0.21, 0.04]) * np.array([0.5, 0.5, 1])
    return unit(axes[1] * [zoom, zoom, 1] + rng.normal(0, spread))
