"""Many clips, captured and exported one after another while the window stays free."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from mocap_app.gui import tasks
from mocap_app.gui.banners import explain
from mocap_app.gui.tasks import Order
from mocap_app.gui.worker import Worker

if TYPE_CHECKING:
    from mocap_app.batch import Result


class State(Enum):
    WAITING = auto()
    RUNNING = auto()
    DONE = auto()
    FAILED = auto()
    CANCELLED = auto()


@dataclass(eq=False)
class Entry:
    source: Path
    state: State = State.WAITING
    result: "Result | None" = None
    """Once it is done."""
    error: str = ""


class ClipQueue(QObject):
    changed = Signal(object)
    """The entry that has changed, come or gone."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.worker = Worker(self)
        self.entries: dict[Path, Entry] = {}
        self._order: Order | None = None
        """Set from the start until nothing is left waiting."""

    @property
    def running(self) -> bool:
        return self._order is not None

    def having(self, *states: State) -> list[Entry]:
        return [entry for entry in self.entries.values() if entry.state in states]

    def add(self, sources: Iterable[Path]) -> None:
        """One that is there already is looked at again, which is quick if it is finished and has not changed."""
        for source in map(Path.absolute, sources):
            entry = self.entries.setdefault(source, Entry(source))
            if entry.state != State.RUNNING:
                self._set(entry, State.WAITING)

    def start(self, order: Order) -> None:
        if not self.running:
            self._order = order
            self._advance()

    def pause(self) -> None:
        self._order = None
        self.worker.cancel()
        for entry in self.having(State.RUNNING):
            self._set(entry, State.WAITING)

    def cancel(self, entry: Entry) -> None:
        if entry.state == State.RUNNING:
            self.worker.cancel()
            self._finish(entry, State.CANCELLED)
        else:
            self._set(entry, State.CANCELLED)

    def remove(self, entry: Entry) -> None:
        del self.entries[entry.source]
        self.cancel(entry)

    def _advance(self) -> None:
        order, waiting = self._order, self.having(State.WAITING)
        if not (order and waiting):
            self._order = None
            return

        def fail(error: str) -> None:
            entry.error = error
            self._finish(entry, State.FAILED)

        def done(result: "Result") -> None:
            entry.result = result
            fail(result.error) if result.error else self._finish(entry, State.DONE)

        self._set(entry := waiting[0], State.RUNNING)
        self.worker.submit(
            "Starting",
            lambda job: tasks.fulfil(order, entry.source, job.progress),
            done,
            lambda error: fail(explain(error)),
        )

    def _finish(self, entry: Entry, state: State) -> None:
        entry.state = state
        self._advance()
        self.changed.emit(entry)

    def _set(self, entry: Entry, state: State) -> None:
        entry.state = state
        self.changed.emit(entry)
