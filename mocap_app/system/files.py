"""Where the app keeps its files, and how it writes them so that a crash never leaves half of one."""

import hashlib
import os
import re
import shutil
import sys
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import platformdirs

from mocap_app.errors import MocapError

PACKAGE = Path(__file__).parents[1]
RESOURCES = PACKAGE / "resources" if (PACKAGE / "resources").is_dir() else PACKAGE.parent / "resources"
"""Inside the package once it is installed, and beside it in a checkout."""


def state_dir() -> Path:
    """The folder for what the app remembers between runs and cannot compute again."""
    return platformdirs.user_state_path("mocap-app", appauthor=False)


def natural_order(name: str) -> list[int | str]:
    """A key that sorts names as a person counts: 2 before 10."""
    return [int(part) if index % 2 else part for index, part in enumerate(re.split(r"(\d+)", name))]


def digest(path: Path) -> str:
    """The SHA-256 of a file."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Put the block's failure to write in one line that names `path`."""
    try:
        yield
    except OSError as error:
        raise MocapError(f"{path}: cannot be written: {error.strerror or error}") from error


@contextmanager
def draft_folder(path: Path) -> Iterator[Path]:
    """A temporary folder beside `path`, from which a file can be moved there in one step.

    It is on a list for as long as it lasts, so that if this process is killed, the next one to write removes it.
    """
    folder = path.parent / f".mocap-{uuid.uuid4().hex[:12]}"
    with ExitStack() as stack:
        with suppress(OSError):
            stack.enter_context(_listed(folder))
        # On Windows a private folder would hand that on to its files, which should get the outer folder's permissions.
        folder.mkdir(0o777 if os.name == "nt" else 0o700)
        stack.callback(shutil.rmtree, folder, ignore_errors=True)
        yield folder


@contextmanager
def _listed(folder: Path) -> Iterator[None]:
    """Each entry holds the path of a draft folder, and is locked while the process that made it lives."""
    from filelock import FileLock

    listing = state_dir() / "drafts"
    listing.mkdir(parents=True, exist_ok=True)
    for stale in listing.glob("*.place"):
        with suppress(OSError), FileLock(stale.with_suffix(".lock"), timeout=0):
            shutil.rmtree(Path(os.fsdecode(stale.read_bytes())) / stale.stem, ignore_errors=True)
            stale.unlink()
            stale.with_suffix(".lock").unlink()
    entry, lock = listing / f"{folder.name}.place", listing / f"{folder.name}.lock"
    try:
        with FileLock(lock):
            entry.write_bytes(os.fsencode(folder.parent.absolute()))
            yield
    finally:
        for file in (entry, lock):
            with suppress(OSError):
                file.unlink()


def flush(path: Path) -> None:
    """Wait for the file to reach the disk."""
    with path.open("rb+") as file:
        os.fsync(file.fileno())


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Give a temporary path of the same name to write to; it replaces `path` if the block succeeds."""
    with draft_folder(path) as folder:
        draft = folder / path.name
        yield draft
        flush(draft)
        put_in_place(draft, path)


def put_in_place(draft: Path, path: Path) -> None:
    """Move a draft to `path` in one step. It takes on the permissions of a file that is there."""
    if path.is_file():
        old = path.stat()
        # Some file systems have no owners or permissions, and only root may give a file away.
        for owner in (-1, old.st_uid) if sys.platform != "win32" else ():
            with suppress(OSError):
                os.chown(draft, owner, old.st_gid)
        with suppress(OSError):
            shutil.copystat(path, draft)  # On Linux that includes an access control list.
            os.utime(draft)
    draft.replace(path)
