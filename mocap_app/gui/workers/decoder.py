"""Pictures for the video pane, decoded off the window's thread."""

import time
from collections.abc import Callable
from functools import lru_cache, partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QImage

from mocap_app.gui.painting import to_qimage
from mocap_app.gui.workers.worker import Worker

if TYPE_CHECKING:
    from mocap_app.video import Video
    from mocap_app.video.previews import Previews

_JUMP = 5
"""A seek of more frames than this shows a preview first."""
_IDLE = 0.4
"""Seconds without a request after which previews are made again."""


class Decoder(QObject):
    changed = Signal()
    decoded = Signal(int, QImage)
    previewed = Signal(int, QImage)
    """A small picture of the frame that was jumped to, until it is decoded."""
    failed = Signal(object)

    def __init__(self, parent: QObject, busy: Callable[[], bool]) -> None:
        """`busy` is asked, from another thread, whether the cores are needed for something else."""
        super().__init__(parent)
        self.video: Video | None = None
        self.previews: Previews | None = None
        self.worker, self._previewer = Worker(self, self.failed.emit), Worker(self, self.failed.emit)
        self._others_busy = busy
        self._picture = lru_cache(maxsize=2)(_picture)
        self._last = 0
        self._asked = self._shown = 0.0
        """When the latest picture was asked for, and when the one on show was."""

    def use(self, video: "Video | None") -> None:
        """Take over an open video, and close the one before it."""
        self.worker.cancel()
        self._previewer.cancel()
        if self.previews and self.video:
            for function in (self.previews.close, self.video.close, self._picture.cache_clear):
                self.worker.enqueue(function)
        self.video, self.previews, self._asked = video, None, time.perf_counter()
        if video:
            from mocap_app.video.previews import Previews

            self.previews = Previews(video, self._busy)
        self.changed.emit()

    def request(self, frame: int, longest_side: int, playing: bool) -> None:
        if not (video := self.video) or not (previews := self.previews):
            return
        step, self._last, self._asked = frame - self._last, frame, time.perf_counter()
        if abs(step) > _JUMP and not playing:
            show = partial(self._show, frame, self._asked, False)
            self._previewer.submit_newest("Decoding", lambda _: _preview(previews, frame), show)
        show = partial(self._show, frame, self._asked, True)
        self.worker.submit_newest("Decoding", lambda _: self._picture(video, frame, longest_side), show)
        # After a step, prefetch the next frame in that direction.
        if abs(step) == 1 and 0 <= frame + step < len(video.clip.times):
            self.worker.submit("Decoding", lambda _: self._picture(video, frame + step, longest_side))

    def _busy(self) -> bool:
        return self._others_busy() or time.perf_counter() - self._asked < _IDLE or self.worker.job is not None

    def _show(self, frame: int, asked: float, sharp: bool, picture: QImage | None) -> None:
        """Emit the picture, unless a newer one, or the decoded one of this preview, is already on screen."""
        if picture is not None and (asked > self._shown or (sharp and asked == self._shown)):
            self._shown = asked
            (self.decoded if sharp else self.previewed).emit(frame, picture)


def _picture(video: "Video", frame: int, longest_side: int) -> QImage:
    return to_qimage(video.frame(frame).rgb(longest_side))


def _preview(previews: "Previews", frame: int) -> QImage | None:
    return None if (rgb := previews.rgb(frame)) is None else to_qimage(rgb)
