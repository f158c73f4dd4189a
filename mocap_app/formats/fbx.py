"""FBX, a closed format: the glTF export, converted by the user's Blender."""

import json
import tempfile
from dataclasses import replace
from pathlib import Path

from mocap_app.errors import MocapError
from mocap_app.formats import blender, gltf
from mocap_app.formats.motion import each_motion
from mocap_app.formats.options import ExportOptions
from mocap_app.progress import Progress
from mocap_app.take import Take

SCRIPT = """
import json, sys
import bpy, numpy

vars(numpy).setdefault("bool", bool)  # Blender 3.4's importer uses this name, which NumPy 1.24 lacks.
for source, target, fps, whole_fps, frames in json.loads(sys.argv[-1]):
    bpy.ops.wm.read_factory_settings(use_empty=True)
    scene = bpy.context.scene
    scene.render.fps, scene.frame_start, scene.frame_end = whole_fps, 0, frames - 1
    bpy.ops.import_scene.gltf(filepath=source)
    scene.render.fps_base = whole_fps / fps
    for modifier in (modifier for thing in scene.objects for modifier in thing.modifiers):
        modifier.show_viewport = False  # Else baking the bones also deforms the mesh in every frame.
    bpy.ops.export_scene.fbx(
        filepath=target, use_selection=True, add_leaf_bones=False, apply_scale_options="FBX_SCALE_ALL",
        bake_anim_use_nla_strips=False, bake_anim_use_all_actions=False, bake_anim_simplify_factor=0,
        mesh_smooth_type="FACE", path_mode="COPY", embed_textures=True, use_metadata=False,
    )
"""


def check(options: ExportOptions) -> None:
    blender.find()
    gltf.check(options)


def write(take: Take, path: Path, options: ExportOptions, progress: Progress) -> None:
    with tempfile.TemporaryDirectory(dir=path.parent.absolute()) as folder:
        jobs, results = [], {}
        for index, (file_path, motion) in enumerate(each_motion(take, path, options, progress)):
            source, target = (Path(folder, f"{index}{suffix}") for suffix in (".glb", ".fbx"))
            # Some versions import at a whole rate only. The script sets the true one afterwards.
            whole_fps = round(motion.fps)
            gltf.animated(replace(motion, fps=whole_fps), options).write(source)
            jobs.append((str(source), str(target), motion.fps, whole_fps, len(motion.root)))
            results[target] = file_path
        try:
            blender.run(SCRIPT, json.dumps(jobs), progress)
        except MocapError as error:
            raise MocapError(f"{path.name}: {error}") from error
        for target, file_path in results.items():
            target.replace(file_path)
