"""Turns jobs into results, here or with a cluster's help."""

import logging
from collections.abc import Generator, Iterator, Sequence
from functools import partial

from mocap_app import pipeline
from mocap_app.batch.history import History
from mocap_app.batch.jobs import Job, Result
from mocap_app.errors import Cancelled, MocapError
from mocap_app.formats import export, keypoint_files, project
from mocap_app.pipeline import outputs
from mocap_app.progress import Progress, silent
from mocap_app.system.signals import Interruption
from mocap_app.take import Take

_log = logging.getLogger(__name__)


def run(job: Job, progress: Progress = silent) -> Result:
    """Raises nothing but `Cancelled`: a failure is in the result."""
    try:
        prepared = _PreparedJob(job, progress)
        return prepared.earlier or prepared.finish(
            pipeline.capture(job.source, prepared.settings, progress, video=job.video, size=job.size)
        )
    except Exception as error:
        return _failure(job, error)


def run_all(
    jobs: Sequence[Job], progress: Progress = silent, scheduler: str | None = None
) -> Generator[Result, None, None]:
    """Each result as it comes. With the address of a Dask `scheduler`, footage is sent there to be captured."""
    if scheduler is not None:
        yield from _on_cluster(jobs, progress, scheduler)
        return
    for count, job in enumerate(jobs, 1):
        yield run(job, _prefixed(progress, f"[{count}/{len(jobs)}] " if len(jobs) > 1 else ""))


def _prefixed(progress: Progress, prefix: str) -> Progress:
    return lambda stage, done, total: progress(prefix + stage, done, total)


def _on_cluster(jobs: Sequence[Job], progress: Progress, scheduler: str) -> Iterator[Result]:
    try:
        from mocap_app.batch.cluster import Cluster
    except ModuleNotFoundError as error:
        raise MocapError("a cluster needs Dask; install the app with its `cluster` extra") from error

    with Cluster(scheduler) as cluster:
        sent = {}
        for job in filter(_is_footage, jobs):
            try:
                prepared = _PreparedJob(job, progress)
                if prepared.earlier:
                    yield prepared.earlier
                else:
                    sent[cluster.send(job.source, prepared.settings)] = prepared
            except Exception as error:
                yield _failure(job, error)
        yield from (run(job, progress) for job in jobs if not _is_footage(job))
        for capture in cluster.as_finished(sent, progress):
            prepared = sent.pop(capture)
            try:
                yield prepared.finish(capture.take())
            except Exception as error:
                yield _failure(prepared.job, error)


def _is_footage(job: Job) -> bool:
    """Projects and keypoints need no detection, so sending them would gain little."""
    other = project.is_project(job.source) or keypoint_files.is_keypoint_file(job.source) or job.video or job.size
    return not other and job.source.exists()


class _PreparedJob:
    """All of a job but the capture."""

    def __init__(self, job: Job, progress: Progress) -> None:
        self.job, self._progress = job, progress
        self._exporters = outputs.exporters_for(job.outputs)
        export.check(self._exporters, job.options, job.source)
        self.settings = pipeline.settings_for(job.source, **job.choices)
        self._history = History(job, self.settings, progress) if job.keeps_history else None
        self.earlier = self._history.earlier() if self._history else None
        if self._history and not self.earlier:
            self._history.check(job.outputs)
        elif not self._history and not project.is_project(job.source):
            for path in job.outputs:
                export.check_named(path)

    def finish(self, take: Take) -> Result:
        approve = partial(self._history.approve, notes=take.notes) if self._history else None
        written = export.export(take, self._exporters, self.job.options, self._progress, approve)
        if self._history:
            self._history.remove_outdated()
        return Result(self.job.source, tuple(written), take.notes)


def _failure(job: Job, error: Exception) -> Result:
    Interruption.check()
    match error:
        case Cancelled():
            raise error
        case MocapError():
            line = str(error)
        case OSError():
            line = f"{error.filename or job.source}: {error.strerror or error}"
        case _:
            _log.error("%s failed", job.source.name, exc_info=error)
            line = f"{job.source}: failed through a bug in the app or a plugin; please report it, with the traceback"
    return Result(job.source, error=line)
