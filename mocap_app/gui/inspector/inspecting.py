"""Keeps the panels that are in sight on the playhead, and does no work for the others."""

from functools import cached_property, partial
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QPainter

from mocap_app.errors import MocapError
from mocap_app.gui import dialogs, overlay
from mocap_app.gui.document import Document
from mocap_app.gui.inspector import marks
from mocap_app.gui.inspector.figure import picture
from mocap_app.gui.inspector.panel import KINDS, Panel
from mocap_app.gui.inspector.panels import AttentionPanel, ComparePanel, SamplingPanel
from mocap_app.gui.playhead import Playhead
from mocap_app.gui.timeline import Timeline
from mocap_app.gui.video_pane import VideoPane
from mocap_app.gui.worker import Worker
from mocap_app.inspection import saving
from mocap_app.inspection.values import Comparison, Inspection
from mocap_app.take import Take

if TYPE_CHECKING:
    from mocap_app.gui.stage import Stage
    from mocap_app.inspection.compare import Comparer
    from mocap_app.inspection.inspector import Inspector

NOBODY = "There is nobody to inspect yet."
LOADING = "Loading the networks…"
COMPARING = "Solving the take with and without APP…"
CAPTURING = "The comparison comes when the capture is done."


class _Tools:
    """For the workers only, as each brings the networks' libraries with it."""

    @cached_property
    def inspector(self) -> "Inspector":
        from mocap_app.inspection.inspector import Inspector

        return Inspector()

    @cached_property
    def comparer(self) -> "Comparer":
        from mocap_app.inspection.compare import Comparer

        return Comparer()

    def close(self) -> None:
        if "inspector" in vars(self):
            self.inspector.close()


class Inspecting(QObject):
    remarked = Signal(str)

    def __init__(
        self, document: Document, playhead: Playhead, video: VideoPane, stage: "Stage | None", timeline: Timeline
    ) -> None:
        super().__init__(document)
        self._document, self._playhead, self._video, self._timeline = document, playhead, video, timeline
        self.sampling, self.attention, self.compare = SamplingPanel(), AttentionPanel(), ComparePanel()
        self.panels: dict[str, Panel] = {
            "Sampling": self.sampling,
            "Attention": self.attention,
            "Compare": self.compare,
        }
        self._in_sight: set[Panel] = set()
        self._tools = _Tools()
        # A comparison can take as long as APP needs for the whole take, so it has a thread of its own.
        self.worker, self.comparing, self._writer = Worker(self), Worker(self), Worker(self)
        self._compared: Take | None = None
        self._comparisons: dict[int, Comparison] = {}
        self._comparison_notes: tuple[str, ...] = ()
        self._in_lane: Comparison | None = None
        self.stage_marks = None
        if stage:
            from mocap_app.gui.inspector.stage_marks import StageMarks

            self.stage_marks = StageMarks(stage)
            stage.redrawn.connect(self._mark_stage)

        for title, panel in self.panels.items():
            panel.save_wanted.connect(partial(self._save, title))
        self.attention.lit_changed.connect(self._mark)
        self.compare.place.activated.connect(self._mark)
        self.compare.frame_wanted.connect(playhead.seek)
        video.painted.connect(self._mark_video)
        document.clip_changed.connect(self._start_afresh)
        document.changed.connect(self._compare)
        for follower in (self._inspect, self._compare, self._show_comparison):
            document.take_changed.connect(follower)
        playhead.moved.connect(self._inspect)
        playhead.moved.connect(self._show_comparison)

    def set_in_sight(self, title: str, in_sight: bool) -> None:
        if in_sight == (self.panels[title] in self._in_sight):
            return
        (self._in_sight.add if in_sight else self._in_sight.discard)(self.panels[title])
        if self.panels[title] is self.compare:
            self._compare()
            self._show_comparison()
        else:
            self._inspect()
        self._mark()

    def close(self) -> None:
        self._in_sight.clear()
        self._start_afresh()

    def _start_afresh(self) -> None:
        self.worker.cancel()
        self.worker.afterwards(self._tools.close)
        for panel in self.panels.values():
            panel.say("")

    def _inspect(self) -> None:
        """The newest request wins: one that is running finishes and is shown, and those that wait are dropped."""
        panels = self._in_sight - {self.compare}
        take, person, frame = self._document.take, self._document.person, self._playhead.frame
        if not (panels and take and person):
            self.worker.cancel()
            for panel in panels:
                panel.say(NOBODY)
            return
        for panel in panels:
            if panel.values is None and panel.message.text() in ("", NOBODY):
                panel.say(LOADING)
        self.worker.drop_waiting()
        self.worker.submit(
            "Inspecting",
            lambda job: self._tools.inspector.inspect(take, person.number, frame, job.progress),
            self._show,
            lambda error: self._show(Inspection(person.number, frame, notes=(self._reason(error),))),
        )

    def _show(self, found: Inspection) -> None:
        for panel in (self.sampling, self.attention):
            if panel in self._in_sight:
                panel.follow(found)

    def _compare(self) -> None:
        document = self._document
        take = document.take if self.compare in self._in_sight and not document.detecting else None
        if take is self._compared:
            return
        self._compared, self._comparisons = take, {}
        self._comparison_notes = (COMPARING,)
        self.comparing.cancel()
        if take and take.people:
            self.comparing.submit(
                "Comparing",
                lambda job: self._tools.comparer.compare(take, job.progress),
                lambda result: self._take_comparisons(*result),
                lambda error: self._take_comparisons({}, (self._reason(error),)),
            )
        self._show_comparison()

    def _take_comparisons(self, comparisons: dict[int, Comparison], notes: tuple[str, ...]) -> None:
        self._comparisons, self._comparison_notes = comparisons, notes
        self._show_comparison()

    def _reason(self, error: Exception) -> str:
        if not isinstance(error, MocapError):
            self._document.failed.emit(error)
        return str(error)

    @property
    def comparison(self) -> Comparison | None:
        """The chosen person's, while its panel is in sight."""
        person = self._document.person
        return self._comparisons.get(person.number) if person else None

    def _show_comparison(self) -> None:
        comparison, notes = self.comparison, " ".join(self._comparison_notes)
        if comparison is not self._in_lane:
            self._in_lane = comparison
            self._timeline.set_extra_lane(partial(marks.paint_distance, comparison) if comparison else None)
            self._mark_stage()
        if self.compare not in self._in_sight:
            return
        if comparison:
            self.compare.present(comparison, comparison.numbers, comparison.alone.number, self._playhead.frame, notes)
        else:
            self.compare.say(CAPTURING if self._document.detecting else notes if self._document.person else NOBODY)

    @property
    def lit(self) -> tuple[str, ...]:
        return self.attention.lit if self.attention in self._in_sight else ()

    def _mark(self) -> None:
        self._video.update()
        self._mark_stage()

    def _mark_stage(self) -> None:
        if self.stage_marks:
            ghost = self.comparison.ghost if self.comparison else None
            self.stage_marks.draw(self._playhead.frame, self._document.person, self.lit, ghost, self.compare.beside)

    def _mark_video(self, painter: QPainter) -> None:
        take, person = self._document.take, self._document.person
        if not (self.lit and take and person):
            return
        known = np.ones(person.track.keypoints.shape[1], bool)
        if sketch := overlay.sketch(person, self._video.frame, known, take.settings.mirrored):
            places = np.array([marks.in_picture(sketch, name) for name in self.lit])
            marks.light_joints(painter, self.lit, self._video.to_screen(places))

    def _save(self, title: str, suffix: str) -> None:
        """What is on show now, wherever the playhead has got to by the time that the file is named."""
        panel, source = self.panels[title], self._document.path
        values, numbers, person, frame = panel.values, panel.numbers, panel.person, panel.frame
        assert source
        beside = source.with_name(f"{source.stem}.{frame}.{title.lower()}{suffix}")
        if not (path := dialogs.ask_to_save(panel, f"Save {title}", beside, KINDS[suffix], suffix)):
            return
        drawn = picture(panel.FIGURE, values, frame, panel.choice, suffix) if suffix != ".npz" else None
        self._writer.submit(
            "Saving",
            lambda _: saving.write_all({path: drawn or saving.npz(numbers(), person, frame)}),
            lambda _: self.remarked.emit(f"Saved {path}"),
            self._document.failed.emit,
        )
