"""Writing H.264 that any player opens."""

from contextlib import AbstractContextManager
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter

_BT709 = 1


class VideoWriter(AbstractContextManager["VideoWriter"]):
    """An MP4 at a constant rate. H.264 needs even sides, so an odd one gains a copy of its last row or column."""

    def __init__(
        self, path: Path, width: int, height: int, fps: float, crf: int = 20, preset: str = "veryfast"
    ) -> None:
        self._file = av.open(f"file:{path}", "w", format="mp4", options={"movflags": "faststart"})
        rate = Fraction(fps).limit_denominator(1001)
        self._stream = self._file.add_stream("libx264", rate, options={"crf": str(crf), "preset": preset})
        codec = self._stream.codec_context
        codec.width, codec.height = width + width % 2, height + height % 2
        codec.pix_fmt, codec.thread_type = "yuv420p", "AUTO"
        codec.colorspace = codec.color_primaries = codec.color_trc = _BT709
        codec.color_range = ColorRange.MPEG
        self._padding = ((0, height % 2), (0, width % 2), (0, 0))
        self._scaler = VideoReformatter()
        self._count = 0

    def write(self, rgb: np.ndarray) -> None:
        """Add a frame, (H, W, 3) bytes."""
        picture = self._scaler.reformat(
            av.VideoFrame.from_ndarray(np.pad(rgb, self._padding, "edge"), "rgb24"),
            format="yuv420p",
            dst_colorspace=Colorspace.ITU709,
            dst_color_range=ColorRange.MPEG,
            threads=1,
        )
        picture.pts = self._count
        self._count += 1
        self._file.mux(self._stream.encode(picture))

    def __exit__(self, *exception: object) -> None:
        with self._file:
            self._file.mux(self._stream.encode(None))
