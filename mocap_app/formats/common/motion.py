"""Who is exported, and their motion at one steady frame rate, which is all that most formats can hold."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from mocap_app.errors import MocapError
from mocap_app.formats.options import ExportOptions
from mocap_app.formats.presets import Preset
from mocap_app.kinematics.interpolation import linear, rotations_at
from mocap_app.kinematics.rotations import Y
from mocap_app.progress import Progress
from mocap_app.skeleton import Skeleton
from mocap_app.solve.shown_floor import floor_heights, lowered
from mocap_app.take import Person, Take

MAX_ROWS = 2_000_000
JITTER = 0.3
"""Timestamps within this share of a frame of an even spacing are a constant rate, rounded by the container."""


@dataclass(frozen=True, eq=False)
class Animation:
    rotations: dict[int, np.ndarray]
    """(R, 3, 3) by bone, in its parent's frame."""
    translations: dict[int, np.ndarray]
    """(R, 3) for the bones that travel."""


@dataclass(frozen=True, eq=False)
class Motion:
    person: Person
    skeleton: Skeleton
    fps: float
    start: float
    """The first row's time in the take."""
    root: np.ndarray
    """(R, 3)"""
    rotations: np.ndarray
    """(R, J, 3, 3) in the parent's frame."""
    present: np.ndarray
    """(R,) False before the person enters, where their first pose is held, and in gaps, which are bridged."""

    def markers(self) -> np.ndarray:
        """(R, J, 3) joint positions, NaN where the person is not present."""
        positions = self.skeleton.forward_kinematics(self.root, self.rotations)[0]
        positions[~self.present] = np.nan
        return positions

    def on_rig(self, preset: Preset) -> tuple[Skeleton, Animation]:
        """The preset's root bone, if it has one, and then the joints under the preset's names."""
        own, rotations, paths = self.skeleton, [*self.rotations.swapaxes(0, 1)], [self.root]
        names, parents, offsets = tuple(map(preset.bone, own.names)), own.parents, own.offsets
        if preset.root:
            names, parents = (preset.root, *names), (-1, *(parent + 1 for parent in parents))
            offsets, paths = np.vstack([np.zeros(3), offsets]), [self.root * (1 - Y), self.root * Y]
            rotations.insert(0, np.tile(np.eye(3), (len(self.root), 1, 1)))
        tips = {preset.bone(name): tip for name, tip in own.tips.items()}
        return Skeleton(names, parents, offsets, tips), Animation(dict(enumerate(rotations)), dict(enumerate(paths)))


def shown_people(take: Take, path: Path) -> list[Person]:
    people = [person for person in take.people if not person.hidden and len(person.frames)]
    if not people:
        raise MocapError(f"{path.name}: there is nobody to export; everyone is hidden or discarded")
    return people


def each_motion(take: Take, path: Path, options: ExportOptions, progress: Progress) -> Iterator[tuple[Path, Motion]]:
    """Each person's file and motion, on their own floor.

    All start when the first of them appears, so that the files play in sync.
    """
    people = shown_people(take, path)
    times, own_fps = steady_times(take)
    start = min(times[person.frames[0]] for person in people)
    fps = options.fps or own_fps
    if (max(times[person.frames[-1]] for person in people) - start) * fps > MAX_ROWS:
        raise MocapError(f"{path.name}: it would have over {MAX_ROWS:,} frames; lower the rate or trim the take")
    for done, person in enumerate(people):
        progress("Exporting", done, len(people))
        motion = _resample(lowered(person, floor_heights(take, [person])), times, take.observations.cuts, start, fps)
        if options.in_place:
            motion = replace(motion, root=motion.root * Y)
        yield path.with_stem(f"{path.stem}.p{person.number}") if done else path, motion


def steady_times(take: Take) -> tuple[np.ndarray, float]:
    """Each frame's time without the container's rounding, and the rate to export at."""
    times, count = take.times, len(take.times)
    if count > 1:
        span = float(times[-1] - times[0])
        fps = (count - 1) / span
        standard = min(max(1, round(fps)), max(1, round(fps * 1.001)) / 1.001, key=lambda rate: abs(rate - fps))
        if abs((count - 1) / standard - span) < 0.001:
            fps = standard
        even = times[0] + np.arange(count) / fps
        if abs(times - even).max() < JITTER / fps:
            return even, fps
    return times, max(1, round(replace(take.clip, times=times).fps))


def _resample(person: Person, frame_times: np.ndarray, cuts: tuple[int, ...], start: float, fps: float) -> Motion:
    known = frame_times[person.frames]
    times = start + np.arange(round((known[-1] - start) * fps) + 1) / fps
    # Rounded, so that a row that falls on a frame is exactly that frame.
    rows = np.interp(times, known, np.arange(len(known))).round(6)
    # No pose lies between the two sides of a cut.
    before_cut = np.r_[(np.diff(person.frames) == 1) & np.isin(person.frames[1:], cuts), False]
    rows = np.where(before_cut[rows.astype(int)], rows.round(), rows)
    before, after = np.floor(rows).astype(int), np.ceil(rows).astype(int)
    rotations = rotations_at(rows, np.arange(len(known)), person.rotations)
    root = linear(rows, np.arange(len(known)), person.root)
    present = (person.frames[after] - person.frames[before] <= 1) & (times > known[0] - 0.5 / fps)
    return Motion(person, person.skeleton, fps, float(start), root, rotations, present)
