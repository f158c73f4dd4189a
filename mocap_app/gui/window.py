"""The main window: it owns the parts and connects them."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QByteArray, QSize, QTimer, Signal
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QMainWindow, QStackedWidget, QWidget

from mocap_app.errors import MocapError
from mocap_app.gui import dialogs, home, tasks, theme
from mocap_app.gui.banners import Banners
from mocap_app.gui.commands import Commands
from mocap_app.gui.correcting import Corrections
from mocap_app.gui.decoder import Decoder
from mocap_app.gui.dialogs import Answer
from mocap_app.gui.document import Document
from mocap_app.gui.exporting import Exporting
from mocap_app.gui.filing import Filing
from mocap_app.gui.icons import logo
from mocap_app.gui.playhead import Playhead
from mocap_app.gui.status import JobStatus
from mocap_app.gui.welcome import Welcome
from mocap_app.gui.widgets import column, reveal
from mocap_app.gui.worker import Worker
from mocap_app.gui.workspace import Workspace

if TYPE_CHECKING:
    from mocap_app.gui.inspector.inspecting import Inspecting

REMARK_MILLISECONDS = 6000


class Window(QMainWindow):
    _catalogued = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.setAcceptDrops(True)
        preferences = home.preferences()
        self.setStyleSheet(theme.apply(str(preferences.value("theme", theme.system_choice()))))
        self.setWindowIcon(logo())
        self._may_close = False

        self.document, self.playhead, self.decoder = Document(self), Playhead(self), Decoder(self)
        # Connected before any pane is, so that the panes find the playhead on the new clip.
        self.document.clip_changed.connect(self._on_clip)
        self.banners = Banners()
        self.filing = Filing(self, self.document, self.decoder, self.banners)
        self.exporting = Exporting(self, self.document, self.banners)
        self.corrections = Corrections(self, self.document, self.playhead)
        self.workspace = Workspace(self.document, self.playhead, self.decoder)
        self.commands = Commands(self, self.document, self.workspace, self.filing, self.exporting, self.corrections)
        self.welcome = Welcome(self.filing.browse, self.filing.open)
        self._pages = QStackedWidget()
        self._pages.addWidget(self.welcome)
        self._pages.addWidget(self.workspace)
        self.setCentralWidget(centre := QWidget())
        column(centre, self.banners, self._pages)

        self.progress = JobStatus(self.document.worker, self._cancel_capture)
        self.statusBar().setSizeGripEnabled(False)
        self.statusBar().addPermanentWidget(self.progress)
        self.statusBar().addPermanentWidget(JobStatus(self.filing.writer))
        for worker in (self.filing.reader, self.exporting.worker):
            self.statusBar().addPermanentWidget(JobStatus(worker, worker.cancel))

        for part in (self.document, self.decoder, self.filing, self.exporting):
            part.failed.connect(self.report)
        for speaker in (self.filing, self.corrections):
            speaker.remarked.connect(self._remark)
        self.document.changed.connect(self._show_title)
        self.document.changed.connect(lambda: self.progress.cancel.setVisible(self.document.detecting))
        self.filing.needs_capture.connect(lambda: self.capture({}))
        self.workspace.settings.capture_wanted.connect(self.capture)
        self.workspace.video.box_drawn.connect(self._add_person)
        self.workspace.inspector_made.connect(self._watch_inspector)
        self._catalogued.connect(self._offer)

        self._show_title()
        self.resize(self.screen().availableSize().boundedTo(QSize(1600, 960)))
        self.restoreGeometry(preferences.value("geometry", QByteArray()))  # type: ignore[arg-type]

    def start(self) -> None:
        """Come on screen, then load the rest in the background. A file that is opened meanwhile waits its turn."""
        self.show()
        self.filing.reader.afterwards(lambda: self._catalogued.emit(tasks.warm_up()))

    def capture(self, choices: dict[str, Any]) -> None:
        """Detect in the open video, with these settings changed."""
        document = self.document
        assert self.decoder.video
        path, settings = self.decoder.video.clip.path, replace(document.version.settings, **choices)
        self.banners.dismiss("error")
        document.detect(
            "Capture",
            lambda job: tasks.capture(path, settings, job.progress, lambda take: job.tell(document.preview, take)),
            **choices,
        )

    def report(self, error: BaseException) -> None:
        if isinstance(error, MocapError):
            self.banners.tell("error", str(error))
        else:
            text = (
                f"Something went wrong ({type(error).__name__}: {error}). If it happens again, report it with the log."
            )
            self.banners.tell("error", text, {"Show the Log": lambda: reveal(home.log_file())})

    def _cancel_capture(self) -> None:
        first = self.document.take and not self.document.version.base
        self._remark("Cancelled. The poses so far are kept." if first else "Cancelled.")
        self.document.stop_detecting()

    def _add_person(self, frame: int, box: tasks.Box) -> None:
        clip, version = self.document.clip, self.document.version
        assert clip
        self.banners.dismiss("error")
        self.document.detect(
            "Add person",
            lambda job: tasks.add_person(clip, version.base, version.settings, version.edits, frame, box, job.progress),
        )

    def _offer(self, catalogue: tasks.Catalogue) -> None:
        self.workspace.settings.offer(catalogue.lifters, catalogue.detectors)
        self.exporting.exporters = catalogue.exporters
        if catalogue.broken:
            advice = "Update or uninstall it. Everything else works as usual."
            self.banners.tell("plugins", "\n".join([*catalogue.broken, advice]))

    def _watch_inspector(self, inspecting: "Inspecting") -> None:
        inspecting.remarked.connect(self._remark)
        self.statusBar().addPermanentWidget(JobStatus(inspecting.comparing))

    def _remark(self, text: str) -> None:
        self.statusBar().showMessage(text, REMARK_MILLISECONDS)

    def _on_clip(self) -> None:
        clip = self.document.clip
        self.playhead.reset(clip.times if clip else self.playhead.times[:1])
        self._pages.setCurrentWidget(self.workspace if clip else self.welcome)
        if clip:
            self.workspace.complete()
        self._show_title()

    def _show_title(self) -> None:
        # Qt reads `[*]` as the place for its mark of unsaved work, and a doubled one as text.
        name = self.document.name.replace("[*]", "[*][*]")
        self.setWindowTitle(f"{name}[*] - Mocap" if name else "Mocap[*]")
        self.setWindowModified(self.document.unsaved)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        path = next(Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile())
        # Later, so that a question about unsaved work does not hold up the program that was dragged from.
        QTimer.singleShot(0, self, lambda: self.filing.open(path))

    def closeEvent(self, event: QCloseEvent) -> None:
        if not self._may_close:
            event.ignore()
            question = "An export is still running. Stop it and quit?"
            if (
                not self.exporting.worker.job
                or dialogs.ask(self, question, Answer.Yes | Answer.No, Answer.No) == Answer.Yes
            ):
                self.filing.leave(self._close_for_good)
            return
        home.preferences().setValue("geometry", self.saveGeometry())
        self.workspace.remember_layout()
        self.hide()
        self.playhead.play(0)
        self.decoder.use(None)
        if self.workspace.inspecting:
            self.workspace.inspecting.close()
        self.document.history.blockSignals(True)  # It announces its own destruction, when the menus are gone.
        self.filing.recovery.close()
        for worker in self.findChildren(Worker):
            worker.close()

    def _close_for_good(self) -> None:
        self._may_close = True
        QTimer.singleShot(0, self, self.close)
