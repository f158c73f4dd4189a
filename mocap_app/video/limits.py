"""The largest footage that is read. Anything beyond is refused before it is decoded."""

from pathlib import Path

from mocap_app.errors import MocapError

MAX_PIXELS = 70_000_000
"""Twice 8K, and enough for a 64-megapixel photo."""
MAX_FRAMES = 1_000_000
MAX_HOURS = 12


def lens(focal: float | None) -> float | None:
    """A focal length from metadata, unless no camera has it. Some write 0 for unknown."""
    return float(focal) if focal and 8 <= focal <= 3000 else None


def check_size(path: Path, width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise MocapError(f"{path}: {width} x {height} is over the limit of {MAX_PIXELS // 10**6} megapixels")


def check_length(path: Path, frames: int, seconds: float) -> None:
    if frames > MAX_FRAMES or seconds > MAX_HOURS * 3600:
        raise MocapError(f"{path}: over the limit of {MAX_FRAMES:,} frames or {MAX_HOURS} hours; cut it into parts")
