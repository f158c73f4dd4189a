"""How a long job reports to whoever started it."""

from collections.abc import Callable

Progress = Callable[[str, int, int], None]
"""Called often with (stage, done, total). To cancel the job, raise `Cancelled` from it."""


def silent(stage: str, done: int, total: int) -> None:
    """The `Progress` of a caller who does not watch."""
