"""Detectors, lifters and exporters by name: the app's own, and those that installed plugins offer by entry point."""

import logging
import pkgutil
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from typing import Any

from mocap_app.errors import MocapError
from mocap_app.formats import EXPORTERS, Exporter
from mocap_app.progress import Progress

_log = logging.getLogger(__name__)


def _lazily(name: str) -> Callable[..., Any]:
    return lambda *arguments: pkgutil.resolve_name(name)(*arguments)


_BUILT_IN: dict[str, dict[str, Any]] = {
    "detectors": {"blazepose": _lazily("mocap_app.detect.blazepose:BlazePose")},
    "lifters": {"mott": _lazily("mocap_app.lift.lifter:mott"), "app": _lazily("mocap_app.lift.lifter:app")},
    "exporters": EXPORTERS,
}


def detectors() -> dict[str, Callable[[str, Progress], Any]]:
    """Factories that take (device, progress) and give a Detector."""
    return _catalogue().entries["detectors"]


def lifters() -> dict[str, Callable[[str], Any]]:
    """Factories that take (device) and give a Lifter."""
    return _catalogue().entries["lifters"]


def exporters() -> dict[str, Exporter]:
    return _catalogue().entries["exporters"]


def is_plugin(kind: str, name: str) -> bool:
    """`kind` is `detectors`, `lifters` or `exporters`."""
    return name in _catalogue().entries[kind] and name not in _BUILT_IN[kind]


def broken() -> list[str]:
    """A line for each plugin that was left out, saying why."""
    return _catalogue().broken


def detector(name: str, device: str, progress: Progress) -> Any:
    if name not in detectors():
        raise MocapError(f"detector must be {' or '.join(detectors())}, not {name!r}")
    return detectors()[name](device, progress)


def lifter(model: str, device: str) -> Any:
    """The Lifter that `Settings.model` names: one of `lifters`, or a weights file."""
    if model in lifters():
        return lifters()[model](device)
    return _lazily("mocap_app.lift.lifter:from_file")(Path(model), device)


@dataclass(frozen=True)
class _Catalogue:
    entries: dict[str, dict[str, Any]]
    broken: list[str]


@cache
def _catalogue() -> _Catalogue:
    catalogue = _Catalogue({kind: dict(entries) for kind, entries in _BUILT_IN.items()}, [])
    for kind, entries in catalogue.entries.items():
        for point in sorted(entry_points(group=f"mocap_app.{kind}"), key=lambda point: point.name):
            try:
                entries[point.name] = _load(point, kind, entries)
            except (Exception, SystemExit) as error:
                _log.debug("Plugin %s failed to load", point.value, exc_info=True)
                package = point.dist.name if point.dist else point.module
                catalogue.broken.append(f"The plugin {point.name} from {package} was left out: {_describe(error)}")
    return catalogue


def _load(point: EntryPoint, kind: str, taken: dict[str, Any]) -> Any:
    if point.name in taken:
        raise MocapError("its name is taken")
    entry = point.load()
    if kind == "exporters":
        if not isinstance(entry, Exporter):
            raise MocapError(f"{point.value} is not an Exporter")
        if any(entry.suffix == other.suffix for other in taken.values()):
            raise MocapError(f"its suffix {entry.suffix} is taken")
        for function in filter(None, (entry.writer, entry.check)):
            pkgutil.resolve_name(function)
    elif not callable(entry):
        raise MocapError(f"{point.value} cannot be called")
    return entry


def _describe(error: BaseException) -> str:
    text = " ".join(str(error).split())
    return text if isinstance(error, MocapError) else f"{type(error).__name__}: {text}"
