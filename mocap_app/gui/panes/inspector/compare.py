"""The lifter alone against APP: both poses in one frame, and their distance over time."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QMouseEvent, QPainter

from mocap_app.gui.painting import draw_lines
from mocap_app.gui.panes.inspector.figure import CENTRE, LINE, MARGIN, Figure, on_axes, to_pairs
from mocap_app.gui.state.frames import row_of
from mocap_app.gui.theme import GHOST, Theme
from mocap_app.inspection.values import Comparison
from mocap_app.skeleton import JOINTS, PARENTS

_BONES = np.array([(PARENTS[joint], joint) for joint in range(1, len(JOINTS))])
# name: the directions in the camera's axes that run rightward and downward
_VIEWS = {"Camera": np.array([(1, 0, 0), (0, 1, 0)]), "Side": np.array([(0, 0, 1), (0, 1, 0)])}


class CompareFigure(Figure):
    values: Comparison

    def __init__(self, colours: Theme) -> None:
        super().__init__(colours)
        self._boxes: list[QRectF] = []
        self._plot = self.add_axes("mm", "Seconds")

    def page_size(self) -> QSize:
        return QSize(1100, 380)

    def arrange(self, room: QRectF) -> None:
        values, room = self.values, room.adjusted(0, LINE, 0, 0)
        width = min(0.65 * room.height(), room.width() / 5)
        self._boxes = [QRectF(room.x() + n * width, room.y(), width, room.height()) for n in range(len(_VIEWS))]
        self._plot.setGeometry(room.adjusted(len(_VIEWS) * width, 0, 0, 0))
        span = values.times[0], max(values.times[-1], values.times[0] + 0.1)
        self._plot.setRange(xRange=span, yRange=(0, 1.05 * max(float(values.farthest.max()), 1)), padding=0)

    def draw(self, painter: QPainter) -> None:
        values, colours = self.values, self.colours
        alone, with_app = (GHOST, colours.accent) if values.take_has_app else (colours.accent, GHOST)
        mean, farthest = "Mean", "Farthest joint"
        self._draw_plot(painter)
        if (row := row_of(values.alone.frames, self.frame)) is not None:
            distances = values.distances[row]
            mean = f"Mean {distances.mean():.0f} mm"
            farthest = f"Farthest {distances.max():.0f} mm, {JOINTS[distances.argmax()].replace('_', ' ')}"
            self._draw_poses(painter, row, alone, with_app)
        entries = [("●", alone, f"{values.host} alone"), ("●", with_app, "With APP")]
        entries += [("—", colours.text, mean), ("—", colours.muted, farthest)]
        self.legend(painter, QPointF(MARGIN, MARGIN / 2), entries + [("", "", f"Frame {self.frame}")] * self.saving)

    def _draw_plot(self, painter: QPainter) -> None:
        """Where frames share a column of pixels, the greatest of them stands for all."""
        values, frames = self.values, self.values.alone.frames
        columns = on_axes(self._plot, values.times, np.zeros(1))[:, 0].astype(int)
        first = np.unique(columns, return_index=True)[1]
        unbroken = frames[first[1:]] - frames[first[1:] - 1] == 1
        for curve, colour in ((values.farthest, self.colours.muted), (values.mean, self.colours.text)):
            points = on_axes(self._plot, values.times[first], np.maximum.reduceat(curve, first))
            draw_lines(painter, to_pairs(points)[unbroken], colour, 1)
        now = np.interp([self.frame], frames, values.times)
        draw_lines(painter, on_axes(self._plot, now, np.array(self._plot.viewRange()[1])), self.colours.accent, 1.5)

    def _draw_poses(self, painter: QPainter, row: int, *colours: str) -> None:
        values = self.values
        poses = np.array([values.alone.positions[row], values.with_app.positions[row]]) @ values.camera[row]
        for box, (name, axes) in zip(self._boxes, _VIEWS.items(), strict=True):
            flat = poses @ axes.T
            flat -= (flat.min((0, 1)) + flat.max((0, 1))) / 2
            width, height = np.maximum(2.1 * abs(flat).max((0, 1)), [0.1, values.alone.height])
            scale = min(box.width() / width, (box.height() - LINE) / height)
            middle = box.center().x(), box.center().y() - LINE / 2
            for pose, colour in zip(flat * scale + middle, colours, strict=True):
                draw_lines(painter, pose[_BONES], colour, 2.2)
            foot = QRectF(box.x(), box.bottom() - LINE, box.width(), LINE)
            self.draw_text(painter, foot, name, CENTRE, self.colours.muted)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        view = self._plot.getViewBox()
        if event.buttons() & Qt.MouseButton.LeftButton and view.sceneBoundingRect().contains(event.position()):
            seconds = view.mapSceneToView(event.position()).x()
            self.clicked.emit(int(self.values.alone.frames[abs(self.values.times - seconds).argmin()]))

    mouseMoveEvent = mousePressEvent
