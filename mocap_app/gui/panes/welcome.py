"""What the window shows while nothing is open."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QFrame, QLabel, QWidget

from mocap_app.gui.state import preferences
from mocap_app.gui.widgets.controls import button, label
from mocap_app.gui.widgets.icons import logo
from mocap_app.gui.widgets.layouts import hbox, vbox
from mocap_app.system.files import RESOURCES

SAMPLE = RESOURCES / "sample.mp4"
WIDTH = 560


class WelcomePage(QWidget):
    def __init__(
        self, browse: Callable[[], None], open_path: Callable[[Path], None], queue: Callable[[], None]
    ) -> None:
        super().__init__()
        self._open = open_path
        badge = QLabel(pixmap=logo().pixmap(256), scaledContents=True)
        badge.setFixedSize(64, 64)
        choose = button("Open a Video…", browse, "Or a photo, a project or a file of keypoints (Ctrl+O)")
        choose.setDefault(True)
        sample = button("Try the Sample", lambda: open_path(SAMPLE), "Capture the clip that comes with the app")
        many = button("Capture Many Clips…", queue, "Queue them, and export each when it is done")
        lead = label("Drop a video here", "lead")
        advice = label("Best with the whole body in view, good light and a steady camera.", "muted")
        drop = QFrame()
        drop.setObjectName("drop")
        drop.setFixedWidth(WIDTH)
        rows = (hbox(None, *row, None) for row in ([lead], [choose, sample, many], [advice]))
        drop.setLayout(vbox(*rows, spacing=18, margins=(24, 34, 24, 30)))

        self._recent = QWidget()
        self._page = vbox(spacing=8)
        self.setLayout(self._page)
        tagline = label("3D motion from one ordinary video. It never leaves this computer.", "muted")
        tagline.setContentsMargins(0, 0, 0, 12)
        self._page.addStretch(2)
        for widget in (badge, label("Mocap", "title"), tagline, drop, self._recent):
            self._page.addWidget(widget, alignment=Qt.AlignmentFlag.AlignHCenter)
        self._page.addStretch(3)

    def showEvent(self, event: QShowEvent) -> None:
        recent = QWidget()
        recent.setFixedWidth(WIDTH)
        recent.setLayout(rows := vbox(spacing=0, margins=(0, 8, 0, 0)))
        if paths := preferences.recent_files():
            rows.addWidget(label("  Recent", "heading"))
        for path in paths:
            name, folder = self._elided(path.name), self._elided("Sample" if path == SAMPLE else str(path.parent))
            link = button(name, partial(self._open, path), str(path), "link")
            link.setLayout(hbox(None, label(folder, "muted"), margins=(0, 0, 8, 0)))
            rows.addWidget(link)
        self._page.replaceWidget(self._recent, recent)
        self._recent.hide()
        self._recent.deleteLater()
        self._recent = recent

    def _elided(self, text: str) -> str:
        return self.fontMetrics().elidedText(text, Qt.TextElideMode.ElideMiddle, WIDTH // 2 - 20)
