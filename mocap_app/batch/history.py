"""The history of a folder of outputs: for each file, which clip it came from and how it was made."""

import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

from mocap_app import registry
from mocap_app.batch.dependencies import code_digest, digest, source_files, weights_files
from mocap_app.batch.jobs import Job, Result
from mocap_app.errors import MocapError
from mocap_app.formats import format_of, project
from mocap_app.lift import architectures, weights
from mocap_app.pipeline import outputs
from mocap_app.progress import Progress
from mocap_app.settings import Settings
from mocap_app.system import overwriting
from mocap_app.system.files import atomic, writing

FOLDER = ".mocap-finished"


@dataclass(frozen=True)
class _Provenance:
    """Digests stand in for paths, so that a folder that is handed on says nothing of where the footage is kept."""

    place: str
    """Of the clip's path. The fields' names are the keys of the stored JSON."""
    content: str
    recipe: str
    """Of the code, the weights and every choice."""
    family: dict[str, str]
    """The digest, by name, of this file and of those for the other people."""
    notes: list[str]
    before: dict[str, str] = field(default_factory=dict)
    """The same as `family`, of the files that these replace. They stay if the app is killed while it puts these in."""


class History:
    """One job's view of its folder. Make it before the capture, so that a clip that changes meanwhile is done again."""

    def __init__(self, job: Job, settings: Settings, progress: Progress) -> None:
        self._job = job
        self._outdated: list[Path] = []
        self._place = _hash(_footage(job.source).resolve())
        self._content = digest(source_files(job.source), progress)
        models = weights_files(settings.model)
        code = [file for model in models for file in architectures.code(weights.describe(model)["architecture"])]
        others = [file for path in (job.video, job.options.character) if path for file in source_files(path)]
        chosen = vars(settings), vars(job.options), job.size
        self._recipe = _hash([code_digest(), chosen, digest([*models, *code, *others], progress)])
        # There is no telling what a plugin reads.
        used = [("detectors", settings.detector), ("lifters", settings.model)]
        used += [("exporters", format_of(path, outputs.formats())) for path in job.outputs]
        self._inputs_known = not any(registry.is_plugin(kind, name) for kind, name in used)

    def earlier(self) -> Result | None:
        """The job's result, if doing it again would only write the same files."""
        if self._job.again or not self._inputs_known:
            return None
        written: list[Path] = []
        for path in self._job.outputs:
            origin = _read(path)
            if not origin or (origin.content, origin.recipe) != (self._content, self._recipe):
                return None
            family = _unchanged(path, origin)
            if len(family) < len(origin.family):
                return None
            if project.is_project(path) and origin.place != self._place and not project.load(path).clip.path.exists():
                return None
            written += family
        return Result(self._job.source, tuple(written), tuple(origin.notes if origin else ()), skipped=True)

    def check(self, paths: Iterable[Path]) -> None:
        """Refuse to replace any file but this clip's own earlier outputs, as they were written."""
        for path in filter(overwriting.has_content, paths):
            if not (origin := _read(path)):
                raise overwriting.not_ours(path)
            if not self._owns(origin):
                cause = f"came from another clip than {self._job.source}"
            elif digest([path]) in (origin.family[path.name], origin.before.get(path.name)):
                continue
            elif project.is_project(path):
                cause = f"holds corrections, which capturing {self._job.source} again would lose"
            else:
                raise overwriting.changed(path)
            raise MocapError(f"{path}: {cause}; move it away, or choose another folder")

    def approve(self, drafts: Mapping[Path, Path], notes: Sequence[str]) -> None:
        """Check the files that are about to be put in place, and record their provenance."""
        self.check(drafts)
        with writing(self._job.outputs[0].parent / FOLDER):
            (self._job.outputs[0].parent / FOLDER).mkdir(exist_ok=True)
            for path in self._job.outputs:
                own = {file: draft for file, draft in drafts.items() if draft.parent == drafts[path].parent}
                if (old := _read(path)) and self._owns(old):
                    self._outdated += (file for file in _unchanged(path, old) if file not in drafts)
                family = {file.name: digest([draft]) for file, draft in own.items()}
                before = {file.name: digest([file]) for file in own if file.is_file()}
                origin = _Provenance(self._place, self._content, self._recipe, family, list(notes), before)
                for file in own:
                    with atomic(_provenance_path(file)) as draft:
                        draft.write_text(json.dumps(asdict(origin)), encoding="utf-8")

    def remove_outdated(self) -> None:
        """The file of someone who is no longer found would pass for part of the new result."""
        for file in self._outdated:
            file.unlink(missing_ok=True)

    def _owns(self, origin: _Provenance) -> bool:
        """A clip may have changed, or have moved."""
        return origin.place == self._place or origin.content == self._content


def _footage(source: Path) -> Path:
    """A project counts as the clip that it was made from, so that exporting it after corrections is no clash."""
    return project.load(source).clip.path if project.is_project(source) else source


def _provenance_path(path: Path) -> Path:
    return path.parent / FOLDER / f"{path.name}.json"


def _read(path: Path) -> _Provenance | None:
    """A damaged one counts as none."""
    try:
        origin = _Provenance(**json.loads(_provenance_path(path).read_bytes()))
        return origin if origin.family[path.name] else None
    except (OSError, ValueError, TypeError, KeyError):
        return None


def _unchanged(path: Path, origin: _Provenance) -> list[Path]:
    return [file for name, kept in origin.family.items() if digest([file := path.with_name(name)]) == kept]


def _hash(value: object) -> str:
    return hashlib.sha256(json.dumps(value, default=str).encode()).hexdigest()
