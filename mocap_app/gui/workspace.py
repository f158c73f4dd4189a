"""The panes, each in a dock that the user can move, float or close."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QByteArray, Qt, Signal
from PySide6.QtGui import QOpenGLContext
from PySide6.QtOpenGLWidgets import QOpenGLWidget
from PySide6.QtWidgets import QDockWidget, QMainWindow, QWidget

from mocap_app.gui import home
from mocap_app.gui.decoder import Decoder
from mocap_app.gui.document import Document
from mocap_app.gui.playhead import Playhead
from mocap_app.gui.settings_panel import SettingsPanel
from mocap_app.gui.timeline import Timeline
from mocap_app.gui.transport import Transport
from mocap_app.gui.video_pane import VideoPane
from mocap_app.gui.widgets import column, label

if TYPE_CHECKING:
    from mocap_app.gui.plots import Plots
    from mocap_app.gui.stage import Stage

NO_OPENGL = (
    "The 3D view needs OpenGL 2.1, which could not be started. Update the graphics driver; on Debian or Ubuntu, "
    "install libgl1-mesa-dri.\n\nCapture, corrections and exports work without it."
)
_ACROSS, _DOWN = Qt.Orientation.Horizontal, Qt.Orientation.Vertical


class Workspace(QMainWindow):
    completed = Signal()

    def __init__(self, document: Document, playhead: Playhead, decoder: Decoder) -> None:
        super().__init__(dockNestingEnabled=True, animated=False)
        self._document, self._playhead = document, playhead
        self.video = VideoPane(document, playhead, decoder)
        self.transport = Transport(playhead)
        self.timeline = Timeline(document, playhead)
        self.settings = SettingsPanel(document, playhead, decoder)
        self.stage: Stage | None = None
        self.plots: Plots | None = None
        self.docks: dict[str, QDockWidget] = {}
        column(time := QWidget(), self.transport, self.timeline)
        panes = {"Video": self.video, "3D": QWidget(), "Plots": QWidget(), "Timeline": time, "Settings": self.settings}
        for title, pane in panes.items():
            self.docks[title] = QDockWidget(title, self)
            self.docks[title].setObjectName(title)
            self.docks[title].setWidget(pane)
        context = QOpenGLContext()
        self._has_opengl = context.create() and context.format().version() >= (2, 1)
        if self._has_opengl:
            # Qt closes and reopens a window that gains its first OpenGL widget, so it has one from the start.
            QOpenGLWidget(self).hide()

    def complete(self) -> None:
        """Add the panes whose libraries are slow to import, and lay all out. Call it once the window is on screen."""
        if self.plots:
            return
        from mocap_app.gui.plots import Plots

        self.plots = Plots(self._document, self._playhead)
        self.docks["Plots"].setWidget(self.plots)
        if self._has_opengl:
            from mocap_app.gui.stage import Stage

            self.stage = Stage(self._document, self._playhead)
        apology = label(NO_OPENGL, "muted", wrap=True)
        apology.setAlignment(Qt.AlignmentFlag.AlignCenter)
        apology.setMargin(16)
        self.docks["3D"].setWidget(self.stage or apology)
        self.reset_layout()
        self.restoreState(home.preferences().value("layout", QByteArray()))  # type: ignore[arg-type]
        self.completed.emit()

    def reset_layout(self) -> None:
        video, stage, plots, timeline, settings = self.docks.values()
        for dock in self.docks.values():
            dock.setFloating(False)
            self.removeDockWidget(dock)
        self.addDockWidget(Qt.DockWidgetArea.LeftDockWidgetArea, video)
        self.addDockWidget(Qt.DockWidgetArea.RightDockWidgetArea, settings)
        self.splitDockWidget(video, timeline, _DOWN)
        self.splitDockWidget(video, plots, _DOWN)
        self.splitDockWidget(video, stage, _ACROSS)
        for dock in self.docks.values():
            dock.show()
        width, height = self.window().width() - 270, self.window().height() - 90
        self.resizeDocks([video, stage, settings], [int(width * 0.56), int(width * 0.44), 270], _ACROSS)
        self.resizeDocks([video, plots, timeline], [height - 330, 160, 170], _DOWN)

    def remember_layout(self) -> None:
        if self.plots:
            home.preferences().setValue("layout", self.saveState())
