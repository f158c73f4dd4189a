"""Renders a whole take as a phone on a tripod would film it: for the bundled clip, and to measure the whole app."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from mocap_app.kinematics.rotations import Y, about, aim, unit
from mocap_app.lift.inputs import RATE
from mocap_app.train.data import bodies
from mocap_app.train.data.corpus import Motion
from mocap_app.train.render.appearance import dress
from mocap_app.train.render.renderer import Renderer
from mocap_app.train.render.scenery import random_light, random_scenery
from mocap_app.video.writer import VideoWriter


@dataclass(frozen=True, eq=False)
class Tripod:
    viewpoint: np.ndarray
    axes: np.ndarray
    focal: float
    """In pixels."""
    width: int
    height: int

    @classmethod
    def framing(
        cls, joints: np.ndarray, bearing: float, level: float, focal: float, width: int, height: int
    ) -> "Tripod":
        """The nearest camera at that bearing and level that has all of these joints (F, J, 3) in its picture."""
        middle = (joints.min((0, 1)) + joints.max((0, 1))) / 2
        outward = unit(about(Y, bearing)[:, 2])
        for distance in np.arange(1.5, 40, 0.1):
            viewpoint = (middle + distance * outward) * [1, 0, 1] + level * Y
            axes = aim(middle - viewpoint, -Y)
            seen = (joints - viewpoint) @ axes
            if ((abs(seen[..., :2]) + 0.25) * focal < seen[..., 2:] * [width / 2, height / 2]).all():
                break
        return cls(viewpoint, axes, focal, width, height)


def render_take(
    path: Path, motion: Motion, shapes: bodies.Bodies, body: int, tripod: Tripod, rng: Generator, supersampling: int = 1
) -> None:
    """`supersampling` draws that many times larger and shrinks, for smooth edges."""
    joints, size = bodies.place(motion, shapes.offsets[body]), (tripod.width, tripod.height)
    person, scenery = dress(shapes, body, rng), random_scenery(rng, joints, tripod.viewpoint, 0)
    renderer = Renderer(supersampling * tripod.width, supersampling * tripod.height)
    with renderer, VideoWriter(path, *size, RATE, crf=22) as writer:
        renderer.set_scene([person], scenery, random_light(rng))
        for pose in zip(joints, motion.orientations, strict=True):
            picture = renderer.draw([pose], tripod.axes, tripod.viewpoint, supersampling * tripod.focal)
            picture = cv2.resize(picture, size, interpolation=cv2.INTER_AREA)
            writer.write(cv2.cvtColor(cv2.GaussianBlur(picture, (3, 3), 0.55 / supersampling), cv2.COLOR_RGBA2RGB))
