"""Binary glTF: one file for each person, as the mannequin or as the user's character."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from mocap_app.formats import unreal
from mocap_app.formats.character import Character
from mocap_app.formats.glb import INDICES, VERTICES, Glb
from mocap_app.formats.motion import Motion, each_motion
from mocap_app.formats.options import ExportOptions
from mocap_app.formats.presets import PRESETS, Preset
from mocap_app.formats.retarget import Curves, retarget
from mocap_app.formats.rig import bones_of
from mocap_app.formats.text import one_line
from mocap_app.kinematics import mannequin
from mocap_app.progress import Progress
from mocap_app.take import Take

Performance = tuple[Glb, Curves, Curves]
"""A figure at rest, and the rotations and translations of its nodes."""


def check(options: ExportOptions) -> None:
    if options.character:
        Character.read(options.character)


def write(take: Take, path: Path, options: ExportOptions, progress: Progress) -> None:
    for file_path, motion in timed_motions(take, path, options, progress):
        glb, rotations, translations = perform(motion, options)
        glb.animate(motion.fps, rotations, translations)
        glb.write(file_path)


def timed_motions(take: Take, path: Path, options: ExportOptions, progress: Progress) -> Iterator[tuple[Path, Motion]]:
    """`each_motion`, with a rate and a length that Unreal accepts if the preset is Unreal's."""
    if options.preset != "unreal":
        return each_motion(take, path, options, progress)
    motions = each_motion(take, path, unreal.at_whole_rate(take, options), progress)
    return ((file_path, unreal.with_whole_length(motion)) for file_path, motion in motions)


def perform(motion: Motion, options: ExportOptions) -> Performance:
    if not options.character:
        return _mannequin(motion, PRESETS[options.preset])
    character = Character.read(options.character)
    return character.glb, *retarget(motion, character)


def _mannequin(motion: Motion, preset: Preset) -> Performance:
    glb, bones, body = Glb(), bones_of(motion, preset), mannequin.build(motion.person.offsets)
    hips = len(bones) - len(body.joints)
    rest = np.vstack([np.zeros((hips, 3)), body.joints])
    for index, bone in enumerate(bones):
        offset = rest[index] - (rest[bone.parent] if index else 0)
        glb.add("nodes", name=bone.name, translation=offset.tolist())
        if index:
            glb.document["nodes"][bone.parent].setdefault("children", []).append(index)

    unbind = np.tile(np.eye(4), (len(bones), 1, 1))
    unbind[:, 3, :3] = -rest  # Column by column.
    skin = glb.add("skins", joints=list(range(len(bones))), skeleton=0, inverseBindMatrices=glb.add_array(unbind))
    roots = [
        # Unreal skips an armature of this name in FBX; any other would become a second root bone.
        glb.add("nodes", name="Armature", children=[0]),
        glb.add("nodes", name=one_line(motion.person.name) or "Body", mesh=_add_mesh(glb, body, hips), skin=skin),
    ]
    glb.document["scene"] = glb.add("scenes", nodes=roots)
    rotations = {index: bone.rotations for index, bone in enumerate(bones)}
    translations = {index: bone.translations for index, bone in enumerate(bones) if bone.translations is not None}
    return glb, rotations, translations


def _add_mesh(glb: Glb, body: mannequin.Figure, hips: int) -> int:
    strongest = np.argsort(-body.weights)[:, :4]
    weights = np.take_along_axis(body.weights, strongest, 1).astype(np.float32)
    attributes = {
        "POSITION": glb.add_array(body.vertices, target=VERTICES),
        "NORMAL": glb.add_array(body.normals, target=VERTICES),
        "JOINTS_0": glb.add_array(np.where(weights > 0, strongest + hips, 0), "uint8", VERTICES),
        "WEIGHTS_0": glb.add_array(weights, target=VERTICES),
    }
    primitives = []
    for zone, name in enumerate(("Body", "Left", "Right", "Visor")):
        linear = mannequin.COLOURS[zone] ** 2.2
        surface = {"baseColorFactor": [*linear.tolist(), 1], "metallicFactor": 0, "roughnessFactor": 0.6}
        indices = glb.add_array(body.faces[body.zones[body.faces[:, 0]] == zone].ravel(), "uint16", INDICES)
        material = glb.add("materials", name=name, pbrMetallicRoughness=surface)
        primitives.append({"attributes": attributes, "indices": indices, "material": material})
    return glb.add("meshes", name="Mannequin", primitives=primitives)
