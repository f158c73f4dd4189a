"""Detects isolated people ahead of the tracker, so that the detector gets batches and does not wait for association.

Without it, each crop would depend on the detection before. It detects a person in a batch's last frame first, and
interpolates the crops of the frames before that, which also fit better than predicted ones.
"""

from collections.abc import Sequence
from concurrent.futures import Future, wait

import numpy as np

from mocap_app.detect import crops
from mocap_app.detect.pictures import Picture
from mocap_app.detect.protocol import thresholds_of
from mocap_app.detect.tracking.config import TRACKER
from mocap_app.detect.tracking.context import TrackingContext
from mocap_app.detect.tracking.detection import Detection, detect, interpolated_crop
from mocap_app.detect.tracking.masking import CropRequest
from mocap_app.detect.tracking.steps import Batch
from mocap_app.detect.tracking.track_state import TrackState

_MOMENTUM = np.array([0.7, 0.7, 0, 0.3])
"""How much of a crop's change over one batch is expected again in the next."""

_Ends = dict[TrackState, tuple[Detection, Detection]]
"""Each person's detections just before a batch and in its last frame."""
_Results = dict[tuple[TrackState, int], Detection | None]
"""By person and frame."""


class Lookahead:
    def __init__(self, context: TrackingContext) -> None:
        self._context = context
        self._job: Future[tuple[_Ends, _Results]] | None = None
        self._results: _Results = {}
        self._diverged: set[TrackState] = set()
        """Those for whom it disagrees with the tracker's prediction. Its results for them are dropped."""

    def advance(self, states: Sequence[TrackState], batches: Sequence[Batch]) -> None:
        """Have these people's detections ready for the first of up to three batches, and start on the second."""
        ends, results = self._job.result() if self._job else ({}, {})
        kept = {key: each for key, each in self._results.items() if key[1] == batches[0][-1].index} | results
        self._results = {key: each for key, each in kept.items() if key[0] not in self._diverged}
        ends = {each: ends[each] for each in states if each in ends and each not in self._diverged}
        first = batches[0][0].index
        if new := [each for each in states if each not in ends and (each, first) not in self._results]:
            ends |= self._start(new, batches)
        self._job, self._diverged = None, set()
        if ends and batches[1:]:
            self._job = self._context.executor.submit(self._detect_batch, ends, batches[1:])
            if not getattr(self._context.detector, "concurrent", False):
                wait([self._job])

    def detections(self, states: Sequence[TrackState], picture: Picture) -> dict[TrackState, Detection | None]:
        """The results for those of these people whom it sought in that picture."""
        results = {each: self._results[key] for each in states if (key := (each, picture.index)) in self._results}
        for state, found in results.items():
            if found and crops.mismatch(state.predict(picture.time), found.fitted_crop) > TRACKER.lookahead_mismatch:
                self._diverged.add(state)
        return {state: found for state, found in results.items() if state not in self._diverged}

    def _start(self, states: list[TrackState], batches: Sequence[Batch]) -> _Ends:
        end = batches[0][-1]
        at_end = self._detect({(each, end.index): CropRequest(end, each.predict(end.time)) for each in states})
        ends, results = self._detect_batch(self._ends({each: each.last for each in states}, at_end, end), batches)
        self._results |= at_end | results
        return ends

    def _detect_batch(self, ends: _Ends, batches: Sequence[Batch]) -> tuple[_Ends, _Results]:
        """In one call: the first batch's frames but its last, and the last frame of the second."""
        end, requests = batches[1][-1] if batches[1:] else None, {}
        for state, (start, stop) in ends.items():
            for picture in batches[0][:-1]:
                requests[state, picture.index] = CropRequest(picture, interpolated_crop(start, stop, picture.index))
            if end:
                before, now = self._context.times[[start.frame, stop.frame]]
                change = crops.offset(start.fitted_crop, stop.fitted_crop) * min((end.time - now) / (now - before), 2)
                requests[state, end.index] = CropRequest(end, stop.fitted_crop + _MOMENTUM * change)
        results = self._detect(requests)
        return self._ends({state: stop for state, (_, stop) in ends.items()}, results, end) if end else {}, results

    def _detect(self, requests: dict[tuple[TrackState, int], CropRequest]) -> _Results:
        return dict(zip(requests, detect(self._context.detector, [*requests.values()]), strict=True))

    def _ends(self, starts: dict[TrackState, Detection], results: _Results, end: Picture) -> _Ends:
        """Of those whose detection at the end is confident."""
        least = thresholds_of(self._context.detector).confident_score
        stops = {each: results[each, end.index] for each in starts}
        return {each: (starts[each], stop) for each, stop in stops.items() if stop and stop.score >= least}
