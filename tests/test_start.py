"""The set-up script's choices. CI runs the whole of it."""

import runpy
import tomllib
from pathlib import Path

import pytest

from mocap_app import MocapError
from mocap_app.system import libraries

START = runpy.run_path(str(Path(__file__).parent.parent / "packaging/start.py"))


def test_an_nvidia_gpu_rules_out_the_cpu_build(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert START["torch_requirement"]() == f"torch=={START['TORCH']}"
    (tmp_path / "nvidia-smi").symlink_to("/bin/true")
    assert START["torch_requirement"]() == f"torch==={START['TORCH']}"


def test_without_apt_what_is_missing_is_named(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("PATH", str(tmp_path))
    START["install_system_packages"](START["lacking_packages"]("test"))
    assert "apt-get install -y --no-install-recommends blender ffmpeg" in capsys.readouterr().err


def test_the_window_names_a_library_that_is_missing(monkeypatch):
    monkeypatch.setenv("QT_QPA_PLATFORM", "xcb")
    libraries.check_window()
    monkeypatch.setitem(libraries.X11, "libabsent.so.1", "libabsent1")
    with pytest.raises(MocapError, match=r"needs libabsent\.so\.1; .* apt install libabsent1$"):
        libraries.check_window()


@pytest.mark.parametrize(
    ("version", "system", "machine", "cause"),
    [
        ((3, 10, 9), "linux", "x86_64", "3.11 to 3.14 is needed, and this is 3.10"),
        ((3, 15, 0), "linux", "x86_64", "3.11 to 3.14 is needed, and this is 3.15"),
        ((3, 14, 0), "darwin", "x86_64", "Intel Macs"),
        ((3, 12, 0), "win32", "ARM64", "not supported"),
        ((3, 12, 0), "linux", "armv7l", "not supported"),
    ],
)
def test_an_unsupported_python_or_machine_is_told_so(monkeypatch, version, system, machine, cause):
    with monkeypatch.context() as patch, pytest.raises(SystemExit, match=cause):
        patch.setattr("platform.machine", lambda: machine)
        patch.setattr("sys.platform", system)
        patch.setattr("sys.version_info", version)
        runpy.run_path(START["__file__"])


def test_the_script_and_the_package_state_the_same_pythons():
    stated = tomllib.loads((START["ROOT"] / "pyproject.toml").read_text())["project"]["requires-python"]
    assert stated == f">=3.{START['OLDEST_PYTHON'][1]},<3.{START['NEWEST_PYTHON'][1] + 1}"
