"""A motion as markers of OpenSim's Rajagopal model, and the factors that scale that model to the person.

Joint centres alone cannot tilt a pelvis, twist a straight limb or turn a foot. So some of the model's skin markers are
added, each fixed to a bone where the scaled model has it. Vectors are along the skeleton's axes.
"""

import numpy as np

from mocap_app.formats.common.motion import Motion
from mocap_app.kinematics import mannequin
from mocap_app.kinematics.rotations import X, Y, Z, about

MODEL_FILE = "Rajagopal2016.osim"
_SIDES = {"L": ("left", 1), "R": ("right", -1)}
_CENTRES = {"HJC": "hip", "KJC": "knee", "AJC": "ankle", "SJC": "shoulder", "EJC": "elbow"}
# The model's body: (the joint that turns it, the joint that its markers are measured from, their offsets on the left
# side of the unscaled model in a T-pose). The pelvis's and the torso's are measured from between the two sides.
_SKIN = {
    "pelvis": ("hips", "hip", {"ASI": (0.1285, 0.0966, 0.0658), "PSI": (0.045, 0.1135, -0.0987)}),
    "torso": ("upper_chest", "shoulder", {"ACR": (0.13, 0.0535, -0.006)}),
    "femur": ("hip", "knee", {"LFC": (0.051, 0.0, 0.0), "MFC": (-0.049, 0.0, 0.0)}),
    "tibia": ("knee", "ankle", {"LMAL": (0.053, 0.011, 0.005), "MMAL": (-0.038, 0.011, 0.016)}),
    "calcn": (
        "ankle",
        "ankle",
        {"CAL": (0.003, -0.022, -0.074), "TOE": (-0.022, -0.012, 0.156), "MT5": (0.067, -0.017, 0.096)},
    ),
    "humerus": ("shoulder", "elbow", {"LEL": (-0.006, 0.05, 0.002), "MEL": (0.0, -0.036, -0.011)}),
    "radius": ("wrist", "wrist", {"FAradius": (-0.011, -0.009, 0.036), "FAulna": (-0.011, 0.013, -0.036)}),
}
_MIDLINE = {"C7": (-0.002, 0.0635, -0.088), "CLAV": (-0.017, 0.0085, 0.037)}
"""The torso's markers that have no other side."""
# The model's bodies that scale alike: (the joint at the end of the person's bone, the model's length for it).
_LIMBS = {
    ("femur", "patella"): ("knee", 0.4044),
    ("tibia",): ("ankle", 0.4001),
    ("talus", "calcn", "toes"): ("toe", 0.1373),
    ("humerus",): ("elbow", 0.2867),
    ("ulna", "radius", "hand"): ("wrist", 0.2524),
}
_STATURE, _HIP_WIDTH, _SHOULDER_WIDTH = 1.70, 0.1545, 0.34
_HIP_TO_BACK, _BACK_TO_SHOULDER = 0.16, 0.3715
"""Heights from the hip joints to the joint at which the torso bends, and from there to the shoulders."""
_MAX_HEADING, _LOWEST, _HIGHEST = np.radians(80), np.array([-2.8, -0.9, -4.8]), np.array([2.8, 1.9, 4.8])
"""The heading and the position of the hips, a little inside the ranges to which the model clamps its pelvis."""
_AHEAD = np.radians(20)
"""Someone who faces within this angle of forward is not turned."""


def scale_factors(motion: Motion) -> dict[str, np.ndarray]:
    """(3,) for each of the model's bodies, by its name."""
    skeleton, size = motion.skeleton, motion.person.height / _STATURE
    hip, shoulder = mannequin.rest_pose(skeleton)[skeleton.indices(["left_hip", "left_shoulder"])]
    torso_height = (shoulder[1] - hip[1] - size * _HIP_TO_BACK) / _BACK_TO_SHOULDER
    factors = {
        "pelvis": np.array([2 * hip[0] / _HIP_WIDTH, size, size]),
        "torso": np.array([2 * shoulder[0] / _SHOULDER_WIDTH, torso_height, size]),
    }
    for bodies, (joint, length) in _LIMBS.items():
        factor = np.full(3, np.linalg.norm(skeleton.offset(f"left_{joint}")) / length)
        factors |= {f"{body}_{side}": factor for body in bodies for side in "lr"}
    return factors


def markers(motion: Motion) -> dict[str, np.ndarray]:
    """(R, 3) by the model's names. Gaps are bridged, since inverse kinematics stops at a frame without markers."""
    skeleton, factors, rotations = motion.skeleton, scale_factors(motion), motion.rotations.copy()
    local = skeleton.by_name(rotations)
    yaws, root = _placement(local["hips"], motion.root)
    local["hips"][:] = yaws @ local["hips"]
    # The model's ankle is a hinge. To follow a foot that turns out, it would twist the whole leg.
    for ankle in (local["left_ankle"], local["right_ankle"]):
        _, y, z = (ankle @ Z).T
        ankle[:] = about(X, np.arctan2(-y, z))
    positions, orientations = map(skeleton.by_name, skeleton.forward_kinematics(root, rotations))

    def midpoint(part: str) -> np.ndarray:
        return (positions[f"left_{part}"] + positions[f"right_{part}"]) / 2

    found: dict[str, np.ndarray] = {}
    for letter, (side, sign) in _SIDES.items():
        found |= {letter + name: positions[f"{side}_{part}"] for name, part in _CENTRES.items()}
        for body, (bone, part, offsets) in _SKIN.items():
            if bone in skeleton.names:
                origin, axes = midpoint(part), orientations[bone] * factors[body]
            else:
                origin, axes = positions[f"{side}_{part}"], orientations[f"{side}_{bone}"] * factors[f"{body}_l"]
            found |= {letter + name: origin + axes @ (sign * x, y, z) for name, (x, y, z) in offsets.items()}
    chest = orientations["upper_chest"] * factors["torso"]
    return found | {name: midpoint("shoulder") + chest @ offset for name, offset in _MIDLINE.items()}


def _placement(hips: np.ndarray, root: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rotations (R, 3, 3) about the vertical, and the path (R, 3), that keep the hips within the model's ranges.

    Beyond them, inverse kinematics would twist and stretch the limbs to reach the markers. The model's pelvic tilt
    and list are about the ground's axes, so they are right only for someone who faces forward.
    """
    x, _, z = (hips @ X).T  # The line of the hips stays level as the pelvis tilts.
    headings = np.unwrap(np.arctan2(-z, x))
    middle = (headings.min() + headings.max()) / 2
    ahead = abs(middle) < _AHEAD and abs(headings).max() < _MAX_HEADING
    yaw = 0.0 if ahead else -middle
    path = root @ about(Y, yaw).T
    least, most = path.min(0), path.max(0)
    if not ahead or (least < _LOWEST).any() or (most > _HIGHEST).any():
        centre = (least + most) / 2
        centre[1] = min(max(0, most[1] - _HIGHEST[1]), least[1] - _LOWEST[1])  # The floor moves only if it has to.
        path = path - centre
    return about(Y, (headings + yaw).clip(-_MAX_HEADING, _MAX_HEADING) - headings), path.clip(_LOWEST, _HIGHEST)
