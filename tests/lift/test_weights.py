import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch
from safetensors.numpy import load_file, save_file

from mocap_app import registry
from mocap_app.errors import MocapError
from mocap_app.lift import weights
from mocap_app.lift.mott import Mott
from mocap_app.lift.windows import lift
from mocap_app.refine.app import POSE_CHANNELS, App
from mocap_app.refine.inputs import RefinerInputs
from mocap_app.skeleton import JOINTS
from tests.lift.test_networks import windows
from tests.lift.test_windows import walking_points


def test_the_bundled_weights_stay_under_40_megabytes():
    assert registry.SHIPPED["mott"].stat().st_size + registry.SHIPPED["app"].stat().st_size < 40e6


@pytest.mark.parametrize("name", ["mott", "app"])
def test_the_default_preset_is_the_shipped_network(name):
    model = weights.load(registry.SHIPPED[name])
    assert json.dumps(vars(model.config)) == json.dumps(vars(model.PRESETS["default"]))


def test_compiled_mott_agrees_with_torch():
    torch.manual_seed(0)
    given = windows(81, 3)
    with torch.no_grad():
        expected = weights.load(registry.SHIPPED["mott"])(*given)
    for compiled, plain in zip(
        registry.model("mott", "cpu").lifter(*(part.numpy() for part in given)), expected, strict=True
    ):
        np.testing.assert_allclose(compiled, plain, atol=1e-3)


def test_compiled_app_agrees_with_torch():
    rng, model = np.random.default_rng(0), weights.load(registry.SHIPPED["app"])
    arrays = [rng.random((2, 1, len(JOINTS), width), np.float32) for width in (2, POSE_CHANNELS, 32)]
    maps = [rng.random((2, channels, 64 >> i, 64 >> i), np.float32) for i, channels in enumerate(model.config.channels)]
    with torch.no_grad():
        expected = model(*map(torch.from_numpy, arrays + maps))[0].numpy()
    assert abs(expected).max() > 1e-3
    compiled = registry.model("app", "cpu").refiner(RefinerInputs(*arrays, np.eye(3)[None, None]), maps)
    np.testing.assert_allclose(compiled, expected, atol=1e-4)


def test_a_centre_frame_model_loads_from_its_file_alone_and_lifts_every_frame(tmp_path):
    config = replace(Mott.PRESETS["paper-27"], width=32, hidden=32, jttt_width=32, htt_layers=1, jttt_layers=1)
    weights.save(tmp_path / "own.safetensors", "mott", Mott(config))
    model = registry.model(str(tmp_path / "own.safetensors"), "cpu").lifter
    assert (model.window, model.centre) == (27, True)
    assert lift(model, walking_points(10), np.zeros(10)).positions.shape == (
        10,
        len(JOINTS),
        3,
    )


def test_a_pickle_is_refused_unread(tmp_path):
    torch.save({"weight": torch.zeros(1)}, tmp_path / "old.pt")
    with pytest.raises(MocapError, match=r"old\.pt: not a weights file"):
        registry.model(str(tmp_path / "old.pt"), "cpu")


@pytest.mark.parametrize(
    ("card", "message"),
    [
        ({"architecture": "os:system", "config": {"window": 81}}, "no network called"),
        ({"architecture": "mott", "config": {"window": 81, "width": 10**6}}, "do not fit"),
        ({"architecture": "mott", "config": {"window": 10**9}}, "window must be"),
    ],
)
def test_a_file_that_misdescribes_itself_is_refused(tmp_path, card, message):
    save_file({"x": np.zeros(1, np.float16)}, tmp_path / "odd.safetensors", {"mocap_app": json.dumps(card)})
    with pytest.raises(MocapError, match=message):
        registry.model(str(tmp_path / "odd.safetensors"), "cpu")


def test_app_refuses_to_run_without_its_own_host(tmp_path):
    with pytest.raises(MocapError, match=r"needs the lifter that it was trained on, mott\.safetensors"):
        registry.model(str(shutil.copyfile(registry.SHIPPED["app"], tmp_path / "app.safetensors")), "cpu")


def without_checksum(source, path, change=lambda tensors: None):
    tensors, card = load_file(source), weights.describe(source)
    change(tensors)
    card.pop("crc32", None)
    save_file(tensors, path, {"mocap_app": json.dumps(card)})
    return path


@pytest.mark.parametrize("source", [registry.SHIPPED["mott"], registry.SHIPPED["app"]], ids=["mott", "app"])
@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda content: content[: len(content) // 2].ljust(len(content), b"\0"), "zeros"),
        (lambda content: content[:700_000] + bytes(4096) + content[704_096:], "zeros"),
        (lambda content: content[:-2] + np.float16("nan").tobytes(), "NaN"),
        (lambda content: content[:-2] + np.float16("inf").tobytes(), "infinity"),
        (lambda content: content[:-1000], "cut short"),
        (lambda content: b"", "cut short"),
    ],
)
def test_damaged_weights_are_refused_before_any_work(tmp_path, source, spoil, cause):
    path = without_checksum(source, tmp_path / "own.safetensors")
    weights.describe(path)
    path.write_bytes(spoil(path.read_bytes()))
    with pytest.raises(MocapError, match=f"own.safetensors: .*{cause}"):
        registry.model(str(path), "cpu")


def test_whole_tensors_of_zeros_are_refused(tmp_path):
    def blank(tensors):
        for name in list(tensors)[::2]:
            tensors[name] = np.zeros_like(tensors[name])

    with pytest.raises(MocapError, match="of its numbers are zeros"):
        weights.load(without_checksum(registry.SHIPPED["mott"], tmp_path / "own.safetensors", blank))


@pytest.mark.parametrize("preset", App.PRESETS)
def test_tensors_that_start_as_zeros_are_no_damage_but_one_changed_bit_is(tmp_path, preset):
    weights.save(path := tmp_path / "new.safetensors", "app", App(replace(App.PRESETS[preset], layers=1)))
    assert isinstance(weights.load(without_checksum(path, tmp_path / "old.safetensors")), App)
    content = bytearray(path.read_bytes())
    content[-2] ^= 1
    path.write_bytes(content)
    with pytest.raises(MocapError, match="checksum is wrong"):
        weights.load(path)


def test_weights_state_their_joints_and_others_are_refused(tmp_path):
    weights.save(path := tmp_path / "own.safetensors", "mott", weights.load(registry.SHIPPED["mott"]))
    assert weights.describe(path)["names"]["joints"] == [*JOINTS]
    path.write_bytes(path.read_bytes().replace(b"left_toe", b"left_tip"))
    with pytest.raises(MocapError, match="is for other joints"):
        weights.load(path)
