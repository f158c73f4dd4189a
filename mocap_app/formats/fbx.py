"""FBX, a closed format: the glTF export, converted by the user's Blender.

Blender takes seconds for each minute of motion. So it converts the figure with only four trial poses, which show the
axes and the unit that it gave each bone, and the real motion is then put in their place.
"""

import json
from collections import defaultdict
from pathlib import Path, PureWindowsPath

import numpy as np
from scipy.spatial.transform import Rotation

from mocap_app.errors import MocapError
from mocap_app.formats import blender, gltf, unreal
from mocap_app.formats.fbx_records import Fbx, Record
from mocap_app.formats.options import ExportOptions
from mocap_app.formats.presets import PRESETS
from mocap_app.formats.retarget import Curves
from mocap_app.kinematics.rotations import about, continuous_euler, from_quaternions
from mocap_app.progress import Progress
from mocap_app.system.files import draft_folder
from mocap_app.take import Take

SCRIPT = """
import json, sys
import bpy, numpy

vars(numpy).setdefault("bool", bool)  # Blender 3.4's importer uses this name, which NumPy 1.24 lacks.
bpy.ops.wm.read_factory_settings(use_empty=True)
for source, target, fps, whole_fps, unit in json.loads(sys.argv[-1]):
    scene = bpy.context.scene
    scene.render.fps, scene.render.fps_base, scene.frame_start, scene.frame_end = whole_fps, 1, 0, 3
    scene.unit_settings.scale_length = unit  # The import converts to it, so no bone is left with a scale.
    bpy.ops.import_scene.gltf(filepath=source)
    armatures = [thing for thing in scene.objects if thing.type == "ARMATURE"]
    if armatures and "Armature" not in scene.objects:
        armatures[0].name = "Armature"  # Unreal would make a second root bone of one with any other name.
    for number, image in enumerate(bpy.data.images):
        if image.packed_file:  # Importers tell embedded textures, and their formats, apart by file name.
            suffix = "png" if image.packed_file.data[1:4] == b"PNG" else "jpg"
            image.filepath_raw = f"{bpy.path.clean_name(image.name)}_{number}.{suffix}"
    scene.render.fps_base = whole_fps / fps
    scene.frame_set(0)  # The file's pose when it is not playing.
    bpy.ops.export_scene.fbx(
        filepath=target, use_selection=True, add_leaf_bones=False, apply_scale_options="FBX_SCALE_ALL",
        bake_anim_use_nla_strips=False, bake_anim_use_all_actions=False, bake_anim_simplify_factor=0,
        mesh_smooth_type="FACE", path_mode="COPY", embed_textures=True, use_metadata=False,
    )
    kinds = "objects", "meshes", "armatures", "materials", "images", "actions"
    bpy.data.batch_remove([thing for kind in kinds for thing in getattr(bpy.data, kind)])
"""
TICKS = 46_186_158_000
"""FBX's unit of time, in a second."""
TRIAL_TURN, TRIAL_STEP = np.radians([20, 3])
"""Each bone is tried with an angle of its own, by which it is known again. Blender may have changed its name."""
_TURNS, _PLACES = b"Lcl Rotation", b"Lcl Translation"


def check(options: ExportOptions) -> None:
    blender.find()
    gltf.check(options)


def write(take: Take, path: Path, options: ExportOptions, progress: Progress) -> None:
    for_unreal = PRESETS[options.preset].fbx_for_unreal
    if for_unreal and not options.fps:
        options = unreal.at_whole_rate(take, options)
    unit = 0.01 if for_unreal else 1.0
    with draft_folder(path.absolute()) as folder:
        jobs, trials = [], {}
        for index, (file_path, motion) in enumerate(gltf.timed_motions(take, path, options, progress)):
            source, target = (folder / f"{index}{suffix}" for suffix in (".glb", ".fbx"))
            trial = _Trial(gltf.perform(motion, options), motion.fps)
            # Some versions import at a whole rate only. The script sets the true one afterwards.
            trial.write(source, round(motion.fps))
            jobs.append((str(source), str(target), motion.fps, round(motion.fps), unit))
            trials[file_path] = trial, target
        try:
            blender.run(SCRIPT, json.dumps(jobs), progress)
            for file_path, (trial, target) in trials.items():
                fbx = trial.replace_in(Fbx.read(target))
                _tidy(fbx)
                fbx.write(file_path)
        except MocapError as error:
            raise MocapError(f"{path.name}: {error}") from error
        except ValueError as error:
            raise MocapError(f"{path.name}: Blender's conversion cannot be used: {error}") from error


class _Trial:
    """The rest pose, then each bone turned about X, Y and Z, while those that travel step along that axis."""

    def __init__(self, performance: gltf.Performance, fps: float) -> None:
        self._glb, self._rotations, self._translations = performance
        self._count, self._fps = len(next(iter(self._rotations.values()))), fps
        self._angles = {node: TRIAL_TURN + TRIAL_STEP * place for place, node in enumerate(self._rotations)}
        nodes = self._glb.document["nodes"]
        self._turns: Curves = {}
        for node, angle in self._angles.items():
            rest = from_quaternions(np.array(nodes[node].get("rotation", [0, 0, 0, 1]), float))
            self._turns[node] = np.stack([rest, *about(np.eye(3), angle) @ rest])
        self._places: Curves = {
            # Steps as long as the real ones, so that Blender's rounding is not magnified.
            node: nodes[node].get("translation", 0) + np.eye(4, 3, -1) * max(abs(places).max(), 1)
            for node, places in self._translations.items()
        }

    def write(self, path: Path, fps: float) -> None:
        self._glb.animate(fps, self._turns, self._places)
        self._glb.write(path)

    def replace_in(self, fbx: Fbx) -> Fbx:
        ticks = np.round(np.arange(self._count) * (TICKS / self._fps))
        waiting = dict(self._angles)
        for curves in _curves_by_model(fbx):
            tried = {what: np.column_stack([_keys(curve) for curve in three]) for what, three in curves.items()}
            turns = Rotation.from_euler("xyz", tried[_TURNS], degrees=True)
            angle = (turns[1] * turns[0].inv()).magnitude()
            node = next((node for node, given in waiting.items() if abs(given - angle) < TRIAL_STEP / 10), None)
            real = {}
            if node is not None:
                del waiting[node]
                real[_TURNS] = self._real_angles(node, turns)
            if node in self._translations:
                real[_PLACES] = self._real_places(node, tried[_PLACES])
            for what, three in curves.items():
                times = ticks if what in real else np.unique(ticks[[0, -1]])
                values = real[what] if what in real else tried[what][[0] * len(times)]
                for curve, column in zip(three, values.T, strict=True):
                    _set_keys(curve, times, column)
        if waiting:
            raise ValueError(f"the bone {self._glb.document['nodes'][min(waiting)]['name']!r} does not move in it")
        _set_end(fbx, ticks[-1])
        return fbx

    def _real_angles(self, node: int, converted: Rotation) -> np.ndarray:
        axes = (converted[1:] * converted[0].inv()).as_rotvec().T / self._angles[node]
        turns = axes @ self._rotations[node] @ (self._turns[node][0].T @ axes.T @ converted[0].as_matrix())
        return np.degrees(continuous_euler(turns, "ZYX"))[:, ::-1]

    def _real_places(self, node: int, converted: np.ndarray) -> np.ndarray:
        given = self._places[node]
        linear = np.linalg.solve(given[1:] - given[0], converted[1:] - converted[0])
        return converted[0] + (self._translations[node] - given[0]) @ linear


def _curves_by_model(fbx: Fbx) -> list[dict[bytes, list[Record]]]:
    """For each object that is animated, the X, Y and Z curves of its place, its turn and its scale."""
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
        if _TURNS in driven
    ]


def _keys(curve: Record) -> np.ndarray:
    return next(curve.find(b"KeyValueFloat"))[0].astype(float)


def _set_keys(curve: Record, ticks: np.ndarray, values: np.ndarray) -> None:
    for name, array in ((b"KeyTime", ticks), (b"KeyValueFloat", values), (b"KeyAttrRefCount", [len(ticks)])):
        next(curve.find(name))[0] = array


def _tidy(fbx: Fbx) -> None:
    """Make the unit exact, and cut the names of the embedded textures free of the user's folders."""
    names = [*fbx.root.find(b"FileName"), *fbx.root.find(b"Filename")]
    for entry in fbx.root.find(b"P"):
        if entry[0].endswith(b"UnitScaleFactor"):
            entry[-1] = round(entry[-1])
        elif entry[0] == b"Path":
            names.append(entry)
    for record in names:
        record[-1] = PureWindowsPath(record[-1].decode()).name.encode()  # That class splits at either slash.


def _set_end(fbx: Fbx, tick: float) -> None:
    for entry in fbx.root.find(b"P"):
        if entry[0] in (b"LocalStop", b"ReferenceStop", b"TimeSpanStop") and entry[-1]:  # Not a template's zero.
            entry[-1] = tick
    for span in (*fbx.root.find(b"LocalTime"), *fbx.root.find(b"ReferenceTime")):
        span[1] = tick
