"""The set-up script's choices. CI runs the whole of it."""

import runpy
from pathlib import Path

import pytest

from mocap_app import MocapError, system_libraries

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
    system_libraries.check_window()
    monkeypatch.setitem(system_libraries.X11, "libabsent.so.1", "libabsent1")
    with pytest.raises(MocapError, match=r"needs libabsent\.so\.1; .* apt install libabsent1$"):
        system_libraries.check_window()
