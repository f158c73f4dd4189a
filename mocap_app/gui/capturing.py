"""Starting, stopping and going on with detection in the open video."""

from dataclasses import replace
from typing import Any

from PySide6.QtCore import QObject
from PySide6.QtGui import QAction

from mocap_app.errors import NobodyFound
from mocap_app.gui import tasks
from mocap_app.gui.banners import Banners
from mocap_app.gui.decoder import Decoder
from mocap_app.gui.document import Document


class Capturing(QObject):
    def __init__(self, document: Document, decoder: Decoder, banners: Banners, boxing: QAction) -> None:
        """`boxing` is the tool that draws a box round someone."""
        super().__init__(document)
        self._document, self._decoder, self._banners, self._boxing = document, decoder, banners, boxing
        self._choices: dict[str, Any] | None = None
        """Those of the latest job, unless it follows a box."""

    def capture(self, choices: dict[str, Any]) -> None:
        """Detect with these settings changed."""
        document = self._document
        assert self._decoder.video
        path, settings = self._decoder.video.clip.path, replace(document.version.settings, **choices)
        self._begin(choices)
        document.detect(
            "Capture",
            lambda job: tasks.capture(path, settings, job.progress, lambda take: job.tell(document.preview, take)),
            self._fail,
            **choices,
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
        kept = " The poses so far are kept." if self._document.take and not self._document.version.base else ""
        self._document.stop_detecting()
        if (choices := self._choices) is not None:
            text = f"The capture was stopped.{kept} It can go on from where it was."
            self._banners.tell("capture", text, {"Go On": lambda: self.capture(choices)})

    def _begin(self, choices: dict[str, Any] | None) -> None:
        self._choices = choices
        self._banners.dismiss("error", "capture")

    def _fail(self, error: Exception) -> None:
        if isinstance(error, NobodyFound):
            advice = "If someone is there, go to a frame that shows them and draw a box round them."
            self._banners.report(error, advice, {"Draw a Box": lambda: self._boxing.setChecked(True)})
        else:
            self._banners.report(error, choices={"Try Again": lambda: self.capture(self._choices or {})})
