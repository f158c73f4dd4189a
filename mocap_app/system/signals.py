"""Ctrl-C and `kill`."""

import signal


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
