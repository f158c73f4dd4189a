"""Joint angles, positions and speeds of the chosen person over time."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QSignalBlocker, Qt
from PySide6.QtWidgets import QGraphicsItem, QWidget

from mocap_app.gui import theme
from mocap_app.gui.panes.timeline.lanes import HEADER, tick_spacing
from mocap_app.gui.state.document import Document
from mocap_app.gui.state.playhead import Playhead
from mocap_app.gui.widgets.combo_boxes import ComboBox
from mocap_app.gui.widgets.controls import THEME_CHANGED, label, tick_label, toolbar
from mocap_app.gui.widgets.layouts import NO_MARGINS, hbox
from mocap_app.gui.workers.series import UNITS, Series, series
from mocap_app.gui.workers.worker import Worker

_AXIS = 40
"""The width of the values' axis."""


class _TimeAxis(pg.AxisItem):
    def tickSpacing(self, minVal: float, maxVal: float, size: float) -> list[tuple[float, float]]:
        return [(tick_spacing(maxVal - minVal, size), 0)]

    def tickStrings(self, values: list[float], scale: float, spacing: float) -> list[str]:
        return [tick_label(seconds, spacing) for seconds in values]


class PlotPane(QWidget):
    def __init__(self, document: Document, playhead: Playhead) -> None:
        super().__init__()
        self._document, self._playhead = document, playhead
        self._worker = Worker(self, document.failed.emit)
        self._series: Series = {}
        self._unit = ""
        self._values: dict[str, np.ndarray] = {}
        self._times = np.full(1, np.nan)
        self.quantity = ComboBox("What to plot", letters=14)
        self.quantity.addItems(list(UNITS))
        self.part = ComboBox("Which joint", letters=22)
        self.readout = label()
        self.readout.setTextFormat(Qt.TextFormat.RichText)
        self.readout.setIndent(10)
        # As wide as the timeline's names, so that both show a moment at the same place.
        self.readout.setFixedSize(HEADER - _AXIS, 4 * self.fontMetrics().lineSpacing())
        self.controls = toolbar(self.quantity, self.part)

        self._plot = pg.PlotWidget(enableMenu=False, axisItems={"bottom": _TimeAxis("bottom")})
        self._plot.setMinimumHeight(70)
        self._plot.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setStatusTip("Click to go there. The plot zooms with the timeline, or by itself with the wheel.")
        self._plot.setMouseEnabled(x=True, y=False)
        self._plot.showGrid(y=True, alpha=0.6)
        self._plot.getAxis("left").setWidth(_AXIS)
        self._plot.getAxis("left").setStyle(maxTickLevel=0)
        self.curves = {
            side: self._plot.plot(connect="finite", antialias=True, autoDownsampleFactor=2)
            for side in ("", *theme.SIDES)
        }
        self._plot.setDownsampling(auto=True, mode="peak")
        self._plot.setClipToView(True)
        self.cursor_line = pg.InfiniteLine(movable=True)
        self._plot.addItem(self.cursor_line, ignoreBounds=True)
        self._plot.hideButtons()
        self.setLayout(hbox(self.readout, self._plot, spacing=0, margins=NO_MARGINS))
        for curve in self.curves.values():
            curve.curve.setSegmentedLineMode("on")  # A long, thick path is slow to draw in one piece.
            curve.curve.setCacheMode(QGraphicsItem.CacheMode.DeviceCoordinateCache)  # Only the cursor moves.
        self._apply_theme()

        view = self._plot.getViewBox()
        self.cursor_line.sigDragged.connect(lambda line: self._seek(line.value()))
        self._plot.scene().sigMouseClicked.connect(lambda click: self._seek(view.mapSceneToView(click.scenePos()).x()))
        self.quantity.currentIndexChanged.connect(self._measure)
        self.part.currentIndexChanged.connect(self._draw)
        document.take_changed.connect(self._measure)
        playhead.moved.connect(self._follow)
        self._measure()

    def show_frames(self, frames: range) -> None:
        if frames[1:] and frames.stop <= len(self._times):
            self._plot.setXRange(self._times[frames[0]], self._times[frames[-1]], padding=0)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == THEME_CHANGED and self.layout():
            self._apply_theme()

    def _apply_theme(self) -> None:
        colours = theme.current()
        self._plot.setBackground(colours.window)
        self._plot.getViewBox().setBackgroundColor(colours.base)
        self.cursor_line.setPen(colours.text, width=self.devicePixelRatio())
        for side, curve in self.curves.items():
            curve.setPen(theme.side_colour(side, colours.accent), width=1.5 * self.devicePixelRatio())
        for edge in ("left", "bottom"):
            self._plot.getAxis(edge).setPen(colours.line)
            self._plot.getAxis(edge).setTextPen(colours.muted)

    def _measure(self) -> None:
        take, person, quantity = self._document.take, self._document.person, self.quantity.currentText()
        self._worker.cancel()
        if take and person:
            self._worker.submit("Plotting", lambda _: series(person, take.times, quantity), self._set_series)
        else:
            self._set_series({})

    def _set_series(self, measured: Series) -> None:
        self._series, self._unit = measured, UNITS[self.quantity.currentText()]
        parts, before = list(measured), self.part.currentText()
        joint = before.partition(" ")[0] or "Knee"
        with QSignalBlocker(self.part):
            self.part.fill({part: part for part in parts})
            self.part.select(before if before in parts else next((p for p in parts if p.startswith(joint)), None))
        self._draw()

    def _draw(self) -> None:
        take = self._document.take
        self._values = self._series[self.part.currentText()] if self._series and take else {}
        times = take.times if take else self._playhead.times
        for side, curve in self.curves.items():
            curve.setData(*((times, self._values[side]) if side in self._values else ([], [])))
        if times[-1] != self._times[-1]:
            self._plot.setLimits(xMin=0, xMax=times[-1] or 1)
            self._plot.setXRange(0, times[-1] or 1, padding=0)
        self._times = times
        self._plot.getAxis("left").setStyle(showValues=bool(self._values))
        self._follow()

    def _follow(self) -> None:
        frame = min(self._playhead.frame, len(self._times) - 1)
        now = self._times[frame]
        self.cursor_line.setValue(now)
        start, stop = self._plot.viewRange()[0]
        if not start <= now <= stop:
            self._plot.setXRange(now, now + stop - start, padding=0)
        lines = (
            f'<span style="color: {theme.side_colour(side, theme.current().accent)}">●</span> '
            f"{side.capitalize()} <b>{values[frame]:.{0 if self._unit == '°' else 2}f}{self._unit}</b>"
            for side, values in self._values.items()
            if np.isfinite(values[frame])
        )
        self.readout.setText("<br>".join(lines))

    def _seek(self, seconds: float) -> None:
        self._playhead.seek(int(np.abs(self._times - seconds).argmin()))
