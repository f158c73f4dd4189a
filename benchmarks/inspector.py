"""The CPU time of a step to the next frame, in the real window under Xvfb.

python -m benchmarks.inspector CLIP [MODEL]
"""

import os
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

import mocap_app
from mocap_app.gui.app import application
from mocap_app.lift.lifter import APP
from tests.gui.display import xvfb
from tests.gui.driver import Driver

STEPS = 20


def measure(user: Driver, title: str) -> None:
    """All of the process's threads count, drawing included."""
    user.playhead.seek(30)
    QTest.qWait(200)
    user.settle()
    costs = []
    for _ in range(STEPS):
        began = time.process_time()
        user.playhead.step(1)
        user.settle()
        QTest.qWait(30)
        costs.append(1000 * (time.process_time() - began))
    print(f"{title:<32} median {np.median(costs):4.0f} ms, worst {max(costs):4.0f} ms", flush=True)


def main(clip: str, model: str = str(APP)) -> None:
    with tempfile.TemporaryDirectory() as folder, xvfb("1600x960") as display:
        os.environ.update(DISPLAY=display, QT_QPA_PLATFORM="xcb", QT_QPA_PLATFORMTHEME="generic", XDG_STATE_HOME=folder)
        [project] = mocap_app.capture(clip, model=model, end=4).export(Path(folder, "take.mocap"))
        app, user = application(), Driver()
        user.open(project)
        measure(user, "Capture workspace")
        user.press("F6")
        measure(user, "Sampling and Compare")
        user.workspace.addDockWidget(Qt.DockWidgetArea.RightDockWidgetArea, user.workspace.docks["Attention"])
        measure(user, "Sampling, Attention and Compare")
        user.quit()
        app.shutdown()


if __name__ == "__main__":
    main(*sys.argv[1:])
