"""Drawn footage whose truth is known: puppets that walk on the spot, before a textured wall."""

from dataclasses import dataclass

import cv2
import numpy as np

from mocap_app.video.writer import VideoWriter

WIDTH, HEIGHT = 640, 360
RED = ((200, 40, 40), (40, 50, 90))
GREEN = ((50, 150, 70), (190, 170, 120))
_SKIN, _HAIR, _SHOES = (215, 160, 130), (50, 35, 25), (30, 30, 30)


def wall(seed=0, width=WIDTH, height=HEIGHT):
    """Blotches of every size, with corners to follow."""
    rng = np.random.default_rng(seed)
    picture = np.full((height, width, 3), 165.0)
    for cell, depth in ((160, 22), (40, 9), (12, 7)):
        grid = rng.normal(0, depth, (height // cell + 2, width // cell + 2, 1)) + rng.normal(0, depth / 4, 3)
        picture += cv2.resize(grid, (width, height), interpolation=cv2.INTER_NEAREST if cell < 99 else cv2.INTER_CUBIC)
    return cv2.GaussianBlur(picture.clip(0, 255).astype(np.uint8), (0, 0), 1)


@dataclass
class Puppet:
    """Placed by the hips, in pixels."""

    x: float
    y: float = 190
    tall: float = 240
    clothes: tuple = RED
    phase: float = 0
    angle: float = 0
    face: bool = True

    def at(self, x, y):
        cos, sin = np.cos(self.angle), np.sin(self.angle)
        return np.array([self.x, self.y]) + self.tall * np.array([x * cos - y * sin, x * sin + y * cos])

    def draw(self, picture):
        shirt, trousers = self.clothes

        def limb(start, stop, radii, colour):
            """Shaded as a cylinder."""
            for shrink, light in ((1, 0.6), (0.8, 0.85), (0.5, 1)):
                for share in np.linspace(0, 1, 12):
                    centre = 16 * self.at(*(np.multiply(start, 1 - share) + np.multiply(stop, share)))
                    radius = 16 * self.tall * shrink * np.interp(share, (0, 1), radii)
                    shade = [light * c for c in colour]
                    cv2.circle(picture, centre.astype(int).tolist(), int(radius), shade, -1, cv2.LINE_AA, 4)

        for side in (-1, 1):
            swing = side * np.sin(self.phase)
            knee, ankle = (side * 0.07, 0.23 - 0.02 * swing), (side * 0.08, 0.45 - 0.03 * swing)
            limb(ankle, (side * 0.1, ankle[1] + 0.045), (0.022, 0.026), _SHOES)
            limb(knee, ankle, (0.037, 0.024), trousers)
            limb((side * 0.045, 0), knee, (0.055, 0.037), trousers)
        limb((0, -0.3), (0, -0.39), (0.03, 0.027), _SKIN)
        for side in (-1, 1):
            elbow, wrist = (side * 0.16, -0.14), (side * (0.2 + 0.04 * np.sin(self.phase)), 0)
            limb(wrist, (wrist[0], 0.05), (0.018, 0.02), _SKIN)
            limb(elbow, wrist, (0.026, 0.017), _SKIN)
            limb((side * 0.1, -0.28), elbow, (0.036, 0.03), shirt)
        limb((-0.05, -0.275), (0.05, -0.275), (0.05, 0.05), shirt)
        limb((0, -0.23), (0, -0.09), (0.098, 0.085), shirt)
        limb((0, -0.44), (0, -0.42), (0.055, 0.05), _HAIR)
        if self.face:
            limb((0, -0.425), (0, -0.395), (0.046, 0.039), _SKIN)
            limb((-0.013, -0.383), (0.013, -0.383), (0.005, 0.005), (150, 70, 70))
            for side in (-1, 1):
                limb((side * 0.014, -0.425), (side * 0.026, -0.425), (0.006, 0.006), _HAIR)


def stage(puppets, background=None):
    """The later puppets stand in front."""
    picture = (wall() if background is None else background).copy()
    for puppet in puppets:
        puppet.draw(picture)
    return picture


def film(path, pictures, fps=15):
    pictures = iter(pictures)
    first = next(pictures)
    with VideoWriter(path, first.shape[1], first.shape[0], fps, preset="ultrafast") as writer:
        writer.write(first)
        for picture in pictures:
            writer.write(picture)
    return path
