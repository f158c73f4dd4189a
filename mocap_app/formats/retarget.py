"""Puts a motion on a character with its own bone axes, rest pose and proportions.

Everything is worked out in the scene's axes. A bone's "turn" takes it from where it rests to where it is in a frame,
so the bone's own axes matter only in the last step.
"""

import numpy as np
from scipy.ndimage import maximum_filter1d, uniform_filter1d

from mocap_app.formats.character import Character
from mocap_app.formats.motion import Motion
from mocap_app.kinematics import mannequin
from mocap_app.kinematics.limbs import two_bone_ik
from mocap_app.kinematics.rotations import X, Y, Z, about, angle_between, between, rotate, unit
from mocap_app.skeleton import JOINT, forward_kinematics

SIDES = {"left": 1, "right": -1}
CLEAR_BEND = np.radians(15)
"""An elbow that rests at least this bent shows which way it hinges."""
SETTLE_SECONDS = 0.15
"""How gradually the hips sink for a foot that would be out of reach."""
Curves = dict[int, np.ndarray]


def retarget(motion: Motion, character: Character) -> tuple[Curves, Curves]:
    """The local rotations (R, 3, 3) and translations (R, 3) of the character's nodes."""
    positions, orientations = forward_kinematics(motion.person.offsets, motion.root, motion.rotations)
    t_pose = _t_pose(character)
    turns = {joint: orientations[:, JOINT[joint]] @ t_pose[joint] for joint in character.nodes}

    rest = mannequin.rest_pose(motion.person.offsets)
    scale = _leg_length([character.place(joint) for joint in _leg("left")]) / _leg_length(rest[_rows(_leg("left"))])
    person_ankle = scale * rest[JOINT["left_ankle"], 1]
    ankle = (t_pose["hips"] @ character.place("left_ankle"))[1]
    # A character whose origin is not between its feet does not show where its soles are.
    lift = ankle - person_ankle if 0 < ankle < 4 * person_ankle else 0.0
    positions = scale * positions + lift * Y

    sockets = {side: turns["hips"] @ (character.place(f"{side}_hip") - character.place("hips")) for side in SIDES}
    hips = positions[:, _rows(["left_hip", "right_hip"])].mean(1) - (sockets["left"] + sockets["right"]) / 2
    targets = {}
    for side in SIDES:
        foot, toe = f"{side}_ankle", f"{side}_toe"
        targets[side] = positions[:, JOINT[foot]]
        if toe in turns:
            shortfall = scale * motion.person.offsets[JOINT[toe]] - t_pose[foot] @ _bone(character, foot, toe)
            targets[side] = targets[side] + _heel_lift(orientations[:, JOINT[foot]], shortfall)

    reaches = {side: targets[side] - hips - sockets[side] for side in SIDES}
    hips = hips - _sink(character, reaches, motion.fps)[:, None] * Y
    for side in SIDES:
        hip, knee, foot = _leg(side)
        base = hips + sockets[side]
        middle = base + turns[hip] @ _bone(character, hip, knee)
        end = middle + turns[knee] @ _bone(character, knee, foot)
        upper, lower = two_bone_ik(base, middle, end, targets[side], orientations[:, JOINT[hip]] @ X)
        turns[hip], turns[knee] = upper @ turns[hip], lower @ turns[knee]
    return _local(character, turns, hips)


def _t_pose(character: Character) -> dict[str, np.ndarray]:
    """Each bone's turn from the character's rest pose to the skeleton's."""
    rise = _bone(character, "left_ankle", "left_shoulder") + _bone(character, "right_ankle", "right_shoulder")
    up = np.sign(rise) * np.eye(3)[abs(rise).argmax()]
    forward = unit(np.cross(_bone(character, "right_hip", "left_hip"), up))
    facing = np.stack([np.cross(up, forward), up, forward])
    # The trunk, collarbones and soles keep the shape that the artist gave them.
    turns = dict.fromkeys(JOINT, facing)

    def straighten(joint: str, child: str, start: np.ndarray, direction: np.ndarray) -> np.ndarray:
        return between(start @ _bone(character, joint, child), direction) @ start

    for side, sign in SIDES.items():
        shoulder, elbow, wrist = (f"{side}_{part}" for part in ("shoulder", "elbow", "wrist"))
        turns[shoulder] = straighten(shoulder, elbow, facing, sign * X)
        forearm = turns[shoulder] @ _bone(character, elbow, wrist)
        if angle_between(forearm, sign * X) > CLEAR_BEND and forearm[2] > 0:
            turns[shoulder] = _roll_forward(forearm) @ turns[shoulder]
        turns[elbow] = turns[wrist] = straighten(elbow, wrist, turns[shoulder], sign * X)
        index, little = character.knuckle(wrist, "index"), character.knuckle(wrist, "pinky|little")
        if index is not None and little is not None:
            level = between(turns[wrist] @ (index + little), sign * X) @ turns[wrist]
            turns[wrist] = _roll_forward(level @ (index - little)) @ level

        hip, knee, ankle = _leg(side)
        toe = f"{side}_toe"
        if toe in character.nodes:
            x, _, z = facing @ _bone(character, ankle, toe)
            turns[ankle] = turns[toe] = about(Y, -np.arctan2(x, z)) @ facing
        turns[hip] = straighten(hip, knee, facing, -Y)
        turns[knee] = straighten(knee, ankle, turns[hip], -Y)
    return turns


def _roll_forward(direction: np.ndarray) -> np.ndarray:
    """The turn about an outstretched arm that makes a direction level and forward."""
    return about(X, np.arctan2(direction[1], direction[2]))


def _heel_lift(foot: np.ndarray, shortfall: np.ndarray) -> np.ndarray:
    """How far to shift the ankle so that a foot of another length rolls over its own toes, not the person's."""
    sine = np.clip(-(foot @ Z)[:, 1:2], 0, 1)
    sag = np.sqrt(1 - sine**2) - 1
    _, height, length = shortfall
    return (length * sag + height * sine) * np.cross(foot @ X, Y) + (height * sag - length * sine) * Y


def _sink(character: Character, reaches: dict[str, np.ndarray], fps: float) -> np.ndarray:
    """(R,) how far to lower the hips so that both legs reach the feet below them."""
    needed = []
    for side, reach in reaches.items():
        leg = _leg_length([character.place(joint) for joint in _leg(side)])
        drop = -reach[:, 1] - np.sqrt(np.maximum(leg**2 - reach[:, 0] ** 2 - reach[:, 2] ** 2, 0))
        # Lowering does not help a leg that is raised or spread.
        needed.append(np.clip(drop, 0, 0.1 * np.maximum(-reach[:, 1] - leg / 2, 0)))
    width = 2 * round(SETTLE_SECONDS * fps) + 1
    return uniform_filter1d(maximum_filter1d(np.maximum(*needed), width), width)


def _local(character: Character, turns: dict[str, np.ndarray], hips: np.ndarray) -> tuple[Curves, Curves]:
    by_node = {character.nodes[joint]: turn for joint, turn in turns.items()}
    rotations = {}
    for node, turn in by_node.items():
        above = character.ancestors(node)
        # A node that the skeleton lacks, such as a twist bone, rides on the nearest bone above it.
        inherited = next((by_node[other] for other in above if other in by_node), np.eye(3))
        parent = character.rest[above[0]][:3, :3] if above else np.eye(3)
        linear = np.linalg.inv(parent) @ inherited.swapaxes(-1, -2) @ turn @ character.rest[node][:3, :3]
        rotations[node] = linear / character.glb.document["nodes"][node].get("scale", 1)

    root = character.nodes["hips"]
    inverse = np.linalg.inv(character.rest[character.parents[root]]) if root in character.parents else np.eye(4)
    return rotations, {root: rotate(inverse[:3, :3], hips) + inverse[:3, 3]}


def _bone(character: Character, start: str, end: str) -> np.ndarray:
    return character.place(end) - character.place(start)


def _leg(side: str) -> list[str]:
    return [f"{side}_{part}" for part in ("hip", "knee", "ankle")]


def _rows(joints: list[str]) -> list[int]:
    return [JOINT[joint] for joint in joints]


def _leg_length(places: np.ndarray | list[np.ndarray]) -> float:
    return float(np.linalg.norm(np.diff(places, axis=0), axis=1).sum())
