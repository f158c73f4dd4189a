"""Frames as the tracker reads them: in either direction, and converted no larger than a crop needs."""

from collections import deque
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from functools import cached_property

import cv2
import numpy as np

from mocap_app.detect import crops
from mocap_app.observations import Clip
from mocap_app.video import Frame, Video

_GREY_SIDE = 320
_HELD_PIXELS = 64e6
"""How much decoded video may wait in memory to be read backward."""
_HELD_SECONDS = 2
_AHEAD = 4


class Picture:
    def __init__(self, frame: Frame, clip: Clip) -> None:
        self.frame = frame
        self.index = frame.index
        self.time = float(clip.times[frame.index])
        self.width, self.height = clip.width, clip.height
        self.sides_used: frozenset[int] = frozenset()
        self._sizes: dict[int, np.ndarray] = {}

    @cached_property
    def grey(self) -> np.ndarray:
        """A small copy, in which to measure the camera and see what moves."""
        return cv2.cvtColor(self._rgb(_GREY_SIDE), cv2.COLOR_RGB2GRAY)

    def cut(self, crop: np.ndarray, size: int) -> np.ndarray:
        """The crop as (size, size, 3), from the halving of the picture nearest its scale, so that it cannot alias."""
        halvings = int(np.log2(max(1.2 * crop[2] / size, 1)))
        side = max(max(self.width, self.height) >> halvings, 16)
        self.sides_used |= {side}
        pixels = self._rgb(side)
        x, y = pixels.shape[1] / self.width, pixels.shape[0] / self.height
        return crops.cut(pixels, crop * (x, y, max(x, y), 1), size)

    def prepare(self, sides: Iterable[int]) -> "Picture":
        for side in (_GREY_SIDE, *sides):
            self._rgb(side)
        return self

    def _rgb(self, max_side: int) -> np.ndarray:
        if max_side not in self._sizes:
            self._sizes[max_side] = self._convert(max_side)
        return self._sizes[max_side]

    def _convert(self, max_side: int) -> np.ndarray:
        full = larger = max(self.width, self.height)
        if max_side >= full or not self.frame.converts_quickly:
            return self.frame.rgb(max_side)
        while larger >> 1 > max_side:
            larger >>= 1
        size = max(1, round(self.width * max_side / full)), max(1, round(self.height * max_side / full))
        # By a half or less, so bilinear reads every pixel.
        return cv2.resize(self._rgb(larger), size, interpolation=cv2.INTER_LINEAR)


class Reel:
    """A video that keeps the frames just read, since most reading backward goes no further than those."""

    def __init__(self, video: Video) -> None:
        self._video = video
        self.clip = clip = video.clip
        self._most = max(2, int(_HELD_PIXELS / (clip.width * clip.height)))
        self._recent: deque[Frame] = deque(maxlen=min(self._most, max(16, int(_HELD_SECONDS * clip.fps))))
        self._sides: frozenset[int] = frozenset()

    def expect(self, picture: Picture) -> None:
        """Have the coming pictures converted, on another thread, to the sizes that this one was needed in."""
        self._sides = picture.sides_used

    def forward(self, frames: range) -> Generator[Picture, None, None]:
        pending: deque[Future[Picture]] = deque()
        with ThreadPoolExecutor(1, "converter") as pool, closing(self._read(frames)) as decoded:
            for frame in decoded:
                self._recent.append(frame)
                pending.append(pool.submit(Picture(frame, self.clip).prepare, self._sides))
                if len(pending) > min(_AHEAD, self._most // 8):
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()

    def backward(self, frames: range) -> Iterator[Picture]:
        """Those frames, last first. Video decodes forward only, so what is no longer held is read in blocks."""
        block = [frame for frame in self._recent if frame.index in frames]
        if not block or block[-1].index != frames[-1]:
            block = []
        while frames:
            block = block or list(self._read(frames[-self._most :]))
            frames = frames[: -len(block)]
            while block:
                yield Picture(block.pop(), self.clip)

    def _read(self, frames: range) -> Generator[Frame, None, None]:
        with closing(self._video.frames(frames.start, frames.stop)) as decoded:
            yield from (frame for frame in decoded if frame.index in frames)
