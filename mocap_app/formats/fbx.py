"""FBX, a closed format: the glTF export, converted by the user's Blender."""

import json
from pathlib import Path, PureWindowsPath

from mocap_app.errors import MocapError
from mocap_app.formats import gltf
from mocap_app.formats.common import unreal
from mocap_app.formats.fbx_conversion import blender
from mocap_app.formats.fbx_conversion.probe import ProbePoses
from mocap_app.formats.fbx_conversion.records import Fbx
from mocap_app.formats.options import ExportOptions
from mocap_app.formats.presets import PRESETS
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


def check(options: ExportOptions) -> None:
    blender.find()
    gltf.check(options)


def write(take: Take, path: Path, options: ExportOptions, progress: Progress) -> None:
    for_unreal = PRESETS[options.preset].fbx_for_unreal
    if for_unreal and not options.fps:
        options = unreal.at_whole_rate(take, options)
    unit = 0.01 if for_unreal else 1.0
    with draft_folder(path.absolute()) as folder:
        jobs, probes = [], {}
        for index, (file_path, motion) in enumerate(unreal.timed_motions(take, path, options, progress)):
            source, target = (folder / f"{index}{suffix}" for suffix in (".glb", ".fbx"))
            probe = ProbePoses(*gltf.animated_character(motion, options), motion.fps)
            # Some versions import at a whole rate only. The script sets the true one afterwards.
            probe.write(source, round(motion.fps))
            jobs.append((str(source), str(target), motion.fps, round(motion.fps), unit))
            probes[file_path] = probe, target
        try:
            blender.run(SCRIPT, json.dumps(jobs), progress)
            for file_path, (probe, target) in probes.items():
                probe.replace_in(fbx := Fbx.read(target))
                _tidy(fbx)
                fbx.write(file_path)
        except MocapError as error:
            raise MocapError(f"{path.name}: {error}") from error
        except ValueError as error:
            raise MocapError(f"{path.name}: Blender's conversion cannot be used: {error}") from error


def _tidy(fbx: Fbx) -> None:
    """Make the unit exact, and remove the user's folders from the names of the embedded textures."""
    names = [*fbx.root.find(b"FileName"), *fbx.root.find(b"Filename")]
    for setting in fbx.root.find(b"P"):
        if setting[0].endswith(b"UnitScaleFactor"):
            setting[-1] = round(setting[-1])
        elif setting[0] == b"Path":
            names.append(setting)
    for record in names:
        record[-1] = PureWindowsPath(record[-1].decode()).name.encode()  # That class splits at either slash.
