"""A video file as a source of numbered pictures."""

import math
from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from itertools import chain
from pathlib import Path

import av
import numpy as np

from mocap_app.errors import MocapError
from mocap_app.observations import Clip
from mocap_app.progress import Progress
from mocap_app.system.machine import cores
from mocap_app.video import container, limits, quicktime
from mocap_app.video.index import Index, build_index

_ANDROID_CAPTURE_FPS = "com.android.capture.fps"
_MOST_THREADS = 16
"""As FFmpeg advises."""


class Movie:
    def __init__(self, path: Path, progress: Progress) -> None:
        self._path = path
        file, stream = container.open_video(path)
        with file:
            self._index = build_index(path, file, stream, progress)
            with closing(self.reader(1)) as reader, closing(reader.pictures(0)) as pictures:
                _, first = next(pictures, (0, None))
                if first is None:
                    raise MocapError(f"{path}: has no frame that can be decoded")
                self.display = container.display(reader.stream, first)
            limits.check_size(path, self.display.width, self.display.height)
            focal = container.tagged_number(stream, quicktime.FOCAL_KEY)
            if not focal and "mov" in file.format.name:
                focal = quicktime.track_focal(path)
            notes = tuple(self._notes(stream))
        self.clip = Clip(path, self.display.width, self.display.height, self._index.times, limits.lens(focal), notes)

    def _notes(self, stream: av.VideoStream) -> Iterator[str]:
        times = self._index.times
        step = np.diff(times).max(initial=0)
        declared = container.declared_seconds(stream)
        # A last frame may be held for long, so a header that counts its frames is trusted over its duration.
        if declared - times[-1] > max(0.2, 3 * step) and len(self._index.frames) != stream.frames:
            yield f"The file is damaged: only {times[-1]:.1f} of its {declared:.1f} seconds can be read."
        elif self._index.corrupt:
            yield "The file is damaged: parts of it are missing."
        filmed = container.tagged_number(stream, _ANDROID_CAPTURE_FPS)
        if filmed and filmed * times[-1] > 1.5 * len(times):
            yield f"This looks like slow motion filmed at {filmed:g} fps; set that as the capture rate for true speeds."

    @property
    def longest_seek(self) -> int:
        return int(np.diff(self._index.key_frames, append=len(self._index.times)).max())

    def reader(self, share: float) -> "MovieReader":
        """One that uses that share of the cores."""
        return MovieReader(self._path, self._index, min(math.ceil(share * cores()), _MOST_THREADS))


class MovieReader:
    """A decoder with its own position in the file, for one thread."""

    def __init__(self, path: Path, index: Index, threads: int) -> None:
        self._path, self._index, self._threads = path, index, threads
        self._open()

    def _open(self) -> None:
        self._file, self.stream = container.open_video(self._path)
        decoder = self.stream.codec_context
        decoder.thread_type, decoder.thread_count = "AUTO", self._threads
        decoder.options = {"max_pixels": str(limits.MAX_PIXELS)}

    def close(self) -> None:
        self._file.close()

    def decode_start(self, frame: int) -> int:
        """The frame at which decoding must start to give this one."""
        return int(self._index.key_frames[self._index.key_before(frame)])

    def pictures(self, start: int) -> Generator[tuple[int, av.VideoFrame], None, None]:
        """The pictures that can be decoded from frame `start` on, with their rising indices."""
        index = self._index
        key = index.key_before(start)
        pictures = self._decode(key, start)
        numbered = self._count(pictures, key) if index.counted else ((index.frames[p.pts], p) for p in pictures)
        for frame, picture in numbered:
            if start <= frame < len(index.times):
                start = int(frame) + 1
                yield int(frame), picture

    def _count(self, pictures: Iterator[av.VideoFrame], key: int) -> Iterator[tuple[int, av.VideoFrame]]:
        index = self._index
        frame = index.key_frames[key]
        for picture in pictures:
            group = int(np.searchsorted(index.keys, picture.pts or 0, "right")) - 1
            if group > key:
                key, frame = group, index.key_frames[group]
            yield frame, picture
            frame += 1

    def _decode(self, key: int, start: int) -> Iterator[av.VideoFrame]:
        """Pictures in the order of showing, each with its packet's serial for a timestamp."""
        index = self._index
        serial, packets = self._seek(key)
        decoder = self.stream.codec_context
        decoder.flush_buffers()
        for packet in packets:
            serial = index.key_serials.get((packet.pos, packet.size), serial)
            if index.keys[key] <= serial < len(index.frames):
                unwanted = index.frames[serial] < start and not index.counted
                decoder.skip_frame = "NONREF" if unwanted else "DEFAULT"
                packet.pts = packet.dts = serial
                with suppress(av.FFmpegError):
                    yield from decoder.decode(packet)
            serial += 1
        with suppress(av.FFmpegError):
            yield from decoder.decode(None)

    def _seek(self, key: int) -> tuple[int, Iterator[av.Packet]]:
        """The packets from that keyframe or before it, and the serial of the first.

        Some containers land after the time that was asked for, and some cannot seek at all.
        """
        index = self._index
        for earlier in (0, 1, 4):
            if earlier > key or np.isnan(stamp := index.key_stamps[key - earlier]):
                break
            with suppress(av.FFmpegError):
                self._file.seek(int(stamp), stream=self.stream)
                packets = container.packets(self._file, self.stream)
                landed = next((packet for packet in packets if (packet.pos, packet.size) in index.key_serials), None)
                if landed and (serial := index.key_serials[landed.pos, landed.size]) <= index.keys[key]:
                    return serial, chain([landed], packets)
        with self._file:
            self._open()
        return 0, container.packets(self._file, self.stream)
