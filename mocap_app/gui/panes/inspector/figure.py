"""What the three figures share. The window shows one, and a saved picture is another of the same class on white."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QFont, QPainter, QResizeEvent

from mocap_app.gui.theme import THEMES, Theme
from mocap_app.inspection.options import FigureOptions

PAPER = replace(THEMES["light"], base="#ffffff")
LINE = 20
"""The height of a line of text."""
MARGIN = 8
LEFT, RIGHT = (
    Qt.AlignmentFlag.AlignVCenter | side for side in (Qt.AlignmentFlag.AlignLeft, Qt.AlignmentFlag.AlignRight)
)
CENTRE = Qt.AlignmentFlag.AlignCenter


class Figure(pg.GraphicsView):
    """A scene in the widget's own pixels: pyqtgraph's items that `arrange` places, under what `draw` paints."""

    clicked = Signal(object)
    """What is under the pointer: the name of a joint, a `Cell` or None, or a frame."""

    def __init__(self, colours: Theme) -> None:
        self.values: Any = None
        super().__init__(background=colours.base)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.colours, self.options, self.frame = colours, FigureOptions(), 0
        self.saving = colours is PAPER

    def present(self, values: Any, frame: int, options: FigureOptions) -> None:
        self.values, self.frame, self.options = values, frame, options
        self._refresh()

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        super().resizeEvent(event)
        if self.values is not None:
            self._refresh()

    def _refresh(self) -> None:
        self.arrange(QRectF(self.rect()).adjusted(MARGIN, MARGIN / 2, -MARGIN, -MARGIN / 2))
        self.scene().update()

    def drawForeground(self, painter: QPainter, exposed: QRectF) -> None:
        if self.values is not None:
            painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
            painter.setFont(font(12))
            painter.setClipRect(self.rect())  # Qt's SVG writer would keep the clip of the last item.
            self.draw(painter)

    def arrange(self, room: QRectF) -> None:
        raise NotImplementedError

    def draw(self, painter: QPainter) -> None:
        raise NotImplementedError

    def page_size(self) -> QSize:
        """Of a saved picture."""
        raise NotImplementedError

    def add_axes(self, left: str, bottom: str) -> pg.PlotItem:
        """Curves go on them through `on_axes`. Many SVG viewers stretch the pen of pyqtgraph's own with the data."""
        plot = pg.PlotItem(enableMenu=False)
        plot.hideButtons()
        plot.setMouseEnabled(False, False)
        plot.disableAutoRange()
        for edge, text in (("left", left), ("bottom", bottom)):
            axis = plot.getAxis(edge)
            axis.setPen(self.colours.line)
            axis.setTextPen(self.colours.muted)
            axis.setStyle(tickFont=font(11), maxTickLevel=0)
            axis.enableAutoSIPrefix(False)
            axis.setLabel(text, color=self.colours.muted, **{"font-size": "11px"})
        plot.getAxis("left").setWidth(46)
        plot.getAxis("bottom").setHeight(34 if bottom else 18)
        self.addItem(plot)
        return plot

    def draw_text(
        self, painter: QPainter, box: QRectF, text: str, align: Qt.AlignmentFlag = CENTRE, colour: str = ""
    ) -> None:
        painter.setPen(QColor(colour or self.colours.text))
        painter.drawText(box, align | Qt.TextFlag.TextDontClip, text)

    def draw_vertical_text(self, painter: QPainter, box: QRectF, text: str, *style: Any) -> None:
        painter.save()
        painter.translate(box.bottomLeft())
        painter.rotate(-90)
        self.draw_text(painter, QRectF(0, 0, box.height(), box.width()), text, *style)
        painter.restore()

    def legend(self, painter: QPainter, corner: QPointF, entries: Sequence[tuple[str, str, str]]) -> None:
        """A line of (sign, its colour, its meaning)."""
        box = QRectF(corner.x(), corner.y(), 0, LINE)
        for marker, colour, meaning in entries:
            for text, shade, gap in ((marker, colour, 4), (meaning, self.colours.muted, 14)):
                self.draw_text(painter, box, text, LEFT, shade)
                box.translate(painter.fontMetrics().horizontalAdvance(text) + gap, 0)


def font(pixels: int) -> QFont:
    """Sized in pixels, so that a saved picture does not depend on the screen."""
    result = QFont()
    result.setPixelSize(pixels)
    return result


def on_axes(plot: pg.PlotItem, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """(..., 2) where those values are in the figure."""
    box, (across, up) = plot.getViewBox().sceneBoundingRect(), plot.viewRange()
    x, y = np.interp(x, across, [box.left(), box.right()]), np.interp(y, up, [box.bottom(), box.top()])
    return np.stack(np.broadcast_arrays(x, y), -1)


def to_pairs(curves: np.ndarray) -> np.ndarray:
    """Polylines (..., N, 2) as pairs of points (..., N - 1, 2, 2)."""
    return np.stack([curves[..., :-1, :], curves[..., 1:, :]], -2)
