"""Frames as the tracker reads them: in either direction, and converted only where it looks."""

from collections import deque
from collections.abc import Container, Generator, Iterator, Sequence
from contextlib import closing
from functools import cached_property

import numpy as np

from mocap_app.detect import crops, schedule
from mocap_app.observations import Clip
from mocap_app.runtime import Array, suppress_out_of_memory
from mocap_app.video import Frame, Video
from mocap_app.video.planes import Planes

_GREY_SIDE = 320
_HELD_PIXELS = 110e6
"""How much decoded video may wait in memory to be read backward: enough for most tracing back in 1080p."""
_HELD_SECONDS = 2


class Picture:
    def __init__(self, frame: Frame, clip: Clip, for_app: bool = False) -> None:
        self.frame = frame
        self.index = frame.index
        self.time = float(clip.times[frame.index])
        self.width, self.height = clip.width, clip.height
        self.planes = Planes(frame)
        self.maps: dict[bytes, tuple[Sequence[Array], int]] | None = {} if for_app else None
        """If APP will read it: by crop, the maps of the batch that it was in, and its place there."""
        self.regular, self.key = schedule.scheduled(clip)[frame.index], schedule.batch_ends(clip)[frame.index]

    @cached_property
    def grey(self) -> np.ndarray:
        """A small copy, in which to measure the camera and see what moves."""
        return self.planes.grey(_GREY_SIDE)


def cut(
    views: Sequence[tuple[Picture, np.ndarray]], size: int, device: str | None = None, mirrored: bool = False
) -> Array:
    """Crops of pictures as (B, size, size, 3), black outside them. With a device of torch's, they are cut on it."""
    frames, matrices = [picture.planes for picture, _ in views], [crops.matrix(crop, size) for _, crop in views]
    if mirrored:
        matrices = [matrix @ [[-1, 0, size], [0, 1, 0], [0, 0, 1]] for matrix in matrices]
    if device:
        from mocap_app.video.device_planes import warp_all

        with suppress_out_of_memory():
            return warp_all(frames, matrices, size, device)
    return np.stack([planes.warp(matrix, size) for planes, matrix in zip(frames, matrices, strict=True)])


class Reel:
    """The readable frames of a stretch of video, and its two ends.

    It keeps those just read, since most reading backward goes no further.
    """

    def __init__(self, video: Video, stretch: range, for_app: Container[int] = ()) -> None:
        self._video, self._for_app = video, for_app
        self.clip = clip = video.clip
        self._frames = np.union1d(schedule.eligible(clip), [stretch[0], stretch[-1]])
        self._most = max(2, int(_HELD_PIXELS / (clip.width * clip.height)))
        behind = min(self._most, max(16, int(_HELD_SECONDS * clip.fps)))
        stride = np.diff(np.searchsorted(self._frames, np.flatnonzero(schedule.batch_ends(clip)))).max(initial=0)
        self._recent: deque[Frame] = deque(maxlen=behind + schedule.STRIDES_AHEAD * int(stride))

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
            block = block or list(self._read(frames[-(self._most // 2) :]))
            frames = frames[: -len(block)]
            while block:
                yield self._picture(block.pop())

    def before(self, frame: int) -> int:
        """The one that is read before it."""
        return int(self._between(0, frame)[-1])

    def _picture(self, frame: Frame) -> Picture:
        return Picture(frame, self.clip, frame.index in self._for_app)

    def _between(self, start: int, stop: int) -> np.ndarray:
        return self._frames[slice(*np.searchsorted(self._frames, [start, stop]))]

    def _read(self, frames: np.ndarray) -> Generator[Frame, None, None]:
        if len(frames):
            with closing(self._video.frames(int(frames[0]), int(frames[-1]) + 1)) as decoded:
                for wanted in frames:
                    yield next(frame for frame in decoded if frame.index == wanted)
