"""A panel's figure as a picture, without a window."""

import sys
from typing import Any

from PySide6.QtWidgets import QApplication

from mocap_app.gui.panes.inspector.attention import AttentionFigure
from mocap_app.gui.panes.inspector.compare import CompareFigure
from mocap_app.gui.panes.inspector.figure import picture
from mocap_app.gui.panes.inspector.sampling import SamplingFigure
from mocap_app.inspection.options import FigureOptions


def draw(panel: str, values: Any, frame: int, choice: FigureOptions, suffix: str) -> bytes:
    if not QApplication.instance():
        # Only on Linux does Qt need a display, and only there does it find fonts without one.
        QApplication(["mocap", *(["-platform", "offscreen"] if sys.platform == "linux" else [])])
    kind = {"sampling": SamplingFigure, "attention": AttentionFigure, "compare": CompareFigure}[panel]
    return picture(kind, values, frame, choice, suffix)
