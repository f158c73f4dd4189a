import pytest

from mocap_app.detect.blazepose import BlazePose
from mocap_app.detect.tracking import observe
from mocap_app.progress import silent
from mocap_app.settings import Settings
from mocap_app.video import Video


@pytest.fixture(scope="session")
def blazepose():
    return BlazePose("cpu")


@pytest.fixture
def watch(blazepose):
    def watch(path, **settings):
        with Video(path) as video:
            return observe(video, blazepose, Settings(device="cpu", **settings), silent)

    return watch
