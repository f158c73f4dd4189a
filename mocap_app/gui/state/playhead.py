"""The one position in the clip that every pane follows, and the range that the user has marked."""

import time

import numpy as np
from PySide6.QtCore import QObject, Qt, QTimer, Signal

FASTEST = 8


class Playhead(QObject):
    moved = Signal()
    rate_changed = Signal()
    marks_changed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.times = np.zeros(1)
        self.frame = 0
        self.rate = 0
        """0 when paused, 1 for real time, negative backward."""
        self.looping = False
        self.marks: range | None = None
        self._origin = (0.0, 0.0)
        self._timer = QTimer(self, interval=8, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._advance)

    @property
    def count(self) -> int:
        return len(self.times)

    @property
    def selection(self) -> range:
        """The frames that a correction applies to: the marked ones, else the one on screen."""
        return self.marks or range(self.frame, self.frame + 1)

    def reset(self, times: np.ndarray) -> None:
        self.play(0)
        self.times, self.frame = times, 0
        self.mark(None)
        self.moved.emit()

    def seek(self, frame: int) -> None:
        self._show(frame)
        self._origin = (time.monotonic(), self.times[self.frame])

    def step(self, frames: int) -> None:
        self.play(0)
        self.seek(self.frame + frames)

    def step_seconds(self, seconds: float) -> None:
        self.step(int(np.abs(self.times - self.times[self.frame] - seconds).argmin()) - self.frame)

    def play(self, rate: int) -> None:
        if rate == self.rate:
            return
        self.rate = rate
        if rate:
            self.seek(0 if rate > 0 and self.frame == self.count - 1 else self.frame)
            self._timer.start()
        else:
            self._timer.stop()
        self.rate_changed.emit()

    def toggle(self) -> None:
        self.play(0 if self.rate else 1)

    def shuttle(self, direction: int) -> None:
        """Play that way, or twice as fast if it already does."""
        self.play(direction * min(max(2 * self.rate * direction, 1), FASTEST))

    def toggle_looping(self) -> None:
        self.looping = not self.looping

    def mark(self, frames: range | None) -> None:
        self.marks = frames
        self.marks_changed.emit()

    def mark_in(self) -> None:
        self.mark(range(self.frame, self.marks.stop if self.marks and self.marks.stop > self.frame else self.count))

    def mark_out(self) -> None:
        self.mark(range(self.marks.start if self.marks and self.marks.start <= self.frame else 0, self.frame + 1))

    def _show(self, frame: int) -> None:
        frame = min(max(frame, 0), self.count - 1)
        if frame != self.frame:
            self.frame = frame
            self.moved.emit()

    def _advance(self) -> None:
        # The clock decides the frame, so a slow machine skips pictures and keeps time.
        began, origin = self._origin
        now = origin + (time.monotonic() - began) * self.rate
        frame = int(np.searchsorted(self.times, now, side="right")) - 1
        span = self.marks if self.looping and self.marks else range(self.count)
        first, last = (span[0], span[-1]) if self.rate > 0 else (span[-1], span[0])
        if (self.frame - last) * self.rate < 0:
            self._show(min(frame, last) if self.rate > 0 else max(frame, last))
        elif self.looping:
            self.seek(first)
        else:
            self.play(0)
