"""DeepLabCut's CSV of predictions, as it writes it or as a spreadsheet saves it again."""

import csv
import io
import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path

import numpy as np

from mocap_app.formats.keypoint_files.sighting import Sighting, recognise, to_points

COORDS = ("x", "y", "likelihood")
_COORDS_ROW = re.compile(r'^\W*coords[" ]*?([,;\t|])', re.MULTILINE | re.IGNORECASE)
_BLANKS = {"", "na", "n/a", "#n/a", "null", "none", "-"}
Rows = Iterator[tuple[int, list[str]]]


def read(path: Path) -> list[Sighting]:
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    if "\0" in text:
        raise ValueError('not UTF-8 text; save it as "CSV UTF-8"')
    if not (match := _COORDS_ROW.search(text)):
        raise ValueError("not a DeepLabCut CSV: no row starts with `coords`")
    rows = _rows(text, match[1])
    people, width = _header(rows)
    used = sorted(column for _, columns in people.values() for column in columns.ravel())

    sightings, lines = [], {}
    for line, cells in rows:
        if len(cells) < width or any(cells[width:]):
            raise ValueError(f"line {line} has {len(cells)} cells, but the header has {width}")
        frame = _number(cells[0], line)
        if not frame.is_integer() or frame in lines:
            raise ValueError(f"line {line} starts with {cells[0]!r}, which is not the number of a new frame")
        lines[frame] = line
        values = np.zeros(width)
        values[used] = [_number(cells[column], line) for column in used]
        for name, (parts, columns) in people.items():
            # A spreadsheet that takes the decimal point for a thousands mark makes such numbers.
            if (values[columns[:, 2]] > 100).any():
                raise ValueError(f"line {line} has a likelihood far above 1; the decimal points were lost on saving")
            sightings.append(Sighting(int(frame), name, to_points(values[columns], parts)))
    return sightings


def _rows(text: str, delimiter: str) -> Rows:
    """The rows that are not empty, with their line numbers."""
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    try:
        for row in reader:
            if any(cells := [cell.strip() for cell in row]):
                yield reader.line_num, cells
    except csv.Error as error:
        raise ValueError(f"line {reader.line_num}: {error}") from error


def _header(rows: Rows) -> tuple[dict[str, tuple[list[str], np.ndarray]], int]:
    """Read up to the first row of numbers. Gives each individual's parts with their columns (P, 3), and the width."""
    header = {}
    for _, cells in rows:
        header[cells[0].lower()] = cells
        if "coords" in header:
            break
    if not {"bodyparts", "coords"} <= header.keys():
        raise ValueError(
            "not a DeepLabCut CSV: it needs a row that starts with `bodyparts`, and then one with `coords`"
        )
    found: dict[str, dict[str, dict[str, int]]] = defaultdict(lambda: defaultdict(dict))
    name = part = ""
    columns = zip_longest(header.get("individuals", []), header["bodyparts"], header["coords"], fillvalue="")
    for column, (new_name, new_part, coord) in enumerate(columns):
        if coord.lower() in COORDS:
            name, part = new_name or name, new_part or part  # Merged cells are saved once.
            if found[name][part].setdefault(coord.lower(), column) != column:
                raise ValueError(f"{part!r} has two columns for {coord}")
    if len(found) > 1:
        found.pop("single", None)  # DeepLabCut's name for landmarks that belong to nobody.

    people = {}
    for name, parts in found.items():
        recognise(tuple(parts))
        for part, coords in parts.items():
            if missing := [coord for coord in COORDS if coord not in coords]:
                raise ValueError(f"{part!r} has no column for {missing[0]}")
        people[name] = list(parts), np.array([[coords[coord] for coord in COORDS] for coords in parts.values()])
    return people, max(column for column, cell in enumerate(header["coords"], 1) if cell)


def _number(cell: str, line: int) -> float:
    if cell.lower() in _BLANKS:
        return np.nan
    try:
        # These files have no thousands marks, so a comma is a decimal one.
        return float(cell.replace(",", "."))
    except ValueError:
        raise ValueError(f"line {line} has {cell[:40]!r} where a number should be") from None
