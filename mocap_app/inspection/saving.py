"""Writes a panel's files."""

from contextlib import ExitStack
from io import BytesIO
from pathlib import Path

import numpy as np

from mocap_app.inspection.values import Numbers
from mocap_app.system import overwriting
from mocap_app.system.files import atomic, writing


def npz(numbers: Numbers, person: int, frame: int) -> bytes:
    file = BytesIO()
    np.savez_compressed(file, person=person, frame=frame, **numbers)  # type: ignore[arg-type]
    return file.getvalue()


def write_all(files: dict[Path, bytes], job: str | None = None) -> None:
    """None of them is put in place until all are written. `job` is as in `overwriting`."""
    with ExitStack() as drafts:
        for path, content in files.items():
            drafts.enter_context(writing(path))
            drafts.enter_context(atomic(path)).write_bytes(content)
    for path in files:
        overwriting.note(path, job)
