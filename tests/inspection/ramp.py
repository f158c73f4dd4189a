"""Footage whose colours say where they are, so that any picture of it can be checked against the video's pixels."""

from dataclasses import replace

import numpy as np
from PIL import Image

from mocap_app import pipeline
from mocap_app.video import Video

WIDTH, HEIGHT = 1020, 765
FRAME = 0
CROP = (470, 420, 380, 0.7)
"""Off the picture's centre and the person's, and turned by 40 degrees."""


def pixels_of(colours):
    """Where in the video colours (..., 3) are from."""
    return np.asarray(colours, float)[..., :2] * (WIDTH / 255, HEIGHT / 255)


def ramp_take(take, folder, model, mirrored):
    """One frame of the take's main person, on the ramp and seen through `CROP`."""
    y, x = np.mgrid[:HEIGHT, :WIDTH] + 0.5
    colours = np.stack([255 * x / WIDTH, 255 * y / HEIGHT, 0 * x], -1)
    Image.fromarray(colours.round().astype(np.uint8)).save(path := folder / "ramp.png")
    with Video(path) as video:
        clip = video.clip
    track = take.observations.tracks[1][:1]
    points = track.keypoints - track.keypoints.mean(1)
    points = points * 180 / np.ptp(points[..., 1]) + (490, 400)
    track = replace(track, frames=np.array([FRAME]), keypoints=points, crops=np.array([CROP], np.float32))
    seen = replace(take.observations, clip=clip, tracks={1: track}, cuts=(), background=np.eye(3)[None])
    settings = replace(take.settings, model=str(model), mirrored=mirrored)
    return pipeline.revise(replace(take, observations=seen, refinement=None), settings, (), refine=False)
