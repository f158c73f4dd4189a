"""The system libraries that the window needs on Linux. The set-up script uses this before anything is installed."""

import ctypes
import os
import sys

from mocap_app.errors import MocapError

# Each library's file, and its package on Debian and Ubuntu. Those that these bring with them are left out.
QT = {
    "libEGL.so.1": "libegl1",
    "libGL.so.1": "libgl1",
    "libdbus-1.so.3": "libdbus-1-3",
    "libfontconfig.so.1": "libfontconfig1",
    "libglib-2.0.so.0": "libglib2.0-0",
    "libxkbcommon.so.0": "libxkbcommon0",
}
X11 = {
    "libX11-xcb.so.1": "libx11-xcb1",
    "libxcb-cursor.so.0": "libxcb-cursor0",
    "libxcb-icccm.so.4": "libxcb-icccm4",
    "libxcb-keysyms.so.1": "libxcb-keysyms1",
    "libxcb-randr.so.0": "libxcb-randr0",
    "libxcb-shape.so.0": "libxcb-shape0",
    "libxcb-sync.so.1": "libxcb-sync1",
    "libxcb-xfixes.so.0": "libxcb-xfixes0",
    "libxkbcommon-x11.so.0": "libxkbcommon-x11-0",
}


def missing(libraries: dict[str, str]) -> dict[str, str]:
    return {file: package for file, package in libraries.items() if sys.platform == "linux" and not loads(file)}


def check_window() -> None:
    """Say what the window lacks. Qt would abort the process with no word of what to do."""
    platform, wayland = os.environ.get("QT_QPA_PLATFORM"), os.environ.get("WAYLAND_DISPLAY")
    if sys.platform == "linux" and not (platform or wayland or os.environ.get("DISPLAY")):
        raise MocapError("there is no display to open the window on; `mocap run` works without one")
    on_x11 = platform == "xcb" or not (platform or wayland)
    require(QT | X11 if on_x11 else QT, "the window")


def require(libraries: dict[str, str], purpose: str) -> None:
    if lacking := missing(libraries):
        command = f"sudo apt install {' '.join(lacking.values())}"
        raise MocapError(f"{purpose} needs {', '.join(lacking)}; on Debian or Ubuntu: {command}")


def loads(file: str) -> bool:
    try:
        ctypes.CDLL(file)
    except OSError:
        return False
    return True
