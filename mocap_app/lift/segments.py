"""Cuts tracks into unbroken segments, puts each at the lifter's rate, and lifts them one by one."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from mocap_app.camera.gravity import UpEstimate
from mocap_app.camera.model import Camera, Intrinsics
from mocap_app.kinematics.rotations import Y
from mocap_app.lift import inputs
from mocap_app.lift.inputs import RATE
from mocap_app.lift.protocol import Lifter
from mocap_app.lift.windows import Lifted, lift
from mocap_app.observations import Observations, Track
from mocap_app.progress import Progress, silent

LONGEST_GAP = 0.5
"""The seconds of a person's absence that are filled in."""
_FEWEST_POINTS = 4
_MOST_ROLL = np.radians(55)
_LONGEST_FALL = 1.0
"""Metres, as from a bed."""


@dataclass(frozen=True, eq=False)
class Segment:
    """One person in one shot, with no long gap, at G times. The last four fields are as `inputs.prepare` takes them."""

    person: int
    frames: np.ndarray
    """Every frame of the clip from its first to its last."""
    times: np.ndarray
    """(G,) at `RATE`, reaching over those frames."""
    points: np.ndarray
    age: np.ndarray
    up: np.ndarray
    still: bool


@dataclass(frozen=True, eq=False)
class LiftedSegment(Segment):
    lifted: Lifted
    assumed_level: bool = False
    """Whether the lifter was told that the camera is level, although the scene does not show it."""

    @property
    def lifter_up(self) -> np.ndarray:
        """(G, 3) what the lifter was told of up."""
        return np.tile(-Y, (len(self.up), 1)) if self.assumed_level else self.up

    @property
    def up_estimate(self) -> UpEstimate:
        return UpEstimate(self.times, self.lifted.up, self.lifted.error.mean(1), self.up)


@dataclass(frozen=True, eq=False)
class LiftedClip:
    """What lifting hands to the refiner and the solver."""

    seen: Observations
    """With the edits applied."""
    times: np.ndarray
    """(N,) in real seconds."""
    camera: Camera
    segments: list[LiftedSegment]
    """By person, then by time."""

    def in_shot(self, shot: slice) -> list[LiftedSegment]:
        return [segment for segment in self.segments if shot.start <= segment.frames[0] < shot.stop]


def lift_clip(
    seen: Observations, times: np.ndarray, camera: Camera, lifter: Lifter, progress: Progress = silent
) -> LiftedClip:
    pending = [each for n in sorted(seen.tracks) for each in segments_of(n, seen.tracks[n], camera, times, seen.cuts)]
    segments, done, total = [], 0, sum(len(segment.times) for segment in pending)

    def report(frames: int) -> None:
        progress("Lifting", done + frames, total)

    for segment in pending:
        segments.append(_lift_segment(segment, lifter, report))
        done += len(segment.times)
    return LiftedClip(seen, times, camera, segments)


def _lift_segment(segment: Segment, lifter: Lifter, report: Callable[[int], None]) -> LiftedSegment:
    run = partial(lift, lifter, segment.points, segment.age, still=segment.still)
    result = LiftedSegment(**vars(segment), lifted=run(segment.up, step=report))
    if segment.up.any() or not _is_lying(result.lifted):
        return result
    result = replace(result, assumed_level=True)
    return replace(result, lifted=run(result.lifter_up, step=report))


def _is_lying(lifted: Lifted) -> bool:
    """Whether the lifter has stood someone up by rolling the camera onto its side, which cameras very seldom are.

    One who travels up or down the picture is walking, and then the video really is on its side.
    """
    right, down, _ = lifted.up.mean(0)
    rolled = np.hypot(right, down) > 0.5 and np.arctan2(abs(right), -down) > _MOST_ROLL
    return bool(rolled and np.ptp(lifted.hips[:, 1]) < _LONGEST_FALL)


def segments_of(
    person: int, track: Track, camera: Camera, times: np.ndarray, cuts: tuple[int, ...]
) -> Iterator[Segment]:
    track = track[(track.confidence > 0).sum(1) >= _FEWEST_POINTS]
    if not len(track.frames):
        return
    frames, points = track.frames, points_of(track, camera.intrinsics)
    shots = np.searchsorted(cuts, frames, side="right")
    missing = times[frames[1:]] - times[frames[:-1] + 1]
    # A slow clip has gaps between all of its frames, but a time lapse is not motion.
    breaks = np.flatnonzero((missing > LONGEST_GAP + 1e-6) | (np.diff(times[frames]) > 2) | (np.diff(shots) > 0)) + 1
    for rows in np.split(np.arange(len(frames)), breaks):
        first, last, seen = frames[rows[0]], frames[rows[-1]], times[frames[rows]]
        grid = np.arange(np.floor(seen[0] * RATE + 0.05), np.ceil(seen[-1] * RATE - 0.05) + 1) / RATE
        resampled, age = inputs.resample(points[rows], seen, grid)
        up = camera.scene_up[np.searchsorted(times, grid - 1e-6).clip(first, last)]
        yield Segment(person, np.arange(first, last + 1), grid, resampled, age, up, not camera.moving[first])


def points_of(track: Track, intrinsics: Intrinsics) -> np.ndarray:
    """A track's rows as `inputs.pack` gives them, the right way round if the picture is mirrored."""
    rays = replace(intrinsics, mirrored=False).rays(track.keypoints)
    points = inputs.pack(rays, track.confidence, track.detector_3d / [intrinsics.focal, 1, 1, 1], track.pinned)
    return inputs.mirror(points) if intrinsics.mirrored else points
