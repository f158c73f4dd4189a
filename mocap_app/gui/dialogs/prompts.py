"""The questions that the window has to stop and ask."""

from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QFileDialog, QFormLayout, QMessageBox, QSpinBox, QWidget

from mocap_app.gui.state import preferences
from mocap_app.gui.widgets.controls import button, caption, label, number_box
from mocap_app.gui.workers.tasks import KeypointSource
from mocap_app.system.files import RESOURCES

Answer = QMessageBox.StandardButton
_NO_VIDEO = "Choose…"


def ask(parent: QWidget, question: str, answers: Answer, default: Answer) -> Answer:
    box = QMessageBox(QMessageBox.Icon.Question, "Mocap", question, answers, parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setDefaultButton(default)
    answer = Answer(box.exec())
    box.deleteLater()
    return answer


def confirm(parent: QWidget, question: str) -> bool:
    return ask(parent, question, Answer.Yes | Answer.No, Answer.No) == Answer.Yes


def ask_to_open(parent: QWidget, title: str, kinds: str = "", folder: bool = False) -> Path | None:
    if folder:
        name = QFileDialog.getExistingDirectory(parent, title, _last_folder())
    else:
        name, _ = QFileDialog.getOpenFileName(parent, title, _last_folder(), kinds)
    return Path(name) if name else None


def ask_for_several(parent: QWidget, title: str) -> list[Path]:
    return [Path(name) for name in QFileDialog.getOpenFileNames(parent, title, _last_folder())[0]]


def _last_folder() -> str:
    folders = (path.parent for path in preferences.recent_files() if not path.is_relative_to(RESOURCES))
    return str(next(folders, Path.home()))


def ask_to_save(parent: QWidget, title: str, beside: Path, kind: str, suffix: str) -> Path | None:
    """Suggests the folder and stem of `beside`. The answer always ends in `suffix`."""
    folder = Path.home() if beside.is_relative_to(RESOURCES) else beside.parent
    name, _ = QFileDialog.getSaveFileName(parent, title, str(folder / (beside.stem + suffix)), f"{kind} (*{suffix})")
    if not name or name.lower().endswith(suffix):
        return Path(name) if name else None
    path = Path(name.removesuffix(suffix[suffix.rindex(".") :]) + suffix)  # knees.csv gives knees.angles.csv.
    # The file dialog has asked about replacing only the name as it was typed.
    return path if not path.exists() or confirm(parent, f"{path.name} already exists. Replace it?") else None


def ask_about_keypoints(parent: QWidget, path: Path) -> KeypointSource | None:
    dialog = KeypointsDialog(parent, path)
    answers = dialog.answers if dialog.exec() else None
    dialog.deleteLater()
    return answers


class KeypointsDialog(QDialog):
    """Keypoint files state no frame rate or picture size, so these come from the video or from the user."""

    def __init__(self, parent: QWidget, path: Path) -> None:
        super().__init__(parent)
        self.setWindowTitle("Open Keypoints")
        self.video: Path | None = None
        self.choose = button(_NO_VIDEO, self._choose_video, "The video that the keypoints were found in")
        self.fps = number_box(1, 1000, 1, 3, " fps", "How many frames the keypoints have for each second")
        self.fps.setValue(30)
        self._sides = [QSpinBox(maximum=16384, suffix=" px") for _ in range(2)]
        for side in self._sides:
            side.setSpecialValueText("Unknown")
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Open | QDialogButtonBox.StandardButton.Cancel, self)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        form = QFormLayout(self)
        form.addRow(label(f"Choose the video of {path.name}, or describe it.", wrap=True))
        rows = zip(("Video", "Frame rate", "Width", "Height"), (self.choose, self.fps, *self._sides), strict=True)
        for text, field in rows:
            form.addRow(text, field)
        form.addRow(buttons)
        self.setMinimumWidth(380)

    @property
    def answers(self) -> KeypointSource:
        width, height = (side.value() for side in self._sides)
        return KeypointSource(self.video, self.fps.value(), (width, height) if width and height else None)

    def _choose_video(self) -> None:
        self.video = ask_to_open(self, "Choose the Video")
        self.choose.setText(caption(self.video.name) if self.video else _NO_VIDEO)
        for field in (self.fps, *self._sides):
            field.setEnabled(self.video is None)
