"""Frames as the tracker reads them: in either direction, and converted no larger than a crop needs."""

from collections.abc import Iterator
from functools import cached_property

import cv2
import numpy as np

from mocap_app.detect import crops
from mocap_app.video import Frame, Video

_GREY_SIDE = 320
_HELD_PIXELS = 100e6
"""How much decoded video may wait in memory while it is read backward."""


class Picture:
    def __init__(self, frame: Frame, video: Video) -> None:
        clip = video.clip
        self.index: int = frame.index
        self.time = float(clip.times[frame.index])
        self.width, self.height = clip.width, clip.height
        self._frame = frame
        self._sizes: dict[int, np.ndarray] = {}

    def rgb(self, max_side: int) -> np.ndarray:
        if max_side not in self._sizes:
            self._sizes[max_side] = self._frame.rgb(max_side)
        return self._sizes[max_side]

    @cached_property
    def grey(self) -> np.ndarray:
        """A small copy, in which to measure the camera and see what moves."""
        return cv2.cvtColor(self.rgb(_GREY_SIDE), cv2.COLOR_RGB2GRAY)

    def cut(self, crop: np.ndarray, size: int) -> np.ndarray:
        """The crop as (size, size, 3), from the smallest halving of the picture that still has its detail."""
        halvings = int(np.log2(max(crop[2] / size, 1)))
        pixels = self.rgb(max(max(self.width, self.height) >> halvings, 16))
        x, y = pixels.shape[1] / self.width, pixels.shape[0] / self.height
        return crops.cut(pixels, crop * (x, y, max(x, y), 1), size)


def forward(video: Video, frames: range) -> Iterator[Picture]:
    return (Picture(frame, video) for frame in video.frames(frames.start, frames.stop) if frame.index in frames)


def backward(video: Video, frames: range) -> Iterator[Picture]:
    """Video decodes forward only, so this reads blocks. They start short, since most readers stop soon."""
    longest = max(1, int(_HELD_PIXELS / (video.clip.width * video.clip.height)))
    length = 16
    while frames:
        length = min(2 * length, longest)
        block = list(forward(video, frames[-length:]))
        frames = frames[:-length]
        while block:
            yield block.pop()
