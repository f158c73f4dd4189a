"""The cache of compiled networks, when it is damaged or cannot be written."""

from pathlib import Path

import numpy as np
import pytest
import torch

from mocap_app import runtime
from mocap_app.errors import MocapError

ONES = np.ones((1, 64), np.float32)


class Sum(torch.nn.Module):
    def forward(self, values):
        return (values @ torch.arange(64.0)[:, None],)


def run():
    return runtime.load(Sum, [ONES], "cpu", name="sum", sources=[Path(__file__)])(ONES)[0].item()


@pytest.mark.parametrize("suffix", [".xml", ".bin"])
def test_a_damaged_network_is_compiled_again(tmp_path, monkeypatch, suffix):
    monkeypatch.setenv("MOCAP_CACHE", str(tmp_path))
    assert run() == 2016
    for path in (tmp_path / "compiled").glob("*/*"):
        if path.suffix in (suffix, ".blob"):
            start = path.read_bytes()[:20]
            path.unlink()
            path.write_bytes(start)
    assert run() == 2016


def test_a_cache_that_cannot_be_written_says_how_to_move_it(tmp_path, monkeypatch):
    (tmp_path / "compiled").touch()  # Permissions do not stop root.
    monkeypatch.setenv("MOCAP_CACHE", str(tmp_path))
    with pytest.raises(MocapError, match=r"compiled.*: the cache cannot be written.*MOCAP_CACHE"):
        run()
