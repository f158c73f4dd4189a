"""A plain mannequin, skinned to the skeleton.

Every part is a closed tube through a few elliptical rings. The trunk bends smoothly; the limbs are rigid and meet in
balls, like an artist's wooden model, so that no twist can pinch them.
"""

from dataclasses import dataclass

import numpy as np
from scipy.interpolate import PchipInterpolator

from mocap_app.kinematics.rotations import unit
from mocap_app.skeleton import JOINT, JOINTS, MIRROR, OFFSETS, PARENTS, REST, Skeleton

AROUND = 14
"""Vertices in a ring."""
COLOURS = np.array([(0.80, 0.80, 0.82), (0.90, 0.62, 0.0), (0.34, 0.71, 0.91), (0.20, 0.22, 0.26)])
"""sRGB for each of the `Mannequin.zones`."""
BODY, LEFT, RIGHT, VISOR = range(4)

# A ring is its centre (x, y, z) on `skeleton.REST` and its two radii, in the order of the other two axes.
Rings = list[tuple[float, float, float, float, float]]
_TRUNK: Rings = [
    (0, 0.825, -0.005, 0.050, 0.045),
    (0, 0.880, -0.012, 0.145, 0.100),
    (0, 0.950, -0.010, 0.155, 0.105),
    (0, 1.070, 0.000, 0.125, 0.088),
    (0, 1.200, 0.005, 0.142, 0.105),
    (0, 1.320, 0.005, 0.160, 0.115),
    (0, 1.410, -0.008, 0.160, 0.082),
    (0, 1.465, -0.015, 0.055, 0.050),
]
_NECK: Rings = [(0, 1.43, -0.012, 0.050, 0.050), (0, 1.50, -0.004, 0.043, 0.045), (0, 1.58, 0.008, 0.046, 0.048)]
_HEAD: Rings = [
    (0, 1.505, 0.055, 0.028, 0.028),
    (0, 1.545, 0.035, 0.058, 0.068),
    (0, 1.610, 0.018, 0.075, 0.094),
    (0, 1.670, 0.012, 0.073, 0.090),
    (0, 1.708, 0.010, 0.042, 0.054),
]
_VISOR: Rings = [
    (-0.052, 1.618, 0.075, 0.014, 0.016),
    (0, 1.618, 0.090, 0.020, 0.028),
    (0.052, 1.618, 0.075, 0.014, 0.016),
]
# joint, the axis that the tube runs along, rings.
_LIMBS: list[tuple[str, int, Rings]] = [
    ("shoulder", 0, [(0.19, 1.4, 0, 0.047, 0.048), (0.28, 1.4, 0, 0.046, 0.048), (0.44, 1.4, 0, 0.033, 0.034)]),
    ("elbow", 0, [(0.48, 1.4, 0, 0.033, 0.034), (0.54, 1.4, 0, 0.037, 0.040), (0.70, 1.4, 0, 0.020, 0.025)]),
    ("wrist", 0, [(0.72, 1.4, 0, 0.017, 0.026), (0.79, 1.4, 0, 0.017, 0.042), (0.875, 1.393, 0, 0.008, 0.028)]),
    (
        "wrist",
        2,
        [(0.75, 1.396, 0.02, 0.020, 0.013), (0.775, 1.392, 0.05, 0.015, 0.011), (0.8, 1.39, 0.072, 0.01, 0.008)],
    ),
    ("hip", 1, [(0.09, 0.51, 0, 0.048, 0.050), (0.09, 0.74, 0.006, 0.074, 0.080), (0.088, 0.88, 0, 0.072, 0.080)]),
    ("knee", 1, [(0.09, 0.09, 0, 0.028, 0.030), (0.09, 0.35, -0.01, 0.052, 0.057), (0.09, 0.46, 0, 0.045, 0.047)]),
    (
        "ankle",
        2,
        [(0.09, 0.03, -0.05, 0.028, 0.028), (0.09, 0.04, 0.01, 0.036, 0.04), (0.09, 0.022, 0.13, 0.045, 0.022)],
    ),
    (
        "toe",
        2,
        [(0.09, 0.021, 0.125, 0.045, 0.021), (0.088, 0.017, 0.165, 0.042, 0.017), (0.085, 0.012, 0.19, 0.028, 0.011)],
    ),
]
_BALLS = {"shoulder": 0.057, "elbow": 0.037, "wrist": 0.025, "hip": 0.078, "knee": 0.052, "ankle": 0.036}


@dataclass(frozen=True, eq=False)
class Mannequin:
    joints: np.ndarray
    """(J, 3) the rest pose that the mesh is bound in: a T-pose that stands on Y = 0."""
    vertices: np.ndarray
    """(V, 3)"""
    normals: np.ndarray
    """(V, 3)"""
    faces: np.ndarray
    """(T, 3) anticlockwise from outside."""
    weights: np.ndarray
    """(V, J) each row sums to 1, over two joints at most."""
    zones: np.ndarray
    """(V,) `BODY`, `LEFT`, `RIGHT` or `VISOR`."""

    def posed(self, positions: np.ndarray, orientations: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Vertices and normals for one frame of `Skeleton.forward_kinematics`: (J, 3) and (J, 3, 3)."""
        blended = (self.weights @ orientations.reshape(-1, 9)).reshape(-1, 3, 3)
        shifts = self.weights @ (positions - np.einsum("jab,jb->ja", orientations, self.joints))
        return np.einsum("vab,vb->va", blended, self.vertices) + shifts, np.einsum("vab,vb->va", blended, self.normals)


def build(skeleton: Skeleton) -> Mannequin:
    """The mannequin is modelled on the body's `JOINTS`. Any other joint moves no vertex."""
    points, triangles, skins, part_zones = zip(*_parts(), strict=True)
    counts, body, joints = [len(each) for each in points], skeleton.indices(JOINTS), rest_pose(skeleton)
    faces = np.vstack([each + start for each, start in zip(triangles, np.cumsum(counts) - counts, strict=True)])
    vertices = _fit(np.vstack(points), np.vstack(skins), skeleton.offsets[body], joints[body])
    weights = np.vstack(skins) @ np.eye(len(joints))[body]

    normals = np.zeros_like(vertices)
    a, b, c = vertices[faces.T]
    np.add.at(normals, faces, np.cross(b - a, c - a)[:, None])
    return Mannequin(joints, vertices, unit(normals), faces, weights, np.repeat(part_zones, counts))


def rest_pose(skeleton: Skeleton) -> np.ndarray:
    """(J, 3) the T-pose, standing on Y = 0."""
    (joints,), _ = skeleton.forward_kinematics(np.zeros((1, 3)), np.tile(np.eye(3), (1, len(skeleton.names), 1, 1)))
    ankle_height = _scale(skeleton.offsets[skeleton.indices(JOINTS)]) * REST[JOINT["left_ankle"], 1]
    joints[:, 1] += ankle_height - joints[skeleton.names.index("left_ankle"), 1]
    return joints


def _parts() -> list[tuple[np.ndarray, np.ndarray, np.ndarray, int]]:
    """The vertices, faces, weights and zone of each part of the usual adult."""
    vertices, faces = _tube(1, _TRUNK)
    parts = [(vertices, faces, _trunk_weights(vertices[:, 1]), BODY)]
    for joint, axis, rings, zone in (("neck", 1, _NECK, BODY), ("head", 1, _HEAD, BODY), ("head", 0, _VISOR, VISOR)):
        vertices, faces = _tube(axis, rings)
        parts.append((vertices, faces, _rigid(joint, len(vertices)), zone))
    balls = [(joint, 1, _ball(REST[JOINT[f"left_{joint}"]], radius)) for joint, radius in _BALLS.items()]
    for pieces, left, right in ((_LIMBS, LEFT, RIGHT), (balls, BODY, BODY)):
        for joint, axis, rings in pieces:
            vertices, faces = _tube(axis, rings)
            weights = _rigid(f"left_{joint}", len(vertices))
            parts += [
                (vertices, faces, weights, left),
                (vertices * [-1, 1, 1], faces[:, ::-1], weights[:, MIRROR], right),
            ]
    return parts


def _ball(centre: np.ndarray, radius: float) -> Rings:
    x, y, z = centre
    return [(x, y + radius * np.sin(a), z, radius * np.cos(a), radius * np.cos(a)) for a in np.linspace(-1.1, 1.1, 4)]


def _tube(axis: int, rings: Rings) -> tuple[np.ndarray, np.ndarray]:
    """A smooth surface through rings that rise along the axis, with a low dome on each end."""
    count = 2 * len(rings) - 1
    smooth = PchipInterpolator(np.arange(len(rings)), rings)(np.arange(count) / 2)
    along, across = np.eye(3)[axis], np.delete(np.eye(3), axis, 0)
    angles = np.linspace(0, 2 * np.pi, AROUND, endpoint=False) * np.linalg.det([*across, along])
    circle = np.stack([np.cos(angles), np.sin(angles)], -1)
    wall = smooth[:, None, :3] + (circle * smooth[:, None, 3:]) @ across
    poles = [ring[:3] + sign * 0.25 * ring[3:].min() * along for ring, sign in ((smooth[0], -1), (smooth[-1], 1))]

    here = np.arange(count * AROUND).reshape(count, AROUND)
    beside = np.roll(here, -1, 1)
    triangles = [
        (here[:-1], beside[:-1], beside[1:]),
        (here[:-1], beside[1:], here[1:]),
        (beside[0], here[0], np.full(AROUND, here.size)),
        (here[-1], beside[-1], np.full(AROUND, here.size + 1)),
    ]
    faces = np.vstack([np.stack(corners, -1).reshape(-1, 3) for corners in triangles])
    return np.vstack([wall.reshape(-1, 3), poles]), faces


def _rigid(joint: str, count: int) -> np.ndarray:
    return np.tile(np.eye(len(JOINTS))[JOINT[joint]], (count, 1))


def _trunk_weights(heights: np.ndarray) -> np.ndarray:
    """Skin weights that are 1 at the middle of each bone of the trunk, and blend linearly between those."""
    chain = [JOINT[name] for name in ("hips", "spine", "chest", "upper_chest", "neck")]
    middles = (REST[chain[:-1], 1] + REST[chain[1:], 1]) / 2
    return np.stack([np.interp(heights, middles, np.equal(chain[:-1], joint)) for joint in range(len(JOINTS))], -1)


def _fit(vertices: np.ndarray, weights: np.ndarray, offsets: np.ndarray, joints: np.ndarray) -> np.ndarray:
    """The usual adult's vertices, scaled and stretched to a body with these offsets and this rest pose."""
    scale = _scale(offsets)
    stretches = np.tile(scale * np.eye(3), (len(JOINTS), 1, 1))
    for child in range(len(JOINTS) - 1, 0, -1):  # Backwards, so that a bone ends up following its first child.
        usual, excess = OFFSETS[child], offsets[child] - scale * OFFSETS[child]
        stretches[PARENTS[child]] = scale * np.eye(3) + np.outer(excess, usual / (usual @ usual))
    moved = joints + np.einsum("jab,vjb->vja", stretches, vertices[:, None] - REST)
    return np.einsum("vj,vja->va", weights, moved)


def _scale(offsets: np.ndarray) -> float:
    return np.linalg.norm(offsets, axis=1).sum() / np.linalg.norm(OFFSETS, axis=1).sum()
