"""What a folder of outputs remembers: for each file, which clip it came from and how it was made."""

import hashlib
import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from mocap_app import outputs, registry
from mocap_app.batch.ingredients import digest, program, source_files, weights_files
from mocap_app.batch.jobs import Job, Result
from mocap_app.errors import MocapError
from mocap_app.files import atomic
from mocap_app.formats import format_of, project
from mocap_app.lift import architectures, weights
from mocap_app.progress import Progress
from mocap_app.settings import Settings

FOLDER = ".mocap-finished"


@dataclass(frozen=True)
class _Entry:
    """Digests stand in for paths, so that a folder that is handed on says nothing of where the footage is kept."""

    place: str
    content: str
    recipe: str
    family: dict[str, str]
    """The digest, by name, of this file and of those for the other people."""
    notes: list[str]


class Record:
    """One job's view of its folder. Make it before the capture, so that a clip that changes meanwhile is done again."""

    def __init__(self, job: Job, settings: Settings, progress: Progress) -> None:
        self._job = job
        self._place = _hash(_footage(job.source).resolve())
        self._content = digest(source_files(job.source), progress)
        models = weights_files(settings.model)
        code = [file for model in models for file in architectures.code(weights.describe(model)["architecture"])]
        others = [file for path in (job.video, job.options.character) if path for file in source_files(path)]
        chosen = vars(settings), vars(job.options), job.size
        self._recipe = _hash([program(), chosen, digest([*models, *code, *others], progress)])
        # There is no telling what a plugin reads.
        used = [("detectors", settings.detector), ("lifters", settings.model)]
        used += [("exporters", format_of(path, outputs.formats())) for path in job.outputs]
        self._certain = not any(registry.is_plugin(kind, name) for kind, name in used)

    def earlier(self) -> Result | None:
        """The job's result, if doing it again would only write the same files."""
        if self._job.again or not self._certain:
            return None
        written: list[Path] = []
        for path in self._job.outputs:
            entry = _read(path)
            if not entry or (entry.content, entry.recipe) != (self._content, self._recipe):
                return None
            family = _untouched(path, entry)
            if len(family) < len(entry.family):
                return None
            if project.is_project(path) and entry.place != self._place and not project.load(path).clip.path.exists():
                return None
            written += family
        return Result(self._job.source, tuple(written), tuple(entry.notes if entry else ()), skipped=True)

    def approve(self, paths: Iterable[Path]) -> None:
        """Refuse to replace another clip's files, or the user's own work."""
        for path in filter(Path.is_file, paths):
            entry = _read(path)
            if entry and not self._owns(entry):
                cause = f"came from another clip than {self._job.source}"
            elif project.is_project(path) and _corrected(path, entry):
                cause = f"holds corrections, which capturing {self._job.source} again would lose"
            else:
                continue
            raise MocapError(f"{path}: {cause}; move it away, or choose another folder")

    def keep(self, written: Sequence[Path], notes: Sequence[str]) -> None:
        (self._job.outputs[0].parent / FOLDER).mkdir(exist_ok=True)
        for path in self._job.outputs:
            name = re.compile(rf"{re.escape(path.stem)}(\.p\d+)?{re.escape(path.suffix)}")
            # The file of someone who is no longer found would pass for part of the new result.
            if (old := _read(path)) and self._owns(old):
                for file in _untouched(path, old):
                    if file not in written and name.fullmatch(file.name):
                        file.unlink()
            family = {file.name: digest([file]) for file in written if name.fullmatch(file.name)}
            entry = _Entry(self._place, self._content, self._recipe, family, list(notes))
            for member in family:
                with atomic(_entry_path(path.with_name(member))) as draft:
                    draft.write_text(json.dumps(asdict(entry)), encoding="utf-8")

    def _owns(self, entry: _Entry) -> bool:
        """A clip may have changed, or have moved."""
        return entry.place == self._place or entry.content == self._content


def _footage(source: Path) -> Path:
    """A project counts as the clip that it was made from, so that exporting it after corrections is no clash."""
    return project.load(source).clip.path if project.is_project(source) else source


def _entry_path(path: Path) -> Path:
    return path.parent / FOLDER / f"{path.name}.json"


def _read(path: Path) -> _Entry | None:
    """A damaged entry counts as none."""
    try:
        entry = _Entry(**json.loads(_entry_path(path).read_bytes()))
        return entry if entry.family[path.name] else None
    except (OSError, ValueError, TypeError, KeyError):
        return None


def _untouched(path: Path, entry: _Entry) -> list[Path]:
    return [file for name, kept in entry.family.items() if digest([file := path.with_name(name)]) == kept]


def _corrected(path: Path, entry: _Entry | None) -> bool:
    """Whether the project was saved again since the batch wrote it, or, if that is not known, holds edits."""
    if entry and path in _untouched(path, entry):
        return False
    try:
        return bool(project.load(path).edits or entry)
    except MocapError:
        return False


def _hash(value: object) -> str:
    return hashlib.sha256(json.dumps(value, default=str).encode()).hexdigest()
