"""The panes, each in a dock that the user can move, float or close."""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QByteArray, Qt, Signal
from PySide6.QtWidgets import QMainWindow, QTabWidget

from mocap_app.gui.panes.settings import SettingsPane
from mocap_app.gui.panes.timeline.pane import Timeline
from mocap_app.gui.panes.timeline.transport import TransportBar
from mocap_app.gui.panes.video.pane import VideoPane
from mocap_app.gui.panes.viewport.pane import Viewport
from mocap_app.gui.state import preferences
from mocap_app.gui.state.document import Document
from mocap_app.gui.state.playhead import Playhead
from mocap_app.gui.widgets.dock import Dock
from mocap_app.gui.workers.decoder import Decoder

if TYPE_CHECKING:
    from mocap_app.gui.panes.plots import PlotPane

INSPECTOR = ("Sampling", "Attention", "Compare")
WORKSPACES = ("Capture", "Inspect")
_ACROSS, _DOWN = Qt.Orientation.Horizontal, Qt.Orientation.Vertical
_LEFT, _RIGHT = Qt.DockWidgetArea.LeftDockWidgetArea, Qt.DockWidgetArea.RightDockWidgetArea
_BARS, _SETTINGS, _TIMELINE = 90, 264, 144
"""The height of the window's own bars, and the default width and height of two panes."""


class Workspace(QMainWindow):
    panel_visibility_changed = Signal(str, bool)
    """The title of one of the inspector's panels, and whether it can be seen."""

    def __init__(self, document: Document, playhead: Playhead, decoder: Decoder) -> None:
        super().__init__(dockNestingEnabled=True, animated=False)
        self.setTabPosition(Qt.DockWidgetArea.AllDockWidgetAreas, QTabWidget.TabPosition.North)
        self._document, self._playhead = document, playhead
        self.video = VideoPane(document, playhead, decoder)
        self.viewport = Viewport(document, playhead)
        self.transport = TransportBar(playhead)
        self.timeline = Timeline(document, playhead)
        self.settings = SettingsPane(document, playhead, decoder)
        self.plots: PlotPane | None = None
        self.current = WORKSPACES[0]
        self._laid_out = False

        titles = ("Video", "3D", "Plots", "Timeline", "Settings", *INSPECTOR)
        self.docks = {title: Dock(title, self) for title in titles}
        self.docks["Video"].fill(self.video, self.video.controls)
        self.docks["3D"].fill(self.viewport, self.viewport.controls)
        self.docks["Timeline"].fill(self.timeline, self.transport)
        self.docks["Settings"].fill(self.settings)
        for title in INSPECTOR:
            self.docks[title].hide()
            self.docks[title].visibilityChanged.connect(partial(self.panel_visibility_changed.emit, title))

    def finish_loading(self) -> None:
        """Add what is slow to load. Call it once the window is on screen and the libraries have been imported."""
        from mocap_app.gui.panes.plots import PlotPane

        self.plots = PlotPane(self._document, self._playhead)
        self.docks["Plots"].fill(self.plots, self.plots.controls)
        self.timeline.scrolled.connect(self.plots.show_frames)
        self.viewport.start_opengl()

    def lay_out(self) -> None:
        """For the first clip, by when the window has its size."""
        if not self._laid_out:
            self._laid_out = True
            self._restore_layout()

    def switch_to(self, name: str) -> None:
        """Show one of `WORKSPACES`, as the user left it."""
        if name != self.current:
            self.save_layout()
            self.current = name
            self._restore_layout()

    def save_layout(self) -> None:
        if self._laid_out:
            preferences.store().setValue(f"layouts/{self.current}", self.saveState())

    def reset_layout(self) -> None:
        for dock in self.docks.values():
            dock.setFloating(False)
            self.removeDockWidget(dock)
        arrange = self._arrange_inspect if self.current == "Inspect" else self._arrange_capture
        arrange(self.window().width(), self.window().height() - _BARS - _TIMELINE)
        # At once, or a toolbar that is laid out first, for its old width, keeps its overflow button.
        self.layout().activate()  # type: ignore[union-attr]

    def _restore_layout(self) -> None:
        self.reset_layout()
        self.restoreState(preferences.store().value(f"layouts/{self.current}", QByteArray()))  # type: ignore[arg-type]

    def _arrange_capture(self, width: int, height: int) -> None:
        video, viewport, plots, timeline, settings, *inspector = self.docks.values()
        self.addDockWidget(_LEFT, video)
        self.addDockWidget(_RIGHT, settings)
        self.splitDockWidget(video, timeline, _DOWN)
        self.splitDockWidget(video, plots, _DOWN)
        self.splitDockWidget(video, viewport, _ACROSS)
        for dock in inspector:
            self.addDockWidget(Qt.DockWidgetArea.BottomDockWidgetArea, dock)
        for dock in (video, viewport, plots, timeline, settings):
            dock.show()
        width -= _SETTINGS
        self.resizeDocks([video, viewport, settings], [int(width * 0.56), int(width * 0.44), _SETTINGS], _ACROSS)
        self.resizeDocks([video, plots, timeline], [int(height * 0.73), int(height * 0.27), _TIMELINE], _DOWN)

    def _arrange_inspect(self, width: int, height: int) -> None:
        video, viewport, plots, timeline, settings, sampling, attention, compare = self.docks.values()
        self.addDockWidget(_LEFT, video)
        self.addDockWidget(_RIGHT, settings)
        self.splitDockWidget(video, timeline, _DOWN)
        self.splitDockWidget(video, plots, _DOWN)
        self.splitDockWidget(video, sampling, _ACROSS)
        self.splitDockWidget(video, viewport, _DOWN)
        self.tabifyDockWidget(sampling, attention)
        self.tabifyDockWidget(attention, compare)
        for dock in (video, viewport, timeline, sampling, attention, compare):
            dock.show()
        sampling.raise_()
        left = max(int(width * 0.29), viewport.titleBarWidget().sizeHint().width() + 4)
        self.resizeDocks([video, sampling], [left, width - left], _ACROSS)
        self.resizeDocks([video, viewport, sampling, timeline], [height // 2, height // 2, height, _TIMELINE], _DOWN)
