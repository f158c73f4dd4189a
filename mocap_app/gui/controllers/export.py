"""An export, from the dialog to the files."""

from pathlib import Path

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from mocap_app.formats.export import export
from mocap_app.gui.dialogs.export import ExportDialog
from mocap_app.gui.state.document import Document
from mocap_app.gui.state.playhead import Playhead
from mocap_app.gui.widgets.banners import Banners
from mocap_app.gui.widgets.controls import open_in_desktop
from mocap_app.gui.workers.worker import Worker
from mocap_app.registry import exporters
from mocap_app.take import Take


class ExportController(QObject):
    def __init__(self, window: QWidget, document: Document, playhead: Playhead, banners: Banners) -> None:
        super().__init__(window)
        self._window, self._document, self._playhead, self._banners = window, document, playhead, banners
        self.worker = Worker(self)
        self._waiting: list[Path] = []
        """The files that will be written once the take has been solved and refined."""
        document.clip_changed.connect(self._cancel_pending)

    @property
    def busy(self) -> bool:
        return bool(self._waiting or self.worker.job)

    def ask(self) -> None:
        document = self._document
        assert document.path and document.clip
        dialog = ExportDialog(self._window, exporters(), document.path, document.clip.fps, self._playhead.marks)
        dialog.describe(document.take)
        following = document.take_changed.connect(lambda: dialog.describe(document.take))
        accepted = dialog.exec()
        QObject.disconnect(following)
        if accepted:
            self._export(dialog)
        dialog.deleteLater()

    def _export(self, dialog: ExportDialog) -> None:
        path, exporter, options, replaced = dialog.path, dialog.exporter, dialog.options, dialog.replaced
        frames, next_step = dialog.frames, dialog.next_step.text()

        def start(take: Take) -> None:
            self._waiting.remove(path)
            exported = take.during(frames) if frames else take
            span = f"It holds only the marked range, frames {frames[0]} to {frames[-1]}." if frames else ""
            self.worker.submit(
                "Exporting",
                lambda job: export(exported, {path: exporter}, options, job.progress, confirmed=replaced),
                lambda paths: self._report(paths, " ".join(filter(None, (span, take.unfinished_note, next_step)))),
                lambda error: self._banners.report(error, "Nothing was written.", {"Export Again…": self.ask}),
            )

        self._banners.dismiss("error", "export")
        self._waiting.append(path)
        self._document.when_solved(start, refined=True)

    def _cancel_pending(self) -> None:
        if self._waiting:
            text = f"{self._waiting[0]} was not exported: the take was closed before it was ready."
            self._banners.show_message("error", text)
            self._waiting.clear()

    def _report(self, paths: list[Path], next_step: str) -> None:
        if paths:
            more = f" and {len(paths) - 1} more beside it" if paths[1:] else ""
            choices = {
                "Open": lambda: open_in_desktop(paths[0]),
                "Show the Folder": lambda: open_in_desktop(paths[0].parent),
            }
            self._banners.show_message("export", f"Exported {paths[0]}{more}.\n{next_step}".strip(), choices)
