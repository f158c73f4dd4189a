"""A file that the user did not name, or that they changed, is never replaced; and what replacing one keeps."""

import os
import stat
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from mocap_app import MocapError
from mocap_app.edits import Rename
from mocap_app.formats import project
from mocap_app.formats.export import export
from mocap_app.formats.options import ExportOptions
from mocap_app.pipeline import outputs
from mocap_app.system.files import atomic, state_dir
from tests.command import assert_refused, mocap
from tests.takes import walking_take

KILLED = """
import os, pathlib, sys
from mocap_app.system.files import atomic
with atomic(pathlib.Path(sys.argv[1])) as draft:
    draft.write_text("half")
    os.kill(os.getpid(), 9)
"""


@pytest.fixture(autouse=True)
def _in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def contents():
    return {file.name: file.read_bytes() for file in Path().iterdir()}


def pair(frames=3):
    return walking_take(frames, people=2)


def corrected(name):
    return replace(walking_take(3), edits=(Rename(1, name),))


def test_the_users_own_clip_is_not_replaced_by_the_export_of_its_twin(short_clip):
    for name in ("take.mov", "take.mp4"):
        Path(name).write_bytes(short_clip.read_bytes())
    before = contents()
    assert_refused(mocap("run", "take.mov", "--out-dir", ".", "--format", "mp4"), "take.mp4: would be replaced")
    assert contents() == before


@pytest.mark.parametrize("by_the_app", [False, True])
def test_an_unrelated_second_file_is_not_replaced(by_the_app):
    walking_take(2).export("out.p2.bvh") if by_the_app else Path("out.p2.bvh").write_text("mine")
    before = contents()
    with pytest.raises(MocapError, match=r"out\.p2\.bvh: would be replaced"):
        pair().export("out.bvh")
    assert contents() == before


def test_an_export_replaces_a_named_file_and_its_own_earlier_files():
    Path("out.bvh").write_text("named, so meant")
    pair(3).export("out.bvh")
    pair(4).export("out.bvh")
    assert [b"Frames: 4" in text for text in contents().values()] == [True, True]


@pytest.mark.parametrize("name", ["out.bvh", "out.p2.bvh"])
def test_an_edited_export_is_replaced_only_if_the_user_confirms_it(name):
    pair().export("out.bvh")
    Path(name).write_text(Path(name).read_text() + "0")
    before = contents()
    with pytest.raises(MocapError, match=f"{name}: was changed"):
        pair(4).export("out.bvh")
    assert contents() == before
    export(pair(4), outputs.exporters_for([Path("out.bvh")]), ExportOptions(), confirmed=[Path(name)])
    assert b"Frames: 4" in contents()[name]


@pytest.mark.parametrize("save", [project.save, lambda take, path: take.export(path)], ids=["saved", "exported"])
def test_a_new_capture_does_not_erase_corrections(short_clip, save):
    save(corrected("Kim"), Path("a.mocap"))
    before = contents()
    assert_refused(mocap("run", short_clip, "-o", "a.csv", "-o", "a.mocap"), "a.mocap: holds corrections")
    with pytest.raises(MocapError, match="holds corrections"):
        walking_take(3).export("a.mocap")
    assert contents() == before


def test_a_script_may_replace_its_own_corrections_but_not_those_from_the_window():
    corrected("Kim").export("a.mocap")
    corrected("Lee").export("a.mocap")
    project.save(corrected("Max"), Path("a.mocap"))
    with pytest.raises(MocapError, match="holds corrections"):
        corrected("Lee").export("a.mocap")
    replace(project.load(Path("a.mocap")), edits=()).export("a.mocap")
    assert not project.load(Path("a.mocap")).edits


@pytest.mark.parametrize("name", ["a.bvh", "a.mocap"])
def test_permissions_are_the_old_files_or_else_the_folders(name):
    Path("usual").touch()
    (path,) = walking_take(3).export(name)
    assert path.stat().st_mode == Path("usual").stat().st_mode
    path.chmod(0o640)
    os.utime(path, (0, 0))
    walking_take(4).export(name)
    assert stat.S_IMODE(path.stat().st_mode) == 0o640
    assert path.stat().st_mtime > 0


def test_the_drafts_of_a_killed_process_go_when_anything_is_next_written(tmp_path):
    Path("there").mkdir()
    subprocess.run([sys.executable, "-c", KILLED, "there/a.bvh"])
    assert len([*Path("there").iterdir()]) == 1
    with atomic(tmp_path / "slow") as draft:
        walking_take(3).export("b.bvh")
        draft.write_text("a draft that is in use stays")
    assert not [*Path("there").iterdir(), *(state_dir() / "drafts").iterdir()]


def test_someone_who_was_added_in_the_window_is_not_erased():
    project.save(pair(), Path("a.mocap"))
    with pytest.raises(MocapError, match="holds corrections"):
        walking_take(3).export("a.mocap")
