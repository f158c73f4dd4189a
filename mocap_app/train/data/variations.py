"""Changes to any motion that optical capture has too little of: quick shaking, straight knees, the head's range."""

import numpy as np

from mocap_app.kinematics.limbs import ARMS, LEGS
from mocap_app.kinematics.rotations import X, Y, Z, about, unit
from mocap_app.lift.inputs import RATE
from mocap_app.skeleton import FEET, JOINT, Skeleton, local_rotations
from mocap_app.train.data.corpus import Motion
from mocap_app.train.data.posing import LEG_LENGTH, joints_of, pose
from mocap_app.train.data.secondary_motion import smooth_noise

_FASTEST_SHAKE = 6.0
"""Hz."""


def _oscillation(rng: np.random.Generator, length: int) -> tuple[np.ndarray, np.ndarray]:
    """The phase (F,) and the radians (F,) of a swing that is smaller the faster it is, and may start or stop."""
    hertz = rng.uniform(1.2, _FASTEST_SHAKE)
    phase = 2 * np.pi * (rng.random() + np.cumsum(hertz * (1 + 0.06 * smooth_noise(rng, length, 1, 10)[:, 0])) / RATE)
    strength = (rng.uniform(0.6, 2.2) + smooth_noise(rng, length, 1, 15)[:, 0]).clip(0, 1)
    return phase, strength * min(0.9, 2.4 / hertz) * rng.uniform(0.35, 1)


def shake(motion: Motion, rng: np.random.Generator) -> Motion:
    """Waving, drumming, punching, kicking or shaking the head, on top of what the rest of the body does."""
    length = len(motion.centre)
    local, contacts = local_rotations(motion.orientations), motion.contacts.copy()
    phase, size = _oscillation(rng, length)

    def swing(lag: float, share: float = 1) -> np.ndarray:
        return share * size * np.sin(phase + lag)

    part = rng.choice(["arms", "leg", "trunk"], p=[0.76, 0.14, 0.1])
    if part == "arms":
        # The arms are held anywhere, and each of their angles swings by its own share.
        held = {"arm": (-15, 100), "arm_out": (5, 90), "arm_twist": (-70, 40), "elbow": (0, 105)}
        lags = np.array([0, rng.choice([0, np.pi, rng.uniform(0, np.pi)])])
        shares = unit(rng.normal(size=len(held)) ** 3)
        angles = {}
        for (name, bounds), share in zip(held.items(), shares, strict=True):
            middle = np.interp(rng.random() ** 1.4, (0, 1), bounds) + 7 * smooth_noise(rng, length, 2, 25)
            angles[name] = middle + np.degrees(np.stack([swing(lag, share) for lag in lags + rng.normal(0, 0.4)], -1))
        posed = local_rotations(pose(angles, length))
        for arm in ARMS if rng.random() < 0.5 else [ARMS[rng.integers(2)]]:
            local[:, arm.base] = local[:, arm.collar].mT @ posed[:, arm.base]
            local[:, arm.middle] = posed[:, arm.middle]
            local[:, arm.end] = local[:, arm.end] @ about(Z, swing(-1, rng.uniform(-0.8, 0.8)))
    elif part == "leg":
        side = rng.integers(2)
        leg, axis = LEGS[side], unit(rng.normal(size=3) * [1, 0.3, 0.6])
        local[:, leg.base] = about(X, -rng.uniform(0.2, 0.7)) @ about(axis, swing(0, 0.5)) @ local[:, leg.base]
        local[:, leg.middle] = about(leg.hinge, (rng.uniform(0.4, 1.2) + swing(rng.uniform(0, 6.3), 0.8)).clip(0))
        contacts[:, 2 * side : 2 * side + 2] = 0
    else:
        for name, share in (("chest", 0.3), ("head", 0.7)):
            local[:, JOINT[name]] = local[:, JOINT[name]] @ about(unit(rng.normal(size=3)), swing(0, share))
    return Motion(Skeleton.body().forward_kinematics(np.zeros(3), local)[1], motion.centre, contacts)


def look_around(motion: Motion, rng: np.random.Generator) -> Motion:
    """Up to the ceiling, down to the chest, and over the shoulder."""
    where = np.tanh(rng.normal(0, [0.7, 0.9, 0.6]) + 0.6 * smooth_noise(rng, len(motion.centre), 3, rng.uniform(8, 40)))
    turn, nod, tilt = (where * [1.15, 0.95, 0.45] - [0, 0.15, 0]).T
    orientations = motion.orientations.copy()
    for name, share in (("neck", 0.45), ("head", 1)):
        look = about(Y, share * turn) @ about(X, share * nod) @ about(Z, share * tilt)
        orientations[:, JOINT[name]] = orientations[:, JOINT[name]] @ look
    return Motion(orientations, motion.centre, motion.contacts)


def straighten_knees(motion: Motion, rng: np.random.Generator) -> Motion:
    """Captured knees seldom straighten fully, as real ones do. A slight bend is taken out, and a deep one is kept."""
    orientations, share = motion.orientations.copy(), rng.uniform(0.7, 1.1)
    for leg in LEGS:
        thigh, shank = orientations[:, leg.base], orientations[:, leg.middle]
        bend = np.arctan2(np.vecdot(shank[..., 1], thigh[..., 2]), np.vecdot(shank[..., 1], thigh[..., 1]))
        less = share * bend * np.exp(-((bend / 0.62) ** 2))
        thigh[:], shank[:] = thigh @ about(leg.hinge, less / 2), shank @ about(leg.hinge, -less / 2)
    before, after = (joints_of(each)[:, FEET, 1].min(1) for each in (motion.orientations, orientations))
    return Motion(
        orientations, motion.centre + np.outer((before - after) / LEG_LENGTH, Y).astype(np.float32), motion.contacts
    )
