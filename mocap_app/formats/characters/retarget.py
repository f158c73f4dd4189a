"""Puts a motion on a character with its own bone axes, rest pose and proportions.

Everything is worked out in the scene's axes. A bone's delta is the rotation from its rest pose to its pose in a frame,
so the bone's own axes matter only in the last step.
"""

from collections.abc import Callable

import numpy as np
from scipy.ndimage import maximum_filter1d, uniform_filter1d

from mocap_app.formats.characters.humanoid import Character
from mocap_app.formats.common.motion import Animation, Motion
from mocap_app.kinematics import mannequin
from mocap_app.kinematics.limbs import two_bone_ik
from mocap_app.kinematics.rotations import X, Y, Z, about, angle_between, between, rotate, unit

SIDES = {"left": 1, "right": -1}
MIN_ELBOW_BEND = np.radians(15)
"""An elbow that rests at least this bent shows which way it hinges."""
HIP_DROP_SECONDS = 0.15
"""How gradually the hips sink for a foot that would be out of reach."""


def retarget(motion: Motion, character: Character) -> Animation:
    skeleton, t_pose = motion.skeleton, _t_pose(character)
    positions, orientations = map(skeleton.by_name, skeleton.forward_kinematics(motion.root, motion.rotations))
    deltas = {joint: orientations[joint] @ t_pose[joint] for joint in character.nodes}

    rest = dict(zip(skeleton.names, mannequin.rest_pose(skeleton), strict=True))
    scale = _leg_length(character.position, "left") / _leg_length(rest.__getitem__, "left")
    person_ankle = scale * rest["left_ankle"][1]
    ankle = (t_pose["hips"] @ character.position("left_ankle"))[1]
    # A character whose origin is not between its feet does not show where its soles are.
    lift = ankle - person_ankle if 0 < ankle < 4 * person_ankle else 0.0
    positions = {joint: scale * path + lift * Y for joint, path in positions.items()}

    sockets = {side: deltas["hips"] @ character.bone("hips", f"{side}_hip") for side in SIDES}
    hips = (positions["left_hip"] + positions["right_hip"]) / 2 - (sockets["left"] + sockets["right"]) / 2
    targets = {side: positions[f"{side}_ankle"] for side in SIDES}
    for side in SIDES:
        foot, toe = f"{side}_ankle", f"{side}_toe"
        if toe in deltas:
            shortfall = scale * skeleton.offset(toe) - t_pose[foot] @ character.bone(foot, toe)
            targets[side] += _heel_lift(orientations[foot], shortfall)

    reaches = {side: targets[side] - hips - sockets[side] for side in SIDES}
    hips = hips - _hip_drop(character, reaches, motion.fps)[:, None] * Y
    for side in SIDES:
        hip, knee, foot = _leg(side)
        base = hips + sockets[side]
        middle = base + deltas[hip] @ character.bone(hip, knee)
        end = middle + deltas[knee] @ character.bone(knee, foot)
        upper, lower = two_bone_ik(base, middle, end, targets[side], orientations[hip] @ X)
        deltas[hip], deltas[knee] = upper @ deltas[hip], lower @ deltas[knee]
    return _to_local(character, deltas, hips)


def _t_pose(character: Character) -> dict[str, np.ndarray]:
    """Each bone's delta from the character's rest pose to the skeleton's."""
    rise = character.bone("left_ankle", "left_shoulder") + character.bone("right_ankle", "right_shoulder")
    up = np.sign(rise) * np.eye(3)[abs(rise).argmax()]
    forward = unit(np.cross(character.bone("right_hip", "left_hip"), up))
    facing = np.stack([np.cross(up, forward), up, forward])
    # The trunk, collarbones and soles keep the shape that the artist gave them.
    deltas = dict.fromkeys(character.nodes, facing)

    def straighten(joint: str, child: str, start: np.ndarray, direction: np.ndarray) -> np.ndarray:
        return between(start @ character.bone(joint, child), direction) @ start

    for side, sign in SIDES.items():
        shoulder, elbow, wrist = (f"{side}_{part}" for part in ("shoulder", "elbow", "wrist"))
        deltas[shoulder] = straighten(shoulder, elbow, facing, sign * X)
        forearm = deltas[shoulder] @ character.bone(elbow, wrist)
        if angle_between(forearm, sign * X) > MIN_ELBOW_BEND and forearm[2] > 0:
            deltas[shoulder] = _roll_forward(forearm) @ deltas[shoulder]
        deltas[elbow] = deltas[wrist] = straighten(elbow, wrist, deltas[shoulder], sign * X)
        index, little = character.knuckle(wrist, "index"), character.knuckle(wrist, "pinky|little")
        if index is not None and little is not None:
            level = between(deltas[wrist] @ (index + little), sign * X) @ deltas[wrist]
            deltas[wrist] = _roll_forward(level @ (index - little)) @ level

        hip, knee, ankle = _leg(side)
        toe = f"{side}_toe"
        if toe in character.nodes:
            x, _, z = facing @ character.bone(ankle, toe)
            deltas[ankle] = deltas[toe] = about(Y, -np.arctan2(x, z)) @ facing
        deltas[hip] = straighten(hip, knee, facing, -Y)
        deltas[knee] = straighten(knee, ankle, deltas[hip], -Y)
    return deltas


def _roll_forward(direction: np.ndarray) -> np.ndarray:
    """The rotation about an outstretched arm that makes a direction level and forward."""
    return about(X, np.arctan2(direction[1], direction[2]))


def _heel_lift(foot: np.ndarray, shortfall: np.ndarray) -> np.ndarray:
    """How far to shift the ankle so that a foot of another length rolls over its own toes, not the person's."""
    sine = np.clip(-(foot @ Z)[:, 1:2], 0, 1)
    sag = np.sqrt(1 - sine**2) - 1
    _, height, length = shortfall
    return (length * sag + height * sine) * np.cross(foot @ X, Y) + (height * sag - length * sine) * Y


def _hip_drop(character: Character, reaches: dict[str, np.ndarray], fps: float) -> np.ndarray:
    """(R,) how far to lower the hips so that both legs reach the feet below them."""
    needed = []
    for side, reach in reaches.items():
        leg = _leg_length(character.position, side)
        drop = -reach[:, 1] - np.sqrt(np.maximum(leg**2 - reach[:, 0] ** 2 - reach[:, 2] ** 2, 0))
        # Lowering does not help a leg that is raised or spread.
        needed.append(np.clip(drop, 0, 0.1 * np.maximum(-reach[:, 1] - leg / 2, 0)))
    width = 2 * round(HIP_DROP_SECONDS * fps) + 1
    return uniform_filter1d(maximum_filter1d(np.maximum(*needed), width), width)


def _to_local(character: Character, deltas: dict[str, np.ndarray], hips: np.ndarray) -> Animation:
    by_node = {character.nodes[joint]: delta for joint, delta in deltas.items()}
    rotations = {}
    for node, delta in by_node.items():
        above = character.ancestors(node)
        # A node that the skeleton lacks, such as a twist bone, follows the nearest bone above it.
        inherited = next((by_node[other] for other in above if other in by_node), np.eye(3))
        parent = character.rest[above[0]][:3, :3] if above else np.eye(3)
        linear = np.linalg.inv(parent) @ inherited.swapaxes(-1, -2) @ delta @ character.rest[node][:3, :3]
        rotations[node] = linear / character.glb.document["nodes"][node].get("scale", 1)

    root = character.nodes["hips"]
    inverse = np.linalg.inv(character.rest[character.parents[root]]) if root in character.parents else np.eye(4)
    return Animation(rotations, {root: rotate(inverse[:3, :3], hips) + inverse[:3, 3]})


def _leg(side: str) -> list[str]:
    return [f"{side}_{part}" for part in ("hip", "knee", "ankle")]


def _leg_length(position: Callable[[str], np.ndarray], side: str) -> float:
    return float(np.linalg.norm(np.diff([position(joint) for joint in _leg(side)], axis=0), axis=1).sum())
