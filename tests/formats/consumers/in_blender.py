"""Runs in Blender: imports each file of a folder with default settings, and writes what it finds to `found.json`."""

import json
import sys
from pathlib import Path

import bpy
import numpy
from io_anim_bvh import import_bvh

# Blender 3.4's importers use a file mode and a NumPy name that Python 3.11 and NumPy 1.24 have dropped.
import_bvh.open = lambda path, mode="r", **more: Path(path).open(mode.replace("U", ""), **more)  # noqa: SIM115
vars(numpy).setdefault("bool", bool)


def y_up(vector):
    return [vector.x, vector.z, -vector.y]


def play(path):
    bpy.ops.wm.read_factory_settings(use_empty=True)
    scene = bpy.context.scene
    scene.render.fps = 30
    importers = {".bvh": bpy.ops.import_anim.bvh, ".glb": bpy.ops.import_scene.gltf, ".fbx": bpy.ops.import_scene.fbx}
    importers[path.suffix](filepath=str(path))
    (armature,) = (thing for thing in scene.objects if thing.type == "ARMATURE")
    meshes = [thing for thing in scene.objects if thing.find_armature()]
    positions, lowest = {bone.name: [] for bone in armature.pose.bones}, []
    keys = [round(key.co.x) for curve in armature.animation_data.action.fcurves for key in curve.keyframe_points]
    for frame in range(min(keys), max(keys) + 1):
        scene.frame_set(frame)
        for bone in armature.pose.bones:
            positions[bone.name].append(y_up(armature.matrix_world @ bone.head))
        posed = [mesh.evaluated_get(bpy.context.evaluated_depsgraph_get()) for mesh in meshes]
        lowest += [min((mesh.matrix_world @ vertex.co).z for vertex in mesh.data.vertices) for mesh in posed]
    fps = scene.render.fps / scene.render.fps_base
    return {"positions": positions, "lowest": lowest, "fps": fps, "meshes": [mesh.name for mesh in meshes]}


folder = Path(sys.argv[-1])
found = {path.name: play(path) for path in folder.iterdir() if path.suffix in (".bvh", ".glb", ".fbx")}
(folder / "found.json").write_text(json.dumps(found))
