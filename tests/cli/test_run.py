"""What the `mocap` command does with good input."""

import json
import shutil
import subprocess
import sys

import numpy as np
import pytest

from mocap_app.formats import project
from mocap_app.settings import Settings
from mocap_app.system.files import RESOURCES
from tests.command import millimetres, mocap, read_csv
from tests.footage import convert


@pytest.fixture
def saved(short_take, tmp_path):
    return short_take.export(tmp_path / "take.mocap")[0]


def test_help_imports_nothing_heavy():
    code = "import atexit, sys; atexit.register(lambda: print(*sys.modules)); import mocap_app.cli as c; c.main(['-h'])"
    words = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert {"run", "sample", "mocap_app.cli"} <= set(words)
    assert not {"numpy", "torch", "av", "PySide6"} & set(words)


def test_sample_writes_the_bundled_clip(tmp_path):
    assert mocap("sample", "out.mp4", cwd=tmp_path).returncode == 0
    assert (tmp_path / "out.mp4").read_bytes() == (RESOURCES / "sample.mp4").read_bytes()


def test_run_writes_each_output_and_agrees_with_the_api(short_clip, short_take, tmp_path):
    names = ["a.csv", "a.BVH", "a.angles.csv", "a.mocap"]
    result = mocap("run", short_clip, *(word for name in names for word in ("-o", name)), cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    assert result.stdout.split() == names
    assert {path.name for path in tmp_path.iterdir()} == set(names)
    assert short_take.notes
    assert all(note in result.stderr for note in short_take.notes)
    frames, positions = read_csv(tmp_path / "a.csv")
    assert frames.tolist() == list(range(30))
    assert millimetres(positions, short_take.people[0].positions) < 0.1
    assert project.load(tmp_path / "a.mocap").clip.path == short_clip


def test_every_setting_reaches_the_take(short_clip, tmp_path):
    numbers = {"start": 0.2, "end": 0.6, "height": 1.9, "focal": 30, "capture_fps": 60, "smoothing": 0, "floor": 0.1}
    chosen = numbers | {"person": "main", "stride": 2, "device": "cpu", "detector": "blazepose", "model": "mott"}
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in chosen.items()]
    result = mocap("run", short_clip, "-o", tmp_path / "a.mocap", "--mirrored", *flags)
    assert result.returncode == 0, result.stderr
    take = project.load(tmp_path / "a.mocap")
    assert vars(take.settings) == chosen | {"mirrored": True, "height_of": None}
    assert take.people[0].frames.tolist() == list(range(6, 18))


def test_export_options_reach_the_files(saved, short_take, tmp_path):
    options = ["--space=camera", "--preset=mixamo", "--fps=60", "--in-place"]
    assert mocap("run", saved, "-o", "a.csv", "-o", "a.bvh", *options, cwd=tmp_path).returncode == 0
    person = short_take.people[0]
    assert (
        millimetres(read_csv(tmp_path / "a.csv")[1], short_take.camera.from_world(person.positions, person.frames)) < 1
    )
    text = (tmp_path / "a.bvh").read_text()
    assert "mixamorig:Hips" in text
    assert "Frame Time: 0.01666" in text
    assert "--fps has no effect" in mocap("run", saved, "-o", tmp_path / "b.csv", "--fps=60").stderr


def test_a_project_keeps_its_settings_unless_told_otherwise(saved, tmp_path):
    without_detector = {"cwd": tmp_path, "MOCAP_MODELS": str(tmp_path)}
    mocap("run", saved, "--height=2", "--smoothing=2", "-o", "tall.mocap", **without_detector)
    mocap("run", "tall.mocap", "--smoothing=1", "--start=0.5", "-o", "late.mocap", **without_detector)
    take = project.load(tmp_path / "late.mocap")
    assert (take.people[0].height, take.settings.smoothing) == (pytest.approx(2), 1)
    assert (take.people[0].frames[0], take.observations.tracks[1].frames[0]) == (15, 0)


def test_keypoints_with_or_without_their_video(short_clip, short_take, tmp_path):
    track, clip = short_take.observations.tracks[1], short_take.clip
    points = np.dstack([track.keypoints, track.confidence])[:, :17].reshape(len(track.frames), -1)
    entries = [{"image_id": f"{n}.jpg", "keypoints": row.tolist(), "score": 1} for n, row in enumerate(points)]
    (tmp_path / "alphapose.json").write_text(json.dumps(entries))
    for name, flags in (
        ("with.csv", ["--video", short_clip]),
        ("without.csv", ["--size", f"{clip.width}x{clip.height}", "--capture-fps", 30]),
    ):
        result = mocap("run", "alphapose.json", "--start=0.1", "-o", name, *flags, cwd=tmp_path)
        assert result.returncode == 0, result.stderr
    frames, positions = read_csv(tmp_path / "with.csv")
    assert frames.tolist() == list(range(3, 30))
    assert millimetres(positions, read_csv(tmp_path / "without.csv")[1]) < 1


def test_one_bad_clip_does_not_stop_the_rest(short_clip, tmp_path):
    (tmp_path / "bad.mp4").write_text("no video")
    shutil.copy(short_clip, tmp_path / "take.1.mp4")
    convert(short_clip, tmp_path / "photo.jpg", "-frames:v 1 -q:v 2")
    words = ["bad.mp4", "take.1.mp4", "photo.jpg", "--out-dir", "new/out", "--format", "csv", "--format", "bvh"]
    result = mocap("run", *words, cwd=tmp_path)
    assert result.returncode == 1
    assert "bad.mp4: not a video" in result.stderr
    assert "1 of 3 clips failed" in result.stderr
    out = tmp_path / "new/out"
    assert {path.name for path in out.glob("[!.]*")} == {"take.1.csv", "take.1.bvh", "photo.csv", "photo.bvh"}
    assert read_csv(out / "photo.csv")[0].tolist() == [0]

    repeated = mocap("run", *words, cwd=tmp_path, MOCAP_MODELS=str(tmp_path))  # Without a detector.
    assert (repeated.stdout, repeated.stderr.count("already done")) == (result.stdout, 2)


def test_a_damaged_clip_gives_what_it_can_and_says_so(short_clip, tmp_path):
    path = convert(short_clip, tmp_path / "cut.mkv", "-c:v mjpeg -q:v 2")
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    result = mocap("run", path, "-o", tmp_path / "a.csv")
    assert result.returncode == 0
    assert "damaged" in result.stderr
    assert 12 <= len(read_csv(tmp_path / "a.csv")[0]) <= 16


def test_the_help_states_the_real_stride():
    assert f"30 a second (default: {Settings.stride})" in " ".join(mocap("run", "--help").stdout.split())
