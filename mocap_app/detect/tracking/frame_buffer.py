"""Reads a video forward or backward."""

from collections import deque
from collections.abc import Container, Generator, Iterator
from contextlib import closing

import numpy as np

from mocap_app.detect import schedule
from mocap_app.detect.pictures import Picture
from mocap_app.video import Frame, Video

_HELD_PIXELS = 110e6
"""How much decoded video is kept to be read backward: enough for most backward passes in 1080p."""
_HELD_SECONDS = 2


class FrameBuffer:
    """Gives the eligible frames of a range and its two ends. It keeps the latest, as most backward passes are short."""

    def __init__(self, video: Video, frames: range, keep_maps: Container[int] = ()) -> None:
        self._video, self._keep_maps, self.range = video, keep_maps, frames
        self._clip = clip = video.clip
        self._frames = np.union1d(schedule.eligible(clip), [frames[0], frames[-1]])
        self._capacity = max(2, int(_HELD_PIXELS / (clip.width * clip.height)))
        behind = min(self._capacity, max(16, int(_HELD_SECONDS * clip.fps)))
        batch = np.diff(np.searchsorted(self._frames, np.flatnonzero(schedule.batch_ends(clip)))).max(initial=0)
        self._recent: deque[Frame] = deque(maxlen=behind + schedule.BATCHES_AHEAD * int(batch))

    def forward(self, start: int, stop: int) -> Generator[Picture, None, None]:
        with closing(self._read(self._between(start, stop))) as decoded:
            for frame in decoded:
                self._recent.append(frame)
                yield self._picture(frame)

    def backward(self, start: int, stop: int) -> Iterator[Picture]:
        """Those frames, last first. Video decodes forward only, so what is no longer held is read in blocks."""
        frames = self._between(start, stop)
        block = [frame for frame in self._recent if start <= frame.index < stop]
        if not block or block[-1].index != frames[-1]:
            block = []
        while len(frames):
            block = block or list(self._read(frames[-(self._capacity // 2) :]))
            frames = frames[: -len(block)]
            while block:
                yield self._picture(block.pop())

    def previous(self, frame: int) -> int:
        """The one that is read before it."""
        return int(self._between(0, frame)[-1])

    def _picture(self, frame: Frame) -> Picture:
        return Picture(frame, self._clip, frame.index in self._keep_maps)

    def _between(self, start: int, stop: int) -> np.ndarray:
        return self._frames[slice(*np.searchsorted(self._frames, [start, stop]))]

    def _read(self, frames: np.ndarray) -> Generator[Frame, None, None]:
        if len(frames):
            with closing(self._video.frames(int(frames[0]), int(frames[-1]) + 1)) as decoded:
                for wanted in frames:
                    yield next(frame for frame in decoded if frame.index == wanted)
