"""Names a folder of the cache after the code and the detector that fill it, so that nothing stale is read."""

import ast
import hashlib
import math
import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from mocap_app.detect.digest import detector_digest
from mocap_app.detect.protocol import Detector
from mocap_app.system.cache import prune

_PACKAGE = Path(__file__).parents[1]


def folder(parent: Path, *modules: str, detector: Detector | None = None, library: str = "") -> Path:
    """The one in `parent` for what these modules make. Others there that have gone unused for a month are removed.

    `library` is the version of any other package that shapes it.
    """
    digest = hashlib.sha256(library.encode() + (detector_digest(detector, with_features=True) if detector else b""))
    digest.update(_code(*modules))
    path = parent / digest.hexdigest()[:16]
    with suppress(OSError):
        os.utime(path)
    prune(parent, math.inf)
    return path


def sources(*modules: str) -> list[Path]:
    """The files of these modules of the app, and of all the app's that they import, however indirectly."""
    found: set[Path] = set()
    waiting = list(modules)
    for module in waiting:
        top, *parts = module.split(".")
        place = _PACKAGE.joinpath(*parts)
        file = place / "__init__.py" if place.is_dir() else place.with_suffix(".py")
        if top == "mocap_app" and parts and file not in found and file.is_file():
            found.add(file)
            waiting += _imports(file)
    return sorted(found, key=Path.as_posix)


def _imports(file: Path) -> Iterator[str]:
    """Names that may be modules."""
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module:
            yield from (node.module, *(f"{node.module}.{alias.name}" for alias in node.names))


@cache
def _code(*modules: str) -> bytes:
    """Read once: an edit made during a run does not change the code that is running."""
    return hashlib.sha256(b"".join(file.read_bytes() for file in sources(*modules))).digest()
