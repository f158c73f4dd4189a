"""The status bar: messages, the progress of long jobs, the open clip, and the device that the networks run on."""

from collections.abc import Callable

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QProgressBar, QStatusBar, QWidget

from mocap_app.gui.state.document import Document
from mocap_app.gui.widgets.controls import format_time, label, tool_button
from mocap_app.gui.widgets.layouts import hbox
from mocap_app.gui.workers.worker import Worker
from mocap_app.runtime import device_name

MESSAGE_MILLISECONDS = 6000


class StatusBar(QStatusBar):
    def __init__(self, document: Document, queue_summary: QWidget) -> None:
        super().__init__(sizeGripEnabled=False)
        self._document = document
        self._worker = Worker(self)
        self._asked_for = ""
        self.clip, self.device = label(role="muted"), label(role="muted")
        self.device.setToolTip("Where the networks run. Change it under Run on, in Settings.")
        for widget in (queue_summary, self.clip, self.device):
            self.addPermanentWidget(widget)
        queue_summary.hide()
        document.clip_changed.connect(self._show_clip)

    def notify(self, text: str) -> None:
        self.showMessage(text, MESSAGE_MILLISECONDS)

    def watch(self, worker: Worker, stop: Callable[[], None] | None = None) -> "JobProgressBar":
        self.insertPermanentWidget(0, status := JobProgressBar(worker, stop))
        status.hide()
        return status

    def follow_device(self) -> None:
        """Not before the window is up, as looking for a GPU may import torch."""
        self._document.changed.connect(self._name_device)
        self._name_device()

    def _name_device(self) -> None:
        if (wanted := self._document.version.settings.device) != self._asked_for:
            self._asked_for = wanted
            self._worker.submit(
                "Finding the device",
                lambda _: device_name(wanted),
                lambda name: self.device.setText(f"Device: {name}"),
                lambda error: self.device.setText(str(error)),
            )

    def _show_clip(self) -> None:
        clip = self._document.clip
        self.clip.setText(f"{clip.width} × {clip.height}, {clip.fps:.4g} fps" if clip else "")  # noqa: RUF001


class JobProgressBar(QWidget):
    """Shows a worker's job while it runs. It polls a few times a second, so that a job may report as often as it
    likes, and a quick one never flashes up."""

    def __init__(self, worker: Worker, stop: Callable[[], None] | None = None) -> None:
        super().__init__()
        self._worker = worker
        self.text = label()
        self._bar = QProgressBar(textVisible=False)
        self._bar.setFixedWidth(160)
        self.stop = tool_button("Stop", "Stop this job", stop)
        self.setLayout(hbox(None, self.text, self._bar, self.stop, margins=(8, 0, 4, 0)))
        self.stop.setVisible(stop is not None)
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
            stage = job.status
            left = "" if stage.seconds_left is None else f", {format_time(stage.seconds_left + 0.5, 0)} left"
            share = f" {stage.done / stage.total:.0%}" if stage.total else "…"
            self.text.setText(f"{stage.name[:1].upper()}{stage.name[1:]}{share}{left}")
            self._bar.setRange(0, 1000 if stage.total else 0)
            self._bar.setValue(1000 * stage.done // max(stage.total, 1))
            self.show()
