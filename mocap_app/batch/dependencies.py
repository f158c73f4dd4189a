"""The files that a capture's result depends on."""

import hashlib
import os
from collections.abc import Iterable
from functools import cache, partial
from pathlib import Path

from mocap_app import registry
from mocap_app.formats import keypoint_files, project
from mocap_app.lift import weights
from mocap_app.progress import Progress, silent
from mocap_app.system.files import PACKAGE
from mocap_app.video.stills import images_in

CHUNK = 8 << 20
_NOT_RUN = ("gui", "resources")


def source_files(source: Path) -> list[Path]:
    """Those that are read for this input. One that is missing is left for the capture to report."""
    if keypoint_files.is_keypoint_file(source):
        return keypoint_files.files_of(source)
    if source.is_dir():
        return images_in(source)
    if not source.is_file():
        return []
    if project.is_project(source):
        video = project.load(source).clip.path
        return [source] if project.is_project(video) else [source, *source_files(video)]
    return [source]


def weights_files(model: str) -> list[Path]:
    """The user's own weights, then their host if they are APP's. None for a model that has a name."""
    if model in registry.models():
        return []
    path = Path(model)
    host = weights.host_of(path)
    return [path, host] if host.is_file() else [path]


@cache
def code_digest() -> str:
    """A digest of the app's code and weights, which change more often than its version does."""
    code = sorted(
        (file for file in PACKAGE.rglob("*.py") if file.parts[len(PACKAGE.parts)] not in _NOT_RUN), key=Path.as_posix
    )
    return digest([*code, *registry.SHIPPED.values()])


def digest(files: Iterable[Path], progress: Progress = silent) -> str:
    """Of their names and every byte. Dates are unreliable: copying changes them, and some editors keep them."""
    sizes = {file: file.stat().st_size for file in files if file.is_file()}
    whole, done, total = hashlib.sha256(), 0, sum(sizes.values())
    for file, size in sizes.items():
        whole.update(b"%b\0%d\0" % (os.fsencode(file.name), size))
        with file.open("rb") as stream:
            for chunk in iter(partial(stream.read, CHUNK), b""):
                progress("Looking for changes", done, total)
                whole.update(chunk)
                done += len(chunk)
    return whole.hexdigest()
