"""Attention maps side by side, as in Figure 3 of APP's paper."""

from dataclasses import dataclass
from math import ceil

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPen

from mocap_app.gui.panes.inspector.figure import CENTRE, LEFT, LINE, MARGIN, RIGHT, Figure, font
from mocap_app.gui.theme import Theme
from mocap_app.inspection.values import Attention

_COLOURS = pg.colormap.get("viridis")
_GAP = 10
_NAMES, _TIMES, _BAR = 88, 52, 70
"""The room for labels, and for the colour bar."""
_SMALLEST_TEXT = 7
_ROUND_STEPS = (1, 3, 6, 15, 30, 60, 150, 300)
"""Numbers of frames that make round times."""
_SAVED_CELL = 8
"""The pixels along a cell of a saved map. Some SVG viewers would blur a single one."""


@dataclass(frozen=True)
class Cell:
    layer: int
    row: int
    column: int


class AttentionFigure(Figure):
    values: Attention

    def __init__(self, colours: Theme) -> None:
        super().__init__(colours)
        self.boxes: dict[int, QRectF] = {}
        """By layer."""
        self.chosen: Cell | None = None
        self.images: list[pg.ImageItem] = []
        self._pointer: QPointF | None = None
        self._columns = 1
        self.bar = pg.ColorBarItem(width=12, colorMap=_COLOURS, interactive=False, colorMapMenu=False)
        self.bar.axis.setTextPen(colours.muted)
        self.bar.axis.setStyle(tickFont=font(11), maxTickLevel=0)
        self.bar.getAxis("left").setWidth(1)
        for edge in ("left", "right", "top", "bottom"):
            self.bar.getAxis(edge).setPen(colours.line)
        self.addItem(self.bar)

    @property
    def _layers(self) -> list[int]:
        return self.options.layers_of(len(self.values.layers))

    @property
    def _labels(self) -> int:
        return _NAMES if self.values.names else _TIMES

    def page_size(self) -> QSize:
        count = len(self._layers)
        rows, side = ceil(count / 3), 300 if count > 1 else 480
        width = self._labels + ceil(count / rows) * (side + _GAP) + _BAR + 2 * MARGIN
        return QSize(width, LINE + rows * (side + LINE) + self._labels + MARGIN)

    def arrange(self, room: QRectF) -> None:
        layers = self._layers
        room = room.adjusted(self._labels, LINE, -_BAR, -self._labels)
        side, self._columns = max(
            (min(room.width() / columns - _GAP, room.height() / ceil(len(layers) / columns) - LINE), columns)
            for columns in range(1, len(layers) + 1)
        )
        side, self.boxes = max(int(side), 4), {}
        for index, layer in enumerate(layers):
            row, column = divmod(index, self._columns)
            corner = room.topLeft() + QPointF(column * (side + _GAP), LINE + row * (side + LINE))
            self.boxes[layer] = QRectF(corner.x(), corner.y(), side, side)
        self.bar.setGeometry(QRectF(room.x() + self._columns * (side + _GAP), room.y() + LINE - 2, _BAR, side + 4))
        self._fill([self.values.map(layer, self.options.head) for layer in layers])

    def _fill(self, maps: list[np.ndarray]) -> None:
        if self.options.scale_each:
            maps = [(each - each.min()) / (np.ptp(each) or 1) for each in maps]
        levels = 0, float(max(each.max() for each in maps))
        self.bar.setLevels(levels)
        while len(self.images) < len(maps):
            self.images.append(pg.ImageItem(axisOrder="row-major", colorMap=_COLOURS))
            self.images[-1].setZValue(-1)  # Drawn after the bar, it would have the bar's clip in an SVG.
            self.addItem(self.images[-1])
        for index, image in enumerate(self.images):
            image.setVisible(index < len(maps))
        for image, values, box in zip(self.images, maps, self.boxes.values(), strict=False):
            image.setImage(np.kron(values, np.ones((_SAVED_CELL,) * 2)) if self.saving else values, levels=levels)
            image.setRect(box)

    def cell_at(self, position: QPointF) -> Cell | None:
        for layer, box in self.boxes.items():
            row, column = ((position - box.topLeft()) / self._cell_side(layer)).toTuple()[::-1]  # type: ignore[index]
            if min(row, column) >= 0 and max(row, column) < self._cells(layer):
                return Cell(layer, int(row), int(column))
        return None

    def cell_box(self, cell: Cell) -> QRectF:
        box, side = self.boxes[cell.layer], self._cell_side(cell.layer)
        return QRectF(box.x() + cell.column * side, box.y() + cell.row * side, side, side)

    def _cells(self, layer: int) -> int:
        return self.values.layers[layer - 1].shape[-1]

    def _cell_side(self, layer: int) -> float:
        return self.boxes[layer].width() / self._cells(layer)

    def _marked(self) -> list[Cell]:
        """The cell under the pointer, then the chosen one."""
        cells = (self._pointer and self.cell_at(self._pointer), self.chosen)
        return [cell for cell in cells if cell and cell.layer in self.boxes]

    @property
    def readout(self) -> str:
        for cell in self._marked():
            labels, value = self.values.labels(cell.layer), self.values.map(cell.layer, self.options.head)
            weight = value[cell.row, cell.column]
            return f"Layer {cell.layer}: {labels[cell.row]} → {labels[cell.column]} = {weight:.4f}"
        return ""

    def draw(self, painter: QPainter) -> None:
        head = f"head {self.options.head}" if self.options.head else "mean of the heads"
        scale = ", each map scaled from 0 to 1" if self.options.scale_each else ""
        top = QRectF(MARGIN, MARGIN / 2, self.width() - 2 * MARGIN, LINE)
        if self.readout:
            self.draw_text(painter, top, self.readout, LEFT)
        else:
            title = f"{self.values.title}, frame {self.frame}, {head}{scale}"
            self.draw_text(painter, top, title, LEFT, self.colours.muted)
        for layer, box in self.boxes.items():
            self.draw_text(painter, QRectF(box.x(), box.y() - LINE, box.width(), LINE), f"Layer {layer}", CENTRE)
        marked = self._marked()
        for index, layer in enumerate(self.boxes):
            self._draw_labels(painter, layer, index, marked[0] if marked else None)
        painter.setBrush(Qt.BrushStyle.NoBrush)
        for cell in marked:
            for colour, width in (("black", 3.5), ("white", 1.5)):
                painter.setPen(QPen(QColor(colour), width))
                painter.drawRect(self.cell_box(cell))

    def _draw_labels(self, painter: QPainter, layer: int, index: int, marked: Cell | None) -> None:
        """Down the left of the first column, and under the last map of each."""
        box, side, labels = self.boxes[layer], self._cell_side(layer), self.values.labels(layer)
        if self.values.names:
            every = ceil(_SMALLEST_TEXT / side)
            painter.setFont(font(int(np.clip(every * side, _SMALLEST_TEXT, 12))))
            shown = range(0, len(labels), every)
        else:
            every = next((step for step in _ROUND_STEPS if step * side >= 20), len(labels))
            now = int(abs(self.values.seconds[layer - 1]).argmin())
            painter.setPen(QPen(QColor("white"), 1, Qt.PenStyle.DotLine))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawRect(QRectF(box.x(), box.y() + now * side, box.width(), side))
            painter.setFont(font(11))
            shown = range(now % every, len(labels), every)
        for at in shown:
            row, column = (
                self.colours.text if marked and at == getattr(marked, axis) else self.colours.muted
                for axis in ("row", "column")
            )
            if index % self._columns == 0:
                self.draw_text(painter, QRectF(0, box.y() + at * side, box.x() - 4, side), labels[at], RIGHT, row)
            if index + self._columns >= len(self.boxes):
                under = QRectF(box.x() + at * side, box.bottom() + 4, side, self._labels)
                self.draw_vertical_text(painter, under, labels[at], RIGHT, column)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._pointer = event.position()
        self.scene().update()

    def leaveEvent(self, event: QEvent) -> None:
        self._pointer = None
        self.scene().update()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self.clicked.emit(self.cell_at(event.position()))
