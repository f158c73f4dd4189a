"""Varied bodies on the project's skeleton, shaped by NAVER's Anny and all scaled to `STATURE`."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from mocap_app.keypoints import KEYPOINT, KEYPOINTS
from mocap_app.kinematics.limbs import ARMS, LEGS
from mocap_app.kinematics.rotations import Z, between, rotate
from mocap_app.progress import Progress
from mocap_app.skeleton import JOINT, JOINTS, PARENTS, STATURE, TRUNK, joint_positions
from mocap_app.train.data.corpus import Motion

# The bones of Anny's `cmu_mb` rig that start at our joints. Any other bone counts as its parent.
_BONES = dict(zip(TRUNK, ("Hips", "LowerBack", "Spine", "Spine1", "Neck", "Head"), strict=True)) | {
    JOINTS[joint]: side + bone
    for side, arm, leg in zip(("Left", "Right"), ARMS, LEGS, strict=True)
    for joint, bone in zip(
        (arm.collar, *arm.joints, *leg.joints, leg.toe),
        ("Shoulder", "Arm", "ForeArm", "Hand", "UpLeg", "Leg", "Foot", "ToeBase"),
        strict=True,
    )
}
# Anny's arms, thighs and trunk are short for an adult. Mean and spread of the changes, which run from -1 to 1.
_CHANGES = {
    "measure-upperarm-length-incr": (0.45, 0.22),
    "measure-lowerarm-length-incr": (0.15, 0.22),
    "measure-upperleg-height-incr": (0.4, 0.15),
    "measure-lowerleg-height-incr": (-0.25, 0.15),
    "measure-napetowaist-dist-incr": (0.3, 0.25),
    "measure-waisttohip-dist-incr": (0.1, 0.25),
    "measure-shoulder-dist-incr": (0.0, 0.35),
    "measure-hips-circ-incr": (0.0, 0.3),
    "measure-waist-circ-incr": (0.1, 0.35),
}
_ATTACHED_TO = {"heel": "ankle", "big_toe": "toe", "index": "wrist", "pinky": "wrist"}
_PARTS = [name.partition("_") for name in KEYPOINTS]
_MOVES_WITH = [JOINT.get(f"{side}_{_ATTACHED_TO.get(part, part)}", JOINT["head"]) for side, _, part in _PARTS]
"""The joint that each keypoint moves with."""


@dataclass(frozen=True, eq=False)
class Bodies:
    """N bodies that share one mesh of V vertices, which stands with its arms lowered."""

    offsets: np.ndarray
    """(N, J, 3)"""
    markers: np.ndarray
    """(N, K, 3) each keypoint in the frame of the joint that it moves with."""
    vertices: np.ndarray
    """(N, V, 3)"""
    bind: np.ndarray
    """(N, J, 3, 4) from the mesh's space to each joint's frame."""
    female: np.ndarray
    """(N,) from 0 to 1."""
    faces: np.ndarray
    skin: np.ndarray
    """(V, J)"""


def place(motion: Motion, offsets: np.ndarray) -> np.ndarray:
    """The joints (F, J, 3) of a body that performs the motion."""
    leg = LEGS[0]
    positions = joint_positions(offsets, np.zeros(3), motion.orientations)
    centre = positions[:, [limb.base for limb in LEGS]].mean(1)
    return positions + (motion.centre * -offsets[[leg.middle, leg.end], 1].sum() - centre)[:, None]


def keypoints(positions: np.ndarray, orientations: np.ndarray, markers: np.ndarray) -> np.ndarray:
    """(..., K, 3) where a perfect detector would find them."""
    return positions[..., _MOVES_WITH, :] + np.einsum("...ab,...b->...a", orientations[..., _MOVES_WITH, :, :], markers)


def build_bodies(count: int, seed: int, progress: Progress) -> Bodies:
    import anny
    import torch
    from anny.keypoints import KeypointsRegressor
    from anny.shape_distribution import SimpleShapeDistribution

    progress("Shaping bodies", 0, count)
    rng = np.random.default_rng(seed)
    torch.manual_seed(seed)
    # Only the rest pose is used, and the default way of skinning prints a banner among the command's results.
    model = anny.Anny(rig="cmu_mb", phenotypes="all", local_changes="default", skinning_method="lbs")
    model = model.to(dtype=torch.float32)
    marked = [name for name in KEYPOINTS if name == "nose" or name.endswith(("eye", "ear", "toe", "heel"))]
    regressor = KeypointsRegressor.coco(model, marked).regression_weights.numpy()
    skin = _skin(model.bone_labels, model.bone_parents, model.vertex_bone_indices, model.vertex_bone_weights.numpy())
    heads = [model.bone_labels.index(_BONES[name]) for name in JOINTS]
    upright = np.array([[1, 0, 0], [0, 0, -1], [0, 1, 0]])  # Anny has Z up and faces -Y.
    merge, faces = _simplify(model.template_vertices.numpy() @ upright, model.faces.numpy(), skin)

    rows = []
    for done in range(count):
        progress("Shaping bodies", done, count)
        low, high = (5.0, 14.0) if rng.random() < 0.08 else (17.0, 65.0)
        shape = SimpleShapeDistribution(model, torch.distributions.Uniform(low, high)).sample(1)[1]
        shape |= dict(zip(("african", "asian", "caucasian"), rng.dirichlet([0.6] * 3).tolist(), strict=True))
        changes = {name: float(np.clip(rng.normal(*spread), -1, 1)) for name, spread in _CHANGES.items()}
        rest = model(phenotype_kwargs=shape, local_changes_kwargs=changes)
        vertices, joints = (rest[key][0].detach().numpy() @ upright for key in ("rest_vertices", "rest_bone_heads"))
        floor, scale = [0, vertices[:, 1].min(), 0], STATURE / np.ptp(vertices[:, 1])
        vertices, joints = (vertices - floor) * scale, (joints[heads] - floor) * scale
        offsets, bind = _rig(joints, rng)
        markers = _markers(dict(zip(marked, regressor @ vertices, strict=True)), bind)
        rows.append((offsets, markers, merge @ vertices, bind, float(shape["gender"])))
    offsets, markers, vertices, bind, female = (np.array(column, np.float32) for column in zip(*rows, strict=True))
    return Bodies(offsets, markers, vertices, bind, female, faces, (merge @ skin).astype(np.float32))


def _skin(labels: list[str], parents: list[int], bones: np.ndarray, weights: np.ndarray) -> np.ndarray:
    ours = {bone: JOINT[name] for name, bone in _BONES.items()}
    joints: list[int] = []
    for label, parent in zip(labels, parents, strict=True):
        joints.append(ours[label] if label in ours else joints[parent])
    skin = np.zeros((len(weights), len(JOINTS)))
    np.add.at(skin, (np.arange(len(skin))[:, None], np.array(joints)[np.asarray(bones)]), weights)
    return skin


def vertex_normals(vertices: np.ndarray, faces: np.ndarray) -> np.ndarray:
    a, b, c = vertices[faces.T]
    normals = np.zeros_like(vertices)
    np.add.at(normals, faces, np.cross(b - a, c - a)[:, None])
    return normals / np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-12)


def _simplify(vertices: np.ndarray, faces: np.ndarray, skin: np.ndarray) -> tuple[sparse.csr_array, np.ndarray]:
    """Merge vertices that are close and face the same way: software rendering pays for every triangle."""
    joint = skin.argmax(1)
    fine = np.isin(joint, [JOINT["head"], *(arm.end for arm in ARMS)])
    normals = vertex_normals(vertices, faces)
    cells = np.floor(vertices / np.where(fine, 0.019, 0.034)[:, None])
    facing = np.where(joint == JOINT["head"], 0, normals @ [0.4, 0.6, 0.7] > 0)
    group = np.unique(np.column_stack([cells, facing]), axis=0, return_inverse=True)[1]
    merge = sparse.csr_array((1 / np.bincount(group)[group], (group, np.arange(len(group)))))
    faces = group[faces]
    return merge, np.unique(faces[(faces != np.roll(faces, 1, axis=1)).all(1)], axis=0)


def _rig(joints: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """The T-pose's offsets, and the bind matrices, for a mesh with its joints (J, 3) here."""
    # Anny's hip joints are placed for skinning: wider apart and higher than a real pelvis has them.
    hips = [leg.base for leg in LEGS]
    joints[hips] = joints[hips] * [rng.normal(0.85, 0.05), 1, 1] - [0, 0.008, 0]
    turns = np.tile(np.eye(3), (len(JOINTS), 1, 1))
    for arm in ARMS:
        upper, lower = arm.bones(joints)
        turns[arm.base] = arm.orient(upper, np.cross(upper, lower))
        turns[arm.middle] = turns[arm.end] = arm.orient(lower, np.cross(upper, lower))
    for leg in LEGS:
        turns[[leg.base, leg.middle]] = between(leg.along, np.diff(joints[leg.joints], axis=0))
        turns[[leg.end, leg.toe]] = between(Z, (joints[leg.toe] - joints[leg.end]) * [1, 0, 1])
    back = turns.swapaxes(1, 2)
    offsets = rotate(back[list(PARENTS)], joints - joints[list(PARENTS)])
    offsets[0] = 0
    return offsets, np.concatenate([back, -rotate(back, joints)[..., None]], axis=2)


def _markers(on_mesh: dict[str, np.ndarray], bind: np.ndarray) -> np.ndarray:
    markers = np.zeros((len(KEYPOINTS), 3))
    for name, point in on_mesh.items():
        markers[KEYPOINT[name]] = bind[_MOVES_WITH[KEYPOINT[name]]] @ [*point, 1]
    for side, sign in (("left", 1), ("right", -1)):  # The knuckles.
        markers[KEYPOINT[f"{side}_index"]] = 0.095 * sign, 0, 0.025
        markers[KEYPOINT[f"{side}_pinky"]] = 0.085 * sign, 0, -0.03
    return markers
