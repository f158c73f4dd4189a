"""The main window: it owns the state, the controllers and the panes, and connects them."""

from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QByteArray, QSize, QTimer, Signal
from PySide6.QtGui import QCloseEvent
from PySide6.QtWidgets import QMainWindow, QStackedWidget, QWidget

from mocap_app import registry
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
from mocap_app.gui.widgets.drop_filter import DropFilter, clips_in
from mocap_app.gui.widgets.layouts import NO_MARGINS, vbox
from mocap_app.gui.widgets.status_bar import StatusBar
from mocap_app.gui.workers import tasks
from mocap_app.gui.workers.decoder import Decoder
from mocap_app.gui.workers.worker import Worker

if TYPE_CHECKING:
    from mocap_app.gui.controllers.inspector import InspectorController


class MainWindow(QMainWindow):
    _preloaded = Signal()

    def __init__(self) -> None:
        super().__init__()
        stored = preferences.store()
        self.setStyleSheet(theme.apply(str(stored.value("theme", theme.system_choice()))))
        self._may_close = False
        self.inspector: InspectorController | None = None

        self.document, self.playhead = Document(self), Playhead(self)
        self.decoder = Decoder(self, lambda: bool(self.document.worker.job or self.queue.clips.running))
        # Connected before any pane is, so that the panes find the playhead on the new clip.
        self.document.clip_changed.connect(self._on_clip)
        self.banners = Banners()
        self.files = FileController(self, self.document, self.decoder, self.banners)
        self.exports = ExportController(self, self.document, self.playhead, self.banners)
        self.edits = EditController(self, self.document, self.playhead)
        self.workspace = Workspace(self.document, self.playhead, self.decoder)
        self.captures = CaptureController(self.document, self.banners, self.workspace.video.box_tool)
        self.queue = QueueDialog(self, self.document)
        self.app_actions = Actions(
            self, self.document, self.workspace, self.files, self.exports, self.edits, self.queue.present
        )
        self.welcome = WelcomePage(self.files.browse, self.files.open, self.queue.present)
        self._pages = QStackedWidget()
        self._pages.addWidget(self.welcome)
        self._pages.addWidget(self.workspace)
        self.setCentralWidget(centre := QWidget())
        centre.setLayout(vbox(self.banners, self._pages, expand=self._pages, spacing=0, margins=NO_MARGINS))

        self.status = StatusBar(self.document, self.queue.summary)
        self.setStatusBar(self.status)
        self.progress = self.status.watch(self.document.worker, self.captures.stop)
        self.status.watch(self.files.writer)
        for worker in (self.files.reader, self.exports.worker):
            self.status.watch(worker, worker.cancel)
        self._connect()

        self._show_title()
        self.resize(self.screen().availableSize().boundedTo(QSize(1600, 960)))
        self.restoreGeometry(stored.value("geometry", QByteArray()))  # type: ignore[arg-type]

    def _connect(self) -> None:
        document, report = self.document, self.banners.report
        DropFilter(self).dropped.connect(self.open_paths)
        document.failed.connect(report)
        document.rolled_back.connect(lambda error: report(error, "The change has been taken back."))
        document.changed.connect(self._show_title)
        document.changed.connect(lambda: self.progress.stop.setVisible(document.detecting))
        self.decoder.failed.connect(report)
        self.files.status_message.connect(self.status.notify)
        self.edits.status_message.connect(self.status.notify)
        self.files.needs_capture.connect(lambda: self.captures.capture({}))
        self.workspace.settings.capture_requested.connect(self.captures.capture)
        self.workspace.video.box_drawn.connect(self.captures.add_person)
        self.workspace.panel_visibility_changed.connect(self._set_panel_visible)
        self.queue.open_requested.connect(self._open_from_queue)
        self._preloaded.connect(self._finish_loading)

    def start(self) -> None:
        """Come on screen, then load the rest in the background. A file that is opened meanwhile is read after that."""
        self.show()
        self.files.reader.enqueue(tasks.preload)
        self.files.reader.enqueue(self._preloaded.emit)

    def open_paths(self, paths: list[Path]) -> None:
        """Open one file or folder of images. Several files, or a folder of videos, go to the queue."""
        clips = clips_in(paths)
        if clips == paths[:1]:
            self.files.open(clips[0])
        else:
            self.queue.add(clips)

    def _finish_loading(self) -> None:
        if self._may_close:  # The user has quit meanwhile, and the workers take no more jobs.
            return
        self.workspace.finish_loading()
        self.workspace.settings.set_models(registry.models(), registry.detectors())
        self.queue.set_exporters(registry.exporters())
        self.status.follow_device()
        if broken := registry.broken():
            advice = "Update or uninstall it. Everything else works as usual."
            self.banners.show_message("plugins", "\n".join([*broken, advice]))

    def _set_panel_visible(self, title: str, visible: bool) -> None:
        """The inspector is slow to import, so it is made when one of its panels is first seen."""
        if visible and not self.inspector:
            from mocap_app.gui.controllers.inspector import InspectorController

            self.inspector = InspectorController(self.document, self.playhead, self.workspace)
            self.inspector.status_message.connect(self.status.notify)
            self.status.watch(self.inspector.comparisons.worker)
        if self.inspector:
            self.inspector.set_active(title, visible)

    def _open_from_queue(self, project: Path) -> None:
        self.queue.hide()  # It would cover the take. The status bar brings it back.
        self.files.open(project)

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
            busy = "An export" if self.exports.busy else "The queue" if self.queue.clips.running else ""
            if not busy or prompts.confirm(self, f"{busy} is still running. Stop it and quit?"):
                self.files.maybe_save(self._confirm_close)
            return
        preferences.store().setValue("geometry", self.saveGeometry())
        self.workspace.save_layout()
        self.queue.hide()
        self.hide()
        self.playhead.play(0)
        self.decoder.use(None)
        self.workspace.viewport.stop_opengl()
        if self.inspector:
            self.inspector.close()
        self.document.history.blockSignals(True)  # It announces its own destruction, when the menus are gone.
        self.files.recovery.close()
        for worker in self.findChildren(Worker):
            worker.close()

    def _confirm_close(self) -> None:
        self._may_close = True
        QTimer.singleShot(0, self, self.close)
