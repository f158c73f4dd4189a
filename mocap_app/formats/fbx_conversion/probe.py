"""Puts a long animation into an FBX file without having Blender convert it, which takes seconds for each minute.

Blender converts the character with only four probe poses. They show the axes and the unit that it gave each bone, and
the real animation is then written in their place.
"""

from collections import defaultdict
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from mocap_app.formats.characters.glb import Glb
from mocap_app.formats.common.motion import Animation
from mocap_app.formats.fbx_conversion.records import Fbx, Record
from mocap_app.kinematics.rotations import about, continuous_euler, from_quaternions

TICKS = 46_186_158_000
"""FBX's units of time in a second."""
MIN_ANGLE, MAX_ANGLE, MAX_STEP = np.radians([20, 170, 3])
"""Each bone is rotated by an angle of its own, which identifies it. Blender may have changed its name."""
_ROTATION, _TRANSLATION = b"Lcl Rotation", b"Lcl Translation"


class ProbePoses:
    """The rest pose, then each bone rotated about X, Y and Z, while those that travel step along that axis."""

    def __init__(self, glb: Glb, real: Animation, fps: float) -> None:
        self._glb, self._real, self._fps, self._probe = glb, real, fps, Animation({}, {})
        self._step = min(MAX_STEP, (MAX_ANGLE - MIN_ANGLE) / len(real.rotations))
        self._angles = {node: MIN_ANGLE + self._step * index for index, node in enumerate(real.rotations)}
        nodes = glb.document["nodes"]
        for node, angle in self._angles.items():
            rest = from_quaternions(np.array(nodes[node].get("rotation", [0, 0, 0, 1]), float))
            self._probe.rotations[node] = np.stack([rest, *about(np.eye(3), angle) @ rest])
        for node, positions in real.translations.items():
            reach = max(abs(positions).max(), 1)  # As long as the real ones, or Blender's rounding would grow.
            self._probe.translations[node] = nodes[node].get("translation", 0) + np.eye(4, 3, -1) * reach

    def write(self, path: Path, fps: float) -> None:
        self._glb.animate(self._probe, fps)
        self._glb.write(path)

    def replace_in(self, fbx: Fbx) -> None:
        ticks = np.round(np.arange(len(next(iter(self._real.rotations.values())))) * (TICKS / self._fps))
        unmatched = dict(self._angles)
        for curves in _curves_by_model(fbx):
            converted = {what: np.column_stack([_keys(curve) for curve in xyz]) for what, xyz in curves.items()}
            rotations = Rotation.from_euler("xyz", converted[_ROTATION], degrees=True)
            angle = (rotations[1] * rotations[0].inv()).magnitude()
            node = next((node for node, given in unmatched.items() if abs(given - angle) < self._step / 10), None)
            real = {}
            if node is not None:
                del unmatched[node]
                real[_ROTATION] = self._real_angles(node, rotations)
            if node in self._real.translations:
                real[_TRANSLATION] = self._real_translations(node, converted[_TRANSLATION])
            for what, xyz in curves.items():
                times = ticks if what in real else np.unique(ticks[[0, -1]])
                values = real[what] if what in real else converted[what][[0] * len(times)]
                for curve, column in zip(xyz, values.T, strict=True):
                    _set_keys(curve, times, column)
        if unmatched:
            raise ValueError(f"the bone {self._glb.document['nodes'][min(unmatched)]['name']!r} does not move in it")
        _set_end(fbx, ticks[-1])

    def _real_angles(self, node: int, converted: Rotation) -> np.ndarray:
        axes = (converted[1:] * converted[0].inv()).as_rotvec().T / self._angles[node]
        rest = self._probe.rotations[node][0].T @ axes.T @ converted[0].as_matrix()
        return np.degrees(continuous_euler(axes @ self._real.rotations[node] @ rest, "ZYX"))[:, ::-1]

    def _real_translations(self, node: int, converted: np.ndarray) -> np.ndarray:
        given = self._probe.translations[node]
        linear = np.linalg.solve(given[1:] - given[0], converted[1:] - converted[0])
        return converted[0] + (self._real.translations[node] - given[0]) @ linear


def _curves_by_model(fbx: Fbx) -> list[dict[bytes, list[Record]]]:
    """For each object that is animated, the X, Y and Z curves of its translation, rotation and scale."""
    curves = {record[0]: record for record in fbx.root.find(b"AnimationCurve")}
    # A link reads: its kind, the child, the parent, and which property of the parent the child drives.
    drivers: dict[int, dict[bytes, int]] = defaultdict(dict)
    for link in fbx.root.find(b"C"):
        if link[0] == b"OP":
            drivers[link[2]][link[3]] = link[1]
    return [
        {
            what: [curves[drivers[group][axis]] for axis in (b"d|X", b"d|Y", b"d|Z")]
            for what, group in driven.items()
            if what.startswith(b"Lcl ")
        }
        for driven in drivers.values()
        if _ROTATION in driven
    ]


def _keys(curve: Record) -> np.ndarray:
    return next(curve.find(b"KeyValueFloat"))[0].astype(float)


def _set_keys(curve: Record, ticks: np.ndarray, values: np.ndarray) -> None:
    for name, array in ((b"KeyTime", ticks), (b"KeyValueFloat", values), (b"KeyAttrRefCount", [len(ticks)])):
        next(curve.find(name))[0] = array


def _set_end(fbx: Fbx, tick: float) -> None:
    for record in fbx.root.find(b"P"):
        if record[0] in (b"LocalStop", b"ReferenceStop", b"TimeSpanStop") and record[-1]:  # Not a template's zero.
            record[-1] = tick
    for span in (*fbx.root.find(b"LocalTime"), *fbx.root.find(b"ReferenceTime")):
        span[1] = tick
