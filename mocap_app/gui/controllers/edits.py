"""The actions that correct a take. Each applies to the chosen person, in the marked range or the frame on screen."""

from collections.abc import Callable
from functools import partial

import numpy as np
from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QInputDialog, QMenu, QWidget

from mocap_app.edits import Discard, Edit, Merge, Rename, SetContact, Split, SwapSides, Trim
from mocap_app.gui import theme
from mocap_app.gui.state.document import Document
from mocap_app.gui.state.frames import consecutive_runs, doubtful
from mocap_app.gui.state.playhead import Playhead
from mocap_app.gui.widgets.controls import action, menu_text


class EditController(QObject):
    status_message = Signal(str)

    def __init__(self, window: QWidget, document: Document, playhead: Playhead) -> None:
        super().__init__(window)
        self._window, self._document, self._playhead = window, document, playhead
        tip = "Go to the next frame that is worth checking"
        self.next_doubt = action(self, "&Next Doubtful Frame", lambda: self._to_doubt(1), "N", "doubt", tip)
        self.previous_doubt = action(self, "&Previous Doubtful Frame", lambda: self._to_doubt(-1), "Shift+N")
        self.swap = self._over_range("&Swap Sides", SwapSides, "S", "swap", "Swap left and right in the marked range")
        tip = "Throw away what was detected in the marked range"
        self.discard = self._over_range("&Discard", Discard, "Del; Backspace", "discard", tip)
        self.contacts = [
            self._contact(side, planted, f"{'' if planted else 'Shift+'}{key}")
            for key, side in enumerate(theme.SIDES, 1)
            for planted in (True, False)
        ]
        self.trim = action(self, "&Trim", self._trim, "T", "trim", "Keep only the marked range")
        self.untrim = action(self, "Remove Tri&m", lambda: document.edit("Remove trim", Trim(0, playhead.count)))
        self.rename = action(self, "&Rename…", self._rename, "F2")
        self.hide = action(self, "&Hide", self._hide, "H")
        self.split = action(self, "Sp&lit Here", self._split, "Ctrl+B", tip="From this frame on, it is someone else")
        self.merge = QMenu("Same P&erson As", window)
        self.merge.aboutToShow.connect(self._list_others)
        self.steps = [
            action(self, "Person &Above", lambda: self._choose_next(-1), "Up"),
            action(self, "Person &Below", lambda: self._choose_next(1), "Down"),
        ]
        for signal in (document.changed, document.take_changed, playhead.marks_changed, playhead.moved):
            signal.connect(self._enable)
        self._enable()

    @property
    def for_range(self) -> list[QAction]:
        return [self.swap, self.discard, *self.contacts]

    @property
    def for_person(self) -> list[QAction]:
        return [self.rename, self.hide, self.split, self.merge.menuAction()]

    def _enable(self) -> None:
        document, person = self._document, self._document.person
        for each in (*self.for_range, self.rename, self.hide):
            each.setEnabled(document.editable and person is not None)
        for each in (self.next_doubt, self.previous_doubt, *self.steps):
            each.setEnabled(person is not None)
        trims = [edit for edit in document.version.edits if isinstance(edit, Trim)]
        self.trim.setEnabled(document.editable and self._playhead.marks is not None)
        self.untrim.setEnabled(document.editable and bool(trims) and trims[-1] != Trim(0, self._playhead.count))
        self.merge.menuAction().setEnabled(document.editable and len(document.people) > 1)
        inside = person is not None and person.track.frames[0] < self._playhead.frame <= person.track.frames[-1]
        self.split.setEnabled(document.editable and bool(inside))
        self.hide.setText("S&how" if person and person.hidden else "&Hide")

    @property
    def _number(self) -> int:
        assert self._document.person
        return self._document.person.number

    def _over_range(self, text: str, make: Callable[[int, int, int], Edit], *details: str) -> QAction:
        """`details` are as for `action`."""

        def run() -> None:
            frames, name = self._playhead.selection, text.replace("&", "").capitalize()
            self._document.edit(name, make(self._number, frames.start, frames.stop))
            where = f"frames {frames[0]} to {frames[-1]}" if frames[1:] else "this frame"
            self.status_message.emit(f"{name}: {where}")

        return action(self, text, run, *details)

    def _contact(self, side: str, planted: bool, keys: str) -> QAction:
        text = f"{'Plant' if planted else 'Free'} {side.capitalize()} Foot"
        return self._over_range(text, lambda person, start, stop: SetContact(person, side, start, stop, planted), keys)

    def _trim(self) -> None:
        frames = self._playhead.selection
        self._document.edit("Trim", Trim(frames.start, frames.stop))
        self._playhead.mark(None)

    def _to_doubt(self, direction: int) -> None:
        """Go to the start of the next doubtful range, wrapping round the clip's end."""
        assert self._document.person
        starts = consecutive_runs(doubtful(self._document.person))[:, 0]
        if not len(starts):
            self.status_message.emit("This person has no doubtful frames")
            return
        distances = (direction * (starts - self._playhead.frame) - 1) % self._playhead.count
        nearest = int(np.argmin(distances))
        self._playhead.step(int(starts[nearest]) - self._playhead.frame)
        self.status_message.emit(f"Doubtful range {nearest + 1} of {len(starts)}")

    def _rename(self) -> None:
        if person := self._document.person:
            name, accepted = QInputDialog.getText(self._window, "Rename", "Name", text=person.name)
            if accepted and name.strip() not in ("", person.name):
                self._document.edit("Rename", Rename(person.number, name.strip()))

    def _hide(self) -> None:
        if person := self._document.person:
            self._document.choose(person.number)
            self._document.toggle_hidden(person)

    def _split(self) -> None:
        self._document.edit("Split person", Split(self._number, self._playhead.frame, self._document.unused_number()))

    def _list_others(self) -> None:
        self.merge.clear()
        for other in self._document.people:
            if other is not self._document.person:
                self.merge.addAction(menu_text(other.name), partial(self._merge, other.number))

    def _merge(self, other: int) -> None:
        kept, gone = sorted((self._number, other))
        self._document.choose(kept)
        self._document.edit("Merge people", Merge(kept, gone))

    def _choose_next(self, direction: int) -> None:
        numbers = [person.number for person in self._document.people]
        self._document.choose(numbers[(numbers.index(self._number) + direction) % len(numbers)])
