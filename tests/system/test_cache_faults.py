"""A cache that is full or damaged gives the right result, or one line."""

from pathlib import Path

import numpy as np
import pytest
import torch

import mocap_app
from mocap_app import runtime
from mocap_app.errors import Cancelled, MocapError
from mocap_app.system.cache import cache_dir
from tests.disks import DAMAGE, full_disk

WEIGHTS = np.random.default_rng(0).random((256, 256), np.float32)


class Product(torch.nn.Module):
    def forward(self, values):
        return (values @ torch.from_numpy(WEIGHTS),)


def check_product(build=Product):
    ones = np.ones((1, 256), np.float32)
    network = runtime.load(build, [ones], "cpu", name="product", sources=[Path(__file__)])
    np.testing.assert_allclose(network(ones)[0], ones @ WEIGHTS, rtol=1e-5)


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_network_is_compiled_again(tmp_path, monkeypatch, damage):
    monkeypatch.setenv("MOCAP_CACHE", str(tmp_path))
    check_product()
    [path] = tmp_path.glob("compiled/*/*")
    damage(path)
    check_product()
    check_product(build=lambda: pytest.fail("it was converted a third time"))


def test_a_network_that_does_not_fit_is_refused_and_leaves_no_part(tmp_path, monkeypatch):
    monkeypatch.setenv("MOCAP_CACHE", str(tmp_path))
    with (
        full_disk(100_000),
        pytest.raises(MocapError, match="cache cannot be written: File too large; set MOCAP_CACHE"),
    ):
        check_product()
    assert not list(tmp_path.glob("compiled/*/*"))
    check_product()


@pytest.fixture
def own_checkpoints(short_take, tmp_path, monkeypatch):
    for name in ("compiled", "models"):
        (tmp_path / name).symlink_to(cache_dir() / name)
    monkeypatch.setenv("MOCAP_CACHE", str(tmp_path))


def test_a_capture_needs_no_room_for_checkpoints_or_feature_maps(short_clip, own_checkpoints):
    roomy = mocap_app.capture(short_clip, model="app")
    for room in (1000, 700_000):  # The second holds the first frame's maps, and part of the next.
        with full_disk(room):
            cramped = mocap_app.capture(short_clip, model="app")
        np.testing.assert_allclose(cramped.refinement.shifts, roomy.refinement.shifts, atol=1e-6)
        np.testing.assert_allclose(cramped.people[0].positions, roomy.people[0].positions, atol=1e-4)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda content: content.replace(b"'shape': (", b"'shape': ((", 1),
        lambda content: content.replace(b"'shape': (30, 3, 3)", b"'shape': (10, 3, 3)"),
        lambda content: content[:1000] + bytes(4096) + content[5096:],
    ],
)
def test_a_damaged_checkpoint_is_not_resumed(short_clip, short_take, own_checkpoints, spoil):
    def stop(stage, done, total):
        if stage == "Lifting":
            raise Cancelled

    with pytest.raises(Cancelled):
        mocap_app.capture(short_clip, progress=stop)
    [path] = cache_dir().glob("checkpoints/*")
    spoiled = spoil(path.read_bytes())
    assert spoiled != path.read_bytes()
    path.write_bytes(spoiled)
    reports = []
    take = mocap_app.capture(short_clip, progress=lambda *report: reports.append(report))
    assert next(done for stage, done, _ in reports if stage == "Finding people") == 0
    np.testing.assert_allclose(take.people[0].positions, short_take.people[0].positions, atol=1e-4)
