"""The networks that can be trained and loaded, by name: the app's own, and those that plugins offer."""

import logging
import pkgutil
from dataclasses import is_dataclass
from importlib.metadata import EntryPoint, entry_points
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from mocap_app.errors import MocapError

_log = logging.getLogger(__name__)

_BUILT_IN = {
    "mott": "mocap_app.lift.mott:Mott",
    "transformer": "mocap_app.lift.transformer:Transformer",
    "app": "mocap_app.lift.app:App",
}


def _plugins() -> dict[str, EntryPoint]:
    return {point.name: point for point in entry_points(group="mocap_app.architectures")}


def architecture(name: str) -> Any:
    """A network's class. It has a `Config` dataclass that it is built from, and `PRESETS` of those."""
    if name in _BUILT_IN:
        return pkgutil.resolve_name(_BUILT_IN[name])
    if name not in (plugins := _plugins()):
        raise MocapError(f"there is no network called {name}; there are {', '.join(_BUILT_IN | plugins)}")
    return _load(plugins[name])


def survey() -> tuple[list[str], list[str]]:
    """The names that can be used, and a line for each plugin that cannot. It imports every plugin."""
    names, broken = list(_BUILT_IN), []
    for name, point in sorted(_plugins().items()):
        try:
            _load(point)
            names.append(name)
        except MocapError as error:
            broken.append(str(error))
    return names, broken


def code(name: str) -> list[Path]:
    """The source files that may define a network, found without importing them."""
    files = [Path(__file__).with_name(f"{module}.py") for module in ("layers", *_BUILT_IN)]
    point = None if name in _BUILT_IN else _plugins().get(name)
    if point and (spec := find_spec(point.module.partition(".")[0])):
        folders = spec.submodule_search_locations
        files += sorted(f for at in folders for f in Path(at).rglob("*.py")) if folders else [Path(str(spec.origin))]
    return files


def _load(point: EntryPoint) -> Any:
    from torch import nn

    def left_out(why: str) -> MocapError:
        return MocapError(
            f"The plugin {point.name} from {point.dist.name if point.dist else point.module} was left out: {why}"
        )

    if point.name in _BUILT_IN:
        raise left_out("its name is taken")
    try:
        kind = point.load()
    except (Exception, SystemExit) as error:
        _log.debug("Plugin %s failed to load", point.value, exc_info=True)
        raise left_out(f"{type(error).__name__}: {' '.join(str(error).split())}") from error
    if not (isinstance(kind, type) and issubclass(kind, nn.Module)):
        raise left_out(f"{point.value} is not a torch module's class")
    if not is_dataclass(getattr(kind, "Config", None)) or "default" not in getattr(kind, "PRESETS", ()):
        raise left_out(f"{point.value} needs a Config dataclass, and PRESETS with a default")
    return kind
