"""Keeps a folder of the cache from growing without end."""

import shutil
import time
from contextlib import suppress
from pathlib import Path

_KEPT_DAYS = 30


def prune(folder: Path, most_bytes: float) -> None:
    """Remove its files and folders that have not changed for a month, then the oldest until the rest fit.

    The newest always stays. Another process may be pruning too, so what cannot be done is left for next time.
    """
    with suppress(OSError):
        total = 0
        entries = sorted(((entry.stat().st_mtime, entry) for entry in folder.iterdir()), reverse=True)
        for place, (changed, entry) in enumerate(entries):
            total += sum(path.stat().st_size for path in (entry, *entry.rglob("*")))
            if place and (total > most_bytes or time.time() - changed > _KEPT_DAYS * 86400):
                if entry.is_dir():
                    shutil.rmtree(entry)
                else:
                    entry.unlink()
