"""Joint angles in degrees, defined on the body, so that the direction of travel does not change them.

All are zero for a person who stands upright with straight arms hanging and palms facing the thighs. Each is named for
the movement that makes it positive, on both sides alike.
"""

import numpy as np

from mocap_app.kinematics.rotations import X, Y, Z, about, angle_between, rotate, to_euler, unit
from mocap_app.skeleton import JOINT

_MIRRORED = np.outer([-1, 1, 1], [-1, 1, 1])
"""Times a rotation of the right side, gives the same movement of the left."""


def joint_angles(rotations: np.ndarray, positions: np.ndarray) -> dict[str, np.ndarray]:
    """For a `Person`'s arrays, each angle (F,) by name: the trunk's, then left and right of each limb angle."""
    local = {name: rotations[:, index] for name, index in JOINT.items()}
    left, right = (
        _limbs({name.removeprefix(side): turns * signs for name, turns in local.items() if name.startswith(side)})
        for side, signs in (("left_", 1), ("right_", _MIRRORED))
    )
    hips, shoulders = (
        positions[:, [JOINT[f"left_{part}"], JOINT[f"right_{part}"]]].mean(1) for part in ("hip", "shoulder")
    )
    angles = {"trunk_lean": angle_between(shoulders - hips, Y)} | _trunk(local)
    for name in left:
        angles |= {f"left_{name}": left[name], f"right_{name}": right[name]}
    return {name: np.degrees(values) for name, values in angles.items()}


def _trunk(local: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    spine = local["spine"] @ local["chest"] @ local["upper_chest"]
    angles: dict[str, np.ndarray] = {}
    for part, turns in (("spine", spine), ("neck", local["neck"] @ local["head"])):
        flexion, bend, rotation = to_euler(turns, "XZY").T
        angles |= {f"{part}_flexion": flexion, f"{part}_right_bend": bend, f"{part}_left_rotation": rotation}
    return angles


def _limbs(local: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """For the left side, whose arm rests along +X and whose leg along -Y."""
    hip_extension, hip_abduction, hip_outward = to_euler(local["hip"], "XZY").T
    ankle_down, _, ankle_roll = to_euler(local["ankle"], "XYZ").T
    shoulder = local["collar"] @ local["shoulder"]
    arm = shoulder @ X
    elevation = angle_between(arm, -Y)
    # Sharing the elevation out by its direction has no gimbal lock with the arm level, as Euler angles would.
    sideways, _, forward = (unit(arm * (1 - Y)) * elevation[:, None]).T
    wrist_twist = _twist(local["wrist"])
    hand = rotate(about(X, -wrist_twist), local["wrist"] @ X)  # As the end of the forearm, which twists too, has it.
    return {
        "hip_flexion": -hip_extension,
        "hip_abduction": hip_abduction,
        "hip_internal_rotation": -hip_outward,
        "knee_flexion": angle_between(local["knee"] @ Y, Y),
        "ankle_dorsiflexion": -ankle_down,
        "ankle_inversion": -ankle_roll,
        "shoulder_elevation": elevation,
        "shoulder_flexion": forward,
        "shoulder_abduction": sideways,
        "shoulder_internal_rotation": _twist(about(Z, np.pi / 2) @ shoulder),  # From the hanging arm, not the T-pose.
        "elbow_flexion": angle_between(local["elbow"] @ X, X),
        "forearm_pronation": _twist(local["elbow"]) + wrist_twist,
        "wrist_flexion": np.arctan2(-hand[:, 1], hand[:, 0]),
        "wrist_radial_deviation": np.pi / 2 - angle_between(hand, Z),
    }


def _twist(turns: np.ndarray) -> np.ndarray:
    """What is left about the bone's own axis, X, once the shortest swing to its direction is taken away."""
    return np.arctan2(turns[:, 2, 1] - turns[:, 1, 2], turns[:, 1, 1] + turns[:, 2, 2])
