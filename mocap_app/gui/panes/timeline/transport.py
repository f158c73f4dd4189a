"""The controls above the timeline, and their keys."""

from PySide6.QtCore import QRect, QSize, Qt
from PySide6.QtGui import QColor, QFontDatabase, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QToolBar, QWidget

from mocap_app.gui import theme
from mocap_app.gui.panes.timeline import lanes
from mocap_app.gui.state.playhead import Playhead
from mocap_app.gui.widgets.controls import action, format_time, label, toggle_action
from mocap_app.gui.widgets.icons import icon


class TransportBar(QToolBar):
    def __init__(self, playhead: Playhead) -> None:
        super().__init__(iconSize=QSize(18, 18))
        self._playhead = playhead
        self._play = action(self, "&Play or Pause", playhead.toggle, "Space", "play")
        first = action(self, "&First Frame", lambda: playhead.step(-playhead.count), "Home", "first")
        last = action(self, "&Last Frame", lambda: playhead.step(playhead.count), "End", "last")
        back = action(self, "P&revious Frame", lambda: playhead.step(-1), "Left", "previous")
        on = action(self, "&Next Frame", lambda: playhead.step(1), "Right", "next")
        tip = "Loop the marked range, or the clip"
        loop = toggle_action(self, "L&oop", playhead.toggle_looping, False, keys="Ctrl+L", icon_name="loop", tip=tip)
        mark_in = action(self, "Mark &In", playhead.mark_in, "I", "in", "Start the marked range here")
        mark_out = action(self, "Mark O&ut", playhead.mark_out, "O", "out", "End the marked range here")
        shuttle = [
            action(self, "Play &Backward, Faster", lambda: playhead.shuttle(-1), "J"),
            action(self, "&Stop", lambda: playhead.play(0), "K"),
            action(self, "Play For&ward, Faster", lambda: playhead.shuttle(1), "L"),
        ]
        seconds = [
            action(self, "A Second Back", lambda: playhead.step_seconds(-1), "Shift+Left"),
            action(self, "A Second On", lambda: playhead.step_seconds(1), "Shift+Right"),
        ]
        clear = action(self, "&Clear Marks", lambda: playhead.mark(None), "X")
        self.groups = [[self._play, *shuttle, loop], [back, on, *seconds, first, last], [mark_in, mark_out, clear]]
        self._position = label()
        self._position.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        self.addActions([first, back, self._play, on, last, loop, mark_in, mark_out])
        self.addWidget(self._position)
        self.addWidget(_Legend())
        playhead.marks_changed.connect(self._fix_label_size)
        playhead.moved.connect(self._show_position)
        playhead.rate_changed.connect(self._show_rate)

    def _fix_label_size(self) -> None:
        """A label of fixed size can change its text without the whole window being laid out again."""
        self._position.setFixedSize(self._position.fontMetrics().size(0, f" {self._text(self._playhead.count - 1)} "))

    def _show_rate(self) -> None:
        self._play.setIcon(icon("pause" if self._playhead.rate else "play"))
        self._show_position()

    def _show_position(self) -> None:
        self._position.setText(self._text(self._playhead.frame))

    def _text(self, frame: int) -> str:
        playhead = self._playhead
        rate = f"{playhead.rate}x" if playhead.rate not in (0, 1) else ""
        return f" {format_time(playhead.times[frame])}  frame {frame:>{len(str(playhead.count - 1))}} {rate:>3}"


class _Legend(QWidget):
    """What the marks in a lane mean, as many as there is room for."""

    def __init__(self) -> None:
        super().__init__()
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        self.setToolTip(
            "Partly unseen: a limb is hidden, and was inferred.\nFilled: nobody was seen, and a short gap is bridged.\n"
            "Doubtful: worth checking; N goes to the next.\nLeft and right foot: planted on the floor."
        )

    def paintEvent(self, event: QPaintEvent) -> None:
        brushes = lanes.brushes(chosen=True)
        widths = [self.fontMetrics().horizontalAdvance(text) + 28 for text in brushes]
        x = max(self.width() - sum(widths), 0)
        with QPainter(self) as painter:
            painter.setPen(QColor(theme.current().muted))
            for (text, brush), width in zip(brushes.items(), widths, strict=True):
                if x + width <= self.width():
                    painter.fillRect(x, self.height() // 2 - 5, 11, 11, brush)
                    painter.drawText(QRect(x + 16, 0, width, self.height()), Qt.AlignmentFlag.AlignVCenter, text)
                x += width
