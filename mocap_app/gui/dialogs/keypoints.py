"""Asks for the video of a keypoint file, or else for its frame rate and picture size."""

from pathlib import Path

from PySide6.QtWidgets import QDialog, QDialogButtonBox, QSpinBox, QWidget

from mocap_app.gui.dialogs.prompts import ask_to_open
from mocap_app.gui.widgets.controls import button, label, menu_text, spin_box
from mocap_app.gui.widgets.layouts import form_layout, vbox
from mocap_app.gui.workers.tasks import KeypointSource

_NO_VIDEO = "Choose…"


def ask_about_keypoints(parent: QWidget, path: Path) -> KeypointSource | None:
    dialog = KeypointsDialog(parent, path)
    source = dialog.source if dialog.exec() else None
    dialog.deleteLater()
    return source


class KeypointsDialog(QDialog):
    def __init__(self, parent: QWidget, path: Path) -> None:
        super().__init__(parent)
        self.setWindowTitle("Open Keypoints")
        self.video: Path | None = None
        self.choose = button(_NO_VIDEO, self._choose_video, "The video that the keypoints were found in")
        self.fps = spin_box(0, 1000, 1, 3, " fps", "A rate that you type overrides the file's timestamps")
        self.fps.setSpecialValueText("From the file, or else 30")
        self._sides = width, height = [QSpinBox(maximum=16384, suffix=" px") for _ in range(2)]
        for side in self._sides:
            side.setSpecialValueText("Unknown")
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Open | QDialogButtonBox.StandardButton.Cancel, self)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        form = form_layout({"Video": self.choose, "Frame rate": self.fps, "Width": width, "Height": height})
        self.setLayout(vbox(label(f"Choose the video of {path.name}, or describe it.", wrap=True), form, buttons))
        self.setMinimumWidth(380)

    @property
    def source(self) -> KeypointSource:
        width, height = (side.value() for side in self._sides)
        return self.video, self.fps.value() or None, (width, height) if width and height else None

    def _choose_video(self) -> None:
        self.video = ask_to_open(self, "Choose the Video")
        self.choose.setText(menu_text(self.video.name) if self.video else _NO_VIDEO)
        for field in (self.fps, *self._sides):
            field.setEnabled(self.video is None)
