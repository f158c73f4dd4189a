"""What is open: the take on screen, the settings and edits that made it, and their history."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QUndoCommand, QUndoStack

from mocap_app.edits import Edit, Hide, unused_number
from mocap_app.gui.workers import tasks
from mocap_app.gui.workers.worker import Job, Worker
from mocap_app.observations import Clip
from mocap_app.settings import DETECTION, Settings
from mocap_app.take import Person, Take

REFINING = "Refining"


@dataclass(frozen=True, eq=False)
class Version:
    """One state in the history. Its motion is solved afresh from these, so a step costs almost no memory."""

    base: Take | None = None
    """A take that holds what was detected."""
    settings: Settings = field(default_factory=Settings)
    edits: tuple[Edit, ...] = ()
    made_by: str = ""
    previous: "Version | None" = None


@dataclass(frozen=True)
class HistoryStep:
    """A version as it is kept on disk, beside the take of a later one."""

    text: str
    settings: Settings
    edits: int
    """How many of that take's edits it has."""


class _UndoCommand(QUndoCommand):
    def __init__(self, set_version: Callable[[Version], None], before: Version, after: Version) -> None:
        super().__init__(after.made_by)
        self._set_version, self._before, self._after = set_version, before, after

    def undo(self) -> None:
        self._set_version(self._before)

    def redo(self) -> None:
        self._set_version(self._after)


class Document(QObject):
    clip_changed = Signal()
    take_changed = Signal()
    """The motion, or who is chosen."""
    changed = Signal()
    """Anything else: the version, whether it is saved, whether a job is running."""
    failed = Signal(object)
    rolled_back = Signal(object)
    """The error of a step, an undo or a redo that could not be solved, and has been rolled back."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.history = QUndoStack(self)
        # Detecting and solving share a thread, so that no model is run from two at once.
        self.worker = Worker(self)
        self.worker.changed.connect(self.changed)
        self.reset(None, None)

    def reset(self, path: Path | None, clip: Clip | None, stamp: str = "") -> None:
        """Forget everything, and start on the file at `path`, which is about `clip`."""
        self.path, self.clip = path, clip
        self.take: Take | None = None
        self.version = Version()
        self.stamp = stamp
        """The size and modification time of the project's file, when it was opened or last saved."""
        self._saved: Version | None = None
        self._versions = [self.version]
        """One for each index of the history."""
        self._solved: tuple[Version, Take] | None = None
        """The last version that could be solved, and its motion."""
        self._chosen = 0
        self._detection = ""
        """The name of the job that is detecting, if one is."""
        self._so_far: Take | None = None
        self._waiting: list[tuple[Callable[[Take], None], bool]] = []
        self.history.clear()
        self.worker.cancel()
        self.clip_changed.emit()
        self.take_changed.emit()

    @property
    def name(self) -> str:
        return self.path.name if self.path else ""

    @property
    def people(self) -> tuple[Person, ...]:
        return self.take.people if self.take else ()

    @property
    def shown(self) -> list[Person]:
        return [person for person in self.people if not person.hidden]

    @property
    def person(self) -> Person | None:
        """The chosen person, to whom corrections and plots apply."""
        chosen = [person for person in self.people if person.number == self._chosen]
        return next(iter([*chosen, *self.shown, *self.people]), None)

    @property
    def detecting(self) -> bool:
        return bool(self._detection)

    @property
    def editable(self) -> bool:
        return self.version.base is not None and not self.detecting

    @property
    def unsaved(self) -> bool:
        return self.version.base is not None and self.version is not self._saved

    def unused_number(self) -> int:
        """A person's number that neither the detector nor an edit has given out."""
        assert self.version.base
        return unused_number(self.version.base.observations.tracks, self.version.edits)

    def choose(self, number: int) -> None:
        if number != self._chosen:
            self._chosen = number
            self.take_changed.emit()

    def load(self, take: Take, saved: bool = False, steps: Sequence[HistoryStep] = ()) -> None:
        """Start the history at this take, or at the first of the `steps` that led to it."""
        take = _tied(take)
        first, *later = steps or [HistoryStep("", take.settings, len(take.edits))]
        version = Version(take, first.settings, take.edits[: first.edits])
        self._saved = version if saved else None
        self._versions, self._solved = [version], (Version(take, take.settings, take.edits, "Open"), take)
        self.history.clear()
        self._set_version(version)
        for step in later:
            self._push(step.text, settings=step.settings, edits=take.edits[: step.edits])

    def steps(self) -> list[HistoryStep]:
        """The steps that led from the last detection to the present version."""
        steps: list[HistoryStep] = []
        version: Version | None = self.version
        while version and version.base is self.version.base:
            steps.append(HistoryStep(version.made_by, version.settings, len(version.edits)))
            version = version.previous
        return steps[::-1]

    def rebase(self, text: str, take: Take) -> None:
        self._push(text, base=_tied(take))

    def mark_saved(self, version: Version, project: Path, stamp: str) -> None:
        self._saved, self.path, self.stamp = version, project, stamp
        self.changed.emit()

    def edit(self, text: str, *edits: Edit) -> None:
        if self.editable:
            self._push(text, edits=self.version.edits + edits)

    def toggle_hidden(self, person: Person) -> None:
        self.edit("Show person" if person.hidden else "Hide person", Hide(person.number, not person.hidden))

    def configure(self, text: str, **settings: Any) -> None:
        """A height that is newly stated is the chosen person's. During a first capture, numbers may still change."""
        chosen = [self.person.number] if self.person and self.version.base else []
        changed = replace(self.version.settings, **settings).tied(chosen)
        if changed != self.version.settings:
            self._push(text, settings=changed)

    def detect(self, text: str, work: Callable[[Job], Take], failed: Callable[[Exception], None]) -> None:
        """Run a job that gives new observations. It may show its progress through `preview`."""

        def fail(error: Exception) -> None:
            self.stop_detecting()
            failed(error)

        self._detection, self._so_far = text, None
        self.worker.cancel()
        self.worker.submit(text, work, self._on_detected, fail)

    def preview(self, take: Take) -> None:
        self._so_far = take
        self._show(take)

    def stop_detecting(self) -> None:
        """Keep the poses so far if they extend the capture. Otherwise restore the take from before it."""
        self.worker.cancel()
        so_far, base = self._so_far, self.version.base
        if so_far and (not base or so_far.unfinished != base.unfinished):
            self._on_detected(so_far)
        else:
            self._detection, self._so_far = "", None
            self._set_version(self.version)

    def when_solved(self, then: Callable[[Take], None], refined: bool = False) -> None:
        """Call `then` with the take once it holds every edit made so far, and, if `refined`, APP has run on them."""
        job = self.worker.job
        if self.take and (not job or (job.title == REFINING and not refined)):
            then(self.take)
        else:
            self._waiting.append((then, refined))

    def _on_detected(self, take: Take) -> None:
        text, self._detection, self._so_far = self._detection, "", None
        # The user may have changed other settings while the job ran.
        detected = {name: getattr(take.settings, name) for name in DETECTION}
        settings = replace(self.version.settings, **detected).tied(take.numbers)
        if self.version.base:
            self._solved = Version(take, take.settings, take.edits, text), take
            self._push(text, base=take, settings=settings)
        else:
            self.load(take)
            self.configure("Change settings", **vars(settings))

    def _push(self, text: str, **changes: Any) -> None:
        after = replace(self.version, made_by=text, previous=self.version, **changes)
        self._versions[self.history.index() + 1 :] = [after]
        self.history.push(_UndoCommand(self._set_version, self.version, after))

    def _set_version(self, version: Version) -> None:
        self.version = version
        base = version.base
        if base and not self.detecting:
            self.worker.cancel()
            assert self._solved
            solved, last = self._solved
            latest = last if solved.base is base else base  # It has the newest of APP's corrections.
            wanted = version.settings, version.edits
            if ready := [take for take in (base, latest) if (take.settings, take.edits) == wanted]:
                self._on_solved(ready[0])
            else:
                self.worker.submit(
                    "Solving",
                    lambda job: tasks.revise(latest, version.settings, version.edits, job.progress, refine=False),
                    self._on_solved,
                    self._roll_back,
                )
        self.changed.emit()

    def _on_solved(self, take: Take) -> None:
        """Show the take at once. APP refines it after that, until a newer step cancels it."""

        def fail(error: Exception) -> None:
            self.failed.emit(error)
            self._publish(take)

        if take.behind:
            self.worker.submit(
                REFINING,
                lambda job: tasks.revise(take, take.settings, take.edits, job.progress, refine=True),
                self._publish,
                fail,
            )
        self._publish(take, refined=not take.behind)

    def _publish(self, take: Take, refined: bool = True) -> None:
        self._solved = self.version, take
        self._show(take)
        waiting, self._waiting = self._waiting, []
        for then, needs_refined in waiting:
            if needs_refined and not refined:
                self._waiting.append((then, needs_refined))
            else:
                then(take)

    def _roll_back(self, error: Exception) -> None:
        """Go back to the version that was last solved, so that the controls match the motion on screen."""
        assert self._solved
        solved = self._solved[0]
        if solved in self._versions:
            self.history.setIndex(self._versions.index(solved))
        else:
            self._push(solved.made_by, base=solved.base, settings=solved.settings, edits=solved.edits)
        self.rolled_back.emit(error)

    def _show(self, take: Take) -> None:
        self.take = take
        self.take_changed.emit()


def _tied(take: Take) -> Take:
    settings = take.settings.tied(take.numbers)
    return take if settings == take.settings else replace(take, settings=settings)
