"""The settings of the open take, and what the user should know about it."""

from collections.abc import Iterable
from functools import partial
from typing import Any

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QCheckBox, QDoubleSpinBox, QFrame, QScrollArea, QWidget

from mocap_app.gui.dialogs.prompts import ask_to_open
from mocap_app.gui.state.document import Document
from mocap_app.gui.state.playhead import Playhead
from mocap_app.gui.widgets.combo_boxes import ComboBox, FileComboBox
from mocap_app.gui.widgets.controls import button, label, spin_box
from mocap_app.gui.widgets.layouts import form_layout
from mocap_app.gui.workers.decoder import Decoder
from mocap_app.settings import PHONE_FOCAL, RANGES, focal_pixels
from mocap_app.skeleton import STATURE

# setting: (label, step, decimals, unit, tooltip)
_NUMBERS = {
    "height": ("Height", 0.01, 2, " m", "The real height of the person chosen as you tick it. It sets the scale."),
    "focal": ("Lens", 1, 0, " mm", "The focal length, as 35 mm equivalent. A phone's main camera is about 28."),
    "capture_fps": ("Filmed at", 30, 2, " fps", "For slow motion that was saved at a lower rate."),
    "smoothing": ("Smoothing", 0.25, 2, "", "0 is none, 1 the usual, 2 twice the usual."),
    "floor": ("Raise floor", 0.01, 2, " m", "Move the floor up or down from where it was found."),
    "stride": ("APP stride", 1, 0, "", "APP reads one image in this many, counted at 30 a second. More is quicker."),
}
_OPTIONAL = ("height", "focal", "capture_fps")
"""Worked out from the clip unless the user ticks them."""
_TITLES = {"mott": "MOTT", "app": "APP", "blazepose": "BlazePose"}


class SettingsPane(QScrollArea):
    capture_requested = Signal(object)
    """The settings that decide what is detected, by name."""

    def __init__(self, document: Document, playhead: Playhead, decoder: Decoder) -> None:
        super().__init__(widgetResizable=True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._document, self._playhead, self._decoder = document, playhead, decoder
        self.setWidget(page := QWidget())
        self._form = form = form_layout({})
        form.setVerticalSpacing(5)
        page.setLayout(form)

        form.addRow(label("Motion", "heading"))
        browse = partial(ask_to_open, self, "Choose Weights", "Weights (*.safetensors)")
        self.model = FileComboBox("The network that lifts 2D points to 3D", "Your own weights…", browse)
        self.model.chosen.connect(lambda model: document.configure("Change model", model=model))
        form.addRow("Model", self.model)
        self.numbers: dict[str, QDoubleSpinBox] = {}
        self.given: dict[str, QCheckBox] = {}
        self.whose = label(role="muted", wrap=True)
        for name in _NUMBERS:
            self._add_number(name)
            if name == "height":
                form.addRow("", self.whose)
        self.mirrored = QCheckBox("Mirrored, as in a selfie")
        self.mirrored.setToolTip("The picture shows left and right exchanged")
        self.mirrored.clicked.connect(lambda on: document.configure("Change mirroring", mirrored=on))
        form.addRow(self.mirrored)

        form.addRow(label("Detection", "heading"))
        self.detector = ComboBox("What finds the 2D points")
        self.people = ComboBox("Whom to track")
        self.people.fill({"Everyone": "all", "The main person": "main"})
        self.device = ComboBox("Where the networks run")
        self.device.fill({"Automatic": "auto", "CPU": "cpu", "NVIDIA GPU": "cuda", "Apple GPU": "mps"})
        self._detection = {"detector": self.detector, "person": self.people, "device": self.device}
        self.capture = button("", self._capture, "Detect again with these choices. People and corrections are kept.")
        for text, widget in (("Detector", self.detector), ("People", self.people), ("Run on", self.device)):
            form.addRow(text, widget)
        form.addRow(self.capture)

        self._notes_heading = label("Notes", "heading")
        self.notes = label(wrap=True)
        self.notes.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        form.addRow(self._notes_heading)
        form.addRow(self.notes)
        self.setMinimumWidth(page.minimumSizeHint().width() + self.verticalScrollBar().sizeHint().width())

        self._shown: dict[str, Any] = {}
        for signal in (document.changed, document.take_changed, decoder.changed, playhead.marks_changed):
            signal.connect(self._refresh)

    def set_models(self, lifters: Iterable[str], detectors: Iterable[str]) -> None:
        for name in lifters:
            self.model.add_item(_TITLES.get(name, name), name)
        self.detector.fill({_TITLES.get(name, name): name for name in detectors})
        self._shown = {}
        self._refresh()

    def _add_number(self, name: str) -> None:
        text, step, decimals, unit, tip = _NUMBERS[name]
        lowest, highest, _ = RANGES[name]
        box = self.numbers[name] = spin_box(lowest, highest, step, decimals, unit, tip)

        def apply() -> None:
            given = name not in self.given or self.given[name].isChecked()
            value = round(box.value()) if name == "stride" else box.value()
            self._document.configure(f"Change {text.lower()}", **{name: value if given else None})

        box.valueChanged.connect(apply)
        if name in _OPTIONAL:
            self.given[name] = QCheckBox(text)
            self.given[name].setToolTip(f"{tip}\nUnticked, it is worked out for you.")
            self.given[name].clicked.connect(apply)
        self._form.addRow(self.given.get(name) or label(text), box)

    def _capture(self) -> None:
        marks, times = self._playhead.marks, self._playhead.times
        start = float(times[marks.start]) if marks else None
        end = float(times[marks.stop]) if marks and marks.stop < len(times) else None
        chosen = {name: box.currentData() for name, box in self._detection.items()}
        self.capture_requested.emit(chosen | {"start": start, "end": end})

    def _in_use(self) -> dict[str, float]:
        """The values in use for the settings that the user has not given."""
        take, clip, person = self._document.take, self._document.clip, self._document.person
        return {
            "height": person.height if person else STATURE,
            "focal": take.camera.focal / focal_pixels(1, take.clip.width, take.clip.height) if take else PHONE_FOCAL,
            "capture_fps": clip.fps if clip else 30,
        }

    def _refresh(self) -> None:
        document, settings = self._document, vars(self._document.version.settings)
        values = settings | {name: value for name, value in self._in_use().items() if settings[name] is None}
        # Only what has changed is set, so that a refresh never wipes what the user is typing or has picked.
        changed = {name: value for name, value in values.items() if self._shown.get(name) != value}
        self._shown = values
        for name in changed.keys() & self.numbers.keys():
            with QSignalBlocker(self.numbers[name]):
                self.numbers[name].setValue(changed[name])
        choices = {"model": self.model, **self._detection}
        for name in changed.keys() & choices.keys():
            choices[name].select(settings[name])
        for name, tick in self.given.items():
            tick.setChecked(settings[name] is not None)
            self.numbers[name].setEnabled(tick.isChecked())
        take = document.take
        whose = take.measured if take and take.settings.height else document.person
        self.whose.setText(f"of {whose.name if whose else 'someone no longer in the take'}")
        self._form.setRowVisible(self.whose, len(document.people) > (whose is not None))
        self.mirrored.setChecked(settings["mirrored"])
        self.capture.setEnabled(self._decoder.video is not None and not document.detecting)
        self.capture.setText("Capture the Marked Range" if self._playhead.marks else "Capture the Whole Clip")
        notes = dict.fromkeys(note for source in (document.clip, take) if source for note in source.notes)
        self.notes.setText("\n\n".join(notes))
        self._notes_heading.setVisible(bool(notes))
