"""Small views of a frame, made without converting all of it: the planes are cut first, and coloured after."""

import math
from functools import cached_property
from typing import Any, NamedTuple

import av
import cv2
import numpy as np
from av.video.reformatter import ColorRange

from mocap_app.video import hdr
from mocap_app.video.frame import Frame

_PLANAR: dict[str, tuple[type[np.integer], int]] = {
    "yuv420p": (np.uint8, 256),
    "yuvj420p": (np.uint8, 256),
    "yuv420p10le": (np.uint16, 1024),
}
"""What nearly all cameras record: the type of a sample, and its number of levels. Anything else is converted first."""


class Coding(NamedTuple):
    """What the samples of a planar picture mean."""

    format: str
    colorspace: int
    color_range: int
    width: int
    height: int

    @classmethod
    def of(cls, picture: av.VideoFrame) -> "Coding":
        return cls(picture.format.name, picture.colorspace, picture.color_range, picture.width, picture.height)

    @property
    def no_colour(self) -> int:
        return _PLANAR[self.format][1] // 2

    def blank(self, side: int) -> av.VideoFrame:
        picture = av.VideoFrame(side, side, self.format)
        picture.colorspace, picture.color_range = self.colorspace, self.color_range
        return picture


class Planes:
    """Keeps each halving of the frame that it has needed."""

    def __init__(self, frame: Frame) -> None:
        self._frame, self._display = frame, frame.display
        picture = frame.picture
        self._planar = picture if picture and picture.format.name in _PLANAR and not picture.interlaced_frame else None
        self._halvings: dict[tuple[int, int], np.ndarray] = {}
        self.uploaded: list[Any] = []
        """What `device_planes` keeps of it."""

    @cached_property
    def coding(self) -> Coding | None:
        """None unless it is stored as three planes of bytes, and not HDR."""
        coding = self._planar and Coding.of(self._planar)
        return coding if coding and coding.no_colour == 128 and self._display.transfer not in hdr.TRANSFERS else None

    @cached_property
    def stored(self) -> list[np.ndarray]:
        return samples(self._planar) if self._planar else []

    def locate(self, matrix: np.ndarray) -> tuple[int, np.ndarray]:
        """For a view: the halving nearest its scale, from which it cannot alias, and its matrix to shares of that."""
        display = self._display
        halvings = int(math.log2(max(1.2 * math.hypot(matrix[0, 0], matrix[1, 0]), 1)))
        shares = matrix / [[display.width], [display.height], [1]]
        return halvings, display.unturned(shares) if self._planar else shares

    def warp(self, matrix: np.ndarray, size: int) -> np.ndarray:
        """(size, size, 3) RGB bytes, black outside the picture. `matrix` (3, 3) takes their pixels to those shown."""
        halvings, shares = self.locate(matrix)
        if (picture := self._planar) is None:
            return warp(rgb := self._rgb(halvings), shares * _sides(rgb), size)
        coding = Coding.of(picture)
        view = coding.blank(size)
        for index, target in enumerate(samples(view)):
            source, (step, border) = self._plane(index, halvings), (2, coding.no_colour) if index else (1, 0)
            target[:] = warp(source, shares * _sides(source) * (step, step, 1), len(target), border)
        return self._display.colours(view, (size, size))

    def grey(self, max_side: int) -> np.ndarray:
        """(H, W) bytes of the whole picture, shrunk if need be to fit `max_side`."""
        display, picture = self._display, self._planar
        halvings = max(max(display.width, display.height) // max_side, 1).bit_length() - 1
        if picture is None:
            grey = cv2.cvtColor(self._rgb(halvings), cv2.COLOR_RGB2GRAY)
        else:
            black, white = (0, 255) if picture.color_range == ColorRange.JPEG else (16, 235)
            gain, luma = 255 / (white - black), self._plane(0, halvings)
            levels = _PLANAR[picture.format.name][1]
            grey = display.turned(cv2.convertScaleAbs(luma, alpha=gain * 256 / levels, beta=-gain * black))
        # By a half or less, so bilinear reads every pixel.
        return cv2.resize(grey, display.fitted(max_side))

    def thumbnail(self, side: int) -> np.ndarray:
        """(side, side) bytes of brightness, either way round. It reads so few rows that every frame can have one."""
        rows = cv2.resize(self.stored[0] if self._planar else self.grey(8 * side), (4 * side, 2 * side))
        small = cv2.resize(rows, (side, side), interpolation=cv2.INTER_AREA)
        return small if small.dtype == np.uint8 else cv2.convertScaleAbs(small, alpha=1 / 4)

    def _plane(self, index: int, halvings: int) -> np.ndarray:
        if not halvings:
            return self.stored[index]
        if (index, halvings) not in self._halvings:
            self._halvings[index, halvings] = _halved(self._plane(index, halvings - 1))
        return self._halvings[index, halvings]

    def _rgb(self, halvings: int) -> np.ndarray:
        if (0, halvings) not in self._halvings:
            side = max(max(self._display.width, self._display.height) >> halvings, 16)
            larger = self._halvings.get((0, halvings - 1))
            self._halvings[0, halvings] = self._frame.rgb(side) if larger is None else _halved(larger)
        return self._halvings[0, halvings]


def samples(picture: av.VideoFrame) -> list[np.ndarray]:
    """Its own three planes, not copies."""
    kind = _PLANAR[picture.format.name][0]
    return [np.frombuffer(each, kind).reshape(each.height, -1)[:, : each.width] for each in picture.planes]  # type: ignore[call-overload]


def _halved(pixels: np.ndarray) -> np.ndarray:
    return cv2.resize(pixels, ((pixels.shape[1] + 1) // 2, (pixels.shape[0] + 1) // 2))


def warp(source: np.ndarray, matrix: np.ndarray, size: int, border: int = 0) -> np.ndarray:
    """A square of pixels that `matrix` takes to the source's. (0, 0) is a corner, not a pixel's middle, as OpenCV's."""
    (a, b, x), (c, d, y) = matrix[:2].tolist()
    shifted = np.array([[a, b, x + (a + b - 1) / 2], [c, d, y + (c + d - 1) / 2]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(source, shifted, (size, size), flags=flags, borderValue=border)


def _sides(pixels: np.ndarray) -> list[list[int]]:
    return [[pixels.shape[1]], [pixels.shape[0]], [1]]
