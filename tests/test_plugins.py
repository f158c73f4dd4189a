"""Plugins are found by real entry points, in a package laid out as pip installs one."""

import tomllib

import numpy as np
import pytest

from mocap_app.formats import project
from tests.command import millimetres, mocap
from tests.manual import examples

PARTS = """
from dataclasses import replace
from mocap_app import registry
from mocap_app.formats import Exporter

SECOND_CSV = Exporter("Another CSV", ".csv", "parts:crash")
NO_WRITER = Exporter("No writer", ".none", "parts:absent")
NUMBER = 3

def without_hints(device, progress):
    detector = registry.detector("blazepose", device, progress)
    detect = detector.detect
    detector.detect = lambda crops: replace(found := detect(crops), hints=found.hints * float("nan"))
    return detector

class Frozen:
    def __init__(self, device):
        self._lifter = registry.model("mott", device).lifter

    def __getattr__(self, name):
        return getattr(self._lifter, name)

    def __call__(self, points, frames):
        return self._lifter(points[:, :1].repeat(points.shape[1], 1), frames)

def crash(*arguments):
    raise RuntimeError("out of luck")
"""


@pytest.fixture
def install(tmp_path):
    """Installs a package with these entry points, and gives the environment in which it is found."""

    def run(groups):
        (info := tmp_path / "site/mocap_trail-1.0.dist-info").mkdir(parents=True)
        (info / "METADATA").write_text("Metadata-Version: 2.1\nName: mocap-trail\nVersion: 1.0\n")
        lines = [line for group, entries in groups.items() for line in (f"[{group}]", *map("=".join, entries.items()))]
        (info / "entry_points.txt").write_text("\n".join(lines))
        modules = {"mocap_trail": examples("plugins.md", "python")[0], "parts": PARTS, "quits": "raise SystemExit(3)"}
        for name, code in modules.items():
            (info.parent / f"{name}.py").write_text(code)
        return {"cwd": tmp_path, "PYTHONPATH": str(info.parent)}

    return run


def test_the_exporter_in_the_docs(install, short_take, tmp_path):
    installed = install(tomllib.loads(examples("plugins.md", "toml")[0])["project"]["entry-points"])
    short_take.export(tmp_path / "walk.mocap")
    assert "Path of the hips" in mocap("plugins", **installed).stdout
    assert mocap("run", "walk.mocap", "--out-dir=.", "--format=trail", **installed).returncode == 0
    np.testing.assert_allclose(np.loadtxt(tmp_path / "walk.trail"), short_take.people[0].root[:, ::2], atol=1e-3)


def test_a_detector_and_a_lifter(install, short_clip, short_take, tmp_path):
    installed = install(
        {"mocap_app.detectors": {"flat": "parts:without_hints"}, "mocap_app.lifters": {"frozen": "parts:Frozen"}}
    )
    short_take.export(tmp_path / "usual.mocap")
    for source, option, name in ((short_clip, "--detector", "flat"), ("usual.mocap", "--model", "frozen")):
        result = mocap("run", source, option, name, "-o", f"{name}.mocap", **installed)
        assert result.returncode == 0, result.stderr
    assert np.isnan(project.load(tmp_path / "flat.mocap").observations.tracks[1].detector_3d).all()
    assert millimetres(project.load(tmp_path / "frozen.mocap").people[0].positions, short_take.people[0].positions) > 10


def test_broken_plugins_are_reported_and_the_app_goes_on(install, short_take, tmp_path):
    installed = install(
        {
            "mocap_app.detectors": {"absent": "absent:Detector", "quits": "quits:Detector", "number": "parts:NUMBER"},
            "mocap_app.lifters": {"mott": "parts:crash"},
            "mocap_app.exporters": {"odd": "parts:crash", "csv2": "parts:SECOND_CSV", "none": "parts:NO_WRITER"},
        }
    )
    result = mocap("run", short_take.export(tmp_path / "a.mocap")[0], "--height=2", "-o", "a.csv", **installed)
    assert result.returncode == 0, result.stderr
    assert (tmp_path / "a.csv").exists()
    assert result.stderr.count("from mocap-trail was left out") == 7
    assert "plugin absent from mocap-trail was left out: ModuleNotFoundError" in result.stderr
    assert "Traceback" not in result.stderr


def test_a_plugin_that_crashes_fails_only_its_clip(install, short_clip, tmp_path):
    installed = install({"mocap_app.detectors": {"crash": "parts:crash"}})
    (tmp_path / "later.mp4").touch()
    result = mocap("run", short_clip, "later.mp4", "--detector=crash", "--out-dir=out", "--format=csv", **installed)
    assert result.returncode == 1
    assert "out of luck" in result.stderr
    assert "later.mp4: the file is empty" in result.stderr
