"""Renders a whole take as a phone on a tripod would film it: for the bundled clip, and to measure the whole app."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from mocap_app.kinematics.rotations import Y, about, aim, unit
from mocap_app.lift.inputs import RATE
from mocap_app.train import bodies
from mocap_app.train.corpus import Motion
from mocap_app.train.render.renderer import Renderer
from mocap_app.train.render.scenery import random_light, random_place
from mocap_app.train.render.wardrobe import dress
from mocap_app.video.writer import VideoWriter


@dataclass(frozen=True, eq=False)
class Tripod:
    eye: np.ndarray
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
            eye = (middle + distance * outward) * [1, 0, 1] + level * Y
            axes = aim(middle - eye, -Y)
            seen = (joints - eye) @ axes
            if ((abs(seen[..., :2]) + 0.25) * focal < seen[..., 2:] * [width / 2, height / 2]).all():
                break
        return cls(eye, axes, focal, width, height)


def film(
    path: Path,
    motion: Motion,
    bank: bodies.Bodies,
    body: int,
    tripod: Tripod,
    rng: np.random.Generator,
    fineness: int = 1,
) -> None:
    """`fineness` draws that many times larger and shrinks, for smooth edges."""
    joints = bodies.place(motion, bank.offsets[body])
    with (
        Renderer(fineness * tripod.width, fineness * tripod.height) as renderer,
        VideoWriter(path, tripod.width, tripod.height, RATE, crf=22) as writer,
    ):
        renderer.stage([dress(bank, body, rng)], random_place(rng, joints, tripod.eye, 0), random_light(rng))
        for pose in zip(joints, motion.orientations, strict=True):
            picture = renderer.draw([pose], tripod.axes, tripod.eye, fineness * tripod.focal)
            picture = cv2.resize(picture, (tripod.width, tripod.height), interpolation=cv2.INTER_AREA)
            writer.write(cv2.cvtColor(cv2.GaussianBlur(picture, (3, 3), 0.55 / fineness), cv2.COLOR_RGBA2RGB))
