"""Skinned humanoids as other programs would make them: their own names, proportions, rest pose and bone axes."""

import numpy as np
from scipy.spatial.transform import Rotation

from mocap_app.formats.characters.glb import INDICES, VERTICES, Glb
from mocap_app.formats.presets import PRESETS
from mocap_app.kinematics import mannequin
from mocap_app.kinematics.rotations import Y, Z, about
from mocap_app.skeleton import JOINT, JOINTS, OFFSETS, PARENTS, Skeleton

STOCKY = {"knee": 0.6, "ankle": 0.8, "toe": (1, 1, 1.5), "hip": 1.5, "elbow": 1.2, "shoulder": 1.3, "chest": 1.4}


def make_character(preset="mixamo", a_pose=False, stretch=None, scale=1.0, heading=0.0, matrices=False, seed=0):
    """`stretch` multiplies the offsets of joints. The armature's node has `scale` and a turn, which the bones undo."""
    stretch = stretch or {}
    offsets = np.array([OFFSETS[j] * stretch.get(name.split("_")[-1], 1) for j, name in enumerate(JOINTS)])
    body, pose = mannequin.build(Skeleton.body(offsets)), np.tile(np.eye(3), (1, len(JOINTS), 1, 1))
    pose[0, 0] = about(Y, heading)
    for side, sign in (("left", 1), ("right", -1)) if a_pose else ():
        pose[0, JOINT[f"{side}_shoulder"]] = about(Z, -sign * 0.8) @ about(np.eye(3)[0], 0.3)
        pose[0, JOINT[f"{side}_elbow"]] = about(Y, -sign * 0.6)
    (places,), (turns,) = Skeleton.body(offsets).forward_kinematics(body.joints[:1], pose)
    vertices, _ = body.posed(places, turns)

    transforms = np.tile(np.eye(4), (len(JOINTS) + 1, 1, 1))  # The armature is last, where the hips' parent points.
    transforms[:, :3, :3] = scale * Rotation.random(len(transforms), np.random.default_rng(seed)).as_matrix()
    transforms[:-1, :3, 3] = places
    glb = Glb()
    for index, name in enumerate([*(PRESETS[preset].names[joint] for joint in JOINTS), "Rig"]):
        is_bone = index < len(JOINTS)
        local = np.linalg.inv(transforms[PARENTS[index]]) @ transforms[index] if is_bone else transforms[index]
        children = [child for child, parent in enumerate(PARENTS) if parent % len(transforms) == index]
        glb.add("nodes", name=name, **_placed(local, matrices), **({"children": children} if children else {}))

    strongest = np.argsort(-body.weights)[:, :4]
    weights = np.take_along_axis(body.weights, strongest, 1)
    attributes = {
        "POSITION": glb.add_array(vertices, target=VERTICES),
        "JOINTS_0": glb.add_array(strongest * (weights > 0), "uint8", VERTICES),
        "WEIGHTS_0": glb.add_array(weights, target=VERTICES),
    }
    indices = glb.add_array(body.faces.ravel(), "uint16", INDICES)
    mesh = glb.add("meshes", primitives=[{"attributes": attributes, "indices": indices}])
    unbind = glb.add_array(np.linalg.inv(transforms[:-1]).swapaxes(1, 2))
    skin = glb.add("skins", joints=list(range(len(JOINTS))), inverseBindMatrices=unbind)
    glb.document["scene"] = glb.add("scenes", nodes=[len(JOINTS), glb.add("nodes", name="Skin", mesh=mesh, skin=skin)])
    return glb


def _placed(local, as_matrix):
    if as_matrix:
        return {"matrix": [*local.T.ravel()[:-1].tolist(), 1]}
    scale = np.cbrt(np.linalg.det(local))
    rotation = Rotation.from_matrix(local[:3, :3] / scale).as_quat()
    return {"translation": local[:3, 3].tolist(), "rotation": rotation.tolist(), "scale": [scale] * 3}
