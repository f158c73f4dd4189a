"""The networks that can be trained and loaded, by name: the app's own, and those that plugins offer."""

import pkgutil
from collections.abc import Mapping
from dataclasses import is_dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from mocap_app.errors import MocapError
from mocap_app.system import plugins

BUILT_IN = {
    "mott": "mocap_app.lift.mott:Mott",
    "transformer": "mocap_app.lift.transformer:Transformer",
    "app": "mocap_app.refine.app:App",
}


def architecture(name: str) -> Any:
    """A network's class. It has a `Config` dataclass that it is built from, and `PRESETS` of those."""
    if name in BUILT_IN:
        return pkgutil.resolve_name(BUILT_IN[name])
    offered = {point.name: point for point in plugins.offered("architectures")}
    if name not in offered:
        raise MocapError(f"there is no network called {name}; there are {', '.join(BUILT_IN | offered)}")
    return plugins.load(offered[name], BUILT_IN, _fault)


def load_all() -> tuple[dict[str, Any], list[str]]:
    """Those that can be used, and a line for each plugin that cannot. It imports every plugin."""
    return plugins.load_all("architectures", BUILT_IN, _fault)


def code(name: str) -> list[Path]:
    """The source files that may define a network, found without importing them."""
    offered = {point.name: point.module.partition(".")[0] for point in plugins.offered("architectures")}
    module = BUILT_IN[name].partition(":")[0] if name in BUILT_IN else offered.get(name)
    files = [Path(__file__).with_name(shared) for shared in ("layers.py", "fast_motion.py")]
    if module and (spec := find_spec(module)):
        folders = spec.submodule_search_locations
        files += sorted(f for at in folders for f in Path(at).rglob("*.py")) if folders else [Path(str(spec.origin))]
    return files


def _fault(kind: Any, taken: Mapping[str, Any]) -> str | None:
    from torch import nn

    if not (isinstance(kind, type) and issubclass(kind, nn.Module)):
        return "{entry} is not a torch module's class"
    if not is_dataclass(getattr(kind, "Config", None)) or "default" not in getattr(kind, "PRESETS", ()):
        return "{entry} needs a Config dataclass, and PRESETS with a default"
    return None
