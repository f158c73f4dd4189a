"""Footage of any kind as frames that can be played through or jumped to."""

import os
import threading
from collections import deque
from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, closing
from dataclasses import replace
from itertools import islice
from pathlib import Path
from weakref import WeakSet

from mocap_app.errors import MocapError
from mocap_app.observations import Clip
from mocap_app.progress import Progress, silent
from mocap_app.video import stills
from mocap_app.video.frame import Frame
from mocap_app.video.movie import Movie, MovieReader

_PIXELS_AHEAD = 16 * 1280 * 720
_PIXELS_BEHIND = 32 * 1920 * 1080
_MAX_BEHIND = 120
_PIXEL_RATE = 70e6
"""The pixels a second of footage whose decoding costs about as much as all else in a capture."""

Reader = MovieReader | stills.Stills


class Video(AbstractContextManager["Video"]):
    """A video file, a folder of numbered images or a photo. Frame N is the same picture however it is reached."""

    def __init__(self, path: str | os.PathLike[str], progress: Progress = silent) -> None:
        self._source = _open(Path(path), progress)
        self._length = len(self._source.clip.times)
        self._damaged: set[int] = set()
        self._iterators: WeakSet[Generator[Frame, None, None]] = WeakSet()
        pixels = self.clip.width * self.clip.height
        self._ahead = min(max(_PIXELS_AHEAD // pixels, 2), 16)
        self._share = 1 / (1 + _PIXEL_RATE / (pixels * self.clip.fps))
        """Of the cores, for frames that are read in order. A decoder's threads waste time once they have to compete."""

        # What random access keeps between calls.
        self._lock = threading.Lock()
        self._reader: Reader | None = None
        self._cursor: Iterator[Frame] = iter(())
        self._recent: deque[Frame] = deque(maxlen=min(max(_PIXELS_BEHIND // pixels, 2), _MAX_BEHIND))

    @property
    def clip(self) -> Clip:
        """Damage inside the pictures shows only when they are decoded, so the notes can grow as frames are read."""
        clip = self._source.clip
        if not (damaged := self.damaged):
            return clip
        first = clip.times[min(damaged)]
        note = f"The file is damaged in {len(damaged)} of its frames, from {first:.1f} seconds on."
        return replace(clip, notes=(*clip.notes, note))

    @property
    def longest_seek(self) -> int:
        """The most frames that lie between a frame and the one from which it is decoded."""
        return self._source.longest_seek

    def frames(self, start: int = 0, stop: int | None = None) -> Generator[Frame, None, None]:
        """The frames of a range in order, decoded ahead on a thread. Any number of these can run at once."""
        iterator = self._decode_ahead(max(start, 0), self._length if stop is None else min(stop, self._length))
        self._iterators.add(iterator)
        return iterator

    def _decode_ahead(self, start: int, stop: int) -> Generator[Frame, None, None]:
        if start >= stop:
            return
        with ExitStack() as stack:
            frames = self._read(stack.enter_context(closing(self._source.reader(self._share))), start)
            pool = ThreadPoolExecutor(1, "decoder")
            stack.callback(pool.shutdown, cancel_futures=True)
            # A few at a time, as each wait for the other thread costs as much as a small frame does.
            most = max(1, self._ahead // 4)
            counts = (min(most, stop - first) for first in range(start, stop, most))
            asked = (pool.submit(lambda n: [*islice(frames, n)], count) for count in counts)
            pending = deque(islice(asked, self._ahead // most))
            while pending:
                decoded = pending.popleft().result()
                pending.extend(islice(asked, 1))
                yield from decoded

    def frame(self, index: int) -> Frame:
        """Any frame. The next one and those just before are the quickest."""
        if not 0 <= index < self._length:
            raise IndexError(f"frame {index} of {self._length}")
        with self._lock:
            self._reader = self._reader or self._source.reader(1)
            recent = self._recent
            first = self._reader.decode_start(index)
            if not recent or index < recent[0].index or first > recent[-1].index + 1:
                # Someone who steps back will step back again, and the frames on the way are decoded anyway.
                stepping_back = bool(recent) and 0 < recent[0].index - index <= 2
                start = max(first, index + 1 - (recent.maxlen or 1), 0) if stepping_back else index
                recent.clear()
                self._cursor = self._read(self._reader, start)
            while not recent or recent[-1].index < index:
                recent.append(next(self._cursor))
            return recent[index - recent[0].index]

    def _read(self, reader: Reader, start: int) -> Iterator[Frame]:
        """Every frame from `start` on. Those that cannot be decoded keep their place in time."""
        display = self._source.display
        for index, picture in reader.pictures(start):
            # One packet without a picture is how some codecs repeat a frame, so it is not shown as lost.
            yield from self._lost(start, index - 1)
            if start < index:
                yield Frame(index - 1, picture, display)
            if picture.is_corrupt:
                self.mark_damaged(index)
            yield Frame(index, picture, display)
            start = index + 1
        yield from self._lost(start, self._length)

    def _lost(self, start: int, stop: int) -> Iterator[Frame]:
        for index in range(start, stop):
            self.mark_damaged(index)
            yield Frame(index, None, self._source.display)

    @property
    def damaged(self) -> frozenset[int]:
        """The frames that decoding has found damaged so far."""
        return frozenset(self._damaged)

    def mark_damaged(self, index: int) -> None:
        self._damaged.add(index)

    def close(self) -> None:
        for iterator in list(self._iterators):
            iterator.close()
        with self._lock:
            self._recent.clear()
            self._cursor = iter(())
            if self._reader:
                self._reader.close()
                self._reader = None

    def __exit__(self, *exception: object) -> None:
        self.close()


def _open(path: Path, progress: Progress) -> Movie | stills.Stills:
    try:
        size = path.stat().st_size
        if path.is_dir():
            return stills.Stills(path.absolute())
    except OSError as error:
        raise MocapError(f"{path}: {error.strerror}") from error
    if not size:
        raise MocapError(f"{path}: the file is empty")
    if path.suffix.lower() in stills.SUFFIXES:
        return stills.Stills(path.absolute())
    return Movie(path.absolute(), progress)
