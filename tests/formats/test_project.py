import io
import json
import re
import shutil
import zipfile
from dataclasses import fields, is_dataclass, replace
from pathlib import Path, PureWindowsPath
from typing import get_args, get_type_hints

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mocap_app import pipeline
from mocap_app.camera.model import Intrinsics
from mocap_app.edits import Discard, Drag, Edit, Hide, Merge, Rename, SetContact, Split, SwapSides, Trim
from mocap_app.errors import MocapError
from mocap_app.formats import EXPORTERS, project
from mocap_app.formats.options import ExportOptions
from mocap_app.formats.project import schema
from mocap_app.settings import Settings
from mocap_app.skeleton import JOINT
from tests.formats.helpers import write
from tests.takes import make_take, random_person, steady_times, walking_take

SAMPLES = Path(__file__).parent / "samples"
VALUES = {int: st.integers(), float: st.floats(allow_nan=False), str: st.text(), bool: st.booleans()}
VALUES |= {kind | None: st.none() | VALUES[kind] for kind in (int, float)}


def anything(kind):
    return st.builds(kind, **{name: VALUES[inner] for name, inner in get_type_hints(kind).items()})


def assert_same(saved, loaded):
    if is_dataclass(saved):
        assert isinstance(loaded, type(saved))
        for field in (field for field in fields(saved) if field.name != "origin"):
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
    chosen=anything(Settings).filter(lambda chosen: not PureWindowsPath(chosen.model).root),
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


@pytest.mark.parametrize("name", ["version1_full", "version2"])
def test_a_sample_that_uses_every_field_opens_whole(tmp_path, name):
    """The values are those that the app which saved version 1 read from it."""
    take = project.load(SAMPLES / f"{name}.mocap")
    assert take.edits == (
        *(Merge(2, 3), Drag(1, 2, "left_wrist", 200.5, 150.0), SwapSides(2, 1, 3), Discard(1, 4, 5)),
        *(SetContact(1, "left", 0, 3, True), Split(1, 6, 4), Trim(0, 9), Rename(1, "Zoë"), Hide(4, True)),
    )
    chosen = Settings(start=0.0, end=1.0, device="cpu", stride=3, focal=35.0, height=1.8, mirrored=True)
    chosen = replace(chosen, capture_fps=60.0, smoothing=0.5, floor=0.05)
    assert replace(take.settings, model="mott", height_of=None) == chosen
    assert (Path(take.settings.model).name, take.clip.path.name) == ("mine.safetensors", "clip.mp4")
    assert (take.clip.width, take.clip.height, take.clip.focal) == (960, 540, 26)
    assert take.clip.notes == take.notes[:1] == ("A note on the file.",) and len(take.notes) == 3
    assert (take.clip.times[9], take.times[9]) == pytest.approx((9 / 30, 9 / 60))

    seen, track = take.observations, take.observations.tracks[1]
    assert ([*seen.tracks], seen.cuts, seen.background[1, 0, 2]) == ([1, 2, 3], (6,), 12)
    assert seen.lines[2].tolist() == [6, 40, 30, 200, 30]
    assert [*track.keypoints[2, 0], track.confidence[2, 0]] == pytest.approx([550.9849, 63.31946, 0.924028])
    assert track.detector_3d[2, 0] == pytest.approx([119.698265, 0.1269224, -0.691267, 0.1298473])
    assert track.crops[2] == pytest.approx([526.6144, 263.3072, 601.84503, 0])

    people = [(person.number, person.name, person.hidden, len(person.frames)) for person in take.people]
    assert people == [(1, "Zoë", False, 6), (2, "Person 2", False, 6), (4, "Person 4", True, 3)]
    first = take.people[0]
    assert take.measured is first and (first.height, first.track.pinned.sum()) == (1.8, 1)
    assert first.positions[1, JOINT["left_wrist"]] == pytest.approx([-0.1005, 0.7231, 0.2241], abs=1e-4)
    assert first.contacts.sum(0).tolist() == [6, 6, 0, 0] and first.doubt[0] == pytest.approx(0.648, abs=0.001)

    assert take.camera.moved and take.camera.intrinsics.mirrored
    assert [take.camera.focal, *take.camera.positions[3]] == pytest.approx([891.007425, 0.0878874, 1.389553, 3.644554])
    refinement = take.refinement
    assert (refinement.weights[:8], refinement.frames.tolist(), refinement.behind) == ("a94ad8fa", [0, 0, 6], False)
    assert refinement.shifts[0, 0, JOINT["left_wrist"]] == pytest.approx([0.041055, 0.005867, -0.043138], abs=1e-6)

    project.save(take, tmp_path / "a.mocap")
    again = project.load(tmp_path / "a.mocap")
    assert_same(*(replace(each, observations=None, settings=None) for each in (take, again)))


def test_what_version_2_added_is_read_from_its_sample():
    take = project.load(SAMPLES / "version2.mocap")
    assert (take.settings.height_of, take.observations.stopped_at) == (1, 9)
    lens = Intrinsics(960, 540, take.camera.focal, True, 1.01, (2.0, -3.0), (0.1, -0.02, 0.0, 0.0))
    assert take.camera.intrinsics == lens
    assert take.camera.moving.tolist() == [True] * 6 + [False] * 4 and (take.camera.scene_up == [0, -1, 0]).all()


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


@pytest.mark.parametrize(
    ("array", "cause"),
    [(np.array([{}]), "Object arrays"), (np.zeros((3, 2)), "times should be"), (np.zeros(9), r"should be \(9, ")],
)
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


def on_another_machine(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "someone else's state"))


@pytest.mark.parametrize("suffix", [".mocap", *(exporter.suffix for exporter in EXPORTERS.values())])
def test_no_output_names_the_users_folders(tmp_path, suffix):
    for folder in ("kim_jones/clinic", "kim_jones/networks", "kim_jones/sent"):
        (tmp_path / folder).mkdir(parents=True)
    weights = tmp_path / "kim_jones/networks/mine.safetensors"
    weights.write_bytes(b"weights")
    take = walking_take(3, path=tmp_path / "kim_jones/clinic/clip.mp4")
    take = replace(take, settings=Settings(model=str(weights)))
    for path in take.export(tmp_path / f"kim_jones/sent/a{suffix}"):
        assert not re.search(f"kim_jones|clinic|networks|{tmp_path.name}".encode(), path.read_bytes())


def test_saving_a_version_1_project_again_drops_its_path(tmp_path):
    with zipfile.ZipFile(SAMPLES / "version1.mocap") as archive:
        old = Path(json.loads(archive.read("project.json"))["video"]["video"])
    take = project.load(SAMPLES / "version1.mocap")
    project.save(take, tmp_path / "a.mocap")
    assert old.as_posix().encode() not in (tmp_path / "a.mocap").read_bytes()
    assert_same(replace(take, observations=None), replace(project.load(tmp_path / "a.mocap"), observations=None))


def test_a_folder_that_is_handed_on_finds_its_video_and_weights(saved, tmp_path, monkeypatch):
    path, video = saved
    video.with_name("mine.safetensors").write_bytes(b"weights")
    project.save(replace(project.load(path), settings=Settings(model=str(video.with_name("mine.safetensors")))), path)
    (tmp_path / "shoot").rename(tmp_path / "received")
    on_another_machine(monkeypatch, tmp_path)
    take = project.load(tmp_path / "received/work/a.mocap")
    assert take.clip.path == tmp_path / "received/footage/clip.mp4"
    assert take.settings.model == str(tmp_path / "received/footage/mine.safetensors")


def test_a_project_saved_while_its_weights_are_missing_still_knows_them(saved):
    path, video = saved
    weights = video.with_name("mine.safetensors")
    weights.write_bytes(b"weights")
    project.save(replace(project.load(path), settings=Settings(model=str(weights))), path)
    weights.unlink()
    project.save(project.load(path), path)
    path.with_name("renamed.safetensors").write_bytes(b"weights")
    assert project.load(path).settings.model == str(path.with_name("renamed.safetensors"))


def test_a_project_that_comes_back_from_someone_without_the_video_still_finds_it(saved, tmp_path, monkeypatch):
    path, video = saved
    (tmp_path / "a/b/c").mkdir(parents=True)
    sent = path.rename(tmp_path / "a/b/c/sent.mocap")
    with monkeypatch.context() as patch:
        on_another_machine(patch, tmp_path)
        take = project.load(sent)
        assert take.clip.path == sent.with_name("clip.mp4")
        project.save(take, sent)
    assert project.load(sent).clip.path == video


@pytest.mark.parametrize("bad", [np.nan, np.inf])
@pytest.mark.parametrize("name", ["root", "rotations", "offsets", "confidence", "doubt", "keypoints", "positions"])
def test_an_array_that_is_not_all_numbers_is_refused(tmp_path, name, bad):
    take = walking_take(3)
    owner = next(each for each in (take.camera, take.people[0], take.people[0].track) if name in vars(each))
    getattr(owner, name).flat[1] = bad
    project.save(take, tmp_path / "a.mocap")
    with pytest.raises(MocapError, match=f"damaged.*{name} holds values that are not numbers"):
        project.load(tmp_path / "a.mocap")


@pytest.mark.parametrize("field", ['"height": 1.72', '"focal": 512.0', '"smoothing": 1.0'])
def test_a_number_that_is_nan_is_refused(saved, field):
    def spoil(index):
        assert field.encode() in index
        return index.replace(field.encode(), field.split()[0].encode() + b" NaN")

    rewrite(saved[0], "project.json", spoil)
    with pytest.raises(MocapError, match="damaged"):
        project.load(saved[0])


def test_the_schema_names_every_field_and_every_edit():
    for kind, keys in schema.RECORDS.items():
        assert {schema.ATTRIBUTES.get((kind, key), key) for key in keys} == {field.name for field in fields(kind)}
    assert set(schema.EDITS.values()) == set(get_args(Edit))


@pytest.mark.parametrize(("old", "new"), [(b'"smoothing"', b'"smoothness"'), (b'"left_knee"', b'"left_shin"')])
def test_a_key_or_a_joint_that_is_unknown_is_refused_and_not_dropped(saved, old, new):
    rewrite(saved[0], "project.json", lambda index: index.replace(old, new))
    with pytest.raises(MocapError, match=r"damaged.*(smoothing|left_knee)"):
        project.load(saved[0])


def test_a_joint_that_the_app_lacks_is_refused_and_not_dropped(saved):
    rewrite(saved[0], "project.json", lambda index: index.replace(b'"joints": [', b'"joints": ["tail", '))
    with pytest.raises(MocapError, match=r"damaged.*tail is a joint that only one"):
        project.load(saved[0])


def test_a_windows_path_of_weights_is_not_saved_again(tmp_path):
    take = replace(walking_take(2), settings=Settings(model="C:\\Users\\kim_jones\\mine.safetensors"))
    project.save(take, tmp_path / "a.mocap")
    assert b"kim_jones" not in (tmp_path / "a.mocap").read_bytes()
    assert project.load(tmp_path / "a.mocap").settings.model.endswith("mine.safetensors")


def test_a_file_that_is_named_as_a_model_is_not_taken_for_its_weights(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("app").write_text("a program")
    project.save(replace(walking_take(2), settings=Settings(model="app")), Path("a.mocap"))
    assert project.load(Path("a.mocap")).settings.model == "app"


def test_joints_are_read_by_their_names(saved):
    before = project.load(saved[0]).people[0].rotations
    rewrite(saved[0], "project.json", lambda index: index.replace(b'["hips", "spine"', b'["spine", "hips"'))
    np.testing.assert_array_equal(project.load(saved[0]).people[0].rotations[:, :3], before[:, [1, 0, 2]])
