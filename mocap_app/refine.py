"""Runs APP over a clip: a second look at one frame in every few, whose corrections are kept with the Take."""

from collections import defaultdict
from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import compress, groupby, islice

import numpy as np

from mocap_app import keypoints, registry
from mocap_app.detect import crops, pace
from mocap_app.detect.pictures import Picture, cut
from mocap_app.detect.protocol import Detector
from mocap_app.detect.spool import Spool
from mocap_app.lift.app_inputs import AppInputs, app_inputs, crop_axes, spread
from mocap_app.lift.inputs import RATE
from mocap_app.lift.lifter import WithApp
from mocap_app.lift.protocol import Lifter
from mocap_app.lift.stretches import Lens
from mocap_app.lifting import Lifting
from mocap_app.observations import Clip, Track
from mocap_app.progress import Progress
from mocap_app.runtime import Array, batch_size, join, tensor_device
from mocap_app.settings import Settings
from mocap_app.skeleton import JOINTS
from mocap_app.solve.shot import Part
from mocap_app.take import Refinement
from mocap_app.video import Video

_CURRENT = 0.002
"""A kept correction is current while no joint of the host's pose has moved by more than this many metres."""
_USABLE = 0.06
"""Until APP has caught up it is still used, fading out as the pose moves this far."""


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

    def image(self, picture: Picture, size: int, device: str | None = None) -> Array:
        """A batch of one, the right way round if the clip is mirrored."""
        return cut([(picture, self.crop)], size, device, self.lens.mirrored)

    def inputs(self) -> AppInputs:
        return _inputs([self])


def _inputs(looks: Sequence[Look]) -> AppInputs:
    """For looks at one part."""
    track, lens, lifted = looks[0].track, looks[0].lens, looks[0].part.lifted
    seen, rows, used = (np.array([getattr(look, name) for look in looks]) for name in ("seen", "rows", "crop"))
    points, confidence = crops.from_picture(track.keypoints[seen], used[:, None]), track.confidence[seen]
    rays, angles = lens.rays(used[:, :2]), used[:, 3]
    if lens.mirrored:
        points, confidence, angles = crops.mirror(points), confidence[..., keypoints.MIRROR], -angles
    return app_inputs(lifted, rows, points, confidence, crop_axes(rays, angles))


def refine(
    lifting: Lifting,
    settings: Settings,
    kept: Refinement | None,
    look: bool,
    progress: Progress,
    spool: Spool | None = None,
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
            detector = spool.detector if spool else registry.detector(settings.detector, settings.device, progress)
            shifts[stale] = _look_again([*compress(looks, stale)], app, clip, detector, spool, progress)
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


def spool_for(clip: Clip, settings: Settings, lifter: Lifter, detector: Detector) -> Spool:
    """One that keeps, during detection, the maps that `refine` will ask for: none if the model has no APP."""
    wanted: set[int] = set()
    if isinstance(lifter, WithApp) and lifter.detector == settings.detector:
        times = clip.real_times(settings.capture_fps)
        wanted = set(_image_frames(clip, times, slice(None), settings.stride, lifter.run).tolist())
    return Spool(wanted, detector, settings.mirrored)


def plan(lifting: Lifting, part: Part, stride: int, run: int) -> list[Look]:
    """A look for every `stride` frames at the lifter's rate, among those in which the detector saw the person."""
    track, lens, times = lifting.seen.tracks[part.number], lifting.camera.lens, lifting.times
    grid, frames = part.stretch.times, part.stretch.frames
    usable = np.flatnonzero((track.frames >= frames[0]) & (track.frames <= frames[-1]) & np.isfinite(track.crops[:, 0]))
    if not len(usable):
        return []
    seconds = times[track.frames[usable]]
    wanted = _image_frames(lifting.seen.clip, times, slice(frames[0], frames[-1] + 1), stride, run)
    chosen = np.flatnonzero(np.isin(track.frames[usable], wanted))
    rows = ((seconds - grid[0]) * RATE).round().astype(int).clip(0, len(grid) - 1)
    looks = []
    for at in chosen if len(chosen) else [0]:
        shared = (rows[at] + np.arange(run) - run // 2).clip(0, len(grid) - 1)
        nearest = np.searchsorted(rows, shared).clip(0, len(rows) - 1)
        nearest[run // 2] = at
        looks.append(Look(part, track, lens, usable[nearest], shared))
    return looks


def _image_frames(clip: Clip, times: np.ndarray, span: slice, stride: int, run: int) -> np.ndarray:
    """The frames of a span that APP reads: one in each stride, and where it can, one that the detector looks at.

    They depend on the clip alone, so they are known before anyone is found. Runs must abut, so theirs cannot shift.
    """
    step = run if run > 1 else stride
    start, stop = np.searchsorted(times, times[span][[0, -1]] + np.array([-1, 1]) * (step + 1) / RATE)
    slots = np.floor(times[start:stop] * RATE + 0.25) // step
    order = np.lexsort((~pace.regular(clip)[start:stop] & (run == 1), slots))
    return start + order[np.unique(slots[order], return_index=True)[1]]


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
    looks: Sequence[Look], app: WithApp, clip: Clip, detector: Detector, spool: Spool | None, progress: Progress
) -> np.ndarray:
    """Fresh shifts (n, S, J, 3)."""
    shifts, done = np.zeros((len(looks), app.run, len(JOINTS), 3), np.float32), 0
    with closing(_features(looks, clip, detector, spool, progress)) as batches:
        for batch, features in batches:
            progress("Refining", done, len(looks))
            each = [vars(_inputs([*own])) for _, own in groupby((looks[i] for i in batch), lambda look: look.part)]
            given = AppInputs(**{name: np.concatenate([one[name] for one in each]) for name in each[0]})
            shifts[batch] = app.shifts(given, features)
            done += len(batch)
    return shifts


def _features(
    looks: Sequence[Look], clip: Clip, detector: Detector, spool: Spool | None, progress: Progress
) -> Generator[tuple[list[int], list[Array]], None, None]:
    """Batches of the looks' places and their feature maps: from the spool where it has them, else from the video."""
    most = batch_size(detector)
    spooled: list[int] = []
    by_frame: dict[int, list[int]] = defaultdict(list)
    for index, look in enumerate(looks):
        (spooled if spool and spool.has(look.frame, look.crop) else by_frame[look.frame]).append(index)
    while spool and spooled:
        batch, spooled = spooled[:most], spooled[most:]
        yield batch, spool.features([(looks[index].frame, looks[index].crop) for index in batch])
    if not by_frame:
        return
    frames = np.array(sorted(by_frame))
    with Video(clip.path, progress) as video:
        # Seeking costs more than decoding through a short gap.
        stretches = np.split(frames, np.flatnonzero(np.diff(frames) > 2 * clip.fps) + 1)
        pictures = (
            Picture(frame, clip) for each in stretches for frame in video.frames(int(each[0]), int(each[-1]) + 1)
        )
        form = detector.size, tensor_device(detector)
        images = ((i, looks[i].image(each, *form)) for each in pictures for i in by_frame.get(each.index, ()))
        while waiting := dict(islice(images, most)):
            yield [*waiting], detector.features(join([*waiting.values()]))


def _corrected(part: Part, looks: Sequence[Look], shifts: np.ndarray) -> Part:
    """The part with the shifts (n, S, J, 3) of its own looks added, along straight lines from one to the next."""
    if not looks:
        return part
    added = spread(shifts, np.array([look.rows for look in looks]), len(part.stretch.times))
    return replace(part, lifted=replace(part.lifted, positions=part.lifted.positions + added))
