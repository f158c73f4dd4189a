"""Keeps the panels that are in sight on the playhead, and does no work for the others."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QPainter

from mocap_app.gui.controllers.comparison import ComparisonController
from mocap_app.gui.dialogs import prompts
from mocap_app.gui.panes.inspector import overlays
from mocap_app.gui.panes.inspector.base_panel import KINDS, NOBODY, Panel
from mocap_app.gui.panes.inspector.figure import picture
from mocap_app.gui.panes.inspector.panels import AttentionPanel, ComparePanel, SamplingPanel
from mocap_app.gui.panes.video import overlay
from mocap_app.gui.panes.viewport.scene import Highlights
from mocap_app.gui.panes.workspace import Workspace
from mocap_app.gui.state.document import Document
from mocap_app.gui.state.playhead import Playhead
from mocap_app.gui.workers.worker import Worker, explain
from mocap_app.inspection import saving
from mocap_app.inspection.values import Inspection
from mocap_app.progress import Progress
from mocap_app.take import Take

if TYPE_CHECKING:
    from mocap_app.inspection.inspector import Inspector

LOADING = "Loading the networks…"


class InspectorController(QObject):
    remarked = Signal(str)
    shown = Signal()
    """When the panels have been given another frame's values."""

    def __init__(self, document: Document, playhead: Playhead, workspace: Workspace) -> None:
        super().__init__(document)
        self._document, self._playhead = document, playhead
        self._video, self._stage = workspace.video, workspace.stage
        self.sampling, self.attention, self.compare = SamplingPanel(), AttentionPanel(), ComparePanel()
        self.panels = {"Sampling": self.sampling, "Attention": self.attention, "Compare": self.compare}
        self.comparing = ComparisonController(document, playhead, workspace.timeline, self.compare)
        self.worker, self._writer = Worker(self), Worker(self)
        self._inspector: Inspector | None = None
        """The worker's."""

        for title, panel in self.panels.items():
            workspace.docks[title].fill(panel, panel.controls)
            panel.save_wanted.connect(partial(self._save, title, panel))
        for signal in (self.attention.lit_changed, self.compare.place.activated, self.comparing.changed):
            signal.connect(self._mark)
        self._video.painted.connect(self._mark_video)
        document.clip_changed.connect(self._start_afresh)
        document.take_changed.connect(self._ask)
        playhead.moved.connect(self._ask)

    @property
    def lit(self) -> tuple[str, ...]:
        return self.attention.lit if self.attention.in_sight else ()

    def set_in_sight(self, title: str, in_sight: bool) -> None:
        if in_sight != self.panels[title].in_sight:
            self.panels[title].in_sight = in_sight
            self.comparing.update()
            self._ask()
            self._mark()

    def close(self) -> None:
        for panel in self.panels.values():
            panel.in_sight = False
        self._start_afresh()

    @property
    def _followers(self) -> list[SamplingPanel | AttentionPanel]:
        return [panel for panel in (self.sampling, self.attention) if panel.in_sight]

    def _start_afresh(self) -> None:
        self.worker.cancel()
        self.worker.afterwards(lambda: self._inspector.close() if self._inspector else None)
        for panel in self.panels.values():
            panel.say("")

    def _ask(self) -> None:
        take, person, frame = self._document.take, self._document.person, self._playhead.frame
        for panel in self._followers:
            if not person:
                panel.say(NOBODY)
            elif panel.values is None and panel.message.text() in ("", NOBODY):
                panel.say(LOADING)
        if self._followers and take and person:
            self.worker.submit_newest(
                "Inspecting",
                lambda job: self._inspect(take, person.number, frame, job.progress),
                self._show,
                lambda error: self._show(Inspection(person.number, frame, notes=(explain(error),))),
            )
        else:
            self.worker.cancel()

    def _inspect(self, take: Take, person: int, frame: int, progress: Progress) -> Inspection:
        from mocap_app.inspection.inspector import Inspector

        self._inspector = self._inspector or Inspector()
        return self._inspector.inspect(take, person, frame, progress)

    def _show(self, found: Inspection) -> None:
        for panel in self._followers:
            panel.follow(found)
        self.shown.emit()

    def _mark(self) -> None:
        comparison = self.comparing.comparison
        lit = tuple(map(overlays.joint_for, self.lit))
        self._stage.mark(Highlights(lit, comparison.ghost if comparison else None, self.compare.beside))
        self._video.update()

    def _mark_video(self, painter: QPainter) -> None:
        take, person = self._document.take, self._document.person
        if not (self.lit and take and person):
            return
        known = np.ones(person.track.keypoints.shape[1], bool)
        if sketch := overlay.sketch(person, self._video.frame, known, take.settings.mirrored):
            places = np.array([overlays.in_picture(sketch, name) for name in self.lit])
            overlays.light_joints(painter, self.lit, self._video.to_screen(places))

    def _save(self, title: str, panel: Panel, suffix: str) -> None:
        """What is on show now, wherever the playhead has got to by the time that the file is named."""
        values, numbers, person, frame = panel.values, panel.numbers, panel.person, panel.frame
        source = self._document.path
        assert source
        beside = source.with_name(f"{source.stem}.{frame}.{title.lower()}{suffix}")
        if not (path := prompts.ask_to_save(panel, f"Save {title}", beside, KINDS[suffix], suffix)):
            return
        drawn = picture(panel.FIGURE, values, frame, panel.choice, suffix) if suffix != ".npz" else None
        self._writer.submit(
            "Saving",
            lambda _: saving.write_all({path: drawn or saving.npz(numbers(), person, frame)}),
            lambda _: self.remarked.emit(f"Saved {path}"),
            self._document.failed.emit,
        )
