"""The log that goes with a bug report: what the app runs on, and every error, warning and crash."""

import faulthandler
import logging
import platform
from importlib.metadata import version
from logging.handlers import RotatingFileHandler

from PySide6.QtCore import qInstallMessageHandler
from PySide6.QtGui import QGuiApplication

from mocap_app.gui.state import preferences

_PACKAGES = ("mocap-app", "PySide6-Essentials", "vispy", "numpy", "av", "openvino", "torch")

log = logging.getLogger(__name__)


def start() -> None:
    handler = RotatingFileHandler(preferences.log_file(), maxBytes=1_000_000, backupCount=1, errors="backslashreplace")
    logging.basicConfig(
        handlers=[handler], level=logging.INFO, format="%(asctime)s %(levelname)s %(name)s: %(message)s"
    )
    logging.captureWarnings(True)
    # faulthandler needs a file that stays open, and the handler closes its own when it rotates.
    faulthandler.enable(preferences.log_file().open("a", encoding="utf-8"))
    log.info("Python %s on %s", platform.python_version(), platform.platform())
    log.info(", ".join(f"{package} {version(package)}" for package in _PACKAGES))


def capture_qt_messages() -> None:
    """Call it once the application exists, so that Qt's reason for not starting goes to the terminal."""
    qInstallMessageHandler(lambda kind, context, message: logging.getLogger("qt").warning(message))
    screens = (
        f"{s.size().width()}x{s.size().height()} at {s.devicePixelRatio():g}x" for s in QGuiApplication.screens()
    )
    log.info("Screens on %s: %s", QGuiApplication.platformName(), ", ".join(screens))
