"""What the window shows while nothing is open."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QFrame, QLabel, QVBoxLayout, QWidget

from mocap_app.gui.state import preferences
from mocap_app.gui.widgets.controls import button, label, row_of_widgets
from mocap_app.gui.widgets.icons import logo
from mocap_app.system.files import RESOURCES

SAMPLE = RESOURCES / "sample.mp4"
WIDTH = 560
_CENTRE = Qt.AlignmentFlag.AlignHCenter


class WelcomePage(QWidget):
    def __init__(
        self, browse: Callable[[], None], open_path: Callable[[Path], None], queue: Callable[[], None]
    ) -> None:
        super().__init__()
        self._open = open_path
        emblem = QLabel(pixmap=logo().pixmap(256), scaledContents=True)
        emblem.setFixedSize(64, 64)
        choose = button("Open a Video…", browse, "Or a photo, a project or a file of keypoints (Ctrl+O)")
        choose.setDefault(True)
        sample = button("Try the Sample", lambda: open_path(SAMPLE), "Capture the clip that comes with the app")
        many = button("Capture Many Clips…", queue, "Queue them, and export each when it is done")
        buttons = row_of_widgets(None, choose, sample, many, None)

        drop = QFrame()
        drop.setObjectName("drop")
        drop.setFixedWidth(WIDTH)
        inside = QVBoxLayout(drop)
        inside.setSpacing(18)
        inside.setContentsMargins(24, 34, 24, 30)
        inside.addWidget(label("Drop a video here", "lead"), alignment=_CENTRE)
        inside.addLayout(buttons)
        inside.addWidget(
            label("Best with the whole body in view, good light and a steady camera.", "muted"), 0, _CENTRE
        )

        self._recent = QWidget()
        self._page = QVBoxLayout(self)
        self._page.setSpacing(8)
        self._page.addStretch(2)
        self._page.addWidget(emblem, alignment=_CENTRE)
        self._page.addWidget(label("Mocap", "title"), alignment=_CENTRE)
        self._page.addWidget(
            label("3D motion from one ordinary video. It never leaves this computer.", "muted"), 0, _CENTRE
        )
        self._page.addSpacing(12)
        self._page.addWidget(drop, alignment=_CENTRE)
        self._page.addWidget(self._recent, alignment=_CENTRE)
        self._page.addStretch(3)

    def showEvent(self, event: QShowEvent) -> None:
        recent = QWidget()
        recent.setFixedWidth(WIDTH)
        rows = QVBoxLayout(recent)
        rows.setSpacing(0)
        rows.setContentsMargins(0, 8, 0, 0)
        if paths := preferences.recent_files():
            rows.addWidget(label("  Recent", "heading"))
        for path in paths:
            name, folder = self._fitted(path.name), self._fitted("Sample" if path == SAMPLE else str(path.parent))
            link = button(name, partial(self._open, path), str(path), "link")
            link.setLayout(row_of_widgets(None, label(folder, "muted")))
            link.layout().setContentsMargins(0, 0, 8, 0)  # type: ignore[union-attr]
            rows.addWidget(link)
        self._page.replaceWidget(self._recent, recent)
        self._recent.hide()
        self._recent.deleteLater()
        self._recent = recent

    def _fitted(self, text: str) -> str:
        return self.fontMetrics().elidedText(text, Qt.TextElideMode.ElideMiddle, WIDTH // 2 - 20)
