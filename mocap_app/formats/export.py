"""Runs exporters so that either all of their files appear, or none."""

import pkgutil
import shutil
import tempfile
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path

from mocap_app.errors import MocapError
from mocap_app.files import draft_folder, flush, writing
from mocap_app.formats import Exporter
from mocap_app.formats.options import ExportOptions
from mocap_app.progress import Progress, silent
from mocap_app.take import Take


def check(outputs: Mapping[Path, Exporter], options: ExportOptions, source: Path) -> None:
    """Raise what `export` would raise for any take of `source`. Worth calling before a long capture."""
    for path in outputs:
        _check_target(path, source, options)
    check_means(outputs, options)


def check_means(outputs: Mapping[Path, Exporter], options: ExportOptions) -> None:
    """The part of `check` that holds for any name: the folder can be written, and each format has what it needs."""
    for path, exporter in outputs.items():
        with writing(path), draft_folder(path):
            if exporter.check:
                pkgutil.resolve_name(exporter.check)(options)


def export(
    take: Take,
    outputs: Mapping[Path, Exporter],
    options: ExportOptions,
    progress: Progress = silent,
    approve: Callable[[Iterable[Path]], None] | None = None,
) -> list[Path]:
    """Write each path with its exporter. Gives every file written: some formats add one for each further person.

    `approve` is told of all those files before any is put in place, and may raise to stop that.
    """
    check(outputs, options, take.clip.path)
    drafts: dict[Path, Path] = {}
    with ExitStack() as folders:
        for path, exporter in outputs.items():
            with writing(path):
                folder = folders.enter_context(draft_folder(path))
                pkgutil.resolve_name(exporter.writer)(take, folder / path.name, options, progress)
                for draft in sorted(folder.iterdir(), key=lambda draft: (draft.name != path.name, draft.name)):
                    _check_target(path.with_name(draft.name), take.clip.path, options)
                    flush(draft)
                    drafts[path.with_name(draft.name)] = draft
        if approve:
            approve(drafts)
        _publish(drafts)
    return list(drafts)


def _check_target(path: Path, source: Path, options: ExportOptions) -> None:
    with writing(path):
        if path.is_dir():
            raise MocapError(f"{path}: cannot be written: it is a folder")
        for needed in filter(None, (source, options.character)):
            if path.exists() and needed.exists() and path.samefile(needed):
                raise MocapError(f"{path}: the export would overwrite its own input; choose another name")


def _publish(drafts: dict[Path, Path]) -> None:
    """Move the drafts into place. If one cannot be, as when another program holds the file, undo the others."""
    with ExitStack() as undo:
        for count, (path, draft) in enumerate(drafts.items(), 1):
            with writing(path):
                backup = None
                if path.exists() and count < len(drafts):
                    backup = Path(shutil.copy2(path, tempfile.mkdtemp(dir=draft.parent)))
                draft.replace(path)
                if backup:
                    undo.callback(backup.replace, path)
                else:
                    undo.callback(path.unlink)
        undo.pop_all()
