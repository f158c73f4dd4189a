"""Keeps the Compare panel, its lane and its ghost on the open take, while the panel is visible."""

from functools import cached_property, partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from mocap_app.gui.panes.inspector import overlays
from mocap_app.gui.panes.inspector.base_panel import NOBODY
from mocap_app.gui.panes.inspector.panels import ComparePanel
from mocap_app.gui.panes.timeline.pane import Timeline
from mocap_app.gui.state.document import Document
from mocap_app.gui.state.playhead import Playhead
from mocap_app.gui.workers.worker import Worker, explain
from mocap_app.inspection.values import Comparison
from mocap_app.take import Take

if TYPE_CHECKING:
    from mocap_app.inspection.compare import Comparator

COMPARING = "Solving the take with and without APP…"
CAPTURING = "The comparison comes when the capture is done."


class ComparisonController(QObject):
    changed = Signal()
    """When `comparison` has been replaced."""

    def __init__(self, document: Document, playhead: Playhead, timeline: Timeline, panel: ComparePanel) -> None:
        super().__init__(document)
        self._document, self._playhead, self._timeline, self._panel = document, playhead, timeline, panel
        # It can take as long as APP needs for the whole take, so it has a thread of its own.
        self.worker = Worker(self)
        self.comparison: Comparison | None = None
        """The chosen person's."""
        self._take: Take | None = None
        self._by_person: dict[int, Comparison] = {}
        self._notes = ""
        panel.frame_requested.connect(playhead.seek)
        document.changed.connect(self.update)
        document.take_changed.connect(self.update)
        playhead.moved.connect(self._show)

    def update(self) -> None:
        document = self._document
        take = document.take if self._panel.active and not document.detecting else None
        if take is not self._take:
            self._take, self._by_person, self._notes = take, {}, COMPARING
            self.worker.cancel()
            if take and take.people:
                self.worker.submit(
                    "Comparing",
                    lambda job: self._comparer.compare(take, job.progress),
                    lambda result: self._on_compared(*result),
                    lambda error: self._on_compared({}, (explain(error),)),
                )
        self._show()

    @cached_property
    def _comparer(self) -> "Comparator":
        """For the worker only, as it imports the networks' libraries."""
        from mocap_app.inspection.compare import Comparator

        return Comparator()

    def _on_compared(self, by_person: dict[int, Comparison], notes: tuple[str, ...]) -> None:
        self._by_person, self._notes = by_person, " ".join(notes)
        self._show()

    def _show(self) -> None:
        person = self._document.person
        found = self._by_person.get(person.number) if person else None
        if found is not self.comparison:
            self.comparison = found
            self._timeline.set_extra_lane(partial(overlays.paint_distance, found) if found else None)
            self.changed.emit()
        if found:
            self._panel.present(found, found.numbers, found.alone.number, self._playhead.frame, self._notes)
        elif self._panel.active:
            self._panel.show_message(CAPTURING if self._document.detecting else self._notes if person else NOBODY)
