import gc
import threading

import numpy as np
import pytest
from PySide6.QtCore import QEvent

from mocap_app import pipeline
from mocap_app.formats import project
from mocap_app.gui.app import application
from mocap_app.gui.panes.welcome import SAMPLE
from mocap_app.progress import silent
from mocap_app.settings import Settings
from mocap_app.video import Video
from mocap_app.video.writer import VideoWriter
from tests.gui.display import environment, xvfb
from tests.gui.driver import Driver

FRAMES = 32


@pytest.fixture(scope="package")
def qapp(tmp_path_factory):
    with xvfb() as display, pytest.MonkeyPatch.context() as patch:
        for name, value in environment(display, tmp_path_factory.mktemp("home")).items():
            patch.setenv(name, value)
        app = application()
        yield app
        app.shutdown()


@pytest.fixture
def launch(qapp, tmp_path, monkeypatch, caplog):
    """Opens windows that share a state folder, and checks that they draw cleanly and leave no thread behind."""
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    threads, drivers = set(threading.enumerate()), []

    def start():
        drivers.append(Driver())
        return drivers[-1]

    yield start
    for driver in drivers:
        driver.quit()
        driver.window.deleteLater()
    qapp.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    drivers.clear()
    gc.collect()  # Here, so that no worker's thread is the one to destroy a widget.
    for thread in threading.enumerate():
        if thread.name.startswith("compiler"):  # A capture that is stopped at once leaves it a moment's work.
            thread.join()
    assert {thread for thread in threading.enumerate() if not thread.daemon} <= threads
    assert not [record.message for record in caplog.get_records("call") if record.name == "vispy"]


@pytest.fixture
def user(launch):
    return launch()


@pytest.fixture(scope="package")
def clip(tmp_path_factory):
    """Two people: the start of the sample, beside its mirror image."""
    path = tmp_path_factory.mktemp("footage") / "pair.mp4"
    with Video(SAMPLE) as sample:
        pictures = [frame.rgb(480) for frame in sample.frames(0, FRAMES)]
    height, width, _ = pictures[0].shape
    with VideoWriter(path, 2 * width, height, 30) as writer:
        for picture in pictures:
            writer.write(np.hstack([picture, picture[:, ::-1]]))
    return path


@pytest.fixture(scope="package")
def take(clip):
    return pipeline.capture(clip, Settings(), silent)


@pytest.fixture
def saved(take, tmp_path):
    project.save(take, path := tmp_path / "pair.mocap")
    return path


@pytest.fixture
def editor(user, saved):
    """A window with that project open."""
    user.open(saved)
    return user
