"""A body's random appearance: skin, face, hair, clothes from tight to loose, shoes.

The texture is the body's T-pose seen from the front, beside the same from behind, so it is painted in metres.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from mocap_app.keypoints import KEYPOINT
from mocap_app.kinematics.limbs import ARMS, LEGS
from mocap_app.kinematics.rotations import Z, about, rotate
from mocap_app.skeleton import JOINT, JOINTS, joint_positions
from mocap_app.train.data.bodies import Bodies, vertex_normals
from mocap_app.train.render.textures import clouds, colour, pattern

_SIDE = 384
_SPAN = 1.92
"""The metres that the texture covers each way."""
_SKINS = np.array([(0.95, 0.8, 0.72), (0.87, 0.67, 0.55), (0.72, 0.52, 0.38), (0.5, 0.33, 0.22), (0.27, 0.17, 0.12)])
_HAIRS = np.array([(0.04, 0.035, 0.03), (0.1, 0.07, 0.05), (0.25, 0.16, 0.1), (0.62, 0.5, 0.3), (0.6, 0.6, 0.6)])


@dataclass(frozen=True, eq=False)
class ClothedMesh:
    vertices: np.ndarray
    normals: np.ndarray
    faces: np.ndarray
    skin: np.ndarray
    bind: np.ndarray
    paint: np.ndarray
    """(V, 4) the place in the texture, how much the vertex faces forward, and how much it is hair."""
    texture: np.ndarray
    hair: np.ndarray

    def posed(self, positions: np.ndarray, orientations: np.ndarray) -> np.ndarray:
        """(V, 6) positions and normals for joints (J, 3) and (J, 3, 3)."""
        blend = _skinning(self.skin, self.bind, positions, orientations)
        return np.hstack([rotate(blend[..., :3], self.vertices) + blend[..., 3], rotate(blend[..., :3], self.normals)])


def _skinning(skin: np.ndarray, bind: np.ndarray, positions: np.ndarray, orientations: np.ndarray) -> np.ndarray:
    bones = orientations @ bind
    bones[..., 3] += positions
    return (skin @ bones.reshape(-1, 12)).reshape(-1, 3, 4)


@dataclass(frozen=True)
class _Clothes:
    """Where the clothes end, in the T-pose's metres."""

    collar: float
    sleeve: float
    hem: float
    waist: float
    leg: float
    shoe: float

    def top(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        return (y > self.hem) & (y < self.collar + np.minimum(4 * x**2, 0.07)) & (abs(x) < self.sleeve)

    def bottom(self, y: np.ndarray) -> np.ndarray:
        return (y < self.waist) & (y > self.leg)


def dress(bodies: Bodies, index: int, rng: np.random.Generator) -> ClothedMesh:
    vertices, faces, skin, bind = bodies.vertices[index].copy(), bodies.faces, bodies.skin, bodies.bind[index]
    upright = np.tile(np.eye(3), (len(JOINTS), 1, 1))
    joints = joint_positions(bodies.offsets[index], -bind[0, :, 3], upright)
    blend = _skinning(skin, bind, joints, upright)
    flat = rotate(blend[..., :3], vertices) + blend[..., 3]
    x, y, _ = flat.T
    normals = vertex_normals(vertices, faces)
    forward = rotate(blend[..., :3], normals)[:, 2]

    hip, knee = joints[[LEGS[0].base, LEGS[0].middle], 1]
    shoulder, elbow, wrist = joints[ARMS[0].joints, 0]
    clothes = _Clothes(
        collar=joints[JOINT["neck"], 1] - rng.uniform(0.02, 0.1),
        sleeve=rng.choice([shoulder - 0.02, elbow - 0.12, elbow - 0.06, wrist - 0.03, wrist - 0.01]),
        hem=hip + rng.choice([rng.uniform(-0.1, 0.1), 0.27, 2], p=[0.88, 0.07, 0.05]),
        waist=hip + rng.uniform(0.05, 0.16),
        leg=rng.choice([hip - 0.14, knee + 0.14, knee + 0.03, 0.2, 0.08], p=[0.1, 0.2, 0.15, 0.1, 0.45]),
        shoe=rng.choice([-1, 0.08, 0.11, 0.2], p=[0.15, 0.45, 0.3, 0.1]),
    )
    slack = 0.002 + 0.045 * rng.beta(1, 2.5, 2)
    folds = 1 + 0.2 * rng.standard_normal(len(x))
    top = clothes.top(x, y) * slack[0] * np.interp(y, [hip + 0.25, clothes.collar], [1, 0.3])
    swell = np.maximum(top, clothes.bottom(y) * slack[1] * np.interp(y, [knee, hip], [1, 0.4])) * folds
    swell += (y < clothes.shoe) * 0.009

    eye = joints[JOINT["head"]] + bodies.markers[index, KEYPOINT["left_eye"]]
    above, behind = y - eye[1], eye[2] - flat[:, 2]
    female = rng.random() < bodies.female[index]
    nape = -rng.uniform(0.07, 0.3) if female else -0.06
    hairline = np.interp(behind, [0.02, 0.09, 0.13], [rng.uniform(0.03, 0.07), rng.uniform(-0.04, 0.03), nape])
    hair = np.clip(0.5 + (above - hairline) / 0.02, 0, 1) * (abs(x) < 0.11) * (rng.random() > 0.05)
    vertices += normals * (swell + hair * rng.uniform(0.002, 0.03 if female else 0.018))[:, None]
    _curl_fingers(vertices, skin, bind, rng)

    if female and rng.random() < 0.12:
        ring, ring_faces, ring_skin = _skirt(vertices, joints, clothes, rng)
        faces = np.vstack([faces, ring_faces + len(vertices)])
        vertices, skin = np.vstack([vertices, ring]), np.vstack([skin, ring_skin])
        flat = np.vstack([flat, np.column_stack([ring[:, 0], hip - 0.12 + ring[:, 1] / 10, ring[:, 2]])])
        forward, hair = np.r_[forward, ring[:, 2]], np.r_[hair, np.zeros(len(ring))]
    paint = np.column_stack([flat[:, 0] / _SPAN + 0.5, flat[:, 1] / _SPAN, forward, hair])
    hair_colour = _HAIRS[rng.choice(len(_HAIRS), p=[0.3, 0.3, 0.22, 0.12, 0.06])] * rng.uniform(0.8, 1.2)
    texture = _paint(clothes, eye, hair_colour, rng)
    return ClothedMesh(vertices, vertex_normals(vertices, faces), faces, skin, bind, paint, texture, hair_colour)


def _curl_fingers(vertices: np.ndarray, skin: np.ndarray, bind: np.ndarray, rng: np.random.Generator) -> None:
    for arm in ARMS:
        hand, turn, knuckles = skin[:, arm.end] > 0.5, bind[arm.end, :, :3], 0.085 * arm.along
        local = vertices[hand] @ turn.T + bind[arm.end, :, 3] - knuckles
        angles = -arm.along[0] * np.maximum(local @ arm.along, 0) * rng.uniform(0, 22)
        vertices[hand] += (rotate(about(Z, angles), local) - local) @ turn


def _skirt(
    vertices: np.ndarray, joints: np.ndarray, clothes: _Clothes, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A cone that the thighs push about: its vertices, faces and skin."""
    rings, around = 5, 20
    down, angle = (grid.ravel() for grid in np.mgrid[0 : 1 : rings * 1j, 0 : 2 * np.pi : 2 * np.pi / around])
    seat = vertices[(abs(vertices[:, 1] - joints[0, 1] + 0.05) < 0.05) & (abs(vertices[:, 0]) < 0.26)]
    radius = np.ptp(seat, axis=0) / 2 * (0.85 + rng.uniform(0.4, 0.8) * np.sqrt(down))[:, None]
    ring = seat.mean(0) + radius * np.column_stack([np.sin(angle), 0 * angle, np.cos(angle)])
    ring[:, 1] = clothes.waist - down * rng.uniform(0.35, 0.75)
    skin = np.zeros((len(ring), len(JOINTS)))
    for leg, side in zip(LEGS, (1, -1), strict=True):
        skin[:, leg.base] = np.minimum(1.5 * down, 0.9) * (1 + side * np.sin(angle)) / 2
    skin[:, 0] = 1 - skin.sum(1)
    here = np.arange(around * (rings - 1))
    beside = here - here % around + (here + 1) % around
    faces = np.vstack([np.c_[here, here + around, beside], np.c_[beside, here + around, beside + around]])
    return ring, faces, skin


def _paint(clothes: _Clothes, eye: np.ndarray, hair: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    y, x = (np.indices((_SIDE, _SIDE)) + 0.5) * _SPAN / _SIDE
    x -= _SPAN / 2
    tone = np.array([np.interp(at, range(len(_SKINS)), c) for at in [4 * rng.beta(1, 1.7)] for c in _SKINS.T])
    back = (tone * (1 + 0.03 * clouds(rng, _SIDE, (40, 40)))).astype(np.float32)
    creases = clouds(rng, _SIDE, (110, 30)) * rng.uniform(0, 0.1) + clouds(rng, _SIDE, (16, 90)) * rng.uniform(0, 0.08)
    top = pattern(rng, _SIDE, 0.65)
    bottom = top if rng.random() < 0.12 else pattern(rng, _SIDE, 0.88) * rng.uniform(0.3, 1)
    for region, cloth in ((clothes.bottom(y), bottom), (clothes.top(x, y), top)):
        back[region] = (cloth * (1 + creases))[region]
    back[(y < clothes.shoe + rng.choice([0, 0.06])) & ~clothes.bottom(y)] = colour(rng)
    back[y < clothes.shoe] = colour(rng)
    back[y < min(clothes.shoe, 0.025)] = rng.choice([0.1, 0.85])

    front = back.copy()
    if rng.random() < 0.35:
        printed = clothes.top(x, y) & (abs(x) < rng.uniform(0.01, 0.11)) & (abs(y - 1.25) < rng.uniform(0.03, 0.2))
        front[printed] = pattern(rng, _SIDE, 0.2)[printed]

    def spot(across: float, up: float, width: float, height: float, paint: np.ndarray) -> None:
        front[((abs(x) - across) / width) ** 2 + ((y - eye[1] - up) / height) ** 2 < 1] = paint

    if rng.random() < 0.12:
        spot(0, -0.09, 0.06, 0.04, (hair + tone / 2) / 1.5)
    spot(eye[0], 0.002, 0.022, 0.014, 0.8 * tone)
    spot(eye[0], 0, 0.014, 0.005, 0.5 * tone + 0.3)
    spot(eye[0], 0, 0.007, 0.006, 0.3 * hair)
    spot(eye[0], 0.02, 0.021, 0.004, 0.7 * hair)
    spot(0, -0.068, 0.023, 0.007, tone * [0.8, 0.52, 0.55])
    return cv2.convertScaleAbs(np.hstack([front, back]).clip(0, 1), alpha=255)
