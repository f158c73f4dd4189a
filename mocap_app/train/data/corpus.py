"""A folder of BVH files as one array of motion at the lifter's rate, and the windows that are drawn from it."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from scipy.cluster.vq import vq
from scipy.ndimage import gaussian_filter1d

from mocap_app.errors import MocapError
from mocap_app.kinematics.interpolation import cubic
from mocap_app.kinematics.limbs import ARMS, LEGS
from mocap_app.kinematics.rotations import FLIP, Y, basis
from mocap_app.lift.inputs import RATE
from mocap_app.progress import Progress
from mocap_app.skeleton import FEET, JOINT, MIRROR, OFFSETS, joint_positions
from mocap_app.train.data.bvh_reader import read_bvh
from mocap_app.train.data.retarget import SourceMotion, retarget, source_motion
from mocap_app.train.data.secondary_motion import add_secondary_motion

_PLANTED = 0.3
"""A foot's joint is planted below this speed, in leg lengths a second."""
_SHORTEST = RATE // 2


@dataclass(frozen=True, eq=False)
class Motion:
    orientations: np.ndarray
    """(..., J, 3, 3)"""
    centre: np.ndarray
    """(..., 3) the point between the hip joints, in leg lengths."""
    contacts: np.ndarray
    """(..., 4) from 0 to 1."""

    def mirrored(self) -> "Motion":
        orientations = self.orientations[..., MIRROR, :, :] * np.outer(FLIP, FLIP)
        return Motion(orientations, self.centre * FLIP, self.contacts[..., [2, 3, 0, 1]])


@dataclass(frozen=True, eq=False)
class Corpus:
    orientations: np.ndarray
    centre: np.ndarray
    contacts: np.ndarray
    starts: np.ndarray
    """Each take's first frame, then the number of frames."""
    names: np.ndarray
    """Each take's file name."""
    rarity: np.ndarray
    """Each frame's sampling weight. Rare poses get more, as most motion capture is standing and walking."""

    @cached_property
    def _cumulative_weights(self) -> np.ndarray:
        return np.cumsum(self.rarity, dtype=float)

    @cached_property
    def _cumulative_athletic_weights(self) -> np.ndarray:
        """These favour frames in which the limbs move fast or the trunk is far from upright."""
        bones = (self.orientations[:, j] @ limb.along for limb in ARMS + LEGS for j in (limb.base, limb.middle))
        turns = np.mean([np.linalg.norm(np.diff(bone, axis=0), axis=-1) for bone in bones], 0) * RATE
        fast = (gaussian_filter1d(np.r_[0, turns].clip(0, 8), 8) - 2).clip(0, 2)
        tipped = (1.5 - 3 * self.orientations[:, 0, 1, 1]).clip(0, 1.5)
        return np.cumsum(fast + tipped + 1e-3, dtype=float)

    def play(self, frames: np.ndarray, take: int) -> Motion:
        """A take's motion at frames that need not be whole, by Catmull-Rom splines. It holds still past its ends."""
        first, last = self.starts[take], self.starts[take + 1] - 1
        whole, t = np.divmod(np.clip(first + frames, first, last), 1)
        rows = np.clip(whole.astype(int)[:, None] + np.arange(-1, 3), first, last)
        spline = np.array([[0, 2, 0, 0], [-1, 0, 1, 0], [2, -5, 4, -1], [-1, 3, -3, 1]]) / 2
        weights = (t[:, None] ** np.arange(4) @ spline).astype(np.float32)[:, None]
        knots = (values[rows] for values in (self.orientations, self.centre, self.contacts))
        return Motion(*((weights @ each.reshape(len(rows), 4, -1)).reshape(-1, *each.shape[2:]) for each in knots))

    def draw(self, rng: np.random.Generator, length: int, athletic: bool = False) -> Motion:
        """A random window: faster or slower, mirrored, backward, or with the arms of another."""
        motion = self._window(rng, length, self._cumulative_athletic_weights if athletic else self._cumulative_weights)
        if rng.random() < 0.2:
            other, chest = self._window(rng, length, self._cumulative_weights).orientations, JOINT["upper_chest"]
            arms = [joint for arm in ARMS for joint in (arm.collar, *arm.joints)]
            turn = motion.orientations[:, chest] @ other[:, chest].swapaxes(-1, -2)
            motion.orientations[:, arms] = turn[:, None] @ other[:, arms]
        return motion

    def _window(self, rng: np.random.Generator, length: int, cumulative: np.ndarray) -> Motion:
        middle = int(np.searchsorted(cumulative, rng.random() * cumulative[-1]))
        take = int(np.searchsorted(self.starts, middle, side="right")) - 1
        last = self.starts[take + 1] - self.starts[take] - 1
        speeds = rng.uniform(0.1, 0.6), rng.lognormal(0, 0.17), rng.uniform(1.25, 1.9)
        speed = min(speeds[np.searchsorted([0.12, 0.88], rng.random())], last / length)
        start = np.clip(middle - self.starts[take] - speed * length / 2, 0, last - speed * length)
        frames = start + speed * np.arange(length)
        motion = self.play(frames[::-1] if rng.random() < 0.08 else frames, take)
        return motion.mirrored() if rng.random() < 0.5 else motion


def planted(positions: np.ndarray) -> np.ndarray:
    """The contacts (F, 4) of joints (F, J, 3) that are measured in leg lengths."""
    feet = gaussian_filter1d(positions[:, FEET], 1, axis=0, mode="nearest")
    return (np.linalg.norm(np.gradient(feet, axis=0), axis=-1) * RATE < _PLANTED).astype(np.float32)


def bvh_files(folder: Path) -> list[Path]:
    if not folder.is_dir():
        raise MocapError(f"{folder}: not a folder of BVH files" if folder.exists() else f"{folder}: no such folder")
    if not (files := sorted(path for path in folder.rglob("[!.]*") if path.suffix.lower() == ".bvh")):
        raise MocapError(f"{folder}: no BVH files here")
    return files


def build_corpus(files: list[Path], seed: int, progress: Progress) -> Corpus:
    skeletons: dict[bytes, dict[Path, SourceMotion]] = defaultdict(dict)
    for done, path in enumerate(files):
        progress("Reading motion", done, len(files))
        bvh = read_bvh(path)
        if len(bvh.positions) < max(4, _SHORTEST * bvh.fps / RATE):
            continue
        try:
            skeletons[bvh.offsets.tobytes()][path] = _at_rate(source_motion(bvh), bvh.fps)
        except ValueError as error:
            raise MocapError(f"{path}: {error}") from error
    if not skeletons:
        raise MocapError(f"{files[0].parent}: no take lasts half a second")

    rng = np.random.default_rng(seed)
    parts: list[tuple[np.ndarray, ...]] = []
    names = []
    for takes in skeletons.values():
        for (path, take), orientations in zip(takes.items(), retarget([*takes.values()]), strict=True):
            progress("Retargeting motion", len(parts), len(files))
            contacts = planted(take.positions)
            add_secondary_motion(orientations, contacts, rng)
            parts.append((orientations, take.positions[:, [leg.base for leg in LEGS]].mean(1), contacts))
            names.append(path.stem)
    orientations, centre, contacts = (np.concatenate(arrays) for arrays in zip(*parts, strict=True))
    starts = np.cumsum([0, *(len(part[0]) for part in parts)])
    return Corpus(orientations, centre, contacts, starts, np.array(names), _rarity(orientations, rng))


def _at_rate(take: SourceMotion, fps: float) -> SourceMotion:
    if abs(fps - RATE) < 0.01:
        return take
    times = np.arange(len(take.positions)) / fps
    wanted = np.arange(0, times[-1], 1 / RATE)
    return SourceMotion(*(cubic(wanted, times, a).astype(np.float32) for a in vars(take).values()))


def _rarity(orientations: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Each pose's distance from the nearest of 200 random ones, within bounds."""
    step = 5
    some = orientations[::step]
    heading = basis(some[:, 0, :, 0] * [1, 0, 1] + [1e-6, 0, 0], Y)
    poses = (joint_positions(OFFSETS, np.zeros(3), some) @ heading).reshape(len(some), -1)
    distance = vq(poses, poses[rng.integers(len(poses), size=200)])[1]
    return np.repeat(np.clip(distance, 0.25, 1.2), step)[: len(orientations)].astype(np.float32)
