"""A sheet of every key, read from the menus so that it always matches them."""

from collections.abc import Iterable

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QDialog, QGridLayout, QMenu, QWidget

from mocap_app.gui.widgets.controls import label

_ROWS = 22
"""In a column. A menu that would pass this starts another."""


def show_shortcuts(parent: QWidget, menus: Iterable[QMenu]) -> None:
    sheet = QDialog(parent)
    sheet.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    sheet.setWindowTitle("Keys")
    grid = QGridLayout(sheet)
    grid.setContentsMargins(20, 12, 0, 20)
    row = column = 0
    for menu in menus:
        keyed = [action for action in menu.actions() if not action.shortcut().isEmpty()]
        if row + len(keyed) >= _ROWS:
            row, column = 0, column + 3
        grid.addWidget(label(menu.menuAction().iconText(), "heading"), row, column)
        grid.setColumnMinimumWidth(column + 2, 20)
        for action in keyed:
            row += 1
            keys = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
            grid.addWidget(label(action.text().replace("&", "").rstrip("…")), row, column)
            grid.addWidget(label(keys, "key"), row, column + 1, Qt.AlignmentFlag.AlignRight)
        row += 1
    sheet.show()
