"""Many clips, captured and exported one after another while the window stays free."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from mocap_app.gui.workers import tasks
from mocap_app.gui.workers.tasks import BatchOptions
from mocap_app.gui.workers.worker import Worker, explain

if TYPE_CHECKING:
    from mocap_app.batch import Result


class Status(Enum):
    WAITING = auto()
    RUNNING = auto()
    DONE = auto()
    FAILED = auto()
    CANCELLED = auto()


@dataclass(eq=False)
class QueueItem:
    source: Path
    state: Status = Status.WAITING
    result: "Result | None" = None
    """Once it is done."""
    error: str = ""


class ClipQueue(QObject):
    changed = Signal(object)
    """The entry that has changed, come or gone."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.worker = Worker(self)
        self.entries: dict[Path, QueueItem] = {}
        self._order: BatchOptions | None = None
        """Set from the start until nothing is left waiting."""

    @property
    def running(self) -> bool:
        return self._order is not None

    def having(self, *states: Status) -> list[QueueItem]:
        return [entry for entry in self.entries.values() if entry.state in states]

    def add(self, sources: Iterable[Path]) -> None:
        """One that is there already is looked at again, which is quick if it is finished and has not changed."""
        for source in map(Path.absolute, sources):
            entry = self.entries.setdefault(source, QueueItem(source))
            if entry.state != Status.RUNNING:
                self._set(entry, Status.WAITING)

    def start(self, order: BatchOptions) -> None:
        if not self.running:
            self._order = order
            self._advance()

    def pause(self) -> None:
        self._order = None
        self.worker.cancel()
        for entry in self.having(Status.RUNNING):
            self._set(entry, Status.WAITING)

    def cancel(self, entry: QueueItem) -> None:
        if entry.state == Status.RUNNING:
            self.worker.cancel()
            self._finish(entry, Status.CANCELLED)
        else:
            self._set(entry, Status.CANCELLED)

    def remove(self, entry: QueueItem) -> None:
        del self.entries[entry.source]
        self.cancel(entry)

    def _advance(self) -> None:
        order, waiting = self._order, self.having(Status.WAITING)
        if not (order and waiting):
            self._order = None
            return

        def fail(error: str) -> None:
            entry.error = error
            self._finish(entry, Status.FAILED)

        def done(result: "Result") -> None:
            entry.result = result
            fail(result.error) if result.error else self._finish(entry, Status.DONE)

        self._set(entry := waiting[0], Status.RUNNING)
        self.worker.submit(
            "Starting",
            lambda job: tasks.fulfil(order, entry.source, job.progress),
            done,
            lambda error: fail(explain(error)),
        )

    def _finish(self, entry: QueueItem, state: Status) -> None:
        entry.state = state
        self._advance()
        self.changed.emit(entry)

    def _set(self, entry: QueueItem, state: Status) -> None:
        entry.state = state
        self.changed.emit(entry)
