"""No work is lost or given to someone else, and no file is replaced unasked."""

import csv
import threading
from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QPoint
from PySide6.QtTest import QTest

from mocap_app import pipeline
from mocap_app.edits import Hide, Rename, SwapSides
from mocap_app.formats import EXPORTERS, project
from mocap_app.formats.export import export
from mocap_app.formats.options import ExportOptions
from mocap_app.gui.dialogs.export import ExportDialog
from mocap_app.registry import SHIPPED
from tests.command import mocap
from tests.gui.driver import LEFT, click, pause, pick, pressing, typing, wait_until


def hold(worker):
    """Keeps the worker busy, as a slow disk would, until the event is set."""
    release = threading.Event()
    worker.enqueue(lambda: release.wait(30))
    return release


def start_opening_another(editor, take, path):
    project.save(take, path)
    release = hold(editor.window.files.reader)
    editor.window.files.open(path)
    return release


@pytest.mark.parametrize("answer", ["Save", "Cancel"])
def test_an_edit_made_while_another_file_opens_is_asked_about(editor, take, saved, tmp_path, answer):
    release = start_opening_another(editor, take, other := tmp_path / "other.mocap")
    editor.press("H", settle=False)
    editor.expect(pressing(answer))
    release.set()
    editor.settle()
    if answer == "Save":
        assert (editor.document.path, project.load(saved).edits) == (other, (Hide(1, True),))
    else:
        assert (editor.document.path, editor.document.take.edits) == (saved, (Hide(1, True),))


def test_a_dialog_is_answered_for_the_take_that_it_was_opened_on(editor, take, saved, tmp_path):
    release = start_opening_another(editor, take, tmp_path / "other.mocap")

    def name_slowly(dialog):
        release.set()
        pause(500)
        typing("Ada")(dialog)

    editor.expect(name_slowly, pressing("Save"))
    editor.press("F2")
    assert (editor.document.name, editor.document.take.edits) == ("other.mocap", ())
    assert project.load(saved).edits == (Rename(1, "Ada"),)


def test_an_edit_made_during_the_save_before_closing_is_asked_about(editor, saved):
    editor.press("H")
    release = hold(editor.window.files.writer)
    editor.expect(pressing("Save"))
    editor.press("Ctrl+W", settle=False)
    wait_until(lambda: editor.window.files.writer.job)
    editor.press("S", settle=False)
    editor.expect(pressing("Save"))
    release.set()
    editor.settle()
    assert not editor.document.clip
    assert project.load(saved).edits == (Hide(1, True), SwapSides(1, 0, 1))


@pytest.fixture
def weights(editor, tmp_path):
    """The user's own, loaded after one edit."""
    (path := tmp_path / "mine.safetensors").write_bytes(SHIPPED["mott"].read_bytes())
    editor.press("S")
    editor.expect(typing(path))
    pick(editor.workspace.settings.model, "Your own weights…")
    editor.settle()
    return path


def test_an_undo_that_fails_changes_nothing(editor, weights):
    pick(editor.workspace.settings.model, "MOTT")
    editor.settle()
    weights.unlink()
    version, take = editor.document.version, editor.document.take
    editor.press("Ctrl+Z")
    assert "mine.safetensors" in editor.banners.messages["error"]
    assert (editor.document.version, editor.document.take, editor.document.history.index()) == (version, take, 3)


def test_a_step_that_fails_takes_no_other_with_it(editor, weights):
    editor.press("H")
    weights.unlink()
    version, take = editor.document.version, editor.document.take
    editor.press("Del")
    assert (editor.document.version, editor.document.take) == (version, take)


def test_a_bad_model_chosen_during_a_capture_does_not_cost_the_capture(editor, tmp_path):
    before = editor.document.take
    click(editor.workspace.settings, "Capture the Whole Clip")
    editor.document.configure("Change model", model=str(tmp_path / "gone.safetensors"))
    editor.settle()
    assert "gone.safetensors" in editor.banners.messages["error"]
    assert editor.document.take.observations is editor.document.version.base.observations is not before.observations
    assert editor.document.version.settings == before.settings


def test_a_height_stays_with_the_person_it_was_stated_for(editor):
    document, panel = editor.document, editor.workspace.settings
    QTest.mouseClick(panel.given["height"], LEFT, pos=QPoint(6, 10))
    editor.enter(panel.numbers["height"], 2.4)
    document.choose(2)
    assert panel.whose.text() == "of Person 1"
    document.choose(1)
    editor.mark(16, 31)
    editor.choose("Discard")
    editor.choose("Trim")
    assert [(person.number, person.height) for person in document.people] == [(2, pytest.approx(1.72))]
    assert "height was given has gone" in panel.notes.text()

    for _ in range(2):
        QTest.mouseClick(panel.given["height"], LEFT, pos=QPoint(6, 10))
    editor.enter(panel.numbers["height"], 2.35)
    editor.choose("Remove Trim")
    assert [person.height > 2.3 for person in document.people] == [False, True]


def test_a_stopped_capture_says_so_and_can_be_finished(user, take, tmp_path):
    tracks = {number: track[:12] for number, track in take.observations.tracks.items()}
    stopped = replace(take, observations=replace(take.observations, tracks=tracks, stopped_at=12))
    project.save(pipeline.revise(stopped, take.settings, [Rename(2, "Ada")]), path := tmp_path / "part.mocap")
    said = "frames 12 to 31 are not done"
    assert said in mocap("run", path, "-o", tmp_path / "part.csv").stderr

    user.open(path)
    assert said in user.banners.messages["capture"]
    user.press("Ctrl+S")
    assert said in user.window.status.currentMessage()
    summaries = []
    user.export("OpenSim", typing(tmp_path / "part"), first=lambda dialog: summaries.append(dialog.summary.text()))
    assert said in summaries[0] and said in user.banners.messages["export"]

    click(user.banners, "Go On")
    user.settle()
    assert [(person.name, len(person.frames)) for person in user.document.people] == [("Person 1", 32), ("Ada", 32)]
    assert "capture" not in user.banners.messages and "stopped" not in user.workspace.settings.notes.text()
    user.press("Ctrl+Z")
    assert said in user.banners.messages["capture"]


@pytest.mark.parametrize(("choice", "frames"), [("The marked range", range(10, 20)), ("The whole take", range(32))])
def test_the_export_dialog_offers_the_marked_range(editor, tmp_path, choice, frames):
    summaries = []

    def choose(dialog):
        assert dialog.span.currentText() == "The marked range"
        pick(dialog.span, choice)
        summaries.append(dialog.summary.text())

    editor.mark(10, 19)
    editor.export("A spreadsheet: joint positions", lambda dialog: dialog.accept(), first=choose)
    [written] = tmp_path.glob("*.csv")
    assert f"frames {frames[0]} to {frames[-1]}" in summaries[0]
    assert f"{written.name}: Person 1, Person 2" in summaries[0]
    with written.open() as file:
        rows = [row for row in csv.DictReader(file) if row["person"] == "1"]
    assert [int(row["frame"]) for row in rows] == list(frames)
    assert np.allclose([float(row["hips_x"]) for row in rows], editor.document.person.root[frames, 0], atol=1e-4)
    assert len(editor.document.person.frames) == 32


@pytest.mark.parametrize("name", sorted(EXPORTERS.keys() - {"fbx"}))
def test_the_dialog_names_the_files_that_are_written(user, take, clip, tmp_path, name):
    dialog = ExportDialog(user.window, EXPORTERS, clip, 30, range(4, 8))
    dialog.describe(take)
    dialog.format.select(name)
    path = tmp_path / f"out{EXPORTERS[name].suffix}"
    written = export(take.during(range(4, 8)), {path: EXPORTERS[name]}, ExportOptions())
    assert sorted(written) == sorted(dialog.files(path))


def test_a_second_person_s_file_is_replaced_only_if_the_user_agrees(editor, tmp_path):
    (mine := tmp_path / "out.p2.bvh").write_text("mine")
    editor.export("A Mixamo rig", typing(tmp_path / "out"), pressing("No"))
    assert (mine.read_text(), (tmp_path / "out.bvh").exists()) == ("mine", False)
    editor.export("A Mixamo rig", typing(tmp_path / "out"), pressing("Yes"))
    assert mine.read_text().startswith("HIERARCHY")


def test_a_file_that_appears_during_an_export_is_not_replaced(editor, tmp_path):
    release = hold(editor.window.exports.worker)
    editor.export("A Mixamo rig", typing(tmp_path / "out"), settle=False)
    wait_until(lambda: editor.window.exports.busy)
    (mine := tmp_path / "out.p2.bvh").write_text("mine")
    release.set()
    editor.settle()
    assert "out.p2.bvh" in editor.banners.messages["error"]
    assert (mine.read_text(), (tmp_path / "out.bvh").exists()) == ("mine", False)


def test_saving_asks_before_replacing_a_project_that_changed_meanwhile(editor, take, saved, tmp_path):
    project.save(replace(take, edits=(Rename(1, "Elsewhere"),)), saved)
    editor.expect(pressing("No"), typing(tmp_path / "mine"))
    editor.press("H", settle=False)
    editor.press("Ctrl+S")
    assert project.load(saved).edits == (Rename(1, "Elsewhere"),)
    editor.press("S", "Ctrl+S")
    assert len(project.load(tmp_path / "mine.mocap").edits) == 2
