"""Messages, the progress bar and Ctrl-C, for the command line."""

import signal
import sys
from typing import Any, Self


def say(message: str) -> None:
    """One line on stderr. A file's name may hold line breaks and terminal codes, so those are spelled out."""
    print("mocap:", "".join(c if c.isprintable() else repr(c)[1:-1] for c in message), file=sys.stderr)


class Interruption:
    """Makes Ctrl-C and `kill` end the block with `KeyboardInterrupt`, so that drafts are cleared away."""

    _SIGNALS = (signal.SIGINT, signal.SIGTERM)
    asked = False

    def __enter__(self) -> None:
        Interruption.asked = False
        self._handlers = [signal.signal(number, self._handle) for number in self._SIGNALS]

    def __exit__(self, kind: type[BaseException] | None, *details: object) -> None:
        for number, handler in zip(self._SIGNALS, self._handlers, strict=True):
            signal.signal(number, handler)
        if kind:
            self.check()

    @staticmethod
    def _handle(*details: object) -> None:
        Interruption.asked = True
        raise KeyboardInterrupt

    @staticmethod
    def check() -> None:
        """Libraries swallow a `KeyboardInterrupt` or turn it into another error, so it may have to be raised again."""
        if Interruption.asked:
            raise KeyboardInterrupt


class ProgressBar:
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

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
