"""`--scheduler`, on a scheduler and workers that the test starts on the loopback address."""

import os
import shutil
import socket
import subprocess
import time
from contextlib import ExitStack

import pytest

from mocap_app.batch.dependencies import CHUNK
from mocap_app.formats import project
from mocap_app.system.files import RESOURCES
from tests.batch.dask import LOOPBACK, scheduler, worker
from tests.command import MOCAP, assert_refused, millimetres, mocap, read_csv
from tests.footage import convert


@pytest.fixture
def address():
    with scheduler() as address:
        yield address


@pytest.fixture
def start(tmp_path):
    """Starts a process in a folder of its own, so that no relative path leads from one to another's files."""

    def run(name, *command, **keywords):
        (tmp_path / name).mkdir(exist_ok=True)
        process = stack.enter_context(subprocess.Popen(command, cwd=tmp_path / name, **keywords))
        stack.callback(process.kill)
        return process

    with ExitStack() as stack:
        yield run


def test_a_batch_outlives_a_worker(address, start, short_clip, short_take, tmp_path, caplog):
    (home := tmp_path / "home").mkdir()
    # A box that players skip makes the clip longer than one chunk.
    (home / "long.mp4").write_bytes(short_clip.read_bytes() + CHUNK.to_bytes(4) + b"free" + bytes(CHUNK - 8))
    (home / "bad.mp4").write_text("no video")
    (home / "shot").mkdir()
    convert(short_clip, home / "shot/%d.png", "-frames:v 3")
    short_take.export(home / "saved.mocap")
    shutil.copy(RESOURCES / "mott.safetensors", home / "mine.safetensors")
    words = ["run", "long.mp4", "bad.mp4", "shot", "saved.mocap", "--model=mine.safetensors", "--out-dir=out"]
    words += ["--format=csv", "--format=mocap", "--scheduler", address]

    doomed = start("doomed", *worker(address))
    command = start("home", MOCAP, *words, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
    deadline = time.monotonic() + 120
    while not any("long.mp4" in files for _, _, files in os.walk(tmp_path / "doomed")):
        assert command.poll() is None, command.stderr.read()
        assert time.monotonic() < deadline
        time.sleep(0.02)
    doomed.kill()
    assert not (home / "out/long.csv").exists()
    start("survivor", *worker(address))
    written, said = command.communicate(timeout=120)

    assert command.returncode == 1
    assert "mocap: bad.mp4: not a video" in said
    assert said.endswith("1 of 4 clips failed\n")
    assert all(line.startswith("mocap: ") for line in said.splitlines())
    assert len(written.split()) == 6
    assert millimetres(read_csv(home / "out/long.csv")[1], short_take.people[0].positions) < 0.1
    assert read_csv(home / "out/shot.csv")[0].tolist() == [0, 1, 2]
    take = project.load(home / "out/long.mocap")
    assert (take.clip.path, take.settings.model) == (home / "long.mp4", str(home / "mine.safetensors"))
    assert str(tmp_path / "survivor").encode() not in (home / "out/long.mocap").read_bytes()
    assert not list((tmp_path / "survivor").rglob("*.mp4"))
    assert "Traceback" not in caplog.text, "the scheduler's log stays clean"
    assert mocap(*words, cwd=home).stderr.count("already done") == 3


def test_a_scheduler_that_is_not_there(short_clip, tmp_path):
    with socket.socket() as unused:
        unused.bind((LOOPBACK, 0))
        address = f"tcp://{LOOPBACK}:{unused.getsockname()[1]}"
        words = ["run", short_clip, "-o", tmp_path / "a.csv", "--scheduler", address]
        assert_refused(mocap(*words, DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT="0.2s"), address, "no Dask scheduler")
