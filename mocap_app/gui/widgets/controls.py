"""Small pieces that several panes are made of."""

import html
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from PySide6.QtCore import QEvent, QObject, QSize, Qt, QUrl
from PySide6.QtGui import QAction, QDesktopServices, QKeySequence
from PySide6.QtWidgets import (
    QComboBox,
    QDoubleSpinBox,
    QHBoxLayout,
    QLabel,
    QPushButton,
    QSizePolicy,
    QStyledItemDelegate,
    QToolBar,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from mocap_app.gui.widgets.icons import icon

THEME_CHANGED = QEvent.Type.PaletteChange


def label(text: str = "", role: str = "", wrap: bool = False) -> QLabel:
    """A label that never reads its text as markup. `role` picks a look from the theme."""
    result = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    result.setProperty("role", role)
    return result


def button(text: str, pressed: Callable[[], object], tip: str = "", role: str = "") -> QPushButton:
    result = QPushButton(caption(text), autoDefault=False)
    result.setToolTip(tooltip(tip))
    result.setProperty("role", role)
    result.clicked.connect(lambda: pressed())
    return result


def icon_button(picture: str, pressed: Callable[[], object], tip: str) -> QToolButton:
    result = QToolButton()
    result.setIcon(icon(picture))
    result.setIconSize(QSize(14, 14))
    result.setToolTip(tip)
    result.setAccessibleName(tip)
    result.clicked.connect(lambda: pressed())
    return result


def number_box(lowest: float, highest: float, step: float, decimals: int, unit: str, tip: str) -> QDoubleSpinBox:
    """It reports a typed number once, when it is complete, and then hands the keys back to the window."""
    box = QDoubleSpinBox(decimals=decimals, singleStep=step, suffix=unit)
    box.setToolTip(tip)
    box.setKeyboardTracking(False)
    box.setRange(lowest, highest)
    box.editingFinished.connect(box.clearFocus)
    return box


class ComboBox(QComboBox):
    """It keeps its width whatever it holds, and a click on it leaves the keys with the window."""

    def __init__(self, tip: str, letters: int = 12) -> None:
        super().__init__(minimumContentsLength=letters, maxVisibleItems=24)
        self.setItemDelegate(QStyledItemDelegate(self))  # The default one ignores the style sheet.
        self.setToolTip(tip)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)

    def fill(self, items: Mapping[str, object]) -> None:
        """Texts and their values. The list is left alone if it is the same, as the user may have it open."""
        if [*items] != [self.itemText(index) for index in range(self.count())]:
            self.clear()
            for text, value in items.items():
                self.addItem(text, value)

    def select(self, value: Any) -> None:
        """The first item, if none has that value."""
        self.setCurrentIndex(max(self.findData(value), 0))


def action(
    parent: QObject, text: str, run: Callable[[], object], keys: str = "", picture: str = "", tip: str = ""
) -> QAction:
    result = QAction(text, parent)
    result.setShortcuts(QKeySequence.listFromString(keys) if keys else [])
    if picture:
        result.setIcon(icon(picture))
    hint = result.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
    result.setToolTip((tip or result.iconText()) + (f" ({hint})" if keys else ""))
    result.triggered.connect(lambda: run())
    return result


def switch(
    parent: QObject,
    text: str,
    run: Callable[[bool], object],
    on: bool,
    keys: str = "",
    picture: str = "",
    tip: str = "",
) -> QAction:
    """An action that is on or off."""
    result = action(parent, text, lambda: None, keys, picture, tip)
    result.setCheckable(True)
    result.setChecked(on)
    result.toggled.connect(lambda checked: run(checked))
    return result


def caption(text: str) -> str:
    """A user's text for a menu or button, where `&` would mark a shortcut."""
    return text.replace("&", "&&")


def tooltip(text: str) -> str:
    """A user's text for a tooltip, where tags would be obeyed."""
    return text and f"<span>{html.escape(text)}</span>"


def toolbar(*controls: QWidget | QAction) -> QToolBar:
    bar = QToolBar(iconSize=QSize(18, 18), movable=False)
    for control in controls:
        bar.addAction(control) if isinstance(control, QAction) else bar.addWidget(control)
    return bar


def spring() -> QWidget:
    """Pushes what follows it to the far end of a toolbar."""
    widget = QWidget()
    widget.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
    return widget


def column(parent: QWidget, *widgets: QWidget) -> None:
    """Stack widgets with no gaps. The last takes the spare height."""
    layout = QVBoxLayout(parent)
    layout.setSpacing(0)
    layout.setContentsMargins(0, 0, 0, 0)
    for widget in widgets:
        layout.addWidget(widget, stretch=widget is widgets[-1])


def row_of_widgets(*widgets: QWidget | None) -> QHBoxLayout:
    """None takes the spare width."""
    layout = QHBoxLayout()
    for widget in widgets:
        layout.addWidget(widget) if widget else layout.addStretch()
    return layout


def reveal(path: Path) -> None:
    """Show a file or folder in the desktop's own program for it."""
    QDesktopServices.openUrl(QUrl.fromLocalFile(path))


def clock(seconds: float, decimals: int = 2) -> str:
    """`1:05.20`"""
    minutes, rest = divmod(round(seconds, decimals), 60)
    return f"{minutes:.0f}:{rest:0{3 + decimals if decimals else 2}.{decimals}f}"


def tick(seconds: float, spacing: float) -> str:
    """A time on a ruler, with the decimals that its spacing needs."""
    return clock(seconds, next((decimals for decimals in (0, 1) if round(spacing, decimals) == round(spacing, 3)), 2))
