"""A button for each of a network's layers."""

from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QApplication, QToolButton, QWidget

from mocap_app.gui.widgets.controls import label, tool_button
from mocap_app.gui.widgets.layouts import hbox

_LEGIBLE = 3
"""So many layers can be read side by side. Of more, the first and the last are shown until others are picked."""


class LayerPicker(QWidget):
    """A click shows that layer, and with Ctrl adds or removes it."""

    picked = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.buttons: list[QToolButton] = []
        """That for all the layers, then one for each."""
        self._count = 0
        self._layers: tuple[int, ...] = ()
        self._row = hbox(label("Layer ", "muted"), spacing=2, margins=(4, 0, 8, 0))
        self.setLayout(self._row)

    def picked_of(self, count: int) -> tuple[int, ...]:
        """Show buttons for `count` layers. Returns the picked layers, as `FigureOptions` has them."""
        if count != self._count:
            self._count, self._layers = count, (1, count) if count > _LEGIBLE else ()
        for number in range(len(self.buttons), count + 1):
            tip = "Ctrl-click to see several side by side" if number else "Every layer side by side"
            button = tool_button(f" {number or 'All'} ", tip, partial(self._pick, number))
            button.setCheckable(True)
            button.setAutoRaise(True)
            self.buttons.append(button)
            self._row.addWidget(button)
        for number, button in enumerate(self.buttons):
            button.setVisible(number <= count)
            button.setChecked(number in (self._layers or (0,)))
        return self._layers

    def _pick(self, number: int) -> None:
        adding = QApplication.keyboardModifiers() & Qt.KeyboardModifier.ControlModifier
        self._layers = tuple(sorted({number} ^ set(self._layers if adding else ()))) if number else ()
        self.picked.emit()
