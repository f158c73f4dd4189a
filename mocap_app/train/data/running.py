"""Running at any pace from a jog to a sprint, which no capture volume is long enough for."""

import numpy as np
from scipy.interpolate import CubicSpline

from mocap_app.lift.inputs import RATE
from mocap_app.skeleton import FEET
from mocap_app.train.data.corpus import Motion
from mocap_app.train.data.posing import clearance, joints_of, pose, to_motion
from mocap_app.train.data.secondary_motion import smooth_noise

# Degrees at each tenth of a stride from the foot's landing, in a jog and in a sprint. The thigh's are from vertical.
_STRIDE = {
    "thigh": ((23, 21, 8, -10, -19, -13, 2, 20, 33, 31), (34, 5, -27, -31, -12, 17, 48, 69, 67, 47)),
    "knee": ((16, 37, 38, 22, 17, 48, 82, 86, 58, 20), (26, 40, 19, 50, 98, 130, 134, 108, 60, 24)),
    "ankle": ((-2, -12, -18, 0, 22, 20, 8, 0, -3, -3), (8, -14, 24, 33, 22, 10, 2, -2, 0, 6)),
    "arm": ((-36, -28, -13, 2, 10, 6, -6, -21, -35, -40), (-22, 8, 38, 46, 30, 2, -32, -62, -70, -50)),
    "elbow": ((85, 90, 98, 106, 110, 106, 98, 90, 84, 82), (50, 72, 105, 118, 95, 60, 48, 68, 82, 66)),
}
_STRIDES_A_SECOND = 1.35, 2.35
_SPEED = 2.3, 8.8
_STANCE = 0.37, 0.21
"""The share of a stride for which a foot is down."""


def run(rng: np.random.Generator, length: int) -> Motion:
    effort = (rng.uniform(0.1, 1.1) + 0.08 * smooth_noise(rng, length, 1, 30)[:, 0]).clip(0, 1.1)

    def at_effort(jog: np.ndarray | float, sprint: np.ndarray | float) -> np.ndarray:
        return (1 - effort) * jog + effort * sprint

    tempo = rng.lognormal(0, 0.06)
    strides = rng.random() + np.cumsum(at_effort(*_STRIDES_A_SECOND)) * tempo / RATE
    phase = (strides[:, None] + [0, 0.5]) % 1
    angles = {}
    for name, rows in _STRIDE.items():
        offset = rng.normal(0, 8 if name in ("arm", "elbow") else 3)
        style = np.array(rows) * rng.lognormal(0, 0.1) + rng.normal(offset, 2, 10)
        jog, sprint = (CubicSpline(np.linspace(0, 1, 11), np.r_[row, row[0]], bc_type="periodic") for row in style)
        angles[name] = at_effort(jog(phase.T), sprint(phase.T)).T + 3 * smooth_noise(rng, length, 2, 6)

    lean = np.full(length, rng.uniform(0, 14) if rng.random() < 0.8 else rng.uniform(14, 50))
    swing = np.sin(2 * np.pi * (strides - 0.03))
    angles["thigh"] += 0.45 * lean[:, None]
    angles["arm"] += 0.5 * lean[:, None]
    angles |= {"pitch": 0.7 * lean, "bend": 0.45 * lean, "nod": -rng.uniform(0.2, 0.9) * lean}
    angles |= {"roll": rng.uniform(2, 8) * swing, "twist": -rng.uniform(10, 30) * swing}
    for name, low, high in (("arm_out", 8, 28), ("arm_twist", 5, 35), ("thigh_out", -4, 2), ("thigh_twist", -10, 5)):
        angles[name] = rng.uniform(low, high) + 0.1 * (high - low) * smooth_noise(rng, length, 2, 8)
    orientations = pose(angles, length)

    stance = at_effort(*_STANCE)
    bounce = -at_effort(0.04, 0.025) * np.cos(4 * np.pi * (strides - stance / 2))
    joints = joints_of(orientations)
    heights = clearance(joints)[:, FEET] + bounce[:, None]
    floor = np.quantile(heights.min(1), 0.25)
    down = (phase < stance[:, None]).repeat(2, axis=1) & (heights < floor + 0.04)
    # The usual speed for the effort, less what these feet would slide by.
    steps, held = at_effort(*_SPEED) * tempo / RATE, down[1:] & down[:-1]
    steps -= (np.diff(joints[:, FEET, 2], axis=0) + steps[1:, None])[held].sum() / max(held.sum(), 1)
    path = np.stack([np.zeros(length), bounce - floor, np.cumsum(steps)], -1)
    return to_motion(orientations, path, rng, down.astype(float))
