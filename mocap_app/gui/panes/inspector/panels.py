"""The Sampling, Attention and Compare panels: each figure with the controls that belong to it."""

from dataclasses import replace

from PySide6.QtCore import Signal

from mocap_app.gui.panes.inspector.attention import AttentionFigure, Cell
from mocap_app.gui.panes.inspector.base_panel import Panel
from mocap_app.gui.panes.inspector.compare import CompareFigure
from mocap_app.gui.panes.inspector.layer_picker import LayerPicker
from mocap_app.gui.panes.inspector.sampling import SamplingFigure
from mocap_app.gui.widgets.combo_boxes import ComboBox
from mocap_app.gui.widgets.controls import toggle_action
from mocap_app.inspection.values import Inspection
from mocap_app.skeleton import JOINTS


class SamplingPanel(Panel):
    FIGURE = SamplingFigure

    def __init__(self) -> None:
        self.layers = LayerPicker()
        self.joint = ComboBox("Whose points to show. You can also click a joint, and click again for all", 14)
        self.joint.fill({"All joints": None} | {name.replace("_", " ").capitalize(): name for name in JOINTS})
        super().__init__(self.layers, self.joint)
        self.layers.picked.connect(self.redraw)
        self.joint.activated.connect(lambda: self.set_options(joint=self.joint.currentData()))

    def on_click(self, joint: str) -> None:
        self.set_options(joint=None if self.options.joint else joint)

    def set_inspection(self, found: Inspection) -> None:
        if found.sampling:
            self.present(found.sampling, found.sampling.numbers, found.person, found.frame, " ".join(found.notes))
        else:
            self.show_message("\n\n".join(found.notes))

    def redraw(self) -> None:
        self.joint.select(self.options.joint)
        if self.values:
            self.options = replace(self.options, layers=self.layers.picked_of(len(self.values.learned)))
        super().redraw()


class AttentionPanel(Panel):
    highlight_changed = Signal()
    FIGURE = AttentionFigure

    def __init__(self) -> None:
        self._found: Inspection | None = None
        self._cell: Cell | None = None
        self.highlighted: tuple[str, ...] = ()
        """The chosen cell's joints or keypoints: the one that attends, then the one attended to."""
        self.part, self.head = ComboBox("Whose attention", 13), ComboBox("Which head", 11)
        self.layers = LayerPicker()
        tip = "Scale each map to run from 0 to 1"
        self.scale_each = toggle_action(self.layers, "Scale Each", self.redraw, False, tip=tip)
        super().__init__(self.part, self.layers, self.head, self.scale_each)
        self.part.activated.connect(self._choose_part)
        self.layers.picked.connect(self.redraw)
        self.head.activated.connect(lambda: self.set_options(head=self.head.currentData()))

    def set_inspection(self, found: Inspection) -> None:
        self._found = found
        if not found.attention:
            self.show_message("\n\n".join(found.notes))
            return
        name = self.options.part if self.options.part in found.attention else next(iter(found.attention))
        part = found.attention[name]
        if self._cell and (part.title != self.part.currentText() or self._cell.layer > len(part.layers)):
            self._cell = None
        heads = range(1, len(part.layers[0]) + 1)
        self.options = replace(self.options, head=self.options.head if self.options.head in heads else None)
        self.part.fill({each.title: key for key, each in found.attention.items()})
        self.head.fill({"Mean of heads": None} | {f"Head {head}": head for head in heads})
        self.part.select(name)
        self.head.select(self.options.head)
        self.part.setToolTip(part.about)
        # The notes are about APP: they belong with its maps, or where those would have been.
        notes = found.notes if name == "app" or "app" not in found.attention else ()
        self.present(part, found.attention_numbers, found.person, found.frame, " ".join(notes) or part.about)

    def redraw(self) -> None:
        cell, highlighted = self._cell, tuple[str, ...]()
        self.options = replace(self.options, scale_each=self.scale_each.isChecked())
        if self.values:
            self.options = replace(self.options, layers=self.layers.picked_of(len(self.values.layers)))
            if cell and max(cell.row, cell.column) >= self.values.layers[cell.layer - 1].shape[-1]:
                cell = None  # Another model's window is shorter.
            if cell and self.values.names:
                highlighted = self.values.names[cell.row], self.values.names[cell.column]
        self.figure.chosen = cell
        super().redraw()
        if highlighted != self.highlighted:
            self.highlighted = highlighted
            self.highlight_changed.emit()

    def _choose_part(self) -> None:
        self._cell, self.options = None, replace(self.options, part=self.part.currentData())
        if self._found:
            self.set_inspection(self._found)

    def on_click(self, cell: Cell | None) -> None:
        self._cell = None if cell == self._cell else cell
        self.redraw()


class ComparePanel(Panel):
    frame_requested = Signal(int)
    FIGURE = CompareFigure

    def __init__(self) -> None:
        self.place = ComboBox("Where the 3D view shows the ghost", 16)
        self.place.addItems(["Ghost beside", "Ghost on top"])
        super().__init__(self.place)

    @property
    def beside(self) -> bool:
        return self.place.currentIndex() == 0

    def on_click(self, frame: int) -> None:
        self.frame_requested.emit(frame)
