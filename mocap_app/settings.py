"""What a user can choose about a capture."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import hypot, inf

PHONE_FOCAL = 28.0
"""The 35 mm equivalent focal length of a phone's main camera when it films."""
DETECTION = ("detector", "person", "start", "end", "device")
"""The settings that decide what is detected."""
DEVICES = ("auto", "cpu", "cuda", "mps")
RANGES = {
    "start": (0, inf, " seconds"),
    "end": (0, inf, " seconds"),
    "focal": (8, 600, " mm"),
    "height": (0.5, 2.5, " metres"),
    "capture_fps": (1, 2000, ""),
    "smoothing": (0, 4, ""),
    "stride": (1, 30, ""),
    "floor": (-2, 2, " metres"),
}
"""The lowest value, the highest and the unit of each number."""


def focal_pixels(equivalent: float, width: int, height: int) -> float:
    """From a 35 mm equivalent focal length, which goes by the diagonal."""
    return equivalent * hypot(width, height) / hypot(36, 24)


@dataclass(frozen=True)
class Settings:
    detector: str = "blazepose"
    person: str = "all"
    """`all`, `main`, or a person's number."""
    start: float | None = None
    end: float | None = None
    device: str = "auto"

    # These apply without detecting again.
    model: str = "mott"
    """A lifter's name, or the path of a weights file."""
    stride: int = 9
    """APP reads one image in this many, counted at 30 a second."""
    focal: float | None = None
    """35 mm equivalent."""
    height: float | None = None
    """In metres."""
    height_of: int | None = None
    """Whose height that is. Without it, that of `person` if it is a number, else the main person's."""
    mirrored: bool = False
    capture_fps: float | None = None
    """The rate at which slow motion was really filmed."""
    smoothing: float = 1.0
    """0 is none; 2 is twice the usual."""
    floor: float = 0.0
    """Metres by which to raise the floor that was found."""

    def tied(self, numbers: Sequence[int]) -> "Settings":
        """With `height_of` settled among these people, the main one first, so that no later edit can move it."""
        if not self.height:
            return replace(self, height_of=None)
        chosen = [number for number in numbers if str(number) == self.person]
        return replace(self, height_of=self.height_of or next(iter([*chosen, *numbers]), None))
