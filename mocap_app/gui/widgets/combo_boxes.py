"""A list of choices whose last one asks for a file."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import Qt, Signal

from mocap_app.gui.widgets.controls import ComboBox, tooltip


class FileComboBox(ComboBox):
    chosen = Signal(str)
    """The value that the user has picked. A file's is its path."""

    def __init__(self, tip: str, browse_text: str, browse: Callable[[], Path | None]) -> None:
        super().__init__(tip)
        self._browse, self._before = browse, ""
        self.addItem(browse_text)
        self.activated.connect(self._pick)

    def offer(self, text: str, value: str = "") -> None:
        if self.findData(value) < 0:
            self.insertItem(self.count() - 1, text, value)

    def select(self, value: str) -> None:
        """A value that is not on offer is a path, and is added. Two runs' weights differ only in their folder."""
        if self.findData(value) < 0:
            self.offer(str(Path(*Path(value).parts[-2:])), value)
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
