"""Many clips, captured and exported one after another while the window stays free."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from mocap_app.gui.workers.worker import Worker, explain
from mocap_app.progress import Progress

if TYPE_CHECKING:
    from mocap_app.batch import Result


class ItemState(Enum):
    WAITING = auto()
    RUNNING = auto()
    DONE = auto()
    FAILED = auto()
    CANCELLED = auto()


@dataclass(eq=False)
class QueueItem:
    source: Path
    state: ItemState = ItemState.WAITING
    result: "Result | None" = None
    """Once it is done."""
    error: str = ""


class ClipQueue(QObject):
    changed = Signal(object)
    """The item that was changed, added or removed."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.worker = Worker(self)
        self.items: dict[Path, QueueItem] = {}
        self._process: Callable[[Path, Progress], Result] | None = None
        """Set from the start until nothing is left waiting."""

    @property
    def running(self) -> bool:
        return self._process is not None

    def in_state(self, *states: ItemState) -> list[QueueItem]:
        return [item for item in self.items.values() if item.state in states]

    def add(self, sources: Iterable[Path]) -> None:
        """A clip that is already listed is queued again, which is quick if it is finished and has not changed."""
        for source in map(Path.absolute, sources):
            item = self.items.setdefault(source, QueueItem(source))
            if item.state != ItemState.RUNNING:
                self._set(item, ItemState.WAITING)

    def start(self, process: Callable[[Path, Progress], "Result"]) -> None:
        if not self.running:
            self._process = process
            self._advance()

    def pause(self) -> None:
        self._process = None
        self.worker.cancel()
        for item in self.in_state(ItemState.RUNNING):
            self._set(item, ItemState.WAITING)

    def cancel(self, item: QueueItem) -> None:
        if item.state == ItemState.RUNNING:
            self.worker.cancel()
            self._finish(item, ItemState.CANCELLED)
        else:
            self._set(item, ItemState.CANCELLED)

    def remove(self, item: QueueItem) -> None:
        del self.items[item.source]
        self.cancel(item)

    def _advance(self) -> None:
        process, waiting = self._process, self.in_state(ItemState.WAITING)
        if not (process and waiting):
            self._process = None
            return

        def fail(error: str) -> None:
            item.error = error
            self._finish(item, ItemState.FAILED)

        def done(result: "Result") -> None:
            item.result = result
            fail(result.error) if result.error else self._finish(item, ItemState.DONE)

        self._set(item := waiting[0], ItemState.RUNNING)
        self.worker.submit(
            "Starting", lambda job: process(item.source, job.progress), done, lambda error: fail(explain(error))
        )

    def _finish(self, item: QueueItem, state: ItemState) -> None:
        item.state = state
        self._advance()
        self.changed.emit(item)

    def _set(self, item: QueueItem, state: ItemState) -> None:
        item.state = state
        self.changed.emit(item)
