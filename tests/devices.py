"""Ways to run the networks other than the one that this machine would choose."""

from contextlib import contextmanager

import pytest

from mocap_app import runtime
from mocap_app.detect import blazepose
from mocap_app.lift import lifter


def _forget():
    blazepose._load.cache_clear()
    lifter._loaded.cache_clear()


@contextmanager
def on_torch(half=False):
    """The GPU's code, on the CPU device. Without `half` it is plain fp32, which every other path is held to."""

    def load(build, *_, rough=False, **__):
        return runtime.on_torch(build(), "cpu", rough and half)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(runtime, "load", load)
        _forget()
        try:
            yield
        finally:
            _forget()
