"""From a video to everyone's 2D keypoints: one pass forward, and a pass backward from each person who is found."""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from itertools import repeat

import numpy as np

from mocap_app.detect.finder import load_finder
from mocap_app.detect.pictures import Picture
from mocap_app.detect.protocol import Detector, FeatureSink, PersonFinder, thresholds_of
from mocap_app.detect.tracking.checkpoints import Checkpoint, PartialResult
from mocap_app.detect.tracking.context import TrackingContext
from mocap_app.detect.tracking.cuts import confirmed_cuts, mark_cuts
from mocap_app.detect.tracking.frame_buffer import FrameBuffer
from mocap_app.detect.tracking.passes import ForwardPass, keypoints_at, track_one
from mocap_app.detect.tracking.reidentification import identify
from mocap_app.detect.tracking.search import in_box
from mocap_app.detect.tracking.steps import steps_with_lookahead
from mocap_app.detect.tracking.tracker import TrackStart
from mocap_app.detect.tracking.tracklets import Tracklet, as_track, packed
from mocap_app.errors import Cancelled, MocapError
from mocap_app.observations import Observations
from mocap_app.progress import Progress
from mocap_app.settings import Settings
from mocap_app.video import Video


def observe(
    video: Video,
    detector: Detector,
    settings: Settings,
    progress: Progress,
    partial: Callable[[Observations], None] | None = None,
    checkpoint: Checkpoint | None = None,
    feature_sink: FeatureSink | None = None,
    finder: PersonFinder | None = None,
) -> Observations:
    """Everyone in the chosen range of a video, or the chosen person. There are no tracks if nobody is found."""
    clip = video.clip
    if not (frames := clip.between(settings.start, settings.end)):
        raise MocapError(f"{clip.path}: no frames between that start and end; its last is at {clip.times[-1]:.2f} s")
    finder = finder or load_finder(settings.device, progress)
    buffer = FrameBuffer(video, frames, feature_sink.wanted if feature_sink else ())
    result = (checkpoint and checkpoint.load()) or PartialResult(np.tile(np.eye(3), (len(clip.times), 1, 1)))

    def report() -> None:
        progress("Finding people", max(result.last_frame + 1 - frames.start, 0), len(frames))

    def so_far() -> Observations:
        cuts = confirmed_cuts(result.shots, buffer.previous)
        tracklets = [tracklet.rows for shot in result.shots.values() for tracklet in shot]
        people = identify(tracklets, clip, cuts, frames, thresholds_of(detector).confident_score)
        wanted = {"all": None, "main": "1"}.get(settings.person, settings.person)
        tracks = {number: as_track(rows) for number, rows in enumerate(people, 1) if wanted in (None, str(number))}
        return Observations(video.clip, tracks, cuts, result.background.copy(), result.all_lines())

    def show() -> None:
        if partial:
            partial(replace(so_far(), stopped_at=result.last_frame + 1 if result.last_frame + 1 in frames else None))

    def save() -> None:
        if checkpoint:
            checkpoint.save(result)

    show_if_due, save_if_due = _Throttled(show, delay=0, share=0.1), _Throttled(save, delay=1, share=0.03)
    report()
    pictures = buffer.forward(max(result.last_frame, frames.start), frames.stop)
    with closing(pictures), ThreadPoolExecutor(2, "tracking") as executor:
        context = TrackingContext(detector, clip.times, executor, feature_sink)
        for step in steps_with_lookahead(mark_cuts(pictures)):
            if step.starts_shot:
                forward = ForwardPass(context, finder, buffer, result, step.pictures[-1])
            else:
                forward.advance(step, report)
            # A checkpoint is saved only between steps, when no backward pass is pending.
            result.last_frame = step.pictures[-1].index
            try:
                report()
                show_if_due()
            except Cancelled:
                save()
                raise
            save_if_due()
    save()
    return so_far()


def follow_box(
    video: Video, detector: Detector, observations: Observations, frame: int, box: Sequence[float], progress: Progress
) -> Observations:
    """Add the person in a box (left, top, right, bottom) of that frame, tracked both ways, under the next number."""
    clip = observations.clip
    others = [(track.frames, track.keypoints) for track in observations.tracks.values()]
    detection = in_box(detector, Picture(video.frame(frame), clip), box, keypoints_at(others, frame))
    if not detection:
        raise MocapError(f"{clip.path}: found nobody new in that box; try a frame where more of them shows")
    first = max((cut for cut in observations.cuts if cut <= frame), default=0)
    stop = min((cut for cut in observations.cuts if cut > frame), default=len(clip.times))
    buffer, tracklet = FrameBuffer(video, range(first, stop)), Tracklet(clip.times, packed([detection]))

    def report() -> None:
        progress("Following the person", len(tracklet), stop - first)

    with closing(buffer.forward(frame + 1, stop)) as later, ThreadPoolExecutor(1, "tracking") as executor:
        context, start = TrackingContext(detector, clip.times, executor), TrackStart(tracklet, detection)
        for pictures in (later, buffer.backward(first, frame)):
            track_one(context, start, steps_with_lookahead(zip(pictures, repeat(False))), others, report)
    number = max(observations.tracks, default=0) + 1
    return replace(observations, tracks=observations.tracks | {number: as_track(tracklet.rows)})


class _Throttled:
    """Runs a job at most once a second, and for at most a share of the time, since its cost grows with the clip."""

    def __init__(self, job: Callable[[], object], delay: float, share: float) -> None:
        self._job, self._share, self._due = job, share, time.monotonic() + delay

    def __call__(self) -> None:
        if (now := time.monotonic()) >= self._due:
            self._job()
            self._due = now + max(1, (time.monotonic() - now) / self._share)
