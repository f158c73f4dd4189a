"""What the reader of each program's files gives."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

MAX_BYTES, MAX_FRAMES, MAX_PEOPLE = 1 << 30, 1_000_000, 200


@dataclass(frozen=True, eq=False)
class ImportedDetection:
    """One person in one frame."""

    frame: int
    identity: str | None
    """The file's own label for the person, if it tracks people."""
    points: np.ndarray
    """(K, 3) x, y and confidence; zeros for a point that is missing."""


@dataclass(frozen=True, eq=False)
class Contents:
    detections: list[ImportedDetection]
    pictures: Sequence[str] = ()
    """If the file names its frames, the names without suffixes. A detection's `frame` is then an index into them."""
