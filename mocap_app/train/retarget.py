"""Puts the motion of a BVH file's skeleton on the project's.

Files differ in rest pose and bone axes, so neither is trusted. Limbs are oriented by their joints' positions. The
other bones are calibrated on the frames in which the performer stands upright, which are taken for the rest pose.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mocap_app.axes import ARMS, LEGS, basis, nearest_rotation
from mocap_app.rotations import Y, angle_between, rotate, unit
from mocap_app.skeleton import JOINT, JOINTS
from mocap_app.train.bvh_reader import Bvh

# Names as CMU, Mixamo, Unity, Unreal, Blender and this project have them, without the side.
_NAMES = {
    "hip": ("upleg", "upperleg", "thigh", "hip"),
    "knee": ("leg", "lowerleg", "calf", "shin", "knee"),
    "ankle": ("foot", "ankle"),
    "shoulder": ("arm", "upperarm", "shoulder"),
    "elbow": ("forearm", "lowerarm", "elbow"),
    "wrist": ("hand", "wrist"),
}
_HIPS, _KNEES, _ANKLES, _TOES, _SHOULDERS = (
    [JOINT[f"left_{part}"], JOINT[f"right_{part}"]] for part in ("hip", "knee", "ankle", "toe", "shoulder")
)


@dataclass(frozen=True, eq=False)
class Performance:
    """A file's own motion, for the joints that match the project's. Lengths are in legs: thigh plus shank is 1."""

    positions: np.ndarray
    """(F, J, 3)"""
    orientations: np.ndarray
    """(F, J, 3, 3)"""


def match_joints(bvh: Bvh) -> list[int]:
    """The file's joint for each of the project's. Raises `LookupError` with the name of one that it lacks."""
    index = {re.sub(r"^.*:|[^a-z0-9]", "", name.lower()): i for i, name in enumerate(bvh.names)}

    def find(joint: str, *names: str) -> int:
        for name in names:
            if name in index:
                return index[name]
        raise LookupError(joint)

    def ancestors(joint: int) -> list[int]:
        return [*ancestors(bvh.parents[joint]), joint] if joint >= 0 else []

    found = {"head": find("head", "head", "spine006")}  # The second is Rigify's.
    for side in ("left", "right"):
        for part, names in _NAMES.items():
            found[f"{side}_{part}"] = find(f"{side} {part}", *(n for a in names for n in (side + a, a + side[0])))
        ankle = found[f"{side}_ankle"]
        found[f"{side}_toe"] = bvh.parents.index(ankle) if ankle in bvh.parents else ankle
        found[f"{side}_collar"] = bvh.parents[found[f"{side}_shoulder"]]
    to_head = ancestors(found["head"])
    pelvis, chest = (len(set(to_head) & set(ancestors(found[name]))) - 1 for name in ("left_hip", "left_shoulder"))
    spine = np.linspace(min(pelvis + 1, chest), chest, 3).round().astype(int)
    found |= {name: to_head[at] for name, at in zip(("spine", "chest", "upper_chest"), spine, strict=True)}
    found |= {"hips": to_head[pelvis], "neck": to_head[min(chest + 1, len(to_head) - 1)]}
    return [found[name] for name in JOINTS]


def performance(bvh: Bvh) -> Performance:
    joints = match_joints(bvh)
    positions = bvh.positions[:, joints]
    leg = np.linalg.norm(np.diff(positions[0, [_HIPS, _KNEES, _ANKLES]], axis=0), axis=-1).sum() / 2
    return Performance((positions / leg).astype(np.float32), bvh.orientations[:, joints].astype(np.float32))


def retarget(takes: Sequence[Performance]) -> list[np.ndarray]:
    """Orientations (F, J, 3, 3) for each of some takes that share one skeleton."""
    calibration = nearest_rotation(sum(_standing_axes(take) for take in takes) + 1e-6 * np.eye(3))
    hinges = {limb: unit(np.sum([_bend_axis(take, limb.base) for take in takes], 0)) for limb in ARMS + LEGS}
    results = []
    for take in takes:
        orientations = take.orientations @ calibration.astype(np.float32)
        for limb, hinge in hinges.items():
            upper, lower = np.diff(take.positions[:, limb.base : limb.end + 1], axis=1).swapaxes(0, 1)
            # A bent limb shows its own hinge. A straight one goes by its upper bone.
            axis = np.cross(unit(upper), unit(lower)) * (angle_between(upper, lower) ** 2)[:, None]
            axis += 0.3 * rotate(take.orientations[:, limb.base], hinge)
            orientations[:, limb.base] = limb.orient(upper, axis)
            orientations[:, limb.middle] = limb.orient(lower, orientations[:, limb.base] @ limb.hinge)
        results.append(orientations)
    return results


def _bend_axis(take: Performance, base: int) -> np.ndarray:
    """The sum over frames of the axis of a limb's bend, in its upper bone's frame."""
    upper, lower = np.diff(take.positions[:, base : base + 3], axis=1).swapaxes(0, 1)
    return np.einsum("fab,fa->b", take.orientations[:, base], np.cross(unit(upper), unit(lower)))


def _standing_axes(take: Performance) -> np.ndarray:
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
