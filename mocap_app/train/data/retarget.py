"""Puts the motion of a BVH file's skeleton on the project's.

Files differ in rest pose and bone axes, so neither is trusted. Limbs are oriented by their joints' positions. The
other bones are calibrated on the frames in which the performer stands upright, which are taken for the rest pose.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mocap_app.kinematics.limbs import ARMS, LEGS, Limb
from mocap_app.kinematics.rotations import X, Y, Z, angle_between, basis, nearest_rotation, rotate, unit
from mocap_app.skeleton import JOINT, JOINTS
from mocap_app.train.data.bvh_reader import Bvh

# Names as CMU, Mixamo, Unity, Unreal, Blender, Daz, Biped, SMPL and this project have them, without the side.
_NAMES = {
    "hip": ("upleg", "upperleg", "thigh", "thighbend", "hip"),
    "knee": ("lowleg", "lowerleg", "calf", "shin", "knee", "leg"),
    "ankle": ("ankle", "foot"),
    "shoulder": ("uparm", "upperarm", "shldr", "shldrbend", "arm", "shoulder"),
    "elbow": ("lowarm", "lowerarm", "forearm", "forearmbend", "elbow"),
    "wrist": ("wrist", "hand"),
}
_TOE_NAMES = ("toebase", "toe", "toes", "ball")
_AXES = np.array([Y, Z, X, -Y, -Z, -X], float)
"""Those that may be a file's up, likeliest first."""
_HIPS, _KNEES, _ANKLES, _TOES, _SHOULDERS = (
    [JOINT[f"left_{part}"], JOINT[f"right_{part}"]] for part in ("hip", "knee", "ankle", "toe", "shoulder")
)


@dataclass(frozen=True, eq=False)
class SourceMotion:
    """A file's motion with Y up, for the joints that match ours. The unit is the leg's length, thigh plus shank."""

    positions: np.ndarray
    """(F, J, 3)"""
    orientations: np.ndarray
    """(F, J, 3, 3)"""


def match_joints(bvh: Bvh) -> list[int]:
    """The file's joint for each of the project's. Raises `ValueError` if it is not a person whose names are known."""
    bare = [re.sub(r"^.*:|[^a-z0-9]", "", name.lower()) for name in bvh.names]
    # Such as `Bip01` or `CC_Base`, which comes before the head's name as before every other.
    prefix = min((name.removesuffix("head") for name in bare if name.endswith("head")), key=len, default="")
    index = {name.removeprefix(prefix): joint for joint, name in enumerate(bare)}

    def sided(side: str, names: Sequence[str]) -> list[int]:
        spellings = (each for name in names for mark in (side, side[0]) for each in (mark + name, name + mark))
        return [index[spelling] for spelling in spellings if spelling in index]

    def ancestors(joint: int) -> list[int]:
        return [*ancestors(bvh.parents[joint]), joint] if joint >= 0 else []

    head = index.get("head", index.get("spine006"))  # The second is Rigify's.
    if head is None:
        raise ValueError("no joint is named like a head")
    found, to_head = {"head": head}, ancestors(head)
    for side in ("left", "right"):
        above = to_head[0]
        for part, names in _NAMES.items():
            above = to_head[0] if part == "shoulder" else above
            below = [joint for joint in sided(side, names) if above in ancestors(joint)[:-1]]
            if not below:
                raise ValueError(f"no joint below {bvh.names[above]} is named like a {side} {part}")
            # Of a foot and an ankle, or a hand and a wrist, the one nearer the trunk is the joint.
            above = found[f"{side}_{part}"] = min(below) if part in ("ankle", "wrist") else below[0]
        ankle = found[f"{side}_ankle"]
        toes = [joint for joint in sided(side, _TOE_NAMES) if ankle in ancestors(joint)]
        found[f"{side}_toe"] = toes[0] if toes else bvh.parents.index(ankle) if ankle in bvh.parents else ankle
        found[f"{side}_collar"] = bvh.parents[found[f"{side}_shoulder"]]
    pelvis, chest = (len(set(to_head) & set(ancestors(found[name]))) - 1 for name in ("left_hip", "left_shoulder"))
    spine = np.linspace(min(pelvis + 1, chest), chest, 3).round().astype(int)
    found |= {name: to_head[at] for name, at in zip(("spine", "chest", "upper_chest"), spine, strict=True)}
    found |= {"hips": to_head[pelvis], "neck": to_head[min(chest + 1, len(to_head) - 1)]}
    return [found[name] for name in JOINTS]


def source_motion(bvh: Bvh) -> SourceMotion:
    joints = match_joints(bvh)
    positions = bvh.positions[:, joints]
    leg = np.linalg.norm(np.diff(positions[0, [_HIPS, _KNEES, _ANKLES]], axis=0), axis=-1).sum() / 2
    if leg < 1e-6:
        raise ValueError("its legs have no length")
    rest = bvh.offsets.copy()
    for joint, parent in enumerate(bvh.parents):
        rest[joint] += rest[parent] * (parent >= 0)
    up = _up_axis(positions / leg, rest[joints] / leg)
    turn = basis(Z if up[0] else X, up).T
    positions, orientations = positions @ turn.T / leg, turn @ bvh.orientations[:, joints]
    return SourceMotion(positions.astype(np.float32), orientations.astype(np.float32))


def _up_axis(positions: np.ndarray, rest: np.ndarray) -> np.ndarray:
    """BVH does not state it, and no one cue settles it: performers lie down, and rigs are turned by their root.

    So each cue has a vote. The unit is the leg's length.
    """
    lowest = (positions @ _AXES.T).min(1)
    spread = lowest.std(0)

    def along(poses: np.ndarray) -> np.ndarray:
        return _AXES @ (poses[:, _SHOULDERS] - poses[:, _ANKLES]).mean((0, 1))

    cues = (
        along(rest[None]) > 1.1,  # The rest pose stands along it.
        along(positions) > 0.7,  # So does the performer, mostly.
        abs(np.percentile(lowest, 15, axis=0)) < 0.1,  # The lowest joint keeps returning to a floor at 0.
        spread < spread.max() / 4 - 0.02,  # It keeps its height while the performer moves about.
    )
    return _AXES[np.sum(cues, axis=0).argmax()]


def retarget(takes: Sequence[SourceMotion]) -> list[np.ndarray]:
    """Orientations (F, J, 3, 3) for each of some takes that share one skeleton."""
    calibration = nearest_rotation(sum(_standing_axes(take) for take in takes) + 1e-6 * np.eye(3))
    hinges = {limb: unit(np.sum([_bend_axis(take, limb) for take in takes], 0)) for limb in ARMS + LEGS}
    results = []
    for take in takes:
        orientations = take.orientations @ calibration.astype(np.float32)
        for limb, hinge in hinges.items():
            upper, lower = limb.bones(take.positions)
            # A bent limb shows its own hinge. A straight one goes by its upper bone.
            axis = np.cross(unit(upper), unit(lower)) * (angle_between(upper, lower) ** 2)[:, None]
            axis += 0.3 * rotate(take.orientations[:, limb.base], hinge)
            orientations[:, limb.base] = limb.orient(upper, axis)
            orientations[:, limb.middle] = limb.orient(lower, orientations[:, limb.base] @ limb.hinge)
        results.append(orientations)
    return results


def _bend_axis(take: SourceMotion, limb: Limb) -> np.ndarray:
    """The sum over frames of the axis of a limb's bend, in its upper bone's frame."""
    upper, lower = limb.bones(take.positions)
    return np.einsum("fab,fa->b", take.orientations[:, limb.base], np.cross(unit(upper), unit(lower)))


def _standing_axes(take: SourceMotion) -> np.ndarray:
    """(J, 3, 3) the sum over frames of the upright body's axes in each bone's frame, weighted by how it stands."""
    at = take.positions
    hips = at[:, _HIPS].mean(1)
    lean = angle_between(at[:, _SHOULDERS].mean(1) - hips, Y)
    legs = angle_between(at[:, _HIPS] - at[:, _KNEES], Y) + angle_between(at[:, _KNEES] - at[:, _ANKLES], Y)
    step = np.linalg.norm(np.diff(hips, axis=0, prepend=hips[:1]), axis=1)
    weights = 1 / (1 + (lean / 0.25) ** 2 + (legs.max(1) / 0.5) ** 2 + (step / 0.012) ** 2) ** 4

    left = np.repeat((at[:, _HIPS[0]] - at[:, _HIPS[1]])[:, None], len(JOINTS), axis=1)
    left[:, _ANKLES] = np.cross(Y, at[:, _TOES] - at[:, _ANKLES]) + 1e-3 * left[:, _ANKLES]  # Feet turn out.
    upright = basis(left * [1, 0, 1], Y)
    return np.tensordot(weights, take.orientations.swapaxes(-1, -2) @ upright, 1)
