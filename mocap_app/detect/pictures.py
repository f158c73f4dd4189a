"""A decoded frame from which crops are cut, so that only those parts of it are converted to RGB."""

from collections.abc import Sequence
from functools import cached_property

import cv2
import numpy as np

from mocap_app.detect import crops, schedule
from mocap_app.observations import Clip
from mocap_app.runtime.protocol import Array, suppress_out_of_memory, to_device_of, to_host
from mocap_app.video import Frame
from mocap_app.video.planes import Planes

_GREY_SIDE = 320
_MIN_HIGHLIGHT, _MAX_GAIN = 128, 8


class Picture:
    def __init__(self, frame: Frame, clip: Clip, keep_maps: bool = False) -> None:
        self.frame = frame
        self.index = frame.index
        self.time = float(clip.times[frame.index])
        self.width, self.height = clip.width, clip.height
        self.planes = Planes(frame)
        self.maps: dict[bytes, tuple[Sequence[Array], int]] | None = {} if keep_maps else None
        """If they are to be kept: by crop, the feature maps of the batch that it was in, and its index there."""
        self.scheduled = schedule.scheduled(clip)[frame.index]
        self.ends_batch = schedule.batch_ends(clip)[frame.index]

    @cached_property
    def grey(self) -> np.ndarray:
        """A small copy, in which to measure the camera and see what moves."""
        return self.planes.grey(_GREY_SIDE)


def cut(
    views: Sequence[tuple[Picture, np.ndarray]], size: int, device: str | None = None, mirrored: bool = False
) -> Array:
    """Crops of pictures as (B, size, size, 3), black outside them. With a device of torch's, they are cut on it.

    A crop that is dark all over is brightened.
    """
    frames, matrices = [picture.planes for picture, _ in views], [crops.matrix(crop, size) for _, crop in views]
    if mirrored:
        matrices = [matrix @ [[-1, 0, size], [0, 1, 0], [0, 0, 1]] for matrix in matrices]
    if device:
        from mocap_app.video.device_planes import warp_all

        with suppress_out_of_memory():
            return _brightened(warp_all(frames, matrices, size, device))
    return _brightened(np.stack([planes.warp(matrix, size) for planes, matrix in zip(frames, matrices, strict=True)]))


def _brightened(pixels: Array) -> Array:
    """In place. Highlights set the gain, so that someone in a spotlight is not overexposed."""
    samples = to_host(pixels[:, 4::8, 4::8]).reshape(len(pixels), -1)
    rank = samples.shape[1] * 99 // 100
    for item, highlight in enumerate(np.partition(samples, rank)[:, rank].tolist()):
        if highlight < _MIN_HIGHLIGHT:
            gain = _MIN_HIGHLIGHT / max(highlight, _MIN_HIGHLIGHT / _MAX_GAIN)
            pixels[item] = to_device_of(cv2.convertScaleAbs(to_host(pixels[item]), alpha=gain), pixels)
    return pixels
