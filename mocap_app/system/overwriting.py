"""Which existing files an export may replace.

The app notes a digest of each file that it exports. A file that the user named is replaced unless it was changed since.
One whose name the app chose, such as `out.p2.bvh`, is replaced only if it is the app's own, from the same job.
"""

import hashlib
import json
import os
from contextlib import suppress
from pathlib import Path

from mocap_app.errors import MocapError
from mocap_app.system.files import digest, state_dir


def check(path: Path, job: str | None = None) -> None:
    """Raise `MocapError` if writing `path` would lose something. `job` is as for `note`."""
    if not has_content(path):
        return
    noted = _read(path)
    if job is not None and noted.get("job") != job:
        raise not_ours(path)
    if noted and noted.get("digest") != digest(path):
        raise changed(path)


def is_unchanged_export(path: Path) -> bool:
    return _read(path).get("digest") == digest(path)


def note(path: Path, job: str | None = None) -> None:
    """Remember what was just written. `job` is None if the user named the file, else what its name was made from."""
    with suppress(OSError):  # Without the note, a file that the user did not name is still never replaced.
        (state_dir() / "exports").mkdir(parents=True, exist_ok=True)
        _note_path(path).write_text(json.dumps({"digest": digest(path), "job": job}), encoding="utf-8")


def has_content(path: Path) -> bool:
    return path.is_file() and path.stat().st_size > 0


def not_ours(path: Path) -> MocapError:
    return MocapError(f"{path}: would be replaced, but did not come from this job; move it away, or write elsewhere")


def changed(path: Path) -> MocapError:
    return MocapError(f"{path}: was changed since the app wrote it; move it away, or write elsewhere")


def _note_path(path: Path) -> Path:
    key = os.path.normcase(path.parent.resolve() / path.name)
    return state_dir() / "exports" / hashlib.sha256(os.fsencode(key)).hexdigest()


def _read(path: Path) -> dict[str, str | None]:
    try:
        return dict(json.loads(_note_path(path).read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}
