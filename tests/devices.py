"""Ways to run the networks other than the one that this machine would choose."""

from contextlib import contextmanager

import pytest

from mocap_app import runtime
from mocap_app.detect import blazepose
from mocap_app.lift import lifter
from mocap_app.runtime.direct import Direct


def _forget():
    blazepose._load.cache_clear()
    lifter._loaded.cache_clear()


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
        direct = Direct(build(), "cpu")

        def network(*arrays):
            return [*map(runtime.to_host, direct(*arrays))]

        network.tensor_device = None
        return network

    return _loading(load)


def like_a_gpu(half=False):
    """A GPU's code on torch's CPU device, where 16 bits are slow."""
    return _loading(
        lambda build, *_, rough=False, **__: Direct(build(), "cpu", ("mixed", "fp16")[rough] if half else "fp32")
    )


def poses(take):
    """The main person's, from the hips, in the camera's axes."""
    person = take.people[0]
    positions = take.camera.from_world(person.positions, person.frames)
    return positions - positions[:, :1]
