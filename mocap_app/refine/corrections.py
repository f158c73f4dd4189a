"""Runs a refiner over a clip. Its corrections are stored in the Take, and computed again only where a pose changed."""

from collections import defaultdict
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import compress, groupby, islice

import numpy as np

from mocap_app.detect.pictures import Picture
from mocap_app.detect.protocol import Detector
from mocap_app.lift.segments import LiftedClip, LiftedSegment
from mocap_app.observations import Clip
from mocap_app.progress import Progress
from mocap_app.refine.feature_cache import FeatureCache
from mocap_app.refine.inputs import RefinerInputs, interpolate_shifts
from mocap_app.refine.keyframes import Keyframe, inputs_of, keyframes_of
from mocap_app.refine.protocol import Refiner
from mocap_app.runtime.protocol import Array, batch_size, concatenate, tensor_device
from mocap_app.settings import Settings
from mocap_app.skeleton import JOINTS
from mocap_app.take import Refinement
from mocap_app.video import Video

_CURRENT = 0.002
"""A stored correction is current while no joint of the lifter's pose has moved by more than this many metres."""
_USABLE = 0.06
"""Until it is computed again it is still used, fading out as the pose moves this far."""


def refine(
    lifted: LiftedClip,
    refiner: Refiner,
    settings: Settings,
    stored: Refinement | None,
    get_detector: Callable[[], Detector] | None,
    progress: Progress,
    cache: FeatureCache | None = None,
) -> tuple[LiftedClip, Refinement | None, tuple[str, ...]]:
    """The corrected poses, the corrections, and notes for the user. Without a detector, the stored ones must do."""
    clip = lifted.seen.clip
    by_segment = [keyframes_of(lifted, segment, settings.stride, refiner.run) for segment in lifted.segments]
    keyframes = [each for own in by_segment for each in own]
    if not keyframes or refiner.detector != settings.detector:
        return lifted, stored, (f"APP reads {refiner.detector}'s feature maps, so here its lifter works alone.",)

    stored = stored if stored and stored.weights == refiner.digest else None
    shifts, stale = _stored_shifts(keyframes, stored, refiner.run)
    notes: tuple[str, ...] = ()
    if get_detector and stale.any():
        if clip.path.exists():
            shifts[stale] = _compute([*compress(keyframes, stale)], refiner, clip, get_detector(), cache, progress)
            stale[:] = False
        else:
            notes = ("The video is missing, so APP has not refined the poses that changed.",)
    own_shifts = np.split(shifts, np.cumsum([len(own) for own in by_segment]))
    segments = [_corrected(*each) for each in zip(lifted.segments, by_segment, own_shifts, strict=False)]

    if stale.any() and stored:
        stored = replace(stored, behind=True)  # Whole, for an undo.
    else:
        frames, poses = np.array([k.frame for k in keyframes]), np.array([k.pose for k in keyframes], np.float32)
        stored = Refinement(refiner.digest, frames[~stale], poses[~stale], shifts[~stale], bool(stale.any()))
    return replace(lifted, segments=segments), stored, notes


def _stored_shifts(keyframes: Sequence[Keyframe], stored: Refinement | None, run: int) -> tuple[np.ndarray, np.ndarray]:
    """The shifts (n, S, J, 3) that were stored for these keyframes, and which of them are out of date (n,).

    They are found by frame and pose, not by person, so that they outlast merging and splitting.
    """
    shifts, drift = np.zeros((len(keyframes), run, len(JOINTS), 3), np.float32), np.full(len(keyframes), np.inf)
    if stored:
        by_frame = defaultdict(list)
        for row, frame in enumerate(stored.frames.tolist()):
            by_frame[frame].append(row)
        for index, keyframe in enumerate(keyframes):
            for row in by_frame[keyframe.frame]:
                if (moved := abs(stored.hosts[row] - keyframe.pose).max()) < drift[index]:
                    drift[index], shifts[index] = moved, stored.shifts[row] * np.clip(2 - 2 * moved / _USABLE, 0, 1)
    return shifts, drift > _CURRENT


def _compute(
    keyframes: Sequence[Keyframe],
    refiner: Refiner,
    clip: Clip,
    detector: Detector,
    cache: FeatureCache | None,
    progress: Progress,
) -> np.ndarray:
    """New shifts (n, S, J, 3)."""
    shifts, done = np.zeros((len(keyframes), refiner.run, len(JOINTS), 3), np.float32), 0
    with closing(_features(keyframes, clip, detector, cache, progress)) as batches:
        for batch, features in batches:
            progress("Refining", done, len(keyframes))
            each = [vars(inputs_of([*own])) for _, own in groupby((keyframes[i] for i in batch), lambda k: k.segment)]
            given = RefinerInputs(**{name: np.concatenate([one[name] for one in each]) for name in each[0]})
            shifts[batch] = refiner(given, features)
            done += len(batch)
    return shifts


def _features(
    keyframes: Sequence[Keyframe], clip: Clip, detector: Detector, cache: FeatureCache | None, progress: Progress
) -> Generator[tuple[list[int], list[Array]], None, None]:
    """Batches of the keyframes' indices and feature maps: from the cache where it has them, else from the video."""
    most = batch_size(detector)
    cached: list[int] = []
    by_frame: dict[int, list[int]] = defaultdict(list)
    for index, keyframe in enumerate(keyframes):
        (cached if cache and cache.has(keyframe.frame, keyframe.crop) else by_frame[keyframe.frame]).append(index)
    while cache and cached:
        batch, cached = cached[:most], cached[most:]
        yield batch, cache.features([(keyframes[index].frame, keyframes[index].crop) for index in batch])
    if not by_frame:
        return
    frames = np.array(sorted(by_frame))
    with Video(clip.path, progress) as video:
        # Seeking costs more than decoding through a short gap.
        ranges = np.split(frames, np.flatnonzero(np.diff(frames) > 2 * clip.fps) + 1)
        pictures = (Picture(frame, clip) for each in ranges for frame in video.frames(int(each[0]), int(each[-1]) + 1))
        form = detector.size, tensor_device(detector)
        images = ((i, keyframes[i].image(each, *form)) for each in pictures for i in by_frame.get(each.index, ()))
        while waiting := dict(islice(images, most)):
            yield [*waiting], detector.features(concatenate([*waiting.values()]))


def _corrected(segment: LiftedSegment, keyframes: Sequence[Keyframe], shifts: np.ndarray) -> LiftedSegment:
    if not keyframes:
        return segment
    added = interpolate_shifts(shifts, np.array([keyframe.rows for keyframe in keyframes]), len(segment.times))
    return replace(segment, lifted=replace(segment.lifted, positions=segment.lifted.positions + added))
