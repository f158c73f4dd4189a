"""Opening, saving and recovering: everything between the document and the disk."""

import time
from collections.abc import Callable
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QApplication, QWidget

from mocap_app.formats import project
from mocap_app.gui.dialogs import prompts
from mocap_app.gui.dialogs.keypoints import ask_about_keypoints
from mocap_app.gui.dialogs.prompts import Answer
from mocap_app.gui.state import preferences
from mocap_app.gui.state.document import Document
from mocap_app.gui.state.recovery import Backup, Recovery
from mocap_app.gui.widgets.banners import Banners
from mocap_app.gui.workers import tasks
from mocap_app.gui.workers.decoder import Decoder
from mocap_app.gui.workers.tasks import OpenedFile
from mocap_app.gui.workers.worker import Job, Worker
from mocap_app.progress import Progress
from mocap_app.take import Take

_READABLE = "Mocap opens videos, photos, folders of numbered images, its own projects and files of 2D keypoints."


class FileController(QObject):
    needs_capture = Signal()
    status_message = Signal(str)

    def __init__(self, window: QWidget, document: Document, decoder: Decoder, banners: Banners) -> None:
        super().__init__(window)
        self._window, self._document, self._decoder, self._banners = window, document, decoder, banners
        self.reader, self.writer = Worker(self), Worker(self)
        self.recovery = Recovery(document)
        self._offer_recovery()

    def browse(self, folder: bool = False) -> None:
        if path := prompts.ask_to_open(self._window, "Open", folder=folder):
            self.open(path)

    def open(self, path: Path) -> None:
        """What is open now stays so until the new file has proved readable."""
        self.maybe_save(lambda: self._open(path.absolute()))

    def close(self) -> None:
        self.maybe_save(lambda: self._start(None, OpenedFile()))

    def maybe_save(self, then: Callable[[], None]) -> None:
        """Call `then` once unsaved work has been saved or discarded. The user may cancel."""
        document = self._document
        if not document.unsaved and not (document.detecting and document.take):
            then()
            return
        question = f"Save the work on {document.name}?"
        answer = prompts.ask(self._window, question, Answer.Save | Answer.Discard | Answer.Cancel, Answer.Save)
        if answer == Answer.Discard:
            then()
        elif answer == Answer.Save:
            if document.detecting:
                document.stop_detecting()
            self.save(then=lambda: self.maybe_save(then))  # The user may edit during the save.

    def save(self, ask: bool = False, then: Callable[[], None] = lambda: None) -> None:
        document, path = self._document, self._document.path
        assert document.path
        if ask or not project.is_project(document.path) or not self._may_replace(document.path):
            path = prompts.ask_to_save(self._window, "Save Project", document.path, "Project", project.SUFFIX)
        if path:
            document.when_solved(lambda take: self._save(take, path, then))

    def _may_replace(self, path: Path) -> bool:
        """Another window, the queue or another program may have written the project meanwhile."""
        if self.writer.job or _stamp(path) in ("", self._document.stamp):
            return True
        return prompts.confirm(self._window, f"{path.name} has been changed since it was opened here. Replace it?")

    def _save(self, take: Take, path: Path, then: Callable[[], None]) -> None:
        version, clip = self._document.version, self._document.clip

        def write(_: Job) -> str:
            project.save(take, path)
            return _stamp(path)

        def saved(stamp: str) -> None:
            if self._document.clip is clip:
                self._document.mark_saved(version, path, stamp)
            preferences.add_recent(path)
            self._banners.dismiss("error")
            self.status_message.emit(f"Saved {path}" + (f". {take.unfinished_note}" if take.unfinished else ""))
            then()

        def failed(error: Exception) -> None:
            choices = {"Save Elsewhere…": lambda: self.save(ask=True)}
            self._banners.report(error, "The work is still open, and nothing is lost.", choices)

        self.writer.submit("Saving", write, saved, failed)

    def _read(self, path: Path, read: Callable[[Progress], Any], done: Callable[[Any], None]) -> None:
        """The user has saved or discarded the present version. If they edit while the file is read, ask again."""
        title, left = f"Opening {path.name}", self._document.version

        def failed(error: Exception) -> None:
            self._banners.report(error, _READABLE, {"Open Another…": self.browse})

        def arrived(result: Any) -> None:
            if QApplication.activeModalWidget():  # Its answer is about the take that is open now.
                self.reader.submit(title, lambda _: time.sleep(0.1), lambda _: arrived(result), failed)
            elif self._document.version is left:
                done(result)
            else:
                self.maybe_save(lambda: done(result))

        self.reader.cancel()
        self.reader.submit(title, lambda job: read(job.progress), arrived, failed)

    def _open(self, path: Path) -> None:
        stamp = _stamp(path)

        def opened(result: OpenedFile | None) -> None:
            if not result:
                if source := ask_about_keypoints(self._window, path):
                    self._read(path, partial(tasks.open_keypoints, path, source), opened)
                return
            self._start(path, result, stamp)
            preferences.add_recent(path)
            if not result.take:
                self.needs_capture.emit()

        self._read(path, partial(tasks.open_file, path), opened)

    def _start(self, path: Path | None, opened: OpenedFile, stamp: str = "", backup: Backup | None = None) -> None:
        self.reader.cancel()
        self._banners.dismiss("error", "video", "export", "capture")
        self._decoder.use(None)
        self._document.reset(path, opened.clip, stamp)
        self._decoder.use(opened.video)
        if opened.take:
            saved = bool(path and project.is_project(path) and not backup)
            self._document.load(opened.take, saved, backup.steps_to(opened.take) if backup else ())
        if opened.missing:
            text = f"The video is no longer at {opened.missing}. The motion can be used without it."
            self._banners.show_message("video", text, {"Locate the Video…": self._locate_video})

    def _locate_video(self) -> None:
        base, path = self._document.version.base, prompts.ask_to_open(self._window, "Locate the Video")

        def found(result: OpenedFile) -> None:
            assert result.take
            self._banners.dismiss("error", "video")
            self._decoder.use(result.video)
            self._document.rebase("Locate video", result.take)

        if base and path:
            self.reader.submit(
                f"Opening {path.name}", lambda job: tasks.relink(base, path, job.progress), found, self._banners.report
            )

    def _offer_recovery(self) -> None:
        self._banners.dismiss("recovery")
        if self.recovery.orphans:
            backup = max(self.recovery.orphans, key=lambda backup: backup.time)
            when = datetime.fromtimestamp(backup.time)
            text = f"Unsaved work on {backup.origin.name} was kept from {when:%d %B, %H:%M}."
            recover = partial(self.maybe_save, lambda: self._recover(backup))
            self._banners.show_message("recovery", text, {"Recover": recover, "Discard": lambda: self._discard(backup)})

    def _recover(self, backup: Backup) -> None:
        def opened(result: OpenedFile) -> None:
            self._start(backup.origin, result, backup.stamp, backup)
            self.recovery.adopt(backup)
            self._offer_recovery()

        self._read(backup.origin, partial(tasks.open_file, backup.project), opened)

    def _discard(self, backup: Backup) -> None:
        self.reader.cancel()
        self.recovery.discard(backup)
        self._offer_recovery()


def _stamp(path: Path) -> str:
    """Changes whenever the file does. Empty if there is none."""
    try:
        status = path.stat()
    except OSError:
        return ""
    return f"{status.st_size} {status.st_mtime_ns}"
