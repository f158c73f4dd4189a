"""What cannot be done gives one line, exit status 1 and no file, through the real command."""

import os
import pty
import shutil
import signal
import subprocess
import termios
from pathlib import Path

import pytest

from mocap_app.system.files import RESOURCES
from tests.command import MOCAP, assert_refused, mocap
from tests.footage import ffmpeg

BAD_INPUTS = {
    "missing.mp4": (lambda path: None, "No such file"),
    "empty.mp4": (Path.touch, "empty"),
    "text.mp4": (lambda path: path.write_text("Filmed on Tuesday.\n" * 100), "not a video"),
    "text.jpg": (lambda path: path.write_text("Filmed on Tuesday."), "not an image"),
    "text.mocap": (lambda path: path.write_text("Filmed on Tuesday."), "not a project"),
    "sound.m4a": (lambda path: ffmpeg("-f", "lavfi", "-i", "sine=d=1", path), "sound but no picture"),
    "nobody.mp4": (lambda path: ffmpeg("-f", "lavfi", "-i", "smptebars=d=0.4", path), "nobody"),
}


@pytest.mark.parametrize("name", BAD_INPUTS)
def test_a_bad_input(tmp_path, name):
    make, cause = BAD_INPUTS[name]
    make(tmp_path / name)
    (tmp_path / "old.csv").write_text("earlier work")
    before = set(tmp_path.iterdir())
    assert_refused(mocap("run", name, "-o", "old.csv", "-o", "new.bvh", cwd=tmp_path), name, cause)
    assert set(tmp_path.iterdir()) == before
    assert (tmp_path / "old.csv").read_text() == "earlier work"


def test_a_name_with_a_line_break_stays_on_one_line(tmp_path):
    assert_refused(mocap("run", "two\nlines.mp4", "-o", "a.csv", cwd=tmp_path), "two\\nlines.mp4")


# Permissions do not stop root, so these are unwritable for other reasons.
@pytest.mark.parametrize(
    ("words", "phrase"),
    [
        ("-o good.csv -o missing/a.csv", "missing/a.csv: cannot be written"),
        ("-o clip.mp4/a.csv", "clip.mp4/a.csv: cannot be written"),
        ("-o folder.csv", "it is a folder"),
        (f"-o {'long' * 80}.csv", "cannot be written"),
        ("--out-dir clip.mp4/out --format csv", "cannot be made"),
        ("-o a.xyz", "unknown format"),
        ("--out-dir out --format xyz", "no format called xyz"),
        ("-o ./clip.mp4", "overwrite an input"),
        ("-o link.mp4", "overwrite an input"),
        ("--out-dir . --format mp4", "overwrite an input"),
        ("-o a.csv -o folder.csv/../a.csv", "named twice"),
        ("clip.mov --out-dir out --format csv", "would come from clip.mp4 too"),
        ("clip.mov -o a.csv", "-o takes one clip"),
        ("", "say where"),
        ("-o a.glb --character missing.glb", "missing.glb"),
        ("-o a.csv --height 175", "height must be from 0.5 to 2.5 metres"),
        ("-o a.csv --model missing.safetensors", "weights file"),
        ("-o a.bvh --fps 0", "frame rate"),
    ],
    ids=lambda text: text[:30],
)
def test_what_is_bound_to_fail_does_so_before_the_clip_is_read(tmp_path, words, phrase):
    (tmp_path / "clip.mp4").write_text("Reading this would give another message.")
    (tmp_path / "link.mp4").symlink_to("clip.mp4")
    (tmp_path / "folder.csv").mkdir()
    before = set(tmp_path.rglob("*"))
    assert_refused(mocap("run", "clip.mp4", *words.split(), cwd=tmp_path), phrase)
    assert set(tmp_path.rglob("*")) == before


def test_a_disk_that_fills_leaves_no_output(short_take, tmp_path):
    saved = short_take.export(tmp_path / "take.mocap")[0]
    room = short_take.export(tmp_path / "size.angles.csv")[0].stat().st_size + 100
    (out := tmp_path / "out").mkdir()
    command = ["prlimit", f"--fsize={room}", MOCAP, "run", saved, "-o", "a.angles.csv", "-o", "b.mocap"]
    assert_refused(subprocess.run(command, cwd=out, capture_output=True, text=True), "b.mocap: cannot be written")
    assert not list(out.iterdir())


@pytest.mark.parametrize(("stage", "sent"), [("Finding people", signal.SIGINT), ("Exporting", signal.SIGTERM)])
def test_stopping_it_midway_leaves_nothing(short_take, tmp_path, stage, sent):
    source = RESOURCES / "sample.mp4" if sent == signal.SIGINT else short_take.export(tmp_path / "take.mocap")[0]
    (out := tmp_path / "out").mkdir()
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 80))
    with subprocess.Popen([MOCAP, "run", source, "-o", "a.mp4", "-o", "a.csv"], cwd=out, stderr=terminal) as process:
        os.close(terminal)
        shown = b""
        while stage.encode() not in shown or b"%|" not in shown:
            shown += os.read(screen, 4096)
        process.send_signal(sent)
    shown += os.read(screen, 65536)
    os.close(screen)
    assert process.returncode == 130
    assert b"mocap: stopped" in shown
    assert b"Traceback" not in shown
    assert not list(out.iterdir())


def test_the_sample_to_a_place_that_is_not_there(tmp_path):
    assert_refused(mocap("sample", "missing/a.mp4", cwd=tmp_path), "missing/a.mp4: cannot be written")


def test_the_window_without_a_file_or_a_display(tmp_path):
    assert_refused(mocap("missing.mp4", cwd=tmp_path), "missing.mp4: no such file")
    shutil.copy(RESOURCES / "sample.mp4", tmp_path)
    assert_refused(mocap("sample.mp4", cwd=tmp_path, DISPLAY="", WAYLAND_DISPLAY="", QT_QPA_PLATFORM=""), "no display")
