"""`mocap inspect`"""

import shlex
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

from mocap_app import cli
from mocap_app.system.files import RESOURCES
from tests.command import assert_refused, mocap
from tests.footage import ffmpeg
from tests.inspection.ramp import ramp_take
from tests.manual import examples

NO_DISPLAY = {"DISPLAY": "", "WAYLAND_DISPLAY": "", "QT_QPA_PLATFORM": "xcb"}


def blurred(path):
    return np.array(Image.open(path).convert("RGB").resize((48, 24)), int)


@pytest.fixture
def project(take, tmp_path):
    return take.export(tmp_path / "take.mocap")[0]


def test_every_panel_in_every_format_without_a_display(project, take, inspect, tmp_path):
    formats = [word for suffix in ("png", "svg", "npz") for word in ("--format", suffix)]
    result = mocap("inspect", project, "--frame", 6, "--layers", "1,3", *formats, cwd=tmp_path, **NO_DISPLAY)
    assert (result.returncode, result.stderr, len(result.stdout.splitlines())) == (0, "", 9)
    for panel, words in (("sampling", "Learned"), ("attention", "left wrist"), ("compare", "MOTT alone")):
        picture = np.array(Image.open(tmp_path / f"take.6.{panel}.png"))
        assert (picture[0, 0] == 255).all() and picture.std() > 10
        texts = {text.strip() for text in ElementTree.parse(tmp_path / f"take.6.{panel}.svg").getroot().itertext()}
        assert words in texts
        # Another program's idea of the SVG looks like the PNG.
        ffmpeg("-i", tmp_path / f"take.6.{panel}.svg", rendered := tmp_path / f"{panel}.png")
        one, other = (blurred(path) for path in (rendered, tmp_path / f"take.6.{panel}.png"))
        assert abs(one - other).max() < 40
        assert panel == "compare" or {"Layer 1", "Layer 2", "Layer 3"} - texts == {"Layer 2"}

    found = inspect(take, 1, 6)
    sampling, attention, compare = (np.load(tmp_path / f"take.6.{p}.npz") for p in ("sampling", "attention", "compare"))
    np.testing.assert_allclose(sampling["learned_pixels"], found.sampling.learned_pixels, atol=1e-3)
    np.testing.assert_allclose(attention["htt_layer_2"], found.attention["htt"].layers[1], atol=1e-6)
    np.testing.assert_array_equal(compare["with_app"], take.people[0].positions)


def test_footage_is_detected_only_round_the_frame(app_file, tmp_path):
    words = ["inspect", RESOURCES / "sample.mp4", "--frame", 1, "--model", app_file, "--person", 1]
    out = tmp_path / "out.npz"
    assert cli.main([*map(str, words), "--panel", "compare", "-o", str(out)]) == 0
    numbers = np.load(out)
    assert numbers["frame"] == 1
    assert numbers["times"][0] == 0 and 1.35 < numbers["times"][-1] < 2


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--frame 30 -o a.npz", "frames are 0 to 29"),
        ("--frame -1 -o a.npz", "frames are 0 to 29"),
        ("--frame 3 -o a.npz --layers 1,7", "no layer 7; it has 6"),
        ("--frame 3 -o a.npz --head 0", "no head 0"),
        ("--frame 3 -o a.npz --part nose", "only of app, ste, htt, jttt"),
        ("--frame 3 -o a.npz --joint tail", "no joint called tail"),
        ("--frame 3 -o a.npz --person 2", "person 2 is not in frame 3"),
        ("--frame 3 -o a.npz --stride 31", "stride must be from 1 to 30"),
        ("--frame 3 -o a.npz -o a.jpg", "must end in"),
        ("--frame 3 -o a.npz -o nowhere/a.npz", "cannot be written"),
        ("--frame 3 -o a.npz --panel sampling --panel compare", "one panel"),
    ],
)
def test_refusals_leave_nothing(project, tmp_path, monkeypatch, capfd, words, cause):
    monkeypatch.chdir(tmp_path)
    assert cli.main(["inspect", str(project), *words.split()]) == 1
    [line] = capfd.readouterr().err.splitlines()
    assert cause in line
    assert list(tmp_path.iterdir()) == [project]


def test_a_panel_that_cannot_be_had_is_skipped_unless_it_was_asked_for(take, tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    clip = replace(take.clip, path=tmp_path / "gone.mp4", last_seen=tmp_path / "gone.mp4")
    replace(take, observations=replace(take.observations, clip=clip)).export("lost.mocap")
    assert cli.main(shlex.split("inspect lost.mocap --frame 3 -o points.npz")) == 1
    assert cli.main(shlex.split("inspect lost.mocap --frame 3 --format npz")) == 0
    output = capfd.readouterr()
    assert output.out.split() == ["lost.3.attention.npz", "lost.3.compare.npz"]
    assert output.err.count("video is missing") == 2


def test_a_mirrored_photo(short_take, app_file, tmp_path):
    ramp_take(short_take, tmp_path, app_file, mirrored=True).export(tmp_path / "photo.mocap")
    result = mocap("inspect", "photo.mocap", "--frame", 0, "--joint", "head", "--scale-each", cwd=tmp_path)
    assert (result.returncode, result.stderr, len(result.stdout.split())) == (0, "", 6)


def test_the_manual_s_python(project, monkeypatch):
    monkeypatch.chdir(project.parent)
    names = {}
    exec(examples("inspector.md", "python")[0], names)
    assert names["found"].sampling.frame == 12


def test_a_file_of_the_users_own_is_not_replaced(project, tmp_path):
    words = "inspect", project, "--frame", 6, "--panel", "attention", "--format", "npz", "--out-dir", tmp_path
    assert [mocap(*words).returncode for _ in range(2)] == [0, 0]
    (own := tmp_path / "take.6.attention.npz").write_text("changed")
    assert_refused(mocap(*words), own, "was changed")
    assert own.read_text() == "changed"
