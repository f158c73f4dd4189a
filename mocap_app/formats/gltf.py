"""Binary glTF: one file for each person, as the mannequin or as the user's character."""

from pathlib import Path

import numpy as np

from mocap_app.formats.characters.glb import INDICES, VERTICES, Glb
from mocap_app.formats.characters.humanoid import Character
from mocap_app.formats.characters.retarget import retarget
from mocap_app.formats.common import unreal
from mocap_app.formats.common.motion import Animation, Motion
from mocap_app.formats.common.text import one_line
from mocap_app.formats.options import ExportOptions
from mocap_app.formats.presets import PRESETS, Preset
from mocap_app.kinematics import mannequin
from mocap_app.progress import Progress
from mocap_app.take import Take


def check(options: ExportOptions) -> None:
    if options.character:
        Character.read(options.character)


def write(take: Take, path: Path, options: ExportOptions, progress: Progress) -> None:
    for file_path, motion in unreal.timed_motions(take, path, options, progress):
        glb, animation = animated_character(motion, options)
        glb.animate(animation, motion.fps)
        glb.write(file_path)


def animated_character(motion: Motion, options: ExportOptions) -> tuple[Glb, Animation]:
    """The character at rest, and the motion of its nodes."""
    if not options.character:
        return _mannequin(motion, PRESETS[options.preset])
    character = Character.read(options.character)
    return character.glb, retarget(motion, character)


def _mannequin(motion: Motion, preset: Preset) -> tuple[Glb, Animation]:
    glb, (rig, animation), body = Glb(), motion.on_rig(preset), mannequin.build(motion.skeleton)
    first_joint = rig.names.index(preset.bone("hips"))
    rest = np.vstack([np.zeros((first_joint, 3)), body.joints])
    for bone, (name, parent) in enumerate(zip(rig.names, rig.parents, strict=True)):
        glb.add("nodes", name=name, translation=(rest[bone] - (rest[parent] if bone else 0)).tolist())
        if bone:
            glb.document["nodes"][parent].setdefault("children", []).append(bone)

    inverse_bind = np.tile(np.eye(4), (len(rest), 1, 1))
    inverse_bind[:, 3, :3] = -rest  # glTF stores matrices column by column.
    skin = glb.add("skins", joints=[*range(len(rest))], skeleton=0, inverseBindMatrices=glb.add_array(inverse_bind))
    mesh = _add_mesh(glb, body, first_joint)
    roots = [
        # Unreal skips an armature of this name in FBX; any other would become a second root bone.
        glb.add("nodes", name="Armature", children=[0]),
        glb.add("nodes", name=one_line(motion.person.name) or "Body", mesh=mesh, skin=skin),
    ]
    glb.document["scene"] = glb.add("scenes", nodes=roots)
    return glb, animation


def _add_mesh(glb: Glb, body: mannequin.Mannequin, first_joint: int) -> int:
    strongest = np.argsort(-body.weights)[:, :4]
    weights = np.take_along_axis(body.weights, strongest, 1).astype(np.float32)
    attributes = {
        "POSITION": glb.add_array(body.vertices, target=VERTICES),
        "NORMAL": glb.add_array(body.normals, target=VERTICES),
        "JOINTS_0": glb.add_array(np.where(weights > 0, strongest + first_joint, 0), "uint8", VERTICES),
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
