"""Every way of running the networks gives the motion that plain torch gives in fp32."""

import os
import subprocess
import sys

import numpy as np
import pytest
import torch

import mocap_app
from mocap_app import runtime
from mocap_app.refine import feature_cache
from mocap_app.runtime import devices
from mocap_app.runtime.torch_network import TorchNetwork
from mocap_app.system.files import RESOURCES
from mocap_app.video import device_planes
from tests.command import millimetres, read_csv
from tests.devices import like_a_gpu, plain_torch, poses, through_crops_of

SAMPLE = RESOURCES / "sample.mp4"
# OpenVINO keeps to the instructions that ONEDNN_MAX_CPU_ISA allows, but still reports what the CPU could do.
WITHOUT_BF16 = """
from mocap_app import cli
from mocap_app.runtime import openvino_network
openvino_network.has_bf16 = lambda: False
raise SystemExit(cli.main())
"""


@pytest.fixture(scope="module")
def plain():
    with plain_torch():
        return mocap_app.capture(SAMPLE, model="app", device="cpu")


@pytest.fixture(params=["cuda", "mps"])
def gpu(request):
    try:
        return runtime.choose_device(request.param)
    except mocap_app.MocapError:
        pytest.skip(f"this machine has no {request.param}")


@pytest.fixture
def calls(monkeypatch):
    """Each call of a network that torch runs: the module's name, and what it was given."""
    made, call = [], TorchNetwork.__call__

    def noted(network, *arrays):
        made.append((type(network._module).__name__, arrays))
        return call(network, *arrays)

    monkeypatch.setattr(TorchNetwork, "__call__", noted)
    return made


def assert_batched_on(device, calls):
    crops = [arrays[0] for name, arrays in calls if name == "Landmarks"][1:]  # The first is the checkpoint's blank.
    tiles = [arrays[0] for name, arrays in calls if name == "Faces"]
    [(_, _, _, *maps)] = [arrays for name, arrays in calls if name == "App"]
    assert {each.device.type for each in crops + tiles + maps} == {device}
    assert sum(len(each) >= 4 for each in crops) >= 10 and len(maps[0]) >= 10


def test_the_compiled_networks_capture_the_same_motion(plain):
    assert millimetres(poses(mocap_app.capture(SAMPLE, model="app", device="cpu")), poses(plain)) < 3


def test_this_machine_gives_the_same_motion_from_the_same_crops(short_take):
    quick = through_crops_of(short_take)
    with plain_torch():
        assert millimetres(poses(quick), poses(through_crops_of(short_take, "cpu"))) < 3


def test_a_cpu_without_bf16_captures_the_same_motion(plain, tmp_path):
    words = "run", SAMPLE, "-o", tmp_path / "out.csv", "--model=app", "--device=cpu"
    subprocess.run(
        [sys.executable, "-c", WITHOUT_BF16, *words], env=os.environ | {"ONEDNN_MAX_CPU_ISA": "AVX2"}, check=True
    )
    assert millimetres(read_csv(tmp_path / "out.csv")[1], plain.people[0].positions) < 3


def test_a_gpu_is_chosen_and_captures_the_same_motion(gpu, plain, calls):
    assert millimetres(poses(mocap_app.capture(SAMPLE, model="app")), poses(plain)) < 3
    assert_batched_on(gpu, calls)


def test_the_code_for_a_gpu_captures_the_same_motion_without_one(plain, calls):
    with like_a_gpu():
        assert millimetres(poses(mocap_app.capture(SAMPLE, model="app")), poses(plain)) < 3
    assert_batched_on("cpu", calls)


@pytest.mark.parametrize("mirrored", [False, True])
def test_maps_that_do_not_fit_on_the_device_give_the_same_corrections(short_clip, monkeypatch, mirrored):
    with like_a_gpu():
        held = mocap_app.capture(short_clip, model="app", mirrored=mirrored, end=0.4)
        monkeypatch.setattr(feature_cache, "_DEVICE_BYTES", 1)
        spilled = mocap_app.capture(short_clip, model="app", mirrored=mirrored, end=0.4)
    assert len(held.refinement.shifts) > 1 and held.refinement.shifts.any()
    np.testing.assert_allclose(spilled.refinement.shifts, held.refinement.shifts, atol=1e-6)


def test_frames_that_do_not_fit_on_the_device_are_cut_on_the_cpu(short_clip, short_take, monkeypatch):
    def full(*_):
        raise torch.OutOfMemoryError("CUDA out of memory.")

    monkeypatch.setattr(device_planes, "_warp", full)
    with like_a_gpu():
        track = mocap_app.capture(short_clip, end=0.2).observations.tracks[1]
    assert abs(track.keypoints - short_take.observations.tracks[1].keypoints[:6]).mean() < 1.5


@pytest.mark.parametrize("gpu", ["cuda"], indirect=True)
def test_a_gpu_that_really_runs_out_of_memory_goes_on_with_smaller_batches(gpu):
    from mocap_app.detect import blazepose_nets, weights
    from mocap_app.progress import silent

    path = weights.weights_file(weights.LANDMARKS, silent)
    crops = np.random.default_rng(0).integers(256, size=(16, 256, 256, 3), dtype=np.uint8)
    roomy = TorchNetwork(blazepose_nets.Landmarks(path), gpu, "fp16")(crops)[0]
    network = TorchNetwork(blazepose_nets.Landmarks(path), gpu, "fp16")
    torch.cuda.empty_cache()
    torch.cuda.set_per_process_memory_fraction((torch.cuda.memory_reserved() + 200e6) / torch.cuda.mem_get_info()[1])
    try:
        np.testing.assert_allclose(network(crops)[0], roomy, atol=0.01)
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
    assert network._max_batch < 16


def test_a_gpu_that_cannot_run_a_kernel_is_passed_over(monkeypatch):
    """The CPU build of torch fails at its first CUDA kernel, as a CUDA build does on a GPU that is too old for it."""
    if torch.version.cuda:
        pytest.skip("this build of torch has CUDA kernels")
    monkeypatch.setattr(devices, "_has_driver", lambda: True)
    monkeypatch.setattr(devices, "_gpus", devices._gpus.__wrapped__)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    assert runtime.choose_device("auto") == "cpu"
    with pytest.raises(mocap_app.MocapError, match=r"device cuda: this build of torch cannot run on it \(.*CUDA"):
        runtime.choose_device("cuda")
