"""Finds someone again after a fall or a flip, in which the body turns faster than the crop can follow."""

import math
from bisect import bisect
from collections.abc import Sequence

import numpy as np

from mocap_app.detect import crops
from mocap_app.detect.pictures import Picture
from mocap_app.detect.protocol import Detector, thresholds_of
from mocap_app.detect.tracking.config import TRACKER
from mocap_app.detect.tracking.context import TrackingContext
from mocap_app.detect.tracking.detection import Detection, best_first, clearest, detect, hill_climb, rotated_oks
from mocap_app.detect.tracking.masking import CropRequest
from mocap_app.detect.tracking.track_state import TrackState
from mocap_app.keypoints import pairs

_ANGLES = np.arange(-3, 5) * np.pi / 4
_MAX_CLIMBS = 2
_MIN_ANKLE_CONFIDENCE = 0.3
_HIP_SHIFT = 0.15
"""In sides. The feet stay about where they were, so the hips go the way that the head does."""


def may_have_fallen(context: TrackingContext, state: TrackState) -> bool:
    """Whether they count as a person, and were clearly seen low, feet included, shortly before they were lost."""
    rows, confident = state.tracklet.rows, thresholds_of(context.detector).confident_score
    if (rows["score"] >= confident).sum() * np.ptp(context.times[[0, -1]]) / len(
        context.times
    ) < TRACKER.min_confident_s:
        return False
    recent = abs(context.times[rows["frame"]] - state.detected_at) <= TRACKER.recently_low_s
    clear = rows[recent & (rows["score"] >= confident - TRACKER.proposal_score_margin)]
    return any(Detection(*row).low and row["confidence"][pairs("ankle")].max() > _MIN_ANKLE_CONFIDENCE for row in clear)


def search_due(state: TrackState, time: float) -> bool:
    """Whether one of the times to search has passed since they were last sought."""
    before, now = (bisect(TRACKER.fall_search_s, abs(each - state.detected_at)) for each in (state.sought_at, time))
    return now > before


def search(
    context: TrackingContext, picture: Picture, state: TrackState, taken: Sequence[np.ndarray]
) -> Detection | None:
    """The person of a lost track, if they may have fallen: from crops at every angle round where they were."""
    detector, (x, y), shift = context.detector, state.last.fitted_crop[:2], _HIP_SHIFT * state.side
    hidden = any(math.dist(body.mean(axis=0), (x, y)) < TRACKER.near_sides * state.side for body in taken)
    if hidden or not may_have_fallen(context, state):
        return None
    proposals = [
        np.array([x + shift * np.sin(angle), y - shift * np.cos(angle), state.side, angle]) for angle in _ANGLES
    ]
    results = best_first(detect(detector, [CropRequest(picture, crop, taken) for crop in proposals], tries=2))
    starts = [each for each in results if state.same_clothes(each) and not each.duplicates(taken)][:_MAX_CLIMBS]
    if not starts:
        return None
    found = clearest(hill_climb(detector, picture, start, taken) for start in starts)
    if found.score < thresholds_of(detector).confident_score - TRACKER.proposal_score_margin or found.duplicates(taken):
        return None
    return found if is_fallen_person(detector, picture, state, found, taken) else None


def is_fallen_person(
    detector: Detector, picture: Picture, state: TrackState, found: Detection, taken: Sequence[np.ndarray]
) -> bool:
    """A milder rotation test, for a low pose in the clothes of the track's person."""
    if not found.low or not state.same_clothes(found):
        return False
    request = CropRequest(picture, found.crop, taken)
    return bool(np.mean(rotated_oks(detector, request, found, crops.ANGLE_STEP)) > TRACKER.fallen_rotation_oks)
