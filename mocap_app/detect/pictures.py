"""Frames as the tracker reads them: in either direction, and converted only where it looks."""

from collections import deque
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from functools import cached_property

import numpy as np

from mocap_app.detect import crops, pace
from mocap_app.observations import Clip
from mocap_app.runtime import Array
from mocap_app.video import Frame, Video
from mocap_app.video.planes import Planes

_GREY_SIDE = 320
_HELD_PIXELS = 64e6
"""How much decoded video may wait in memory to be read backward."""
_HELD_SECONDS = 2


class Picture:
    def __init__(self, frame: Frame, clip: Clip) -> None:
        self.frame = frame
        self.index = frame.index
        self.time = float(clip.times[frame.index])
        self.width, self.height = clip.width, clip.height
        self.planes = Planes(frame)
        self.maps: dict[bytes, tuple[Sequence[Array], int]] = {}
        """By crop, the maps of the batch that it was in and its place there, in case it is kept for APP."""
        self.regular, self.key = pace.regular(clip)[frame.index], pace.keys(clip)[frame.index]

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
        from mocap_app.runtime.direct import is_out_of_memory
        from mocap_app.video.device_planes import warp_all

        try:
            return warp_all(frames, matrices, size, device)
        except RuntimeError as error:
            if not is_out_of_memory(error):  # If it is, the network is given arrays, and takes as many as fit.
                raise
    return np.stack([planes.warp(matrix, size) for planes, matrix in zip(frames, matrices, strict=True)])


class Reel:
    """The readable frames of a stretch of video, and its two ends.

    It keeps those just read, since most reading backward goes no further.
    """

    def __init__(self, video: Video, stretch: range) -> None:
        self._video = video
        self.clip = clip = video.clip
        self._frames = np.union1d(pace.readable(clip), [stretch[0], stretch[-1]])
        self._most = max(2, int(_HELD_PIXELS / (clip.width * clip.height)))
        self._recent: deque[Frame] = deque(maxlen=min(self._most, max(16, int(_HELD_SECONDS * clip.fps))))

    def forward(self, start: int, stop: int) -> Generator[Picture, None, None]:
        with closing(self._read(self._between(start, stop))) as decoded:
            for frame in decoded:
                self._recent.append(frame)
                yield Picture(frame, self.clip)

    def backward(self, start: int, stop: int) -> Iterator[Picture]:
        """Those frames, last first. Video decodes forward only, so what is no longer held is read in blocks."""
        frames = self._between(start, stop)
        block = [frame for frame in self._recent if start <= frame.index < stop]
        if not block or block[-1].index != frames[-1]:
            block = []
        while len(frames):
            block = block or list(self._read(frames[-self._most :]))
            frames = frames[: -len(block)]
            while block:
                yield Picture(block.pop(), self.clip)

    def before(self, frame: int) -> int:
        """The one that is read before it."""
        return int(self._between(0, frame)[-1])

    def _between(self, start: int, stop: int) -> np.ndarray:
        return self._frames[slice(*np.searchsorted(self._frames, [start, stop]))]

    def _read(self, frames: np.ndarray) -> Generator[Frame, None, None]:
        if len(frames):
            with closing(self._video.frames(int(frames[0]), int(frames[-1]) + 1)) as decoded:
                for wanted in frames:
                    yield next(frame for frame in decoded if frame.index == wanted)
