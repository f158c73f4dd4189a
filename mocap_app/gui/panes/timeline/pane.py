"""The timeline: scrub, mark a range, choose and hide people, set foot contacts."""

from collections.abc import Callable

import numpy as np
from PySide6.QtCore import QEvent, QPoint, QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QBrush, QColor, QContextMenuEvent, QMouseEvent, QPainter, QPen, QPixmap, QWheelEvent
from PySide6.QtWidgets import QAbstractScrollArea, QFrame

from mocap_app.edits import SetContact, Trim
from mocap_app.gui import theme
from mocap_app.gui.panes.timeline import lanes
from mocap_app.gui.panes.timeline.lanes import FEET, HEADER, LANE, RULER, Axis
from mocap_app.gui.state.document import Document
from mocap_app.gui.state.playhead import Playhead
from mocap_app.take import Person

FEWEST_FRAMES = 20
"""In view, when zoomed in all the way."""
LOOKING = "Looking for people…"
NOBODY = "Nobody yet. Press B and draw a box round someone, or capture again from Settings."

LanePainter = Callable[[QPainter, Axis, int], None]
"""It is given the lane's top."""


class Timeline(QAbstractScrollArea):
    rename_requested = Signal()
    menu_requested = Signal(QPoint)
    scrolled = Signal(object)
    """The range of frames in view, after a zoom or a scroll."""

    def __init__(self, document: Document, playhead: Playhead) -> None:
        super().__init__()
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.setMinimumHeight(RULER + LANE)
        self.viewport().setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setStatusTip(
            "Drag to scrub. Shift-drag marks a range. Ctrl-drag on a foot's strip plants or frees it. "
            "Ctrl and the wheel zooms. Right-click for corrections."
        )
        self._document, self._playhead = document, playhead
        self._in_view = 1
        self._background: QPixmap | None = None
        self._background_theme = theme.current()
        self._extra_lane: LanePainter | None = None
        self._gesture = ""
        self._anchor = self._reached = 0
        document.clip_changed.connect(lambda: self.zoom(0))
        document.take_changed.connect(self._lay_out)
        document.changed.connect(self._redraw)
        playhead.moved.connect(self._follow)
        playhead.marks_changed.connect(self.viewport().update)

    @property
    def axis(self) -> Axis:
        return Axis(self.horizontalScrollBar().value(), self._in_view, max(self.viewport().width() - HEADER, 1))

    def lane_top(self, index: int) -> int:
        return RULER + index * LANE - self.verticalScrollBar().value()

    def set_extra_lane(self, paint: LanePainter | None) -> None:
        """A lane under the people's, scrolled into view."""
        self._extra_lane = paint
        self._lay_out()
        if paint:
            self.verticalScrollBar().setValue(self.verticalScrollBar().maximum())

    def zoom(self, factor: float, x: float | None = None) -> None:
        """Magnify about `x`, or about the playhead. A factor of 0 shows the whole clip."""
        count = self._playhead.count
        x = self.axis.x(self._playhead.frame) if x is None else x
        fixed = self.axis.frame(x)
        self._in_view = min(max(round(self._in_view / factor), FEWEST_FRAMES), count) if factor else count
        self._lay_out()
        self.horizontalScrollBar().setValue(round(self.axis.first + fixed - self.axis.frame(x)))
        self._emit_range()

    def sizeHint(self) -> QSize:
        return QSize(600, RULER + 2 * LANE)

    def _lay_out(self) -> None:
        across, down = self.horizontalScrollBar(), self.verticalScrollBar()
        across.setRange(0, self._playhead.count - self._in_view)
        across.setPageStep(self._in_view)
        across.setSingleStep(self._in_view // 30 + 1)
        count = len(self._document.people) + bool(self._extra_lane)
        down.setRange(0, max(RULER + LANE * count - self.viewport().height(), 0))
        down.setPageStep(self.viewport().height())
        down.setSingleStep(LANE // 3)
        self._redraw()

    def _redraw(self) -> None:
        self._background = None
        self.viewport().update()

    def _follow(self) -> None:
        frame, across = self._playhead.frame, self.horizontalScrollBar()
        if not 0 <= frame - across.value() < self._in_view:
            across.setValue(frame if frame < across.value() or not self._gesture else frame - self._in_view + 1)
        self.viewport().update()

    def resizeEvent(self, event: QEvent) -> None:
        self._lay_out()

    def scrollContentsBy(self, dx: int, dy: int) -> None:
        self._redraw()
        if dx:
            self._emit_range()

    def _emit_range(self) -> None:
        first = self.horizontalScrollBar().value()
        self.scrolled.emit(range(first, first + self._in_view))

    def _draw(self) -> QPixmap:
        """Everything that does not move while the clip plays."""
        colours, axis, height = theme.current(), self.axis, self.viewport().height()
        background = QPixmap(self.viewport().size() * self.devicePixelRatioF())
        background.setDevicePixelRatio(self.devicePixelRatioF())
        background.fill(QColor(colours.base))
        with QPainter(background) as painter:
            painter.setFont(self.font())
            painter.fillRect(0, 0, HEADER, height, QColor(colours.window))
            for index, person in enumerate(self._document.people):
                if -LANE < self.lane_top(index) < height:
                    lanes.paint_lane(painter, axis, self.lane_top(index), person, person is self._document.person)
            if self._extra_lane:
                self._extra_lane(painter, axis, self.lane_top(len(self._document.people)))
            lanes.paint_ruler(painter, axis, self._playhead.times)
            if not self._document.people:
                text = LOOKING if self._document.detecting else NOBODY
                painter.drawText(QRectF(HEADER, RULER, axis.width, height - RULER), Qt.AlignmentFlag.AlignCenter, text)
            if take := self._document.take:
                painter.setClipRect(HEADER, RULER, axis.width, height)
                painter.setPen(QPen(QColor(colours.text), 1, Qt.PenStyle.DashLine))
                for cut in take.observations.cuts:
                    painter.drawLine(QPointF(axis.x(cut), 0), QPointF(axis.x(cut), height))
                for trim in [edit for edit in take.edits if isinstance(edit, Trim)][-1:]:
                    for gone in (range(trim.start), range(trim.stop, self._playhead.count)):
                        painter.fillRect(self._area(gone), QBrush(QColor(colours.line), Qt.BrushStyle.DiagCrossPattern))
        return background

    def _area(self, frames: range) -> QRectF:
        left, right = self.axis.x(frames.start), self.axis.x(frames.stop)
        return QRectF(left, 0, right - left, self.viewport().height())

    def paintEvent(self, event: QEvent) -> None:
        colours, height = theme.current(), self.viewport().height()
        if self._background is None or self._background_theme is not colours:
            self._background, self._background_theme = self._draw(), colours
        with QPainter(self.viewport()) as painter:
            painter.drawPixmap(0, 0, self._background)
            painter.setClipRect(HEADER, 0, self.axis.width, height)
            if marks := self._dragged if self._gesture in FEET else self._playhead.marks:
                area, colour = self._area(marks), theme.SIDES.get(self._gesture, colours.text)
                painter.fillRect(area, theme.faded(colour, 0.16))
                painter.fillRect(QRectF(area.left(), 0, area.width(), 3), QColor(colour))
            x = self.axis.x(self._playhead.frame + 0.5)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.fillRect(QRectF(x - 0.75, RULER - 4, 1.5, height), QColor(colours.text))
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(colours.text))
            painter.drawPolygon([QPointF(x - 6, RULER - 9), QPointF(x + 6, RULER - 9), QPointF(x, RULER)])

    @property
    def _dragged(self) -> range:
        return range(min(self._anchor, self._reached), max(self._anchor, self._reached) + 1)

    def _frame_at(self, x: float) -> int:
        return int(np.clip(self.axis.frame(x), 0, self._playhead.count - 1))

    def _lane_at(self, y: float) -> tuple[Person | None, float]:
        """Whose lane is there, and how far down it."""
        index, depth = divmod(y - self.lane_top(0), LANE)
        people = self._document.people
        return people[int(index)] if y >= RULER and index < len(people) else None, depth

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() != Qt.MouseButton.LeftButton:
            return
        x = event.position().x()
        person, depth = self._lane_at(event.position().y())
        if person and x < lanes.EYE:
            self._document.toggle_hidden(person)
        elif person:
            self._document.choose(person.number)
        if x < HEADER:
            return
        self._anchor = self._frame_at(x)
        if event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self._gesture = "mark"
        elif event.modifiers() & Qt.KeyboardModifier.ControlModifier and person and depth > sum(lanes.BAR):
            self._gesture = "left" if depth < FEET["right"][0] else "right"
        else:
            self._gesture = "scrub"
        self._playhead.play(0)
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._gesture:
            self._reached = self._frame_at(event.position().x())
            self._playhead.seek(self._reached)
            if self._gesture == "mark":
                self._playhead.mark(self._dragged)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        side, self._gesture = self._gesture, ""
        if side in FEET and (person := self._document.person):
            plant = self._anchor not in lanes.planted(person, side)
            contact = SetContact(person.number, side, self._dragged.start, self._dragged.stop, plant)
            self._document.edit(f"{'Plant' if plant else 'Free'} {side} foot", contact)
        self.viewport().update()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if lanes.EYE <= event.position().x() < HEADER and self._lane_at(event.position().y())[0]:
            self.rename_requested.emit()
        else:
            self.mousePressEvent(event)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        if person := self._lane_at(event.pos().y())[0]:
            self._document.choose(person.number)
        self.menu_requested.emit(event.globalPos())

    def wheelEvent(self, event: QWheelEvent) -> None:
        if event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            self.zoom(1.002 ** event.angleDelta().y(), event.position().x())
        else:
            super().wheelEvent(event)
