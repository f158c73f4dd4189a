"""Takes made without any model: a person who walks, and people in random poses.

take = walking_take()
take = make_take([walker(steady_times(60)), walker(steady_times(60), range(20, 50), number=2)], steady_times(60))
"""

from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from mocap_app.camera.model import Camera, Intrinsics
from mocap_app.keypoints import KEYPOINTS
from mocap_app.kinematics.limbs import two_bone_ik
from mocap_app.kinematics.rotations import X, Y, Z, about, rotate
from mocap_app.observations import Clip, Observations, Track
from mocap_app.settings import Settings
from mocap_app.skeleton import JOINT, JOINTS, OFFSETS, REST, STATURE, Skeleton, local_rotations
from mocap_app.take import Person, Take

SIZE = (640, 360)
SPEED = 0.9  # Metres a second, and a stride takes one second.
STANCE, HEEL_OFF = 0.6, 0.4  # Shares of a stride.
# Keypoints that are not joint centres: (joint, place in its frame) on the left side.
SURFACE = {
    "nose": ("head", (0.0, 0.02, 0.10)),
    "eye": ("head", (0.03, 0.05, 0.08)),
    "ear": ("head", (0.075, 0.03, 0.0)),
    "heel": ("ankle", (0.0, -0.06, -0.05)),
    "big_toe": ("toe", (0.0, 0.0, 0.05)),
    "index": ("wrist", (0.09, 0.0, 0.03)),
    "pinky": ("wrist", (0.08, 0.0, -0.03)),
}


def steady_times(count, fps=30.0):
    return np.arange(count) / fps


def still_camera(count, size=SIZE):
    """Level, 1.2 m up and 5 m along +Z, looking at the origin."""
    rotations = np.tile(np.diag([1.0, -1.0, -1.0]), (count, 1, 1))
    return replace(
        Camera.still(Intrinsics(*size, 0.8 * max(size)), count),
        rotations=rotations,
        positions=np.tile([0.0, 1.2, 5.0], (count, 1)),
    )


def make_person(frames, root, rotations, contacts=None, number=1, name=None, hidden=False, height=STATURE, size=SIZE):
    """A person with this motion, and the track that `still_camera` sees of them."""
    frames, offsets = np.asarray(frames), OFFSETS * height / STATURE
    count = len(frames)
    return Person(
        number=number,
        name=f"Person {number}" if name is None else name,
        hidden=hidden,
        track=_track(frames, *Skeleton.body(offsets).forward_kinematics(root, rotations), size),
        height=height,
        offsets=offsets,
        frames=frames,
        root=root,
        rotations=rotations,
        confidence=np.full((count, len(JOINTS)), 0.9),
        contacts=np.zeros((count, 4), bool) if contacts is None else contacts,
        doubt=np.zeros(count),
    )


def walker(times, frames=None, number=1, heading=np.pi / 2, height=STATURE, **details):
    """Someone who walks with planted feet that roll over the toes; by default towards +X, across the picture."""
    frames = np.arange(len(times)) if frames is None else np.asarray(frames)
    t = times[frames]
    root = np.stack([0.02 * np.sin(2 * np.pi * t), 0.895 - 0.012 * np.cos(4 * np.pi * t), SPEED * t], -1)
    orientations = np.tile(np.eye(3), (len(t), len(JOINTS), 1, 1))
    contacts = []
    for side, sign, phase in (("left", 1, t), ("right", -1, t + 0.5)):
        _swing_arm(orientations, side, sign, phase)
        contacts += _step(orientations, side, root, phase, phase - t)
    turn = about(Y, heading)
    root = (root * height / STATURE - Z) @ turn.T - (number - 1) * Z
    rotations = local_rotations(turn @ orientations)
    return make_person(frames, root, rotations, np.stack(contacts, -1), number, height=height, **details)


def random_person(frames, seed=0, **details):
    """Every joint turned anyhow, anew in each frame."""
    rng, count = np.random.default_rng(seed), len(frames)
    rotations = Rotation.random(count * len(JOINTS), rng).as_matrix().reshape(count, len(JOINTS), 3, 3)
    return make_person(frames, rng.uniform(-2, 2, (count, 3)), rotations, rng.random((count, 4)) < 0.5, **details)


def make_take(people, times, path=Path("clip.mp4"), size=SIZE, edits=(), settings=None):
    clip = Clip(Path(path), *size, times)
    tracks = {person.number: person.track for person in people}
    observations = Observations(clip, tracks, (), np.tile(np.eye(3), (len(times), 1, 1)))
    camera = still_camera(len(times), size)
    return Take(observations, settings or Settings(), tuple(edits), times, camera, tuple(people))


def walking_take(count=60, fps=30.0, people=1, path=Path("clip.mp4"), size=SIZE):
    times = steady_times(count, fps)
    return make_take([walker(times, number=n + 1, size=size) for n in range(people)], times, path, size)


def random_take(count=5, seed=0):
    return make_take([random_person(range(count), seed)], steady_times(count))


def _swing_arm(orientations, side, sign, phase):
    swing = 0.4 * np.cos(2 * np.pi * phase)
    upper = about(X, swing) @ about(Z, -sign * 1.4)
    orientations[:, JOINT[f"{side}_shoulder"]] = upper
    for part in ("elbow", "wrist"):
        orientations[:, JOINT[f"{side}_{part}"]] = upper @ about(Y, -sign * (0.5 - 0.5 * swing))


def _step(orientations, side, root, phase, lead):
    hip, knee, ankle, toe = (JOINT[f"{side}_{part}"] for part in ("hip", "knee", "ankle", "toe"))
    stride, share = np.divmod(phase, 1)
    swung = np.clip((share - STANCE) / (1 - STANCE), 0, 1)
    travel = SPEED * (stride + (1 - np.cos(np.pi * swung)) / 2 - lead) + 0.2
    foot = about(X, np.interp(share, [HEEL_OFF, STANCE, 0.9], [0, 0.6, 0]))
    ball = REST[toe] + travel[:, None] * Z + 0.06 * np.sin(np.pi * swung)[:, None] * Y
    rest = [root + REST[joint] - REST[0] for joint in (hip, knee, ankle)]
    orientations[:, hip], orientations[:, knee] = two_bone_ik(*rest, ball - foot @ OFFSETS[toe], X)
    orientations[:, ankle] = foot
    return [share <= HEEL_OFF, share <= STANCE]


def _track(frames, positions, orientations, size):
    points = []
    for name in KEYPOINTS:
        side, _, part = name.partition("_")
        joint, place = SURFACE.get(part or name, (part, (0.0, 0.0, 0.0)))
        index = JOINT[joint if joint == "head" else f"{side}_{joint}"]
        mirror = np.array([-1 if side == "right" else 1, 1, 1])
        points.append(positions[:, index] + rotate(orientations[:, index], mirror * place))
    camera = still_camera(1, size)
    seen = camera.from_world(np.stack(points, 1), np.zeros(len(frames), int))
    pixels = camera.focal * seen[..., :2] / seen[..., 2:] + np.array(size) / 2
    shape = pixels.shape[:2]
    unknown = np.full((*shape, 4), np.nan)
    return Track(frames, pixels, np.full(shape, 0.9), unknown, unknown[:, 0].copy(), np.zeros(shape, bool))
