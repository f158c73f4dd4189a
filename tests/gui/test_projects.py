"""Saving, closing, moved videos and exports."""

import shutil

import pytest

from mocap_app.edits import Hide
from mocap_app.formats import EXPORTERS, project
from mocap_app.formats.options import ExportOptions
from mocap_app.gui.dialogs.destinations import DESTINATIONS
from mocap_app.gui.dialogs.export import ExportDialog
from mocap_app.gui.state import preferences
from tests.gui.driver import click, pick, pressing, typing, wait_until


def test_saving_waits_for_the_last_edit(editor, saved, tmp_path):
    editor.press("H", "Ctrl+S", settle=False)
    editor.settle()
    assert project.load(saved).people[0].hidden
    assert not editor.window.isWindowModified()
    editor.expect(typing(tmp_path / "copy [*]"))
    editor.press("Ctrl+Shift+S")
    assert project.load(tmp_path / "copy [*].mocap").edits == (Hide(1, True),)
    assert editor.window.windowHandle().title() == "copy [*].mocap - Mocap"


def test_closing_asks_first(editor, saved):
    editor.press("H")
    for key in ("Ctrl+W", "Ctrl+Q"):
        editor.expect(pressing("Cancel"))
        editor.press(key)
        assert editor.window.isVisible()
        assert editor.document.unsaved
    editor.expect(pressing("Save"))
    editor.press("Ctrl+Q", settle=False)
    wait_until(editor.window.isHidden)
    assert project.load(saved).people[0].hidden
    assert not list((preferences.folder() / "unsaved").iterdir())


def test_a_save_that_fails_keeps_the_window_and_the_work(user, take, tmp_path):
    (folder := tmp_path / "stick").mkdir()
    project.save(take, folder / "pair.mocap")
    user.open(folder / "pair.mocap")
    user.press("H")
    shutil.rmtree(folder)
    user.expect(pressing("Save"))
    user.press("Ctrl+Q")
    assert "cannot be written" in user.banners.messages["error"]
    assert user.window.isVisible()
    assert user.document.unsaved
    user.expect(typing(tmp_path / "safe"))
    click(user.banners, "Save Elsewhere…")
    user.settle()
    assert project.load(tmp_path / "safe.mocap").people[0].hidden and not user.banners.messages


def test_a_moved_video_is_asked_for(user, take, clip, saved, tmp_path):
    (tmp_path / "elsewhere").mkdir()
    video = shutil.copy(clip, tmp_path / "was here.mp4")
    project.save(project.relink(take, video), saved)
    moved = video.rename(tmp_path / "elsewhere" / "now here.mp4")
    user.open(saved)
    assert "was here.mp4" in user.banners.messages["video"]
    assert (user.video.picture, len(user.video.poses)) == (None, 2)
    user.press("H")

    for answer in (saved, moved):
        user.expect(typing(answer))
        click(user.banners, "Locate the Video…")
        user.settle()
        assert (user.video.picture is not None) == (not user.banners.messages) == (answer == moved)
    user.press("Ctrl+S")
    again = project.load(saved)
    assert (again.clip.path, again.edits) == (moved, (Hide(1, True),))


def test_each_destination_suggests_a_format_and_only_its_options(user, clip):
    assert {destination.format for destination in DESTINATIONS.values()} == set(EXPORTERS)
    dialog = ExportDialog(user.window, EXPORTERS, clip, 30)
    dialog.in_place.setChecked(True)
    for row, destination in enumerate(DESTINATIONS.values()):
        dialog.destination.setCurrentRow(row)
        assert dialog.exporter is EXPORTERS[destination.format]
        offered = {name for name in vars(ExportOptions()) if getattr(dialog, name).isVisibleTo(dialog)}
        assert offered == set(dialog.exporter.options)
        assert dialog.options == ExportOptions(preset=destination.preset, in_place="in_place" in offered)


def test_options_reach_the_file(editor, tmp_path):
    def resample(dialog):
        dialog.resample.setChecked(True)
        dialog.fps.setValue(50)

    editor.export("A Mixamo rig", typing(tmp_path / "game.bvh"), first=resample)
    text = (tmp_path / "game.bvh").read_text()
    assert "mixamorig:Hips" in text
    assert float(text.split("Frame Time:")[1].split()[0]) == pytest.approx(0.02)


def test_a_character_that_cannot_be_used_is_named_and_nothing_is_written(editor, tmp_path):
    (character := tmp_path / "hero.glb").write_text("not a model")

    answers = typing(character), typing(tmp_path / "out")
    editor.export("Godot or the web", *answers, first=lambda dialog: pick(dialog.character, "Your own"))
    assert "hero.glb" in editor.banners.messages["error"]
    assert not (tmp_path / "out.glb").exists()
