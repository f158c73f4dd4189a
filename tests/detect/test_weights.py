import shutil

import pytest

from mocap_app.detect import weights
from mocap_app.errors import MocapError
from mocap_app.progress import silent


def test_a_named_folder_is_used_and_checked(tmp_path, monkeypatch):
    copy = shutil.copy(weights.weights_file(weights.FACES, silent), tmp_path)
    monkeypatch.setenv("MOCAP_MODELS", str(tmp_path))
    assert weights.weights_file(weights.FACES, silent).samefile(copy)
    with pytest.raises(MocapError, match=f"{weights.LANDMARKS}: no such file"):
        weights.weights_file(weights.LANDMARKS, silent)
    shutil.copy(copy, tmp_path / weights.LANDMARKS)
    with pytest.raises(MocapError, match=f"{weights.LANDMARKS}: wrong checksum"):
        weights.weights_file(weights.LANDMARKS, silent)


def test_without_a_network_the_message_says_which_files_to_put_where(tmp_path, monkeypatch):
    monkeypatch.delenv("MOCAP_MODELS", raising=False)
    monkeypatch.setenv("MOCAP_CACHE", str(tmp_path))
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(tmp_path))
    with pytest.raises(MocapError) as caught:
        weights.weights_file(weights.LANDMARKS, silent)
    assert all(part in str(caught.value) for part in (weights.LANDMARKS, weights.FACES, str(tmp_path / "models")))
    assert not list(tmp_path.iterdir())
