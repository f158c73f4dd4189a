"""The queue's window: a row for each clip, and what is to be made of them."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import (
    QCheckBox,
    QDialog,
    QFormLayout,
    QFrame,
    QHBoxLayout,
    QScrollArea,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from mocap_app.formats import Exporter
from mocap_app.formats.options import ExportOptions
from mocap_app.formats.project import is_project
from mocap_app.gui.dialogs import prompts
from mocap_app.gui.dialogs.destinations import destinations
from mocap_app.gui.state import preferences
from mocap_app.gui.state.clip_queue import ClipQueue, QueueItem, Status
from mocap_app.gui.state.document import Document
from mocap_app.gui.widgets.combo_boxes import FileComboBox
from mocap_app.gui.widgets.controls import ComboBox, button, icon_button, label, reveal, row_of_widgets, tooltip
from mocap_app.gui.widgets.drop_filter import DropFilter, clips_in
from mocap_app.gui.widgets.status_bar import JobProgressBar
from mocap_app.gui.workers.tasks import BESIDE, BatchOptions
from mocap_app.settings import Settings

_EMPTY = "Drop videos or a folder of them here.\nEach gets a project, and an export if you choose one below."
# state: (what the row says, its button, the button's tooltip)
_LOOKS = {
    Status.WAITING: ("Waiting", "Cancel", "Leave this clip out"),
    Status.RUNNING: ("Capturing", "Cancel", "Stop this clip and go on to the next"),
    Status.DONE: ("Done", "Open", "Open its project, to look at the motion or correct it"),
    Status.FAILED: ("Failed", "Retry", "Try this clip again"),
    Status.CANCELLED: ("Cancelled", "Retry", "Go on with this clip from where it stopped"),
}


class QueueDialog(QDialog):
    open_wanted = Signal(object)
    """A project's path."""

    def __init__(self, parent: QWidget, document: Document) -> None:
        super().__init__(parent)
        self.setWindowTitle("Queue")
        self._document = document
        self.clips = ClipQueue(self)
        self.rows: dict[QueueItem, QueueRow] = {}
        self.summary = QToolButton()
        """For the status bar."""
        self.summary.setToolTip("Show the queue")
        self.summary.clicked.connect(self.present)
        self._progress = JobProgressBar(self.clips.worker)

        self.destination = ComboBox("What to export beside each clip's project")
        browse = partial(prompts.ask_to_open, self, "Save In", folder=True)
        self.folder = FileComboBox("Where the projects and exports go", "Another folder…", browse)
        self.folder.offer(f'A folder called "{BESIDE}" beside each clip')
        self.folder.select("")
        self.same_settings = QCheckBox("Use the settings of the open take")
        self.same_settings.setToolTip("Its model, height, lens and the rest. Unticked, the defaults are used.")
        self._form = QWidget()
        self._start = button("Start", self._start_or_pause, "Finished clips are not done again")
        self._start.setDefault(True)
        self._empty = label(_EMPTY, "muted")
        self._list = QVBoxLayout()
        self._lay_out()

        DropFilter(self).dropped.connect(lambda paths: self.add(clips_in(paths)))
        self.clips.changed.connect(self._update_row)
        for signal in (self.destination.activated, self.folder.chosen, self.same_settings.clicked):
            signal.connect(self._look_again)
        document.changed.connect(self._enable_settings)
        self._enable_settings()
        self._update()

    def offer(self, exporters: Mapping[str, Exporter]) -> None:
        self.destination.addItem("Nothing: only the project is saved")
        for name, destination in destinations(exporters).items():
            self.destination.addItem(f"{name} ({exporters[destination.format].suffix})", destination)
        self.destination.setCurrentText(str(preferences.preferences().value("queue-destination")))

    def present(self) -> None:
        self.show()
        self.raise_()
        self.activateWindow()

    def add(self, clips: list[Path]) -> None:
        self.clips.add(clips)
        self.present()

    def _lay_out(self) -> None:
        self._empty.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._list.setSpacing(0)
        self._list.setContentsMargins(0, 0, 0, 0)
        self._list.addWidget(self._empty, stretch=1)
        self._list.addStretch()
        rows = QWidget()
        rows.setObjectName("rows")
        rows.setLayout(self._list)
        area = QScrollArea(widgetResizable=True)
        area.setObjectName("list")
        area.setWidget(rows)
        form = QFormLayout(self._form)
        form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        form.setContentsMargins(0, 4, 0, 0)
        form.addRow("Export", self.destination)
        form.addRow("Save in", self.folder)
        form.addRow("", self.same_settings)
        adders = [
            button("Add Clips…", lambda: self.add(prompts.ask_for_several(self, "Add Clips")), "Choose several"),
            button("Add a Folder…", self._add_folder, "Every video in a folder"),
        ]
        page = QVBoxLayout(self)
        page.addLayout(row_of_widgets(label("Capture many clips", "lead"), None, *adders))
        page.addWidget(area, stretch=1)
        page.addWidget(self._form)
        page.addLayout(row_of_widgets(None, self._start, button("Close", self.hide, "The queue keeps running")))
        self.resize(760, 540)

    def _add_folder(self) -> None:
        if folder := prompts.ask_to_open(self, "Add a Folder", folder=True):
            self.add(clips_in([folder]))

    def _look_again(self) -> None:
        """What was finished may not be so with the new choices."""
        self.clips.add(entry.source for entry in self.clips.having(Status.DONE))

    def _start_or_pause(self) -> None:
        self.clips.pause() if self.clips.running else self._run()

    def _run(self) -> None:
        preferences.preferences().setValue("queue-destination", self.destination.currentText())
        settings = self._document.version.settings if self.same_settings.isChecked() else Settings()
        order = BatchOptions(self.folder.path, replace(settings, start=None, end=None, height_of=None))
        if to := self.destination.currentData():
            order = replace(order, formats=(to.format,), options=ExportOptions(preset=to.preset))
        self.clips.start(order)

    def _act_on(self, entry: QueueItem) -> None:
        if entry.state == Status.DONE and entry.result:
            self.open_wanted.emit(next(filter(is_project, entry.result.written)))
        elif entry.state in (Status.WAITING, Status.RUNNING):
            self.clips.cancel(entry)
        else:
            self.clips.add([entry.source])
            self._run()

    def _update_row(self, entry: QueueItem) -> None:
        if entry not in self.rows:
            self.rows[entry] = QueueRow(entry, lambda: self._act_on(entry), lambda: self.clips.remove(entry))
            self._list.insertWidget(self._list.count() - 1, self.rows[entry])
        row = self.rows[entry]
        row.refresh()
        if entry.state == Status.RUNNING:
            row.hold(self._progress)
        elif self._progress.parent() is row:
            self._progress.setParent(self)
        if entry.source not in self.clips.entries:
            self.rows.pop(entry).deleteLater()
            row.hide()
        self._update()

    def _enable_settings(self) -> None:
        self.same_settings.setEnabled(self._document.clip is not None)

    def _update(self) -> None:
        clips = self.clips
        self._empty.setVisible(not clips.entries)
        self._form.setEnabled(not clips.running)
        self._start.setText("Pause" if clips.running else "Start")
        self._start.setEnabled(clips.running or bool(clips.having(Status.WAITING)))
        failed = len(clips.having(Status.FAILED))
        done = f"Queue: {len(clips.having(Status.DONE))} of {len(clips.entries)} done"
        self.summary.setText(f"{done}, {failed} failed" if failed else done)
        self.summary.setVisible(bool(clips.entries))


class QueueRow(QFrame):
    def __init__(self, entry: QueueItem, act: Callable[[], None], remove: Callable[[], None]) -> None:
        super().__init__()
        self.setObjectName("row")
        self._entry = entry
        name = label(entry.source.name, "strong", wrap=True)
        name.setToolTip(tooltip(str(entry.source)))
        self.status, self._error = label(role="muted", wrap=True), label(role="danger", wrap=True)
        self._reveal = icon_button("open", self._show_files, "Show its files")
        self._button = button("", act)
        self._button.setMinimumWidth(84)
        words = QVBoxLayout()
        words.setSpacing(2)
        for widget in (name, self.status, self._error):
            words.addWidget(widget)
        self._row = QHBoxLayout(self)
        self._row.setContentsMargins(12, 7, 6, 7)
        self._row.addLayout(words, stretch=1)
        for control in (self._reveal, self._button, icon_button("close", remove, "Take it off the list. Files stay.")):
            self._row.addWidget(control)

    def hold(self, progress: QWidget) -> None:
        self._row.insertWidget(1, progress)

    def refresh(self) -> None:
        entry = self._entry
        status, text, tip = _LOOKS[entry.state]
        if result := entry.result if entry.state == Status.DONE else None:
            names = ", ".join(path.name for path in result.written)
            status = f"{'Done earlier' if result.skipped else status}: {names}"
        self.status.setText(status)
        self.status.setToolTip(tooltip(" ".join(result.notes) if result else ""))
        self.status.setVisible(entry.state != Status.FAILED)
        self._error.setText(f"{status}: " + entry.error.removeprefix(f"{entry.source}: "))
        self._error.setVisible(entry.state == Status.FAILED)
        self._reveal.setVisible(entry.state == Status.DONE)
        self._button.setText(text)
        self._button.setToolTip(tip)

    def _show_files(self) -> None:
        assert self._entry.result
        reveal(self._entry.result.written[0].parent)
