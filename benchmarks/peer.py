"""MediaPipe Pose, in an environment of its own, and the shared folder that holds its script and the footage."""

import subprocess
import sys
import venv
from pathlib import Path

from mocap_app.files import cache_dir

SHARED = Path(__file__).resolve().parents[2] / "shared"
MOCAP = [sys.executable, "-c", "from mocap_app.cli import main; raise SystemExit(main())"]


def mediapipe() -> list[str]:
    """The baseline's command, which takes a folder and then clips."""
    home = cache_dir() / "mediapipe"
    python = str(home / "bin" / "python")
    if not (home / "ready").exists():
        venv.create(home, with_pip=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", "mediapipe==0.10.21"], check=True)
        (home / "ready").touch()
    return [python, str(SHARED / "tools" / "mediapipe_baseline.py")]
