"""Which files a job writes and in what formats, settled and checked before the work starts."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from mocap_app import registry
from mocap_app.errors import MocapError
from mocap_app.formats import Exporter, format_of, project
from mocap_app.formats.options import ExportOptions
from mocap_app.progress import Progress
from mocap_app.take import Take


def formats() -> dict[str, Exporter]:
    """Every export, and the project."""
    return registry.exporters() | {"mocap": Exporter("Project", project.SUFFIX, f"{__name__}:write_project")}


def write_project(take: Take, path: Path, options: ExportOptions, progress: Progress) -> None:
    project.save(take, path)


def exporters_for(paths: Iterable[Path]) -> dict[Path, Exporter]:
    known = formats()
    return {path: known[format_of(path, known)] for path in paths}


def in_folder(source: Path, folder: Path, names: Iterable[str]) -> list[Path]:
    """A file in `folder` for each of these formats, named after the source."""
    known = formats()
    if unknown := set(names) - known.keys():
        raise MocapError(f"there is no format called {min(unknown)}; there are {', '.join(known)}")
    stem = source.resolve().name if source.is_dir() else source.stem
    return [folder / f"{stem}{known[name].suffix}" for name in dict.fromkeys(names)]


def make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise MocapError(f"{folder}: the folder cannot be made: {error.strerror}") from error


def check_clashes(jobs: Sequence[tuple[Path, Sequence[Path]]], also_read: Iterable[Path]) -> None:
    """Refuse outputs that would overwrite an input or each other. A job is a source and its outputs."""
    inputs = {_identity(path) for path in (*(source for source, _ in jobs), *also_read)}
    makers: dict[object, Path] = {}
    for source, paths in jobs:
        for path in paths:
            identity = _identity(path)
            if identity in inputs:
                raise MocapError(f"{path}: this output would overwrite an input; choose another name or folder")
            if identity in makers:
                both = "is named twice" if makers[identity] == source else f"would come from {makers[identity]} too"
                raise MocapError(f"{path}: this output of {source} {both}")
            makers[identity] = source


def _identity(path: Path) -> object:
    """Equal for two names of one file, whether or not it exists yet."""
    try:
        status = path.stat()
    except OSError:
        return os.path.normcase(os.path.realpath(path))
    return status.st_dev, status.st_ino
