"""Labels, buttons and actions, each built in one call."""

import html
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QEvent, QObject, QSize, Qt, QUrl
from PySide6.QtGui import QAction, QDesktopServices, QKeySequence
from PySide6.QtWidgets import QDoubleSpinBox, QLabel, QPushButton, QSizePolicy, QToolBar, QToolButton, QWidget

from mocap_app.gui.widgets.icons import icon

THEME_CHANGED = QEvent.Type.PaletteChange


def label(text: str = "", role: str = "", wrap: bool = False) -> QLabel:
    """A label that never reads its text as markup. `role` selects a rule of the style sheet."""
    result = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    result.setProperty("role", role)
    return result


def button(text: str, slot: Callable[[], object], tip: str = "", role: str = "") -> QPushButton:
    result = QPushButton(menu_text(text), autoDefault=False)
    result.setToolTip(tooltip(tip))
    result.setProperty("role", role)
    result.clicked.connect(lambda: slot())
    return result


def tool_button(text: str, tip: str, slot: Callable[[], object] | None = None) -> QToolButton:
    result = QToolButton()
    result.setText(text)
    result.setToolTip(tip)
    if slot:
        result.clicked.connect(lambda: slot())
    return result


def icon_button(icon_name: str, slot: Callable[[], object], tip: str) -> QToolButton:
    result = tool_button("", tip, slot)
    result.setIcon(icon(icon_name))
    result.setIconSize(QSize(14, 14))
    result.setAccessibleName(tip)
    return result


def spin_box(lowest: float, highest: float, step: float, decimals: int, unit: str, tip: str) -> QDoubleSpinBox:
    """It reports a typed number once, when it is complete, and then gives up the keyboard focus."""
    box = QDoubleSpinBox(decimals=decimals, singleStep=step, suffix=unit)
    box.setToolTip(tip)
    box.setKeyboardTracking(False)
    box.setRange(lowest, highest)
    box.editingFinished.connect(box.clearFocus)
    return box


def action(
    parent: QObject, text: str, slot: Callable[[], object], keys: str = "", icon_name: str = "", tip: str = ""
) -> QAction:
    result = QAction(text, parent)
    result.setShortcuts(QKeySequence.listFromString(keys) if keys else [])
    if icon_name:
        result.setIcon(icon(icon_name))
    hint = result.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
    result.setToolTip((tip or result.iconText()) + (f" ({hint})" if keys else ""))
    result.triggered.connect(lambda: slot())
    return result


def toggle_action(parent: QObject, text: str, slot: Callable[[], object], on: bool, **details: str) -> QAction:
    """A checkable action, which calls `slot` whenever its state changes. `details` are as for `action`."""
    result = action(parent, text, lambda: None, **details)
    result.setCheckable(True)
    result.setChecked(on)
    result.toggled.connect(lambda: slot())
    return result


def menu_text(text: str) -> str:
    """A user's text for a menu or button, where `&` would mark a mnemonic."""
    return text.replace("&", "&&")


def tooltip(text: str) -> str:
    """A user's text for a tooltip, which would read it as HTML."""
    return text and f"<span>{html.escape(text)}</span>"


def toolbar(*controls: QWidget | QAction) -> QToolBar:
    bar = QToolBar(iconSize=QSize(18, 18), movable=False)
    for control in controls:
        bar.addAction(control) if isinstance(control, QAction) else bar.addWidget(control)
    return bar


def spacer() -> QWidget:
    """Pushes what follows it to the far end of a toolbar."""
    widget = QWidget()
    widget.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
    return widget


def open_in_desktop(path: Path) -> None:
    """Show a file or folder in the desktop's own program for it."""
    QDesktopServices.openUrl(QUrl.fromLocalFile(path))


def format_time(seconds: float, decimals: int = 2) -> str:
    """`1:05.20`"""
    minutes, rest = divmod(round(seconds, decimals), 60)
    return f"{minutes:.0f}:{rest:0{3 + decimals if decimals else 2}.{decimals}f}"


def tick_label(seconds: float, spacing: float) -> str:
    """A time on a ruler, with the decimals that its spacing needs."""
    return format_time(
        seconds, next((decimals for decimals in (0, 1) if round(spacing, decimals) == round(spacing, 3)), 2)
    )
