"""Sets the project up from a bare Python, then starts it. Whatever is already set up is left alone.

python3 packaging/start.py              the window, on the bundled clip
python3 packaging/start.py test [...]   the tests; further words go to pytest
python3 packaging/start.py bundle       builds dist/mocap, which runs without Python
python3 packaging/start.py ...          any other words go to `mocap`
"""

import hashlib
import os
import platform
import shutil
import signal
import subprocess
import sys
import sysconfig
from pathlib import Path

OLDEST_PYTHON, NEWEST_PYTHON = (3, 11), (3, 14)
MACHINES = {("linux", "x86_64"), ("linux", "aarch64"), ("darwin", "arm64"), ("win32", "AMD64")}
"""Those for which torch, OpenVINO and Qt are all built."""


def refuse_unsupported() -> None:
    """pip would fail on these too, but after minutes and with no plain word. An older Python must be able to run it."""
    if not OLDEST_PYTHON <= sys.version_info[:2] <= NEWEST_PYTHON:
        versions = (*OLDEST_PYTHON, *NEWEST_PYTHON, *sys.version_info[:2])
        sys.exit("Python {}.{} to {}.{} is needed, and this is {}.{}. Start it with one of those.".format(*versions))
    if sysconfig.get_config_var("Py_GIL_DISABLED"):
        sys.exit("This is a free-threaded Python, for which Qt is not built. Start it with an ordinary one.")
    if (sys.platform, platform.machine()) == ("darwin", "x86_64"):
        sys.exit("torch is no longer built for Intel Macs. On a Mac with Apple silicon, use an arm64 Python.")
    if (sys.platform, platform.machine()) not in MACHINES or sys.maxsize < 2**32 or platform.libc_ver()[0] == "musl":
        sys.exit(
            f"This Python ({sysconfig.get_platform()}) is not supported. The app needs a 64-bit one on Linux with "
            "glibc (x86-64 or Arm), on Windows (x86-64), or on a Mac with Apple silicon."
        )


refuse_unsupported()
ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT))
from mocap_app.system import libraries  # noqa: E402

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
    return subprocess.run([PROGRAMS / "mocap", *(words or [ROOT / "resources/sample.mp4"])]).returncode


def lacking_packages(task: str) -> dict[str, str]:
    """What is missing, and the Debian package of each."""
    if task == "run" or sys.platform != "linux":
        return {}
    lacking = libraries.missing(libraries.QT | libraries.X11)
    tools = {"test": TEST_TOOLS, "bundle": BUNDLE_TOOLS}.get(task, {})
    lacking |= {program: package for program, package in tools.items() if not shutil.which(program)}
    if task == "bundle":
        lacking |= libraries.missing({f"lib{PYTHON}.so.1.0": f"lib{PYTHON}"})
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
