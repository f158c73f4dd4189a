"""MediaPipe Pose, in an environment of its own, and where the benchmarks find their footage."""

import subprocess
import sys
import venv
from pathlib import Path

from mocap_app.system.cache import cache_dir

SHARED = Path(__file__).resolve().parents[2] / "shared"
MOCAP = [str(Path(sys.executable).with_name("mocap"))]


def clip_path(name: str) -> Path:
    """Of one of `benchmarks.clips`."""
    return cache_dir() / "benchmarks" / f"{name}.mp4"


def mediapipe() -> list[str]:
    """The baseline's command, which takes a folder and then clips."""
    home = cache_dir() / "mediapipe"
    python = str(home / "bin" / "python")
    if not (home / "ready").exists():
        venv.create(home, with_pip=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", "mediapipe==0.10.21"], check=True)
        (home / "ready").touch()
    return [python, str(SHARED / "tools" / "mediapipe_baseline.py")]
