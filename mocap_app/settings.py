"""What a user can choose about a capture."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import hypot

PHONE_FOCAL = 28.0
"""The 35 mm equivalent focal length of a phone's main camera when it films."""


def focal_pixels(equivalent: float, width: int, height: int) -> float:
    """From a 35 mm equivalent focal length, which goes by the diagonal."""
    return equivalent * hypot(width, height) / hypot(36, 24)


@dataclass(frozen=True)
class Settings:
    # These decide what is detected.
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
    """In metres: that of `person` if it is a number, else the main person's."""
    mirrored: bool = False
    capture_fps: float | None = None
    """The rate at which slow motion was really filmed."""
    smoothing: float = 1.0
    """0 is none; 2 is twice the usual."""
    floor: float = 0.0
    """Metres by which to raise the floor that was found."""

    def measured(self, numbers: Sequence[int]) -> int:
        """Which of these people, the main one first, `height` is about."""
        return next((number for number in numbers if self.height and str(number) == self.person), numbers[0])
