"""A lifter's samples: windows of a scene as inputs and targets."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from mocap_app.keypoints import pairs
from mocap_app.kinematics.limbs import ARMS, LEGS
from mocap_app.kinematics.rotations import Y, Z, about, rotate
from mocap_app.lift import inputs, protocol
from mocap_app.lift.inputs import RATE, Inputs
from mocap_app.skeleton import MIRROR
from mocap_app.train.data import bodies, cameras
from mocap_app.train.data.corpus import Corpus
from mocap_app.train.data.mixture import draw_motion
from mocap_app.train.render.clips import LENGTH, Clips
from mocap_app.train.samples import augmentation
from mocap_app.train.samples.detector_noise import DetectorNoise
from mocap_app.train.samples.scene import CONFIDENCE, DEPTH, METRIC, SHIFT, Scene, detector_errors

_PER_FRAME = ("positions", "orientations", "contacts", "viewpoint")
"""The fields of a `Scene` that have a row for each frame."""


@dataclass(frozen=True, eq=False)
class Batch:
    inputs: Inputs
    joints: np.ndarray
    """(B, T, J, JOINT_CHANNELS) NaN where the truth is not known."""
    body: np.ndarray
    """(B, T, BODY_CHANNELS) likewise; contacts are from 0 to 1."""


Sampler = Callable[[np.random.Generator, int, int], Batch]
"""Draws a batch, given how many windows and how long."""


@dataclass(frozen=True, eq=False)
class Sample:
    """One window of a scene, as a camera and a detector observe it."""

    scene: Scene
    axes: np.ndarray
    """(3, 3) the camera's axes, or (T, 3, 3) if it pans."""
    zoom: float
    """The true focal length over the assumed one."""
    still: bool
    points: np.ndarray
    age: np.ndarray
    span: slice
    """The frames that are not padding."""
    up: np.ndarray = field(default_factory=lambda: np.zeros(3))
    """As the scene's lines give it, in the camera's axes; zero if they do not."""


def observe(scene: Scene, errors: np.ndarray, axes: np.ndarray, zoom: float) -> np.ndarray:
    """The points (T, K, POINT_CHANNELS) that a detector with these errors reports."""
    to_camera = scene.view.swapaxes(1, 2) @ axes.astype(np.float32)
    rays = scene.rays + errors[..., SHIFT] / scene.distance
    rays = rays @ to_camera[:, :2] + to_camera[:, 2:]
    hips = to_camera[:, 2]
    depth = (scene.keypoints[..., 2:] + errors[..., DEPTH, None]) * zoom / scene.distance
    metric = (scene.keypoints + errors[..., METRIC]) @ (to_camera @ inputs.view_axes(hips[:, :2] / hips[:, 2:]))
    confidence = errors[..., CONFIDENCE] * (rays[..., 2] > 0.4)
    rays = zoom * rays[..., :2] / np.maximum(rays[..., 2:], 0.4)
    return inputs.pack(rays, confidence, np.concatenate([depth, metric], -1), np.zeros_like(confidence))


def make_sample(
    scene: Scene, axes: np.ndarray, zoom: float, still: bool, points: np.ndarray, kept: np.ndarray, span: slice
) -> Sample:
    times = np.arange(len(points)) / RATE
    kept = kept & points[..., inputs.SEEN].any(1)
    age = np.zeros(len(points))
    if not kept.any():
        span = slice(0)
    elif not kept.all():
        points, age = inputs.resample(points[kept], times[kept], times)
    return Sample(scene, axes, zoom, still, points, age, span)


def rendered_sample(clips: Clips, index: int, rng: np.random.Generator, window: int = LENGTH) -> Sample:
    """A rendered clip as it was detected, with the true lens, cut or padded about its middle to fill a window."""
    scene = Scene.of(clips, index)
    axes = cameras.random_axes(rng, scene.view[..., 2].mean(0))
    points = observe(scene, detector_errors(scene, clips, index), axes, 1)
    start = (LENGTH - window) // 2
    wanted = start + np.arange(window)
    rows = wanted.clip(0, LENGTH - 1)
    scene = replace(scene, **{name: getattr(scene, name)[rows] for name in _PER_FRAME})
    sample = make_sample(scene, axes, 1, True, points[rows], rows == wanted, slice(max(0, -start), LENGTH - start))
    return replace(sample, up=cameras.estimated_up(rng, axes, 1))


def _stack(records: Sequence[object], names: Sequence[str], dtype: type | None = None) -> list[np.ndarray]:
    return [np.array([getattr(record, name) for record in records], dtype) for name in names]


def collate(samples: Sequence[Sample]) -> Batch:
    scenes = [sample.scene for sample in samples]
    points, age, up, still = _stack(samples, ("points", "age", "up", "still"))
    positions, orientations, contacts, viewpoint = _stack(scenes, _PER_FRAME, np.float32)
    zoom = np.array([sample.zoom for sample in samples], np.float32)
    axes = np.array([np.broadcast_to(sample.axes, (age.shape[1], 3, 3)) for sample in samples], np.float32)
    prepared = inputs.prepare(points, age, up[:, None], still)
    # With a wrong lens the view is misplaced too: what it shows lies along the true ray of the same pixel.
    view = axes @ inputs.view_axes(prepared.centre / zoom[:, None, None])
    back, hips = view.swapaxes(-1, -2), positions[:, :, 0]

    joints = np.zeros((*positions.shape[:3], protocol.JOINT_CHANNELS), np.float32)
    joints[..., protocol.POSITION] = (positions - hips[:, :, None]) @ view
    joints[..., protocol.X_AXIS] = orientations[..., 0] @ view
    joints[..., protocol.Y_AXIS] = orientations[..., 1] @ view
    body = np.empty((*hips.shape[:2], protocol.BODY_CHANNELS), np.float32)
    place = rotate(back, hips - viewpoint)
    body[..., protocol.UP] = back @ Y
    body[..., protocol.VELOCITY] = rotate(back, np.gradient(hips, axis=1) * RATE)
    body[..., protocol.PLACE] = place[..., :2]
    body[..., protocol.DISTANCE] = np.log(place[..., 2].clip(0.1) * (prepared.size / zoom)[:, None] / protocol.RADIUS)
    body[..., protocol.CONTACT] = contacts.clip(0, 1)
    for index, sample in enumerate(samples):
        padding = np.delete(np.arange(hips.shape[1]), sample.span)
        joints[index, padding] = body[index, padding] = np.nan
    return Batch(prepared, joints, body)


class SyntheticSampler:
    """Draws random motion on a random body, from a random camera, with the detector's noise."""

    def __init__(self, corpus: Corpus, shapes: bodies.Bodies, noise: DetectorNoise) -> None:
        self._corpus, self._shapes, self._noise = corpus, shapes, noise

    def __call__(self, rng: np.random.Generator, size: int, window: int) -> Batch:
        return collate([self._sample(rng, window) for _ in range(size)])

    def _scene(self, rng: np.random.Generator, window: int, still: bool) -> Scene:
        motion, body = draw_motion(self._corpus, rng, window), rng.integers(len(self._shapes.offsets))
        scale = rng.lognormal(0, 0.035, (len(MIRROR), 1)).astype(np.float32)
        for limbs in (ARMS, LEGS):  # Or short legs would be taken for bent ones.
            scale[[joint for limb in limbs for joint in (limb.middle, limb.end)]] *= rng.lognormal(0, 0.04)
        positions = bodies.place(motion, self._shapes.offsets[body] * (scale + scale[MIRROR]) / 2)
        viewpoint = cameras.random_path(rng, positions[:, 0], motion.orientations[0, 0] @ Z, still)
        # Where a detector puts each keypoint differs from person to person, and from renders to real people.
        markers = self._shapes.markers[body] + rng.normal(0, 0.007, self._shapes.markers[body].shape)
        markers[pairs("hip"), 1] += rng.normal(0, 0.015)  # Clothes hide the hips.
        return Scene(positions, motion.orientations, motion.contacts, markers.astype(np.float32), viewpoint)

    def _sample(self, rng: np.random.Generator, window: int) -> Sample:
        still, blazepose = rng.random() < 0.72, rng.random() < 0.8
        scene = self._scene(rng, window, still)
        errors = self._noise.draw(scene, rng, rng.uniform(0.35, 1.1) if blazepose else rng.uniform(0, 0.7))
        # So does its 3D: rotate and scale that, so that the lifter does not overfit to the renders'.
        lean = about(np.eye(3), rng.normal(0, 0.05, 3))
        warp = (lean[0] @ lean[1] * rng.lognormal(0, [0.04, 0.04, 0.12]) - np.eye(3)).astype(np.float32)
        errors[..., METRIC] += (scene.keypoints + errors[..., METRIC]) @ warp
        errors[..., DEPTH] += (scene.keypoints @ warp[:, 2]) * 1.5

        # Without metadata a long lens is taken for a phone's, which has the person at about 3.5 m.
        assumed = float(np.median(scene.distance)) if rng.random() < 0.6 else 3.5
        zoom = float(np.median(scene.distance) / assumed) ** 0.6 * rng.lognormal(0, 0.12)
        axes = cameras.random_axes(rng, scene.view[..., 2].mean(0))
        up = cameras.estimated_up(rng, axes, zoom)
        if np.ptp(scene.view[..., 2], axis=0).max() > (1 if still else 0.15):
            axes = cameras.panned(axes, scene.view[..., 2])
            still &= rng.random() < 0.3  # Over bare ground, a pan can go unnoticed.
        points = observe(scene, errors, axes, zoom)
        if not blazepose:
            augmentation.other_detector(points, rng)
        elif rng.random() < 0.75:
            augmentation.skip_detections(points, rng)
        if rng.random() < 0.5:
            augmentation.swap_fast_legs(points, scene.keypoints, rng)
        augmentation.apply(points, rng, swap=0.08, truncation=0.08, occlusion=0.1)
        if rng.random() < 0.06:
            augmentation.pin(points, observe(scene, np.full_like(errors, 1e-6), axes, zoom)[..., inputs.RAY], rng)
        sample = make_sample(scene, axes, zoom, still, points, *augmentation.kept_frames(window, rng))
        return replace(sample, up=up)
