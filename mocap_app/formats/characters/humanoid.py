"""Finds the humanoid in a user's .glb file: which node is which joint, and where each rests."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from mocap_app.errors import MocapError
from mocap_app.formats.characters.glb import Glb
from mocap_app.formats.presets import PRESETS
from mocap_app.kinematics.rotations import from_quaternions, to_quaternions

LIMBS = [
    [f"{side}_{part}" for part in parts]
    for side in ("left", "right")
    for parts in (("shoulder", "elbow", "wrist"), ("hip", "knee", "ankle"))
]
NEEDED = ("hips", *(joint for limb in LIMBS for joint in limb))
SPINE = ("spine", "chest", "upper_chest")


@dataclass(frozen=True, eq=False)
class Character:
    glb: Glb
    parents: dict[int, int]
    """By node, for those that have one."""
    rest: dict[int, np.ndarray]
    """(4, 4) each node's transform to the scene."""
    nodes: dict[str, int]
    """The node of each joint that the character has."""

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            glb = Glb.read(path)
            parents, rest = _hierarchy(glb.document.get("nodes", []))
            character = cls(glb, parents, rest, _match(glb.document))
            character._check()
            character._match_spine()
            for node in character.nodes.values():
                _decompose(glb.document["nodes"][node])
        except OSError as error:
            raise MocapError(f"{path}: cannot be read: {error.strerror}") from error
        except ValueError as error:
            raise MocapError(f"{path}: cannot be used as a character: {error}") from error
        except (TypeError, LookupError, AttributeError, ArithmeticError, RecursionError) as error:
            raise MocapError(f"{path}: cannot be used as a character: its glTF is damaged ({error})") from error
        return character

    def position(self, joint: str) -> np.ndarray:
        return self.rest[self.nodes[joint]][:3, 3]

    def bone(self, start: str, end: str) -> np.ndarray:
        return self.position(end) - self.position(start)

    def ancestors(self, node: int) -> list[int]:
        """The nearest first."""
        chain = []
        while node in self.parents:
            node = self.parents[node]
            chain.append(node)
        return chain

    def knuckle(self, wrist: str, finger: str) -> np.ndarray | None:
        """From the wrist to the first bone of the finger whose name fits this pattern, if the hand has one."""
        nodes = self.glb.document["nodes"]
        below = list(nodes[self.nodes[wrist]].get("children", []))
        for node in below:
            name = nodes[node].get("name", "").lower()
            if re.search(finger, name) and "metacarpal" not in name:
                return self.rest[node][:3, 3] - self.position(wrist)
            below += nodes[node].get("children", [])
        return None

    def _check(self) -> None:
        names = {joint: self.glb.document["nodes"][node]["name"] for joint, node in self.nodes.items()}
        for limb in LIMBS:
            for upper, lower in zip(["hips", *limb], limb, strict=False):
                if self.nodes[upper] not in self.ancestors(self.nodes[lower]):
                    raise ValueError(f"the bone {names[lower]!r} is not parented under {names[upper]!r}")
                if np.allclose(self.position(upper), self.position(lower)):
                    raise ValueError(f"the bones {names[upper]!r} and {names[lower]!r} start at the same place")
        for joint, node in self.nodes.items():
            scales = np.linalg.svd(self.rest[node][:3, :3], compute_uv=False)
            if not scales.max() < 1.02 * scales.min():
                raise ValueError(f"the bone {names[joint]!r} is scaled unevenly; apply the scale and export it again")

    def _match_spine(self) -> None:
        """Spines have from one bone to five or more, so go by the chain from the hips to the arms, not by name."""
        left, right = (self.ancestors(self.nodes[f"{side}_shoulder"]) for side in ("left", "right"))
        shared = set(right)
        chain = [node for node in reversed(left[: left.index(self.nodes["hips"])]) if node in shared]
        chain = [node for node in chain if node != self.nodes.get("neck")]
        if chain:
            # Where one bone serves several joints, the highest counts.
            by_node = dict(zip((chain[0], chain[(len(chain) - 1) // 2], chain[-1]), SPINE, strict=True))
            self.nodes.update({joint: node for node, joint in by_node.items()})


def _hierarchy(nodes: list[dict[str, Any]]) -> tuple[dict[int, int], dict[int, np.ndarray]]:
    links = [(child, parent) for parent, node in enumerate(nodes) for child in node.get("children", [])]
    parents = dict(links)
    if len(parents) < len(links):
        raise ValueError("a node has two parents")
    rest: dict[int, np.ndarray] = {}
    waiting = [index for index in range(len(nodes)) if index not in parents]
    while waiting:
        index = waiting.pop()
        rest[index] = (rest[parents[index]] if index in parents else np.eye(4)) @ _transform(nodes[index])
        waiting += nodes[index].get("children", [])
    if rest.keys() != set(range(len(nodes))) or not np.isfinite(list(rest.values())).all():
        raise ValueError("its nodes do not form a tree of finite transforms")
    return parents, rest


def _transform(node: dict[str, Any]) -> np.ndarray:
    if "matrix" in node:
        return np.array(node["matrix"], float).reshape(4, 4).T
    matrix = np.eye(4)
    matrix[:3, :3] = from_quaternions(np.array(node.get("rotation", [0, 0, 0, 1]), float)) * node.get("scale", 1)
    matrix[:3, 3] = node.get("translation", 0)
    return matrix


def _decompose(node: dict[str, Any]) -> None:
    """Into translation, rotation and scale, since glTF forbids animating a node that has a matrix."""
    if "matrix" in node:
        matrix = _transform(node)
        linear = matrix[:3, :3]
        scale = np.linalg.norm(linear, axis=0) * np.sign(np.linalg.det(linear))
        rotation = to_quaternions((linear / scale)[None])[0]
        node.update(translation=matrix[:3, 3].tolist(), rotation=rotation.tolist(), scale=scale.tolist())
        del node["matrix"]


def _match(document: dict[str, Any]) -> dict[str, int]:
    """The nodes of all joints but the spine's, by the preset whose names fit best."""
    nodes = document.get("nodes", [])
    bones = [joint for skin in document.get("skins", []) for joint in skin["joints"]]
    found: dict[str, int] = {}
    # A mesh may be called Head too, so the bones of a skin come first. Some exporters number every name: Hips_01.
    for numbering in ("", r"_\d+$"):
        for index in [*bones, *range(len(nodes))]:
            found.setdefault(_normalised(re.sub(numbering, "", nodes[index].get("name", ""))), index)
    matches = [
        {j: found[key] for j, bone in preset.names.items() if j not in SPINE and (key := _normalised(bone)) in found}
        for preset in PRESETS.values()
    ]
    # Older Rigify rigs have its limbs, but plain names for the trunk.
    best = {joint: found[joint] for joint in ("hips", "neck", "head") if joint in found} | max(matches, key=len)
    if missing := [joint.replace("_", " ") for joint in NEEDED if joint not in best]:
        raise ValueError(f"it has no bone for the {missing[0]}; name the bones as Mixamo, Unity, Unreal or Rigify does")
    return best


def _normalised(name: str) -> str:
    """A bone's name without namespace, case or punctuation."""
    return re.sub(r"^.*[:|]|^mixamorig\d*|^def-|[\W_]", "", name.lower())
