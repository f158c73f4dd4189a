"""Where the app keeps its files, and how it writes them so that a crash never leaves half of one."""

import io
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs

from mocap_app.errors import MocapError

RESOURCES = Path(__file__).parent / "resources"


def cache_dir() -> Path:
    """The folder for what can be fetched or computed again. `MOCAP_CACHE` moves it."""
    return Path(os.environ.get("MOCAP_CACHE") or platformdirs.user_cache_dir("mocap-app", appauthor=False))


@contextmanager
def caching(folder: Path) -> Iterator[None]:
    """Make a folder of the cache for the block to write in, and say what to do if it cannot."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        yield
    except OSError as error:
        cause = f"the cache cannot be written: {error.strerror or error}"
        raise MocapError(f"{folder}: {cause}; set MOCAP_CACHE to a folder that can") from error


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Put the block's failure to write in one line that names `path`."""
    try:
        yield
    except OSError as error:
        raise MocapError(f"{path}: cannot be written: {error.strerror or error}") from error


@contextmanager
def draft_folder(path: Path) -> Iterator[Path]:
    """A temporary folder beside `path`, from which a file can be moved there in one step."""
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".mocap-") as folder:
        yield Path(folder)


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
        draft.replace(path)


def scratch_file(most: float) -> tuple[io.RawIOBase, float]:
    """A file without a name, so that not even a crash leaves it behind, and how many bytes it may take.

    That is at most half the free disk, and none if the cache cannot be written. The usual temporary folder may be in
    memory.
    """
    try:
        cache_dir().mkdir(parents=True, exist_ok=True)
        room = min(most, shutil.disk_usage(cache_dir()).free / 2)
        return tempfile.TemporaryFile(buffering=0, dir=cache_dir()), room
    except OSError:
        return io.RawIOBase(), 0
