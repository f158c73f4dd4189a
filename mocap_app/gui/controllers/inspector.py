"""Keeps the visible panels at the playhead, and does no work for the others."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QPainter

from mocap_app.gui.controllers.comparison import ComparisonController
from mocap_app.gui.dialogs import prompts
from mocap_app.gui.panes.inspector import overlays
from mocap_app.gui.panes.inspector.base_panel import KINDS, NOBODY, Panel
from mocap_app.gui.panes.inspector.export import render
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
    status_message = Signal(str)
    shown = Signal()
    """When the panels have been given another frame's values."""

    def __init__(self, document: Document, playhead: Playhead, workspace: Workspace) -> None:
        super().__init__(document)
        self._document, self._playhead = document, playhead
        self._video, self._viewport = workspace.video, workspace.viewport
        self.sampling, self.attention, self.compare = SamplingPanel(), AttentionPanel(), ComparePanel()
        self.panels = {"Sampling": self.sampling, "Attention": self.attention, "Compare": self.compare}
        self.comparisons = ComparisonController(document, playhead, workspace.timeline, self.compare)
        self.worker, self._writer = Worker(self), Worker(self, document.failed.emit)
        self._inspector: Inspector | None = None
        """Used only on the worker's thread."""

        for title, panel in self.panels.items():
            workspace.docks[title].fill(panel, panel.controls)
            panel.save_requested.connect(partial(self._save, title, panel))
        for signal in (self.attention.highlight_changed, self.compare.place.activated, self.comparisons.changed):
            signal.connect(self._update_highlights)
        self._video.painted.connect(self._paint_highlights)
        document.clip_changed.connect(self._reset)
        document.take_changed.connect(self._request)
        playhead.moved.connect(self._request)

    @property
    def highlighted(self) -> tuple[str, ...]:
        return self.attention.highlighted if self.attention.active else ()

    def set_active(self, title: str, active: bool) -> None:
        if active != self.panels[title].active:
            self.panels[title].active = active
            self.comparisons.update()
            self._request()
            self._update_highlights()

    def close(self) -> None:
        for panel in self.panels.values():
            panel.active = False
        self._reset()

    @property
    def _frame_panels(self) -> list[SamplingPanel | AttentionPanel]:
        return [panel for panel in (self.sampling, self.attention) if panel.active]

    def _reset(self) -> None:
        self.worker.cancel()
        self.worker.enqueue(lambda: self._inspector.close() if self._inspector else None)
        for panel in self.panels.values():
            panel.show_message("")

    def _request(self) -> None:
        take, person, frame = self._document.take, self._document.person, self._playhead.frame
        for panel in self._frame_panels:
            if not person:
                panel.show_message(NOBODY)
            elif panel.values is None and panel.message.text() in ("", NOBODY):
                panel.show_message(LOADING)
        if self._frame_panels and take and person:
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
        for panel in self._frame_panels:
            panel.set_inspection(found)
        self.shown.emit()

    def _update_highlights(self) -> None:
        comparison = self.comparisons.comparison
        highlighted = tuple(map(overlays.joint_for, self.highlighted))
        self._viewport.highlight(Highlights(highlighted, comparison.ghost if comparison else None, self.compare.beside))
        self._video.update()

    def _paint_highlights(self, painter: QPainter) -> None:
        take, person = self._document.take, self._document.person
        if not (self.highlighted and take and person):
            return
        known = np.ones(person.track.keypoints.shape[1], bool)
        if pose := overlay.pose_at(person, self._video.frame, known, take.settings.mirrored):
            points_2d = np.array([overlays.locate(pose, name) for name in self.highlighted])
            overlays.draw_highlights(painter, self.highlighted, self._video.to_screen(points_2d))

    def _save(self, title: str, panel: Panel, suffix: str) -> None:
        """What is on show now, wherever the playhead has got to by the time that the file is named."""
        values, numbers, person, frame = panel.values, panel.numbers, panel.person, panel.frame
        source = self._document.path
        assert source
        beside = source.with_name(f"{source.stem}.{frame}.{title.lower()}{suffix}")
        if not (path := prompts.ask_to_save(panel, f"Save {title}", beside, KINDS[suffix], suffix)):
            return
        drawn = render(title.lower(), values, frame, panel.options, suffix) if suffix != ".npz" else None
        self._writer.submit(
            "Saving",
            lambda _: saving.write_all({path: drawn or saving.npz(numbers(), person, frame)}),
            lambda _: self.status_message.emit(f"Saved {path}"),
        )
