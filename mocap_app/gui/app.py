"""Starts the window."""

import logging
import signal
import sys
from pathlib import Path
from types import TracebackType

from PySide6.QtWidgets import QApplication

from mocap_app.gui import log
from mocap_app.gui.main_window import MainWindow
from mocap_app.gui.widgets.icons import logo


def application() -> QApplication:
    app = QApplication(["mocap"])
    app.setApplicationName("Mocap")
    app.setDesktopFileName("mocap-app")
    app.setWindowIcon(logo())
    app.setStyle("Fusion")
    # Drawing gives up the interpreter lock many times, and would wait this long each time to get it from a busy job.
    sys.setswitchinterval(0.0005)
    return app


def main(path: Path | None) -> int:
    log.start()
    app = application()
    log.capture_qt_messages()
    window = MainWindow()

    def report(kind: type[BaseException], error: BaseException, traceback: TracebackType | None) -> None:
        logging.getLogger(__name__).error("Unexpected error", exc_info=error)
        window.banners.report(error)

    sys.excepthook = report
    # Python sees no Ctrl-C while Qt waits. Exiting at once is safe, as unsaved work can be recovered.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    window.start()
    if path:
        window.open_paths([path])
    return app.exec()
