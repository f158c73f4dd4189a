"""Looking up a person's frames."""

import numpy as np

from mocap_app.take import Person

DOUBTFUL = 0.5


def row_of(frames: np.ndarray, frame: int) -> int | None:
    """Where `frame` is among sorted frame numbers."""
    row = int(np.searchsorted(frames, frame))
    return row if row < len(frames) and frames[row] == frame else None


def nearest_row(frames: np.ndarray, frame: int) -> int:
    """The row of `frame`, else of the next one, else the last."""
    return min(int(np.searchsorted(frames, frame)), len(frames) - 1)


def consecutive_runs(values: np.ndarray) -> np.ndarray:
    """(R, 2) the start and stop of each run of consecutive values, in sorted integers."""
    if not len(values):
        return np.empty((0, 2), int)
    breaks = np.flatnonzero(np.diff(values) > 1)
    return np.stack([values[np.r_[0, breaks + 1]], values[np.r_[breaks, -1]] + 1], axis=1)


def doubtful(person: Person) -> np.ndarray:
    return person.frames[person.doubt > DOUBTFUL]
