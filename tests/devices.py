"""Ways to run the networks other than the one that this machine would choose."""

from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import pytest

from mocap_app import registry, runtime
from mocap_app.detect import blazepose, crops
from mocap_app.detect.pictures import Picture, cut
from mocap_app.detect.protocol import Detections
from mocap_app.pipeline.stages import reconstruct
from mocap_app.progress import silent
from mocap_app.runtime.protocol import concatenate
from mocap_app.runtime.torch_network import TorchNetwork
from mocap_app.video import Video


def _forget():
    blazepose._load.cache_clear()
    registry._from_file.cache_clear()


@contextmanager
def _loading(load):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(runtime, "load", load)
        _forget()
        try:
            yield
        finally:
            _forget()


def plain_torch():
    """fp32 on the CPU, with crops that OpenCV cuts. Every other path is held to this."""

    def load(build, *_, **__):
        direct = TorchNetwork(build(), "cpu")

        def network(*arrays):
            return [*map(runtime.to_host, direct(*arrays))]

        network.tensor_device = None
        return network

    return _loading(load)


def like_a_gpu(half=False):
    """A GPU's code on torch's CPU device, where 16 bits are slow."""
    return _loading(
        lambda build, *_, half_precision=False, **__: TorchNetwork(
            build(), "cpu", ("mixed", "fp16")[half_precision] if half else "fp32"
        )
    )


def poses(take):
    """The main person's, from the hips, in the camera's axes."""
    person = take.people[0]
    positions = take.camera.from_world(person.positions, person.frames)
    return positions - positions[:, :1]


def through_crops_of(take, device="auto"):
    """The main person with every network run again, on the crops that the take has."""
    track, clip = take.observations.tracks[1], take.clip
    detector = registry.detector("blazepose", device, silent)
    with Video(clip.path) as video:
        views = (
            [(Picture(video.frame(frame), clip), crop)] for frame, crop in zip(track.frames, track.crops, strict=True)
        )
        images = concatenate([cut(view, detector.size, detector.tensor_device) for view in views])
    parts = [vars(detector.detect(images[first : first + 8])) for first in range(0, len(images), 8)]
    found = Detections(**{name: np.concatenate([part[name] for part in parts]) for name in parts[0] if name != "maps"})
    again = crops.place(found, track.crops, track.frames, clip.width, clip.height)
    return reconstruct(replace(take.observations, tracks={1: again}), replace(take.settings, device=device))
