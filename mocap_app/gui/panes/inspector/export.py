"""A panel's figure as a PNG or SVG file, with or without a window."""

import sys
from typing import Any

from PySide6.QtCore import QBuffer, QRectF, Qt
from PySide6.QtGui import QImage, QPainter
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import QApplication

from mocap_app.gui.panes.inspector.attention import AttentionFigure
from mocap_app.gui.panes.inspector.compare import CompareFigure
from mocap_app.gui.panes.inspector.figure import PAPER
from mocap_app.gui.panes.inspector.sampling import SamplingFigure
from mocap_app.inspection.options import FigureOptions

_FIGURES = {"sampling": SamplingFigure, "attention": AttentionFigure, "compare": CompareFigure}
_PNG_SCALE = 2


def render(panel: str, values: Any, frame: int, options: FigureOptions, suffix: str) -> bytes:
    if not QApplication.instance():
        # Only on Linux does Qt need a display, and only there does it find fonts without one.
        QApplication(["mocap", *(["-platform", "offscreen"] if sys.platform == "linux" else [])])
    figure = _FIGURES[panel](PAPER)
    figure.setAttribute(Qt.WidgetAttribute.WA_DontShowOnScreen)
    figure.present(values, frame, options)
    figure.resize(size := figure.page_size())
    figure.show()
    file = QBuffer()
    file.open(QBuffer.OpenModeFlag.WriteOnly)
    page: QSvgGenerator | QImage
    if suffix == ".svg":
        page = QSvgGenerator(QSvgGenerator.SvgVersion.Svg11)
        page.setOutputDevice(file)
        page.setSize(size)
        page.setViewBox(figure.rect())
        page.setResolution(figure.logicalDpiX())
        page.setTitle(f"Frame {frame}")
        page.setDescription("")
    else:
        page = QImage(size * _PNG_SCALE, QImage.Format.Format_RGB32)
        page.setDevicePixelRatio(_PNG_SCALE)
    with QPainter(page) as painter:
        figure.render(painter, QRectF(figure.rect()), figure.rect())
    if isinstance(page, QImage):
        page.save(file, "PNG")  # type: ignore[call-overload]
    figure.hide()
    figure.deleteLater()
    return bytes(file.data().data())
