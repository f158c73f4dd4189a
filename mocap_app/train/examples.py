"""Turns scenes into what a lifter reads and what it should answer."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from mocap_app.keypoints import pairs
from mocap_app.kinematics.limbs import ARMS, LEGS
from mocap_app.kinematics.rotations import Y, Z, about, rotate
from mocap_app.lift import inputs, protocol
from mocap_app.lift.inputs import RATE, Inputs
from mocap_app.skeleton import MIRROR
from mocap_app.train import bodies, cameras, exercise, mishaps
from mocap_app.train.corpus import Corpus
from mocap_app.train.error_model import ErrorModel
from mocap_app.train.render.clips import LENGTH, Rendered, tumble
from mocap_app.train.scene import CONFIDENCE, DEPTH, METRIC, SHIFT, Scene, detector_errors


@dataclass(frozen=True, eq=False)
class Batch:
    inputs: Inputs
    joints: np.ndarray
    """(B, T, J, JOINT_CHANNELS) NaN where the truth is not known."""
    body: np.ndarray
    """(B, T, BODY_CHANNELS) likewise; contacts are from 0 to 1."""


@dataclass(frozen=True, eq=False)
class Shot:
    """A scene as one camera and detector have it."""

    scene: Scene
    attitude: np.ndarray
    """(3, 3) the camera's axes."""
    zoom: float
    """The true focal length over the one that is believed."""
    still: bool
    points: np.ndarray
    age: np.ndarray
    span: slice
    """The frames that are not padding."""
    up: np.ndarray = field(default_factory=lambda: np.zeros(3))
    """As the scene's lines give it, in the camera's axes; zero if they do not."""


def sight(scene: Scene, errors: np.ndarray, attitude: np.ndarray, zoom: float) -> np.ndarray:
    """The points (T, K, POINT_CHANNELS) that a detector with these errors reports."""
    to_camera = scene.view.swapaxes(1, 2) @ attitude.astype(np.float32)
    rays = scene.rays + errors[..., SHIFT] / scene.distance
    rays = rays @ to_camera[:, :2] + to_camera[:, 2:]
    hips = to_camera[:, 2]
    depth = (scene.keypoints[..., 2:] + errors[..., DEPTH, None]) * zoom / scene.distance
    metric = (scene.keypoints + errors[..., METRIC]) @ (to_camera @ inputs.view_axes(hips[:, :2] / hips[:, 2:]))
    confidence = errors[..., CONFIDENCE] * (rays[..., 2] > 0.4)
    rays = zoom * rays[..., :2] / np.maximum(rays[..., 2:], 0.4)
    return inputs.pack(rays, confidence, np.concatenate([depth, metric], -1), np.zeros_like(confidence))


def shoot(
    scene: Scene, attitude: np.ndarray, zoom: float, still: bool, points: np.ndarray, kept: np.ndarray, span: slice
) -> Shot:
    times = np.arange(len(points)) / RATE
    kept = kept & points[..., inputs.SEEN].any(1)
    age = np.zeros(len(points))
    if not kept.any():
        span = slice(0)
    elif not kept.all():
        points, age = inputs.resample(points[kept], times[kept], times)
    return Shot(scene, attitude, zoom, still, points, age, span)


def _attitude(scene: Scene, rng: np.random.Generator) -> np.ndarray:
    return cameras.random_attitude(rng, scene.view[..., 2].mean(0))


def rendered_shot(clips: Rendered, index: int, rng: np.random.Generator, window: int = LENGTH) -> Shot:
    """A rendered clip as it was detected, with the true lens, cut or padded about its middle to fill a window."""
    scene = Scene.of(clips, index)
    attitude = _attitude(scene, rng)
    points = sight(scene, detector_errors(scene, clips, index), attitude, 1)
    start = (LENGTH - window) // 2
    wanted = start + np.arange(window)
    rows = wanted.clip(0, LENGTH - 1)
    scene = Scene(scene.positions[rows], scene.orientations[rows], scene.contacts[rows], scene.marks, scene.eye[rows])
    shot = shoot(scene, attitude, 1, True, points[rows], rows == wanted, slice(max(0, -start), LENGTH - start))
    return replace(shot, up=cameras.seen_up(rng, attitude, 1))


def collate(shots: Sequence[Shot]) -> Batch:
    points, age, up, still = (
        np.array([getattr(shot, name) for shot in shots]) for name in ("points", "age", "up", "still")
    )
    given = inputs.prepare(points, age, up[:, None], still)
    positions, orientations, contacts, eye = (
        np.array([getattr(shot.scene, name) for shot in shots], np.float32)
        for name in ("positions", "orientations", "contacts", "eye")
    )
    zoom = np.array([shot.zoom for shot in shots], np.float32)
    # With a wrong lens the view is misplaced too: what it shows lies along the true ray of the same pixel.
    view = np.array([shot.attitude for shot in shots], np.float32)[:, None] @ inputs.view_axes(
        given.centre / zoom[:, None, None]
    )
    back, hips = view.swapaxes(-1, -2), positions[:, :, 0]

    joints = np.zeros((*positions.shape[:3], protocol.JOINT_CHANNELS), np.float32)
    joints[..., protocol.POSITION] = (positions - hips[:, :, None]) @ view
    joints[..., protocol.X_AXIS] = orientations[..., 0] @ view
    joints[..., protocol.Y_AXIS] = orientations[..., 1] @ view
    body = np.empty((*hips.shape[:2], protocol.BODY_CHANNELS), np.float32)
    place = rotate(back, hips - eye)
    body[..., protocol.UP] = back @ Y
    body[..., protocol.VELOCITY] = rotate(back, np.gradient(hips, axis=1) * RATE)
    body[..., protocol.PLACE] = place[..., :2]
    body[..., protocol.DISTANCE] = np.log(place[..., 2].clip(0.1) * (given.size / zoom)[:, None] / protocol.RADIUS)
    body[..., protocol.CONTACT] = contacts.clip(0, 1)
    for index, shot in enumerate(shots):
        padding = np.ones(hips.shape[1], bool)
        padding[shot.span] = False
        joints[index, padding] = body[index, padding] = np.nan
    return Batch(given, joints, body)


class Synthetic:
    """An endless supply of windows: any motion, on any body, from any camera, with the detector's errors."""

    def __init__(self, corpus: Corpus, bank: bodies.Bodies, errors: ErrorModel) -> None:
        self._corpus, self._bank, self._errors = corpus, bank, errors

    def __call__(self, rng: np.random.Generator, size: int, window: int) -> Batch:
        return collate([self._shot(rng, window) for _ in range(size)])

    def _scene(self, rng: np.random.Generator, window: int, still: bool) -> Scene:
        motion, body = tumble(self._corpus.draw(rng, window), rng), rng.integers(len(self._bank.offsets))
        if rng.random() < 0.25 and exercise.is_standing(motion):
            motion = exercise.squat(motion, rng)
        stretch = rng.lognormal(0, 0.035, (len(MIRROR), 1)).astype(np.float32)
        for limbs in (ARMS, LEGS):  # Or short legs would be taken for bent ones.
            stretch[[joint for limb in limbs for joint in (limb.middle, limb.end)]] *= rng.lognormal(0, 0.04)
        positions = bodies.place(motion, self._bank.offsets[body] * (stretch + stretch[MIRROR]) / 2)
        eye = cameras.random_path(rng, positions[:, 0], motion.orientations[0, 0] @ Z, still)
        # A detector's idea of each point differs from person to person, and from renders to real people.
        marks = self._bank.marks[body] + rng.normal(0, 0.007, self._bank.marks[body].shape)
        marks[pairs("hip"), 1] += rng.normal(0, 0.015)  # Clothes hide the hips.
        return Scene(positions, motion.orientations, motion.contacts, marks.astype(np.float32), eye)

    def _shot(self, rng: np.random.Generator, window: int) -> Shot:
        still, blazepose = rng.random() < 0.72, rng.random() < 0.8
        scene = self._scene(rng, window, still)
        errors = self._errors.draw(scene, rng, rng.uniform(0.6, 1.2) if blazepose else rng.uniform(0, 0.7))
        # Likewise the hints: let them lean and stretch, so that the lifter does not trust the renders' too far.
        lean = about(np.eye(3), rng.normal(0, 0.05, 3))
        warp = (lean[0] @ lean[1] * rng.lognormal(0, [0.04, 0.04, 0.12]) - np.eye(3)).astype(np.float32)
        errors[..., METRIC] += (scene.keypoints + errors[..., METRIC]) @ warp
        errors[..., DEPTH] += (scene.keypoints @ warp[:, 2]) * 1.5

        # Without metadata a long lens is taken for a phone's, which has the person at about 3.5 m.
        believed = float(np.median(scene.distance)) if rng.random() < 0.6 else 3.5
        zoom = float(np.median(scene.distance) / believed) ** 0.6 * rng.lognormal(0, 0.12)
        attitude = _attitude(scene, rng)
        points = sight(scene, errors, attitude, zoom)
        if not blazepose:
            mishaps.other_detector(points, rng)
        elif rng.random() < 0.75:
            mishaps.skip_looks(points, rng)
        for mishap, chance in ((mishaps.swap_sides, 0.08), (mishaps.cut_off, 0.08), (mishaps.hide, 0.1)):
            if rng.random() < chance:
                mishap(points, rng)
        if rng.random() < 0.06:
            mishaps.pin(points, sight(scene, np.full_like(errors, 1e-6), attitude, zoom)[..., inputs.RAY], rng)
        shot = shoot(scene, attitude, zoom, still, points, *mishaps.filmed_frames(window, rng))
        return replace(shot, up=cameras.seen_up(rng, attitude, zoom))
