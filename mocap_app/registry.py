"""Detectors, models and exporters by name: the app's own, and those that installed plugins offer."""

import pkgutil
from collections.abc import Callable, Mapping
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from mocap_app.errors import MocapError
from mocap_app.formats import EXPORTERS, Exporter
from mocap_app.progress import Progress
from mocap_app.system import plugins
from mocap_app.system.files import RESOURCES

if TYPE_CHECKING:
    from mocap_app.detect.protocol import Detector
    from mocap_app.lift.protocol import Lifter
    from mocap_app.refine.protocol import Refiner

SHIPPED = {name: RESOURCES / f"{name}.safetensors" for name in ("mott", "app")}
_BUILT_IN: dict[str, dict[str, Any]] = {
    "detectors": {"blazepose": lambda *given: pkgutil.resolve_name("mocap_app.detect.blazepose:BlazePose")(*given)},
    "lifters": SHIPPED,
    "exporters": EXPORTERS,
}


class Model(NamedTuple):
    """What `Settings.model` stands for."""

    lifter: "Lifter"
    refiner: "Refiner | None" = None


def detectors() -> dict[str, Callable[[str, Progress], "Detector"]]:
    return _entries("detectors")[0]


def models() -> list[str]:
    return [*_entries("lifters")[0]]


def exporters() -> dict[str, Exporter]:
    return _entries("exporters")[0]


def is_plugin(kind: str, name: str) -> bool:
    """`kind` is `detectors`, `lifters` or `exporters`."""
    return name in _entries(kind)[0] and name not in _BUILT_IN[kind]


def broken() -> list[str]:
    """A line for each plugin that was left out, saying why."""
    return [line for kind in _BUILT_IN for line in _entries(kind)[1]]


def detector(name: str, device: str, progress: Progress) -> "Detector":
    if name not in detectors():
        raise MocapError(f"detector must be {' or '.join(detectors())}, not {name!r}")
    return detectors()[name](device, progress)


def model(name: str, device: str) -> Model:
    """One of `models`, or a weights file."""
    if is_plugin("lifters", name):
        return Model(_entries("lifters")[0][name](device))
    path = SHIPPED.get(name, Path(name))
    return _from_file(path.resolve(), path.stat().st_mtime_ns if path.exists() else 0, device)


@lru_cache(maxsize=4)
def _from_file(path: Path, changed: int, device: str) -> Model:
    from mocap_app.lift import weights
    from mocap_app.lift.lifter import NetworkLifter
    from mocap_app.refine.refiner import NetworkRefiner

    if weights.describe(path)["architecture"] != "app":
        return Model(NetworkLifter(path, device))
    refiner = NetworkRefiner(path, device)
    return Model(model(str(refiner.host), device).lifter, refiner)


@cache
def _entries(kind: str) -> tuple[dict[str, Any], list[str]]:
    return plugins.load_all(kind, _BUILT_IN[kind], partial(_fault, kind))


def _fault(kind: str, entry: Any, taken: Mapping[str, Any]) -> str | None:
    if kind != "exporters":
        return None if callable(entry) else "{entry} cannot be called"
    if not isinstance(entry, Exporter):
        return "{entry} is not an Exporter"
    if any(entry.suffix == other.suffix for other in taken.values()):
        return f"its suffix {entry.suffix} is taken"
    for function in filter(None, (entry.writer, entry.check)):
        pkgutil.resolve_name(function)
    return None
