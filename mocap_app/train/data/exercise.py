"""Squats and lunges, made from any standing motion. Coaches often film them, and motion capture has few."""

import numpy as np

from mocap_app.kinematics.limbs import ARMS, LEGS, two_bone_ik
from mocap_app.kinematics.rotations import Y, about, unit
from mocap_app.lift.inputs import RATE
from mocap_app.skeleton import JOINT, OFFSETS, TRUNK
from mocap_app.train.data.bodies import place
from mocap_app.train.data.corpus import Motion
from mocap_app.train.data.posing import LEG_LENGTH

_DEEPEST = 0.52
"""Metres by which the hips sink."""


def is_standing(motion: Motion) -> bool:
    upright = motion.orientations[:, [JOINT["chest"], *(leg.base for leg in LEGS)], 1, 1].min()
    return bool(upright > 0.75 and motion.contacts.mean() > 0.8)


def squat(motion: Motion, rng: np.random.Generator) -> Motion:
    """Lower and raise the hips, again and again, while the feet stay where they are."""
    phase = np.arange(len(motion.centre)) / RATE / rng.uniform(1.3, 4.5) + rng.random()
    depth = rng.uniform(0.3, 1) * np.sin(np.pi * phase) ** 2 * rng.uniform(1, 1.15) / 1.15
    depth **= rng.uniform(0.8, 1.4)
    left = unit(motion.orientations[:, 0, :, 0].mean(0) * [1, 0, 1])
    behind = np.cross(Y, left) * rng.uniform(0.14, 0.3) * np.sin(1.9 * depth)[:, None]
    centre = motion.centre + (behind - _DEEPEST * depth[:, None] * Y) / LEG_LENGTH

    lean = rng.uniform(0.25, 1.0) * np.sin(1.6 * depth)
    shares = np.zeros(len(OFFSETS))
    pelvis = rng.uniform(0.3, 1)
    trunk = [JOINT[name] for name in TRUNK]
    shares[trunk] = pelvis, (2 * pelvis + 1) / 3, 1, 1.1, rng.uniform(0.5, 1), rng.uniform(0, 0.7)
    reach = rng.choice([1, 0, -rng.uniform(0, 2)])  # The arms go with the trunk, hang, or swing forward.
    for arm in ARMS:
        shares[arm.collar], shares[arm.joints] = 1.1, reach
    orientations = about(left, lean[:, None] * shares) @ motion.orientations

    ankles = place(motion, OFFSETS)
    joints = place(Motion(orientations, centre, motion.contacts), OFFSETS)
    splay = rng.uniform(-0.05, 0.5) * depth
    for leg, side in zip(LEGS, (1, -1), strict=True):
        hip, knee, ankle = joints[:, leg.joints].swapaxes(0, 1)
        turns = two_bone_ik(hip, knee, ankle, ankles[:, leg.end], orientations[:, leg.base] @ leg.hinge)
        outward = about(unit(hip - ankles[:, leg.end]), side * splay)
        for bone, turn in zip((leg.base, leg.middle), turns, strict=True):
            orientations[:, bone] = outward @ turn @ orientations[:, bone]
    return Motion(orientations.astype(np.float32), centre.astype(np.float32), motion.contacts)
