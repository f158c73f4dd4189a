"""The bundle that `start.py bundle` has built, with no network, no Python and an empty home folder."""

import configparser
import re
import shutil
import sys

import pytest

import mocap_app
from mocap_app.system.files import RESOURCES
from tests.command import millimetres, read_csv
from tests.manual import DOCS, commands
from tests.shipping.checks import ROOT, assert_window_opens, check

BUILT = ROOT / "dist/mocap"


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("home")


@pytest.fixture(scope="module")
def bundle(home):
    """Moved, and under an awkward name."""
    assert BUILT.exists(), "build it first: python3 packaging/start.py bundle"
    folder = shutil.copytree(BUILT, home / "My 'Apps' & $é/mocap", symlinks=True, copy_function=shutil.copy)
    yield folder
    shutil.rmtree(folder)


@pytest.fixture(scope="module")
def watched(bundle, home):
    """Runs the bundle, and checks that it reached for no network and none of this machine's Python."""

    def run(*words):
        log = home / "calls"
        watch = ["-f", "--seccomp-bpf", "--trace=socket,openat,execve", "--inject=socket:error=EACCES", "-o", log]
        environment = {"HOME": home, "PATH": home / "nothing", "LANG": "C.UTF-8"}
        said = check(shutil.which("strace"), *watch, bundle / "mocap", *words, cwd=home, env=environment)
        calls = [line for line in log.read_text().splitlines() if "ENOENT" not in line]
        outside = ("AF_INET", f'"{ROOT}/', f'"{sys.prefix}/lib/python', f'"{sys.base_prefix}/lib/python')
        assert not [line for line in calls if any(text in line for text in outside)]
        return said

    return run


@pytest.fixture(scope="module")
def project(watched, home):
    watched("sample", "clip.mp4")
    suffixes = ("mocap", "csv", "bvh", "glb", "angles.csv", "trc", "c3d")
    written = watched("run", "clip.mp4", *(f"--out=clip.{suffix}" for suffix in suffixes)).split()
    assert set(written) == {f"clip.{suffix}" for suffix in (*suffixes, "trc.scale.xml", "trc.ik.xml")}
    return home / "clip.mocap"


def test_it_captures_the_sample_as_the_source_does(project):
    (person,) = mocap_app.capture(RESOURCES / "sample.mp4").people
    frames, positions = read_csv(project.with_suffix(".csv"))
    assert frames.tolist() == person.frames.tolist()
    assert millimetres(positions, person.positions) < 1


def test_what_is_loaded_only_on_demand_is_there(watched, project):
    assert watched("run", project, "--model=app", "--end=0.5", "--out-dir=out", "--format=mp4") == "out/clip.mp4\n"
    assert watched("inspect", project, "--frame=9", "--model=app", "-o", "panel.png") == "panel.png\n"


def test_blender_runs_on_its_own_libraries(bundle, project, home):
    check(bundle / "mocap", "run", project, "-o", home / "clip.fbx")
    assert b"left_knee" in (home / "clip.fbx").read_bytes()


def test_the_window_opens_a_project(bundle, project, home, display):
    environment = {"HOME": home, "PATH": home / "nothing", "LANG": "C.UTF-8", "DISPLAY": display}
    assert_window_opens([bundle / "mocap", project], "clip", home, environment)


def test_the_docs_put_it_in_the_menu_and_take_it_out(bundle, home):
    _, install, remove = commands("installing.md", "A bundle")
    place, share = {"cwd": home, "env": {"HOME": home, "PATH": "/usr/bin:/bin"}}, home / ".local/share"
    (home / "dist").symlink_to(bundle.parent)
    check("sh", "-c", install, **place)
    entry = configparser.ConfigParser(interpolation=None)
    entry.read(share / "applications/mocap-app.desktop", encoding="utf-8")
    fields = entry["Desktop Entry"]
    command = fields["Exec"].replace("\\\\", "\\").replace("%f", "--help")
    assert check("sh", "-c", command, **place).startswith("usage: mocap")
    assert (
        next(share.glob(f"icons/*/*/apps/{fields['Icon']}.svg")).read_bytes() == (RESOURCES / "icon.svg").read_bytes()
    )
    assert f"{fields['MimeType'].rstrip(';')}:*.mocap" in (share / "mime/globs2").read_text()
    check("sh", "-c", remove, **place)
    assert not list(share.rglob("*mocap*"))


def test_all_that_is_in_it_has_its_terms_and_texts():
    page, texts = (DOCS / "licences.md").read_text().lower().replace("-", "_"), BUILT / "licences"
    packages = [folder.name.split("-")[0].lower() for folder in BUILT.glob("_internal/*.dist-info")]
    assert len(packages) > 20
    assert [name for name in packages if name != "mocap_app" and not re.search(rf"\b{name}\b", page)] == []
    with_texts = {folder.name.lower().replace("-", "_") for folder in texts.iterdir()}
    assert set(packages) - with_texts == {"pyside6_essentials", "shiboken6"}  # Theirs is the next one.
    assert "Version 3, 29 June 2007" in (texts / "common/LGPL-3.txt").read_text()
    assert re.search(r"^libx264: debian/", (texts / "CONTENTS.txt").read_text(), re.M)
    assert not [file for file in BUILT.rglob("*") if re.search("readline.*so|Qml|Lottie|Compositor", file.name)]
