"""The main window: it owns the parts and connects them."""

from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QByteArray, QSize, QTimer, Signal
from PySide6.QtGui import QCloseEvent
from PySide6.QtWidgets import QMainWindow, QStackedWidget, QWidget

from mocap_app.gui import theme
from mocap_app.gui.controllers.actions import Actions
from mocap_app.gui.controllers.capture import CaptureController
from mocap_app.gui.controllers.edits import EditController
from mocap_app.gui.controllers.export import ExportController
from mocap_app.gui.controllers.files import FileController
from mocap_app.gui.dialogs import prompts
from mocap_app.gui.dialogs.queue import QueueDialog
from mocap_app.gui.panes.welcome import WelcomePage
from mocap_app.gui.panes.workspace import Workspace
from mocap_app.gui.state import preferences
from mocap_app.gui.state.document import Document
from mocap_app.gui.state.playhead import Playhead
from mocap_app.gui.widgets.banners import Banners
from mocap_app.gui.widgets.controls import column
from mocap_app.gui.widgets.drop_filter import DropFilter, clips_in
from mocap_app.gui.widgets.status_bar import StatusBar
from mocap_app.gui.workers import tasks
from mocap_app.gui.workers.decoder import Decoder
from mocap_app.gui.workers.worker import Worker

if TYPE_CHECKING:
    from mocap_app.gui.controllers.inspector import InspectorController


class MainWindow(QMainWindow):
    _warmed_up = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        stored = preferences.preferences()
        self.setStyleSheet(theme.apply(str(stored.value("theme", theme.system_choice()))))
        self._may_close = False
        self.inspector: InspectorController | None = None

        self.document, self.playhead = Document(self), Playhead(self)
        self.decoder = Decoder(self, lambda: bool(self.document.worker.job or self.queue.clips.running))
        # Connected before any pane is, so that the panes find the playhead on the new clip.
        self.document.clip_changed.connect(self._on_clip)
        self.banners = Banners()
        self.filing = FileController(self, self.document, self.decoder, self.banners)
        self.exporting = ExportController(self, self.document, self.playhead, self.banners)
        self.corrections = EditController(self, self.document, self.playhead)
        self.workspace = Workspace(self.document, self.playhead, self.decoder)
        self.capturing = CaptureController(self.document, self.banners, self.workspace.video.boxing)
        self.queue = QueueDialog(self, self.document)
        self.commands = Actions(
            self, self.document, self.workspace, self.filing, self.exporting, self.corrections, self.queue.present
        )
        self.welcome = WelcomePage(self.filing.browse, self.filing.open, self.queue.present)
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
        self.restoreGeometry(stored.value("geometry", QByteArray()))  # type: ignore[arg-type]

    def _connect(self) -> None:
        document, report = self.document, self.banners.report
        DropFilter(self).dropped.connect(self.receive)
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
        self.workspace.panel_visibility_changed.connect(self._set_panel_visible)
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

    def _complete(self, catalogue: tasks.Plugins) -> None:
        self.workspace.complete()
        self.workspace.settings.offer(catalogue.lifters, catalogue.detectors)
        self.exporting.exporters = catalogue.exporters
        self.queue.offer(catalogue.exporters)
        self.status.follow_device()
        if catalogue.broken:
            advice = "Update or uninstall it. Everything else works as usual."
            self.banners.tell("plugins", "\n".join([*catalogue.broken, advice]))

    def _set_panel_visible(self, title: str, visible: bool) -> None:
        """The inspector is slow to import, so it is made when one of its panels is first seen."""
        if visible and not self.inspector:
            from mocap_app.gui.controllers.inspector import InspectorController

            self.inspector = InspectorController(self.document, self.playhead, self.workspace)
            self.inspector.remarked.connect(self.status.remark)
            self.status.watch(self.inspector.comparing.worker)
        if self.inspector:
            self.inspector.set_in_sight(title, visible)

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
            if not busy or prompts.confirm(self, f"{busy} is still running. Stop it and quit?"):
                self.filing.leave(self._close_for_good)
            return
        preferences.preferences().setValue("geometry", self.saveGeometry())
        self.workspace.remember_layout()
        self.queue.hide()
        self.hide()
        self.playhead.play(0)
        self.decoder.use(None)
        self.workspace.stage.stop_opengl()
        if self.inspector:
            self.inspector.close()
        self.document.history.blockSignals(True)  # It announces its own destruction, when the menus are gone.
        self.filing.recovery.close()
        for worker in self.findChildren(Worker):
            worker.close()

    def _close_for_good(self) -> None:
        self._may_close = True
        QTimer.singleShot(0, self, self.close)
