"""How long the real window makes a user wait, under Xvfb with software OpenGL.

python -m benchmarks.window CLIP

The clip needs a person in its first 30 frames, and more frames than that. A time runs from the key press until every
pane has painted the result. Those of steps and jumps are medians.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np
from PySide6.QtCore import QEventLoop, QObject, Qt, QTimer, Signal, SignalInstance
from PySide6.QtGui import QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from benchmarks.tables import timed
from mocap_app.gui.app import application
from tests.gui.display import environment, xvfb
from tests.gui.driver import Driver, pause, typing, wait_until

SCREEN = "1366x768"
LONGEST_CAPTURE = 15
"""Seconds, after which the capture is stopped and the poses so far are used."""
STEPS, JUMPS = 30, 12
KEY_REPEAT = 33
"""Milliseconds between one step and the next."""
_UNTIL_PAINTED = """
import os
from mocap_app import cli
from mocap_app.gui.panes.welcome import WelcomePage
WelcomePage.paintEvent = lambda *_: os._exit(0)
cli.main([])
"""

Figures = dict[str, float]
"""Seconds, by name."""


class _Either(QObject):
    came = Signal()


def measure(clip: Path) -> dict[str, float]:
    """Milliseconds, by name. The window has a process of its own, so what the caller has imported does not count."""
    with tempfile.TemporaryDirectory() as folder, xvfb(SCREEN) as display:

        def run(*words: str | Path) -> bytes:
            variables = os.environ | environment(display, Path(folder))
            return subprocess.check_output([sys.executable, *words], env=variables, cwd=Path(__file__).parents[1])

        figures = {"window on screen": min(timed(lambda: run("-c", _UNTIL_PAINTED)) for _ in range(2))}
        figures |= json.loads(run("-m", __spec__.name, clip.absolute(), folder))
    return {f"{name}, ms": 1000 * seconds for name, seconds in figures.items()}


def _use_the_window(clip: Path, folder: Path) -> Figures:
    app, user = application(), Driver()
    wait_until(lambda: user.workspace.plots)
    figures = _capture(user, clip) | _scrub(user) | _correct(user, folder) | _inspect(user) | _open_long(user, folder)
    user.quit()
    app.shutdown()
    return figures


def _capture(user: Driver, clip: Path) -> Figures:
    with _heartbeat() as beats:
        first_picture = _until(lambda: user.window.files.open(clip), user.window.decoder.decoded)
        wait_until(lambda: not user.document.detecting or beats[-1] - beats[0] > LONGEST_CAPTURE)
    if user.document.detecting:
        user.window.captures.stop()
    user.settle()
    assert user.document.people, user.banners.messages
    return {"open a clip, to its first picture": first_picture, "longest stall during capture": np.diff(beats).max()}


def _scrub(user: Driver) -> Figures:
    decoder, pose = user.window.decoder, user.workspace.viewport.drawn
    picture, previews = decoder.decoded, timed(lambda: wait_until(lambda: decoder.previews.finished))
    user.press("Home")
    steps = [_until(lambda: _press(user, "Right"), picture, pose) for _ in range(STEPS)]
    frames = np.random.default_rng(0).permutation(np.delete(np.arange(user.playhead.count), user.playhead.frame))
    either = _Either()
    for signal in (picture, decoder.previewed):
        signal.connect(either.came)
    seeks = (partial(user.playhead.seek, frame) for frame in frames[:JUMPS].tolist())
    jumps = np.array([_waits(seek, either.came, pose, picture) for seek in seeks])
    return {
        "step to the next frame": median(steps),
        "make the previews, after the capture": previews,
        "jump to a frame, picture and pose": median(jumps[:, :2].max(1)),
        "the slowest of those": jumps[:, :2].max(),
        "jump, until the picture is sharp": median(jumps[:, 2]),
        "the slowest of these": jumps[:, 2].max(),
    }


def _correct(user: Driver, folder: Path) -> Figures:
    user.playhead.seek(int(np.median(user.document.person.frames)))
    user.settle()
    correction = _until(lambda: _press(user, "S"), user.document.take_changed, user.workspace.viewport.drawn)
    user.settle()
    named = []

    def name(file: str) -> Callable[[object], None]:
        return lambda dialog: (typing(folder / file)(dialog), named.append(time.perf_counter()))

    user.export("Blender: bones to retarget", name("take.bvh"))
    exported = time.perf_counter()
    user.expect(name("take.mocap"))
    user.press("Ctrl+S")
    return {"correction": correction, "export BVH": exported - named[0], "save": time.perf_counter() - named[1]}


def _inspect(user: Driver) -> Figures:
    user.press("Home")
    figures = {"open the inspector": timed(lambda: (user.press("F6"), pause(1), user.settle()))}
    for title in ("Sampling", "Attention"):
        user.show(title)
        signals = user.window.inspector.shown, user.window.decoder.decoded, user.workspace.viewport.drawn
        steps = [_until(lambda: _press(user, "Right"), *signals) for _ in range(STEPS // 3)]
        figures[f"inspector step, {title.lower()}"] = median(steps)
    user.press("F5")
    return figures


def _open_long(user: Driver, folder: Path) -> Figures:
    """The clip over and over, with a made-up walk."""
    from mocap_app.video import Video
    from tests.footage import ffmpeg
    from tests.takes import make_take, walker

    ffmpeg("-stream_loop", -1, "-i", user.document.clip.path, "-t", 600, "-an", "-c", "copy", folder / "long.mp4")
    with Video(folder / "long.mp4") as video:
        clip = video.clip
    size = clip.width, clip.height
    [project] = make_take([walker(clip.times, size=size)], clip.times, clip.path, size).export(folder / "long.mocap")
    return {"open a 10-minute take": timed(lambda: (user.window.files.open(project), user.settle()))}


def _press(user: Driver, key: str) -> None:
    QTest.keySequence(user.window, QKeySequence(key))


def _waits(act: Callable[[], object], *signals: SignalInstance) -> list[float]:
    """Seconds from the act until each of the signals has come and the window has painted."""
    pause(KEY_REPEAT)
    heard: set[int] = set()
    links = [signal.connect(lambda *_, index=index: heard.add(index)) for index, signal in enumerate(signals)]
    began, waits = time.perf_counter(), {}
    act()
    while len(waits) < len(signals):
        assert time.perf_counter() < began + 60, "the window never got there"
        if heard <= waits.keys():
            QApplication.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)
        arrived = heard - waits.keys()
        QApplication.processEvents()
        waits |= dict.fromkeys(arrived, time.perf_counter() - began)
    for link in links:
        QObject.disconnect(link)
    return [waits[index] for index in range(len(signals))]


def _until(act: Callable[[], object], *signals: SignalInstance) -> float:
    return max(_waits(act, *signals))


@contextmanager
def _heartbeat() -> Iterator[list[float]]:
    """The moments at which the window's thread was free."""
    beats = [time.perf_counter()]
    timer = QTimer(interval=2, timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(lambda: beats.append(time.perf_counter()))
    timer.start()
    yield beats
    timer.stop()


if __name__ == "__main__":
    match [Path(word) for word in sys.argv[1:]]:
        case [clip, folder]:
            print(json.dumps(_use_the_window(clip, folder)))
        case [clip]:
            for name, milliseconds in measure(clip).items():
                print(f"{name:<40} {milliseconds:6.0f}")
        case _:
            sys.exit(__doc__)
