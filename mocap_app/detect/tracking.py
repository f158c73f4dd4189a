"""From a video to everyone's 2D keypoints: a pass forward that finds and follows, then one back from each find."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial as bind

import numpy as np

from mocap_app.detect import pictures
from mocap_app.detect.background import Background
from mocap_app.detect.blazepose import FaceFinder
from mocap_app.detect.following import Crowd
from mocap_app.detect.identities import identify
from mocap_app.detect.pictures import Picture
from mocap_app.detect.protocol import Detector
from mocap_app.detect.search import Search
from mocap_app.detect.shots import mark_cuts
from mocap_app.detect.sightings import PLAUSIBLE, Request, is_duplicate, sight
from mocap_app.detect.tracklets import Tracklet, as_track
from mocap_app.errors import MocapError
from mocap_app.observations import Clip, Observations
from mocap_app.progress import Progress
from mocap_app.settings import Settings
from mocap_app.video import Video

_FINDING = "Finding people"
_TRACING = "Tracing people back"
_FOLLOWING = "Following the person"
_STALEST = 1 / 15
"""Seconds by which a crop may lag its person. Frames this close go to the detector together."""
_PARTIAL_SECONDS = 1.0

_Placed = Sequence[tuple[np.ndarray, np.ndarray]]
"""The frames and keypoints of people who are already tracked."""


def observe(
    video: Video,
    detector: Detector,
    settings: Settings,
    progress: Progress,
    partial: Callable[[Observations], None] | None = None,
) -> Observations:
    """Everyone in the chosen stretch of a video, or the chosen person. There are no tracks if nobody is found."""
    clip = video.clip
    frames = _chosen_frames(clip, settings)
    faces = FaceFinder(settings.device, progress)
    tracklets: list[Tracklet] = []
    cuts: list[int] = []
    motion = np.tile(np.eye(3), (len(clip.times), 1, 1))

    def so_far() -> Observations:
        people = identify([tracklet.rows for tracklet in tracklets], clip, cuts, frames)
        wanted = {"all": None, "main": "1"}.get(settings.person, settings.person)
        tracks = {number: as_track(rows) for number, rows in enumerate(people, 1) if wanted in (None, str(number))}
        return Observations(video.clip, tracks, tuple(cuts), motion.copy())

    report_at = time.monotonic()
    for batch, new_shot in _batches(mark_cuts(pictures.forward(video, frames))):
        picture = batch[-1]
        progress(_FINDING, frames.index(batch[0].index), len(frames))
        if new_shot:
            if picture.index != frames.start:
                cuts.append(picture.index)
            crowd, search = Crowd(detector), Search(detector, faces, clip.width, clip.height)
            found = search.find(picture, [], None)
            background = Background(picture, [sighting.keypoints for sighting in found])
        else:
            crowd.step(batch)
            for each in batch:
                motion[each.index] = background.step(each, crowd.present())
            found = search.find(picture, crowd.present(), background.moving()) if search.due(picture.time) else []
        for sighting in found:
            if not crowd.claim(sighting, picture.time):
                tracklets.append(Tracklet(sighting))
                crowd.join(tracklets[-1], picture.time)
        if partial and time.monotonic() >= report_at:
            started = time.monotonic()
            partial(so_far())
            # Reports grow with the clip, so they grow rarer, or a long clip would be spent on them.
            report_at = time.monotonic() + max(_PARTIAL_SECONDS, 10 * (time.monotonic() - started))

    for start, stop in zip([frames.start, *cuts], [*cuts, frames.stop], strict=True):
        _trace_back(video, detector, tracklets, range(start, stop, frames.step), progress)
    progress(_FINDING, len(frames), len(frames))
    return so_far()


def follow_box(
    video: Video,
    detector: Detector,
    observations: Observations,
    frame: int,
    box: Sequence[float],
    progress: Progress,
) -> Observations:
    """Add the person in a box (left, top, right, bottom) of that frame, followed both ways, under the next number."""
    clip = observations.clip
    placed = [(track.frames, track.keypoints) for track in observations.tracks.values()]
    others = _keypoints_at(placed, frame)
    picture = Picture(video.frame(frame), video)
    left, top, right, bottom = box
    side = max(abs(right - left), abs(bottom - top), 1)
    # The box may hold the whole body, or only the part above the hips.
    guesses = [((top + bottom) / 2, 1.4 * side), (max(top, bottom), 2.5 * side)]
    requests = [
        Request(picture, np.array([(left + right) / 2, y, size, 0]), hide)
        for hide in ((), others)
        for y, size in guesses
    ]
    candidates = [
        found
        for found in sight(detector, requests, tries=6, slack=0.3)
        if found and found.strength >= PLAUSIBLE and not is_duplicate(found, others)
    ]
    if not candidates:
        raise MocapError(f"{clip.path}: found nobody new in that box; try a frame where more of them shows")
    tracklet = Tracklet(max(candidates, key=lambda found: found.strength))

    start = max((cut for cut in observations.cuts if cut <= frame), default=0)
    stop = min((cut for cut in observations.cuts if cut > frame), default=len(clip.times))
    stride, done = _stride(clip), 0
    for stream in (
        pictures.forward(video, range(frame + stride, stop, stride)),
        pictures.backward(video, range(frame - stride, start - 1, -stride)[::-1]),
    ):
        crowd = Crowd(detector, bind(_keypoints_at, placed))
        crowd.join(tracklet, picture.time)
        for batch, _ in _batches((each, False) for each in stream):
            progress(_FOLLOWING, done, stop - start)
            crowd.step(batch)
            done += len(batch) * stride
            if not crowd.followers:
                break
    number = max(observations.tracks, default=0) + 1
    return replace(observations, tracks=observations.tracks | {number: as_track(tracklet.rows)})


def _trace_back(video: Video, detector: Detector, tracklets: list[Tracklet], shot: range, progress: Progress) -> None:
    """Follow each person of a shot backward from where they were found, reading only the frames that this needs."""
    within = [tracklet for tracklet in tracklets if tracklet.first.frame in shot]
    waiting = [tracklet for tracklet in within if tracklet.first.frame > shot.start]
    placed = [(rows["frame"], rows["keypoints"]) for rows in (tracklet.rows for tracklet in within)]
    crowd = Crowd(detector, bind(_keypoints_at, placed))
    times = video.clip.times
    while waiting:
        stream = pictures.backward(video, shot[: shot.index(waiting[-1].first.frame)])
        for batch, _ in _batches((picture, False) for picture in stream):
            progress(_TRACING, len(times) - batch[0].index, len(times))
            while waiting and waiting[-1].first.frame > batch[0].index:
                crowd.join(waiting[-1], times[waiting[-1].first.frame])
                waiting.pop()
            crowd.step(batch)
            if not crowd.followers:
                break
        else:
            break


def _keypoints_at(placed: _Placed, frame: int) -> list[np.ndarray]:
    rows = ((frames, keypoints, np.searchsorted(frames, frame)) for frames, keypoints in placed)
    return [keypoints[row] for frames, keypoints, row in rows if row < len(frames) and frames[row] == frame]


def _batches(marked: Iterator[tuple[Picture, bool]]) -> Iterator[tuple[list[Picture], bool]]:
    """Runs of neighbouring pictures, and whether each starts a shot. A shot's first picture is a run by itself."""
    batch: list[Picture] = []
    for picture, new_shot in marked:
        if batch and (new_shot or abs(picture.time - batch[0].time) > 0.85 * _STALEST):
            yield batch, False
            batch = []
        if new_shot:
            yield [picture], True
        else:
            batch.append(picture)
    if batch:
        yield batch, False


def _stride(clip: Clip) -> int:
    """Footage of 96 fps and more is read at 48 to 72."""
    return max(1, int(clip.fps / 48))


def _chosen_frames(clip: Clip, settings: Settings) -> range:
    start = int(np.searchsorted(clip.times, (settings.start or 0) - 1e-6))
    stop = len(clip.times) if settings.end is None else int(np.searchsorted(clip.times, settings.end - 1e-6))
    if start >= stop:
        raise MocapError(f"{clip.path}: no frames between that start and end; its last is at {clip.times[-1]:.2f} s")
    return range(start, stop, _stride(clip))
