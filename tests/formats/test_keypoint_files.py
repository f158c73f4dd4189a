import json
import re
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mocap_app.errors import MocapError
from mocap_app.formats.keypoint_files import is_keypoint_file, read
from mocap_app.keypoints import KEYPOINT, KEYPOINTS
from tests.takes import SIZE, steady_times, walker, walking_take

# Where each program puts the points of `KEYPOINTS`, from its own documentation.
COCO = list(range(17))
ORDERS = {
    17: COCO,
    18: [0, 15, 14, 17, 16, 5, 2, 6, 3, 7, 4, 11, 8, 12, 9, 13, 10],
    25: [0, 16, 15, 18, 17, 5, 2, 6, 3, 7, 4, 12, 9, 13, 10, 14, 11, 21, 24, 19, 22],
    135: [*COCO, 21, 24, 19, 22, 29, 49, 41, 61],
    26: [*COCO, 24, 25, 20, 21],
    133: [*COCO, 19, 22, 17, 20, 96, 117, 108, 129],
    136: [*COCO, 24, 25, 20, 21, 99, 120, 111, 132],
}


def laid_out(pixels, count):
    points = np.tile([1.0, 1.0, 0.5], (count, 1))
    points[ORDERS[count], :2] = pixels[: len(ORDERS[count])]
    return points


# Each of these writes a list of frames, each a list of people's (K, 2) pixels, and gives the path to open.


def openpose(folder, frames, count=25):
    for frame, people in enumerate(frames):
        people = [{"person_id": [-1], "pose_keypoints_2d": laid_out(p, count).ravel().tolist()} for p in people]
        (folder / f"take 2_{frame:012}_keypoints.json").write_text(json.dumps({"version": 1.3, "people": people}))
    return folder


def alphapose(folder, frames, count=26):
    entries = [
        {"image_id": f"{frame}.jpg", "keypoints": laid_out(pixels, count).ravel().tolist(), "score": 2.9, "idx": [0.0]}
        for frame, people in enumerate(frames)
        for pixels in people
    ]
    return save(folder / "results.json", json.dumps(entries))


def mmpose(folder, frames, count=17):
    def instance(points):
        return {"keypoints": points[:, :2].tolist(), "keypoint_scores": points[:, 2].tolist(), "bbox": [[0, 0, 9, 9]]}

    entries = [{"frame_id": n, "instances": [instance(laid_out(p, count)) for p in f]} for n, f in enumerate(frames)]
    return save(folder / "clip.json", json.dumps(entries))


def deeplabcut(folder, frames, names=KEYPOINTS):
    most = max(map(len, frames))
    columns = [
        ("DLC", f"individual{n}", name, c) for n in range(most) for name in names for c in ("x", "y", "likelihood")
    ]
    rows = list(zip(("scorer", "individuals", "bodyparts", "coords"), *columns, strict=True))
    if most == 1:
        del rows[1]
    for frame, people in enumerate(frames):
        cells = [str(value) for pixels in people for point in pixels[: len(names)] for value in (*point, 0.5)]
        rows.append((str(frame), *cells, *[""] * (len(columns) - len(cells))))
    return save(folder / "clip.csv", "".join(",".join(row) + "\n" for row in rows))


def save(path, text):
    path.write_bytes(text.encode())
    return path


WRITERS = [openpose, alphapose, mmpose, deeplabcut]
WALK = walking_take(6).people[0].track.keypoints
FRAMES = [[pixels] for pixels in WALK]


@pytest.mark.parametrize("writer", WRITERS)
@settings(max_examples=10, deadline=None, derandomize=True)
@given(seed=st.integers(0, 10**6), seen=st.sets(st.integers(0, 14), min_size=1), count=st.sampled_from(list(ORDERS)))
def test_any_points_come_back_in_their_frames(tmp_path_factory, writer, seed, seen, count):
    pixels = np.random.default_rng(seed).uniform(3, SIZE, (15, len(KEYPOINTS), 2))
    known = len(ORDERS[count])
    frames = [[pixels[frame]] if frame in seen else [] for frame in range(15)]
    path = writer(tmp_path_factory.mktemp("points"), frames, KEYPOINTS[:known] if writer is deeplabcut else count)
    assert is_keypoint_file(path)
    (track,) = read(path, walking_take(15).clip).tracks.values()
    assert track.frames.tolist() == sorted(seen)
    assert (track.keypoints[:, :known] == pixels[track.frames, :known]).all()
    assert (track.confidence == 0.5 * (np.arange(len(KEYPOINTS)) < known)).all()
    assert np.isfinite(track.keypoints).all()


@pytest.mark.parametrize("writer", WRITERS[:3])
def test_people_who_cross_keep_their_identities_without_labels(tmp_path, writer):
    times, rng = steady_times(70), np.random.default_rng(0)
    near, far = walker(times), walker(times, [*range(28), *range(40, 70)], number=2, heading=-np.pi / 2)
    frames = [[] for _ in times]
    for person in (near, far):
        for frame, pixels in zip(person.frames, person.track.keypoints, strict=True):
            frames[frame].insert(rng.integers(2), pixels + rng.normal(0, 1, pixels.shape))
    frames[50].append(WALK[0] / 4)  # A false detection.
    tracks = read(writer(tmp_path, frames)).tracks
    assert list(tracks) == [1, 2]
    for person in (near, far):
        assert abs(tracks[person.number].keypoints - person.track.keypoints)[:, :17].max() < 6


def test_a_files_own_labels_outrank_position(tmp_path):
    small, large = WALK[0] / 2, WALK[0]
    tracks = read(deeplabcut(tmp_path, [[small, large], [large, small], [small, large]])).tracks
    assert (tracks[1].keypoints == [large, small, large]).all()


def test_without_a_video_the_rate_and_size_are_given_or_stated(tmp_path):
    path = mmpose(tmp_path, [[pixels * 3] for pixels in WALK])
    assumed, given = read(path).clip, read(path, fps=50, size=(2000, 1000)).clip
    assert (assumed.fps, assumed.width, assumed.height) == (pytest.approx(30), 1920, 1080)
    assert re.search("30 frames a second.*1920 x 1080", " ".join(assumed.notes))
    assert (given.fps, given.width, given.height, given.notes) == (pytest.approx(50), 2000, 1000, ())


def test_one_openpose_file_stands_for_its_own_sequence(tmp_path):
    openpose(tmp_path, FRAMES)
    save(tmp_path / "other_000000000009_keypoints.json", '{"people": []}')
    assert len(read(tmp_path / "take 2_000000000003_keypoints.json").tracks[1].frames) == 6
    with pytest.raises(MocapError, match="open one file of the video wanted"):
        read(tmp_path)


@pytest.mark.parametrize("low", [0, -1])
def test_openposes_relative_scales_need_the_size(tmp_path, low):
    path = openpose(tmp_path, [[low + (1 - low) * pixels / SIZE] for pixels in WALK])
    assert read(path, size=SIZE).tracks[1].keypoints[:, :17] == pytest.approx(WALK[:, :17])
    with pytest.raises(MocapError, match="not pixels"):
        read(path)


def test_mmposes_demo_files_name_their_points_and_count_from_1(tmp_path):
    path = mmpose(tmp_path, FRAMES)
    entries = [entry | {"frame_id": entry["frame_id"] + 1} for entry in json.loads(path.read_text())]
    names = dict(enumerate(KEYPOINTS[16::-1]))
    track = read(save(path, json.dumps({"meta_info": {"keypoint_id2name": names}, "instance_info": entries}))).tracks[1]
    assert track.frames[0] == 0
    assert (track.keypoints[:, :17] == WALK[:, 16::-1]).all()


def test_keypoints_of_another_video_are_refused(tmp_path):
    path = alphapose(tmp_path, FRAMES)
    with pytest.raises(MocapError, match=r"frame 5, but clip\.mp4 has 4"):
        read(path, walking_take(4).clip)
    with pytest.raises(MocapError, match="outside a picture of 64 x 36"):
        read(path, replace(walking_take(6).clip, width=64, height=36))


def test_parts_may_be_named_in_any_usual_way(tmp_path):
    track = read(deeplabcut(tmp_path, FRAMES, ["\uff2eose", "LShoulder", "hip_r", "tail", "Right Knee"])).tracks[1]
    found = [KEYPOINT[name] for name in ("nose", "left_shoulder", "right_hip", "right_knee")]
    assert (track.keypoints[:, found] == WALK[:, [0, 1, 2, 4]]).all()


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace(",", ";").replace(".", ","),
        lambda text: text.replace(",", "\t"),
        lambda text: "\n".join(",".join(line.split(",")[::-1]) for line in text.splitlines()),
        lambda text: re.sub(r"[^,\n]+", r'"\g<0>"', text),
        lambda text: "sep=,\nSquats, day 2\n\n" + text.replace("\n", ",,\n,,,\n"),
        lambda text: re.sub(r"(\w+),\1,\1", r"\1,,", text),
    ],
)
def test_a_csv_saved_by_a_spreadsheet_gives_the_same(tmp_path, resave):
    path = deeplabcut(tmp_path, FRAMES)
    assert (read(save(path, resave(path.read_text()))).tracks[1].keypoints == WALK).all()


@pytest.mark.parametrize(
    ("writer", "spoil", "cause"),
    [
        (deeplabcut, lambda text: text.replace("\n2,", "\n2,x"), "line 6 has 'x.* where a number"),
        (deeplabcut, lambda text: text.replace("\n2,", "\n1,"), "line 6 .* new frame"),
        (deeplabcut, lambda text: text.replace(".", ","), "line 4 has .* cells"),
        (deeplabcut, lambda text: text.replace("0.5\n", "512\n"), "decimal points"),
        (deeplabcut, lambda text: text.replace("likelihood", "z"), "no column for likelihood"),
        (deeplabcut, lambda text: text.replace("left", "a").replace("right", "b"), "like left_shoulder"),
        (deeplabcut, lambda text: "\0".join(text), "CSV UTF-8"),
        (deeplabcut, lambda text: "frame,time,person\n", "not a DeepLabCut CSV"),
        (alphapose, lambda text: text[:-9], "not valid JSON at line 1"),
        (alphapose, lambda text: text.replace('"keypoints": [', '"keypoints": [1, 1, 1, '), "27 points"),
        (alphapose, lambda text: text.replace("5.jpg", "20240101120000.jpg"), "frames run"),
        (mmpose, lambda text: text.replace("frame_id", "frame"), "lacks 'frame_id'"),
        (mmpose, lambda text: '{"instance_info": [], "meta_info": {"keypoint_id2name": {"1": "nose"}}}', "every point"),
        (mmpose, lambda text: "[]", "nobody"),
        (mmpose, lambda text: "{}", "not keypoints"),
    ],
)
def test_a_file_that_cannot_be_used_names_the_cause(tmp_path, writer, spoil, cause):
    path = writer(tmp_path, FRAMES)
    with pytest.raises(MocapError, match=f"{path.name}: .*{cause}"):
        read(save(path, spoil(path.read_text())))


@pytest.mark.parametrize("writer", WRITERS)
@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    place=st.floats(0, 0.999), junk=st.sampled_from(["", "null", "NaN", "1e999", "-7", "[]", "{}", '"', '"x"', "\n"])
)
def test_any_damage_gives_sound_tracks_or_one_line(tmp_path_factory, writer, place, junk):
    path = writer(tmp_path_factory.mktemp("damage"), FRAMES[:2])
    file = min(path.iterdir()) if path.is_dir() else path
    text = file.read_text()
    words = list(re.finditer(r"[\w.]+", text))
    word = words[int(place**3 * len(words))]
    save(file, text[: word.start()] + junk + text[word.end() :])
    try:
        tracks = read(path).tracks.values()
    except MocapError as error:
        assert str(error).startswith(str(path))
        assert "\n" not in str(error)
    else:
        assert all(np.isfinite(t.keypoints).all() and (abs(t.confidence - 0.5) <= 0.5).all() for t in tracks)
