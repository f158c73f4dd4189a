"""What the three panels share: a toolbar, a figure or else the reason for none, notes, and saving."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu, QSizePolicy, QStackedWidget, QToolButton, QWidget

from mocap_app.gui import theme
from mocap_app.gui.panes.inspector.figure import Figure
from mocap_app.gui.widgets.controls import THEME_CHANGED, label, spacer, tool_button, toolbar, tooltip
from mocap_app.gui.widgets.icons import icon
from mocap_app.gui.widgets.layouts import NO_MARGINS, vbox
from mocap_app.inspection.options import FigureOptions
from mocap_app.inspection.values import Numbers

KINDS = {".png": "PNG picture", ".svg": "SVG drawing", ".npz": "NPZ of the numbers"}
NOBODY = "There is nobody to inspect yet."


class Panel(QWidget):
    save_requested = Signal(str)
    """The file's suffix."""
    FIGURE: ClassVar[type[Figure]]
    figure: Any

    def __init__(self, *controls: QWidget | QAction) -> None:
        super().__init__()
        self.active = False
        self.options = FigureOptions()
        self.values: Any = None
        self.person = self.frame = 0
        self.numbers: Callable[[], Numbers] = dict
        self.save = tool_button("Save", "Save this figure, or its numbers")
        self.save.setIcon(icon("save"))
        self.save.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        self.save.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.save.setMenu(menu := QMenu(self))
        for suffix, kind in KINDS.items():
            menu.addAction(f"{kind}…", partial(self.save_requested.emit, suffix))
        self.note = label(role="muted")
        self.note.setContentsMargins(8, 3, 8, 0)
        self.note.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.controls = toolbar(*controls, spacer(), self.save)

        self.message = label(role="muted", wrap=True)
        self.message.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.message.setMargin(16)
        self._pages = QStackedWidget()
        self._pages.setMinimumSize(260, 90)
        self._pages.addWidget(self.message)
        self._add_figure()
        self.setLayout(vbox(self._pages, self.note, expand=self._pages, spacing=0, margins=NO_MARGINS))
        self.show_message("")

    def _add_figure(self) -> None:
        self.figure = self.FIGURE(theme.current())
        self._pages.addWidget(self.figure)
        self.figure.clicked.connect(self.on_click)

    def on_click(self, target: Any) -> None:
        raise NotImplementedError

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == THEME_CHANGED and self.layout() and self.figure.colours is not theme.current():
            self._pages.removeWidget(self.figure)
            self.figure.deleteLater()
            self._add_figure()
            self.redraw()

    def show_message(self, message: str) -> None:
        """In place of the figure."""
        self.message.setText(message)
        self.present(None, dict, self.person, self.frame, "")

    def present(self, values: Any, numbers: Callable[[], Numbers], person: int, frame: int, note: str) -> None:
        self.values, self.numbers, self.person, self.frame = values, numbers, person, frame
        self.note.setText(note)
        self.note.setToolTip(tooltip(note))
        self.redraw()

    def set_options(self, **changes: Any) -> None:
        self.options = replace(self.options, **changes)
        self.redraw()

    def redraw(self) -> None:
        self.save.setEnabled(self.values is not None)
        self._pages.setCurrentWidget(self.message if self.values is None else self.figure)
        if self.values is not None:
            self.figure.present(self.values, self.frame, self.options)
