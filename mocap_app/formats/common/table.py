"""The layout that the CSV exports share: one row for each frame and person, in order of time."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from mocap_app.edits import Rename
from mocap_app.formats.common.motion import shown_people
from mocap_app.formats.common.text import csv_cell
from mocap_app.progress import Progress
from mocap_app.take import Person, Take

CHUNK = 2000
"""Rows between two reports of progress."""


def write_table(
    take: Take,
    path: Path,
    columns: dict[str, str],
    values: Callable[[Person], Sequence[np.ndarray]],
    progress: Progress,
) -> None:
    """`columns` maps each heading to its % format; `values` gives a person's columns, singly or in blocks."""
    people = shown_people(take, path)
    columns = {"frame": "%d", "time": "%.6f", "person": "%d"} | columns
    table = np.vstack(
        [
            np.column_stack([p.frames, take.times[p.frames], np.full(len(p.frames), p.number), *values(p)])
            for p in people
        ]
    )
    table = table[np.argsort(table[:, 0], kind="stable")]
    numbers = ",".join(columns.values())
    # Until someone is given a name the table is all numbers, which more programs can load.
    named = any(isinstance(edit, Rename) for edit in take.edits)
    endings = {person.number: f",{csv_cell(person.name)}\n" if named else "\n" for person in people}
    with path.open("w", encoding="utf-8", newline="") as file:
        file.write(",".join(columns) + (",name\n" if named else "\n"))
        for start in range(0, len(table), CHUNK):
            progress("Exporting", start, len(table))
            file.writelines(numbers % tuple(row) + endings[row[2]] for row in table[start : start + CHUNK].tolist())
