"""What the inspector draws in the other panes: highlighted joints on the video, and a lane on the timeline."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from mocap_app.gui import theme
from mocap_app.gui.panes.timeline.lanes import EYE, HEADER, LANE, Axis
from mocap_app.gui.panes.video import overlay
from mocap_app.gui.panes.video.overlay import Pose2D
from mocap_app.inspection.values import Comparison
from mocap_app.keypoints import KEYPOINTS, TO_JOINTS
from mocap_app.skeleton import JOINT

_RING = 10
# The skeleton's joint for each keypoint that is not one itself.
_NEAREST = {"nose": "head", "eye": "head", "ear": "head", "heel": "ankle", "big_toe": "toe"}
_NEAREST |= {"index": "wrist", "pinky": "wrist"}


def joint_for(name: str) -> int:
    """The joint that stands for a joint or keypoint in the 3D view."""
    side, _, part = name.partition("_")
    nearest = _NEAREST.get(part or name)
    return JOINT[name if not nearest else nearest if nearest in JOINT else f"{side}_{nearest}"]


def locate(pose: Pose2D, name: str) -> np.ndarray:
    """Where a joint or keypoint is, in the clip's pixels."""
    points = pose.points[[pose.names.index(keypoint) for keypoint in KEYPOINTS]]  # A mirrored clip's are exchanged.
    return points[KEYPOINTS.index(name)] if name in KEYPOINTS else TO_JOINTS[JOINT[name]] @ points


def draw_highlights(painter: QPainter, names: tuple[str, ...], points_2d: np.ndarray) -> None:
    """Rings at `points_2d` (2, 2) on screen, joined."""
    points = [QPointF(x, y) for x, y in points_2d]
    painter.setPen(QPen(QColor("white"), 1.5, Qt.PenStyle.DashLine))
    painter.drawLine(points[0], points[1])
    upper = int(points_2d[:, 1].argmin())
    for index, name in enumerate(dict.fromkeys(names)):
        painter.setBrush(theme.faded(theme.HIGHLIGHTS[index], 0.3))
        painter.setPen(QPen(QColor(theme.HIGHLIGHTS[index]), 2.5))
        painter.drawEllipse(points[index], _RING, _RING)
        rise = -_RING - 4 if index == upper else _RING + 8 + painter.fontMetrics().height()
        overlay.tag(painter, name.replace("_", " "), points[index] + QPointF(0, rise))


def paint_distance(comparison: Comparison, painter: QPainter, axis: Axis, top: int) -> None:
    """A lane of the joints' mean distance. A pixel that covers several frames shows the greatest."""
    colours, frames, means = theme.current(), comparison.alone.frames, comparison.mean
    highest = max(float(np.ceil(means.max())), 1)
    in_view = (frames >= axis.first) & (frames < axis.first + axis.frames)
    per_bar = max(axis.frames / axis.width, 1)
    bars, first = np.unique((frames[in_view] / per_bar).astype(int), return_index=True)
    heights = np.maximum.reduceat(means[in_view], first) / highest * (LANE - 6)
    for bar, height in zip(bars, heights, strict=True):
        left, right = round(axis.x(bar * per_bar)), round(axis.x((bar + 1) * per_bar))
        painter.fillRect(QRectF(left, top + LANE - 2 - height, right - left, height), QColor(theme.GHOST))
    painter.fillRect(0, top, HEADER, LANE, QColor(colours.window))
    painter.fillRect(0, top + LANE - 1, HEADER + axis.width, 1, QColor(colours.line))
    lines = (f"APP vs {comparison.host}", colours.text), (f"0 to {highest:.0f} mm", colours.muted)
    for index, (text, colour) in enumerate(lines):
        painter.setPen(QColor(colour))
        box = QRectF(EYE + 4, top + 3 + index * 17, HEADER - EYE - 4, 18)
        painter.drawText(box, Qt.AlignmentFlag.AlignVCenter, text)
