"""The last commit, installed with the docs' commands in a new environment outside the checkout."""

import os
import shutil
import sys

import pytest

from tests.command import read_csv
from tests.manual import commands
from tests.shipping.checks import ROOT, assert_window_opens, check


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Holds the environment, as yet without the app, and a cache without the detector."""
    folder = tmp_path_factory.mktemp("installs")
    check("sh", "-ec", "\n".join(commands("installing.md", "With pip")).replace("python3", sys.executable), cwd=folder)
    yield folder
    shutil.rmtree(folder)


@pytest.mark.parametrize("way", ["From a wheel", "From git"])
def test_it_captures_the_sample_and_opens_the_window(folder, way, display, tmp_path):
    places = {f"XDG_{kind}_HOME": str(tmp_path / kind) for kind in ("DATA", "STATE")}
    own = {"PATH": f"{folder}/mocap-env/bin:{os.environ['PATH']}", "MOCAP_CACHE": str(folder / "cache")}
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("MOCAP_", "PYTHON"))}
    environment |= own | places | {"DISPLAY": display, "QT_QPA_PLATFORM": "xcb"}

    def shell(script):
        return check("sh", "-ec", script, cwd=tmp_path, env=environment)

    check("git", "clone", ROOT, tmp_path / "checkout")
    shell("\n".join(commands("installing.md", way)).replace("/path/to/mocap", str(tmp_path / "checkout")))
    shutil.rmtree(tmp_path / "checkout")
    assert shell("python -c 'import mocap_app; print(mocap_app.__file__)'").startswith(str(folder))

    shell("mocap sample clip.mp4; mocap run clip.mp4 -o clip.csv -o clip.mocap")
    assert len(read_csv(tmp_path / "clip.csv")[0]) > 100
    environment["XDG_CONFIG_HOME"] = str(tmp_path / "CONFIG")  # Not before, since pip's settings are there.
    assert_window_opens(["mocap", "clip.mocap"], "clip", tmp_path, environment)
    # The libraries stay for the next way, which saves a minute.
    shell("pip uninstall --yes mocap-app")
