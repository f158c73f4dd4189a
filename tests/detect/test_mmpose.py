"""The mmpose plugin, installed as a user would, against real mmpose with random weights."""

import shutil
import subprocess
import sys
from importlib import import_module, metadata
from pathlib import Path

import cv2
import numpy as np
import pytest

from mocap_app.detect import crops
from mocap_app.errors import MocapError
from mocap_app.keypoints import KEYPOINT, pairs

PLUGIN = Path(__file__).parents[2] / "plugins" / "mmpose"
CROP = cv2.resize(np.random.default_rng(0).integers(0, 256, (32, 32, 3), np.uint8), (256, 256))


@pytest.fixture(scope="module")
def plugin(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plugin")
    source = shutil.copytree(PLUGIN, folder / "source")
    pip = [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--no-build-isolation", "--no-index"]
    subprocess.run([*pip, "--target", folder / "site", source], check=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder / "site")
        yield sys.modules[metadata.entry_points(group="mocap_app.detectors")["mmpose"].load().__module__]


@pytest.fixture
def python(plugin):
    python = import_module("mocap_mmpose.environment").python()
    if not python.exists():
        pytest.skip("no mmpose environment; mocap-mmpose-setup makes one")
    return python


@pytest.mark.parametrize(
    ("config", "channels"),
    [("td-hm_hrnet-w32_8xb64-210e_coco-256x192", 32), ("rtmpose-t_8xb1024-700e_body8-halpe26-256x192", 48)],
)
def test_gives_what_mmpose_gives_and_runs_no_code_of_the_checkpoint(
    plugin, python, config, channels, tmp_path, monkeypatch
):
    np.save(tmp_path / "crop.npy", CROP)
    reference = Path(__file__).with_name("mmpose_reference.py")
    subprocess.run([python, "-IB", reference, PLUGIN / "mocap_mmpose", config, tmp_path], check=True)
    monkeypatch.setenv("MOCAP_MMPOSE_CONFIG", config)
    monkeypatch.setenv("MOCAP_MMPOSE_CHECKPOINT", str(tmp_path / "random.pth"))
    detector = plugin.MMPose("cpu")
    found = detector.detect(np.stack([CROP, CROP[::-1]]))
    expected = np.load(tmp_path / "expected.npz")

    assert found.keypoints[0, :17] * 256 - 0.5 == pytest.approx(expected["keypoints"][0, :17], abs=0.01)
    assert found.confidence[0, :17] == pytest.approx(expected["scores"][0, :17].clip(0, 1), abs=1e-3)
    assert not np.allclose(*found.keypoints)
    assert found.confidence[:, KEYPOINT["left_heel"]].any() == ("halpe" in config)
    assert np.isfinite(found.anchors).all()
    pyramid = detector.features(CROP[None])
    assert [maps.shape[2:] for maps in pyramid] == [(64, 64), (32, 32), (16, 16), (8, 8)]
    assert pyramid[0].shape[:2] == (1, channels)
    assert all(maps.std() > 0 for maps in pyramid)
    assert not (tmp_path / "ran").exists()


def test_a_file_that_is_no_checkpoint_is_named(plugin, python, tmp_path, monkeypatch):
    (tmp_path / "notes.pth").write_text("not a checkpoint")
    monkeypatch.setenv("MOCAP_MMPOSE_CHECKPOINT", str(tmp_path / "notes.pth"))
    with pytest.raises(MocapError, match=r"notes\.pth: not a checkpoint"):
        plugin.MMPose("cpu")


def test_without_its_environment_it_names_the_command(plugin, tmp_path, monkeypatch):
    monkeypatch.setenv("MOCAP_MMPOSE_ENV", str(tmp_path))
    with pytest.raises(MocapError, match="run mocap-mmpose-setup"):
        plugin.MMPose("cpu")


def test_the_next_crop_stands_a_lying_body_upright(plugin):
    keypoints, confidence = np.full((1, 25, 2), 9.0), np.zeros((1, 25))
    for part, x in (("shoulder", 0.8), ("hip", 0.5), ("ankle", 0.2)):
        keypoints[0, pairs(part)], confidence[0, pairs(part)] = [(x, 0.55), (x, 0.65)], 0.9
    [crop] = crops.around(plugin.anchors(keypoints, confidence, np.array([0.75, 1])))
    assert crop == pytest.approx([0.5, 0.6, 0.6 * 1.15 * 1.25, np.pi / 2])
