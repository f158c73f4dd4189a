"""The user's cache: where it is, writing to it, and keeping it from growing without end."""

import io
import os
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import platformdirs

from mocap_app.errors import MocapError

_KEPT_DAYS = 30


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


def scratch_file(max_bytes: float) -> tuple[io.RawIOBase, float]:
    """A file without a name, so that not even a crash leaves it behind, and how many bytes it may take.

    That is at most half the free disk, and none if the cache cannot be written. The usual temporary folder may be in
    memory.
    """
    try:
        cache_dir().mkdir(parents=True, exist_ok=True)
        limit = min(max_bytes, shutil.disk_usage(cache_dir()).free / 2)
        return tempfile.TemporaryFile(buffering=0, dir=cache_dir()), limit
    except OSError:
        return io.RawIOBase(), 0


def prune(folder: Path, max_bytes: float) -> None:
    """Remove its files and folders that have not changed for a month, then the oldest until the rest fit.

    The newest always stays. Another process may be pruning too, so what cannot be done is left for next time.
    """
    with suppress(OSError):
        total = 0
        entries = sorted(((entry.stat().st_mtime, entry) for entry in folder.iterdir()), reverse=True)
        for rank, (changed, entry) in enumerate(entries):
            total += sum(path.stat().st_size for path in (entry, *entry.rglob("*")))
            if rank and (total > max_bytes or time.time() - changed > _KEPT_DAYS * 86400):
                if entry.is_dir():
                    shutil.rmtree(entry)
                else:
                    entry.unlink()
