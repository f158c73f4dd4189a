"""How the timeline is drawn: the ruler, and a lane for each person."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QPointF, QRect, QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QPainter

from mocap_app.gui import theme
from mocap_app.gui.state.frames import consecutive_runs, doubtful
from mocap_app.gui.widgets.controls import tick_label
from mocap_app.gui.widgets.icons import icon
from mocap_app.skeleton import CONTACTS, JOINT
from mocap_app.take import Person

HEADER, RULER, LANE = 150, 22, 42
"""The width of the names, and the heights of the ruler and of a lane."""
EYE = 30
BAR = (6, 16)
FEET = {"left": (24, 7), "right": (32, 7)}
"""The top and height of each strip within a lane."""

_LIMBS = [JOINT[f"{side}_{part}"] for side in FEET for part in ("elbow", "wrist", "knee", "ankle")]
_TICK_SECONDS = (0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1800, 3600)


@dataclass(frozen=True)
class Axis:
    """Which frames the timeline shows. A frame is a cell: frame 3 reaches from 3.0 to 4.0."""

    first: float
    frames: float
    width: int

    def x(self, frame: float) -> float:
        return HEADER + (frame - self.first) / self.frames * self.width

    def frame(self, x: float) -> float:
        return self.first + (x - HEADER) / self.width * self.frames

    def spans(self, frames: np.ndarray) -> list[tuple[float, float]]:
        """The left edge and width of each run in view, never more of them than there are pixels."""
        frames = frames[(frames >= self.first - 1) & (frames <= self.first + self.frames)]
        per_cell = max(self.frames / self.width, 1)
        edges = consecutive_runs((frames / per_cell).astype(int)) * per_cell
        return [(self.x(start), self.x(stop) - self.x(start)) for start, stop in edges]


def partly_unseen(person: Person) -> np.ndarray:
    """(F,) True where a limb is inferred, not seen."""
    return (person.confidence[:, _LIMBS] == 0).any(axis=1)


def planted(person: Person, side: str) -> np.ndarray:
    """The frames in which that foot's heel or toe is planted."""
    return person.frames[person.contacts[:, [name.startswith(side) for name in CONTACTS]].any(axis=1)]


def brushes(chosen: bool) -> dict[str, QBrush]:
    """The brush for each kind of frame. They differ in more than hue."""
    colour = theme.current().accent if chosen else theme.current().muted
    return {
        "Seen": QBrush(theme.faded(colour, 1 if chosen else 0.7)),
        "Partly unseen": QBrush(theme.faded(colour, 0.45 if chosen else 0.3)),
        "Filled": QBrush(QColor(theme.current().text), Qt.BrushStyle.BDiagPattern),
        "Doubtful": QBrush(QColor(theme.DOUBT)),
        **{f"{side.capitalize()} foot": QBrush(QColor(colour)) for side, colour in theme.SIDES.items()},
    }


def paint_lane(painter: QPainter, axis: Axis, top: int, person: Person, chosen: bool) -> None:
    unseen = partly_unseen(person)
    strips = (
        (person.frames[~person.filled & ~unseen], BAR),
        (person.frames[~person.filled & unseen], BAR),
        (person.frames[person.filled], BAR),
        (doubtful(person), (2, 8)),
        *((planted(person, side), (y + 1, height - 2)) for side, (y, height) in FEET.items()),
    )
    painter.setOpacity(0.3 if person.hidden else 1)
    for (frames, (y, height)), brush in zip(strips, brushes(chosen).values(), strict=True):
        for x, width in axis.spans(frames):
            painter.fillRect(QRectF(x, top + y, max(width, 2), height), brush)
    painter.setOpacity(1)
    colours = theme.current()
    painter.fillRect(0, top, HEADER, LANE, QColor(colours.raised if chosen else colours.window))
    painter.fillRect(0, top + LANE - 1, HEADER + axis.width, 1, QColor(colours.line))
    if chosen:
        painter.fillRect(0, top, 3, LANE - 1, QColor(colours.accent))
    icon("hidden" if person.hidden else "shown").paint(painter, QRect(9, top + LANE // 2 - 9, 17, 17))
    room = QRect(EYE + 4, top, HEADER - EYE - 10, LANE)
    painter.setPen(QColor(colours.muted if person.hidden else colours.text))
    name = painter.fontMetrics().elidedText(person.name, Qt.TextElideMode.ElideRight, room.width())
    painter.drawText(room, Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextSingleLine, name)


def tick_spacing(seconds: float, width: float) -> float:
    """The seconds between the ticks of a ruler that shows so many in that width."""
    return next((step for step in _TICK_SECONDS if step * width >= 70 * seconds), _TICK_SECONDS[-1])


def paint_ruler(painter: QPainter, axis: Axis, times: np.ndarray) -> None:
    colours = theme.current()
    painter.fillRect(0, 0, HEADER + axis.width, RULER, QColor(colours.window))
    painter.fillRect(0, RULER - 1, HEADER + axis.width, 1, QColor(colours.line))
    painter.setPen(QColor(colours.muted))
    numbers = np.arange(len(times))
    start, stop = np.interp([axis.first, axis.first + axis.frames], numbers, times)
    step = tick_spacing(stop - start, axis.width)
    for seconds in np.arange(np.ceil(start / step), stop // step + 1) * step:
        x = round(axis.x(float(np.interp(seconds, times, numbers))))
        painter.drawLine(x, RULER - 8, x, RULER - 1)
        painter.drawText(QPointF(x + 4, RULER - 7), tick_label(seconds, step))
