"""What is to be done with each clip, checked as far as it can be before any is read."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from mocap_app import pipeline
from mocap_app.errors import MocapError
from mocap_app.formats import export
from mocap_app.formats.options import ExportOptions
from mocap_app.pipeline import outputs
from mocap_app.pipeline.validation import check_settings

_DEFAULTS = ExportOptions()


@dataclass(frozen=True, eq=False)
class Job:
    source: Path
    outputs: tuple[Path, ...]
    options: ExportOptions
    choices: dict[str, Any]
    """Only the settings that the user gave, so that a project keeps its own for the rest."""
    video: Path | None = None
    size: tuple[int, int] | None = None
    keeps_history: bool = False
    """Whether the outputs' folder keeps a history of what is finished."""
    again: bool = False
    """Do it even if that history says that it is finished."""


@dataclass(frozen=True)
class Result:
    source: Path
    written: tuple[Path, ...] = ()
    notes: tuple[str, ...] = ()
    skipped: bool = False
    """It was finished before, and `written` and `notes` are from then."""
    error: str | None = None
    """One line, if it failed."""


def plan(
    clips: Iterable[str | PathLike[str]],
    folder: str | PathLike[str],
    formats: Sequence[str],
    options: ExportOptions = _DEFAULTS,
    again: bool = False,
    video: Path | None = None,
    size: tuple[int, int] | None = None,
    **settings: Any,
) -> list[Job]:
    """A job for each clip, with files named after it in `folder`. Raises `MocapError` for what would fail them all."""
    sources = {source.absolute(): source for source in map(Path, clips)}.values()
    if not formats:
        raise MocapError("name at least one format")
    if video and len(sources) > 1:
        raise MocapError("--video belongs to one input; run them one at a time")
    named = {source: tuple(outputs.in_folder(source, Path(folder), formats)) for source in sources}
    jobs = [Job(source, paths, options, settings, video, size, True, again) for source, paths in named.items()]
    _check_together(jobs, options, settings, video)
    outputs.make_folder(Path(folder))
    if jobs:
        export.check_requirements(outputs.exporters_for(jobs[0].outputs), options)
    return jobs


def plan_one(
    source: Path,
    paths: Iterable[Path],
    options: ExportOptions,
    video: Path | None = None,
    size: tuple[int, int] | None = None,
    **settings: Any,
) -> Job:
    """A job whose files the user has named. It is always done."""
    job = Job(source, tuple(paths), options, settings, video, size)
    _check_together([job], options, settings, video)
    return job


def _check_together(jobs: list[Job], options: ExportOptions, settings: dict[str, Any], video: Path | None) -> None:
    check_settings(pipeline.settings_for(Path(), **settings))
    outputs.check_clashes([(job.source, job.outputs) for job in jobs], filter(None, (video, options.character)))
