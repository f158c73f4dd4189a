"""One person in one frame: running the detector on crops, and testing what it finds."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from mocap_app.detect import crops
from mocap_app.detect.pictures import Picture
from mocap_app.detect.protocol import Detector, thresholds_of
from mocap_app.detect.tracking import appearance
from mocap_app.detect.tracking.config import TRACKER
from mocap_app.detect.tracking.masking import CropRequest, cut_masked
from mocap_app.keypoints import pairs
from mocap_app.kinematics.pose_similarity import BODY, body_size, oks

_CLIMB_STEPS = 4
_NEIGHBOURS = np.vstack([np.zeros(4), np.eye(4), -np.eye(4)]) * (0.07, 0.07, 0.15, crops.ANGLE_STEP)
"""Changes to a crop, in sides and radians."""


@dataclass(frozen=True, eq=False)
class Detection:
    """The first five fields are a row of a `Track`."""

    frame: int
    keypoints: np.ndarray
    confidence: np.ndarray
    detector_3d: np.ndarray
    crop: np.ndarray
    fitted_crop: np.ndarray
    """The crop that fits the body that was found."""
    appearance: np.ndarray
    """See `appearance.describe`."""
    score: float
    """See `Thresholds`."""

    @property
    def low(self) -> bool:
        """Whether the body crouches, lies or is upside down."""
        ears, ankles = self.keypoints[pairs("ear"), 1], self.keypoints[pairs("ankle"), 1]
        return bool(ankles.max() - ears.mean() < TRACKER.upright_bodies * body_size(self.keypoints))

    def oks(self, keypoints: np.ndarray) -> float:
        return oks(self.keypoints, self.confidence, keypoints)

    def duplicates(self, others: Sequence[np.ndarray]) -> bool:
        return any(self.oks(keypoints) > TRACKER.duplicate_oks for keypoints in others)


def detect(
    detector: Detector, requests: Sequence[CropRequest], tries: int = 3, tolerance: float = 1
) -> list[Detection | None]:
    """The person in each crop. While a crop's `mismatch` is over `tolerance`, it is fitted to them and tried again."""
    results: list[Detection | None] = [None] * len(requests)
    waiting = dict(enumerate(requests))
    for _ in range(tries):
        if not waiting:
            break
        batch, waiting = waiting, {}
        for (index, request), found in zip(batch.items(), _detect_once(detector, [*batch.values()]), strict=True):
            if found:
                earlier, fitted = results[index], found.fitted_crop
                if not earlier or found.score > earlier.score - 0.1:
                    results[index] = found
                if crops.mismatch(found.crop, fitted) > tolerance and (crops.snapped(fitted) != found.crop).any():
                    waiting[index] = replace(request, crop=fitted)
    return results


def best_first(detections: Iterable[Detection | None]) -> list[Detection]:
    return sorted(filter(None, detections), key=lambda detection: -detection.score)


def clearest(detections: Iterable[Detection | None]) -> Detection:
    """By the whole body's confidence. The score alone would favour a clear trunk with the legs misplaced."""
    return max(filter(None, detections), key=lambda detection: detection.score + detection.confidence[BODY].mean())


def hill_climb(detector: Detector, picture: Picture, start: Detection, masked: Sequence[np.ndarray]) -> Detection:
    """The clearest detection in nearby crops. Someone who lies is seen well in few crops, and fitting may miss them."""
    best = start
    for _ in range(_CLIMB_STEPS):
        crop = best.fitted_crop
        requests = [CropRequest(picture, crop + step * (*[crop[2]] * 3, 1), masked) for step in _NEIGHBOURS]
        previous, best = best, clearest([best, *_detect_once(detector, requests)])
        if best is previous:
            break
    return best


def survives_rotation(detector: Detector, picture: Picture, detection: Detection, masked: Sequence[np.ndarray]) -> bool:
    """Whether the same pose is found in crops that are rotated either way. A false positive turns with the crop."""
    request = CropRequest(picture, detection.fitted_crop * (1, 1, 1.1, 1), masked)
    return min(rotated_oks(detector, request, detection, TRACKER.rotation_test_rad)) > TRACKER.rotation_test_oks


def rotated_oks(detector: Detector, request: CropRequest, detection: Detection, angle: float) -> list[float]:
    """The OKS with a detection of what is found when the crop is rotated by that angle, each way."""
    requests = [replace(request, crop=crops.rotated(request.crop, by)) for by in (-angle, angle)]
    return [found.oks(detection.keypoints) if found else 0 for found in _detect_once(detector, requests)]


def interpolated_crop(start: Detection, stop: Detection, frame: int) -> np.ndarray:
    share = (frame - start.frame) / (stop.frame - start.frame)
    return start.fitted_crop + share * crops.offset(start.fitted_crop, stop.fitted_crop)


def _detect_once(detector: Detector, requests: list[CropRequest]) -> list[Detection | None]:
    requests = [CropRequest(request.picture, crops.snapped(request.crop), request.masked) for request in requests]
    used = np.array([request.crop for request in requests], float)
    pixels, masks = cut_masked(requests, detector)
    found = detector.detect(pixels)
    if masks:  # A point under a mask is a guess, however confident the detector is.
        found = replace(found, confidence=found.confidence.astype(np.float32))
        for item, mask in masks.items():
            x, y = (found.keypoints[item] * detector.size).astype(int).clip(0, detector.size - 1).T
            found.confidence[item] /= 1 + mask[y, x]
    width, height = requests[0].picture.width, requests[0].picture.height
    frames = [request.picture.index for request in requests]
    rows = crops.place(found, used, np.array(frames), width, height)
    for item, request in enumerate(requests):
        if request.picture.maps is not None and not request.masked:
            request.picture.maps[rows.crops[item].tobytes()] = found.maps, item
    fitted = crops.around(crops.to_picture(found.anchors, used))
    scores = np.sort(rows.confidence[:, BODY])[:, -5:].mean(axis=1) * np.minimum(0.8 + 0.4 * found.presence, 1)
    colours = appearance.describe(pixels, found.keypoints, rows.confidence)
    valid = found.presence > thresholds_of(detector).min_presence
    valid &= (fitted[:, 2] > TRACKER.min_crop_px) & (fitted[:, 2] < 10 * max(width, height))
    columns = frames, rows.keypoints, rows.confidence, rows.detector_3d, rows.crops, fitted, colours, scores.tolist()
    return [Detection(*fields) if kept else None for kept, *fields in zip(valid, *columns, strict=True)]
