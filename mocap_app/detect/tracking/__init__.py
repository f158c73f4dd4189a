"""From a video to everyone's 2D keypoints: reads forward, finding and following, and steps back from each find."""

import time
from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from functools import partial as bind
from itertools import repeat

import numpy as np

from mocap_app.detect.blazepose import FaceFinder
from mocap_app.detect.pictures import Picture, Reel
from mocap_app.detect.protocol import Detector, FeatureSink
from mocap_app.detect.tracking.background import Background
from mocap_app.detect.tracking.checkpoints import Checkpoint, Findings
from mocap_app.detect.tracking.cuts import mark_cuts, real_cuts
from mocap_app.detect.tracking.lines import straight_lines
from mocap_app.detect.tracking.reidentification import identify
from mocap_app.detect.tracking.search import Search, in_box
from mocap_app.detect.tracking.steps import Run, bare_runs, runs
from mocap_app.detect.tracking.track_state import Entry, Follower
from mocap_app.detect.tracking.tracker import Crowd, Kit
from mocap_app.detect.tracking.tracklets import Tracklet, as_track, packed
from mocap_app.errors import Cancelled, MocapError
from mocap_app.observations import Clip, Observations
from mocap_app.progress import Progress
from mocap_app.settings import Settings
from mocap_app.video import Video

_FINDING = "Finding people"
_FOLLOWING = "Following the person"
_SURVEY_SECONDS = 0.095
"""Between looks at the background, while the camera is still."""
_LINES_SECONDS = 2.5
"""Between looks at the background's straight edges, while the camera moves."""

_Placed = Sequence[tuple[np.ndarray, np.ndarray]]
"""The frames and keypoints of people who are already tracked."""


def observe(
    video: Video,
    detector: Detector,
    settings: Settings,
    progress: Progress,
    partial: Callable[[Observations], None] | None = None,
    checkpoint: Checkpoint | None = None,
    spool: FeatureSink | None = None,
) -> Observations:
    """Everyone in the chosen stretch of a video, or the chosen person. There are no tracks if nobody is found."""
    clip = video.clip
    frames = _chosen_frames(clip, settings)
    reel, faces = Reel(video, frames, spool.wanted if spool else ()), FaceFinder(settings.device, progress)
    found = (checkpoint and checkpoint.load()) or Findings(np.tile(np.eye(3), (len(clip.times), 1, 1)))

    def report() -> None:
        progress(_FINDING, max(found.reached + 1 - frames.start, 0), len(frames))

    def so_far() -> Observations:
        cuts = real_cuts(found.shots, reel.before)
        people = identify([tracklet.rows for shot in found.shots.values() for tracklet in shot], clip, cuts, frames)
        wanted = {"all": None, "main": "1"}.get(settings.person, settings.person)
        tracks = {number: as_track(rows) for number, rows in enumerate(people, 1) if wanted in (None, str(number))}
        return Observations(video.clip, tracks, cuts, found.motion.copy(), found.all_lines())

    def show() -> None:
        if partial:
            partial(replace(so_far(), stopped_at=found.reached + 1 if found.reached + 1 in frames else None))

    def save() -> None:
        if checkpoint:
            checkpoint.save(found)

    show_now_and_then = _Seldom(show, wait=0, share=0.1)
    save_now_and_then = _Seldom(save, wait=1, share=0.03)
    report()
    pictures = reel.forward(max(found.reached, frames.start), frames.stop)
    with closing(pictures), ThreadPoolExecutor(2, "lookout") as lookout:
        kit = Kit(detector, clip.times, lookout, spool)
        for run in runs(mark_cuts(pictures)):
            last = run.pictures[-1]
            if run.opens_shot:
                shot = _Shot(reel, last, found, kit, faces, report)
                shot.open(last, closely=len(frames) == 1)
            else:
                shot.advance(run)
            # Only here does nobody wait to be traced back, so only from here can a capture go on.
            found.reached = last.index
            try:
                report()
                show_now_and_then()
            except Cancelled:
                save()
                raise
            save_now_and_then()
    save()
    return so_far()


class _Shot:
    """The reading of one shot, which adds to the findings as it goes."""

    def __init__(
        self,
        reel: Reel,
        first: Picture,
        found: Findings,
        kit: Kit,
        faces: FaceFinder,
        report: Callable[[], None],
    ) -> None:
        self._reel, self._found, self._kit, self._report = reel, found, kit, report
        self._resumed = first.index == found.reached
        self._start = max(found.shots) if self._resumed else first.index
        self._tracklets = found.shots.setdefault(self._start, [])
        self._crowd = Crowd(kit)
        self._search = Search(kit.detector, faces, first.width, first.height)

    def open(self, picture: Picture, closely: bool) -> None:
        if self._resumed:
            self._crowd.resume(self._tracklets, picture)
        else:
            self._tracklets += [self._crowd.admit(each, picture) for each in self._search.everywhere(picture, closely)]
            self._crowd.entries.clear()  # There is nothing before them to trace back through.
        self._background = Background(picture, self._crowd.present())
        self._lined = self._surveyed = picture.time
        if not self._resumed:
            self._seek_lines(picture)

    def advance(self, run: Run) -> None:
        crowd, picture = self._crowd, run.pictures[-1]
        crowd.follow(run.pictures, run.strides)
        if self._background.moved or run.closes_shot or picture.time - self._surveyed >= _SURVEY_SECONDS:
            self._survey(picture)
        while crowd.entries:
            entry = crowd.entries.pop(0)
            placed = [(tracklet.rows["frame"], tracklet.rows["keypoints"]) for tracklet in self._tracklets]
            earlier = self._reel.backward(max(self._start, entry.after + 1), entry.sighting.frame)
            # Most end within a second, and reading ahead would decode what lies before that for nothing.
            _follow(bare_runs(earlier), self._kit, entry, placed, self._report)

    def _survey(self, picture: Picture) -> None:
        """Look at all but the people who are known: how it moves, who else is there, and its straight edges."""
        self._surveyed, crowd = picture.time, self._crowd
        steps = self._background.steps(picture, crowd.present())
        self._found.motion[picture.index + 1 - len(steps) : picture.index + 1] = steps
        for sighting in self._search.newcomers(picture, crowd.present(), self._background):
            if (tracklet := crowd.admit(sighting, picture)) not in self._tracklets:
                self._tracklets.append(tracklet)
        if self._needs_lines(picture.time):
            self._seek_lines(picture)

    def _seek_lines(self, picture: Picture) -> None:
        self._lined = picture.time
        self._found.lines.append(self._kit.lookout.submit(straight_lines, picture, self._crowd.present()).result)

    def _needs_lines(self, time: float) -> bool:
        """A still camera shows little that is new: 1, 4, 16... seconds into the shot are enough."""
        if self._background.moved:
            return time - self._lined >= _LINES_SECONDS
        began = self._reel.clip.times[self._start]
        return time - began >= max(1, 4 * (self._lined - began))


class _Seldom:
    """Runs a job at most once a second. It grows with the clip, so it also keeps to a share of the time."""

    def __init__(self, job: Callable[[], object], wait: float, share: float) -> None:
        self._job, self._share, self._due = job, share, time.monotonic() + wait

    def __call__(self) -> None:
        if (now := time.monotonic()) >= self._due:
            self._job()
            self._due = now + max(1, (time.monotonic() - now) / self._share)


def follow_box(
    video: Video, detector: Detector, observations: Observations, frame: int, box: Sequence[float], progress: Progress
) -> Observations:
    """Add the person in a box (left, top, right, bottom) of that frame, followed both ways, under the next number."""
    clip = observations.clip
    placed = [(track.frames, track.keypoints) for track in observations.tracks.values()]
    sighting = in_box(detector, Picture(video.frame(frame), clip), box, _keypoints_at(placed, frame))
    if not sighting:
        raise MocapError(f"{clip.path}: found nobody new in that box; try a frame where more of them shows")
    start = max((cut for cut in observations.cuts if cut <= frame), default=0)
    stop = min((cut for cut in observations.cuts if cut > frame), default=len(clip.times))
    reel, entry = Reel(video, range(start, stop)), Entry(Tracklet(clip.times, packed([sighting])), sighting)

    def report() -> None:
        progress(_FOLLOWING, len(entry.tracklet), stop - start)

    with closing(reel.forward(frame + 1, stop)) as later, ThreadPoolExecutor(1, "lookout") as lookout:
        for pictures in (later, reel.backward(start, frame)):
            _follow(runs(zip(pictures, repeat(False))), Kit(detector, clip.times, lookout), entry, placed, report)
    number = max(observations.tracks, default=0) + 1
    return replace(observations, tracks=observations.tracks | {number: as_track(entry.tracklet.rows)})


def _follow(way: Iterable[Run], kit: Kit, entry: Entry, placed: _Placed, report: Callable[[], None]) -> None:
    """Extend one tracklet through these runs, until the person is lost for good."""
    crowd = Crowd(kit, bind(_keypoints_at, placed))
    crowd.followers.append(Follower(entry, kit.times[entry.sighting.frame]))
    for run in way:
        report()
        crowd.follow(run.pictures, run.strides)
        if not crowd.followers:
            return


def _keypoints_at(placed: _Placed, frame: int) -> list[np.ndarray]:
    rows = ((frames, keypoints, bisect_left(frames, frame)) for frames, keypoints in placed)
    return [keypoints[row] for frames, keypoints, row in rows if row < len(frames) and frames[row] == frame]


def _chosen_frames(clip: Clip, settings: Settings) -> range:
    if not (frames := clip.between(settings.start, settings.end)):
        raise MocapError(f"{clip.path}: no frames between that start and end; its last is at {clip.times[-1]:.2f} s")
    return frames
