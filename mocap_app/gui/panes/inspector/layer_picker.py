"""A button for each of a network's layers."""

from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QApplication, QHBoxLayout, QToolButton, QWidget

from mocap_app.gui.widgets.controls import label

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
        self._row = QHBoxLayout(self)
        self._row.setContentsMargins(4, 0, 8, 0)
        self._row.setSpacing(2)
        self._row.addWidget(label("Layer ", "muted"))

    def choice_of(self, count: int) -> tuple[int, ...]:
        """Offer so many layers, and give those that are picked, as `FigureOptions` has them."""
        if count != self._count:
            self._count, self._layers = count, (1, count) if count > _LEGIBLE else ()
        for number in range(len(self.buttons), count + 1):
            button = QToolButton(autoRaise=True)
            button.setText(f" {number or 'All'} ")
            button.setCheckable(True)
            button.setToolTip("Ctrl-click to see several side by side" if number else "Every layer side by side")
            button.clicked.connect(partial(self._pick, number))
            self.buttons.append(button)
            self._row.addWidget(button)
        for number, button in enumerate(self.buttons):
            button.setVisible(number <= count)
            button.setChecked(number in (self._layers or (0,)))
        return self._layers

    def _pick(self, number: int, *checked: bool) -> None:
        adding = QApplication.keyboardModifiers() & Qt.KeyboardModifier.ControlModifier
        self._layers = tuple(sorted({number} ^ set(self._layers if adding else ()))) if number else ()
        self.picked.emit()
