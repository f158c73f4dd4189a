import os

import pytest
import torch

from mocap_app.formats import bvh
from mocap_app.formats.options import ExportOptions
from mocap_app.progress import silent
from mocap_app.system.cache import cache_dir
from tests.takes import make_take, steady_times, walker
from tests.train.commands import TINY_APP, TINY_MOTT, TINY_RENDERS, run


@pytest.fixture(scope="package", autouse=True)
def own_cache(tmp_path_factory):
    """Renders are made afresh and left nowhere. Only the detector's weights and what is compiled are shared."""
    folder = tmp_path_factory.mktemp("cache")
    for name in ("models", "compiled"):
        (cache_dir() / name).mkdir(parents=True, exist_ok=True)
        (folder / name).symlink_to(cache_dir() / name)
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(os.environ, "MOCAP_CACHE", str(folder))
        yield


@pytest.fixture(scope="package", autouse=True)
def one_thread():
    """On networks this small, torch's threads only wait for each other."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)


@pytest.fixture(scope="package")
def motion(tmp_path_factory):
    """A folder of three walks, as the app's own exporter writes them."""
    folder, times = tmp_path_factory.mktemp("motion"), steady_times(90)
    for index, preset in enumerate(("default", "mixamo", "unreal")):
        take = make_take([walker(times, heading=index)], times)
        bvh.write(take, folder / f"{preset}.bvh", ExportOptions(preset=preset), silent)
    return folder


@pytest.fixture(scope="package")
def lifter(own_cache, motion, tmp_path_factory):
    return run("train", motion, *TINY_RENDERS, *TINY_MOTT, "-o", tmp_path_factory.mktemp("mott"))


@pytest.fixture(scope="package")
def app(motion, lifter, tmp_path_factory):
    return run("train", motion, *TINY_RENDERS, *TINY_APP, "--host", lifter, "-o", tmp_path_factory.mktemp("app"))
