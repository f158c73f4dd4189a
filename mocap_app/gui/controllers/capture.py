"""Starting, stopping and going on with detection in the open video."""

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
    def __init__(self, document: Document, banners: Banners, boxing: QAction) -> None:
        """`boxing` is the tool that draws a box round someone."""
        super().__init__(document)
        self._document, self._banners, self._boxing = document, banners, boxing
        self._choices: dict[str, Any] | None = None
        """Those of the latest job, unless it follows a box."""
        self._announced: Take | None = None
        document.changed.connect(self._announce)

    def capture(self, choices: dict[str, Any]) -> None:
        """Detect with these settings changed. A take that is there already keeps what lies outside their range."""
        document, version = self._document, self._document.version
        assert document.clip
        path, settings = document.clip.path, replace(version.settings, **choices)
        take = version.base and replace(version.base, settings=version.settings, edits=version.edits)
        self._begin(choices)
        document.detect(
            "Capture",
            lambda job: tasks.capture(take or path, settings, job.progress, partial(job.tell, document.preview)),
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
        base, choices = self._document.version.base, self._choices
        if choices is not None and not (base and base.unfinished):
            text = "The capture was stopped. It can go on from where it was."
            self._banners.tell("capture", text, {"Go On": lambda: self.capture(choices)})

    def _announce(self) -> None:
        """Say so whenever an unfinished take comes on screen: after a stop or an undo, or from a file."""
        base = None if self._document.detecting else self._document.version.base
        if base is not self._announced:
            self._announced = base
            self._banners.dismiss("capture")
            if base and base.unfinished:
                self._banners.tell("capture", base.unfinished_note, {"Go On": lambda: self.capture({})})

    def _begin(self, choices: dict[str, Any] | None) -> None:
        self._choices = choices
        self._banners.dismiss("error", "capture")

    def _fail(self, error: Exception) -> None:
        if isinstance(error, NobodyFound):
            advice = "If someone is there, go to a frame that shows them and draw a box round them."
            self._banners.report(error, advice, {"Draw a Box": lambda: self._boxing.setChecked(True)})
        else:
            self._banners.report(error, choices={"Try Again": lambda: self.capture(self._choices or {})})
