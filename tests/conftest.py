"""Fixtures that several parts' tests share."""

import pytest
from hypothesis import settings

import mocap_app
from mocap_app.system.files import RESOURCES
from tests.footage import convert

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _own_state(tmp_path_factory):
    """What the app remembers between runs stays apart from the user's."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
        yield


@pytest.fixture(scope="session")
def short_clip(tmp_path_factory):
    """The first second of the bundled clip, at 30 fps and 360 pixels high."""
    path = tmp_path_factory.mktemp("short") / "short.mp4"
    return convert(RESOURCES / "sample.mp4", path, "-vf fps=30,scale=-16:360,setsar=1 -frames:v 30 -crf 8")


@pytest.fixture(scope="session")
def short_take(short_clip):
    """That clip as the real detector and lifter capture it."""
    return mocap_app.capture(short_clip)
