"""Line icons on a grid of 24, drawn in the theme's colours at whatever size the screen needs."""

from PySide6.QtCore import QRect, QSize, Qt
from PySide6.QtGui import QIcon, QIconEngine, QPainter, QPixmap
from PySide6.QtSvg import QSvgRenderer

from mocap_app.gui import theme
from mocap_app.system.files import RESOURCES

_PATHS = {
    "open": "M3 19V5h6l2 3h8v3M3 19l3-8h16l-3 8z",
    "save": "M4 4h13l3 3v13H4zM8 4v5h7V4M8 20v-7h8v7",
    "undo": "M8 5l-4 4 4 4M4 9h11a5 5 0 0 1 0 10h-4",
    "redo": "M16 5l4 4-4 4M20 9H9a5 5 0 0 0 0 10h4",
    "play": "M7 4l13 8-13 8z",
    "pause": "M7 5h2v14H7zM15 5h2v14h-2z",
    "first": "M6 6v12M19 6l-9 6 9 6z",
    "last": "M18 6v12M5 6l9 6-9 6z",
    "previous": "M15 6l-6 6 6 6",
    "next": "M9 6l6 6-6 6",
    "loop": "M4 12V7h15M16 4l3 3-3 3M20 12v5H5M8 14l-3 3 3 3",
    "in": "M13 4H7v16h6M11 12h7",
    "out": "M11 4h6v16h-6M6 12h7",
    "doubt": "M12 4l9 16H3zM12 10v4M12 17v.1",
    "swap": "M4 8h16M16 4l4 4-4 4M20 16H4M8 12l-4 4 4 4",
    "discard": "M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13",
    "trim": "M7 3v14h14M3 7h14v14",
    "box": "M4 8V4h4M16 4h4v4M20 16v4h-4M8 20H4v-4M12 9v6M9 12h6",
    "shown": "M2 12q10-13 20 0-10 13-20 0zM10 12a2 2 0 1 0 4 0 2 2 0 1 0-4 0",
    "hidden": "M3 10q9 10 18 0M6 13l-2 3M12 15v4M18 13l2 3",
    "close": "M6 6l12 12M18 6L6 18",
    "solid": "M10 4a2 2 0 1 0 4 0 2 2 0 1 0-4 0M7 9h10v6h-2v7H9v-7H7z",
    "sticks": "M10 4a2 2 0 1 0 4 0 2 2 0 1 0-4 0M12 7v7l-4 8M12 14l4 8M5 12l7-3 7 3",
    "fit": "M4 9V4h5M15 4h5v5M20 15v5h-5M9 20H4v-5",
    "camera": "M3 7h12v10H3zM15 11l6-3v8l-6-3",
    "trail": "M3 18c5 0 3-11 8-11s3 8 7 8M21 15v.1",
    "follow": "M12 2v4M12 18v4M2 12h4M18 12h4M6 12a6 6 0 1 0 12 0 6 6 0 1 0-12 0M12 12v.1",
}
_SVG = (
    '<svg viewBox="0 0 24 24"><path d="{path}" fill="none" stroke="{colour}" opacity="{opacity}" '
    'stroke-width="1.7" stroke-linecap="round" stroke-linejoin="round"/></svg>'
)


class _Engine(QIconEngine):
    def __init__(self, name: str) -> None:
        super().__init__()
        self._name = name

    def paint(self, painter: QPainter, rect: QRect, mode: QIcon.Mode, state: QIcon.State) -> None:
        opacity = 0.35 if mode == QIcon.Mode.Disabled else 1
        svg = _SVG.format(path=_PATHS[self._name], colour=theme.current().text, opacity=opacity)
        QSvgRenderer(svg.encode()).render(painter, rect)

    def pixmap(self, size: QSize, mode: QIcon.Mode, state: QIcon.State) -> QPixmap:
        pixmap = QPixmap(size)
        pixmap.fill(Qt.GlobalColor.transparent)
        with QPainter(pixmap) as painter:
            self.paint(painter, pixmap.rect(), mode, state)
        return pixmap

    def clone(self) -> QIconEngine:
        return _Engine(self._name)


def icon(name: str) -> QIcon:
    return QIcon(_Engine(name))


def logo() -> QIcon:
    return QIcon(str(RESOURCES / "icon.svg"))
