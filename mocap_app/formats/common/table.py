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
    name_after: str | None = None,
) -> None:
    """`columns` maps each heading to its % format; `values` gives a person's columns, singly or in blocks.

    People's names come last, or after the column `name_after`.
    """
    people = shown_people(take, path)
    columns = {"frame": "%d", "time": "%.6f", "person": "%d"} | columns
    table = np.vstack(
        [
            np.column_stack([p.frames, take.times[p.frames], np.full(len(p.frames), p.number), *values(p)])
            for p in people
        ]
    )
    table = table[np.argsort(table[:, 0], kind="stable")]
    headings = [*columns]
    # Until someone is given a name the table is all numbers, which more programs can load.
    if any(isinstance(edit, Rename) for edit in take.edits):
        headings.insert(headings.index(name_after) + 1 if name_after else len(headings), "name")
    names = {person.number: csv_cell(person.name).replace("%", "%%") for person in people}
    layouts = {number: ",".join(columns.get(each, name) for each in headings) + "\n" for number, name in names.items()}
    with path.open("w", encoding="utf-8", newline="") as file:
        file.write(",".join(headings) + "\n")
        for start in range(0, len(table), CHUNK):
            progress("Exporting", start, len(table))
            file.writelines(layouts[row[2]] % tuple(row) for row in table[start : start + CHUNK].tolist())
