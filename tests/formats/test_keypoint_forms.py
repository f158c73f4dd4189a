"""Keypoint files whose layout, names or container are not the usual ones."""

import json
import pickle
import shutil
from dataclasses import replace
from pathlib import Path

import h5py
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

import mocap_app
from mocap_app.errors import MocapError
from mocap_app.formats.keypoint_files import files_of, is_keypoint_file, read
from mocap_app.keypoints import KEYPOINT
from mocap_app.skeleton import JOINT
from tests.formats.deeplabcut.write import PARTS, pixels
from tests.formats.test_keypoint_files import COCO, FRAMES, ORDERS, WALK, alphapose, deeplabcut, laid_out, save
from tests.shared_inputs import shared_input
from tests.takes import steady_times, walker, walking_take

HDF = Path(__file__).with_name("deeplabcut")
BODY_25B = [*COCO, 21, 24, 19, 22]


def frame_files(folder, names, bodies=None):
    for name, body in zip(names, bodies or [laid_out(each, 25) for each in WALK], strict=False):
        save(folder / name, json.dumps({"people": [{}, {"pose_keypoints_2d": body.ravel().tolist()}]}))
    return folder


def named(folder, names):
    """AlphaPose's results for pictures of these names, in reverse."""
    entries = json.loads(alphapose(folder, FRAMES).read_text())
    entries = [entry | {"image_id": name} for entry, name in zip(entries, names, strict=True)]
    return save(folder / "results.json", json.dumps(entries[::-1]))


@pytest.mark.parametrize("order", [ORDERS[25], BODY_25B], ids=["BODY_25", "BODY_25B"])
@settings(max_examples=10)
@given(heading=st.floats(0, 6.28), count=st.integers(1, 6))
def test_the_two_layouts_of_25_points_are_told_apart(tmp_path_factory, order, heading, count):
    truth = walker(steady_times(6), heading=heading).track.keypoints[:count, :21]
    bodies = np.zeros((count, 25, 3))
    bodies[:, order] = np.insert(truth, 2, 0.9, axis=-1)
    folder = frame_files(tmp_path_factory.mktemp("25"), [f"{n}_keypoints.json" for n in range(count)], list(bodies))
    assert (read(folder).tracks[1].keypoints[:, :21] == truth).all()


def test_a_real_body_25b_folder_shows_a_man_who_stands():
    take = mocap_app.capture(shared_input("body25b"), size=(1080, 1920), capture_fps=60)
    positions = take.people[0].positions
    assert len(positions) == 30
    assert positions[:, JOINT["hips"], 1].mean() == pytest.approx(0.85, abs=0.07)
    assert positions[:, JOINT["head"], 1].min() > 1.35


@pytest.mark.parametrize(
    "pattern",
    ["cam01.{:04}.json", "{}.json", "{}_cam2.JSON", "frame {}_keypoints.json", "VID_20240101_120000_{:03}.json"],
)
def test_a_folder_of_frames_may_have_any_names(tmp_path, pattern):
    names = [pattern.format(number) for number in range(7, 13)]
    frame_files(tmp_path, names)
    save(tmp_path / "settings2.json", "{}")
    save(tmp_path / f"._{names[0]}", "\0\5\26\7")
    assert is_keypoint_file(tmp_path)
    assert sorted(file.name for file in files_of(tmp_path / names[2])) == sorted(names)
    for path in (tmp_path, tmp_path / names[2]):
        track = read(path).tracks[1]
        assert track.frames.tolist() == [*range(7, 13)]
        assert (track.keypoints[:, :21] == WALK[:, :21]).all()


@pytest.mark.parametrize("pattern", ["cam{camera}.{frame:04}.json", "{frame:04}_cam{camera}.json"])
def test_two_cameras_in_one_folder_are_kept_apart(tmp_path, pattern):
    for camera, count in ((1, 6), (2, 4)):
        frame_files(tmp_path, [pattern.format(camera=camera, frame=frame) for frame in range(count)])
    assert len(read(tmp_path / pattern.format(camera=2, frame=1)).clip.times) == 4
    with pytest.raises(MocapError, match=r"cam1.*cam2.*open one file"):
        read(tmp_path)


def test_files_that_openpose_named_outrank_others(tmp_path):
    frame_files(tmp_path, ["0_keypoints.json", "1_keypoints.json", "2_keypoints.json", "summary.json"])
    (tmp_path / "0_rendered.png").touch()
    assert is_keypoint_file(tmp_path) and len(read(tmp_path).clip.times) == 3


def test_images_with_annotations_are_still_footage(tmp_path):
    frame_files(tmp_path, ["0.json", "1.json"])
    (tmp_path / "0.png").touch()
    assert not is_keypoint_file(tmp_path)


MILLISECONDS = [850, 900, 950, 1000, 1100, 1150]
"""One picture is missing."""


@pytest.mark.parametrize(
    "name",
    [
        lambda s, ms: f"2020-01-01T12_00_{s:02}.{ms:03}272.png",
        lambda s, ms: f"cam2_{['20201231_235959', '20210101_000000'][s]}_{ms}.jpg",
        lambda s, ms: f"C:\\day 1\\2020010112000{s}{ms:03}.jpg",
        lambda s, ms: f"12-00-{s:02}-{ms:03}.jpg",
        lambda s, ms: f"{1577880000 + s + ms / 1000}.png",
        lambda s, ms: f"{1577880000 + s}{ms:03}000000.png",
    ],
)
def test_timestamps_in_names_are_times(tmp_path, name):
    names = [name(*divmod(each, 1000)) for each in MILLISECONDS]
    (folder := tmp_path / "frames").mkdir()
    frame_files(folder, [each.rpartition("\\")[2][:-4] + "_keypoints.json" for each in names])
    for path in (named(tmp_path, names), folder):
        found = read(path, size=(640, 480))
        assert found.tracks[1].frames.tolist() == [0, 1, 2, 3, 5, 6]
        assert (found.tracks[1].keypoints[:, :17] == WALK[:, :17]).all()
        assert found.clip.times == pytest.approx(np.arange(7) * 0.05, abs=1e-5) and not found.clip.notes
        assert read(path, fps=100).clip.fps == pytest.approx(100)


@pytest.mark.parametrize(
    ("names", "frames"),
    [
        ([f"VID_20240101_120000_{n:03}.jpg" for n in range(5, 35, 5)], range(5, 35, 5)),
        ([f"20240101_12000{n // 3}_{n:04}.jpg" for n in range(1, 7)], range(1, 7)),
        ([f"frame{n}_1080p.jpg" for n in range(8, 14)], range(8, 14)),
        ([f"t{n * 0.3:.3f}.jpg" for n in range(6)], range(6)),
        ([f"{n}_jpg.rf.{tag}.jpg" for n, tag in enumerate(["9a", "f", "3c1", "77", "e2", "b0"], 8)], range(6)),
        ([f"{5_000_000 + n * 33_367}.png" for n in (0, 1, 2, 4, 5, 6)], (0, 1, 2, 4, 5, 6)),
    ],
)
def test_other_names_keep_their_order(tmp_path, names, frames):
    found = read(named(tmp_path, names))
    assert found.tracks[1].frames.tolist() == [*frames]
    assert (found.tracks[1].keypoints[:, :17] == WALK[:, :17]).all()
    assert found.clip.fps == pytest.approx(30)


def test_sixty_timestamps_are_sixty_frames():
    found = read(shared_input("timestamp_names.json"), size=(1280, 720))
    assert found.tracks[1].frames.tolist() == [*range(60)]
    assert np.diff(found.clip.times) == pytest.approx(np.full(59, 0.0517), abs=1e-4)


def test_pictures_are_found_by_name_in_their_folder(tmp_path):
    for number in range(4500, 4510):
        Image.new("RGB", (2, 2)).save(tmp_path / f"IMG_{number}.png")
    path = named(tmp_path, [f"IMG_{number}.png" for number in range(4502, 4508)])
    assert read(path, replace(walking_take(10).clip, path=tmp_path)).tracks[1].frames.tolist() == [*range(2, 8)]


def test_a_stray_frame_number_is_refused_and_a_late_start_costs_nothing(tmp_path):
    with pytest.raises(MocapError, match="none between 4 and 999999"):
        read(named(tmp_path, [f"{number}.jpg" for number in (0, 1, 2, 3, 4, 999_999)]))
    clip = read(named(tmp_path, [f"{number}.jpg" for number in range(999_994, 1_000_000)])).clip
    assert len(clip.times) == 6 and "start at frame 999994" in clip.notes[-1]


def test_a_last_frame_of_999999_is_refused():
    with pytest.raises(MocapError, match="none between 18 and 999999"):
        read(shared_input("last_frame_999999.json"))


@pytest.mark.parametrize("form", ["table", "fixed"])
@pytest.mark.parametrize(
    ("kind", "frames"),
    [("single", [[0, 1, 2, 3]]), ("multi", [[0, 1, 2, 3], [0, 1, 3]]), ("pictures", [[8, 9, 10, 11]])],
)
def test_deeplabcuts_h5_as_pandas_writes_it(form, kind, frames):
    path = HDF / f"{kind}_{form}.h5"
    assert is_keypoint_file(path)
    tracks = read(path).tracks.values()
    assert [track.frames.tolist() for track in tracks] == frames
    known = [place for place, part in enumerate(PARTS) if part in KEYPOINT]
    for track, truth in zip(tracks, pixels(len(frames)).swapaxes(0, 1), strict=True):
        found = track.keypoints[:, [KEYPOINT[PARTS[place]] for place in known]]
        assert (found == truth[track.frames - track.frames[0]][:, known]).all()
        assert (track.confidence.sum(1) == 2).all()


def test_deeplabcuts_csv_may_name_pictures(tmp_path):
    lines = deeplabcut(tmp_path, FRAMES).read_text().splitlines(keepends=True)
    path = save(tmp_path / "pictures.csv", "".join([*lines[:3], *(f"a/img1{n[0]}.png{n[1:]}" for n in lines[3:])]))
    assert read(path).tracks[1].frames.tolist() == [*range(10, 16)]


class Toucher:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_no_pickle_is_run(tmp_path):
    code = pickle.dumps(Toucher(tmp_path / "ran"), 0)
    path = shutil.copyfile(HDF / "single_table.h5", tmp_path / "clip.h5")
    with h5py.File(path, "r+") as file:
        file["df_with_missing/table"].attrs["values_block_0_kind"] = np.bytes_(code)
    with pytest.raises(MocapError, match="not plain text"):
        read(path)
    with pytest.raises(MocapError, match=r"open DeepLabCut's \.h5"):
        read(save(tmp_path / "clip_meta.pickle", code.decode()))
    assert not (tmp_path / "ran").exists()


def test_other_h5_files_name_the_cause(tmp_path):
    with h5py.File(path := tmp_path / "other.h5", "w") as file:
        file["tracks"] = np.zeros((2, 2))
    with pytest.raises(MocapError, match="not DeepLabCut's predictions"):
        read(path)
    with h5py.File(shutil.copyfile(HDF / "single_table.h5", path), "r+") as file:
        file["df_with_missing/table"].resize([10**10])
    with pytest.raises(MocapError, match="over 1 GB"):
        read(path)
    for content in (b"", (HDF / "multi_table.h5").read_bytes()[:5000]):
        path.write_bytes(content)
        with pytest.raises(MocapError, match=r"other\.h5: not an HDF5 file that can be read, or a damaged one"):
            read(path)
