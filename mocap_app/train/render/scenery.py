"""Random scenery: a floor, walls, clutter, occluders and light."""

import cv2
import numpy as np

from mocap_app.kinematics.rotations import Y, about, unit
from mocap_app.train.render.renderer import Light, Surface
from mocap_app.train.render.textures import pattern


def box(centre: np.ndarray, half: np.ndarray, turn: float, texture: np.ndarray, tile: float, inside: bool) -> Surface:
    """A box, turned about Y, whose texture repeats every `tile` metres."""
    square = np.array([(-1, -1), (1, -1), (1, 1), (-1, -1), (1, 1), (-1, 1)])
    sides = []
    for axis, across in ((0, [2, 1]), (1, [0, 2]), (2, [0, 1])):
        for sign in (-1, 1):
            corners = np.zeros((6, 8))
            corners[:, axis], corners[:, across] = sign * half[axis], square * half[across]
            corners[:, 3 + axis] = -sign if inside else sign
            corners[:, 6:] = corners[:, across] / tile
            sides.append(corners)
    corners = np.vstack(sides)
    corners[:, :6] = (corners[:, :6].reshape(-1, 3) @ about(Y, turn).T).reshape(-1, 6)
    corners[:, :3] += centre
    return Surface(corners, cv2.convertScaleAbs(texture, alpha=255))


def random_scenery(
    rng: np.random.Generator, joints: np.ndarray, viewpoint: np.ndarray, occluders: int
) -> list[Surface]:
    """Scenery for a person whose joints (F, J, 3) are watched from `viewpoint`, nearest first."""
    middle, floor = joints[:, 0].mean(0), joints[..., 1].min() - 0.02
    away = unit((middle - viewpoint) * [1, 0, 1])
    reach = np.linalg.norm(joints - middle, axis=-1).max()

    def prop(centre: np.ndarray, half: np.ndarray, plain: float = 0.5, inside: bool = False) -> Surface:
        lightness = rng.uniform(0.05, 0.5)  # Rooms are lighter and duller than clothes.
        tile = rng.uniform(2, 7) if half.max() > 3 else rng.uniform(0.7, 3)
        turn, texture = rng.uniform(0, np.pi), lightness + (1 - lightness) * pattern(rng, 256, plain)
        return box(centre, half, turn, texture, tile, inside)

    props = []
    for _ in range(occluders):
        share = rng.uniform(0.55, 0.8)
        hidden = joints[rng.integers(len(joints)), rng.integers(joints.shape[1])] + rng.normal(0, 0.12, 3)
        half = rng.uniform(0.04, 0.2, 3)
        half[rng.integers(2)] *= rng.uniform(1, 3.5)
        props.append(prop(viewpoint + share * (hidden - viewpoint), share * half))
    for _ in range(rng.integers(6)):
        half = rng.uniform(0.03, 0.5, 3) * [1, 2.5, 1]
        spot = middle + away * (reach + rng.uniform(0.6, 3)) + np.cross(away, Y) * rng.normal(0, 1.3)
        props.append(prop(np.array([spot[0], floor + half[1], spot[2]]), half))
    room = max(np.linalg.norm(middle - viewpoint), reach) + rng.uniform(1.5, 5)
    props.append(prop(np.array([middle[0], floor - 0.01, middle[2]]), np.array([2 * room, 0.01, 2 * room])))
    return [*props, prop(middle, np.full(3, room), plain=0.25, inside=True)]


def random_light(rng: np.random.Generator) -> Light:
    tint = rng.lognormal(0, 0.07, 3) * rng.lognormal(0.05, 0.25)
    sky = rng.uniform(0.35, 0.9) * tint
    sun = unit(rng.normal([0, 0.8, 0], [1, 0.5, 1]))
    return Light(sun, rng.uniform(0.15, 1.1) * tint, sky, sky * rng.uniform(0.15, 0.6))
