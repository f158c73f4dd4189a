"""Every way of running the networks gives the motion that plain torch gives in fp32."""

import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

import mocap_app
from mocap_app import registry, runtime
from mocap_app.detect import crops
from mocap_app.detect.pictures import Picture
from mocap_app.progress import silent
from mocap_app.reconstruct import reconstruct
from mocap_app.video import Video
from tests.command import millimetres, read_csv
from tests.devices import on_torch

# OpenVINO keeps to the instructions that ONEDNN_MAX_CPU_ISA allows, but still reports what the CPU could do.
WITHOUT_BF16 = """
from mocap_app import cli, runtime
runtime.has_bf16 = lambda: False
raise SystemExit(cli.main())
"""


def poses(take):
    """From the hips, in the camera's axes."""
    [person] = take.people
    positions = take.camera.from_world(person.positions, person.frames)
    return positions - positions[:, :1]


def through_crops_of(take, device):
    """The take with every network run again, on the crops that it has."""
    track, clip = take.observations.tracks[1], take.clip
    detector = registry.detector("blazepose", device, silent)
    with Video(clip.path) as video:
        pictures = [Picture(video.frame(frame), clip) for frame in track.frames]
        images = np.stack(
            [picture.cut(crop, detector.size) for picture, crop in zip(pictures, track.crops, strict=True)]
        )
    again = crops.place(detector.detect(images), track.crops, track.frames, clip.width, clip.height)
    return reconstruct(replace(take.observations, tracks={1: again}), replace(take.settings, device=device))


@pytest.fixture(scope="module")
def plain(short_clip):
    """A whole capture, and the same through its own crops."""
    with on_torch():
        take = mocap_app.capture(short_clip, model="app", device="cpu")
        return take, through_crops_of(take, "cpu")


def test_a_cpu_without_bf16_captures_the_same_motion(plain, short_clip, tmp_path):
    words = "run", short_clip, "-o", tmp_path / "out.csv", "--model=app", "--device=cpu"
    subprocess.run(
        [sys.executable, "-c", WITHOUT_BF16, *words], env=os.environ | {"ONEDNN_MAX_CPU_ISA": "AVX2"}, check=True
    )
    assert millimetres(read_csv(tmp_path / "out.csv")[1], plain[0].people[0].positions) < 3


@pytest.mark.parametrize("device", ["cpu", "cuda", "mps"])
def test_16_bits_give_the_same_motion_from_the_same_crops(plain, device):
    try:
        runtime.choose_device(device)
    except mocap_app.MocapError:
        pytest.skip(f"this machine has no {device}")
    assert millimetres(poses(through_crops_of(plain[0], device)), poses(plain[1])) < 3
