"""Modal questions and file dialogs."""

from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QMessageBox, QWidget

from mocap_app.gui.state import preferences
from mocap_app.system.files import RESOURCES

Answer = QMessageBox.StandardButton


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
