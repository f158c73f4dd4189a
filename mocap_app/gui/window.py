"""The main window: it owns the parts and connects them."""

from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QByteArray, QSize, QTimer, Signal
from PySide6.QtGui import QCloseEvent
from PySide6.QtWidgets import QMainWindow, QStackedWidget, QWidget

from mocap_app.gui import dialogs, home, tasks, theme
from mocap_app.gui.banners import Banners
from mocap_app.gui.capturing import Capturing
from mocap_app.gui.commands import Commands
from mocap_app.gui.correcting import Corrections
from mocap_app.gui.decoder import Decoder
from mocap_app.gui.document import Document
from mocap_app.gui.dropping import Drops, clips_in
from mocap_app.gui.exporting import Exporting
from mocap_app.gui.filing import Filing
from mocap_app.gui.playhead import Playhead
from mocap_app.gui.queue_window import QueueWindow
from mocap_app.gui.status import StatusBar
from mocap_app.gui.welcome import Welcome
from mocap_app.gui.widgets import column
from mocap_app.gui.worker import Worker
from mocap_app.gui.workspace import Workspace

if TYPE_CHECKING:
    from mocap_app.gui.inspector.inspecting import Inspecting


class Window(QMainWindow):
    _warmed_up = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        preferences = home.preferences()
        self.setStyleSheet(theme.apply(str(preferences.value("theme", theme.system_choice()))))
        self._may_close = False

        self.document, self.playhead = Document(self), Playhead(self)
        self.decoder = Decoder(self, lambda: bool(self.document.worker.job or self.queue.clips.running))
        # Connected before any pane is, so that the panes find the playhead on the new clip.
        self.document.clip_changed.connect(self._on_clip)
        self.banners = Banners()
        self.filing = Filing(self, self.document, self.decoder, self.banners)
        self.exporting = Exporting(self, self.document, self.playhead, self.banners)
        self.corrections = Corrections(self, self.document, self.playhead)
        self.workspace = Workspace(self.document, self.playhead, self.decoder)
        self.capturing = Capturing(self.document, self.banners, self.workspace.video.boxing)
        self.queue = QueueWindow(self, self.document)
        self.commands = Commands(
            self, self.document, self.workspace, self.filing, self.exporting, self.corrections, self.queue.present
        )
        self.welcome = Welcome(self.filing.browse, self.filing.open, self.queue.present)
        self._pages = QStackedWidget()
        self._pages.addWidget(self.welcome)
        self._pages.addWidget(self.workspace)
        self.setCentralWidget(centre := QWidget())
        column(centre, self.banners, self._pages)

        self.status = StatusBar(self.document, self.queue.summary)
        self.setStatusBar(self.status)
        self.progress = self.status.watch(self.document.worker, self.capturing.stop)
        self.status.watch(self.filing.writer)
        for worker in (self.filing.reader, self.exporting.worker):
            self.status.watch(worker, worker.cancel)
        self._connect()

        self._show_title()
        self.resize(self.screen().availableSize().boundedTo(QSize(1600, 960)))
        self.restoreGeometry(preferences.value("geometry", QByteArray()))  # type: ignore[arg-type]

    def _connect(self) -> None:
        document, report = self.document, self.banners.report
        Drops(self).dropped.connect(self.receive)
        document.failed.connect(report)
        document.refused.connect(lambda error: report(error, "The change has been taken back."))
        document.changed.connect(self._show_title)
        document.changed.connect(lambda: self.progress.stop.setVisible(document.detecting))
        self.decoder.failed.connect(report)
        self.filing.remarked.connect(self.status.remark)
        self.corrections.remarked.connect(self.status.remark)
        self.filing.needs_capture.connect(lambda: self.capturing.capture({}))
        self.workspace.settings.capture_wanted.connect(self.capturing.capture)
        self.workspace.video.box_drawn.connect(self.capturing.add_person)
        self.workspace.inspector_made.connect(self._watch_inspector)
        self.queue.open_wanted.connect(self._open_from_queue)
        self._warmed_up.connect(self._complete)

    def start(self) -> None:
        """Come on screen, then load the rest in the background. A file that is opened meanwhile waits its turn."""
        self.show()
        self.filing.reader.afterwards(lambda: self._warmed_up.emit(tasks.warm_up()))

    def receive(self, paths: list[Path]) -> None:
        """Open one file or folder of images. Several files, or a folder of videos, go to the queue."""
        clips = clips_in(paths)
        if clips == paths[:1]:
            self.filing.open(clips[0])
        else:
            self.queue.add(clips)

    def _complete(self, catalogue: tasks.Catalogue) -> None:
        self.workspace.complete()
        self.workspace.settings.offer(catalogue.lifters, catalogue.detectors)
        self.exporting.exporters = catalogue.exporters
        self.queue.offer(catalogue.exporters)
        self.status.follow_device()
        if catalogue.broken:
            advice = "Update or uninstall it. Everything else works as usual."
            self.banners.tell("plugins", "\n".join([*catalogue.broken, advice]))

    def _watch_inspector(self, inspecting: "Inspecting") -> None:
        inspecting.remarked.connect(self.status.remark)
        self.status.watch(inspecting.comparing.worker)

    def _open_from_queue(self, project: Path) -> None:
        self.queue.hide()  # It would cover the take. The status bar brings it back.
        self.filing.open(project)

    def _on_clip(self) -> None:
        clip = self.document.clip
        self.playhead.reset(clip.times if clip else self.playhead.times[:1])
        self._pages.setCurrentWidget(self.workspace if clip else self.welcome)
        if clip:
            self.workspace.lay_out()
        self._show_title()

    def _show_title(self) -> None:
        # Qt reads `[*]` as the place for its mark of unsaved work, and a doubled one as text.
        name = self.document.name.replace("[*]", "[*][*]")
        self.setWindowTitle(f"{name}[*] - Mocap" if name else "Mocap[*]")
        self.setWindowModified(self.document.unsaved)

    def closeEvent(self, event: QCloseEvent) -> None:
        if not self._may_close:
            event.ignore()
            busy = "An export" if self.exporting.busy else "The queue" if self.queue.clips.running else ""
            if not busy or dialogs.confirm(self, f"{busy} is still running. Stop it and quit?"):
                self.filing.leave(self._close_for_good)
            return
        home.preferences().setValue("geometry", self.saveGeometry())
        self.workspace.remember_layout()
        self.queue.hide()
        self.hide()
        self.playhead.play(0)
        self.decoder.use(None)
        self.workspace.stage.stop_opengl()
        if self.workspace.inspecting:
            self.workspace.inspecting.close()
        self.document.history.blockSignals(True)  # It announces its own destruction, when the menus are gone.
        self.filing.recovery.close()
        for worker in self.findChildren(Worker):
            worker.close()

    def _close_for_good(self) -> None:
        self._may_close = True
        QTimer.singleShot(0, self, self.close)
