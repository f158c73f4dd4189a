from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.nn import functional

from mocap_app.keypoints import KEYPOINTS
from mocap_app.lift.inputs import DEPTH, FRAME_CHANNELS, HAS_3D, METRIC, POINT_CHANNELS
from mocap_app.lift.layers import Attention, recording
from mocap_app.lift.mott import Mott
from mocap_app.lift.protocol import BODY_CHANNELS, JOINT_CHANNELS
from mocap_app.lift.transformer import Transformer
from mocap_app.refine.app import POSE_CHANNELS, App, sample
from mocap_app.skeleton import JOINTS

J, K = len(JOINTS), len(KEYPOINTS)


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def windows(length, count=1):
    return torch.randn(count, length, K, POINT_CHANNELS), torch.randn(count, length, FRAME_CHANNELS)


def images(config, count=2):
    lead = count, config.run, J
    maps = [torch.randn(count, channels, 16 >> i, 16 >> i) for i, channels in enumerate(config.channels)]
    return [torch.rand(*lead, 2), torch.randn(*lead, POSE_CHANNELS), torch.randn(*lead, config.host_features), *maps]


@pytest.mark.parametrize("length", [27, 81, 243, 351])
@pytest.mark.parametrize("output", ["centre", "sequence"])
def test_each_of_the_papers_presets_gives_both_outputs(length, output):
    model = Mott(replace(Mott.PRESETS[f"paper-{length}"], output=output)).eval()
    with torch.no_grad():
        joints, body, features = model(*windows(length))
    frames = 1 if output == "centre" else length
    assert joints.shape == (1, frames, J, JOINT_CHANNELS)
    assert body.shape == (1, frames, BODY_CHANNELS)
    assert features.shape == (1, frames, J, 32)


@pytest.mark.parametrize("preset", ["small", "paper-27"])
@pytest.mark.parametrize("without", [None, "ste", "htt", "jttt"])
def test_mott_attends_in_the_parts_that_it_has_and_trains_them(preset, without):
    model = Mott(replace(Mott.PRESETS[preset], **({f"{without}_layers": 0} if without else {})))
    with recording(model) as maps:
        joints, body, _ = model(*windows(model.window))
    (joints.square().sum() + body.square().sum()).backward()
    sides = {name.split(".")[0]: calls[0].shape[-1] for name, calls in maps.items() if "strided" not in name}
    assert sides == {name: side for name, side in {"ste": K, "htt": model.window, "jttt": K}.items() if name != without}
    assert all(
        p.grad.abs().sum() > 0 for name, p in model.named_parameters() if name.startswith(("ste", "htt", "jttt"))
    )


@pytest.mark.parametrize("kind", [Mott, Transformer])
@pytest.mark.parametrize("reads_3d", [False, True])
def test_a_lifter_reads_the_detectors_3d_only_if_its_settings_say_so(kind, reads_3d):
    model = kind(replace(kind.PRESETS["default"], window=9, reads_3d=reads_3d)).eval()
    points, frames = windows(9)
    for channel in range(POINT_CHANNELS):
        changed = points.clone()
        changed[..., channel] += 1
        is_3d = channel in (DEPTH, *range(METRIC.start, METRIC.stop), HAS_3D)
        assert torch.equal(model(points, frames)[0], model(changed, frames)[0]) == (is_3d and not reads_3d)


def test_recorded_attention_is_what_torchs_fused_kernel_computes():
    layer, x, context = Attention(32, 4, 16), torch.randn(3, 5, 32), torch.randn(3, 7, 16)
    with recording(layer) as maps:
        output = layer(x, context)
    parts = layer.query(x), *layer.key_value(context).chunk(2, -1)
    fused = functional.scaled_dot_product_attention(*(part.unflatten(-1, (4, 8)).transpose(1, 2) for part in parts))
    torch.testing.assert_close(output, layer.out(fused.transpose(1, 2).flatten(2)))
    torch.testing.assert_close(maps[""][0].sum(-1), torch.ones(3, 4, 5))
    assert layer.maps is None


class AsOnGpu(torch.Tensor):
    """Computes on the CPU, but makes `Attention` take the branch that it takes on a GPU."""

    device = torch.device("cuda")


def test_fused_attention_equals_explicit_attention_in_value_and_gradient():
    layer = Attention(32, 4, 16).double()
    x, context = (torch.randn(3, *shape, dtype=torch.float64).mul(3).requires_grad_() for shape in ((5, 32), (7, 16)))

    def run(queries):
        with torch.profiler.profile() as profile:
            output = layer(queries, context).as_subclass(torch.Tensor)
        fused = any("scaled_dot_product" in event.name for event in profile.events())
        return fused, [output, *torch.autograd.grad(output.square().sum(), [x, context, *layer.parameters()])]

    branches, results = zip(run(x), run(x.as_subclass(AsOnGpu)), strict=True)
    assert branches == (False, True)
    torch.testing.assert_close(*results)


@given(st.integers(0, 2**31), st.integers(1, 9), st.integers(1, 9))
def test_sampling_equals_grid_sample_in_value_and_gradient(seed, height, width):
    torch.manual_seed(seed)
    level = torch.randn(2, 3, height, width, dtype=torch.float64)
    points = (torch.rand(2, 4, 5, 2, dtype=torch.float64) * 1.6 - 0.3).requires_grad_()
    ours = sample(level, points)
    theirs = functional.grid_sample(level, 2 * points - 1, align_corners=False).permute(0, 2, 3, 1)
    torch.testing.assert_close(ours, theirs)
    torch.testing.assert_close(*(torch.autograd.grad(read.square().sum(), points)[0] for read in (ours, theirs)))


def test_the_papers_app_has_the_papers_sizes():
    config = App.PRESETS["paper"]
    assert (config.layers, config.heads, config.kernel, config.alpha, config.width) == (6, 8, 3, 0.9, 128)
    shifts, points = App(config)(*images(config))
    assert shifts.shape == (2, 9, J, 3)
    assert points.shape == (2, 9, 7, J, 9, 2)


def test_an_untrained_correcting_app_leaves_its_host_alone():
    config = App.PRESETS["default"]
    assert not App(config)(*images(config))[0].any()


@pytest.mark.parametrize("off", [None, "cross_attention", "weights", "pose_aware", "convolution"])
def test_app_learns_where_to_sample_in_every_ablation(off):
    config = replace(App.PRESETS["paper"], layers=2, run=1, drop_path=0.0, **({off: False} if off else {}))
    model, given = App(config), images(config)
    shifts, points = model(*given)
    shifts.square().sum().backward()
    assert all(layer.offsets.weight.grad.abs().sum() > 0 for layer in model.layers)
    near_joints = (points[:, :, 1].mean(-2) - given[0]).abs().mean() < 0.1
    assert near_joints == (off != "pose_aware")


@pytest.mark.parametrize("blank", [False, True])
def test_only_the_control_ignores_the_maps(blank):
    config = replace(App.PRESETS["paper"], layers=1, run=1, blank=blank)
    model, given = App(config).eval(), images(config)
    with torch.no_grad():
        assert np.array_equal(model(*given)[0], model(*given[:3], *images(config)[3:])[0]) == blank
