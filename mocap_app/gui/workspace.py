"""The panes, each in a dock that the user can move, float or close."""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QByteArray, Qt, Signal
from PySide6.QtGui import QOpenGLContext
from PySide6.QtOpenGLWidgets import QOpenGLWidget
from PySide6.QtWidgets import QDockWidget, QMainWindow, QTabWidget, QWidget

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
    from mocap_app.gui.inspector.inspecting import Inspecting
    from mocap_app.gui.plots import Plots
    from mocap_app.gui.stage import Stage

INSPECTOR = ("Sampling", "Attention", "Compare")
# Each workspace, and the preference that holds its layout.
LAYOUTS = {"Capture": "layout", "Inspect": "inspect-layout"}
NO_OPENGL = (
    "The 3D view needs OpenGL 2.1, which could not be started. Update the graphics driver; on Debian or Ubuntu, "
    "install libgl1-mesa-dri.\n\nCapture, corrections and exports work without it."
)
_ACROSS, _DOWN = Qt.Orientation.Horizontal, Qt.Orientation.Vertical


class Workspace(QMainWindow):
    completed = Signal()
    inspector_made = Signal(object)

    def __init__(self, document: Document, playhead: Playhead, decoder: Decoder) -> None:
        super().__init__(dockNestingEnabled=True, animated=False)
        self.setTabPosition(Qt.DockWidgetArea.AllDockWidgetAreas, QTabWidget.TabPosition.North)
        self._document, self._playhead = document, playhead
        self.video = VideoPane(document, playhead, decoder)
        self.transport = Transport(playhead)
        self.timeline = Timeline(document, playhead)
        self.settings = SettingsPanel(document, playhead, decoder)
        self.stage: Stage | None = None
        self.plots: Plots | None = None
        self.inspecting: Inspecting | None = None
        self.current = "Capture"
        self.docks: dict[str, QDockWidget] = {}
        column(time := QWidget(), self.transport, self.timeline)
        panes = {"Video": self.video, "3D": QWidget(), "Plots": QWidget(), "Timeline": time, "Settings": self.settings}
        for title, pane in (panes | {title: QWidget() for title in INSPECTOR}).items():
            self.docks[title] = QDockWidget(title, self)
            self.docks[title].setObjectName(title)
            self.docks[title].setWidget(pane)
        for title in INSPECTOR:
            self.docks[title].hide()
            self.docks[title].visibilityChanged.connect(partial(self._tell_inspector, title))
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
        self._restore_layout()
        self.completed.emit()

    def switch_to(self, name: str) -> None:
        """Show one of `LAYOUTS`, as the user left it."""
        if name != self.current:
            self.remember_layout()
            self.current = name
            self._restore_layout()

    def _restore_layout(self) -> None:
        self.reset_layout()
        self.restoreState(home.preferences().value(LAYOUTS[self.current], QByteArray()))  # type: ignore[arg-type]

    def _tell_inspector(self, title: str, in_sight: bool) -> None:
        """Its panels are made when one is first seen."""
        if in_sight and not self.inspecting:
            from mocap_app.gui.inspector.inspecting import Inspecting

            self.inspecting = Inspecting(self._document, self._playhead, self.video, self.stage, self.timeline)
            for name, panel in self.inspecting.panels.items():
                self.docks[name].setWidget(panel)
            self.inspector_made.emit(self.inspecting)
        if self.inspecting:
            self.inspecting.set_in_sight(title, in_sight)

    def reset_layout(self) -> None:
        for dock in self.docks.values():
            dock.setFloating(False)
            self.removeDockWidget(dock)
        (self._lay_out_inspect if self.current == "Inspect" else self._lay_out_capture)()

    def _lay_out_inspect(self) -> None:
        video, stage, plots, timeline, settings, sampling, attention, compare = self.docks.values()
        self.addDockWidget(Qt.DockWidgetArea.LeftDockWidgetArea, video)
        self.addDockWidget(Qt.DockWidgetArea.RightDockWidgetArea, settings)
        self.splitDockWidget(video, timeline, _DOWN)
        self.splitDockWidget(video, plots, _DOWN)
        self.splitDockWidget(timeline, compare, _ACROSS)
        self.splitDockWidget(video, sampling, _ACROSS)
        self.splitDockWidget(video, stage, _DOWN)
        self.tabifyDockWidget(sampling, attention)
        for dock in (video, stage, timeline, sampling, attention, compare):
            dock.show()
        sampling.raise_()
        width, height = self.window().width(), self.window().height() - 90
        self.resizeDocks([video, sampling], [int(width * 0.3), int(width * 0.7)], _ACROSS)
        self.resizeDocks([timeline, compare], [width // 2, width // 2], _ACROSS)
        top = int(height * 0.73)
        self.resizeDocks([video, stage, sampling, timeline], [top // 2, top // 2, top, height - top], _DOWN)

    def _lay_out_capture(self) -> None:
        video, stage, plots, timeline, settings, *inspector = self.docks.values()
        self.addDockWidget(Qt.DockWidgetArea.LeftDockWidgetArea, video)
        self.addDockWidget(Qt.DockWidgetArea.RightDockWidgetArea, settings)
        self.splitDockWidget(video, timeline, _DOWN)
        self.splitDockWidget(video, plots, _DOWN)
        self.splitDockWidget(video, stage, _ACROSS)
        for dock in inspector:
            self.addDockWidget(Qt.DockWidgetArea.BottomDockWidgetArea, dock)
        for dock in (video, stage, plots, timeline, settings):
            dock.show()
        width, height = self.window().width() - 270, self.window().height() - 90
        self.resizeDocks([video, stage, settings], [int(width * 0.56), int(width * 0.44), 270], _ACROSS)
        self.resizeDocks([video, plots, timeline], [height - 330, 160, 170], _DOWN)

    def remember_layout(self) -> None:
        if self.plots:
            home.preferences().setValue(LAYOUTS[self.current], self.saveState())
