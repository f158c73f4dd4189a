"""The video with the 2D skeletons on it: zoom and pan, choose a person, drag a joint, draw a box."""

from functools import partial

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QImage, QMouseEvent, QPainter, QPaintEvent, QPen, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QApplication, QWidget

from mocap_app.edits import Drag
from mocap_app.gui import theme
from mocap_app.gui.panes.video import overlay
from mocap_app.gui.panes.video.overlay import Pose2D
from mocap_app.gui.state.document import Document
from mocap_app.gui.state.playhead import Playhead
from mocap_app.gui.widgets.controls import action, spacer, toggle_action, toolbar
from mocap_app.gui.workers.decoder import Decoder
from mocap_app.keypoints import KEYPOINTS

REACH = 9
"""How near the pointer must be to a joint, in pixels on screen."""
CLOSEST_ZOOM = 16


class VideoPane(QWidget):
    box_drawn = Signal(int, object)
    """The frame, and left, top, right, bottom in the clip's pixels."""
    painted = Signal(object)
    """The painter, for other overlays."""

    def __init__(self, document: Document, playhead: Playhead, decoder: Decoder) -> None:
        super().__init__(mouseTracking=True, focusPolicy=Qt.FocusPolicy.ClickFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setMinimumSize(200, 140)
        self.setStatusTip(
            "Drag a joint to correct it. Click a person to choose them. The wheel zooms, and a drag pans."
        )
        self._document, self._playhead, self._decoder = document, playhead, decoder
        self.frame = 0
        """The frame of the skeletons. After a jump it changes at once; otherwise, when its picture arrives."""
        self.picture: QImage | None = None
        self.poses: list[Pose2D] = []
        self._known: dict[int, np.ndarray] = {}
        self._zoom, self._pan = 1.0, np.zeros(2)
        self._pointer = np.zeros(2)
        self._pressed_at: np.ndarray | None = None
        self._joint: tuple[Pose2D, int] | None = None
        self._moved = False
        toggle, tip = partial(toggle_action, self), "Draw a box round someone who was missed"
        self.skeletons = toggle("2D &Skeletons", self._update_poses, True, keys="Ctrl+K", icon_name="sticks")
        self.box_tool = toggle("&Add Person", self._hover, False, keys="B", icon_name="box", tip=tip)
        fit = action(self, "Fit", self._fit, icon_name="fit", tip="Show the whole picture, as a double click does")
        self.controls = toolbar(spacer(), self.skeletons, fit)
        document.clip_changed.connect(self._reset)
        document.take_changed.connect(self._on_take)
        playhead.moved.connect(self._follow)
        decoder.changed.connect(self._request)
        decoder.decoded.connect(self._show)
        decoder.previewed.connect(self._show)

    @property
    def has_footage(self) -> bool:
        return self._decoder.video is not None

    def to_screen(self, points: np.ndarray) -> np.ndarray:
        scale, corner = self._placement()
        return points * scale + corner

    def _to_clip(self, points: np.ndarray) -> np.ndarray:
        scale, corner = self._placement()
        return (points - corner) / scale

    def _sizes(self) -> tuple[np.ndarray, np.ndarray]:
        clip = self._document.clip
        return np.array([clip.width, clip.height] if clip else [16, 9]), np.array([self.width(), self.height()])

    def _placement(self) -> tuple[float, np.ndarray]:
        """The picture's scale, and where its top left corner is."""
        picture, pane = self._sizes()
        scale = float((pane / picture).min()) * self._zoom
        return scale, (pane - picture * scale) / 2 + self._pan

    def _pan_by(self, offset: np.ndarray) -> None:
        picture, pane = self._sizes()
        slack = np.maximum(picture * self._placement()[0] - pane, 0) / 2
        self._pan = np.clip(self._pan + offset, -slack, slack)
        self.update()

    def _reset(self) -> None:
        self.picture = None
        self._fit()

    def _fit(self) -> None:
        self._zoom, self._pan = 1.0, np.zeros(2)
        self._request()

    def _follow(self) -> None:
        self._request()
        if not self._playhead.rate and abs(self._playhead.frame - self.frame) > 1:
            self.frame = self._playhead.frame
            self._update_poses()

    def _on_take(self) -> None:
        self._known = {person.number: person.track.confidence.max(axis=0) > 0 for person in self._document.shown}
        self._update_poses()

    def _request(self) -> None:
        if self._decoder.video and self._document.clip:
            side = self._sizes()[0].max() * self._placement()[0] * self.devicePixelRatioF()
            self._decoder.request(self._playhead.frame, round(side), bool(self._playhead.rate))
        else:
            self._show(self._playhead.frame, None)

    def _show(self, frame: int, picture: QImage | None) -> None:
        self.frame, self.picture = frame if self._playhead.rate else self._playhead.frame, picture
        self._update_poses()

    def _update_poses(self) -> None:
        people = self._document.shown if self.skeletons.isChecked() else []
        mirrored = bool(self._document.take and self._document.take.settings.mirrored)
        known = [(person, points) for person in people if (points := self._known.get(person.number)) is not None]
        poses = [overlay.pose_at(person, self.frame, points, mirrored) for person, points in known if points.any()]
        self.poses = [pose for pose in poses if pose]
        self.poses.sort(key=lambda pose: pose.person is self._document.person)  # The chosen one on top.
        if self._pressed_at is None:
            self._joint = None
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        colours, clip = theme.current(), self._document.clip
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(theme.THEMES["dark"].base))  # A light surround would glare.
            if not clip:
                return
            area = _rectangle(self.to_screen(np.array([[0, 0], [clip.width, clip.height]])))
            if self.picture:
                self._paint_picture(painter, area, self.picture)
            else:
                painter.fillRect(area, QColor("#0d0e10"))
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for pose in self.poses:
                chosen, points_2d = pose.person is self._document.person, self.to_screen(pose.points)
                overlay.draw(painter, pose, points_2d, chosen)
                body = _rectangle(points_2d[pose.known])
                if len(self._document.people) > 1 and body.intersects(self.rect()):
                    above = QPointF(body.center().x(), body.top() - 6 - body.height() / 10)
                    overlay.tag(painter, pose.person.name, above, *([colours.accent] if chosen else []))
            self.painted.emit(painter)
            self._paint_tool(painter)

    def _paint_picture(self, painter: QPainter, area: QRectF, picture: QImage) -> None:
        """One that was decoded for this size goes on pixel for pixel, which is sharper and quicker."""
        ratio = self.devicePixelRatio()
        if abs(picture.width() - ratio * area.width()) < 1:
            picture.setDevicePixelRatio(ratio)
            painter.drawImage((area.topLeft() * ratio).toPoint().toPointF() / ratio, picture)
        else:
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.drawImage(area, picture)

    def _paint_tool(self, painter: QPainter) -> None:
        if self.box_tool.isChecked():
            overlay.tag(painter, "Drag a box round the person. Esc cancels.", QPointF(self.width() / 2, 30))
            if self._pressed_at is not None:
                painter.setPen(QPen(QColor("white"), 1.5, Qt.PenStyle.DashLine))
                painter.setBrush(theme.faded(theme.current().accent, 0.2))
                painter.drawRect(_rectangle(np.array([self._pressed_at, self._pointer])))
        elif self._joint:
            pose, index = self._joint
            x, y = self.to_screen(pose.points[index])
            painter.setPen(QPen(QColor("white"), 1.5))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawEllipse(QPointF(x, y), REACH, REACH)
            overlay.tag(painter, pose.names[index].replace("_", " "), QPointF(x, y - REACH - 6))

    def _hover(self) -> None:
        """Find the joint under the pointer."""
        self._joint, nearest = None, float(REACH)
        for pose in self.poses if self._document.editable and not self.box_tool.isChecked() else []:
            distances = np.linalg.norm(self.to_screen(pose.points) - self._pointer, axis=1)
            index = int(np.where(pose.known, distances, np.inf).argmin())
            if distances[index] <= nearest:
                self._joint, nearest = (pose, index), distances[index]
        crosshair = self.box_tool.isChecked() or self._joint
        self.setCursor(Qt.CursorShape.CrossCursor if crosshair else Qt.CursorShape.ArrowCursor)
        self.update()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() != Qt.MouseButton.LeftButton:
            return
        self._pointer = self._pressed_at = _position(event)
        self._moved = False
        self._hover()
        if self._joint or self.box_tool.isChecked():
            self._playhead.step(self.frame - self._playhead.frame)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        before, self._pointer = self._pointer, _position(event)
        if self._pressed_at is None:
            self._hover()
            return
        self._moved |= bool(np.abs(self._pointer - self._pressed_at).sum() > QApplication.startDragDistance() / 3)
        if self._joint and self._moved:
            self._move_joint(*self._joint)
        elif not self._joint and not self.box_tool.isChecked():
            self._pan_by(self._pointer - before)
        self.update()

    def _move_joint(self, held: Pose2D, index: int) -> None:
        # A picture that arrives during the drag replaces the poses.
        for pose in (held, *self.poses):
            if pose.person.number == held.person.number:
                pose.points[index] = self._to_clip(self._pointer)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        pressed_at, self._pressed_at = self._pressed_at, None
        if pressed_at is None:
            return
        if self.box_tool.isChecked():
            corners = np.sort(self._to_clip(np.array([pressed_at, self._pointer])), axis=0).clip(0, self._sizes()[0])
            if np.ptp(self.to_screen(corners), axis=0).min() > REACH:
                self.box_tool.setChecked(False)
                self.box_drawn.emit(self.frame, tuple(corners.ravel().tolist()))
        elif self._joint:
            pose, index = self._joint
            if pose.person is not self._document.person:
                self._document.choose(pose.person.number)
            if self._moved:
                drag = Drag(pose.person.number, self.frame, KEYPOINTS[index], *pose.points[index].tolist())
                self._document.edit(f"Move {pose.names[index].replace('_', ' ')}", drag)
        elif not self._moved:
            self._choose_under_pointer()
        self.update()

    def _choose_under_pointer(self) -> None:
        bodies = {s.person.number: _rectangle(self.to_screen(s.points[s.known])) for s in self.poses}
        pointer = QPointF(*self._pointer)
        if hits := [number for number, body in bodies.items() if body.adjusted(-12, -24, 12, 12).contains(pointer)]:
            self._document.choose(min(hits, key=lambda number: (bodies[number].center() - pointer).manhattanLength()))

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self._fit()

    def wheelEvent(self, event: QWheelEvent) -> None:
        pointer = _position(event)
        under = self._to_clip(pointer)
        self._zoom = float(np.clip(self._zoom * 1.0015 ** event.angleDelta().y(), 1, CLOSEST_ZOOM))
        self._pan_by(pointer - self.to_screen(under))
        self._request()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._pan_by(np.zeros(2))
        self._request()


def _position(event: QMouseEvent | QWheelEvent) -> np.ndarray:
    return np.array([event.position().x(), event.position().y()])


def _rectangle(points: np.ndarray) -> QRectF:
    return QRectF(QPointF(*points.min(axis=0)), QPointF(*points.max(axis=0)))
