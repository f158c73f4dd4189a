"""Files and folders that are dropped on a window."""

from collections.abc import Iterable
from pathlib import Path

from PySide6.QtCore import QEvent, QMimeDatabase, QObject, QTimer, Signal
from PySide6.QtGui import QDropEvent
from PySide6.QtWidgets import QWidget


class DropFilter(QObject):
    dropped = Signal(object)
    """A list of paths."""

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        window.setAcceptDrops(True)
        window.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not isinstance(event, QDropEvent):  # A drag that enters or moves is one too.
            return False
        if paths := [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]:
            event.acceptProposedAction()
            if event.type() == QEvent.Type.Drop:
                # Later, so that a prompt about unsaved work does not block the drag's source.
                QTimer.singleShot(0, self, lambda: self.dropped.emit(paths))
        return True


def clips_in(paths: Iterable[Path]) -> list[Path]:
    """A folder that holds videos stands for those. Any other is taken to be one clip's images."""
    return [clip for path in paths for clip in sorted(filter(_is_video, path.glob("[!.]*"))) or [path]]


def _is_video(path: Path) -> bool:
    return any(kind.name().startswith("video/") for kind in QMimeDatabase().mimeTypesForFileName(f"x{path.suffix}"))
