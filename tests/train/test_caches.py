"""What training keeps is made again when it is damaged, or when what made it has changed."""

import os
import shutil
from pathlib import Path

import numpy as np
import pytest

from mocap_app import registry
from mocap_app.detect import weights
from mocap_app.detect.blazepose import BlazePose
from mocap_app.errors import MocapError
from mocap_app.progress import silent
from mocap_app.train import provenance
from mocap_app.train.data.corpus import bvh_files
from mocap_app.train.motion_cache import MotionCache
from mocap_app.train.samples.keyframes import maps_folder
from mocap_app.train.sources import Renders
from tests.disks import DAMAGE, full_disk


def dataset(motion):
    return MotionCache(bvh_files(motion)[:1], 1, 0, "blazepose", silent, "cpu")


def folders(motion):
    data = dataset(motion)
    renders = data.render_folder(sparse=True)
    return {"motion": data.motion_folder, "renders": renders, "maps": maps_folder(renders)}


def changed(before, after):
    return {name for name in before if before[name] != after[name]}


@pytest.mark.parametrize(
    ("file", "stale"),
    [
        *((f"{name}.py", {"motion", "renders", "maps"}) for name in ("skeleton", "keypoints", "train/data/bvh_reader")),
        *((f"{name}.py", {"renders", "maps"}) for name in ("train/render/appearance", "detect/tflite_graph")),
        ("train/samples/feature_store.py", {"maps"}),
        *((f"{name}.py", set()) for name in ("lift/mott", "refine/app", "train/losses", "cli/training")),
    ],
)
def test_a_change_of_code_outdates_what_it_made_and_nothing_else(motion, monkeypatch, request, file, stale):
    before, read = folders(motion), Path.read_bytes
    edited = Path(provenance.__file__).parents[1] / file
    assert edited.is_file()
    monkeypatch.setattr(Path, "read_bytes", lambda path: read(path) + b"\nX = 1\n" * (path == edited))
    provenance._code.cache_clear()  # As in a new process.
    request.addfinalizer(provenance._code.cache_clear)
    assert changed(before, folders(motion)) == stale


def test_other_detector_weights_outdate_the_renders(motion, monkeypatch):
    before, detector = folders(motion), BlazePose("cpu")
    monkeypatch.setattr(registry, "detector", lambda *unused: detector)
    monkeypatch.setitem(weights.SHA256, weights.LANDMARKS, "0" * 64)
    assert changed(before, folders(motion)) == {"renders", "maps"}


def test_a_plugins_detector_is_known_by_its_answers(motion, monkeypatch):
    class Scaled(BlazePose):
        gain = 1

        def features(self, crops):
            return [level * self.gain for level in super().features(crops)]

    monkeypatch.setattr(registry, "detector", lambda *unused: Scaled("cpu"))
    before = folders(motion)
    assert folders(motion) == before
    Scaled.gain = 1.01
    assert changed(before, folders(motion)) == {"renders", "maps"}


def test_only_outdated_versions_are_removed_after_a_month(motion):
    current = folders(motion)
    outdated = current["renders"].with_name("outdated")
    for folder in (outdated, *current.values()):
        folder.mkdir(parents=True, exist_ok=True)
    for folder in (outdated, *current.values(), *(each.parent for each in current.values())):
        os.utime(folder, (0, 0))
    assert folders(motion) == current
    assert all(folder.exists() for folder in current.values()) and not outdated.exists()


def everything(motion):
    renders = Renders(dataset(motion), 1, silent, sparse=True)
    return renders.data.corpus.orientations, renders.clips.keypoints, renders.maps.read(range(10), "cpu")[0].numpy()


@pytest.fixture(scope="module")
def sound(motion):
    return everything(motion)


KEPT = [("motion", "corpus.npz"), ("renders", "000000.npz"), ("renders", "000000.mp4"), ("maps", "000000.maps")]


@pytest.mark.parametrize("damage", DAMAGE)
def test_damaged_files_are_made_again(motion, sound, damage):
    for some in (KEPT[::2], KEPT[1::2]):
        paths = {(path := folders(motion)[folder] / name): path.read_bytes() for folder, name in some}
        for path in paths:
            damage(path)
        np.testing.assert_equal(everything(motion), sound)
        assert all(path.read_bytes() == content for path, content in paths.items())


@pytest.mark.parametrize("folder", ["motion", "renders", "maps"])
def test_a_full_cache_is_named_and_spoils_nothing(motion, sound, folder):
    if folder == "motion":
        (folders(motion)[folder] / "corpus.npz").unlink()
    else:
        shutil.rmtree(folders(motion)[folder])
    with full_disk(5000), pytest.raises(MocapError, match="the cache cannot be written: File too large"):
        everything(motion)
    np.testing.assert_equal(everything(motion), sound)
