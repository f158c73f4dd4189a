"""The queue's window: a row for each clip, and the options for all."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QCheckBox, QDialog, QFrame, QScrollArea, QWidget

from mocap_app.formats import Exporter
from mocap_app.formats.options import ExportOptions
from mocap_app.formats.project import is_project
from mocap_app.gui.dialogs import prompts
from mocap_app.gui.dialogs.destinations import destinations
from mocap_app.gui.state import preferences
from mocap_app.gui.state.clip_queue import ClipQueue, ItemState, QueueItem
from mocap_app.gui.state.document import Document
from mocap_app.gui.widgets.combo_boxes import ComboBox, FileComboBox
from mocap_app.gui.widgets.controls import button, icon_button, label, open_in_desktop, tool_button, tooltip
from mocap_app.gui.widgets.drop_filter import DropFilter, clips_in
from mocap_app.gui.widgets.layouts import NO_MARGINS, form_layout, hbox, vbox
from mocap_app.gui.widgets.status_bar import JobProgressBar
from mocap_app.gui.workers.tasks import BESIDE, process_clip
from mocap_app.settings import Settings

_EMPTY = "Drop videos or a folder of them here.\nEach gets a project, and an export if you choose one below."
# state: (what the row says, its button, the button's tooltip)
_ROW_TEXTS = {
    ItemState.WAITING: ("Waiting", "Cancel", "Leave this clip out"),
    ItemState.RUNNING: ("Capturing", "Cancel", "Stop this clip and go on to the next"),
    ItemState.DONE: ("Done", "Open", "Open its project, to view the motion or correct it"),
    ItemState.FAILED: ("Failed", "Retry", "Try this clip again"),
    ItemState.CANCELLED: ("Cancelled", "Retry", "Go on with this clip from where it stopped"),
}


class QueueDialog(QDialog):
    open_requested = Signal(object)
    """A project's path."""

    def __init__(self, parent: QWidget, document: Document) -> None:
        super().__init__(parent)
        self.setWindowTitle("Queue")
        self._document = document
        self.clips = ClipQueue(self)
        self.rows: dict[QueueItem, QueueRow] = {}
        self.summary = tool_button("", "Show the queue", self.present)
        """For the status bar."""
        self._progress = JobProgressBar(self.clips.worker)

        self.destination = ComboBox("What to export beside each clip's project")
        browse = partial(prompts.ask_to_open, self, "Save In", folder=True)
        self.folder = FileComboBox("Where the projects and exports go", "Another folder…", browse)
        self.folder.add_item(f'A folder called "{BESIDE}" beside each clip')
        self.folder.select("")
        self.same_settings = QCheckBox("Use the settings of the open take")
        self.same_settings.setToolTip("Its model, height, lens and the rest. Unticked, the defaults are used.")
        self._form = QWidget()
        self._start = button("Start", self._start_or_pause, "Finished clips are not done again")
        self._start.setDefault(True)
        self._empty = label(_EMPTY, "muted")
        self._list = vbox(self._empty, None, expand=self._empty, spacing=0, margins=NO_MARGINS)
        self._lay_out()

        DropFilter(self).dropped.connect(lambda paths: self.add(clips_in(paths)))
        self.clips.changed.connect(self._update_row)
        for signal in (self.destination.activated, self.folder.chosen, self.same_settings.clicked):
            signal.connect(self._requeue_finished)
        document.clip_changed.connect(self._update)
        self._update()

    def set_exporters(self, exporters: Mapping[str, Exporter]) -> None:
        self.destination.addItem("Nothing: only the project is saved")
        for name, destination in destinations(exporters).items():
            self.destination.addItem(f"{name} ({exporters[destination.format].suffix})", destination)
        self.destination.setCurrentText(str(preferences.store().value("queue-destination")))

    def present(self) -> None:
        self.show()
        self.raise_()
        self.activateWindow()

    def add(self, clips: list[Path]) -> None:
        self.clips.add(clips)
        self.present()

    def _lay_out(self) -> None:
        self._empty.setAlignment(Qt.AlignmentFlag.AlignCenter)
        rows = QWidget()
        rows.setObjectName("rows")
        rows.setLayout(self._list)
        area = QScrollArea(widgetResizable=True)
        area.setObjectName("list")
        area.setWidget(rows)
        form = form_layout({"Export": self.destination, "Save in": self.folder, "": self.same_settings})
        self._form.setLayout(form)
        form.setContentsMargins(0, 4, 0, 0)
        clips = button("Add Clips…", lambda: self.add(prompts.ask_for_several(self, "Add Clips")), "Choose several")
        folder = button("Add a Folder…", self._add_folder, "Every video in a folder")
        header = hbox(label("Capture many clips", "lead"), None, clips, folder)
        footer = hbox(None, self._start, button("Close", self.hide, "The queue keeps running"))
        self.setLayout(vbox(header, area, self._form, footer, expand=area))
        self.resize(760, 540)

    def _add_folder(self) -> None:
        if folder := prompts.ask_to_open(self, "Add a Folder", folder=True):
            self.add(clips_in([folder]))

    def _requeue_finished(self) -> None:
        """A finished clip may be out of date with the new options."""
        self.clips.add(item.source for item in self.clips.in_state(ItemState.DONE))

    def _start_or_pause(self) -> None:
        self.clips.pause() if self.clips.running else self._run()

    def _run(self) -> None:
        preferences.store().setValue("queue-destination", self.destination.currentText())
        settings = self._document.version.settings if self.same_settings.isChecked() else Settings()
        settings, to = replace(settings, start=None, end=None, height_of=None), self.destination.currentData()
        formats, options = ([to.format], ExportOptions(preset=to.preset)) if to else ([], ExportOptions())
        self.clips.start(partial(process_clip, self.folder.path, formats, options, settings))

    def _on_button(self, item: QueueItem) -> None:
        if item.state == ItemState.DONE and item.result:
            self.open_requested.emit(next(filter(is_project, item.result.written)))
        elif item.state in (ItemState.WAITING, ItemState.RUNNING):
            self.clips.cancel(item)
        else:
            self.clips.add([item.source])
            self._run()

    def _update_row(self, item: QueueItem) -> None:
        if item not in self.rows:
            self.rows[item] = QueueRow(item, lambda: self._on_button(item), lambda: self.clips.remove(item))
            self._list.insertWidget(self._list.count() - 1, self.rows[item])
        row = self.rows[item]
        row.refresh()
        if item.state == ItemState.RUNNING:
            row.show_progress(self._progress)
        elif self._progress.parent() is row:
            self._progress.setParent(self)
        if item.source not in self.clips.items:
            self.rows.pop(item).deleteLater()
            row.hide()
        self._update()

    def _update(self) -> None:
        clips = self.clips
        self._empty.setVisible(not clips.items)
        self.same_settings.setEnabled(self._document.clip is not None)
        self._form.setEnabled(not clips.running)
        self._start.setText("Pause" if clips.running else "Start")
        self._start.setEnabled(clips.running or bool(clips.in_state(ItemState.WAITING)))
        failed = len(clips.in_state(ItemState.FAILED))
        done = f"Queue: {len(clips.in_state(ItemState.DONE))} of {len(clips.items)} done"
        self.summary.setText(f"{done}, {failed} failed" if failed else done)
        self.summary.setVisible(bool(clips.items))


class QueueRow(QFrame):
    def __init__(self, item: QueueItem, act: Callable[[], None], remove: Callable[[], None]) -> None:
        super().__init__()
        self.setObjectName("row")
        self._item = item
        name = label(item.source.name, "strong", wrap=True)
        name.setToolTip(tooltip(str(item.source)))
        self.status, self._error = label(role="muted", wrap=True), label(role="danger", wrap=True)
        self._reveal = icon_button("open", self._show_files, "Show its files")
        self._button = button("", act)
        self._button.setMinimumWidth(84)
        remove_button = icon_button("close", remove, "Take it off the list. Files stay.")
        texts = vbox(name, self.status, self._error, spacing=2)
        self._row = hbox(texts, self._reveal, self._button, remove_button, expand=texts, margins=(12, 7, 6, 7))
        self.setLayout(self._row)

    def show_progress(self, progress: QWidget) -> None:
        self._row.insertWidget(1, progress)

    def refresh(self) -> None:
        item = self._item
        status, text, tip = _ROW_TEXTS[item.state]
        if result := item.result if item.state == ItemState.DONE else None:
            names = ", ".join(path.name for path in result.written)
            status = f"{'Done earlier' if result.skipped else status}: {names}"
        self.status.setText(status)
        self.status.setToolTip(tooltip(" ".join(result.notes) if result else ""))
        self.status.setVisible(item.state != ItemState.FAILED)
        self._error.setText(f"{status}: " + item.error.removeprefix(f"{item.source}: "))
        self._error.setVisible(item.state == ItemState.FAILED)
        self._reveal.setVisible(item.state == ItemState.DONE)
        self._button.setText(text)
        self._button.setToolTip(tip)

    def _show_files(self) -> None:
        assert self._item.result
        open_in_desktop(self._item.result.written[0].parent)
