"""Figures as Markdown."""

import math
from collections.abc import Mapping


def table(title: str, rows: Mapping[str, Mapping[str, float]]) -> str:
    columns = list(next(iter(rows.values())))
    lines = [[title, *columns], ["---"] * (len(columns) + 1)]
    lines += [[name, *(_number(row[column]) for column in columns)] for name, row in rows.items()]
    return "\n".join("| " + " | ".join(_text(cell) for cell in line) + " |" for line in lines)


def _number(value: float) -> str:
    return "-" if math.isnan(value) else f"{value:.1f}"


def _text(cell: str) -> str:
    """Names come from the user's files."""
    return "".join(c if c.isprintable() else " " for c in cell).replace("|", r"\|")
