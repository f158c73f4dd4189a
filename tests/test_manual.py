"""Every example in the README and the docs is run, page by page and in order, in a folder with the files it names."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from PySide6.QtWidgets import QApplication

from mocap_app import capture, cli
from mocap_app.system.files import RESOURCES
from tests.batch.dask import scheduler, worker
from tests.footage import convert
from tests.formats.characters import make_character
from tests.formats.test_keypoint_files import alphapose, openpose
from tests.gui.display import xvfb
from tests.manual import BLOCK, DOCS, lines
from tests.shipping.checks import assert_window_opens

ELSEWHERE = {
    "installing.md": "tests/shipping",
    "plugins.md": "tests/test_plugins.py",
    "research.md": "tests/shipping/test_training_pages.py and tests/train/test_architectures.py",
    "training.md": "tests/shipping/test_training_pages.py",
}
"""Pages that need a setting of their own, and the tests that run them."""
SET_UP = "python3 packaging/start.py"
"""`.ci/run` runs this, and `packaging/check_fresh_debian.sh` runs it on a bare system. Further words go to `mocap`."""
DOCUMENTED_SCHEDULER = "tcp://127.0.0.1:8786"


def blocks(page):
    found = BLOCK.findall(page.read_text(encoding="utf-8"))
    return [(language, code) for language, code in found if language in ("sh", "python")]


PAGES = [page for page in (DOCS.parent / "README.md", *sorted(DOCS.glob("*.md"))) if blocks(page)]


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("manual")
    clip = convert(RESOURCES / "sample.mp4", folder / "clip.mp4", "-vf fps=30,scale=-16:360 -frames:v 42 -crf 12")
    (folder / "footage").mkdir()
    convert(clip, folder / "footage/jump.mp4", "-frames:v 3")
    take = capture(clip)
    take.export(folder / "take.mocap")
    frames = [[points] for points in take.observations.tracks[1].keypoints]
    alphapose(folder, frames).rename(folder / "alphapose-results.json")
    (folder / "openpose_output").mkdir()
    openpose(folder / "openpose_output", frames)
    make_character().write(folder / "hero.glb")
    yield folder
    if qt := QApplication.instance():  # `mocap inspect` starts one, without a display.
        qt.shutdown()


@pytest.mark.parametrize("page", [page for page in PAGES if page.name not in ELSEWHERE], ids=lambda page: page.name)
def test_a_page(page, files, tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(shutil.copytree(files, tmp_path / "work"))
    names = {}
    for language, code in blocks(page):
        if language == "python":
            exec(code, names)
            continue
        for line in lines(code):
            program, *words = shlex.split(line.replace(SET_UP, "mocap"), comments=True)
            assert program == "mocap", f"nothing runs this example: {line}"
            if line.startswith(SET_UP) and words in ([], ["test"], ["bundle"]):
                continue
            if words[:1] == ["train"]:  # The researcher's job in tests/gui/test_workflows.py runs it.
                continue
            if not words or Path(words[0]).suffix:
                open_window(words)
            else:
                run([str(found) for word in words for found in (Path().glob(word) if "*" in word else [word])], capfd)


def run(words, capfd):
    if ".fbx" in " ".join(words) and not shutil.which("blender"):
        pytest.skip("Blender is not installed")
    capfd.readouterr()
    if "--scheduler" in words:
        place = words.index(DOCUMENTED_SCHEDULER)
        with scheduler() as words[place], subprocess.Popen(worker(words[place]), stderr=subprocess.DEVNULL) as helper:
            try:
                status, (written, said) = cli.main([*words, "--again"]), capfd.readouterr()
            finally:
                helper.kill()
    else:
        status, (written, said) = cli.main(words), capfd.readouterr()
    assert status == 0, said
    assert "has no effect" not in said
    assert written
    assert all(Path(name).stat().st_size for name in written.splitlines())


def open_window(words):
    (home := Path(f"home {words}").absolute()).mkdir()
    with xvfb() as display:
        environment = {"DISPLAY": display, "XDG_STATE_HOME": home, "QT_QPA_PLATFORM": "xcb"}
        command = [sys.executable, DOCS.parent / "main.py", *(Path(word).absolute() for word in words)]
        title = Path(words[0]).stem if words else "Mocap"
        assert_window_opens(command, title, home, os.environ | environment)


def test_no_example_escapes_by_naming_no_language():
    for page in (DOCS.parent / "README.md", *DOCS.glob("*.md")):
        others = BLOCK.sub("", page.read_text(encoding="utf-8"))
        assert not re.search(r"^(mocap|python3?|pip|import|from) ", "".join(others.split("```")[1::2]), re.M), page.name
