"""Starting, stopping and resuming detection in the open video."""

from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import QObject
from PySide6.QtGui import QAction

from mocap_app.errors import NobodyFound
from mocap_app.gui.state.document import Document
from mocap_app.gui.widgets.banners import Banners
from mocap_app.gui.workers import tasks
from mocap_app.take import Take


class CaptureController(QObject):
    def __init__(self, document: Document, banners: Banners, box_tool: QAction) -> None:
        """`box_tool` is the tool that draws a box round someone."""
        super().__init__(document)
        self._document, self._banners, self._box_tool = document, banners, box_tool
        self._changes: dict[str, Any] | None = None
        """The settings that the latest capture changed. None if the latest job added a person."""
        self._reported: Take | None = None
        document.changed.connect(self._report_unfinished)

    def capture(self, changes: dict[str, Any]) -> None:
        """Detect with these settings changed. A take that is there already keeps what lies outside their range."""
        document, version = self._document, self._document.version
        assert document.clip
        path, settings = document.clip.path, replace(version.settings, **changes)
        take = version.base and replace(version.base, settings=version.settings, edits=version.edits)
        self._begin(changes)
        document.detect(
            "Capture",
            lambda job: tasks.capture(take or path, settings, job.progress, partial(job.post, document.preview)),
            self._fail,
        )

    def add_person(self, frame: int, box: tasks.Box) -> None:
        clip, version = self._document.clip, self._document.version
        assert clip
        self._begin(None)
        self._document.detect(
            "Add person",
            lambda job: tasks.add_person(clip, version.base, version.settings, version.edits, frame, box, job.progress),
            lambda error: self._banners.report(error, "Try a frame that shows more of the person."),
        )

    def stop(self) -> None:
        self._document.stop_detecting()
        base, changes = self._document.version.base, self._changes
        if changes is not None and not (base and base.unfinished):
            text = "The capture was stopped. It can go on from where it was."
            self._banners.show_message("capture", text, {"Go On": lambda: self.capture(changes)})

    def _report_unfinished(self) -> None:
        """Show a banner whenever an unfinished take comes on screen: after a stop or an undo, or from a file."""
        base = None if self._document.detecting else self._document.version.base
        if base is not self._reported:
            self._reported = base
            self._banners.dismiss("capture")
            if base and base.unfinished:
                self._banners.show_message("capture", base.unfinished_note, {"Go On": lambda: self.capture({})})

    def _begin(self, changes: dict[str, Any] | None) -> None:
        self._changes = changes
        self._banners.dismiss("error", "capture")

    def _fail(self, error: Exception) -> None:
        if isinstance(error, NobodyFound):
            advice = "If someone is there, go to a frame that shows them and draw a box round them."
            self._banners.report(error, advice, {"Draw a Box": lambda: self._box_tool.setChecked(True)})
        else:
            self._banners.report(error, choices={"Try Again": lambda: self.capture(self._changes or {})})
