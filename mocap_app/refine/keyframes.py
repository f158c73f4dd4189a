"""Which images a refiner reads: one frame in every few of each person."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mocap_app import keypoints
from mocap_app.camera.model import Intrinsics
from mocap_app.detect import crops, schedule
from mocap_app.detect.pictures import Picture, cut
from mocap_app.lift.inputs import RATE
from mocap_app.lift.segments import LiftedClip, LiftedSegment
from mocap_app.observations import Clip, Track
from mocap_app.refine.inputs import RefinerInputs, crop_axes, refiner_inputs
from mocap_app.runtime import Array


@dataclass(frozen=True, eq=False)
class Keyframe:
    """One image of one person, and the S rows of their segment that share it."""

    segment: LiftedSegment
    track: Track
    intrinsics: Intrinsics
    rows: np.ndarray
    track_rows: np.ndarray
    """(S,) the track's row for each of `rows`."""

    @property
    def frame(self) -> int:
        return int(self.track.frames[self.track_rows[len(self.rows) // 2]])

    @property
    def crop(self) -> np.ndarray:
        return self.track.crops[self.track_rows[len(self.rows) // 2]]

    @property
    def pose(self) -> np.ndarray:
        """(J, 3) the lifter's."""
        return self.segment.lifted.positions[self.rows[len(self.rows) // 2]]

    def image(self, picture: Picture, size: int, device: str | None = None) -> Array:
        """A batch of one, the right way round if the clip is mirrored."""
        return cut([(picture, self.crop)], size, device, self.intrinsics.mirrored)


def inputs_of(keyframes: Sequence[Keyframe]) -> RefinerInputs:
    """For keyframes of one segment."""
    track, intrinsics, lifted = keyframes[0].track, keyframes[0].intrinsics, keyframes[0].segment.lifted
    seen, rows, used = (
        np.array([getattr(each, name) for each in keyframes]) for name in ("track_rows", "rows", "crop")
    )
    points, confidence = crops.from_picture(track.keypoints[seen], used[:, None]), track.confidence[seen]
    rays, angles = intrinsics.rays(used[:, :2]), used[:, 3]
    if intrinsics.mirrored:
        points, confidence, angles = crops.mirror(points), confidence[..., keypoints.MIRROR], -angles
    return refiner_inputs(lifted, rows, points, confidence, crop_axes(rays, angles))


def keyframes_of(clip: LiftedClip, segment: LiftedSegment, stride: int, run: int) -> list[Keyframe]:
    """One for every `stride` frames at the lifter's rate, among those in which the detector saw the person."""
    track, grid, first, last = clip.seen.tracks[segment.person], segment.times, segment.frames[0], segment.frames[-1]
    usable = np.flatnonzero((track.frames >= first) & (track.frames <= last) & np.isfinite(track.crops[:, 0]))
    if not len(usable):
        return []
    wanted = image_frames(clip.seen.clip, clip.times, slice(first, last + 1), stride, run)
    chosen = np.flatnonzero(np.isin(track.frames[usable], wanted))
    rows = ((clip.times[track.frames[usable]] - grid[0]) * RATE).round().astype(int).clip(0, len(grid) - 1)
    keyframes = []
    for at in chosen if len(chosen) else [0]:
        shared = (rows[at] + np.arange(run) - run // 2).clip(0, len(grid) - 1)
        nearest = np.searchsorted(rows, shared).clip(0, len(rows) - 1)
        nearest[run // 2] = at
        keyframes.append(Keyframe(segment, track, clip.camera.intrinsics, shared, usable[nearest]))
    return keyframes


def image_frames(clip: Clip, times: np.ndarray, span: slice, stride: int, run: int) -> np.ndarray:
    """The frames of a span that are read: one in each stride, and where it can be, one that the detector runs on.

    They depend on the clip alone, so they are known before anyone is found. Runs must abut, so theirs cannot shift.
    """
    step = run if run > 1 else stride
    start, stop = np.searchsorted(times, times[span][[0, -1]] + np.array([-1, 1]) * (step + 1) / RATE)
    slots = np.floor(times[start:stop] * RATE + 0.25) // step
    order = np.lexsort((~schedule.scheduled(clip)[start:stop] & (run == 1), slots))
    return start + order[np.unique(slots[order], return_index=True)[1]]
