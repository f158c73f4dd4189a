"""Masks people who are already tracked, so that a network or a background measurement ignores them."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from mocap_app.detect import crops
from mocap_app.detect.pictures import Picture, cut
from mocap_app.detect.protocol import Detector, PersonFinder
from mocap_app.keypoints import pairs
from mocap_app.kinematics.pose_similarity import body_size
from mocap_app.runtime.protocol import Array, tensor_device, to_device_of, to_host

_TRUNK = np.array(pairs("shoulder", "hip"))[[0, 1, 3, 2]]
_LIMBS = np.column_stack([pairs("shoulder", "elbow", "hip", "knee"), pairs("elbow", "wrist", "knee", "ankle")])


@dataclass(frozen=True, eq=False)
class CropRequest:
    picture: Picture
    crop: np.ndarray
    masked: Sequence[np.ndarray] = ()
    """The keypoints of people to inpaint, so that the network finds someone else."""


def cut_masked(
    requests: Sequence[CropRequest], network: Detector | PersonFinder
) -> tuple[Array, dict[int, np.ndarray]]:
    """The network's input (B, size, size, 3), and by item the masks (size, size) of what was inpainted."""
    size, masks = network.size, {}
    pixels = cut([(request.picture, request.crop) for request in requests], size, tensor_device(network))
    for item, request in enumerate(requests):
        if not request.masked:
            continue
        mask = np.zeros((size, size), np.uint8)
        for keypoints in request.masked:
            _draw_silhouette(mask, crops.from_picture(keypoints, request.crop) * size, 1, widen=1.2)
        if mask.any():
            _inpaint(image := to_host(pixels[item]), mask)
            pixels[item], masks[item] = to_device_of(image, pixels), mask
    return pixels, masks


def background_mask(image: np.ndarray, people: Sequence[np.ndarray], scale: np.ndarray) -> np.ndarray:
    """255, but 0 on and near these people. `scale` takes their keypoints to the pixels of the grey image."""
    mask = np.full_like(image, 255)
    for keypoints in people:
        _draw_silhouette(mask, keypoints * scale, 0, widen=2.5)
    return mask


def _inpaint(image: np.ndarray, mask: np.ndarray) -> None:
    """By normalised convolution. A flat colour would leave a silhouette, which a network takes for a person."""
    known = cv2.copyTo(cv2.cvtColor(image, cv2.COLOR_RGB2RGBA), 1 - mask)
    known = cv2.resize(known, (32, 32), interpolation=cv2.INTER_AREA)
    spread = cv2.GaussianBlur(known.astype(np.float32), (0, 0), 2) + known.mean(axis=(0, 1)) / 100 + 1e-3
    filling = (255 * spread[..., :3] / spread[..., 3:]).clip(0, 255).astype(np.uint8)
    cv2.copyTo(cv2.resize(filling, mask.shape), mask, image)


def _draw_silhouette(pixels: np.ndarray, keypoints: np.ndarray, colour: int, widen: float) -> None:
    width = max(1, min(round(0.13 * widen * body_size(keypoints)), 2000))
    points = keypoints.round().astype(np.int32)
    head = keypoints[pairs("ear")].mean(axis=0).round().astype(np.int32)
    cv2.fillConvexPoly(pixels, points[_TRUNK], colour)
    cv2.polylines(pixels, [points[_TRUNK], *points[_LIMBS]], True, colour, width)
    cv2.circle(pixels, head.tolist(), width, colour, cv2.FILLED)
