"""The widget of the 3D view: it keeps the viewpoint, asks for pictures and shows the newest."""

import logging
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QEvent, QPointF, Qt, Signal
from PySide6.QtGui import QColor, QImage, QMouseEvent, QOffscreenSurface, QOpenGLContext, QPainter, QWheelEvent
from PySide6.QtWidgets import QWidget

from mocap_app.gui import theme
from mocap_app.gui.panes.viewport.scene import Highlights, Scene
from mocap_app.gui.panes.viewport.viewpoint import Viewpoint
from mocap_app.gui.state.document import Document
from mocap_app.gui.state.frames import nearest_row
from mocap_app.gui.state.playhead import Playhead
from mocap_app.gui.widgets.controls import THEME_CHANGED, action, spacer, toggle_action, toolbar
from mocap_app.gui.workers.worker import Worker
from mocap_app.skeleton import JOINT, STATURE
from mocap_app.take import Person

if TYPE_CHECKING:
    from mocap_app.gui.panes.viewport.meshes import MeshPainter

log = logging.getLogger(__name__)

# name: (key, degrees round from the person's front, elevation)
VIEWS = {"Front": ("Ctrl+1", 0, 0), "Side": ("Ctrl+2", 90, 0), "Top": ("Ctrl+3", 0, 90)}
NO_OPENGL = "The solid figure needs OpenGL 2.1. Update the graphics driver, or on Debian install libgl1-mesa-dri."
_REDRAWN_BY = (THEME_CHANGED, QEvent.Type.Show, QEvent.Type.Resize, QEvent.Type.DevicePixelRatioChange)
_GL_RENDERER = 0x1F01


class Viewport(QWidget):
    drawn = Signal()
    """When a new picture has arrived."""

    def __init__(self, document: Document, playhead: Playhead) -> None:
        super().__init__()
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setMinimumSize(200, 110)
        self.setStatusTip("Drag to orbit. Shift-drag pans, the wheel zooms, and a double click goes back.")
        self._document, self._playhead = document, playhead
        self.viewpoint, self.highlights = Viewpoint(), Highlights()
        self.note = ""
        self._picture = QImage()
        self._followed = np.zeros(3)
        self._centred = False
        self._pointer = QPointF()
        self._worker = Worker(self, self._fail)
        self._surface: QOffscreenSurface | None = None
        self._meshes: MeshPainter | None = None
        """Used only on the worker's thread."""

        toggle = partial(toggle_action, self, slot=self._redraw, on=True)
        self.solid = toggle("Solid &Figure", keys="F", icon_name="solid", tip="A solid figure, or sticks")
        self.trail = toggle("T&rail", icon_name="trail", tip="The path of the hips")
        self.camera = toggle("&Camera", icon_name="camera", tip="Where the camera was")
        self.follow = toggle("F&ollow", icon_name="follow", tip="Keep the chosen person in view")
        self.views = [action(self, "Orbit", self.orbit, "Ctrl+0", tip="Back to the usual view")] + [
            action(self, name, partial(self._set_view, turn, elevation), key, tip=f"{name} of the chosen person")
            for name, (key, turn, elevation) in VIEWS.items()
        ]
        self.toggles = [self.solid, self.trail, self.camera, self.follow]
        self.controls = toolbar(*self.views, spacer(), *self.toggles)

        document.clip_changed.connect(self.orbit)
        document.take_changed.connect(self._redraw)
        playhead.moved.connect(self._redraw)

    def start_opengl(self) -> None:
        """It takes a while, and only the window's thread may make the surface."""
        probe = QOpenGLContext()
        if probe.create() and probe.format().version() >= (2, 1):
            self._surface = QOffscreenSurface(parent=self)
            self._surface.create()
            if probe.makeCurrent(self._surface):
                log.info("OpenGL by %s", probe.functions().glGetString(_GL_RENDERER))
                probe.doneCurrent()
                return
        log.warning("OpenGL could not be started")
        self._surface, self.note = None, NO_OPENGL
        self.solid.setChecked(False)
        self.solid.setEnabled(False)

    def stop_opengl(self) -> None:
        self._worker.cancel()
        self._worker.enqueue(lambda: self._meshes.close() if self._meshes else None)

    def highlight(self, highlights: Highlights) -> None:
        if highlights != self.highlights:
            self.highlights = highlights
            self._redraw()

    def orbit(self) -> None:
        """View from a little beside and above where the camera was."""
        self._centre_on_person(self._camera_azimuth() + 25, 14, perspective=True)

    def _camera_azimuth(self) -> float:
        take = self._document.take
        return _azimuth(-take.camera.rotations[self._playhead.frame, :, 2]) if take else 0

    def _set_view(self, turn: float, elevation: float) -> None:
        person, forward = self._document.person, np.array([0, 0, 1])
        if person:
            left, right = person.positions[self._row(person), [JOINT["left_hip"], JOINT["right_hip"]]]
            forward = np.cross(left - right, [0, 1, 0])
        front = _azimuth(forward)
        filmed_side = np.copysign(1, np.sin(np.radians(self._camera_azimuth() - front)))
        self._centre_on_person(front + filmed_side * turn, elevation, perspective=False)

    def _centre_on_person(self, azimuth: float, elevation: float, perspective: bool) -> None:
        person = self._document.person
        self._followed = self._focus_point(person) if person else np.zeros(3)
        height = person.height if person else STATURE
        centre = self._followed + np.array([0, 0.52 * height, 0])
        self._centred = person is not None
        self._set_viewpoint(Viewpoint(centre, azimuth, elevation, 1.4 * height, perspective))

    def _row(self, person: Person) -> int:
        return nearest_row(person.frames, self._playhead.frame)

    def _focus_point(self, person: Person) -> np.ndarray:
        """The point under the person, without the sway of each step or the dip of a squat."""
        row = self._row(person)
        x, y, z = person.root[max(row - 12, 0) : row + 13].mean(axis=0)
        return np.array([x, y - min(max(y, 0.3 * person.height), 0.65 * person.height), z])

    def _set_viewpoint(self, viewpoint: Viewpoint) -> None:
        self.viewpoint = viewpoint
        self._redraw()

    def _redraw(self) -> None:
        if not self.isVisible():
            return
        chosen, before = self._document.person, self._followed
        if chosen and not self._centred:
            self.orbit()
            return
        if chosen and self.follow.isChecked():
            self._followed = self._focus_point(chosen)
        centre = self.viewpoint.centre + self._followed - before
        self.viewpoint = replace(self.viewpoint, centre=centre, size=(self.width(), self.height()))
        take, frame, ratio = self._document.take, self._playhead.frame, self.devicePixelRatio()
        shown = self.solid.isChecked(), self.trail.isChecked(), self.camera.isChecked()
        scene = Scene(take, chosen, frame, self.highlights, self.viewpoint, ratio, theme.current(), *shown)
        self._worker.submit_newest("Drawing", lambda _: self._draw(scene), self._show)

    def _draw(self, scene: Scene) -> QImage:
        from mocap_app.gui.panes.viewport import drawing, meshes

        if self._surface and not self._meshes:
            self._meshes = meshes.MeshPainter(self._surface)
        return drawing.draw(scene, self._meshes)

    def _show(self, picture: QImage) -> None:
        self._picture = picture
        self.update()
        self.drawn.emit()

    def _fail(self, error: Exception) -> None:
        """A driver may start and yet be unable to draw. Sticks need none."""
        self.solid.setChecked(False)
        self._document.failed.emit(error)

    def event(self, event: QEvent) -> bool:
        if event.type() in _REDRAWN_BY:
            self._redraw()
        return super().event(event)

    def paintEvent(self, event: QEvent) -> None:
        colours, spare = theme.current(), self.size().toSizeF() - self._picture.deviceIndependentSize()
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(colours.base))
            painter.drawImage(round(spare.width() / 2), round(spare.height() / 2), self._picture)
            painter.setPen(QColor(colours.muted))
            painter.drawText(self.rect().adjusted(10, 8, -10, 0), Qt.TextFlag.TextWordWrap, self.note)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pointer = event.position()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        moved, self._pointer = event.position() - self._pointer, event.position()
        orbits = event.buttons() == Qt.MouseButton.LeftButton and not event.modifiers()
        self._set_viewpoint((self.viewpoint.orbited if orbits else self.viewpoint.panned)(moved.x(), moved.y()))

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.orbit()

    def wheelEvent(self, event: QWheelEvent) -> None:
        self._set_viewpoint(self.viewpoint.zoomed(1.001 ** event.angleDelta().y()))


def _azimuth(towards_viewer: np.ndarray) -> float:
    return float(np.degrees(np.arctan2(towards_viewer[0], towards_viewer[2])))
