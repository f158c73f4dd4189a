"""Runs APP over a clip: a second look at one frame in every few, whose corrections are kept with the Take."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from mocap_app import keypoints, registry
from mocap_app.detect import crops
from mocap_app.detect.pictures import Picture
from mocap_app.detect.protocol import Detector
from mocap_app.lift.app_inputs import AppInputs, app_inputs, crop_axes, spread
from mocap_app.lift.inputs import RATE
from mocap_app.lift.lifter import WithApp
from mocap_app.lift.stretches import Lens
from mocap_app.lifting import Lifting
from mocap_app.observations import Track
from mocap_app.progress import Progress
from mocap_app.settings import Settings
from mocap_app.skeleton import JOINTS
from mocap_app.solve.shot import Part
from mocap_app.take import Refinement
from mocap_app.video import Video

_CURRENT = 0.002
"""A kept correction is current while no joint of the host's pose has moved by more than this many metres."""
_USABLE = 0.06
"""Until APP has caught up it is still used, fading out as the pose moves this far."""
_BATCH = 8


@dataclass(frozen=True, eq=False)
class Look:
    """One image of one person, and the rows of their stretch that share it."""

    part: Part
    track: Track
    lens: Lens
    seen: np.ndarray
    """(S,) the track's row for each of `rows`."""
    rows: np.ndarray

    @property
    def frame(self) -> int:
        return int(self.track.frames[self.seen[len(self.seen) // 2]])

    @property
    def crop(self) -> np.ndarray:
        return self.track.crops[self.seen[len(self.seen) // 2]]

    @property
    def host(self) -> np.ndarray:
        return self.part.lifted.positions[self.rows[len(self.rows) // 2]]

    def image(self, picture: Picture, size: int) -> np.ndarray:
        """The crop, put the right way round if the clip is mirrored."""
        image = picture.cut(self.crop, size)
        return np.ascontiguousarray(image[:, ::-1]) if self.lens.mirrored else image

    def inputs(self) -> AppInputs:
        points, confidence = (
            crops.from_picture(self.track.keypoints[self.seen], self.crop),
            self.track.confidence[self.seen],
        )
        ray, angle = (self.crop[:2] - self.lens.matrix[:2, 2]) / self.lens.matrix.diagonal()[:2], self.crop[3]
        if self.lens.mirrored:
            points, confidence = crops.mirror(points), confidence[:, keypoints.MIRROR]
            angle = -angle
        return app_inputs(
            self.part.lifted, self.rows[None], points[None], confidence[None], crop_axes(ray[None], angle[None])
        )


def refine(
    lifting: Lifting, settings: Settings, kept: Refinement | None, look: bool, progress: Progress
) -> tuple[Lifting, Refinement | None, tuple[str, ...]]:
    """The lifting with APP's corrections if the model has APP, those corrections, and notes for the user."""
    app, clip = lifting.lifter, lifting.seen.clip
    if not isinstance(app, WithApp) or not lifting.parts:
        return lifting, kept, ()
    plans = [plan(lifting, part, settings.stride, app.run) for part in lifting.parts]
    looks = [each for own in plans for each in own]
    if not looks or app.detector != settings.detector:
        return lifting, kept, (f"APP reads {app.detector}'s feature maps, so here its lifter works alone.",)

    shifts, stale = _recall(looks, kept, app)
    notes: tuple[str, ...] = ()
    if look and stale.any():
        if clip.path.exists():
            with Video(clip.path, progress) as video:
                detector = registry.detector(settings.detector, settings.device, progress)
                shifts[stale] = _look_again([*compress(looks, stale)], app, video, detector, progress)
            stale[:] = False
        else:
            notes = ("The video is missing, so APP has not looked at what changed.",)
    own_shifts = np.split(shifts, np.cumsum([len(own) for own in plans]))
    parts = [_corrected(*each) for each in zip(lifting.parts, plans, own_shifts, strict=False)]

    if stale.any() and kept and kept.weights == app.identity:
        kept = replace(kept, behind=True)  # Whole, for an undo.
    else:
        frames, hosts = np.array([each.frame for each in looks]), np.array([each.host for each in looks], np.float32)
        kept = Refinement(app.identity, frames[~stale], hosts[~stale], shifts[~stale], bool(stale.any()))
    return replace(lifting, parts=parts), kept, notes


def plan(lifting: Lifting, part: Part, stride: int, run: int) -> list[Look]:
    """A look for every `stride` frames at the lifter's rate, among those in which the detector saw the person."""
    track, lens, times = lifting.seen.tracks[part.number], lifting.lens, lifting.times
    grid, frames = part.stretch.times, part.stretch.frames
    usable = np.flatnonzero((track.frames >= frames[0]) & (track.frames <= frames[-1]) & np.isfinite(track.crops[:, 0]))
    seconds = times[track.frames[usable]]
    rows = ((seconds - grid[0]) * RATE).round().astype(int).clip(0, len(grid) - 1)
    looks = []
    for at in np.unique(np.floor(seconds * RATE + 0.25) // (run if run > 1 else stride), return_index=True)[1]:
        shared = (rows[at] + np.arange(run) - run // 2).clip(0, len(grid) - 1)
        nearest = np.searchsorted(rows, shared).clip(0, len(rows) - 1)
        nearest[run // 2] = at
        looks.append(Look(part, track, lens, usable[nearest], shared))
    return looks


def _recall(looks: Sequence[Look], kept: Refinement | None, app: WithApp) -> tuple[np.ndarray, np.ndarray]:
    """The shifts (n, S, J, 3) that were kept for these looks, and which of them are out of date (n,).

    They are found by frame and pose, not by person, so that they outlast merging and splitting.
    """
    shifts, drift = np.zeros((len(looks), app.run, len(JOINTS), 3), np.float32), np.full(len(looks), np.inf)
    if kept and kept.weights == app.identity:
        by_frame = defaultdict(list)
        for row, frame in enumerate(kept.frames.tolist()):
            by_frame[frame].append(row)
        for index, look in enumerate(looks):
            for row in by_frame[look.frame]:
                if (moved := abs(kept.hosts[row] - look.host).max()) < drift[index]:
                    drift[index], shifts[index] = moved, kept.shifts[row] * np.clip(2 - 2 * moved / _USABLE, 0, 1)
    return shifts, drift > _CURRENT


def _look_again(
    looks: Sequence[Look], app: WithApp, video: Video, detector: Detector, progress: Progress
) -> np.ndarray:
    """Fresh shifts (n, S, J, 3)."""
    by_frame = defaultdict(list)
    for index, look in enumerate(looks):
        by_frame[look.frame].append(index)
    shifts = np.zeros((len(looks), app.run, len(JOINTS), 3), np.float32)
    waiting: dict[int, np.ndarray] = {}

    def run() -> None:
        each = [vars(looks[index].inputs()) for index in waiting]
        given = AppInputs(**{name: np.concatenate([one[name] for one in each]) for name in each[0]})
        shifts[[*waiting]] = app.shifts(given, detector.features(np.stack([*waiting.values()])))
        waiting.clear()

    frames, done = np.array(sorted(by_frame)), 0
    # Seeking costs more than decoding through a short gap.
    for stretch in np.split(frames, np.flatnonzero(np.diff(frames) > 2 * video.clip.fps) + 1):
        with closing(video.frames(int(stretch[0]), int(stretch[-1]) + 1)) as decoded:
            for frame in decoded:
                progress("Refining", done, len(looks))
                picture = Picture(frame, video.clip)
                for index in by_frame.get(frame.index, ()):
                    waiting[index] = looks[index].image(picture, detector.size)
                    done += 1
                if len(waiting) >= _BATCH:
                    run()
    if waiting:
        run()
    return shifts


def _corrected(part: Part, looks: Sequence[Look], shifts: np.ndarray) -> Part:
    """The part with the shifts (n, S, J, 3) of its own looks added, along straight lines from one to the next."""
    if not looks:
        return part
    added = spread(shifts, np.array([look.rows for look in looks]), len(part.stretch.times))
    return replace(part, lifted=replace(part.lifted, positions=part.lifted.positions + added))
