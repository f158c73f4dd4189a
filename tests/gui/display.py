"""An X server of the tests' own, so that they need no screen and never touch the user's."""

import os
import shutil
import subprocess
from contextlib import contextmanager

import pytest


def environment(display, home):
    """For a window on that display, which keeps its files under `home`."""
    return {
        "DISPLAY": display,
        "QT_QPA_PLATFORM": "xcb",
        "QT_QPA_PLATFORMTHEME": "generic",  # Qt's own file dialogs, which a test can fill in.
        "XDG_STATE_HOME": str(home / "state"),
        "XDG_CONFIG_HOME": str(home / "config"),
    }


@contextmanager
def xvfb(size="1366x768"):
    if not shutil.which("Xvfb"):
        pytest.skip("the window's tests need Xvfb")
    read, write = os.pipe()
    command = ["Xvfb", "-displayfd", str(write), "-screen", "0", f"{size}x24", "-nolisten", "tcp", "-noreset"]
    with subprocess.Popen(command, pass_fds=[write], stderr=subprocess.DEVNULL) as server:
        os.close(write)
        try:
            with os.fdopen(read) as answer:
                yield f":{int(answer.readline())}"
        finally:
            server.terminate()
