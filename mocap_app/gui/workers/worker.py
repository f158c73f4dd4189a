"""Jobs that run off the window's thread, and report back on it."""

import logging
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

from PySide6.QtCore import QObject, Qt, Signal

from mocap_app.errors import Cancelled, MocapError

log = logging.getLogger(__name__)

Work = Callable[["Job"], Any]
Callback = Callable[[Any], None]


@dataclass(frozen=True)
class JobProgress:
    name: str
    done: int = 0
    total: int = 0
    seconds_left: float | None = None


class Job:
    """One piece of work: its progress, and whether it has started or been cancelled."""

    def __init__(self, title: str, post: Callable[[Callable[[], None]], None]) -> None:
        self.title = title
        self.status = JobProgress(title)
        self.started = False
        self.cancelled = False
        self._post = post
        self._stage_began = (time.monotonic(), 0)

    def progress(self, stage: str, done: int, total: int) -> None:
        """The `Progress` to hand to the pipeline."""
        if self.cancelled:
            raise Cancelled
        now = time.monotonic()
        if stage != self.status.name or done < self.status.done:
            self._stage_began = (now, done)
        began, done_then = self._stage_began
        measurable = done > done_then and now - began > 1
        left = (now - began) / (done - done_then) * (total - done) if measurable else None
        self.status = JobProgress(stage, done, total, left)

    def post(self, receiver: Callback, value: object) -> None:
        """Call `receiver(value)` on the window's thread, unless the job has been cancelled by then."""
        self._post(lambda: None if self.cancelled else receiver(value))


class Worker(QObject):
    """One thread, which runs jobs in the order given."""

    changed = Signal()
    _posted = Signal(object)

    def __init__(self, parent: QObject, failed: Callback | None = None) -> None:
        """`failed` gets the error of each job that has no handler of its own."""
        super().__init__(parent)
        self._failed = failed
        self._jobs: list[Job] = []
        self._thread = ThreadPoolExecutor(max_workers=1)
        self._posted.connect(self._call, Qt.ConnectionType.QueuedConnection)

    @property
    def job(self) -> Job | None:
        """The oldest job whose result is still wanted."""
        return next((job for job in self._jobs if not job.cancelled), None)

    def submit(self, title: str, work: Work, done: Callback | None = None, failed: Callback | None = None) -> None:
        """Run `work` on the thread, then `done` with its result or `failed` with its error on the window's."""
        job = Job(title, self._posted.emit)
        self._jobs.append(job)
        self._thread.submit(self._run, job, work, done, failed or self._failed)
        self.changed.emit()

    def submit_newest(
        self, title: str, work: Work, done: Callback | None = None, failed: Callback | None = None
    ) -> None:
        """The newest request wins: a job that is running finishes and reports, and those that wait are dropped."""
        for job in self._jobs:
            if not job.started:
                job.cancelled = True
        self.submit(title, work, done, failed)

    def enqueue(self, function: Callable[[], None]) -> None:
        """Run `function` once the jobs before it have ended. It cannot be cancelled."""
        self._thread.submit(function)

    def cancel(self) -> None:
        """Stop every job at its next report. None of their callbacks is called."""
        for job in self._jobs:
            job.cancelled = True
        self.changed.emit()

    def close(self) -> None:
        self.cancel()
        self._thread.shutdown()

    def _run(self, job: Job, work: Work, done: Callback | None, failed: Callback | None) -> None:
        job.started = True
        receiver, outcome = done, None
        try:
            if not job.cancelled:
                outcome = work(job)
        except Cancelled:
            job.cancelled = True
        except Exception as error:
            log.exception(f"{job.title} failed")
            receiver, outcome = failed, error
        self._posted.emit(lambda: self._finish(job, receiver, outcome))

    def _finish(self, job: Job, receiver: Callback | None, outcome: object) -> None:
        self._jobs.remove(job)
        if receiver and not job.cancelled:
            receiver(outcome)
        self.changed.emit()

    def _call(self, function: Callable[[], None]) -> None:
        function()


def explain(error: BaseException) -> str:
    if isinstance(error, MocapError):
        return str(error)
    return f"Something went wrong ({type(error).__name__}: {error}).\nIf it happens again, report it with the log."
