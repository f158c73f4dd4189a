"""What the app must do, however it was installed."""

import os
import signal
import subprocess
import time
from pathlib import Path

ROOT = Path(__file__).parents[2]


def check(*command, **keywords):
    result = subprocess.run(command, capture_output=True, text=True, **keywords)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def assert_window_opens(command, title, home, environment):
    """`home` is where the app's log will be."""
    search = ["xdotool", "search", "--onlyvisible", "--name", title]
    on_display = os.environ | {"DISPLAY": environment["DISPLAY"]}
    with subprocess.Popen(command, cwd=home, env=environment, start_new_session=True) as app:
        try:
            deadline = time.monotonic() + 60
            while subprocess.run(search, env=on_display, capture_output=True).returncode:
                assert app.poll() is None
                assert time.monotonic() < deadline
                time.sleep(0.2)
            time.sleep(1)  # The panes draw, or log why they cannot.
            assert app.poll() is None
        finally:
            os.killpg(app.pid, signal.SIGKILL)
    (log,) = home.rglob("window.log")
    assert "Traceback" not in log.read_text()
    assert " ERROR " not in log.read_text()
