"""The progress of long jobs, in the status bar."""

from collections.abc import Callable

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QHBoxLayout, QProgressBar, QToolButton, QWidget

from mocap_app.gui.widgets import clock, label
from mocap_app.gui.worker import Worker


class JobStatus(QWidget):
    """Shows a worker's job while it runs. It looks a few times a second, so that a job may report as often as it
    likes, and a quick one never flashes up."""

    def __init__(self, worker: Worker, cancel: Callable[[], None] | None = None) -> None:
        super().__init__()
        self._worker = worker
        self.text = label()
        self._bar = QProgressBar(textVisible=False)
        self._bar.setFixedWidth(180)
        self.cancel = QToolButton(self)
        self.cancel.setText("Cancel")
        self.cancel.setVisible(cancel is not None)
        if cancel:
            self.cancel.clicked.connect(lambda: cancel())
        row = QHBoxLayout(self)
        row.setContentsMargins(8, 0, 4, 0)
        row.addStretch()
        for widget in (self.text, self._bar, self.cancel):
            row.addWidget(widget)
        self._timer = QTimer(self, interval=200)
        self._timer.timeout.connect(self._refresh)
        worker.changed.connect(self._watch)
        self.hide()

    def _watch(self) -> None:
        if not self._worker.job:
            self._timer.stop()
            self.hide()
        elif not self._timer.isActive():
            self._timer.start()

    def _refresh(self) -> None:
        if job := self._worker.job:
            stage = job.stage
            left = "" if stage.seconds_left is None else f", {clock(stage.seconds_left + 0.5, 0)} left"
            share = f" {stage.done / stage.total:.0%}" if stage.total else "…"
            self.text.setText(f"{stage.name[:1].upper()}{stage.name[1:]}{share}{left}")
            self._bar.setRange(0, 1000 if stage.total else 0)
            self._bar.setValue(1000 * stage.done // max(stage.total, 1))
            self.show()
