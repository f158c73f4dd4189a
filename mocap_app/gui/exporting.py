"""An export, from the dialog to the files."""

from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from mocap_app.formats import EXPORTERS, Exporter
from mocap_app.gui import tasks
from mocap_app.gui.banners import Banners
from mocap_app.gui.document import Document
from mocap_app.gui.export_dialog import ExportDialog
from mocap_app.gui.widgets import reveal
from mocap_app.gui.worker import Worker
from mocap_app.take import Take


class Exporting(QObject):
    failed = Signal(object)

    def __init__(self, window: QWidget, document: Document, banners: Banners) -> None:
        super().__init__(window)
        self._window, self._document, self._banners = window, document, banners
        self.worker = Worker(self)
        self.exporters: dict[str, Exporter] = dict(EXPORTERS)
        """The built-in ones, until the plugins have been read."""

    def ask(self) -> None:
        document = self._document
        assert document.path and document.clip
        dialog = ExportDialog(self._window, self.exporters, document.path, document.clip.fps)
        if dialog.exec():
            path, options = dialog.path, dialog.options

            def start(take: Take) -> None:
                self.worker.submit(
                    "Exporting",
                    lambda job: tasks.export(take, path, options, job.progress),
                    self._report,
                    self.failed.emit,
                )

            self._banners.dismiss("error", "export")
            document.when_settled(start, refined=True)
        dialog.deleteLater()

    def _report(self, paths: list[Path]) -> None:
        if paths:
            more = f" and {len(paths) - 1} more beside it" if paths[1:] else ""
            choices = {"Show the Folder": lambda: reveal(paths[0].parent)}
            self._banners.tell("export", f"Exported {paths[0]}{more}.", choices)
