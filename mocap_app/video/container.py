"""Opening a video file with FFmpeg, and what its header says."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.container import InputContainer
from av.stream import Disposition

from mocap_app.errors import MocapError
from mocap_app.video import limits
from mocap_app.video.frame import Display

_PLAYLISTS = {"concat", "dash", "hls", "imf", "rtp", "rtsp", "sap", "sdp"}
_TEXT_ART = {"adf", "bin", "idf", "tty", "xbin"}
_OPTIONS = {
    # A file may never make FFmpeg open another file or a connection, and a text file is not a video.
    "protocol_whitelist": "file",
    "format_whitelist": ",".join(av.formats_available - _PLAYLISTS - _TEXT_ART),
    "pattern_type": "none",
    "max_pixels": str(limits.MAX_PIXELS),
}
_ANY_METADATA: dict[str, Any] = {"metadata_errors": "replace"} if av.__version__.startswith("18.") else {}
"""Cameras write tags that are not UTF-8. PyAV 18, the last for Python 3.11, refuses those unless it is told not to."""


def open_video(path: Path) -> tuple[InputContainer, av.VideoStream]:
    """The file and its main video stream."""
    try:
        # The prefix keeps FFmpeg from reading a name such as `take:1.mp4` as a protocol.
        container = av.open(f"file:{os.fspath(path)}", options=_OPTIONS, **_ANY_METADATA)
    except OSError as error:
        raise MocapError(f"{path}: cannot be read ({error.strerror})") from error
    except av.FFmpegError as error:
        raise MocapError(f"{path}: not a video, or too damaged to open") from error
    try:
        return container, _main_stream(path, container)
    except MocapError:
        container.close()
        raise


def _main_stream(path: Path, container: InputContainer) -> av.VideoStream:
    streams = [stream for stream in container.streams.video if not stream.disposition & Disposition.attached_pic]
    if not streams:
        raise MocapError(f"{path}: has sound but no picture" if container.streams.audio else f"{path}: has no picture")
    streams = [stream for stream in streams if stream.codec_context]
    if not streams:
        raise MocapError(f"{path}: its video codec is not supported; convert it to H.264")
    stream = max(streams, key=lambda stream: stream.codec_context.width * stream.codec_context.height)
    limits.check_size(path, stream.codec_context.width, stream.codec_context.height)
    limits.check_length(path, 0, declared_seconds(stream))
    return stream


def declared_seconds(stream: av.VideoStream) -> float:
    """How long the header says that the video lasts, or 0. The whole file's length won't do: sound may run on."""
    if stream.duration and stream.time_base:
        return float(stream.duration * stream.time_base)
    if tag := re.fullmatch(r"(\d+):(\d+):(\d+\.?\d*)", stream.metadata.get("DURATION", "")):
        end = int(tag[1]) * 3600 + int(tag[2]) * 60 + float(tag[3])
        return end - float((stream.start_time or 0) * (stream.time_base or 0))
    return 0.0


def packets(container: InputContainer, stream: av.VideoStream) -> Iterator[av.Packet]:
    """The stream's packets from where the file stands, as far as they can be read."""
    with suppress(av.FFmpegError):
        yield from (packet for packet in container.demux(stream) if packet.size)


def display(stream: av.VideoStream, picture: av.VideoFrame) -> Display:
    """How to show a stream whose first picture this is."""
    matrix = picture.side_data.get("DISPLAYMATRIX")
    # The stored point (x, y) is shown at (a x + c y, b x + d y).
    a, b, _, c, d = np.frombuffer(matrix, np.int32)[:5].tolist() if matrix else (1, 0, 0, 0, 1)
    transposed = abs(b) > abs(a)
    width, height = max(1, round(picture.width * (stream.sample_aspect_ratio or 1))), picture.height
    return Display(
        width=height if transposed else width,
        height=width if transposed else height,
        transposed=transposed,
        flip_x=(c if transposed else a) < 0,
        flip_y=(b if transposed else d) < 0,
        first_field=_first_field(stream, picture),
        transfer=picture.color_trc,
    )


def _first_field(stream: av.VideoStream, picture: av.VideoFrame) -> int:
    """The stream's field order is often wrong and PyAV hides the picture's, so see whether FFmpeg would reorder it."""
    if not picture.interlaced_frame:
        return 0
    grey = picture.reformat(format="gray")
    graph = av.filter.Graph()
    source = graph.add_buffer(None, grey.width, grey.height, grey.format, time_base=stream.time_base)
    graph.link_nodes(source, graph.add("fieldorder", "tff"), graph.add("buffersink")).configure()
    graph.vpush(grey)
    return int(not np.array_equal(graph.vpull().to_ndarray(), grey.to_ndarray()))


def tagged_number(stream: av.VideoStream, key: str) -> float | None:
    """A positive number from the metadata of the stream or its file."""
    number = re.match(r"\d+\.?\d*", (stream.container.metadata | stream.metadata).get(key, ""))
    return (float(number[0]) or None) if number else None
