"""Human3.6M and MPI-INF-3DHP, on a rendered walk in each one's layout."""

import json
import os
import pickle
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest

from mocap_app import registry
from mocap_app.detect import crops
from mocap_app.errors import MocapError
from mocap_app.formats import project
from mocap_app.keypoints import KEYPOINT, KEYPOINTS
from mocap_app.kinematics.limbs import ARMS, LEGS, LIMB_JOINTS
from mocap_app.kinematics.rotations import Y, angle_between
from mocap_app.lift import inputs, protocol, weights
from mocap_app.lift.windows import lift
from mocap_app.progress import silent
from mocap_app.skeleton import CONTACTS, JOINT, JOINTS
from mocap_app.system.cache import cache_dir
from mocap_app.train import cache_files, loop
from mocap_app.train.data.bodies import Bodies
from mocap_app.train.data.corpus import build_corpus, bvh_files
from mocap_app.train.datasets import archive, scores, videos, windows
from mocap_app.train.datasets.recording import SEVENTEEN, SHARED
from mocap_app.train.datasets.skeletons import complete, joint_pixels
from mocap_app.train.datasets.splits import Files
from mocap_app.train.metrics import rotation_errors
from mocap_app.train.samples.windows import collate
from tests.takes import steady_times, walker
from tests.train.commands import SMALL, TINY_APP, refusal, run, tables
from tests.train.datasets import H36M_JOINTS, Walk, write_human36m, write_mpi_inf_3dhp

H36M, H36M_2D, MPI, MPI_TEST = "data_3d_h36m.npz", "data_2d_h36m_gt.npz", "data_train_3dhp.npz", "data_test_3dhp.npz"


@pytest.fixture(scope="module")
def walk(motion, lifter, tmp_path_factory):
    [path] = (cache_dir() / "training" / weights.describe(Path(lifter))["data"]).glob("motion/*/bodies.npz")
    shapes = cache_files.load(Bodies, path)
    return Walk(build_corpus(bvh_files(motion), 0, silent), shapes, tmp_path_factory.mktemp("film") / "walk.mp4")


@pytest.fixture(scope="module")
def folder(walk, tmp_path_factory):
    write_human36m(walk, folder := tmp_path_factory.mktemp("sets"))
    write_mpi_inf_3dhp(walk, folder)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(loop, "draw_curves", lambda log, path: None)
        yield folder


@pytest.fixture(scope="module")
def splits(folder):
    return Files(folder / H36M, cameras=folder / "cameras.json").test(), Files(folder / MPI_TEST).test()


@pytest.fixture(scope="module")
def centre_lifter(folder):
    """The paper's kind of MOTT, trained on Human3.6M."""
    words = "--preset=paper-27", "--set=window=9", "--set=strides=3,3", "--set=ste_layers=0", "--set=jttt_layers=1"
    data = folder / H36M, "--cameras", folder / "cameras.json"
    return run("train", *data, *words, *SMALL, "--steps=60", "--batch=4", "--rate=0.02", "-o", folder / "mott")


def test_both_layouts_give_the_same_joints_and_cameras(walk, splits):
    assert [each.name for each in splits[0].recordings[::4]] == ["S9 Walking 1 54138969", "S11 Eating 54138969"]
    truth = walk.seen(H36M_JOINTS.values())
    assert [JOINT[name] for name in H36M_JOINTS.values()] == SEVENTEEN
    for split, degrees in zip(splits, (0.01, 8), strict=True):
        recording = split.recordings[0]
        np.testing.assert_allclose(recording.joints, truth, atol=1e-5)
        np.testing.assert_allclose(
            recording.intrinsics.rays(recording.pixels), truth[..., :2] / truth[..., 2:], atol=1e-4
        )
        assert np.degrees(angle_between(recording.up, Y @ walk.tripod.axes)) < degrees


def test_a_lifter_that_gave_the_truth_of_its_windows_would_score_nothing(splits):
    """So that the axes, sizes and times of training are those of scoring."""
    recording = splits[0].recordings[0]
    count = len(recording.grid)
    both, _ = windows.samples_at([(recording, count // 2 / inputs.RATE, mirrored) for mirrored in (False, True)], count)
    batch = collate(both)

    class Oracle:
        window, centre = count, False

        def __call__(self, points, frames):
            np.testing.assert_allclose(points, batch.inputs.points, atol=1e-3)
            return batch.joints, batch.body, batch.joints

    truth = recording.joints - recording.joints[:, :1]
    assert 1000 * np.linalg.norm(scores.lifted_poses(Oracle(), recording) - truth, axis=-1).mean() < 3
    lifted = recording.lifted(Oracle())
    np.testing.assert_allclose(lifted.hips, recording.joints_at(recording.grid)[0][:, 0], atol=0.005)
    np.testing.assert_allclose(lifted.up, np.tile(recording.up, (count, 1)), atol=1e-3)


def test_keypoints_that_a_data_set_lacks_are_unseen_and_app_gets_its_joints(walk, splits):
    recording = splits[0].recordings[0]
    points = recording.points(recording.grid)
    assert [KEYPOINTS[k] for k in np.flatnonzero(points.any((0, 2)))] == [KEYPOINTS[k] for k in SHARED]
    joints = joint_pixels(recording.pixels)
    np.testing.assert_allclose(joints[:, SEVENTEEN], walk.pixels(H36M_JOINTS.values(), 1000), atol=1e-3)
    assert np.linalg.norm(joints - walk.pixels(JOINTS, 1000), axis=-1).max() < 0.1 * np.ptp(joints[..., 1])


def test_every_head_has_truth_but_not_in_invalid_frames(splits):
    batch = windows.held_out(splits[1].recordings[:1], 3)
    assert np.isnan(batch.joints[0, 0]).all() and np.isnan(batch.body[0, 0]).all()
    assert np.isfinite(batch.joints[:, 1]).all() and np.isfinite(batch.body[:, 1]).all()
    assert not batch.joints[:, 1, 0, protocol.POSITION].any()


def test_rotations_and_contacts_are_derived_from_17_joints():
    person = walker(steady_times(60))
    positions, orientations = person.skeleton.forward_kinematics(person.root, person.rotations)
    found, turns, contacts = (values[0] for values in complete(positions[None, :, SEVENTEEN]))
    np.testing.assert_array_equal(found[:, SEVENTEEN], positions[:, SEVENTEEN])
    assert np.linalg.norm(found - positions, axis=-1).mean(0).max() < 0.1
    errors = rotation_errors(turns, orientations).mean(0)
    assert errors[[joint for limb in ARMS + LEGS for joint in (limb.base, limb.middle)]].max() < 8
    assert errors.max() < 25
    heels = [CONTACTS.index(f"{side}_ankle") for side in ("left", "right")]
    assert (contacts == person.contacts)[:, heels].mean() > 0.85


def test_crops_hold_the_person_whom_the_points_mark(folder, splits):

    detector, frames = registry.detector("blazepose", "cpu", silent), np.array([3, 15])
    for split in splits:
        recording, path = next(iter(videos.find_videos(split.recordings, folder).items()))
        with videos.open_video(recording, path) as video:
            found = detector.detect(videos.images(recording, video, frames, detector.size))
        marked = crops.from_picture(joint_pixels(recording.pixels[frames]), videos.crops_at(recording, frames))
        limbs = found.keypoints[:, [KEYPOINT[JOINTS[joint]] for joint in LIMB_JOINTS]]
        assert np.median(np.linalg.norm(limbs - marked[:, LIMB_JOINTS], axis=-1)) < 0.04


def test_a_lifter_learns_from_human36m(folder, centre_lifter):
    printed = run("evaluate", folder / H36M, "--cameras", folder / "cameras.json", "--model", centre_lifter)
    rows = tables(printed)[centre_lifter]
    assert list(rows) == ["Eating", "Walking", "Average"]
    assert list(rows["Average"]) == ["MPJPE", "P-MPJPE", "MPJVE", "PCK", "AUC"]
    assert rows["Average"]["MPJPE"] < 150  # It starts at over 400.


def test_app_is_trained_on_videos_and_gives_a_take(folder, centre_lifter, short_clip, tmp_path):
    words = *TINY_APP, "--preset=paper", "--set=run=3", "--images=2", "--host", centre_lifter, "-o", tmp_path
    app = run("train", folder / MPI, "--videos", folder, *words)
    rows = tables(run("evaluate", folder / MPI_TEST, "--videos", folder, "--model", app))[app]
    assert list(rows) == ["TS1", "TS2", "All frames"] and 0 < rows["All frames"]["MPJPE"] < 1000

    for model in (app, centre_lifter):
        run("run", short_clip, "--end=0.3", "--model", model, "-o", tmp_path / "take.mocap")
        positions = project.load(tmp_path / "take.mocap").people[0].positions
        assert np.isfinite(positions).all()
    head, ankle = (positions[:, JOINT[name], 1] for name in ("head", "left_ankle"))
    assert (head > 1.1).all() and (abs(ankle) < 0.4).all()


def test_the_app_shows_such_weights_only_the_points_that_they_know(centre_lifter):
    points = np.random.default_rng(0).uniform(0.1, 0.3, (3, 25, inputs.POINT_CHANNELS)).astype(np.float32)
    points[..., inputs.SEEN] = 1
    lifter = registry.model(centre_lifter, "cpu").lifter
    rich, bare = (lift(lifter, p, np.zeros(3)) for p in (points, inputs.restrict(points, SHARED)))
    np.testing.assert_array_equal(rich.positions, bare.positions)


class Call:
    def __init__(self, function, *arguments):
        self.call = function, arguments

    def __reduce__(self):
        return self.call


@pytest.mark.parametrize("nested", [False, True])
def test_a_pickles_code_is_not_run(tmp_path, nested):
    trap = Call(os.mkdir, str(tmp_path / "ran"))
    np.savez(tmp_path / "trap.npz", data={"TS1": Call(pickle.loads, pickle.dumps(trap)) if nested else trap})
    assert "only arrays and plain containers" in refusal("evaluate", tmp_path / "trap.npz")
    assert not (tmp_path / "ran").exists()


def test_arrays_come_back_as_numpy_1_and_2_wrote_them(tmp_path):
    values = {"swapped": np.arange(6, dtype=">f4").reshape(2, 3).T, "flags": np.array([True]), "rate": np.int64(25)}
    np.savez(tmp_path / "new.npz", data=values)
    with zipfile.ZipFile(tmp_path / "old.npz", "w") as old, old.open("data.npy", "w") as file:
        np.lib.format.write_array_header_1_0(file, {"descr": "|O", "fortran_order": False, "shape": ()})
        file.write(pickle.dumps(np.array(values), 3).replace(b"numpy._core", b"numpy.core"))
    for name in ("new.npz", "old.npz"):
        np.testing.assert_equal(archive.read(tmp_path / name, "data"), values)
    np.savez(tmp_path / "plain.npz", data=np.zeros(3))
    with pytest.raises(MocapError, match="not a dict"):
        archive.read(tmp_path / "plain.npz", "data")


def set_in(name, *keys, to):
    """A fault: the entry at these keys of a file is changed by `to`, or removed."""

    def damage(folder):
        path = folder / name
        if path.suffix == ".json":
            contents = json.loads(path.read_text())
        else:
            with np.load(path, allow_pickle=True) as file:
                contents = {key: file[key].item() for key in file}
        parent = contents
        for key in keys[:-1]:
            parent = parent[key]
        if to:
            parent[keys[-1]] = to(parent[keys[-1]])
        else:
            del parent[keys[-1]]
        path.write_text(json.dumps(contents)) if path.suffix == ".json" else np.savez(path, **contents)

    return damage


CAMERA = "cameras.json", "S9", "55011271"
TS1 = MPI_TEST, "data", "TS1"
VIDEO = "S9/Videos/Walking 1.54138969.mp4"
WHOLE = f"evaluate {H36M} --cameras cameras.json"


@pytest.mark.parametrize(
    ("damage", "words", "cause"),
    [
        (None, "evaluate absent.npz", "absent.npz: No such file"),
        (None, f"evaluate {H36M}", "needs --cameras"),
        (None, f"evaluate {H36M_2D}", "has neither"),
        (None, f"evaluate {MPI}", f"which are in {MPI_TEST}"),
        (None, f"train {MPI_TEST} -o out", "no training takes"),
        (None, f"evaluate {MPI_TEST} --keypoints {H36M_2D}", "its own 2D"),
        (None, f"evaluate {MPI_TEST} --cameras cameras.json", "no entry 'TS1'"),
        (None, f"evaluate {H36M} --cameras {MPI}", "not a JSON file"),
        (None, f"{WHOLE} --keypoints {MPI}", "no key positions_2d"),
        (None, f"{WHOLE} --model APP", "--videos"),
        (lambda f: (f / MPI_TEST).unlink(), f"train {MPI} -o out", f"{MPI_TEST}: No such file"),
        (lambda f: os.truncate(f / H36M, 500), WHOLE, "cut short"),
        (lambda f: shutil.copy(f / H36M_2D, f / "data_2d_h36m_cpn.npz"), WHOLE, "--keypoints"),
        (lambda f: (f / VIDEO).unlink(), f"{WHOLE} --model APP --videos .", f"{VIDEO}: no such file"),
        (set_in(H36M, "positions_3d", "S9", "Walking 1", to=lambda a: a[:, :17]), WHOLE, "32, 3), not (20, 17, 3)"),
        (set_in(H36M_2D, "positions_2d", "S9", "Walking 1", to=None), WHOLE, "no entry 'Walking 1'"),
        (set_in(H36M_2D, "positions_2d", "S9", "Walking 1", 3, to=lambda a: a[:9]), WHOLE, "9 frames, not 20"),
        (set_in(H36M_2D, "metadata", "keypoints_symmetry", to=lambda s: s[::-1]), WHOLE, "not Human3.6M's 17"),
        (set_in(*CAMERA, to=None), WHOLE, "S9 has no entry '55011271'"),
        (set_in(*CAMERA, "center", to=str), WHOLE, "list of 2 numbers"),
        (set_in(*CAMERA, "orientation", to=lambda q: [0] * 4), WHOLE, "unit quaternion"),
        (set_in(*CAMERA, "translation", to=lambda t: [x / 1000 for x in t]), WHOLE, "millimetres"),
        (set_in(*TS1, "data_3d", to=lambda a: a / 1000), f"evaluate {MPI_TEST}", "millimetres"),
        (set_in(*TS1, "data_2d", to=lambda a: a / 2048), f"evaluate {MPI_TEST}", "pixels"),
        (set_in(*TS1, "data_2d", to=lambda a: a * np.nan), f"evaluate {MPI_TEST}", "not finite"),
        (set_in(*TS1, "valid", to=lambda a: a[1:]), f"evaluate {MPI_TEST}", "for each frame"),
    ],
)
def test_what_is_wrong_is_named(folder, app, tmp_path, monkeypatch, damage, words, cause):
    shutil.copytree(folder, tmp_path, dirs_exist_ok=True, ignore=shutil.ignore_patterns("mott", "TS?"))
    monkeypatch.chdir(tmp_path)
    if damage:
        damage(tmp_path)
    assert cause in refusal(*(app if word == "APP" else word for word in words.split()))


def test_a_video_of_something_else_is_refused(splits, short_clip, folder):
    recording = splits[0].recordings[0]
    with pytest.raises(MocapError, match="but its camera took 1000 x 1002"):
        videos.open_video(recording, short_clip)
    with pytest.raises(MocapError, match="has 1 frames"):
        videos.open_video(recording, folder / "TS1/imageSequence/img_000001.jpg")
