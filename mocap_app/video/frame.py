"""From a decoded picture to what a player shows: RGB, progressive, tone-mapped, with square pixels, upright."""

import threading
from dataclasses import dataclass
from functools import lru_cache

import av
import cv2
import numpy as np
from av.video.reformatter import Interpolation, VideoReformatter

from mocap_app.video import hdr


@lru_cache(maxsize=32)
def _scaler(display: "Display", size: tuple[int, int], thread: int) -> VideoReformatter:
    """A scaler costs more to set up than to run, and cannot be shared, so each thread keeps one for each size."""
    return VideoReformatter()


@dataclass(frozen=True, eq=False)
class Display:
    """How a clip's stored pictures are to be shown."""

    width: int
    height: int
    """As shown."""
    transposed: bool = False
    flip_x: bool = False
    flip_y: bool = False
    """The flips come after the transposition."""
    first_field: int = 0
    """1 if an interlaced picture's odd rows were filmed first."""
    transfer: int = 0
    """FFmpeg's number for the transfer function, which tells HDR."""

    def fitted(self, max_side: int | None) -> tuple[int, int]:
        """The width and height, shrunk if need be."""
        scale = min(1.0, max_side / max(self.width, self.height)) if max_side else 1.0
        return max(1, round(self.width * scale)), max(1, round(self.height * scale))

    def colours(self, picture: av.VideoFrame, size: tuple[int, int]) -> np.ndarray:
        """RGB bytes at that size, the way round that they are stored."""
        is_hdr = self.transfer in hdr.TRANSFERS
        layout = "rgb48le" if is_hdr else "rgb24"
        scaler = _scaler(self, size, threading.get_ident())
        scaled = scaler.reformat(picture, *size, layout, interpolation=Interpolation.AREA, threads=1)
        # A picture that needed no conversion is still the decoder's, and the caller may draw on what it gets.
        rgb: np.ndarray = scaled.to_ndarray().copy() if scaled is picture else scaled.to_ndarray()
        if picture.interlaced_frame:
            _keep_one_field(rgb, self.first_field)
        return hdr.tone_map(rgb, self.transfer) if is_hdr else np.ascontiguousarray(rgb)

    def turned(self, pixels: np.ndarray) -> np.ndarray:
        """From the way round that they are stored to the way that they are shown."""
        if self.transposed:
            pixels = cv2.transpose(pixels)
        if self.flip_x:
            pixels = cv2.flip(pixels, 1)
        return cv2.flip(pixels, 0) if self.flip_y else pixels

    def unturned(self, points: np.ndarray) -> np.ndarray:
        """The reverse, for columns (x, y, w) in shares of the picture's sides."""
        x, y, w = points
        x, y = w - x if self.flip_x else x, w - y if self.flip_y else y
        return np.array([y, x, w] if self.transposed else [x, y, w])


def _keep_one_field(rgb: np.ndarray, kept: int) -> None:
    """Redraw the other field's rows from their neighbours. No other frame is needed, so a jump gives the same."""
    rows = np.arange(1 - kept, len(rgb), 2)
    above, below = np.abs(rows - 1), np.where(rows + 1 < len(rgb), rows + 1, rows - 1)
    rgb[rows] = cv2.addWeighted(rgb[above], 0.5, rgb[below], 0.5, 0)


@dataclass(frozen=True, eq=False)
class Frame:
    index: int
    picture: av.VideoFrame | None
    """As decoded; None where the file is too damaged to give one."""
    display: Display

    def rgb(self, max_side: int | None = None) -> np.ndarray:
        """A new (H, W, 3) array of bytes, shrunk if need be to fit `max_side`. Black if the picture is lost."""
        display = self.display
        width, height = display.fitted(max_side)
        if self.picture is None:
            return np.zeros((height, width, 3), np.uint8)
        return display.turned(display.colours(self.picture, (height, width) if display.transposed else (width, height)))
