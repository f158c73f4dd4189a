"""The `mocap` command. It imports only the standard library until it knows what to do, so that help is instant."""

import atexit
import os
import signal
import sys
from collections.abc import Sequence
from pathlib import Path

from mocap_app.cli.parser import build
from mocap_app.errors import MocapError
from mocap_app.system.libraries import check_window
from mocap_app.system.signals import Interruption
from mocap_app.system.terminal import say


def command() -> int:
    """`main`, for a process that does nothing else and so can be set up and ended for speed."""
    word = next(iter(sys.argv[1:]), "")
    if word not in ("train", "evaluate", "ablate"):
        # Three libraries each bring an OpenBLAS, whose threads would spin on the cores that the networks need.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    statuses: list[int] = []
    if word == "run":
        atexit.register(_leave, statuses)  # First in, so that it runs after the libraries' own handlers.
    statuses.append(main())
    return statuses[0]


def _leave(statuses: list[int]) -> None:
    """Taking the modules apart would add a quarter of a second. After a bug there is no status, and Python goes on."""
    for status in statuses:
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(status)


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    parser, commands = build()
    try:
        if not words or (len(words) == 1 and words[0] not in commands and not words[0].startswith("-")):
            return _open_window(Path(words[0]) if words else None)
        arguments = parser.parse_args(words)
        with Interruption():
            return arguments.run(arguments) or 0
    except MocapError as error:
        say(str(error))
        return 1
    except KeyboardInterrupt:
        say("stopped")
        return 128 + signal.SIGINT


def _open_window(path: Path | None) -> int:
    if path and not os.path.lexists(path):
        raise MocapError(f"{path}: no such file or command; see `mocap --help`")
    check_window()
    from mocap_app.gui import app

    return app.main(path)
