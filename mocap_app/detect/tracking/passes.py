"""The forward pass over one shot, which also searches and measures the background, and passes for single people."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from functools import partial

import numpy as np

from mocap_app.detect.pictures import Picture
from mocap_app.detect.protocol import PersonFinder
from mocap_app.detect.tracking.background import Background
from mocap_app.detect.tracking.checkpoints import PartialResult
from mocap_app.detect.tracking.config import TRACKER
from mocap_app.detect.tracking.context import TrackingContext
from mocap_app.detect.tracking.frame_buffer import FrameBuffer
from mocap_app.detect.tracking.lines import straight_lines
from mocap_app.detect.tracking.search import Search
from mocap_app.detect.tracking.steps import Step, steps
from mocap_app.detect.tracking.tracker import Tracker, TrackStart

_Tracked = Sequence[tuple[np.ndarray, np.ndarray]]
"""The frames and keypoints of people who are already tracked."""


class ForwardPass:
    """Adds to `result` as it goes. `first` starts a shot, or is the picture at which `result` stopped."""

    def __init__(
        self, context: TrackingContext, finder: PersonFinder, buffer: FrameBuffer, result: PartialResult, first: Picture
    ) -> None:
        self._context, self._buffer, self._result = context, buffer, result
        resumed = first.index == result.last_frame
        self._start = max(result.shots) if resumed else first.index
        self._tracklets = result.shots.setdefault(self._start, [])
        self._tracker = tracker = Tracker(context)
        self._search = Search(context.detector, finder, first.width, first.height)
        self._lines_at = self._measured_at = first.time
        if resumed:
            tracker.resume(self._tracklets, first)
        else:
            found = self._search.everyone(first, thorough=len(buffer.range) == 1)
            self._tracklets += [tracker.add(detection, first) for detection in found]
            tracker.starts.clear()  # There are no earlier frames to track them through.
            self._detect_lines(first)
        self._background = Background(first, tracker.visible())

    def advance(self, step: Step, report: Callable[[], None]) -> None:
        """Track one step forward, and then track backward whoever was found in it."""
        tracker, picture = self._tracker, step.pictures[-1]
        tracker.advance(step)
        if (
            self._background.camera_moving
            or step.ends_shot
            or picture.time - self._measured_at >= TRACKER.background_interval_s
        ):
            self._measure_and_search(picture)
        if step.ends_shot and not self._tracklets:
            self._tracklets += [tracker.add(detection, picture) for detection in self._search.someone_lying(picture)]
        while tracker.starts:
            start = tracker.starts.pop(0)
            tracked = [(tracklet.rows["frame"], tracklet.rows["keypoints"]) for tracklet in self._tracklets]
            earlier = self._buffer.backward(max(self._start, start.previous_frame + 1), start.detection.frame)
            # Most backward passes end within a second, so a lookahead would decode frames for nothing.
            track_one(self._context, start, steps(earlier), tracked, report)

    def _measure_and_search(self, picture: Picture) -> None:
        self._measured_at, tracker = picture.time, self._tracker
        homographies = self._background.update(picture, tracker.visible())
        self._result.background[picture.index + 1 - len(homographies) : picture.index + 1] = homographies
        for detection in self._search.newcomers(picture, tracker.visible(), self._background):
            if (tracklet := tracker.add(detection, picture)) not in self._tracklets:
                self._tracklets.append(tracklet)
        if self._lines_due(picture.time):
            self._detect_lines(picture)

    def _detect_lines(self, picture: Picture) -> None:
        self._lines_at = picture.time
        self._result.lines.append(
            self._context.executor.submit(straight_lines, picture, self._tracker.visible()).result
        )

    def _lines_due(self, time: float) -> bool:
        """A still camera shows little that is new: 1, 4, 16... seconds into the shot are enough."""
        if self._background.camera_moving:
            return time - self._lines_at >= TRACKER.lines_interval_s
        began = self._context.times[self._start]
        return time - began >= max(1, 4 * (self._lines_at - began))


def track_one(
    context: TrackingContext, start: TrackStart, along: Iterable[Step], others: _Tracked, report: Callable[[], None]
) -> None:
    """Extend one tracklet along these steps, until its person has been lost for too long."""
    tracker = Tracker(context, partial(keypoints_at, others))
    tracker.extend(start.tracklet, start.detection)
    for step in along:
        report()
        tracker.advance(step)
        if not tracker.states:
            return


def keypoints_at(tracked: _Tracked, frame: int) -> list[np.ndarray]:
    rows = ((frames, keypoints, bisect_left(frames, frame)) for frames, keypoints in tracked)
    return [keypoints[row] for frames, keypoints, row in rows if row < len(frames) and frames[row] == frame]
