"""Combo boxes."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QComboBox, QStyledItemDelegate

from mocap_app.gui.widgets.controls import tooltip


class ComboBox(QComboBox):
    """It keeps its width whatever it holds, and a click on it does not take the keyboard focus."""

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


class FileComboBox(ComboBox):
    """Its last item opens a file dialog."""

    chosen = Signal(str)
    """The value that the user has picked. A file's is its path."""

    def __init__(self, tip: str, browse_text: str, browse: Callable[[], Path | None]) -> None:
        super().__init__(tip)
        self._browse, self._before = browse, ""
        self.addItem(browse_text)
        self.activated.connect(self._pick)

    def add_item(self, text: str, value: str = "") -> None:
        if self.findData(value) < 0:
            self.insertItem(self.count() - 1, text, value)

    def select(self, value: str) -> None:
        """A value that is not in the list is a path, and is added. Two runs' weights differ only in their folder."""
        if self.findData(value) < 0:
            self.add_item(str(Path(*Path(value).parts[-2:])), value)
            self.setItemData(self.findData(value), tooltip(value), Qt.ItemDataRole.ToolTipRole)
        self._before = value
        self.setCurrentIndex(self.findData(value))

    @property
    def path(self) -> Path | None:
        return Path(self.currentData()) if self.currentData() else None

    def _pick(self) -> None:
        value, before = self.currentData(), self._before
        self.select(str(self._browse() or before) if value is None else value)
        if self.currentData() != before:
            self.chosen.emit(self.currentData())
