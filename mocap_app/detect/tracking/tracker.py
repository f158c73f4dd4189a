"""Tracks people from frame to frame, forward or backward: predicts crops, detects in them, and associates."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mocap_app.detect import crops
from mocap_app.detect.pictures import Picture
from mocap_app.detect.protocol import thresholds_of
from mocap_app.detect.tracking import falls
from mocap_app.detect.tracking.config import TRACKER
from mocap_app.detect.tracking.context import TrackingContext
from mocap_app.detect.tracking.detection import Detection, detect, interpolated_crop, survives_rotation
from mocap_app.detect.tracking.lookahead import Lookahead
from mocap_app.detect.tracking.masking import CropRequest
from mocap_app.detect.tracking.steps import Step
from mocap_app.detect.tracking.track_state import TrackState
from mocap_app.detect.tracking.tracklets import Tracklet, packed
from mocap_app.kinematics.pose_similarity import BODY, body_size, lengths, sides_swapped

_Query = tuple[TrackState, CropRequest]
_Candidate = tuple[TrackState, CropRequest, Detection | None]


class TrackStart(NamedTuple):
    """The first detection of a person, or their first after a gap. They are tracked backward from it."""

    tracklet: Tracklet
    detection: Detection
    previous_frame: int = -1
    """That of their last detection before the gap."""


class Tracker:
    """`others` gives the keypoints, in a frame, of people who were tracked in an earlier pass."""

    def __init__(self, context: TrackingContext, others: Callable[[int], list[np.ndarray]] = lambda frame: []) -> None:
        self._context, self._others, self._thresholds = context, others, thresholds_of(context.detector)
        self._lookahead = Lookahead(context)
        self._were_fast: set[TrackState] = set()
        self.states: list[TrackState] = []
        self.starts: list[TrackStart] = []
        """Those that have yet to be tracked backward."""

    def visible(self) -> list[np.ndarray]:
        """The keypoints of those who were detected in the last picture."""
        return [state.last.keypoints for state in self.states if not state.lost]

    def extend(self, tracklet: Tracklet, detection: Detection) -> TrackState:
        """Start to track a tracklet's person from one of its detections."""
        time = self._context.times[detection.frame]
        self.states.append(state := TrackState(tracklet, detection, time, self._thresholds.confident_score))
        return state

    def resume(self, tracklets: Sequence[Tracklet], picture: Picture) -> None:
        """Restore the states that there were after this picture, by replaying the last detections."""
        times = self._context.times
        for tracklet in tracklets:
            rows = tracklet.rows
            since = picture.time - TRACKER.fall_search_s[-1]
            if recent := [Detection(*row) for row in rows[times[rows["frame"]] >= since]]:
                state = self.extend(tracklet, recent[0])
                for detection in recent[1:]:
                    state.update(detection, times[detection.frame])
                state.sought_at = picture.time
        self._drop_lost(picture.time)

    def add(self, detection: Detection, picture: Picture) -> Tracklet:
        """Take a detection from the search. It continues a track that was lost close by, or else starts one."""
        time = picture.time
        for state in sorted(self.states, key=lambda state: state.cost(detection, time)):
            predicted = state.predict(time)
            near = np.hypot(*(predicted[:2] - detection.fitted_crop[:2])) < predicted[2] / 2
            if state.lost and near and state.distance(detection, time) < TRACKER.revive_distance:
                self._assign(state, detection, picture)
                return state.tracklet
        self._keep_features(picture, detection)
        tracklet = Tracklet(self._context.times, packed([detection]))
        self.starts.append(TrackStart(tracklet, detection))
        self.extend(tracklet, detection)
        return tracklet

    def advance(self, step: Step) -> None:
        """Track everyone through a step's pictures.

        Someone who is isolated, slow and detected with confidence at both ends is not detected in between.
        """
        *between, end = step.pictures
        if step.batches:
            self._lookahead.advance(self._isolated(step.batches[0][-1]), step.batches)
        isolated = self._isolated(end)
        early = self._lookahead.detections(isolated, end)
        late = self._detect(
            [(each, CropRequest(end, each.predict(end.time))) for each in isolated if each not in early]
        )
        at_end = early | {state: found for state, _, found in late}
        confident = {state: found for state, found in at_end.items() if found and self._is_confident(found)}
        fast = {state for state, found in confident.items() if between and _is_fast(state.last, found)}
        # A limb that was fast in the step before may have turned back within this one, at the peak of a kick.
        dense, self._were_fast = fast | self._were_fast, fast
        candidates = late + [
            (each, CropRequest(end, found.crop), found) for each, found in confident.items() if each in early
        ]
        done, queries = [state for state, _, _ in candidates], []
        for picture in step.pictures:
            for state in self.states:
                if picture is end and state in done:
                    continue
                if state not in confident:
                    if not state.lost or (picture is end and _retry_due(state, end.time)):
                        queries.append((state, CropRequest(picture, state.predict(picture.time))))
                elif state in dense:
                    crop = interpolated_crop(state.last, confident[state], picture.index)
                    queries.append((state, CropRequest(picture, crop)))
        candidates += self._detect(queries)
        candidates += self._retry_glitches(candidates)
        for picture in step.pictures:
            if own := [candidate for candidate in candidates if candidate[1].picture is picture]:
                self._update(picture, own, use_fallbacks=picture is end)
        self._drop_lost(end.time)

    def _drop_lost(self, time: float) -> None:
        def sought(state: TrackState) -> bool:
            gap = abs(time - state.detected_at)
            if not state.lost or gap <= TRACKER.max_lost_s:
                return True
            return gap < TRACKER.fall_search_s[-1] and falls.may_have_fallen(self._context, state)

        self.states = [state for state in self.states if sought(state)]

    def _isolated(self, picture: Picture) -> list[TrackState]:
        """Those whose last detection was confident, and who will be near nobody else in that picture."""
        confident = [state for state in self.states if not state.lost and self._is_confident(state.last)]
        places = [keypoints.mean(axis=0) for keypoints in self._others(picture.index)]
        if len(self.states) + len(places) == 1:
            return confident
        predicted = {state: state.predict(picture.time) for state in self.states}
        places += predicted.values()

        def apart(crop: np.ndarray) -> bool:
            least = TRACKER.near_sides * crop[2]
            return all(math.dist(crop[:2], other[:2]) > least for other in places if other is not crop)

        return [state for state in confident if apart(predicted[state])]

    def _is_confident(self, detection: Detection) -> bool:
        return detection.score >= self._thresholds.confident_score

    def _retry_glitches(self, candidates: list[_Candidate]) -> list[_Candidate]:
        """A glitch often depends on the exact crop, so try those at the next angle each way."""
        queries = [
            (state, replace(request, crop=crops.rotated(request.crop, angle)))
            for state, request, found in candidates
            if found and state.is_glitch(found, request.picture.time)
            for angle in (-crops.ANGLE_STEP, crops.ANGLE_STEP)
        ]
        return self._detect(queries, tries=1)

    def _detect(self, queries: list[_Query], tries: int = 3) -> list[_Candidate]:
        results = detect(self._context.detector, [request for _, request in queries], tries)
        return [(state, request, found) for (state, request), found in zip(queries, results, strict=True)]

    def _update(self, picture: Picture, candidates: list[_Candidate], use_fallbacks: bool) -> None:
        """Associate one picture's candidates, and try again for the tracks that got none."""
        time, taken = picture.time, self._others(picture.index)
        self._associate(picture, candidates, taken, strict=False)
        missed = list(dict.fromkeys(state for state, _, _ in candidates if state.detected_at != time))
        queries = []
        for state in missed:
            crop = state.predict(time)
            # The detector prefers whoever is in front, so mask them.
            reach = TRACKER.occluder_sides * crop[2]
            masked = [body for body in taken if (np.linalg.norm(body - crop[:2], axis=1) < reach).any()]
            retries = [crop] if masked else []
            if use_fallbacks and (abs(time - state.detected_at) < TRACKER.recently_lost_s or not state.lost):
                retries += state.fallback_crops(time)
            queries += [(state, CropRequest(picture, each, masked)) for each in retries]
        self._associate(picture, self._detect(queries, tries=2), taken, strict=True)
        for state in missed:
            due = state.detected_at != time and falls.search_due(state, time)
            if due and (found := falls.search(self._context, picture, state, taken)):
                self._assign(state, found, picture)
                state.restart()
                taken.append(found.keypoints)
            state.sought_at = time

    def _associate(self, picture: Picture, candidates: list[_Candidate], taken: list[np.ndarray], strict: bool) -> None:
        """Greedy matching, by rising cost. The keypoints of each detection that is assigned are added to `taken`."""
        time, pairs = picture.time, [(state, found) for state, _, found in candidates if found]
        low, high = self._thresholds.min_score, self._thresholds.confident_score
        if len(pairs) > 1:
            pairs.sort(key=lambda pair: pair[0].cost(pair[1], time))
        for state, found in pairs:
            if state.detected_at == time or state.rejects(found, time) or found.duplicates(taken):
                continue
            # Many tries give a false positive, so after a miss, the further from the prediction the higher the bar.
            doubt = state.pose_distance(found, time) if strict or state.lost else 0
            if found.score < low + doubt * (high - low):
                continue
            # Weak detections carry a track through blur, but after a while, or a gap, they may be of furniture.
            # Someone who has been followed to the floor gets a milder test.
            after_gap = state.lost and abs(time - state.detected_at) > TRACKER.recently_lost_s
            if after_gap or abs(time - state.confirmed_at) > TRACKER.max_lost_s:
                detector = self._context.detector
                if not survives_rotation(detector, picture, found, taken) and (
                    after_gap or not falls.is_fallen_person(detector, picture, state, found, taken)
                ):
                    continue
                state.confirmed_at = time
            self._assign(state, found, picture)
            taken.append(found.keypoints)

    def _assign(self, state: TrackState, detection: Detection, picture: Picture) -> None:
        if state.lost:
            self.starts.append(TrackStart(state.tracklet, detection, state.last.frame))
        state.tracklet.add(detection, None if state.lost else state.last)
        state.update(detection, picture.time)
        self._keep_features(picture, detection)

    def _keep_features(self, picture: Picture, detection: Detection) -> None:
        if self._context.feature_sink:
            self._context.feature_sink.keep(picture, detection.crop)


def _retry_due(state: TrackState, time: float) -> bool:
    if abs(state.sought_at - state.detected_at) > TRACKER.max_lost_s:
        return falls.search_due(state, time)
    return abs(time - state.sought_at) >= TRACKER.retry_interval_s


def _is_fast(start: Detection, stop: Detection) -> bool:
    """Whether a confident point has moved far, or left and right have changed places."""
    moves = lengths(stop.keypoints - start.keypoints) * np.minimum(start.confidence, stop.confidence)
    furthest = float(moves[BODY].max() / body_size(stop.keypoints))
    return furthest > TRACKER.fast_move_bodies or bool(sides_swapped(start.keypoints, stop.keypoints))
