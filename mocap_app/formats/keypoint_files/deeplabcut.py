"""DeepLabCut's predictions: its `.h5`, or its CSV, as it writes it or as a spreadsheet saves it again."""

import csv
import io
import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path

import numpy as np

from mocap_app.formats.keypoint_files import dataframe
from mocap_app.formats.keypoint_files.contents import Contents, ImportedDetection
from mocap_app.formats.keypoint_files.layouts import recognise, to_points
from mocap_app.formats.keypoint_files.numbering import stem

COORDS = ("x", "y", "likelihood")
_DELIMITER = re.compile(r'([,;\t|])[" ]*(?:x|y|likelihood)[" ]*\1', re.IGNORECASE)
_NO_HEADER = "not a DeepLabCut CSV: it lacks the header rows `bodyparts` and `coords` (x, y, likelihood)"
_BLANKS = {"", "na", "n/a", "#n/a", "null", "none", "-"}
_PICTURE = re.compile(r".+\.(png|jpe?g|tiff?|bmp)", re.IGNORECASE)
Rows = Iterator[tuple[int, list[str]]]
People = dict[str, tuple[list[str], np.ndarray]]
"""Each individual's parts, with their columns (P, 3)."""


def read_hdf(path: Path) -> Contents:
    index, columns, values = dataframe.read(path)
    levels = [list(level) for level in zip(*columns, strict=True)][1:]  # The first is the scorer's.
    header = dict(zip(("coords", "bodyparts", "individuals"), reversed(levels), strict=False))
    if "bodyparts" not in header or not (people := _people(header)):
        raise ValueError("not DeepLabCut's predictions: its columns are not the x, y and likelihood of body parts")
    return _contents({f"row {row}": label for row, label in enumerate(index, 1)}, values, people)


def read_csv(path: Path) -> Contents:
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    if "\0" in text:
        raise ValueError('not UTF-8 text; save it as "CSV UTF-8"')
    if not (match := _DELIMITER.search(text)):
        raise ValueError(_NO_HEADER)
    rows = _rows(text, match[1])
    header, labels = _header(rows)
    people, width = _people(header), max(column for column, cell in enumerate(header["coords"], 1) if cell)
    used = sorted(column for _, columns in people.values() for column in columns.ravel())
    likelihoods = [column for _, columns in people.values() for column in columns[:, 2]]

    index, table = {}, []
    for line, cells in rows:
        if len(cells) < width or any(cells[width:]):
            raise ValueError(f"line {line} has {len(cells)} cells, but the header has {width}")
        # A picture's folder and name may take several of the columns before the numbers.
        index[f"line {line}"] = next(filter(_PICTURE.fullmatch, cells[labels : labels + 3]), cells[labels])
        table.append(values := np.zeros(width))
        values[used] = [_number(cells[column], line) for column in used]
        # A spreadsheet that takes the decimal point for a thousands mark makes such numbers.
        if (values[likelihoods] > 100).any():
            raise ValueError(f"line {line} has a likelihood far above 1; the decimal points were lost on saving")
    return _contents(index, np.reshape(table, (-1, width)), people)


def _contents(index: dict[str, str], values: np.ndarray, people: People) -> Contents:
    """`index` gives each row's frame number or picture, by what to call that row."""
    named = all(map(_PICTURE.fullmatch, index.values()))
    seen: dict[str | int, None] = {}
    for row, label in index.items():
        number = re.fullmatch(r"(-?\d{1,18})(?:[.,]0+)?", label)
        key = stem(label) if named else int(number[1]) if number else None
        if key is None or key in seen:
            raise ValueError(f"{row} has {label[:40]!r} where the number of a new frame should be")
        seen[key] = None
    frames = range(len(seen)) if named else [*map(int, seen)]
    detections = [
        ImportedDetection(frame, name, points)
        for name, (parts, columns) in people.items()
        for frame, points in zip(frames, to_points(list(values[:, columns]), parts), strict=True)
    ]
    return Contents(detections, [*map(str, seen)] if named else ())


def _rows(text: str, delimiter: str) -> Rows:
    """The rows that are not empty, with their line numbers."""
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    try:
        for row in reader:
            if any(cells := [cell.strip() for cell in row]):
                yield reader.line_num, cells
    except csv.Error as error:
        raise ValueError(f"line {reader.line_num}: {error}") from error


def _header(rows: Rows) -> tuple[dict[str, list[str]], int]:
    """Read up to the first row of numbers. Gives the rows by their labels, and the column of those and the frames."""
    above = []
    for _, cells in rows:
        above.append(cells)
        if "coords" in (words := [cell.lower() for cell in cells]):
            labels = words.index("coords")
            header = {row[labels].lower(): row for row in above if len(row) > labels}
            if "bodyparts" in header:
                return header, labels
            break
    raise ValueError(_NO_HEADER)


def _people(header: dict[str, list[str]]) -> People:
    found: dict[str, dict[str, dict[str, int]]] = defaultdict(lambda: defaultdict(dict))
    name = part = ""
    columns = zip_longest(header.get("individuals", []), header["bodyparts"], header["coords"], fillvalue="")
    for column, (new_name, new_part, coord) in enumerate(columns):
        if coord.lower() in COORDS:
            name, part = new_name or name, new_part or part  # Merged cells are saved once.
            if found[name][part].setdefault(coord.lower(), column) != column:
                raise ValueError(f"{part!r} has two columns for {coord}, and no `individuals` row tells them apart")
    if len(found) > 1:
        found.pop("single", None)  # DeepLabCut's name for landmarks that belong to nobody.

    people = {}
    for name, parts in found.items():
        recognise(tuple(parts))
        for part, coords in parts.items():
            if missing := [coord for coord in COORDS if coord not in coords]:
                raise ValueError(f"{part!r} has no column for {missing[0]}")
        people[name] = list(parts), np.array([[coords[coord] for coord in COORDS] for coords in parts.values()])
    return people


def _number(cell: str, line: int) -> float:
    if cell.lower() in _BLANKS:
        return np.nan
    try:
        # These files have no thousands marks, so a comma is a decimal one.
        return float(cell.replace(",", "."))
    except ValueError:
        raise ValueError(f"line {line} has {cell[:40]!r} where a number should be") from None
