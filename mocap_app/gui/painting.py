"""From arrays to Qt's images and lines. Safe on any thread."""

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPen


def to_qimage(rgb: np.ndarray) -> QImage:
    height, width, _ = rgb.shape
    # Converting makes a copy that outlives the array, in the format that is quickest to paint.
    view = QImage(rgb.data, width, height, 3 * width, QImage.Format.Format_RGB888)
    return view.convertToFormat(QImage.Format.Format_RGB32)


def draw_lines(painter: QPainter, ends: np.ndarray, colour: QColor | str, width: float = 1) -> None:
    """Between pairs of points (..., 2, 2). A width of 0 is one device pixel, which is by far the quickest."""
    from pyqtgraph import arrayToQPath  # Too slow to import before the window is on screen.

    cap = Qt.PenCapStyle.RoundCap if width >= 2 else Qt.PenCapStyle.SquareCap  # Round caps are slower.
    path = arrayToQPath(*ends.reshape(-1, 2).T, connect="pairs", finiteCheck=False)
    painter.strokePath(path, QPen(QColor(colour), width, c=cap))
