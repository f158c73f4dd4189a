"""The Inspect workspace, and APP's refinement after edits."""

import threading
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QColor
from PySide6.QtTest import QTest

from mocap_app import pipeline
from mocap_app.edits import SwapSides
from mocap_app.gui import theme
from mocap_app.gui.panes.inspector.attention import Cell
from mocap_app.gui.panes.inspector.overlays import joint_for
from mocap_app.gui.panes.inspector.sampling import LEARNED, START, SamplingFigure
from mocap_app.gui.panes.timeline import lanes
from mocap_app.gui.theme import GHOST, HIGHLIGHTS
from mocap_app.inspection.inspector import Inspector
from mocap_app.inspection.options import FigureOptions
from mocap_app.keypoints import KEYPOINT, KEYPOINTS
from mocap_app.refine import corrections
from mocap_app.skeleton import JOINT, JOINTS
from tests.command import read_csv
from tests.gui.driver import LEFT, PLAIN, pause, pick, pixels, typing, wait_until
from tests.inspection import ramp
from tests.inspection.models import make_app


@pytest.fixture(scope="module")
def app_file(tmp_path_factory):
    return make_app(tmp_path_factory.mktemp("weights"), layers=6)


@pytest.fixture(scope="module")
def refined(take, app_file):
    return pipeline.revise(take, replace(take.settings, model=str(app_file)), ())


@pytest.fixture
def researcher(user, refined, tmp_path):
    user.open(refined.export(tmp_path / "pair.mocap")[0])
    return user


def where(picture, colour):
    """The centres (n, 2) of the pixels of about that colour."""
    return np.argwhere(abs(picture - QColor(colour).getRgb()[:3]).max(-1) < 40)[:, ::-1] + 0.5


@pytest.mark.parametrize("mirrored", [False, True])
def test_the_points_drawn_are_the_points_sampled(qapp, take, app_file, tmp_path, mirrored):
    with Inspector() as inspector:
        found = inspector.inspect(ramp.ramp_take(take, tmp_path, app_file, mirrored), 1, ramp.FRAME).sampling
    figure, joint = SamplingFigure(theme.THEMES["dark"]), JOINT["left_elbow"]
    figure.resize(1300, 620)
    figure.show()
    figure.present(found, ramp.FRAME, FigureOptions(layers=(2,), joint="left_elbow"))
    drawn = pixels(figure)
    figure.deleteLater()

    # The crop's colours say which pixel of the video is where on screen, whatever the figure believes.
    crop = figure.tiles[0].box.toRect().adjusted(2, 2, -2, -2)
    y, x = np.mgrid[crop.top() : crop.bottom(), crop.left() : crop.right()].reshape(2, -1)
    bare = (drawn[y, x, 2] == 0) & (drawn[y, x, 0] < 200) & drawn[y, x].any(-1)
    screen = np.c_[x + 0.5, y + 0.5, np.ones(len(x))][bare]
    to_video = np.linalg.lstsq(screen, ramp.pixels_of(drawn[y, x][bare]))[0]
    for tile in figure.tiles:
        scale = figure.tiles[0].box.width() / tile.box.width()
        for colour, sampled in ((LEARNED, found.learned_pixels[1, joint]), (START, found.start_pixels[joint])):
            marks = np.array([mark for mark in where(drawn, colour) if tile.box.contains(*mark)])
            on_crop = (marks - tile.box.topLeft().toTuple()) * scale + figure.tiles[0].box.topLeft().toTuple()
            distances = np.linalg.norm((np.c_[on_crop, np.ones(len(marks))] @ to_video)[:, None] - sampled, axis=-1)
            assert distances.min(0).max() < 1.5  # Every point has a cross,
            assert distances.min(1).max() < 4  # and every cross a point.


def test_the_panels_follow_the_playhead_and_do_no_work_when_hidden(researcher, monkeypatch):
    user, asked, real, gate = researcher, [], Inspector.inspect, threading.Event()
    gate.set()

    def inspect(self, take, person, frame, progress):
        asked.append(frame)
        assert gate.wait(120) and threading.current_thread() is not threading.main_thread()
        return real(self, take, person, frame, progress)

    monkeypatch.setattr(Inspector, "inspect", inspect)
    user.press("Right")
    assert not asked and not user.window.inspector
    user.press("F6", "Right")
    inspector = user.window.inspector
    sampling = inspector.sampling
    assert sampling.values.frame == 2
    assert inspector.attention.values is None  # Its tab is behind.
    assert [tile.layer for tile in sampling.figure.tiles] == [1] * 5 + [6] * 5

    asked.clear()
    gate.clear()
    user.playhead.seek(10)
    wait_until(lambda: asked)
    for frame in range(11, 20):
        user.playhead.seek(frame)
    gate.set()
    user.settle()
    assert (asked, sampling.values.frame) == ([10, 19], 19)

    before = sampling.values.crop
    user.press("Down")
    assert sampling.person == 2
    assert abs(sampling.values.crop[0] - before[0]) > 50

    QTest.mouseClick(sampling.layers.buttons[1], LEFT)
    QTest.mouseClick(sampling.layers.buttons[3], LEFT, Qt.KeyboardModifier.ControlModifier)
    assert {tile.layer for tile in sampling.figure.tiles} == {1, 3}
    knee = sampling.figure.to_screen(sampling.values.start[JOINT["right_knee"]].mean(0), sampling.figure.tiles[6])
    QTest.mouseClick(sampling.figure.viewport(), LEFT, PLAIN, QPoint(*knee.round().astype(int)))
    assert sampling.joint.currentText() == "Right knee"
    lengths = sampling.values.offset_lengths[:, JOINT["right_knee"]].mean(1)
    np.testing.assert_allclose(sampling.figure.lengths.mean(0), lengths, rtol=1e-5)

    user.show("Compare")
    assert (inspector.compare.person, inspector.compare.frame) == (2, 19)
    user.press("F5")
    asked.clear()
    user.press("Right", "S")
    assert not asked and not inspector.comparisons.comparison
    user.press("F6")
    user.show("Sampling")
    assert sampling.values.frame == 20


def test_a_cell_highlights_its_joints_and_compare_shows_the_ghost(researcher):
    user = researcher
    user.press("F6")
    inspector, viewport, person = user.window.inspector, user.workspace.viewport, user.document.person
    user.show("Attention")
    panel = inspector.attention
    pick(panel.part, "MOTT STE")
    pick(panel.head, "Head 1")
    cell = Cell(1, KEYPOINT["left_heel"], KEYPOINT["nose"])
    assert not len(where(pixels(viewport), HIGHLIGHTS[0]))
    QTest.mouseClick(panel.figure.viewport(), LEFT, PLAIN, panel.figure.cell_box(cell).center().toPoint())
    assert panel.figure.readout == f"Layer 1: left heel → nose = {panel.values.layers[0][0, cell.row, cell.column]:.4f}"
    heel = user.joint_on_screen("left_heel")
    ring = [mark for mark in where(pixels(user.video), HIGHLIGHTS[0]) if 8 < np.linalg.norm(mark - heel) < 12]
    assert len(ring) > 30
    user.settle()
    ankle = viewport.viewpoint.project(person.positions[0, JOINT["left_ankle"]])
    assert np.linalg.norm(where(pixels(viewport), HIGHLIGHTS[0]).mean(0) - ankle) < 1.5
    pick(panel.part, "MOTT HTT")
    user.settle()
    assert not inspector.highlighted and not len(where(pixels(viewport), HIGHLIGHTS[0]))
    user.show("Compare")

    def lane():
        return where(pixels(user.timeline)[user.timeline.lane_top(2) :, lanes.HEADER :], GHOST)

    with_ghost = pixels(viewport)
    assert len(lane()) > 100
    user.choose("Light Theme")
    assert panel.figure.colours is theme.THEMES["light"] and panel.figure.images
    user.choose("Light Theme")
    user.workspace.docks["Compare"].toggleViewAction().trigger()
    pause(20)
    user.settle()
    assert not len(lane())
    assert (pixels(viewport) != with_ghost).any(-1).sum() > 200


def test_every_keypoint_has_a_joint_on_its_own_side():
    for name in KEYPOINTS:
        assert JOINTS[joint_for(name)] == "head" or JOINTS[joint_for(name)][:5] == name[:5]


def test_saving_and_a_take_without_its_video(user, refined, tmp_path):
    clip = replace(refined.clip, path=tmp_path / "gone.mp4", last_seen=tmp_path / "gone.mp4")
    user.open(replace(refined, observations=replace(refined.observations, clip=clip)).export(tmp_path / "a.mocap")[0])
    user.press("F6")
    inspector = user.window.inspector
    assert inspector.sampling.message.isVisible() and "video is missing" in inspector.sampling.message.text()
    assert not inspector.sampling.save.isEnabled()
    for title, action, name in (("Attention", 0, "a"), ("Compare", 1, "b"), ("Compare", 2, "c")):
        user.show(title)
        user.expect(typing(tmp_path / name))
        inspector.panels[title].save.menu().actions()[action].trigger()
        user.settle()
    assert inspector.attention.part.currentText() == "MOTT STE"
    assert np.array(Image.open(tmp_path / "a.png")).std() > 10
    assert "MOTT alone" in (tmp_path / "b.svg").read_text(encoding="utf-8")
    np.testing.assert_array_equal(np.load(tmp_path / "c.npz")["distances"], inspector.comparisons.comparison.distances)


def test_app_refines_after_edits_and_an_export_waits(researcher, refined, tmp_path, monkeypatch):
    user, document, gate, calls, real = researcher, researcher.document, threading.Event(), [], corrections._compute

    def compute_slowly(*arguments):
        calls.append("begun")
        while not gate.wait(0.01):
            arguments[-1]("Refining", 0, 1)
        calls.append("done")
        return real(*arguments)

    monkeypatch.setattr(corrections, "_compute", compute_slowly)
    edits = SwapSides(1, 0, 40), SwapSides(2, 0, 40)
    for count, edit in enumerate(edits, 1):
        document.edit("Swap sides", edit)
        wait_until(lambda count=count: len(document.take.edits) == len(calls) == count)
        assert document.take.behind
    user.press("Ctrl+S", settle=False)
    wait_until(lambda: not document.unsaved)

    user.export("A spreadsheet: joint positions", typing(out := tmp_path / "out.csv"), settle=False)
    assert user.window.exports.busy and not user.window.exports.worker.job and not out.exists()
    gate.set()
    user.settle()
    assert calls == ["begun", "begun", "done"]
    assert not document.take.behind and not document.unsaved and document.history.count() == 2
    fresh = pipeline.revise(replace(refined, refinement=None), refined.settings, edits).export(tmp_path / "fresh.csv")
    np.testing.assert_allclose(read_csv(out)[1], read_csv(fresh[0])[1], atol=1e-3)

    user.enter(user.workspace.settings.numbers["stride"], 20)
    assert document.take.settings.stride == 20 and len(document.take.refinement.frames) == 4
