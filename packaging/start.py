"""Sets the project up from a bare Python, then starts it. Whatever is already set up is left alone.

python3 packaging/start.py              the window, on the bundled clip
python3 packaging/start.py test [...]   the tests; further words go to pytest
python3 packaging/start.py bundle       builds dist/mocap, which runs without Python
python3 packaging/start.py ...          any other words go to `mocap`
"""

import hashlib
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

if sys.version_info < (3, 11):  # noqa: UP036 (this script is what an older Python meets first)
    sys.exit(f"Python 3.11 or later is needed; this is {sys.version.split()[0]}.")

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT))
from mocap_app import system_libraries  # noqa: E402

VENV = ROOT / ".venv"
PROGRAMS = VENV / ("Scripts" if os.name == "nt" else "bin")
TORCH = "2.13.0"
# The programs that the tests run, and their packages on Debian and Ubuntu.
TEST_TOOLS = {
    "blender": "blender",
    "ffmpeg": "ffmpeg",
    "npm": "npm",
    "update-mime-database": "shared-mime-info",
    "strace": "strace",
    "xdotool": "xdotool",
    "Xvfb": "xvfb",
}
# FFmpeg brings the notices for the codecs in PyAV's wheel.
BUNDLE_TOOLS = {"ffmpeg": "ffmpeg", "objdump": "binutils"}
PYTHON = f"python3.{sys.version_info.minor}"
EXTRAS = {"test": "[dev,train]", "bundle": "[bundle]"} | dict.fromkeys(("train", "evaluate", "ablate"), "[train]")
BLENDER_NEEDS = "python3-numpy"
"""Debian's Blender imports glTF with the system's numpy, but does not depend on it."""


def main(words: list[str]) -> int:
    task = words[0] if words else ""
    install_system_packages(lacking_packages(task))
    on_cluster = any(word.startswith("--scheduler") for word in words)
    install_python_packages("[cluster]" if on_cluster else EXTRAS.get(task, ""))
    # Ctrl-C reaches the child too, which answers it.
    signal.signal(signal.SIGINT, lambda *_: None)
    if task == "test":
        return subprocess.run([PROGRAMS / "python", "-m", "pytest", *words[1:]], cwd=ROOT).returncode
    if task == "bundle":
        recipe = ["--noconfirm", "--log-level=WARN", "packaging/bundle/mocap.spec"]
        return subprocess.run([PROGRAMS / "pyinstaller", *recipe], cwd=ROOT).returncode
    return subprocess.run([PROGRAMS / "mocap", *(words or [ROOT / "mocap_app/resources/sample.mp4"])]).returncode


def lacking_packages(task: str) -> dict[str, str]:
    """What is missing, and the Debian package of each."""
    if task == "run" or sys.platform != "linux":
        return {}
    lacking = system_libraries.missing(system_libraries.QT | system_libraries.X11)
    tools = {"test": TEST_TOOLS, "bundle": BUNDLE_TOOLS}.get(task, {})
    lacking |= {program: package for program, package in tools.items() if not shutil.which(program)}
    if task == "bundle":
        lacking |= system_libraries.missing({f"lib{PYTHON}.so.1.0": f"lib{PYTHON}"})
    asked = ["dpkg", "-s", BLENDER_NEEDS]
    if task == "test" and shutil.which("dpkg") and subprocess.run(asked, capture_output=True).returncode:
        lacking["numpy for Blender"] = BLENDER_NEEDS
    return lacking


def install_system_packages(lacking: dict[str, str]) -> None:
    """What cannot be installed is named, and the start goes on."""
    if not lacking:
        return
    install = ["apt-get", "install", "-y", "--no-install-recommends", *lacking.values()]
    sudo = ["sudo"] if os.geteuid() else []
    if all(map(shutil.which, [*sudo, "apt-get"])):
        print(f"Installing {', '.join(lacking.values())}", flush=True)
        subprocess.run([*sudo, "apt-get", "update", "-qq"])
        if not subprocess.run([*sudo, "env", "DEBIAN_FRONTEND=noninteractive", *install, "-qq"]).returncode:
            return
    print(f"Missing: {', '.join(lacking)}.\nOn Debian or Ubuntu: sudo {' '.join(install)}", file=sys.stderr)


def install_python_packages(extras: str) -> None:
    torch = torch_requirement()
    wanted = f"{ROOT} {torch} {extras}".encode(errors="replace") + (ROOT / "pyproject.toml").read_bytes()
    stamp = VENV / f"installed-{hashlib.sha256(wanted).hexdigest()[:16]}"
    if stamp.exists():
        return
    if not shutil.which("pip", path=PROGRAMS):
        run([sys.executable, "-m", "venv", VENV], "The environment could not be made; Debian needs python3-venv.")
    print(f"Installing the Python packages into {VENV}", file=sys.stderr)
    run([PROGRAMS / "python", "-m", "pip", "install", torch, "--editable", f".{extras}"], "pip failed; see above.")
    stamp.touch()


def torch_requirement() -> str:
    """`==` prefers the small `+cpu` build wherever pip is offered one. `===` rules it out, for the CUDA build."""
    has_nvidia = shutil.which("nvidia-smi") and not subprocess.run(["nvidia-smi", "-L"], capture_output=True).returncode
    return f"torch==={TORCH}" if has_nvidia and sys.platform == "linux" else f"torch=={TORCH}"


def run(command: list, failure: str) -> None:
    """Its output goes to stderr, since `mocap run` lists its files on stdout."""
    if subprocess.run(command, cwd=ROOT, stdout=sys.stderr).returncode:
        sys.exit(failure)


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit("Stopped. Run the command again to finish the set-up.")
