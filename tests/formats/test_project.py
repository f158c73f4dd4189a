import io
import json
import shutil
import zipfile
from dataclasses import fields, is_dataclass, replace
from pathlib import Path
from typing import get_args, get_type_hints

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mocap_app import pipeline
from mocap_app.edits import Drag, Edit, Rename, Trim
from mocap_app.errors import MocapError
from mocap_app.formats import project
from mocap_app.formats.options import ExportOptions
from mocap_app.settings import Settings
from tests.formats.helpers import write
from tests.takes import make_take, random_person, steady_times, walking_take

SAMPLES = Path(__file__).parent / "samples"
VALUES = {int: st.integers(), float: st.floats(allow_nan=False), str: st.text(), bool: st.booleans()}
VALUES[float | None] = st.none() | VALUES[float]


def anything(kind):
    return st.builds(kind, **{name: VALUES[inner] for name, inner in get_type_hints(kind).items()})


def assert_same(saved, loaded):
    if is_dataclass(saved):
        assert isinstance(loaded, type(saved))
        for field in fields(saved):
            assert_same(getattr(saved, field.name), getattr(loaded, field.name))
    elif isinstance(saved, dict):
        assert_same(tuple(saved.items()), tuple(loaded.items()))
    elif isinstance(saved, tuple):
        for pair in zip(saved, loaded, strict=True):
            assert_same(*pair)
    else:
        np.testing.assert_array_equal(loaded, saved, strict=True)


@pytest.fixture
def saved(tmp_path):
    """A project at `shoot/work/a.mocap`, of the video `shoot/footage/clip.mp4`."""
    for name in ("work", "footage"):
        (tmp_path / "shoot" / name).mkdir(parents=True)
    video, path = tmp_path / "shoot/footage/clip.mp4", tmp_path / "shoot/work/a.mocap"
    video.write_bytes(b"footage")
    project.save(walking_take(3, path=video), path)
    return path, video


def rewrite(path, name, change):
    with zipfile.ZipFile(path) as archive:
        entries = {entry: archive.read(entry) for entry in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for entry, data in (entries | {name: change(entries[name])}).items():
            archive.writestr(entry, data)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(
    edits=st.lists(st.one_of(*map(anything, get_args(Edit))), max_size=8),
    chosen=anything(Settings),
    people=st.lists(st.tuples(st.sets(st.integers(0, 5), min_size=1), st.text(), st.booleans()), max_size=3),
)
def test_any_take_comes_back_exactly(tmp_path_factory, edits, chosen, people):
    folder = tmp_path_factory.mktemp("project")
    people = [random_person(sorted(f), n, number=n, name=name, hidden=h) for n, (f, name, h) in enumerate(people, 1)]
    take = make_take(people, steady_times(6), folder / "clip.mp4", edits=edits, settings=chosen)
    project.save(take, folder / "a.mocap")
    assert_same(take, project.load(folder / "a.mocap"))
    assert [path.name for path in folder.iterdir()] == ["a.mocap"]


def test_numpy_scalars_are_saved_as_plain_numbers(tmp_path):
    take = replace(walking_take(2), edits=(Drag(np.int64(1), np.int32(0), "nose", np.float32(1.5), 2),))
    project.save(take, tmp_path / "a.mocap")
    assert project.load(tmp_path / "a.mocap").edits == (Drag(1, 0, "nose", 1.5, 2.0),)


def test_a_version_1_file_opens_and_exports(tmp_path):
    take = project.load(SAMPLES / "version1.mocap")
    assert take.edits == (Rename(1, "Zoë"), Drag(1, 1, "left_wrist", 200.5, 150.0), Trim(0, 2))
    assert (take.settings.height, take.people[0].name, take.clip.path.name) == (1.72, "Zoë", "clip.mp4")
    assert take.people[0].positions[1, 0] == pytest.approx([-0.97, 0.884, -0.004], abs=0.001)
    assert write(take, tmp_path / "a.bvh")


@pytest.mark.parametrize("exported", [False, True])
def test_a_copied_folder_uses_its_own_video(saved, tmp_path, exported):
    if exported:
        pipeline.export(project.load(saved[0]), saved[0], ExportOptions())
    shutil.copytree(tmp_path / "shoot", tmp_path / "copy")
    assert project.load(tmp_path / "copy/work/a.mocap").clip.path == tmp_path / "copy/footage/clip.mp4"


def test_a_project_that_moved_alone_finds_its_video(saved, tmp_path):
    path, video = saved
    assert project.load(path.rename(tmp_path / "b.mocap")).clip.path == video


@pytest.mark.parametrize("name", ["clip.mp4", "renamed.mov"])
def test_a_video_beside_the_project_is_found(saved, name):
    path, video = saved
    path.with_name("another.mp4").write_bytes(b"FOOTAGE")
    moved = video.rename(path.with_name(name))
    assert project.load(path).clip.path == moved


def test_a_folder_of_pictures_is_found(tmp_path):
    (tmp_path / "old/frames").mkdir(parents=True)
    (tmp_path / "old/frames/1.png").write_bytes(b"picture")
    project.save(walking_take(1, path=tmp_path / "old/frames"), tmp_path / "old/a.mocap")
    (tmp_path / "old").rename(tmp_path / "new")
    (tmp_path / "new/frames/.DS_Store").touch()
    assert project.load(tmp_path / "new/a.mocap").clip.path == tmp_path / "new/frames"


def test_another_video_is_never_taken_even_after_saving_without_the_right_one(saved, tmp_path):
    path, video = saved
    moved = video.rename(tmp_path / "elsewhere.mp4")
    video.write_bytes(b"FOOTAGE")
    project.save(project.load(path), path)
    take = project.load(path)
    assert not take.clip.path.exists()
    with pytest.raises(MocapError, match=r"not the video .* clip\.mp4"):
        project.relink(take, video)
    project.save(project.relink(take, moved), path)
    assert project.load(path).clip.path == moved


def test_a_failed_save_keeps_the_old_project(saved):
    path, _ = saved
    before, take = path.read_bytes(), walking_take(2)
    with pytest.raises(ValueError, match="Object arrays"):
        project.save(replace(take, times=take.times.astype(object)), path)
    assert (list(path.parent.iterdir()), path.read_bytes()) == ([path], before)
    with pytest.raises(MocapError, match="cannot be written"):
        project.save(take, path / "b.mocap")


def test_a_newer_file_asks_for_an_update(saved):
    rewrite(saved[0], "project.json", lambda _: json.dumps({"version": project.VERSION + 1}))
    with pytest.raises(MocapError, match="newer version"):
        project.load(saved[0])


@pytest.mark.parametrize(("array", "cause"), [(np.array([{}]), "Object arrays"), (np.zeros(9), "times should be")])
def test_pickles_and_arrays_of_the_wrong_shape_are_refused(saved, array, cause):
    file = io.BytesIO()
    np.save(file, array)
    rewrite(saved[0], "0.npy", lambda _: file.getvalue())
    with pytest.raises(MocapError, match=f"damaged.*{cause}"):
        project.load(saved[0])


@settings(max_examples=150, deadline=None, derandomize=True)
@given(place=st.floats(0, 0.9999), flip=st.integers(1, 255), cut=st.booleans())
def test_damage_is_reported_or_changes_nothing(tmp_path_factory, place, flip, cut):
    data, path = bytearray((SAMPLES / "version1.mocap").read_bytes()), tmp_path_factory.getbasetemp() / "hurt.mocap"
    path.write_bytes(data)
    whole, at = project.load(path), int(place * len(data))
    data[at] ^= flip
    path.write_bytes(data[:at] if cut else data)
    try:
        take = project.load(path)
    except MocapError as error:
        assert str(error).startswith(str(path))
    else:
        assert_same(whole, take)
