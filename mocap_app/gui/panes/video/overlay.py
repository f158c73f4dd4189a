"""The 2D skeletons on the video."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from mocap_app.gui import theme
from mocap_app.gui.state.frames import row_of
from mocap_app.keypoints import EDGES, KEYPOINTS
from mocap_app.skeleton import other_side
from mocap_app.take import Person

SEEN = 0.3
"""Below this confidence a point is drawn as a guess."""
_SMALL = ("nose", "eye", "ear", "index", "pinky", "heel", "big_toe")
_OUTLINE = QColor(0, 0, 0, 120)


@dataclass(eq=False)
class Pose2D:
    """One person in one frame."""

    person: Person
    names: tuple[str, ...]
    """Of the points, by the person's own left and right."""
    points: np.ndarray
    """(K, 2) pixels of the clip."""
    known: np.ndarray
    """(K,) False for a point that this person's detector never gives."""
    seen: np.ndarray
    pinned: np.ndarray


def pose_at(person: Person, frame: int, known: np.ndarray, mirrored: bool) -> Pose2D | None:
    """A frame that was filled gets points between those on either side, all marked as guesses."""
    track, names = person.track, tuple(map(other_side, KEYPOINTS)) if mirrored else KEYPOINTS
    if (row := row_of(track.frames, frame)) is not None:
        seen = track.confidence[row] >= SEEN
        return Pose2D(person, names, track.keypoints[row].copy(), known, seen, track.pinned[row])
    if row_of(person.frames, frame) is None:
        return None
    between = np.interp(frame, track.frames, np.arange(len(track.frames)))
    before, after = track.keypoints[int(between)], track.keypoints[int(np.ceil(between))]
    nothing = np.zeros(len(KEYPOINTS), bool)
    return Pose2D(person, names, before + (after - before) * (between % 1), known, nothing, nothing)


def draw(painter: QPainter, pose: Pose2D, points_2d: np.ndarray, chosen: bool) -> None:
    """Draw at `points_2d` (K, 2), the points on screen. Guesses are dashed and hollow; pinned points are square."""
    points = [QPointF(x, y) for x, y in points_2d.tolist()]
    known, seen, colours = pose.known.tolist(), pose.seen.tolist(), list(map(theme.side_colour, pose.names))
    size = min(max(float(np.ptp(points_2d[pose.known], axis=0).max()) / 90, 1.8), 3.2)
    limbs: dict[tuple[str, bool], list[QLineF]] = {}
    for a, b in EDGES:
        if known[a] and known[b]:
            style = colours[a] if colours[a] == colours[b] else theme.TRUNK, seen[a] and seen[b]
            limbs.setdefault(style, []).append(QLineF(points[a], points[b]))
    painter.setOpacity(1 if chosen else 0.7)
    for (colour, solid), lines in limbs.items():
        pen = QPen(QColor(colour), size, c=Qt.PenCapStyle.FlatCap)
        if solid:
            painter.setPen(QPen(_OUTLINE, size + 1.2, c=Qt.PenCapStyle.FlatCap))
            painter.drawLines(lines)
        else:
            pen.setDashPattern([1.5, 1.5])
        painter.setPen(pen)
        painter.drawLines(lines)
    for index in np.flatnonzero(pose.known).tolist():
        point, shade = points[index], QColor(colours[index])
        painter.setPen(_OUTLINE if seen[index] else shade)
        painter.setBrush(shade if seen[index] else _OUTLINE)
        if pose.pinned[index]:
            painter.setPen(QPen(QColor("white"), 1.5))
            painter.drawRect(QRectF(point.x() - 4.5, point.y() - 4.5, 9, 9))
        else:
            radius = size * (0.8 if pose.names[index].endswith(_SMALL) else 1.45)
            painter.drawEllipse(point, radius, radius)
    painter.setOpacity(1)


def tag(painter: QPainter, text: str, foot: QPointF, colour: str = "#b0000000") -> None:
    """A label with the middle of its bottom edge at `foot`, moved into view if need be."""
    metrics, room = painter.fontMetrics(), painter.window()
    text = metrics.elidedText(text, Qt.TextElideMode.ElideRight, room.width() - 20)
    box = QRectF(0, 0, metrics.horizontalAdvance(text) + 14, metrics.height() + 4)
    box.moveLeft(min(max(foot.x() - box.width() / 2, 2), room.width() - box.width() - 2))
    box.moveBottom(max(foot.y(), box.height() + 2))
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(colour))
    painter.drawRoundedRect(box, 4, 4)
    painter.setPen(QColor("white"))
    painter.drawText(box, Qt.AlignmentFlag.AlignCenter, text)
