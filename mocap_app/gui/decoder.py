"""Pictures for the video pane, decoded off the window's thread."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QImage

from mocap_app.gui.worker import Worker

if TYPE_CHECKING:
    from mocap_app.video import Video


class Decoder(QObject):
    """The newest request wins: one that is running finishes and is shown, and those that wait are dropped."""

    changed = Signal()
    decoded = Signal(int, QImage)
    failed = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.video: Video | None = None
        self.worker = Worker(self)

    def use(self, video: "Video | None") -> None:
        """Take over an open video, and close the one before it."""
        before, self.video = self.video, video
        self.worker.cancel()
        if before:
            self.worker.afterwards(before.close)
        self.changed.emit()

    def request(self, frame: int, longest_side: int) -> None:
        if video := self.video:
            self.worker.drop_waiting()
            self.worker.submit(
                "Decoding",
                lambda _: _picture(video, frame, longest_side),
                lambda picture: self.decoded.emit(frame, picture),
                self.failed.emit,
            )


def _picture(video: "Video", frame: int, longest_side: int) -> QImage:
    rgb = video.frame(frame).rgb(longest_side)
    height, width, _ = rgb.shape
    # Converting makes the copy that outlives the array, in the form that is quickest to paint.
    borrowed = QImage(rgb.data, width, height, 3 * width, QImage.Format.Format_RGB888)
    return borrowed.convertToFormat(QImage.Format.Format_RGB32)
