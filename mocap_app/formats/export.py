"""Runs exporters so that either all of their files appear, or none."""

import filecmp
import pkgutil
import shutil
import stat
from collections.abc import Callable, Collection, Mapping
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path

from mocap_app.errors import MocapError
from mocap_app.formats import Exporter, project
from mocap_app.formats.options import ExportOptions
from mocap_app.progress import Progress, silent
from mocap_app.system import overwriting
from mocap_app.system.files import draft_folder, flush, put_in_place, writing
from mocap_app.take import Take

Approve = Callable[[Mapping[Path, Path]], None]
"""Given each file's draft before any is put in place. Raises `MocapError` for one that may not be replaced."""


def check(outputs: Mapping[Path, Exporter], options: ExportOptions, source: Path) -> None:
    """Raise what `export` would raise for any take of `source`. Worth calling before a long capture."""
    for path in outputs:
        _check_target(path, source, options)
    check_requirements(outputs, options)


def check_requirements(outputs: Mapping[Path, Exporter], options: ExportOptions) -> None:
    """The part of `check` that holds for any name: the folder can be written, and each format has what it needs."""
    for path, exporter in outputs.items():
        with writing(path), draft_folder(path):
            if exporter.check:
                pkgutil.resolve_name(exporter.check)(options)


def check_named(path: Path, take: Take | None = None) -> None:
    """Refuse to replace the user's own work in a file that they named. Without a take, it is for a new capture."""
    with writing(path):
        if project.is_project(path) and path.is_file():
            if take and project.was_opened_from(take, path):
                return
            # A script that makes its own corrections may replace what it wrote before.
            if project.would_lose(path, take) and not (take and take.edits and overwriting.is_unchanged_export(path)):
                raise MocapError(f"{path}: holds corrections, which would be lost; move it away, or write elsewhere")
        overwriting.check(path)


def export(
    take: Take,
    outputs: Mapping[Path, Exporter],
    options: ExportOptions,
    progress: Progress = silent,
    approve: Approve | None = None,
    confirmed: Collection[Path] = (),
) -> list[Path]:
    """Write each path with its exporter. Gives every file written: some formats add one for each further person.

    `overwriting` decides what may be replaced, unless `approve` does. The user has agreed to replace the `confirmed`.
    """
    check(outputs, options, take.clip.path)
    drafts: dict[Path, Path] = {}
    jobs: dict[Path, str | None] = {}
    with ExitStack() as folders:
        for path, exporter in outputs.items():
            with writing(path):
                folder = folders.enter_context(draft_folder(path))
                pkgutil.resolve_name(exporter.writer)(take, folder / path.name, options, progress)
                for draft in sorted(folder.iterdir(), key=lambda draft: (draft.name != path.name, draft.name)):
                    target = path.with_name(draft.name)
                    _check_target(target, take.clip.path, options)
                    if target in drafts:
                        raise MocapError(f"{target}: two of the outputs would write this file; choose another name")
                    flush(draft)
                    drafts[target], jobs[target] = draft, None if target == path else path.name
        if approve:
            approve(drafts)
        else:
            for path in (path for path in drafts if path not in confirmed):
                _check_replaceable(path, drafts[path], jobs[path], take)
        _publish(drafts)
    for path in drafts:
        overwriting.note(path, jobs[path])
    return list(drafts)


def _check_replaceable(path: Path, draft: Path, job: str | None, take: Take) -> None:
    with writing(path):
        if job is None:
            check_named(path, take)
        elif not (path.is_file() and filecmp.cmp(path, draft, shallow=False)):
            overwriting.check(path, job)


def _check_target(path: Path, source: Path, options: ExportOptions) -> None:
    with writing(path), suppress(FileNotFoundError):
        if stat.S_ISDIR(path.stat().st_mode):  # `is_dir` would keep quiet about a name that is too long.
            raise MocapError(f"{path}: cannot be written: it is a folder")
        if any(needed and needed.exists() and path.samefile(needed) for needed in (source, options.character)):
            raise MocapError(f"{path}: the export would overwrite its own input; choose another name")


def _publish(drafts: dict[Path, Path]) -> None:
    """Move the drafts into place. If one cannot be, as when another program holds the file, undo the others."""
    with ExitStack() as undo:
        for count, (path, draft) in enumerate(drafts.items(), 1):
            with writing(path):
                restore: Callable[[], object] = path.unlink
                if path.exists() and count < len(drafts):
                    restore = partial(Path(shutil.copy2(path, draft.with_name(f"{draft.name}.old"))).replace, path)
                put_in_place(draft, path)
                undo.callback(restore)
        undo.pop_all()
