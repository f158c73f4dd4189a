"""What all exports share: the choice of format, and files that appear together or not at all."""

import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from mocap_app.errors import Cancelled, MocapError
from mocap_app.formats import EXPORTERS, Exporter, format_of
from mocap_app.formats.export import check, export
from mocap_app.formats.options import ExportOptions
from tests.formats.helpers import read_rows, write
from tests.takes import walking_take

WITHOUT_BLENDER = [name for name in EXPORTERS if name != "fbx"]


def test_the_table_of_formats_needs_only_the_standard_library():
    code = "import sys, mocap_app.formats.options; assert 'numpy' not in sys.modules"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize(("name", "expected"), [("a.csv", "csv"), ("a.b.Angles.CSV", "angles"), ("angles.csv", "csv")])
def test_the_longest_suffix_picks_the_format(name, expected):
    assert format_of(Path(name)) == expected


def test_an_unknown_suffix_lists_the_known():
    with pytest.raises(MocapError, match=r"a\.xyz: .*\.bvh"):
        format_of(Path("a.xyz"))


@pytest.mark.parametrize("bad", [{"fps": 0}, {"fps": float("nan")}, {"fps": 1e9}, {"preset": "x"}, {"space": "x"}])
def test_senseless_options_are_refused(bad):
    with pytest.raises(MocapError):
        ExportOptions(**bad)


@pytest.mark.parametrize("name", WITHOUT_BLENDER)
def test_one_frame_is_enough(tmp_path, name):
    path, *setup_files = write(walking_take(1), tmp_path / f"é 100% {EXPORTERS[name].suffix}")
    assert set(tmp_path.iterdir()) == {path, *setup_files}
    assert len(setup_files) == (2 if name == "trc" else 0)
    assert path.stat().st_size > 500


def test_hidden_people_are_left_out(tmp_path):
    take = walking_take(3, people=3)
    first, *others = take.people
    paths = write(replace(take, people=(replace(first, hidden=True), *others)), tmp_path / "a.bvh", tmp_path / "a.csv")
    assert [path.name for path in paths] == ["a.bvh", "a.p3.bvh", "a.csv"]
    assert {row["person"] for row in read_rows(tmp_path / "a.csv")} == {"2", "3"}
    with pytest.raises(MocapError, match="nobody to export"):
        write(replace(take, people=(replace(first, hidden=True),)), tmp_path / "b.csv")


@pytest.mark.parametrize("name", WITHOUT_BLENDER)
def test_cancelling_leaves_the_old_file_and_nothing_else(tmp_path, name):
    path = tmp_path / f"a{EXPORTERS[name].suffix}"
    path.write_text("old")

    def cancel(stage, done, total):
        if done or name in ("csv", "angles"):
            raise Cancelled

    with pytest.raises(Cancelled):
        export(walking_take(3, people=2), {path: EXPORTERS[name]}, ExportOptions(), cancel)
    assert [(left, left.read_text()) for left in tmp_path.iterdir()] == [(path, "old")]


def test_a_blocked_second_file_stops_the_first(tmp_path):
    (tmp_path / "a.p2.bvh").mkdir()
    with pytest.raises(MocapError, match=r"a\.p2\.bvh: .*folder"):
        write(walking_take(3, people=2), tmp_path / "a.csv", tmp_path / "a.bvh")
    assert [path.name for path in tmp_path.iterdir()] == ["a.p2.bvh"]


def write_and_block(take, path, options, progress):
    """A plugin's writer, during whose work a folder takes the place of an earlier output."""
    path.write_text("new")
    (path.parent.parent / "c.trc").mkdir()


def test_files_already_moved_into_place_are_taken_back(tmp_path):
    (tmp_path / "a.csv").write_text("old")
    outputs = {tmp_path / name: EXPORTERS[name[2:]] for name in ("a.csv", "b.bvh", "c.trc")}
    outputs[tmp_path / "d.txt"] = Exporter("Text", ".txt", f"{__name__}:write_and_block")
    with pytest.raises(MocapError, match=r"c\.trc: cannot be written"):
        export(walking_take(3), outputs, ExportOptions())
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.csv", "c.trc"]
    assert (tmp_path / "a.csv").read_text() == "old"


def test_the_source_is_never_overwritten(tmp_path):
    video = tmp_path / "clip.mp4"
    video.write_text("footage")
    with pytest.raises(MocapError, match="its own input"):
        write(walking_take(3, path=video), video)
    assert video.read_text() == "footage"


def test_what_is_bound_to_fail_is_found_before_the_capture(tmp_path, monkeypatch):
    monkeypatch.setenv("MOCAP_BLENDER", str(tmp_path / "blender"))
    options = ExportOptions(character=tmp_path / "hero.glb")
    for name, cause in (("no/a.csv", "cannot be written"), ("a.fbx", "MOCAP_BLENDER"), ("a.glb", "hero.glb")):
        with pytest.raises(MocapError, match=cause):
            check({tmp_path / name: EXPORTERS[name[-3:]]}, options, tmp_path / "clip.mp4")


@pytest.mark.parametrize(("name", "seconds"), [("a.c3d", 66), ("a.bvh", 2001)])
def test_too_many_frames_are_refused(tmp_path, name, seconds):
    with pytest.raises(MocapError, match="lower the rate"):
        write(walking_take(2, fps=1 / seconds), tmp_path / name, fps=1000)
