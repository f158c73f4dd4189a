"""Lying, rolling, crawling, getting up, hanging and flips, made by moving between postures that vary at random."""

from collections.abc import Sequence

import numpy as np
from scipy.interpolate import PchipInterpolator

from mocap_app.kinematics.limbs import ARMS
from mocap_app.kinematics.rotations import X, Y, Z, about
from mocap_app.lift.inputs import RATE
from mocap_app.train.data.corpus import Motion
from mocap_app.train.data.posing import LIMB_ANGLES, TRUNK_ANGLES, Angles, joints_of, on_floor, pose, to_motion

_COLUMNS = ("pitch", "roll", "bend", "nod", "arm", "arm_out", "elbow", "thigh", "thigh_out", "knee", "ankle")
_POSTURES = {
    "standing": (0, 0, 0, 0, 0, 12, 15, 0, 4, 2, 0),
    "reaching": (0, 0, -8, -10, 150, 20, 15, 0, 3, 4, 25),
    "stooping": (55, 0, 35, -15, 80, 10, 20, 75, 6, 35, -12),
    "squatting": (30, 0, 20, -20, 55, 15, 40, 120, 16, 120, -28),
    "kneeling": (0, 0, 5, 0, 10, 12, 30, 12, 6, 102, 50),
    "on_all_fours": (78, 0, 8, -35, 88, 8, 12, 80, 6, 95, 50),
    "plank": (72, 0, 0, -25, 72, 10, 5, 2, 4, 3, 0),
    "low_plank": (85, 0, 0, -20, -10, 40, 100, 2, 4, 3, 0),
    "prone": (90, 0, -8, -25, 0, 75, 40, 2, 7, 14, 55),
    "seated": (-10, 0, 18, 0, 20, 12, 60, 78, 10, 88, 0),
    "sitting": (-28, 0, 32, 0, -10, 16, 20, 85, 12, 55, 25),
    "leaning_over": (-45, 45, 25, 5, 20, 30, 55, 65, 4, 70, 20),
    "knees_up": (-90, 0, 8, 10, 5, 25, 50, 52, 8, 102, 35),
    "supine": (-90, 0, 3, 8, 0, 25, 35, 6, 6, 12, 30),
    "on_side": (-90, 88, 15, 10, 55, 8, 80, 42, -1, 60, 25),
    "on_side_straight": (-90, 88, 3, 3, 25, 8, 65, 10, -2, 14, 25),
    "rolled_over": (-90, 175, -5, -20, 10, 65, 55, 6, 7, 22, 50),
    "handstand": (176, 0, -8, -30, 170, 10, 5, 5, 8, 15, 35),
    "tucked": (0, 0, 40, 15, 45, 15, 65, 115, 10, 120, 25),
    "hanging": (0, 0, -4, -10, 165, 16, 10, 6, 3, 18, 30),
    "hanging_tucked": (-25, 0, 22, 5, 150, 16, 18, 90, 5, 70, 30),
    "pulled_up": (-12, 0, 0, -10, 40, 30, 125, 22, 3, 32, 30),
    "dipped": (25, 0, 20, -15, -30, 25, 95, 45, 3, 35, 30),
    "supported": (10, 0, 8, 0, 15, 12, 8, 18, 3, 18, 30),
    "supported_tucked": (35, 0, 30, -25, 55, 12, 10, 110, 10, 105, 20),
}
_SPREAD = dict(zip(TRUNK_ANGLES + LIMB_ANGLES, (4, 7, 8, 6, 9, 12, 18, 12, 22, 20, 7, 5, 10, 14, 10), strict=True))
"""Degrees by which each angle varies."""

# Each posture can follow its neighbours.
_ON_FLOOR = (
    ("standing", "squatting", "sitting", "knees_up", "supine", "on_side_straight", "on_side", "rolled_over"),
    ("standing", "seated", "leaning_over", "on_side", "on_side_straight", "supine", "knees_up"),
    ("standing", "stooping", "on_all_fours", "plank", "low_plank", "prone", "prone"),
    ("squatting", "kneeling", "on_all_fours", "prone"),
    ("sitting", "supine", "on_side_straight", "on_side_straight", "rolled_over"),
    ("reaching", "stooping", "handstand", "handstand"),
)
_ON_HANDS = ("hanging_tucked", "hanging", "hanging", "pulled_up", "dipped", "supported", "supported_tucked")


def _interpolate(postures: Sequence[str], times: np.ndarray, length: int, rng: np.random.Generator) -> Angles:
    """Angles that pass through the postures at these seconds, and hold still beyond them."""
    table = dict(zip(_COLUMNS, np.array([_POSTURES[name] for name in postures], float).T, strict=True))
    change, asymmetry = rng.uniform(0.05, 0.9), rng.uniform(0.1, 1)
    names = TRUNK_ANGLES + 2 * LIMB_ANGLES
    noise = rng.normal(size=len(names)) * 0.8 + change * rng.normal(size=(len(times), len(names)))
    left, right = np.split(noise[:, len(TRUNK_ANGLES) :], 2, axis=1)
    left[:], right[:] = 0.8 * left + asymmetry * right, 0.8 * left - asymmetry * right
    keys = np.stack([table.get(name, 0) + _SPREAD[name] * noise[:, i] for i, name in enumerate(names)], -1)
    # Limbs do not all set off at once.
    wanted = np.arange(length)[:, None] / RATE + 0.08 * np.diff(times).min() * rng.normal(size=3)
    curves = PchipInterpolator(np.r_[times[0] - 9, times, times[-1] + 9], keys[[0, *range(len(keys)), -1]])
    trunk, left, right = np.moveaxis(curves(wanted.clip(times[0], times[-1])), 1, 0)
    angles = dict(zip(TRUNK_ANGLES, trunk.T, strict=False))
    for index, name in enumerate(LIMB_ANGLES, len(TRUNK_ANGLES)):
        angles[name] = np.stack([left[:, index], right[:, index + len(LIMB_ANGLES)]], -1)
    return angles


def _random_walk(chain: Sequence[str], length: int, rng: np.random.Generator) -> Angles:
    """Up and down a chain of postures, or staying in one."""
    pace = rng.uniform(0.45, 2)
    count = int(length / RATE / pace / 0.7) + 3
    times = np.cumsum(pace * rng.uniform(0.7, 1.3, count)) - 1.3 * pace - pace * rng.random()
    steps = np.cumprod(rng.choice([1, -1], count, p=[0.7, 0.3])) * rng.choice([1, -1]) * (rng.random() < 0.7)
    places = (rng.integers(len(chain)) + np.cumsum(steps) - steps[0]).clip(0, len(chain) - 1)
    return _interpolate([chain[place] for place in places], times, length, rng)


def floor_work(rng: np.random.Generator, length: int) -> Motion:
    chain = _ON_FLOOR[rng.choice(len(_ON_FLOOR), p=[0.25, 0.3, 0.18, 0.07, 0.15, 0.05])]
    orientations = pose(_random_walk(chain, length, rng), length)
    return to_motion(orientations, on_floor(orientations), rng)


def crawl(rng: np.random.Generator, length: int) -> Motion:
    """Each hand moves with the other side's knee, and is lifted on its way forward."""
    angles = _interpolate(["on_all_fours"] * 2, np.array([0, length / RATE]), length, rng)
    phase = 2 * np.pi * (np.arange(length)[:, None] / RATE * rng.uniform(0.5, 1.4) + rng.random() + [0, 0.5])
    swing = rng.uniform(12, 26)
    angles["arm"] += swing * np.sin(phase)
    angles["elbow"] += 45 * np.cos(phase).clip(0) ** 2
    angles["thigh"] -= swing * np.sin(phase)
    angles["knee"] -= swing * np.sin(phase)
    orientations = pose(angles, length)
    path = on_floor(orientations) * Y + Z * 0.8 * np.radians(swing) * (phase[:, :1] - phase[0, 0]) / np.pi
    return to_motion(orientations, path, rng)


def hang(rng: np.random.Generator, length: int) -> Motion:
    """From a bar, or propped on it: the hands stay where they are, and the body swings about them."""
    sway = rng.exponential(0.15) * np.sin(2 * np.pi * (np.arange(length) / RATE / rng.uniform(1.5, 2.4) + rng.random()))
    orientations = about(X, sway)[:, None] @ pose(_random_walk(_ON_HANDS, length, rng), length)
    path = rng.uniform(1.9, 2.4) * Y - joints_of(orientations)[:, [arm.end for arm in ARMS]].mean(1)
    return to_motion(orientations, path, rng, np.zeros((length, 4)))


def flip(rng: np.random.Generator, length: int) -> Motion:
    """A somersault forward, backward or sideways, or now and then a tuck jump."""
    flight, start = rng.uniform(0.55, 0.9), rng.uniform(0, 0.7) * length / RATE
    postures = "standing", "squatting", "reaching", "tucked", "standing", "squatting", "standing"
    times = start + np.array([-0.9, -0.3, 0, flight / 2, flight, flight + 0.25, flight + 1])
    orientations = pose(_interpolate(postures, times, length, rng), length)
    path = on_floor(orientations)
    aloft = ((np.arange(length) / RATE - start) / flight).clip(0, 1)
    turned = rng.choice([1, -1, 0], p=[0.4, 0.4, 0.2]) * (2 * np.pi * aloft - 0.6 * np.sin(2 * np.pi * aloft))
    orientations = about(X if rng.random() < 0.8 else Z, turned)[:, None] @ orientations
    grounded = np.flatnonzero(aloft % 1 == 0)
    path[:, 1] = np.interp(np.arange(length), grounded, path[grounded, 1]) + 9.81 / 2 * flight**2 * aloft * (1 - aloft)
    path[:, 2] += rng.normal(0, 0.7) * aloft
    return to_motion(orientations, path, rng)
