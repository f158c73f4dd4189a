"""A dock whose title bar also holds its pane's controls, to save height on a small screen."""

from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QDockWidget, QFrame, QMainWindow, QWidget

from mocap_app.gui.widgets.controls import icon_button, label
from mocap_app.gui.widgets.layouts import hbox

_HEIGHT = 33


class Dock(QDockWidget):
    def __init__(self, title: str, workspace: QMainWindow) -> None:
        super().__init__(title, workspace)
        self.setObjectName(title)
        self._workspace = workspace
        self._title = label(title)
        self._title.setToolTip("Drag to move this pane. A double click floats it.")
        header = QFrame()
        header.setObjectName("header")
        close = icon_button("close", self.close, "Close this pane. The View menu brings it back.")
        self._row = hbox(self._title, None, close, margins=(10, 0, 2, 0))
        header.setLayout(self._row)
        self._row.addStrut(_HEIGHT)
        self.setTitleBarWidget(header)
        self.setWidget(QWidget())

    def fill(self, content: QWidget, controls: QWidget | None = None) -> None:
        self.setWidget(content)
        if controls:
            controls.setMaximumHeight(_HEIGHT)
            self._row.insertWidget(1, controls, stretch=1)

    def resizeEvent(self, event: QResizeEvent) -> None:
        """A pane that has a tab needs no title under it. Tabs that come or go always change its size."""
        others = self._workspace.tabifiedDockWidgets(self)
        self._title.setVisible(self.isFloating() or all(other.isHidden() for other in others))
