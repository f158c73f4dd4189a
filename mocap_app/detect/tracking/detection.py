"""One look at one person in one frame, and the tests that say whether to believe it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import cv2
import numpy as np

from mocap_app.detect import crops
from mocap_app.detect.pictures import Picture, cut
from mocap_app.detect.protocol import Detector
from mocap_app.detect.tracking import appearance
from mocap_app.keypoints import KEYPOINT, MIRROR, pairs
from mocap_app.runtime import Array, tensor_device, to_device_of, to_host

BODY = np.array([KEYPOINT["nose"], *pairs("ear", "shoulder", "elbow", "wrist", "hip", "knee", "ankle")])
_TRUNK = np.array(pairs("shoulder", "hip"))[[0, 1, 3, 2]]
_LIMBS = np.array(
    [
        ends
        for upper, lower in (("shoulder", "elbow"), ("elbow", "wrist"), ("hip", "knee"), ("knee", "ankle"))
        for ends in zip(pairs(upper), pairs(lower), strict=True)
    ]
)
_POINTS = np.eye(len(KEYPOINT), dtype=np.float32)
_CHAIN = _POINTS[pairs("ear", "shoulder", "hip", "knee")] - _POINTS[pairs("shoulder", "hip", "knee", "ankle")]
_PARTS = _POINTS[[pairs("shoulder", "hip"), pairs("elbow", "wrist"), pairs("knee", "ankle")], :].sum(axis=1).T
_EITHER_SIDE = np.array([BODY, MIRROR[BODY]])
SURE = 0.8
"""The `strength` that starts a track. Furniture and foliage can have full presence, but not sharp joints."""
PLAUSIBLE = 0.6
"""The `strength` that keeps one going."""
_SMALLEST_CROP = 32


@dataclass(frozen=True, eq=False)
class Sighting:
    """The first five fields are a row of a `Track`."""

    frame: int
    keypoints: np.ndarray
    confidence: np.ndarray
    hints: np.ndarray
    crop: np.ndarray
    fit: np.ndarray
    """The crop that would have suited the body that was found."""
    look: np.ndarray
    """See `appearance`."""
    strength: float
    """The confidence of the clearest points, so that a body that is mostly out of view can still count."""


@dataclass(frozen=True, eq=False)
class Request:
    picture: Picture
    crop: np.ndarray
    hide: Sequence[np.ndarray] = ()
    """The keypoints of people to paint over, so that the detector turns to someone else."""


def sight(detector: Detector, requests: Sequence[Request], tries: int, slack: float = 1) -> list[Sighting | None]:
    """Look for a person in each crop, and look again, up to `tries` times in all, while the crop fits them badly."""
    results: list[Sighting | None] = [None] * len(requests)
    waiting = dict(enumerate(requests))
    for _ in range(tries):
        if not waiting:
            break
        asked, waiting = waiting, {}
        for (index, request), found in zip(asked.items(), _detect(detector, list(asked.values())), strict=True):
            if found:
                earlier = results[index]
                if not earlier or found.strength > earlier.strength - 0.1:
                    results[index] = found
                if misfit(found.crop, found.fit) > slack and (crops.snapped(found.fit) != found.crop).any():
                    waiting[index] = replace(request, crop=found.fit)
    return results


def _detect(detector: Detector, requests: list[Request]) -> list[Sighting | None]:
    requests = [Request(request.picture, crops.snapped(request.crop), request.hide) for request in requests]
    used = np.array([request.crop for request in requests], float)
    pixels, hidden = views(requests, detector)
    found = detector.detect(pixels)
    if hidden:  # What is found under the paint is a guess, however sure the detector is.
        found = replace(found, confidence=found.confidence.astype(np.float32))
        for item, mask in hidden.items():
            x, y = (found.keypoints[item] * detector.size).astype(int).clip(0, detector.size - 1).T
            found.confidence[item] /= 1 + mask[y, x]
    picture = requests[0].picture
    frames = np.array([request.picture.index for request in requests])
    rows = crops.place(found, used, frames, picture.width, picture.height)
    for item, request in enumerate(requests):
        if request.picture.maps is not None and not request.hide:
            request.picture.maps[rows.crops[item].tobytes()] = found.maps, item
    fits = crops.around(crops.to_picture(found.anchors, used))
    strengths = np.sort(rows.confidence[:, BODY])[:, -5:].mean(axis=1) * np.minimum(0.8 + 0.4 * found.presence, 1)
    looks = appearance.describe(pixels, found.keypoints, rows.confidence)
    return [
        Sighting(
            int(frames[i]),
            rows.keypoints[i],
            rows.confidence[i],
            rows.detector_3d[i],
            rows.crops[i],
            fits[i],
            looks[i],
            float(strengths[i]),
        )
        if found.presence[i] > 0.1 and _SMALLEST_CROP < fits[i, 2] < 10 * max(picture.width, picture.height)
        else None
        for i in range(len(requests))
    ]


def is_steady(detector: Detector, picture: Picture, sighting: Sighting, others: Sequence[np.ndarray]) -> bool:
    """Whether the same body is seen through crops tilted either way. An imagined one turns with the crop."""
    tilted = [Request(picture, sighting.fit * (1, 1, 1.1, 1) + (0, 0, 0, tilt), others) for tilt in (-0.45, 0.45)]
    return all(found and overlap(found, sighting.keypoints) > 0.75 for found in _detect(detector, tilted))


def views(requests: Sequence[Request], reader: Any) -> tuple[Array, dict[int, np.ndarray]]:
    """The pixels (B, size, size, 3) that a network is shown, and masks (size, size) for those with painted parts."""
    size, hidden = reader.size, {}
    pixels = cut([(request.picture, request.crop) for request in requests], size, tensor_device(reader))
    for item, request in enumerate(requests):
        if not request.hide:
            continue
        mask = np.zeros((size, size), np.uint8)
        for keypoints in request.hide:
            paint(mask, crops.from_picture(keypoints, request.crop) * size, 1, widen=1.2)
        if mask.any():
            _blend_in(image := to_host(pixels[item]), mask)
            pixels[item], hidden[item] = to_device_of(image, pixels), mask
    return pixels, hidden


def _blend_in(image: np.ndarray, mask: np.ndarray) -> None:
    """Spread the surroundings over the mask. A flat colour would leave a silhouette, which to a network is a person."""
    known = cv2.copyTo(cv2.cvtColor(image, cv2.COLOR_RGB2RGBA), 1 - mask)
    known = cv2.resize(known, (32, 32), interpolation=cv2.INTER_AREA)
    spread = cv2.GaussianBlur(known.astype(np.float32), (0, 0), 2) + known.mean(axis=(0, 1)) / 100 + 1e-3
    filling = (255 * spread[..., :3] / spread[..., 3:]).clip(0, 255).astype(np.uint8)
    cv2.copyTo(cv2.resize(filling, mask.shape), mask, image)


def paint(pixels: np.ndarray, keypoints: np.ndarray, colour: int, widen: float) -> None:
    """Fill in a rough silhouette."""
    width = max(1, min(round(0.13 * widen * body_size(keypoints)), 2000))
    points = keypoints.round().astype(np.int32)
    head = keypoints[pairs("ear")].mean(axis=0).round().astype(np.int32)
    cv2.fillConvexPoly(pixels, points[_TRUNK], colour)
    cv2.polylines(pixels, [points[_TRUNK], *points[_LIMBS]], True, colour, width)
    cv2.circle(pixels, head.tolist(), width, colour, cv2.FILLED)


def body_size(keypoints: np.ndarray) -> np.ndarray:
    """Roughly the distance from ear to ankle in pixels, for keypoints (..., K, 2), whatever the pose."""
    return _lengths(_CHAIN @ keypoints).sum(axis=-1) / 2 + 1


def _lengths(lines: np.ndarray) -> np.ndarray:
    return np.hypot(lines[..., 0], lines[..., 1])


def travel(start: Sighting, stop: Sighting) -> float:
    """How far the clear point that moved most has gone from one sighting to the other, in body sizes."""
    moves = _lengths(stop.keypoints - start.keypoints) * np.minimum(start.confidence, stop.confidence)
    return float(moves[BODY].max() / body_size(stop.keypoints))


def sides_swapped(start: np.ndarray, stop: np.ndarray) -> np.ndarray:
    """Whether the trunk, arms or legs of keypoints (..., K, 2) lie much nearer to the other's opposite side."""
    kept, swapped = (_lengths(start - other) @ _PARTS for other in (stop, stop[..., MIRROR, :]))
    return (swapped + 0.1 * body_size(stop)[..., None] < kept).any(axis=-1)


def misfit(used: np.ndarray, fit: np.ndarray) -> float:
    """How far a crop is from another, where 1 is about as far as a detector bears without losing accuracy."""
    x, y, _, turn = offset(used, fit).tolist()
    return max(math.hypot(x, y) / fit[2] / 0.08, abs(math.log(fit[2] / used[2])) / 0.2, abs(turn) / 0.35)


def offset(start: np.ndarray, stop: np.ndarray) -> np.ndarray:
    """What to add to one crop to get another, turning the short way round."""
    change = stop - start
    change[..., 3] = (change[..., 3] + np.pi) % (2 * np.pi) - np.pi
    return change


def along(start: Sighting, stop: Sighting, frame: int) -> np.ndarray:
    """The crop for a frame between two sightings."""
    return start.fit + (frame - start.frame) / (stop.frame - start.frame) * offset(start.fit, stop.fit)


def overlap(sighting: Sighting, keypoints: np.ndarray) -> float:
    """The share of a sighting's points that lie on the same points of another body, whichever side is which."""
    mine = sighting.keypoints[BODY]
    distances = _lengths(mine - keypoints[_EITHER_SIDE]).min(axis=0)
    reach = 0.1 * min(body_size(sighting.keypoints), body_size(keypoints))
    weights = sighting.confidence[BODY] ** 2 + 1e-6
    return float(np.exp(-0.5 * (distances / reach) ** 2) @ weights / weights.sum())


def is_duplicate(sighting: Sighting, others: Sequence[np.ndarray]) -> bool:
    return any(overlap(sighting, keypoints) > 0.5 for keypoints in others)
