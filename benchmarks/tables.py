"""Timings, and Markdown tables, printed a row at a time so that a long run shows how it is going."""

import time
from collections.abc import Callable


def heading(title: str, *columns: str) -> None:
    print(f"\n### {title}\n")
    row(*columns)
    row(*["---"] * len(columns))


def row(*cells: object) -> None:
    """Numbers get three significant figures, or all of those before the point."""
    texts = (
        f"{cell:.{0 if cell >= 100 else 1 if cell >= 10 else 2}f}" if isinstance(cell, float) else cell
        for cell in cells
    )
    print("|", " | ".join(map(str, texts)), "|", flush=True)


def timed(job: Callable[[], object]) -> float:
    start = time.perf_counter()
    job()
    return time.perf_counter() - start
