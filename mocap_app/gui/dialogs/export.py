"""Asks where the motion is going, and fills in the format and options that suit it."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QDialog, QDialogButtonBox, QListWidget, QWidget

from mocap_app.formats import EXPORTERS, Exporter
from mocap_app.formats.options import MAX_FPS, MIN_FPS, SPACES, ExportOptions
from mocap_app.formats.presets import PRESETS
from mocap_app.gui.dialogs.destinations import destinations
from mocap_app.gui.dialogs.prompts import ask_to_open, ask_to_save, confirm
from mocap_app.gui.state import preferences
from mocap_app.gui.widgets.combo_boxes import ComboBox, FileComboBox
from mocap_app.gui.widgets.controls import label, spin_box
from mocap_app.gui.widgets.layouts import form_layout, hbox, vbox
from mocap_app.take import Person, Take

_ONE_FILE = {"csv", "angles", "mp4"}
"""The other built-in formats have a file for each person."""
_SETUPS = {"trc": {".scale.xml": "the setup for scaling", ".ik.xml": "the setup for inverse kinematics"}}
"""The files that a format adds to each person's, by what they add to its name."""
_LISTED = 6


class ExportDialog(QDialog):
    def __init__(
        self, parent: QWidget, exporters: Mapping[str, Exporter], beside: Path, fps: float, marks: range | None = None
    ) -> None:
        """`beside` is the open file, which suggests the export's folder and name."""
        super().__init__(parent)
        self.setWindowTitle("Export")
        self._exporters, self._beside = exporters, beside
        self._take: Take | None = None
        self.path = Path()
        self.replaced: list[Path] = []
        """The files that the user has agreed to replace."""
        self._destinations = destinations(exporters)

        self.destination = QListWidget()
        self.destination.addItems(list(self._destinations))
        self.destination.setFixedWidth(self.destination.sizeHintForColumn(0) + 40)
        self.format = ComboBox("The kind of file. Choosing a destination sets it.")
        self.format.fill({exporter.title: name for name, exporter in exporters.items()})
        self._marks = marks
        self.span = ComboBox("Which frames to export. Mark a range with I and O, or Shift-drag in the timeline.")
        self.span.addItems(["The marked range", "The whole take"] if marks else ["The whole take"])
        self.preset = ComboBox("The names that the other program expects, and the unit of a BVH")
        self.preset.fill({preset.title: name for name, preset in PRESETS.items()})
        self.space = ComboBox("World: Y up, floor at 0. Camera: x right, y down, z forward.")
        self.space.fill({name.capitalize(): name for name in SPACES})
        self.resample = QCheckBox("Resample to")
        self.resample.setToolTip("Unticked, the export keeps the video's frame rate")
        self.fps = spin_box(MIN_FPS, MAX_FPS, 1, 3, " fps", "The frame rate of the export")
        self.fps.setValue(fps)
        self.fps.setEnabled(False)
        self.resample.toggled.connect(self.fps.setEnabled)
        self.in_place = QCheckBox("In place, without travel")
        self.in_place.setToolTip("Keep the hips above the origin, as games expect")
        browse = partial(ask_to_open, self, "Choose a Character", "glTF (*.glb)")
        self.character = FileComboBox("Who performs the motion", "Your own humanoid (.glb)…", browse)
        self.character.add_item("The plain figure")
        self.character.select("")
        self._description, self.next_step = label(wrap=True), label(role="muted", wrap=True)
        self.summary = label(wrap=True)

        rows = {"Format": self.format, "Frames": self.span, "Bone names": self.preset, "Axes": self.space}
        self._form = form_layout({**rows, "Character": self.character})
        self._form.addRow(self.resample, self.fps)
        self._form.addRow("", self.in_place)
        self._lay_out()

        self.destination.currentTextChanged.connect(self._apply_destination)
        self.format.currentIndexChanged.connect(self._show_options)
        self.span.currentIndexChanged.connect(self._summarise)
        last = preferences.store().value("destination")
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
    def frames(self) -> range | None:
        """None for the whole take."""
        return None if self.span.currentIndex() else self._marks

    def describe(self, take: Take | None) -> None:
        """Summarise the files that an export of this take writes."""
        self._take = take
        self._summarise()

    def files(self, path: Path) -> dict[Path, str]:
        """What an export to `path` writes, and what is in each file. A plugin's format may write more."""
        people, name = self._people(), self.format.currentData()
        if name not in EXPORTERS.keys() - _ONE_FILE:
            return {path: ", ".join(person.name for person in people)}
        files = {path.with_stem(f"{path.stem}.p{p.number}") if n else path: p.name for n, p in enumerate(people)}
        setups = _SETUPS.get(name, {}).items()
        return files | {file.with_name(file.name + ending): what for file in files for ending, what in setups}

    def accept(self) -> None:
        if not (path := ask_to_save(self, "Export", self._suggested(), self.exporter.title, self.exporter.suffix)):
            return
        self.path, self.replaced = path, [each for each in self.files(path) if each.exists()]
        # The file dialog has asked about the first file alone.
        others = [each.name for each in self.replaced if each != path]
        if not others or confirm(self, f"The export would also replace {', '.join(others)}. Go ahead?"):
            preferences.store().setValue("destination", self.destination.currentItem().text())
            super().accept()

    def _people(self) -> list[Person]:
        take = self._take.during(self.frames) if self._take and self.frames else self._take
        return [person for person in (take.people if take else ()) if not person.hidden]

    def _suggested(self) -> Path:
        """A name for `ask_to_save`. That of a range differs from the whole take's, and a movie's from the footage's."""
        span = f".{self.frames[0]}-{self.frames[-1]}" if self.frames else ""
        kind = ".3d" if self.exporter.suffix == ".mp4" else ""
        return self._beside.with_name(f"{self._beside.stem}{span}{kind}{self._beside.suffix or '.mocap'}")

    def _summarise(self) -> None:
        people = self._people()
        self._export.setEnabled(bool(people))
        if not (self._take and people):
            self.summary.setText("There is nobody to export in these frames.")
            return
        first, last = min(person.frames[0] for person in people), max(person.frames[-1] for person in people)
        files = self.files(Path(self._suggested().stem + self.exporter.suffix))
        lines = [f"{path.name}: {inside}" for path, inside in files.items()]
        if len(lines) > _LISTED:
            lines[_LISTED - 1 :] = [f"and {len(lines) - _LISTED + 1} more files"]
        heading = f"Writes frames {first} to {last}. You can change the name next."
        self.summary.setText("\n".join([heading, *lines, self._take.unfinished_note]).strip())

    def _lay_out(self) -> None:
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel, self)
        self._export = buttons.addButton("Export…", QDialogButtonBox.ButtonRole.AcceptRole)
        self._export.setDefault(True)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        self._form.setSpacing(8)
        details = vbox(self._description, self._form, self.summary, self.next_step, None, spacing=14)
        sides = hbox(self.destination, details, expand=details, spacing=20)
        heading = label("Where is the motion going?", "lead")
        self.setLayout(vbox(heading, sides, buttons, spacing=12, margins=(18, 16, 18, 16)))
        self.resize(720, 500)

    def _apply_destination(self, name: str) -> None:
        destination = self._destinations[name]
        self.format.select(destination.format)
        self.preset.select(destination.preset)
        self._show_options()

    def _show_options(self) -> None:
        for name in ("preset", "space", "character", "fps", "in_place"):
            self._form.setRowVisible(getattr(self, name), name in self.exporter.options)
        destination = self._destinations[self.destination.currentItem().text()]
        suits = destination.format == self.format.currentData()
        self._description.setText(destination.description if suits else self.exporter.title)
        self.next_step.setText(destination.next_step if suits else "")
        self._summarise()
