"""Starts the window."""

import logging
import platform
import signal
import sys
from importlib.metadata import version
from logging.handlers import RotatingFileHandler
from pathlib import Path
from types import TracebackType

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication

from mocap_app.gui import home
from mocap_app.gui.window import Window

log = logging.getLogger(__name__)


def application() -> QApplication:
    # With a shared context, the 3D view keeps its buffers when its dock floats.
    QApplication.setAttribute(Qt.ApplicationAttribute.AA_ShareOpenGLContexts)
    app = QApplication(["mocap"])
    app.setApplicationName("Mocap")
    app.setStyle("Fusion")
    # Every OpenGL call gives up the interpreter lock, and would wait this long to get it back from a busy job.
    sys.setswitchinterval(0.0005)
    return app


def main(path: Path | None) -> int:
    handler = RotatingFileHandler(home.log_file(), maxBytes=1_000_000, backupCount=1, errors="backslashreplace")
    logging.basicConfig(
        handlers=[handler], level=logging.INFO, format="%(asctime)s %(levelname)s %(name)s: %(message)s"
    )
    log.info("Mocap %s, Python %s, %s", version("mocap-app"), platform.python_version(), platform.platform())
    app = application()
    window = Window()

    def report(kind: type[BaseException], error: BaseException, traceback: TracebackType | None) -> None:
        log.error("Unexpected error", exc_info=error)
        window.report(error)

    sys.excepthook = report
    # Python sees no Ctrl-C while Qt waits. Dying at once is safe: unsaved work is offered back.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    window.start()
    if path:
        window.filing.open(path)
    return app.exec()
