"""The cache of compiled networks, and what is asked of the device that runs them."""

import os
import sys
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy
from pathlib import Path

import numpy as np
import pytest
import torch

from mocap_app import runtime
from mocap_app.errors import MocapError
from mocap_app.runtime.gptq import round_to_bf16
from mocap_app.runtime.torch_network import TorchNetwork

ONES = np.ones((1, 64), np.float32)


class Sum(torch.nn.Module):
    def forward(self, values):
        return (values @ torch.arange(64.0)[:, None],)


def run():
    return runtime.load(Sum, [ONES], "cpu", name="sum", sources=[Path(__file__)])(ONES)[0].item()


def test_a_damaged_network_is_compiled_again(tmp_path, monkeypatch):
    monkeypatch.setenv("MOCAP_CACHE", str(tmp_path))
    assert run() == 2016
    (path,) = (tmp_path / "compiled").glob("*/*.blob")
    path.write_bytes(path.read_bytes()[:20])
    assert run() == 2016


def test_a_cache_that_cannot_be_written_says_how_to_move_it(tmp_path, monkeypatch):
    (tmp_path / "compiled").touch()  # Permissions do not stop root.
    monkeypatch.setenv("MOCAP_CACHE", str(tmp_path))
    with pytest.raises(MocapError, match=r"compiled.*: the cache cannot be written.*MOCAP_CACHE"):
        run()


def test_the_cache_is_pruned_but_not_of_what_is_in_use(tmp_path, monkeypatch):
    monkeypatch.setenv("MOCAP_CACHE", str(tmp_path))
    run()
    [used] = (tmp_path / "compiled").iterdir()
    (unused := used.with_name("unused")).mkdir()
    for folder in (used, unused):
        os.utime(folder, (0, 0))
    run()
    runtime.load(Sum, [ONES], "cpu", name="other", sources=[])
    assert used.exists() and not unused.exists()


@pytest.mark.parametrize("count", [1, 2, 21])
def test_threads_share_a_network_and_maps_may_have_either_memory_layout(count):
    maps = np.random.default_rng(0).random((count, 5, 64, 3), np.float32).transpose(0, 3, 1, 2)
    network = runtime.load(Sum, [maps[:1]], "cpu", name="sum", sources=[Path(__file__)])
    batches = [maps * scale for scale in range(8)] + [np.ascontiguousarray(maps)]
    with ThreadPoolExecutor(4) as pool:
        for batch, [output] in zip(batches, pool.map(network, batches), strict=True):
            np.testing.assert_allclose(output, batch @ np.arange(64.0)[:, None], rtol=1e-5)


class LimitedMemory(Sum):
    """As on a device whose memory holds so many items."""

    def __init__(self, max_batch, error):
        super().__init__()
        self.max_batch, self.error, self.batches = max_batch, error, []

    def forward(self, values):
        self.batches.append(len(values))
        if len(values) > self.max_batch:
            raise self.error
        return super().forward(values)


@pytest.mark.parametrize(
    "error", [torch.OutOfMemoryError("CUDA out of memory."), RuntimeError("MPS backend out of memory (MPS allocated)")]
)
def test_running_out_of_memory_shrinks_the_batch_for_good(error):
    module, values = LimitedMemory(3, error), np.arange(10, dtype=np.float32)[:, None] * ONES
    network = TorchNetwork(module, "cpu")
    for _ in range(2):
        assert network(values)[0].ravel().tolist() == [2016 * item for item in range(10)]
    assert module.batches == [10, 5] + [2] * 10
    with pytest.raises(MocapError, match="out of memory"):
        TorchNetwork(LimitedMemory(0, error), "cpu")(values)


def test_the_device_has_a_name_and_a_missing_one_is_refused():
    assert runtime.device_name("cpu") == "CPU"
    with pytest.raises(MocapError, match="not available"):
        runtime.device_name("mps" if sys.platform == "linux" else "tpu")


def test_outputs_that_overflow_16_bits_are_computed_again_in_32():
    network = TorchNetwork(Sum(), "cpu", "mixed")
    assert network(1.0001 * ONES)[0].item() == 2016  # So it does begin in 16.
    assert network(1000 * ONES)[0].item() == 2_016_000


def test_weights_fit_bf16_with_less_error_than_rounding_leaves():
    torch.manual_seed(0)
    exact = torch.nn.Sequential(torch.nn.Conv2d(8, 8, 3, groups=8), torch.nn.ReLU(), torch.nn.Conv2d(8, 32, 1))
    typical, other = 3 + torch.randn(2, 1, 8, 24, 24)
    gptq, plain = deepcopy(exact), deepcopy(exact).bfloat16().float()
    round_to_bf16(gptq, (typical,))
    assert all(torch.equal(each, each.bfloat16().float()) for each in gptq.parameters())
    assert (gptq(other) - exact(other)).abs().mean() < 0.7 * (plain(other) - exact(other)).abs().mean()
