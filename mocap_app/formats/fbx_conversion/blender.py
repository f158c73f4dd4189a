"""Runs a script in the user's installed Blender."""

import os
import re
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

from mocap_app.errors import MocapError
from mocap_app.progress import Progress, silent

USUAL_PATHS = (
    (Path("/Applications"), "Blender*.app/Contents/MacOS/Blender"),
    (Path(os.environ.get("PROGRAMFILES", "C:/Program Files")), "Blender Foundation/*/blender.exe"),
)


def find() -> str:
    if chosen := os.environ.get("MOCAP_BLENDER"):
        if found := shutil.which(chosen):
            return found
        raise MocapError(f"{chosen}: MOCAP_BLENDER names this, but it is not a program")
    installed = sorted(str(path) for folder, pattern in USUAL_PATHS for path in folder.glob(pattern))
    if found := shutil.which("blender") or max(installed, default=None):
        return found
    raise MocapError("FBX is written by Blender, which was not found; install it, or set MOCAP_BLENDER to its path")


def run(script: str, argument: str, progress: Progress = silent) -> None:
    """Run without a window, add-ons or preferences. The script finds `argument` in `sys.argv[-1]`."""
    program = Path(find()).absolute()
    command = [str(program), "--background", "--factory-startup", "--python-exit-code", "1", "--python-expr", script]
    # A distribution's Blender takes the first Python on the path for its own, and that may be the app's.
    environment = os.environ | {"PATH": os.pathsep.join([str(program.parent), *os.get_exec_path()])}
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        process = subprocess.Popen(
            [*command, "--", argument], stdin=subprocess.DEVNULL, stdout=log, stderr=log, env=environment
        )
        try:
            while process.poll() is None:
                progress("Running Blender", 0, 1)
                time.sleep(0.05)
        finally:
            process.kill()
            process.wait()
        if process.returncode:
            log.seek(0)
            causes = re.findall(r"^\w+Error: .*", log.read(), re.MULTILINE) or [f"exit status {process.returncode}"]
            raise MocapError(f"{program} failed: {causes[0]}")
