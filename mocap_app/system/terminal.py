"""Messages and the progress bar, for the command line."""

import sys
from contextlib import AbstractContextManager
from typing import Any

from mocap_app.system.signals import Interruption


def say(message: str) -> None:
    """One line on stderr. A file's name may hold line breaks and terminal codes, so those are spelled out."""
    print("mocap:", "".join(c if c.isprintable() else repr(c)[1:-1] for c in message), file=sys.stderr)


class ProgressBar(AbstractContextManager["ProgressBar"]):
    """A `Progress` with a bar for each stage, shown only on a terminal."""

    def __init__(self) -> None:
        self._stage = ""
        self._bar: Any = None

    def __call__(self, stage: str, done: int, total: int) -> None:
        Interruption.check()
        if stage != self._stage:
            from tqdm import tqdm

            self.close()
            layout = "{desc} {percentage:3.0f}%|{bar}| {remaining} left"
            self._stage = stage
            self._bar = tqdm(desc=stage, initial=done, total=total, bar_format=layout, leave=False, disable=None)
        self._bar.total = max(total, done, 1)
        self._bar.update(done - self._bar.n)

    def close(self) -> None:
        """Take the bar off the screen, until the next report."""
        if self._bar is not None:
            self._bar.close()
        self._stage = ""

    def __exit__(self, *exception: object) -> None:
        self.close()
