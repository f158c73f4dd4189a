"""From a video to everyone's 2D keypoints: reads forward, finding and following, and steps back from each find."""

import time
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial as bind

import numpy as np

from mocap_app.detect.background import Background
from mocap_app.detect.blazepose import FaceFinder
from mocap_app.detect.following import Crowd, Entry, Follower
from mocap_app.detect.identities import identify
from mocap_app.detect.pictures import Picture, Reel
from mocap_app.detect.protocol import Detector
from mocap_app.detect.search import Search, in_box
from mocap_app.detect.shots import mark_cuts, real_cuts
from mocap_app.detect.tracklets import Tracklet, as_track
from mocap_app.errors import MocapError
from mocap_app.observations import Clip, Observations
from mocap_app.progress import Progress
from mocap_app.settings import Settings
from mocap_app.video import Video

_FINDING = "Finding people"
_FOLLOWING = "Following the person"
_BATCH_SECONDS = 0.057
"""Frames this close go to the detector together, two at 30 fps, with crops placed from the frame before them."""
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
    clip, reel = video.clip, Reel(video)
    frames = _chosen_frames(clip, settings)
    faces = FaceFinder(settings.device, progress)
    shots: dict[int, list[Tracklet]] = {}
    motion = np.tile(np.eye(3), (len(clip.times), 1, 1))

    def so_far() -> Observations:
        cuts = real_cuts(shots, frames.step)
        people = identify([tracklet.rows for shot in shots.values() for tracklet in shot], clip, cuts, frames)
        wanted = {"all": None, "main": "1"}.get(settings.person, settings.person)
        tracks = {number: as_track(rows) for number, rows in enumerate(people, 1) if wanted in (None, str(number))}
        return Observations(video.clip, tracks, cuts, motion.copy())

    report_at = time.monotonic()
    with closing(reel.forward(frames)) as pictures:
        for batch, new_shot in _batches(mark_cuts(pictures)):
            picture = batch[-1]
            report = bind(progress, _FINDING, frames.index(batch[0].index), len(frames))
            report()
            if new_shot:
                start, tracklets = picture.index, shots.setdefault(picture.index, [])
                crowd, search = Crowd(detector), Search(detector, faces, clip.width, clip.height)
                found = search.everywhere(picture, closely=len(frames) == 1)
                background = Background(picture, [sighting.keypoints for sighting in found])
            else:
                crowd.step(batch)
                reel.expect(batch[0])
                for each in batch:
                    motion[each.index] = background.step(each, crowd.present())
                found = search.newcomers(picture, crowd.present(), background)
            admitted = [crowd.admit(sighting, picture.time) for sighting in found]
            tracklets += [tracklet for tracklet in admitted if tracklet not in tracklets]
            while crowd.entries:
                placed = [(tracklet.rows["frame"], tracklet.rows["keypoints"]) for tracklet in tracklets]
                entry = crowd.entries.pop(0)
                earlier = range(max(start, entry.after + frames.step), entry.sighting.frame, frames.step)
                _follow(reel.backward(earlier), detector, entry, clip, placed, report)
            if partial and (now := time.monotonic()) >= report_at:
                partial(so_far())
                # Reports grow with the clip, so they grow rarer, or a long clip would be spent on them.
                report_at = now + max(_PARTIAL_SECONDS, 10 * (time.monotonic() - now))
    progress(_FINDING, len(frames), len(frames))
    return so_far()


def follow_box(
    video: Video, detector: Detector, observations: Observations, frame: int, box: Sequence[float], progress: Progress
) -> Observations:
    """Add the person in a box (left, top, right, bottom) of that frame, followed both ways, under the next number."""
    clip, reel = observations.clip, Reel(video)
    placed = [(track.frames, track.keypoints) for track in observations.tracks.values()]
    sighting = in_box(detector, Picture(video.frame(frame), clip), box, _keypoints_at(placed, frame))
    if not sighting:
        raise MocapError(f"{clip.path}: found nobody new in that box; try a frame where more of them shows")
    start = max((cut for cut in observations.cuts if cut <= frame), default=0)
    stop = min((cut for cut in observations.cuts if cut > frame), default=len(clip.times))
    stride, entry = _stride(clip), Entry(Tracklet(sighting), sighting)

    def report() -> None:
        progress(_FOLLOWING, len(entry.tracklet) * stride, stop - start + stride)

    with closing(reel.forward(range(frame + stride, stop, stride))) as later:
        _follow(later, detector, entry, clip, placed, report)
    _follow(reel.backward(range(frame - stride, start - 1, -stride)[::-1]), detector, entry, clip, placed, report)
    number = max(observations.tracks, default=0) + 1
    return replace(observations, tracks=observations.tracks | {number: as_track(entry.tracklet.rows)})


def _follow(
    pictures: Iterable[Picture],
    detector: Detector,
    entry: Entry,
    clip: Clip,
    placed: _Placed,
    report: Callable[[], None],
) -> None:
    """Extend one tracklet through these pictures, until the person is lost for good."""
    crowd = Crowd(detector, bind(_keypoints_at, placed))
    crowd.followers.append(Follower(entry, clip.times[entry.sighting.frame]))
    for batch, _ in _batches((picture, False) for picture in pictures):
        report()
        crowd.step(batch)
        if not crowd.followers:
            return


def _keypoints_at(placed: _Placed, frame: int) -> list[np.ndarray]:
    rows = ((frames, keypoints, bisect_left(frames, frame)) for frames, keypoints in placed)
    return [keypoints[row] for frames, keypoints, row in rows if row < len(frames) and frames[row] == frame]


def _batches(marked: Iterable[tuple[Picture, bool]]) -> Iterator[tuple[list[Picture], bool]]:
    """Runs of neighbouring pictures, and whether each starts a shot. A shot's first picture is a run by itself."""
    batch: list[Picture] = []
    for picture, new_shot in marked:
        if batch and (new_shot or abs(picture.time - batch[0].time) > _BATCH_SECONDS):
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
