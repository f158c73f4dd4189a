"""What only a process of its own can show: kills, start-up, plugins, and a machine without OpenGL."""

import os
import signal
import subprocess
import sys
import textwrap
from pathlib import Path

from mocap_app.edits import Hide, SwapSides
from mocap_app.formats import project
from mocap_app.gui.state import preferences
from tests.gui.driver import TIMEOUT, click, wait_until

ROOT = Path(__file__).parents[2]
PRELUDE = """
import os, signal, sys, threading
from pathlib import Path
from mocap_app.gui.app import application
from tests.gui.driver import *

app = application()
user = Driver()
saved = Path(sys.argv[1])
"""


def run(script, path, **environment):
    command = [sys.executable, "-c", PRELUDE + textwrap.dedent(script), path]
    result = subprocess.run(
        command,
        cwd=ROOT,
        env=os.environ | environment,
        capture_output=True,
        text=True,
        timeout=TIMEOUT,
    )
    assert "Traceback" not in result.stderr, result.stderr
    return result.returncode


def recover(user):
    assert "pair.mocap" in user.banners.messages["recovery"]
    click(user.banners, "Recover")
    user.settle()
    assert not user.banners.messages
    assert user.window.isWindowModified()
    return user.document.take


def test_the_command_opens_its_argument_and_keeps_a_log(launch, saved):
    with subprocess.Popen([sys.executable, ROOT / "main.py", saved]) as app:
        try:
            wait_until(lambda: preferences.recent_files() or app.poll() is not None)
        finally:
            app.terminate()
    assert preferences.recent_files() == [saved]
    log = preferences.log_file().read_text()
    assert all(fact in log for fact in ("Python 3", "mocap-app ", "torch ", "1366x768 at 1x", "OpenGL by "))
    assert "WARNING" not in log and "ERROR" not in log


def test_a_kill_during_editing_loses_nothing(launch, saved):
    script = """
        user.open(saved)
        user.press("H", "Ctrl+S", "Down")
        user.enter(user.workspace.settings.numbers["smoothing"], 2)
        user.press("S")
        os.kill(os.getpid(), signal.SIGKILL)
    """
    assert run(script, saved) == -signal.SIGKILL
    assert project.load(saved).edits == (Hide(1, True),)
    launch().quit()  # An offer that is passed over stands.

    user = launch()
    assert recover(user).edits == (Hide(1, True), SwapSides(2, 0, 1))
    assert not launch().banners.messages  # The work of a window that is running is not on offer.
    user.press("Ctrl+S")
    assert project.load(saved).edits == (Hide(1, True), SwapSides(2, 0, 1))
    undone = []
    while user.document.history.canUndo():
        text = user.document.history.undoText()
        user.press("Ctrl+Z")
        undone.append((text, user.document.take.settings.smoothing, len(user.document.take.edits)))
    assert undone == [("Swap sides", 2, 1), ("Change smoothing", 1, 1), ("Hide person", 1, 0)]
    user.quit()
    assert not launch().banners.messages


def test_a_kill_during_a_save_loses_nothing(launch, saved):
    # The system kills a process that writes past its limit, so this dies with half of the project on disk.
    script = """
        import resource
        user.open(saved)
        user.press("H")
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, (saved.stat().st_size // 2,) * 2)
        user.press("Ctrl+S")
    """
    before = saved.read_bytes()
    assert run(script, saved) == -signal.SIGXFSZ
    assert [draft.stat().st_size for draft in saved.parent.glob(".mocap-*/*")] == [len(before) // 2]
    assert saved.read_bytes() == before
    assert recover(launch()).edits == (Hide(1, True),)


def test_without_opengl_the_rest_works_and_the_window_s_thread_imports_no_heavy_library(launch, clip):
    script = """
        def watch(event, arguments):
            if event == "import" and threading.current_thread() is threading.main_thread():
                assert arguments[0] not in ("torch", "openvino", "av", "cv2"), arguments[0]
        sys.addaudithook(watch)
        assert not {"torch", "openvino", "av", "cv2"} & sys.modules.keys()
        user.open(saved)
        user.press("Right")
        viewport = user.workspace.viewport
        assert "OpenGL" in viewport.note and not viewport.solid.isEnabled()
        assert (pixels(viewport) == (0xE6, 0x9F, 0x00)).all(-1).sum() > 100  # The left side's sticks.
        assert user.video.picture and len(user.video.poses) == 2 and user.workspace.plots.readout.text()
        user.quit()
    """
    assert run(script, clip, QT_XCB_GL_INTEGRATION="none") == 0


def test_plugins_appear_and_a_broken_one_is_reported(launch, saved, tmp_path):
    (info := tmp_path / "extras-1.0.dist-info").mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: extras\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text(
        "[mocap_app.detectors]\nsharp = extras:unused\nshattered = absent:thing\n"
        "[mocap_app.lifters]\ntwin = extras:unused\n"
        "[mocap_app.exporters]\nnames = extras:NAMES\n"
    )
    (tmp_path / "extras.py").write_text(
        "from mocap_app.formats import Exporter\n"
        "NAMES = Exporter('A list of names', '.names', 'extras:write')\n"
        "def write(take, path, options, progress): path.write_text(take.people[0].name)\n"
        "def unused(device, progress): pass\n"
    )
    script = """
        user.open(saved)
        assert "shattered from extras" in user.banners.messages["plugins"]
        panel = user.workspace.settings
        assert panel.detector.findText("sharp") > 0 and panel.model.findText("twin") > 0
        user.export("A list of names", typing(saved.with_suffix("")))
        user.quit()
    """
    assert run(script, saved, PYTHONPATH=str(tmp_path)) == 0
    assert saved.with_suffix(".names").read_text() == "Person 1"
