"""A copy of unsaved work and its history, kept up to date so that a crash or a kill loses nothing.

Each window has a folder of its own, and holds a lock on it. A folder whose lock can be taken was left by a window
that did not close.
"""

import json
import os
import shutil
import tempfile
from dataclasses import asdict, dataclass
from pathlib import Path

from PySide6.QtCore import QLockFile, QObject

from mocap_app.formats import project
from mocap_app.gui.state import preferences
from mocap_app.gui.state.document import Document, HistoryStep
from mocap_app.gui.workers.worker import Worker
from mocap_app.settings import Settings
from mocap_app.system.files import atomic
from mocap_app.take import Take


@dataclass(frozen=True)
class Backup:
    folder: Path
    lock: QLockFile

    @classmethod
    def claim(cls, folder: Path) -> "Backup | None":
        lock = QLockFile(str(folder / "lock"))
        lock.setStaleLockTime(0)  # Stale only when its process is gone, however old it is.
        return cls(folder, lock) if lock.tryLock(0) else None

    @property
    def project(self) -> Path:
        return self.folder / "take.mocap"

    @property
    def origin(self) -> Path:
        """The project or clip that was open."""
        return Path(os.fsdecode((self.folder / "origin").read_bytes()))

    @property
    def stamp(self) -> str:
        """The `Document.stamp` of `origin` when it was opened or last saved."""
        file = self.folder / "stamp"
        return file.read_text() if file.exists() else ""

    @property
    def time(self) -> float:
        return self.project.stat().st_mtime

    def steps_to(self, take: Take) -> list[HistoryStep]:
        """The history of the take that was read from `project`. A kill may have left it a little ahead of that."""
        try:
            kept = json.loads((self.folder / "history.json").read_bytes())
            device = {"device": take.settings.device}
            steps = [HistoryStep(step["text"], Settings(**step["settings"] | device), step["edits"]) for step in kept]
        except (OSError, ValueError, TypeError):  # The work is worth having without it.
            return []
        while steps and (steps[-1].settings, steps[-1].edits) != (take.settings, len(take.edits)):
            steps.pop()
        return steps

    def write(self, take: Take, origin: Path, stamp: str, steps: list[HistoryStep]) -> None:
        history = json.dumps([asdict(step) for step in steps])
        for name, text in (("origin", str(origin.absolute())), ("stamp", stamp), ("history.json", history)):
            with atomic(self.folder / name) as draft:
                draft.write_bytes(os.fsencode(text))
        project.save(take, self.project)

    def remove(self) -> None:
        self.lock.unlock()
        shutil.rmtree(self.folder, ignore_errors=True)


class Recovery(QObject):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self._document = document
        self.worker = Worker(self, document.failed.emit)
        root = preferences.folder() / "unsaved"
        root.mkdir(exist_ok=True)
        claimed = [backup for folder in root.iterdir() if (backup := Backup.claim(folder))]
        self.orphans = [backup for backup in claimed if backup.project.exists()]
        for backup in claimed:
            if backup not in self.orphans:
                backup.remove()
        own = Backup.claim(Path(tempfile.mkdtemp(dir=root)))
        assert own
        self._own = own
        self._written: Take | None = None
        document.changed.connect(self._update)

    def adopt(self, backup: Backup) -> None:
        """Carry on in the folder of the work that was recovered, so that it is never without a copy."""
        empty, self._own = self._own, backup
        self.orphans.remove(backup)
        self._written = self._document.take
        self.worker.enqueue(empty.remove)

    def discard(self, backup: Backup) -> None:
        self.orphans.remove(backup)
        backup.remove()

    def close(self) -> None:
        self._document.changed.disconnect(self._update)
        self.worker.close()
        self._own.remove()
        for backup in self.orphans:
            backup.lock.unlock()

    def _update(self) -> None:
        document, own = self._document, self._own
        take, origin = document.take if document.unsaved else None, document.path
        if take is self._written or (take and document.detecting):
            return
        self._written, stamp, steps = take, document.stamp, document.steps()
        if take and origin:
            self.worker.submit_newest("Keeping unsaved work", lambda _: own.write(take, origin, stamp, steps))
        else:
            self.worker.submit_newest("Removing the backup", lambda _: own.project.unlink(missing_ok=True))
