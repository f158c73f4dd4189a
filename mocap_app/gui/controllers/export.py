"""An export, from the dialog to the files."""

from pathlib import Path

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from mocap_app.formats import EXPORTERS, Exporter
from mocap_app.gui.dialogs.export import ExportDialog
from mocap_app.gui.state.document import Document
from mocap_app.gui.state.playhead import Playhead
from mocap_app.gui.widgets.banners import Banners
from mocap_app.gui.widgets.controls import reveal
from mocap_app.gui.workers import tasks
from mocap_app.gui.workers.worker import Worker
from mocap_app.take import Take


class ExportController(QObject):
    def __init__(self, window: QWidget, document: Document, playhead: Playhead, banners: Banners) -> None:
        super().__init__(window)
        self._window, self._document, self._playhead, self._banners = window, document, playhead, banners
        self.worker = Worker(self)
        self.exporters: dict[str, Exporter] = dict(EXPORTERS)
        """The built-in ones, until the plugins have been read."""
        self._waiting: list[Path] = []
        """The files that will be written once the take has caught up with its edits."""
        document.clip_changed.connect(self._give_up)

    @property
    def busy(self) -> bool:
        return bool(self._waiting or self.worker.job)

    def ask(self) -> None:
        document = self._document
        assert document.path and document.clip
        dialog = ExportDialog(self._window, self.exporters, document.path, document.clip.fps, self._playhead.marks)
        dialog.describe(document.take)
        following = document.take_changed.connect(lambda: dialog.describe(document.take))
        accepted = dialog.exec()
        QObject.disconnect(following)
        if accepted:
            self._order(dialog)
        dialog.deleteLater()

    def _order(self, dialog: ExportDialog) -> None:
        path, exporter, options, replaced = dialog.path, dialog.exporter, dialog.options, dialog.replaced
        frames, then = dialog.frames, dialog.then

        def start(take: Take) -> None:
            self._waiting.remove(path)
            part = take.during(frames) if frames else take
            span = f"It holds only the marked range, frames {frames[0]} to {frames[-1]}." if frames else ""
            self.worker.submit(
                "Exporting",
                lambda job: tasks.export(part, path, exporter, options, replaced, job.progress),
                lambda paths: self._report(paths, " ".join(filter(None, (span, take.unfinished_note, then)))),
                lambda error: self._banners.report(error, "Nothing was written.", {"Export Again…": self.ask}),
            )

        self._banners.dismiss("error", "export")
        self._waiting.append(path)
        self._document.when_settled(start, refined=True)

    def _give_up(self) -> None:
        if self._waiting:
            self._banners.tell(
                "error", f"{self._waiting[0]} was not exported: the take was closed before it was ready."
            )
            self._waiting.clear()

    def _report(self, paths: list[Path], then: str) -> None:
        if paths:
            more = f" and {len(paths) - 1} more beside it" if paths[1:] else ""
            choices = {"Open": lambda: reveal(paths[0]), "Show the Folder": lambda: reveal(paths[0].parent)}
            self._banners.tell("export", f"Exported {paths[0]}{more}.\n{then}".strip(), choices)
