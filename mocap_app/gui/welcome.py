"""What the window shows while nothing is open."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QFrame, QHBoxLayout, QLabel, QVBoxLayout, QWidget

from mocap_app.files import RESOURCES
from mocap_app.gui import home
from mocap_app.gui.icons import logo
from mocap_app.gui.widgets import button, label

SAMPLE = RESOURCES / "sample.mp4"
WIDTH = 560
_CENTRE = Qt.AlignmentFlag.AlignHCenter


class Welcome(QWidget):
    def __init__(self, browse: Callable[[], None], open_path: Callable[[Path], None]) -> None:
        super().__init__()
        self._open = open_path
        emblem = QLabel(pixmap=logo(), scaledContents=True)
        emblem.setFixedSize(64, 64)
        choose = button("Open a Video…", browse)
        choose.setDefault(True)
        buttons = QHBoxLayout()
        buttons.addStretch()
        buttons.addWidget(choose)
        buttons.addWidget(
            button("Try the Sample", lambda: open_path(SAMPLE), "Capture the clip that comes with the app")
        )
        buttons.addStretch()

        drop = QFrame()
        drop.setObjectName("drop")
        drop.setFixedWidth(WIDTH)
        inside = QVBoxLayout(drop)
        inside.setSpacing(14)
        inside.setContentsMargins(24, 28, 24, 24)
        inside.addWidget(label("Drop a video, a folder of images, a project or keypoints here"), alignment=_CENTRE)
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
        if paths := home.recent_files():
            rows.addWidget(label("Recent", "heading"))
        for path in paths:
            name = self.fontMetrics().elidedText(path.name, Qt.TextElideMode.ElideMiddle, WIDTH - 60)
            rows.addWidget(button(name, partial(self._open, path), str(path), "link"))
        self._page.replaceWidget(self._recent, recent)
        self._recent.hide()
        self._recent.deleteLater()
        self._recent = recent
