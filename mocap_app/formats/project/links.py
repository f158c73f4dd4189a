"""How a project refers to its video and to the user's weights without holding their paths, which name the user.

A link has the file's name, its fingerprint and a token. Only the machine that made the token knows the path for it.
"""

import hashlib
import hmac
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from glob import iglob
from itertools import chain, islice
from pathlib import Path

from mocap_app.system.files import state_dir

SAMPLE_BYTES = 1 << 20
"""How much of each end of a file goes into its fingerprint."""
MAX_DEPTH = 8
"""How many of the folders above a file are taken to have moved with it."""
MAX_FOLDERS = 2000
"""How many folders are searched at each depth."""


@dataclass(frozen=True)
class Link:
    name: str
    fingerprint: str
    """Empty if the file was already gone when the project was first saved."""
    token: str
    up: int
    down: int
    """From the project's folder to the file's, go up this many folders and then down this many. 0 and 0 if far."""


def link_to(file: Path, folder: Path, known_fingerprint: str = "") -> Link:
    """For a project in `folder`."""
    file, here = Path(os.path.abspath(file)), Path(os.path.abspath(folder))  # noqa: PTH100 (it also removes `..`)
    shared = next((len(above.parts) for above in (here, *here.parents) if above in file.parents), 0)
    up, down = (len(here.parts) - shared, len(file.parent.parts) - shared) if shared > 1 else (0, 0)
    return Link(file.name, known_fingerprint or fingerprint(file), _remember(file), up, down)


def last_path(link: Link) -> Path | None:
    """Where the file was, if the link was made on this machine."""
    if re.fullmatch("[0-9a-f]+", link.token):
        with suppress(OSError):
            return Path(os.fsdecode((state_dir() / "links" / link.token).read_bytes()))
    return None


def find(link: Link, folder: Path, old: Path | None) -> Path | None:
    """Search where the file would be had it moved with the project, at its `old` path, and then beside the project."""
    if not link.fingerprint:
        return old if old and fingerprint(old) else None
    renamed = (other for other in folder.glob("*") if link.fingerprint.startswith(f"{_size(other)}-"))
    candidates = chain(_moved_along(old, folder) if old else (), _at_same_distance(link, folder), renamed)
    return next((path for path in candidates if fingerprint(path) == link.fingerprint), None)


def fingerprint(file: Path) -> str:
    """Tells files apart without reading all of one; for a folder, its first picture. Empty if there is none."""
    try:
        if file.is_dir():
            from mocap_app.video.stills import images_in

            file = min(images_in(file), default=file)
        if not file.is_file():
            return ""
        size = file.stat().st_size
        with file.open("rb") as stream:
            digest = hashlib.sha256(stream.read(SAMPLE_BYTES))
            stream.seek(max(0, size - SAMPLE_BYTES))
            digest.update(stream.read(SAMPLE_BYTES))
    except (OSError, ValueError):
        return ""
    return f"{size}-{digest.hexdigest()}"


def _remember(file: Path) -> str:
    """The token for a path. It is keyed, or a guess at the path could be checked against it."""
    links = state_dir() / "links"
    try:
        links.mkdir(parents=True, exist_ok=True)
        with suppress(FileExistsError), (links / "key").open("xb") as key:
            key.write(os.urandom(32))
        token = hmac.digest((links / "key").read_bytes() or os.urandom(32), os.fsencode(file), "sha256").hex()[:32]
        if not (entry := links / token).exists() or not entry.stat().st_size:
            entry.write_bytes(os.fsencode(file))
    except OSError:
        return ""
    return token


def _moved_along(old: Path, folder: Path) -> list[Path]:
    tails = [Path(*old.parts[-count:]) for count in range(1, min(len(old.parts), MAX_DEPTH))]
    return [*(base / tail for base in (folder, *folder.parents) for tail in tails), old]


def _at_same_distance(link: Link, folder: Path) -> Iterator[Path]:
    """Every path that lies as many folders up and down as the file did, whatever those folders are called."""
    level = [*(folder, *folder.parents)[link.up : link.up + 1]]
    for _ in range(min(link.down, MAX_DEPTH)):
        # Unlike `Path.glob`, it passes over hidden folders and any that cannot be read.
        level = [*islice((up / name for up in level for name in iglob("*/", root_dir=up)), MAX_FOLDERS)]  # noqa: PTH207
    yield from (each / link.name for each in level)


def _size(path: Path) -> int | None:
    try:
        return path.stat().st_size
    except OSError:
        return None
