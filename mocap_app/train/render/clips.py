"""Renders short random clips, runs the real detector on them, and keeps the video, the truth and the detections."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator
from scipy.ndimage import gaussian_filter1d

from mocap_app.detect import crops
from mocap_app.detect.protocol import Detector
from mocap_app.keypoints import pairs
from mocap_app.kinematics.interpolation import linear
from mocap_app.kinematics.rotations import Y, Z, about, aim, unit
from mocap_app.lift.inputs import RATE
from mocap_app.observations import Track
from mocap_app.train import cache_files
from mocap_app.train.data import bodies, cameras
from mocap_app.train.data.corpus import Corpus
from mocap_app.train.data.mixture import draw_motion
from mocap_app.train.render.appearance import dress
from mocap_app.train.render.renderer import Renderer
from mocap_app.train.render.scenery import random_light, random_scenery
from mocap_app.video import Video
from mocap_app.video.writer import VideoWriter

LENGTH = 81
KEYFRAMES = np.arange(4, LENGTH, 8)
"""The frames whose image APP reads. A sparse clip has no others, so it is made in a fraction of the time."""
SIDE = 320
"""The picture is small, and the camera pans and zooms to keep the person in it: the detector sees only its crop."""


@dataclass(frozen=True, eq=False)
class Clips:
    """The record of one clip, or of several along a first axis."""

    positions: np.ndarray
    orientations: np.ndarray
    contacts: np.ndarray
    markers: np.ndarray
    viewpoint: np.ndarray
    """(F, 3) the camera's position."""
    axes: np.ndarray
    focal: np.ndarray
    occluded: np.ndarray
    """Whether something or someone was put in the way."""
    keypoints: np.ndarray
    confidence: np.ndarray
    detector_3d: np.ndarray
    crops: np.ndarray


def render_clip(
    path: Path, frames: np.ndarray, rng: Generator, renderer: Renderer, assets: tuple[Corpus, bodies.Bodies, Detector]
) -> Clips:
    """Write these frames of a random clip as a video, and run the detector on it."""
    corpus, shapes, detector = assets
    body, motion = int(rng.integers(len(shapes.offsets))), draw_motion(corpus, rng, LENGTH)
    joints = bodies.place(motion, shapes.offsets[body])
    truth = bodies.keypoints(joints, motion.orientations, shapes.markers[body])
    viewpoint = cameras.random_path(rng, joints[:, 0], motion.orientations[0, 0] @ Z, still=True)
    target = gaussian_filter1d(joints[:, 0], 3, axis=0, mode="nearest")
    axes = aim(target - viewpoint, -Y) @ about(Z, rng.normal(0, 0.1))
    focal = SIDE / rng.uniform(2.15, 2.4) * np.maximum(np.linalg.norm(target - viewpoint, axis=1) - 0.2, 0.8)

    people, tracks = [dress(shapes, body, rng)], [(joints, motion.orientations)]
    occluding = False
    if rng.random() < 0.15:
        other, action = int(rng.integers(len(shapes.offsets))), corpus.draw(rng, LENGTH)
        positions, away = bodies.place(action, shapes.offsets[other]), unit((target - viewpoint).mean(0) * [1, 0, 1])
        occluding = rng.random() < 0.3
        aside = np.cross(away, Y) * rng.choice([-1, 1]) * rng.uniform(0.4, 1)
        shift = (target - positions[:, 0]).mean(0) + aside + away * (-0.5 if occluding else rng.uniform(0.6, 3))
        people.append(dress(shapes, other, rng))
        tracks.append((positions + shift * [1, 0, 1], action.orientations))
    occluders = int(rng.integers(1, 3)) if rng.random() < 0.18 else 0
    renderer.set_scene(people, random_scenery(rng, joints, viewpoint[0], occluders), random_light(rng))

    def expose(frame: int, lag: float) -> np.ndarray:
        last = max(frame - 1, 0)
        poses = [(p[frame] + lag * (p[last] - p[frame]), o[frame] + lag * (o[last] - o[frame])) for p, o in tracks]
        return cv2.cvtColor(renderer.draw(poses, axes[frame], viewpoint[frame], focal[frame]), cv2.COLOR_RGBA2RGB)

    seen = (truth - viewpoint[:, None]) @ axes
    pixels = seen[..., :2] / seen[..., 2:] * focal[:, None, None] + SIDE / 2
    speed = np.linalg.norm(np.diff(pixels, axis=0, prepend=pixels[:1]), axis=-1).max(1)
    shutter = rng.uniform(0.2, 0.7) * (rng.random() < 0.4)
    exposures = (
        [expose(frame, lag) for lag in ((-shutter / 3, 0, shutter / 3) if speed[frame] * shutter > 4 else (0,))]
        for frame in frames
    )
    edges = _edges(pixels, rng)
    quality = int(rng.integers(15, 28))
    with cache_files.making(path) as draft, VideoWriter(draft, SIDE, SIDE, RATE, quality, "superfast") as writer:
        for picture in _degrade(exposures, edges, rng):
            writer.write(picture)
    hips = seen[:, pairs("hip")].mean(1, keepdims=True)
    true_3d = np.concatenate([(seen[..., 2:] / hips[..., 2:] - 1) * focal[:, None, None], seen - hips], -1)
    track = _fill(_track(path, detector, pixels[frames], rng), frames, pixels, true_3d)
    inside = ((track.keypoints >= edges[0]) & (track.keypoints <= edges[1])).all(-1)
    return Clips(
        *(joints, motion.orientations, motion.contacts, shapes.markers[body], viewpoint, axes, focal),
        np.array(occluding or occluders > 0),
        *(track.keypoints, track.confidence * inside, track.detector_3d, track.crops),
    )


def _edges(pixels: np.ndarray, rng: Generator) -> np.ndarray:
    """The corners (2, 2) of the part of the picture that is kept. Beyond a real picture's edge, crops are black."""
    low, high = pixels.min((0, 1)), pixels.max((0, 1))
    edges = np.array([low - rng.exponential(200, 2) - 20, high + rng.exponential(200, 2) + 5])
    if rng.random() < 0.1:
        edges[1, 1] = low[1] + rng.uniform(0.4, 0.95) * (high[1] - low[1])
    elif rng.random() < 0.04:
        edges[0] += rng.uniform(0.1, 0.3) * (high - low + 160) * np.eye(2)[rng.integers(2)]
    return edges.clip(0, SIDE).astype(int)


def _degrade(exposures: Iterator[list[np.ndarray]], edges: np.ndarray, rng: Generator) -> Iterator[np.ndarray]:
    """Average each frame's exposures for motion blur, then add defocus, haze, noise and the picture's edges."""
    blur = 0.42 + rng.exponential(0.22)
    haze = rng.uniform(0, 0.25) * rng.random()
    grain = rng.normal(255 * haze / 2 + 8, rng.uniform(0, 4), (2 * SIDE, SIDE, 3)).clip(0, 255).astype(np.uint8)
    (left, top), (right, bottom) = edges
    for pictures in exposures:
        picture = pictures[0] if len(pictures) == 1 else (sum(p.astype(np.uint16) for p in pictures) // 3)
        picture = cv2.GaussianBlur(np.asarray(picture, np.uint8), (5, 5), blur)
        picture = cv2.addWeighted(picture, 1 - haze, grain[rng.integers(SIDE) :][:SIDE], 1, -8)
        picture[:top] = picture[bottom:] = picture[:, :left] = picture[:, right:] = 0
        yield picture


def upright_crops(points: np.ndarray, hips: list[int], shoulders: list[int], margin: float) -> np.ndarray:
    """(N, 4) centred on the hips, with the trunk upright, that hold the points (N, P, 2)."""
    centre = points[:, hips].mean(1)
    radius = margin * np.linalg.norm(points - centre[:, None], axis=-1).max(1, keepdims=True).clip(1)
    return crops.around(np.stack([centre, centre + unit(points[:, shoulders].mean(1) - centre) * radius], 1))


def _track(path: Path, detector: Detector, truth: np.ndarray, rng: Generator) -> Track:
    """Crop as the tracker does, from what was found before, with the truth to say how the person has moved since."""
    ideal = upright_crops(truth, pairs("hip"), pairs("shoulder"), 1.1)
    rows, drift = [], np.zeros(4)
    with Video(path) as video:
        for frame in video.frames():
            picture, at = frame.rgb(), frame.index
            for _ in range(1 if at else 2):
                crop = ideal[at] + drift + rng.normal(0, [2, 2, 2, 0.02])
                found = detector.detect(crops.cut(picture, crop, detector.size)[None])
                row = crops.place(found, crop[None], np.array([at]), SIDE, SIDE)
                drift = crops.around(crops.to_picture(found.anchors[0], crop)) - ideal[at]
            if found.presence[0] < 0.5 or np.linalg.norm(drift[:2]) > 0.2 * ideal[at, 2]:
                row.confidence[:] = drift[:] = 0
            rows.append(vars(row))
    return Track(**{name: np.concatenate([row[name] for row in rows]) for name in rows[0]})


def _fill(track: Track, frames: np.ndarray, pixels: np.ndarray, true_3d: np.ndarray) -> Track:
    """All frames, from a track of some: the truth, plus the errors interpolated linearly."""
    found = np.flatnonzero(track.confidence.any(1) | ~track.confidence.any())

    def filled(values: np.ndarray, truth: np.ndarray) -> np.ndarray:
        return (truth + linear(np.arange(LENGTH), frames[found], (values - truth[frames])[found])).astype(np.float32)

    nearest = track[abs(np.arange(LENGTH)[:, None] - frames).argmin(1)]
    return replace(nearest, keypoints=filled(track.keypoints, pixels), detector_3d=filled(track.detector_3d, true_3d))
