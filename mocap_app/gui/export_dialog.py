"""Asks where the motion is going, and fills in the format and options that suit it."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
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
from mocap_app.gui.dialogs import ask_to_open, ask_to_save
from mocap_app.gui.widgets import button, caption, label, number_box

NO_CHARACTER = "The plain figure"


@dataclass(frozen=True)
class Destination:
    format: str
    advice: str
    preset: str = "default"


DESTINATIONS = {
    "Blender": Destination(
        "bvh", "In Blender: File, Import, Motion Capture (.bvh). Tick Update Scene FPS to keep the timing.", "blender"
    ),
    "Unity": Destination(
        "fbx", "In Unity, set the Rig to Humanoid. Writing FBX needs Blender to be installed.", "unity"
    ),
    "Unreal Engine": Destination("fbx", "Bones are named as the Mannequin's. Writing FBX needs Blender.", "unreal"),
    "A Mixamo rig": Destination("bvh", "Mixamo's bone names, in centimetres.", "mixamo"),
    "The web, or my own character": Destination("glb", "A skinned figure, or a humanoid .glb of your own, animated."),
    "A spreadsheet: joint angles": Destination("angles", "A row for each frame and person, in degrees."),
    "A spreadsheet: joint positions": Destination("csv", "A row for each frame and person, in metres."),
    "OpenSim": Destination("trc", "Joint centres as markers, along OpenSim's axes."),
    "Biomechanics software": Destination("c3d", "Joint centres as markers, for Mokka, Visual3D and their like."),
    "A video to share": Destination("mp4", "The footage with its skeletons, beside the 3D view."),
}


class ExportDialog(QDialog):
    def __init__(self, parent: QWidget, exporters: Mapping[str, Exporter], beside: Path, fps: float) -> None:
        """`beside` is the open file, which suggests the export's folder and name."""
        super().__init__(parent)
        self.setWindowTitle("Export")
        self._exporters, self._beside = exporters, beside
        self.path = Path()
        self._character: Path | None = None
        suggested = {destination.format for destination in DESTINATIONS.values()}
        self._destinations = {name: to for name, to in DESTINATIONS.items() if to.format in exporters} | {
            exporter.title: Destination(name, "") for name, exporter in exporters.items() if name not in suggested
        }

        self.destination = QListWidget()
        self.destination.addItems(list(self._destinations))
        self.destination.setFixedWidth(self.destination.sizeHintForColumn(0) + 40)
        self.format, self.preset, self.space = QComboBox(), QComboBox(), QComboBox()
        for name, exporter in exporters.items():
            self.format.addItem(exporter.title, name)
        for name, preset in PRESETS.items():
            self.preset.addItem(preset.title, name)
        for name in SPACES:
            self.space.addItem(name.capitalize(), name)
        self.space.setToolTip("World: Y up, floor at 0. Camera: x right, y down, z forward.")
        self.resample = QCheckBox("Resample to")
        self.fps = number_box(MIN_FPS, MAX_FPS, 1, 3, " fps", "Unticked, the export keeps the video's frame rate")
        self.fps.setValue(fps)
        self.fps.setEnabled(False)
        self.resample.toggled.connect(self.fps.setEnabled)
        self.in_place = QCheckBox("In place, without travel")
        self.in_place.setToolTip("Keep the hips above the origin, as games like")
        self.character = button(NO_CHARACTER, self._choose_character, "A humanoid .glb. Cancel gives the plain figure.")
        self._advice = label(role="muted", wrap=True)

        self._form = QFormLayout()
        self._form.addRow("Format", self.format)
        self._form.addRow("Bone names", self.preset)
        self._form.addRow("Axes", self.space)
        self._form.addRow("Character", self.character)
        self._form.addRow(self.resample, self.fps)
        self._form.addRow("", self.in_place)
        self._form.addRow(self._advice)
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
            "character": self._character,
        }
        return ExportOptions(**{name: value for name, value in chosen.items() if name in self.exporter.options})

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
        sides = QHBoxLayout()
        sides.setSpacing(16)
        sides.addWidget(self.destination)
        sides.addLayout(self._form, stretch=1)
        page = QVBoxLayout(self)
        page.addWidget(label("Where is the motion going?", "heading"))
        page.addLayout(sides)
        page.addWidget(buttons)
        self.resize(700, 400)

    def _suit(self, name: str) -> None:
        destination = self._destinations[name]
        self.format.setCurrentIndex(self.format.findData(destination.format))
        self.preset.setCurrentIndex(self.preset.findData(destination.preset))
        self._show_options()

    def _show_options(self) -> None:
        for name in ("preset", "space", "character", "fps", "in_place"):
            self._form.setRowVisible(getattr(self, name), name in self.exporter.options)
        destination = self._destinations[self.destination.currentItem().text()]
        self._advice.setText(destination.advice if destination.format == self.format.currentData() else "")

    def _choose_character(self) -> None:
        self._character = ask_to_open(self, "Choose a Character", "glTF (*.glb)")
        self.character.setText(caption(self._character.name) if self._character else NO_CHARACTER)
