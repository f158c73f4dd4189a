"""Where APP reads, as in Figure 4 of its paper: the start and the learned points on the crop and its feature maps."""

from dataclasses import dataclass

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QImage, QMouseEvent, QPainter

from mocap_app.gui import theme
from mocap_app.gui.painting import draw_lines, to_qimage
from mocap_app.gui.panes.inspector.figure import LINE, MARGIN, Figure, on_axes, to_pairs
from mocap_app.gui.theme import Theme
from mocap_app.inspection.values import Sampling
from mocap_app.skeleton import JOINT, JOINTS

START, LEARNED = "#ffa01e", "#ff2ee6"
# Dark blue, so that both kinds of point stand out everywhere on a map.
_SHADES = pg.ColorMap([0, 0.55, 1], ["#070b1c", "#1c5a78", "#a9dcd6"]).getLookupTable(nPts=256, alpha=False)
_CROSS = np.array([[(-1, -1), (1, 1)], [(-1, 1), (1, -1)]])
_PLUS = np.array([[(-1.3, 0), (1.3, 0)], [(0, -1.3), (0, 1.3)]])
"""The marker of a start point. The two kinds of point differ in more than hue."""
_GAP = 4
_PLOT = 190
"""The width of the plot."""
_CLOSEST = 0.22
"""The least of the crop's side that a tile shows."""


@dataclass(frozen=True)
class Tile:
    layer: int
    level: int
    """0 for the crop, then the maps."""
    box: QRectF


class SamplingFigure(Figure):
    values: Sampling

    def __init__(self, colours: Theme) -> None:
        super().__init__(colours)
        self.tiles: list[Tile] = []
        self._headings: list[tuple[QRectF, str]] = []
        self._pictures: list[QImage] = []
        self._corner, self._side = np.zeros(2), 1.0
        self._plot = self.add_axes("Offset length, video pixels", "Layer")

    def page_size(self) -> QSize:
        layers, levels = len(self._layers), len(self.values.maps) + 1
        across, down = (4, 2) if layers == 1 else (levels, layers)
        return QSize(across * 260 + _PLOT + 3 * MARGIN + LINE, down * 260 + (3 if layers == 1 else 2) * LINE + MARGIN)

    def to_screen(self, points: np.ndarray, tile: Tile) -> np.ndarray:
        """For points in the crop's units."""
        return (points - self._corner) / self._side * tile.box.width() + [tile.box.x(), tile.box.y()]

    @property
    def _layers(self) -> list[int]:
        return self.options.layers_of(len(self.values.learned))

    @property
    def _joints(self) -> list[int]:
        return [JOINT[self.options.joint]] if self.options.joint else list(range(len(JOINTS)))

    def arrange(self, room: QRectF) -> None:
        self._fit_to_points()
        self._pictures = [to_qimage(self.values.image), *(_shaded(level) for level in self.values.strengths)]
        self.tiles, self._headings = [], []
        grid = room.adjusted(0, LINE, -_PLOT - MARGIN, 0)
        (self._arrange_one if len(self._layers) == 1 else self._arrange_many)(grid)
        last = self.tiles[-1].box
        width = min(room.right() - last.right() - MARGIN, 1.8 * _PLOT)
        height = min(last.bottom() - grid.top() - LINE, 1.6 * width)
        self._plot.setGeometry(QRectF(last.right() + MARGIN, grid.top() + LINE, width, height))
        self._scale_plot()

    def _fit_to_points(self) -> None:
        """Show the square that holds the points. For the whole body, no more than the crop."""
        points = np.concatenate([self.values.start[None], self.values.learned])[[0, *self._layers]]
        points = points[:, self._joints].reshape(-1, 2)
        points = points if self.options.joint else points.clip(0.05, 0.95)
        self._side = max(float(np.ptp(points, axis=0).max()) + 0.1, _CLOSEST)
        self._corner = (points.min(0) + points.max(0) - self._side) / 2
        if not self.options.joint:
            self._corner = self._corner.clip(0, 1 - self._side)

    def _names(self) -> list[str]:
        maps = (f"Map {n}, {level.shape[2]}×{level.shape[1]}" for n, level in enumerate(self.values.maps, 1))  # noqa: RUF001
        return ["Crop", *maps]

    def _arrange_one(self, room: QRectF) -> None:
        """The crop large, and the maps two by two beside it."""
        [layer], names = self._layers, self._names()
        step = max(min(room.width() / 4, room.height() / 2 - LINE), 2 * _GAP)
        large = 2 * step - _GAP
        self.tiles.append(Tile(layer, 0, QRectF(room.x(), room.y() + LINE, large, large)))
        for level in range(1, len(names)):
            row, column = divmod(level - 1, 2)
            x, y = room.x() + (2 + column) * step, room.y() + LINE + row * step
            self.tiles.append(Tile(layer, level, QRectF(x, y, step - _GAP, step - _GAP)))
        for tile, name in zip(self.tiles, [f"Layer {layer} on the crop", *names[1:]], strict=True):
            y = tile.box.bottom() if tile.level > 2 else room.y()
            self._headings.append((QRectF(tile.box.x(), y, tile.box.width(), LINE), name))

    def _arrange_many(self, room: QRectF) -> None:
        """A layer to a row, or to a column if that gives larger tiles."""
        room = room.adjusted(LINE, LINE, 0, 0)
        layers, names = self._layers, self._names()
        columns, rows = names, [f"Layer {layer}" for layer in layers]
        steps = [min(room.width() / len(a), room.height() / len(b)) for a, b in ((columns, rows), (rows, columns))]
        turned, step = steps[1] > steps[0], max(*steps, 2 * _GAP)
        if turned:
            columns, rows = rows, columns
        side = step - _GAP
        for index, layer in enumerate(layers):
            for level in range(len(names)):
                x, y = (index, level) if turned else (level, index)
                self.tiles.append(Tile(layer, level, QRectF(room.x() + x * step, room.y() + y * step, side, side)))
        self._headings += [(QRectF(room.x() + i * step, room.y() - LINE, side, LINE), t) for i, t in enumerate(columns)]
        self._headings += [(QRectF(room.x() - LINE, room.y() + i * step, LINE, side), t) for i, t in enumerate(rows)]

    @property
    def lengths(self) -> np.ndarray:
        """(curves, L) for the plot: a curve for each joint, or for each point of one joint."""
        lengths = self.values.offset_lengths[:, self._joints]
        return (lengths[:, 0] if self.options.joint else lengths.mean(-1)).T

    def _scale_plot(self) -> None:
        count, longest = len(self.values.learned), max(float(self.lengths.max()), 0.1)
        top = 2 ** (np.ceil(2 * np.log2(longest)) / 2)  # In steps, so that the axis does not change with every frame.
        self._plot.getAxis("bottom").setTicks([[(layer, str(layer)) for layer in range(1, count + 1)]])
        self._plot.setRange(xRange=(0.6, count + 0.4), yRange=(0, 1.05 * top), padding=0)

    def _draw_plot(self, painter: QPainter) -> None:
        curves = on_axes(self._plot, np.arange(len(self.values.learned)) + 1, self.lengths)
        draw_lines(painter, to_pairs(curves), theme.faded(self.colours.muted, 0.4), 1)
        draw_lines(painter, to_pairs(curves.mean(0)), LEARNED, 2)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(LEARNED))
        for x, y in curves.mean(0):
            painter.drawEllipse(QPointF(x, y), 3.5, 3.5)

    def draw(self, painter: QPainter) -> None:
        whom = (self.options.joint or "all joints").replace("_", " ")
        entries = [("+", START, "Start"), ("✕", LEARNED, "Learned"), ("", "", f"Frame {self.values.frame}, {whom}")]
        self.legend(painter, QPointF(MARGIN, MARGIN / 2), entries)
        for box, text in self._headings:
            fits = painter.fontMetrics().horizontalAdvance(text) < max(box.width(), box.height())
            draw_text = self.draw_vertical_text if box.height() > box.width() else self.draw_text
            draw_text(painter, box, text if fits else text.partition(",")[0])
        self._draw_plot(painter)
        for tile in self.tiles:
            painter.save()
            painter.setClipRect(tile.box)
            self._draw_tile(painter, tile)
            painter.restore()

    def _draw_tile(self, painter: QPainter, tile: Tile) -> None:
        values, picture = self.values, self._pictures[tile.level]
        corners = self.to_screen(np.array([[0, 0], [1, 1]]), tile)
        painter.fillRect(tile.box, QColor("black"))
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, tile.level == 0)
        if self.saving and tile.level:
            picture = picture.scaled(self._pictures[0].size())  # Some SVG viewers would blur the cells.
        painter.drawImage(QRectF(QPointF(*corners[0]), QPointF(*corners[1])), picture)

        learned, offsets = (each[tile.layer - 1, self._joints] for each in (values.learned, values.offsets))
        pixels = tile.box.width() / self._side
        arm = float(np.clip(pixels / 140, 1.5 if self.options.joint else 0.5, 4))
        # Lines of at most one of the screen's own pixels are several times quicker to draw.
        thin = min(0.6 * arm + 0.2, 1 if self.saving else 1 / self.devicePixelRatio())
        width = 1.6 if self.options.joint else thin
        joins = self.to_screen(np.stack([learned - offsets, learned], -2), tile)
        draw_lines(painter, joins, theme.faded("white", 0.8 if self.options.joint else 0.45), 0.9 * thin)
        for points, marker, colour in ((values.start[self._joints], _PLUS, START), (learned, _CROSS, LEARNED)):
            draw_lines(painter, self.to_screen(points, tile)[..., None, None, :] + arm * marker, colour, width)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        position = event.position()
        tile = next((tile for tile in self.tiles if tile.box.contains(position)), None)
        if tile and event.button() == Qt.MouseButton.LeftButton:
            joints = self.to_screen(self.values.start.mean(1), tile)
            self.clicked.emit(JOINTS[np.linalg.norm(joints - [position.x(), position.y()], axis=1).argmin()])


def _shaded(strength: np.ndarray) -> QImage:
    return to_qimage(_SHADES[np.interp(strength, np.quantile(strength, [0.02, 0.995]), [0, 255]).astype(int)])
