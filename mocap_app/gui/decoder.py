"""Pictures for the video pane, decoded off the window's thread."""

from functools import lru_cache
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QImage

from mocap_app.gui.widgets import image_of
from mocap_app.gui.worker import Worker

if TYPE_CHECKING:
    from mocap_app.video import Video


class Decoder(QObject):
    changed = Signal()
    decoded = Signal(int, QImage)
    failed = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.video: Video | None = None
        self.worker = Worker(self)
        self._picture = lru_cache(maxsize=2)(_picture)
        self._last = 0

    def use(self, video: "Video | None") -> None:
        """Take over an open video, and close the one before it."""
        before, self.video = self.video, video
        self.worker.cancel()
        if before:
            self.worker.afterwards(before.close)
            self.worker.afterwards(self._picture.cache_clear)
        self.changed.emit()

    def request(self, frame: int, longest_side: int) -> None:
        if not (video := self.video):
            return
        self.worker.submit_newest(
            "Decoding",
            lambda _: self._picture(video, frame, longest_side),
            lambda picture: self.decoded.emit(frame, picture),
            self.failed.emit,
        )
        # Someone who steps will step again.
        step, self._last = frame - self._last, frame
        if abs(step) == 1 and 0 <= frame + step < len(video.clip.times):
            self.worker.submit(
                "Decoding", lambda _: self._picture(video, frame + step, longest_side), lambda _: None, self.failed.emit
            )


def _picture(video: "Video", frame: int, longest_side: int) -> QImage:
    return image_of(video.frame(frame).rgb(longest_side))
