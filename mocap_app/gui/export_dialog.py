"""Asks where the motion is going, and fills in the format and options that suit it."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import (
    QCheckBox,
    QDialog,
    QDialogButtonBox,
    QFormLayout,
    QHBoxLayout,
    QListWidget,
    QVBoxLayout,
    QWidget,
)

from mocap_app.formats import Exporter
from mocap_app.formats.options import MAX_FPS, MIN_FPS, SPACES, ExportOptions
from mocap_app.formats.presets import PRESETS
from mocap_app.gui import home
from mocap_app.gui.destinations import destinations
from mocap_app.gui.dialogs import ask_to_open, ask_to_save
from mocap_app.gui.file_choice import FileChoice
from mocap_app.gui.widgets import ChoiceBox, label, number_box


class ExportDialog(QDialog):
    def __init__(self, parent: QWidget, exporters: Mapping[str, Exporter], beside: Path, fps: float) -> None:
        """`beside` is the open file, which suggests the export's folder and name."""
        super().__init__(parent)
        self.setWindowTitle("Export")
        self._exporters, self._beside = exporters, beside
        self.path = Path()
        self._destinations = destinations(exporters)

        self.destination = QListWidget()
        self.destination.addItems(list(self._destinations))
        self.destination.setFixedWidth(self.destination.sizeHintForColumn(0) + 40)
        self.format = ChoiceBox("The kind of file. Choosing a destination sets it.")
        self.format.fill({exporter.title: name for name, exporter in exporters.items()})
        self.preset = ChoiceBox("The names that the other program expects, and the unit of a BVH")
        self.preset.fill({preset.title: name for name, preset in PRESETS.items()})
        self.space = ChoiceBox("World: Y up, floor at 0. Camera: x right, y down, z forward.")
        self.space.fill({name.capitalize(): name for name in SPACES})
        self.resample = QCheckBox("Resample to")
        self.resample.setToolTip("Unticked, the export keeps the video's frame rate")
        self.fps = number_box(MIN_FPS, MAX_FPS, 1, 3, " fps", "The frame rate of the export")
        self.fps.setValue(fps)
        self.fps.setEnabled(False)
        self.resample.toggled.connect(self.fps.setEnabled)
        self.in_place = QCheckBox("In place, without travel")
        self.in_place.setToolTip("Keep the hips above the origin, as games like")
        browse = partial(ask_to_open, self, "Choose a Character", "glTF (*.glb)")
        self.character = FileChoice("Who performs the motion", "Your own humanoid (.glb)…", browse)
        self.character.offer("The plain figure")
        self.character.select("")
        self._about, self._then = label(wrap=True), label(role="muted", wrap=True)

        self._form = QFormLayout()
        self._form.addRow("Format", self.format)
        self._form.addRow("Bone names", self.preset)
        self._form.addRow("Axes", self.space)
        self._form.addRow("Character", self.character)
        self._form.addRow(self.resample, self.fps)
        self._form.addRow("", self.in_place)
        self._lay_out()

        self.destination.currentTextChanged.connect(self._suit)
        self.format.currentIndexChanged.connect(self._show_options)
        last = home.preferences().value("destination")
        self.destination.setCurrentRow(list(self._destinations).index(last) if last in self._destinations else 0)

    @property
    def exporter(self) -> Exporter:
        return self._exporters[self.format.currentData()]

    @property
    def options(self) -> ExportOptions:
        chosen = {
            "space": self.space.currentData(),
            "preset": self.preset.currentData(),
            "fps": self.fps.value() if self.resample.isChecked() else None,
            "in_place": self.in_place.isChecked(),
            "character": self.character.path,
        }
        return ExportOptions(**{name: value for name, value in chosen.items() if name in self.exporter.options})

    @property
    def then(self) -> str:
        """What to do with the file."""
        return self._then.text()

    def accept(self) -> None:
        if path := ask_to_save(self, "Export", self._beside, self.exporter.title, self.exporter.suffix):
            self.path = path
            home.preferences().setValue("destination", self.destination.currentItem().text())
            super().accept()

    def _lay_out(self) -> None:
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel, self)
        buttons.addButton("Export…", QDialogButtonBox.ButtonRole.AcceptRole).setDefault(True)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        details = QVBoxLayout()
        details.setSpacing(14)
        details.addWidget(self._about)
        details.addLayout(self._form)
        details.addWidget(self._then)
        details.addStretch()
        self._form.setSpacing(8)
        self._form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        sides = QHBoxLayout()
        sides.addWidget(self.destination)
        sides.addSpacing(8)
        sides.addLayout(details, stretch=1)
        page = QVBoxLayout(self)
        page.setSpacing(12)
        page.setContentsMargins(18, 16, 18, 16)
        page.addWidget(label("Where is the motion going?", "lead"))
        page.addLayout(sides)
        page.addWidget(buttons)
        self.resize(720, 430)

    def _suit(self, name: str) -> None:
        destination = self._destinations[name]
        self.format.select(destination.format)
        self.preset.select(destination.preset)
        self._show_options()

    def _show_options(self) -> None:
        for name in ("preset", "space", "character", "fps", "in_place"):
            self._form.setRowVisible(getattr(self, name), name in self.exporter.options)
        destination = self._destinations[self.destination.currentItem().text()]
        suits = destination.format == self.format.currentData()
        self._about.setText(destination.about if suits else self.exporter.title)
        self._then.setText(destination.then if suits else "")
