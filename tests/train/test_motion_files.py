"""Reading BVH files, and putting their motion on the project's skeleton."""

import re
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from mocap_app.errors import MocapError
from mocap_app.formats import bvh
from mocap_app.formats.options import ExportOptions
from mocap_app.formats.presets import PRESETS
from mocap_app.progress import silent
from mocap_app.skeleton import JOINT, JOINTS, OFFSETS, Skeleton, joint_positions
from mocap_app.train.data.bvh_reader import read_bvh
from mocap_app.train.data.corpus import build_corpus, bvh_files
from mocap_app.train.data.retarget import match_joints, retarget, source_motion
from mocap_app.train.metrics import rotation_errors
from tests.shared_inputs import shared_input
from tests.takes import make_person, make_take, random_take, steady_times, walker

ARM = """HIERARCHY
ROOT upper
{
  OFFSET 0 0 0
  CHANNELS 6 Xposition Yposition Zposition Zrotation Xrotation Yrotation
  JOINT lower
  {
    OFFSET 2 0 0
    CHANNELS 1 Zrotation
    End Site
    {
      OFFSET 1 0 0
    }
  }
}
MOTION
Frames: 2
Frame Time: 0.04
0 0 0 0 0 0 0
0 5 0 90 0 0 90
"""
POSITIONS = [[[0, 0, 0], [2, 0, 0], [3, 0, 0]], [[0, 5, 0], [0, 7, 0], [-1, 7, 0]]]


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("bvh") / "take.bvh"

    def read(text, encoding="utf-8"):
        path.write_bytes(text.encode(encoding))
        return read_bvh(path)

    return read


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (ARM, "utf-8-sig"),
        (ARM.replace("\n", "\r\n").lower(), "utf-8"),
        (ARM.replace("lower", "Bip01 End Joint").replace("upper", "Hüfte"), "latin-1"),
        (ARM.replace("\n  {", "{").replace("0\n    }", "0}"), "utf-8"),
        (" ".join(ARM.split()), "utf-8"),
    ],
)
def test_forms_that_programs_write(read, text, encoding):
    arm = read(text, encoding)
    assert arm.fps == 25 and arm.parents == [-1, 0, 1]
    np.testing.assert_allclose(arm.positions, POSITIONS, atol=1e-12)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("MOTION", "", "no MOTION"),
        ("Frames: 2", "Frames: 3", "3 frames of 7 channels, but 14"),
        ("0.04", "0", "out of range"),
        ("0 5 0", "0 nan 0", "out of range"),
        ("0 5 0", "0 5,5 0", "5,5"),
        ("1 Zrotation", "1 Zscale", "channels of lower"),
        ("Xrotation", "Zrotation", "channels of upper"),
        ("OFFSET 2 0 0", "", "lower has no OFFSET"),
        ("OFFSET 2 0 0", "OFFSET 2 0 0 0", "out of place"),
        ("}\nMOTION", "MOTION", "not closed"),
    ],
)
def test_what_is_wrong_is_named(read, old, new, cause):
    with pytest.raises(MocapError, match=f"take.bvh.*{cause}"):
        read(ARM.replace(old, new))


@given(st.permutations("XYZ"), st.lists(st.floats(-720, 720), min_size=3, max_size=3))
@settings(max_examples=30)
def test_turns_multiply_as_they_are_listed(read, order, degrees):
    text = ARM.replace("Zrotation Xrotation Yrotation", " ".join(f"{axis}rotation" for axis in order))
    arm = read(text.replace("90 0 0 90", f"{' '.join(map(str, degrees))} 0"))
    turns = [Rotation.from_rotvec(np.eye(3)["XYZ".index(a)] * d, True) for a, d in zip(order, degrees, strict=True)]
    np.testing.assert_allclose(
        arm.positions[1, 2] - arm.positions[1, 0], (turns[0] * turns[1] * turns[2]).apply([3, 0, 0]), 0, 1e-9
    )


@given(st.data())
@settings(max_examples=200)
def test_a_damaged_file_is_refused_or_finite(read, data):
    words = ARM.split()
    at = data.draw(st.integers(0, len(words) - 1))
    odd = st.sampled_from([*words, "-1", "1e999", "9" * 30]) | st.text(max_size=4)
    words[at : at + data.draw(st.integers(0, 3))] = data.draw(st.lists(odd, max_size=2))
    try:
        arm = read(" ".join(words))
    except MocapError as error:
        assert "take.bvh" in str(error)
    else:
        assert np.isfinite(arm.positions).all() and all(parent < i for i, parent in enumerate(arm.parents))


@given(st.integers(0, 1000), st.sampled_from(list(PRESETS)))
@settings(max_examples=10)
def test_any_exported_pose_is_read_back(tmp_path_factory, seed, preset):
    take, path = random_take(3, seed), tmp_path_factory.mktemp("pose") / "pose.bvh"
    bvh.write(take, path, ExportOptions(preset=preset), silent)
    file, names = read_bvh(path), PRESETS[preset].names
    positions = file.positions[:, [file.names.index(names[joint]) for joint in JOINTS]] / PRESETS[preset].per_metre
    np.testing.assert_allclose(positions, take.people[0].positions, atol=1e-4)


@pytest.mark.parametrize("preset", PRESETS)
def test_retargeting_gives_back_the_exported_pose(preset, tmp_path):
    walk, times = walker(steady_times(60)), steady_times(75)
    # The rest pose is learned from frames in which the performer stands.
    standing = np.tile(np.eye(3), (15, len(JOINTS), 1, 1))
    root, rotations = np.r_[walk.root[:1].repeat(15, 0), walk.root], np.r_[standing, walk.rotations]
    take = make_take([make_person(range(75), root, rotations)], times)
    bvh.write(take, tmp_path / "walk.bvh", ExportOptions(preset=preset), silent)

    (found,) = retarget([source_motion(read_bvh(tmp_path / "walk.bvh"))])
    positions, orientations = Skeleton.body().forward_kinematics(root, rotations)
    assert rotation_errors(found, orientations).max() < 1
    np.testing.assert_allclose(joint_positions(OFFSETS, root, found), positions, atol=0.002)


def test_a_skeleton_that_is_not_a_person_is_refused(tmp_path):
    (tmp_path / "arm.bvh").write_text(ARM.replace("Frames: 2", "Frames: 22") + "0 0 0 0 0 0 0\n" * 20)
    with pytest.raises(MocapError, match=r"arm\.bvh: no joint is named like a head"):
        build_corpus([tmp_path / "arm.bvh"], 0, silent)


@pytest.fixture(scope="module")
def walk(tmp_path_factory):
    path = tmp_path_factory.mktemp("walk") / "walk.bvh"
    bvh.write(make_take([walker(steady_times(45))], steady_times(45)), path, ExportOptions(), silent)
    return path


def turned(file, degrees, rest):
    """With its world turned about X and, if `rest`, its rest pose too."""
    turn = Rotation.from_euler("x", degrees, degrees=True).as_matrix()
    bones = turn if rest else np.eye(3)
    orientations = turn @ file.orientations @ bones.T
    return replace(file, offsets=file.offsets @ bones.T, positions=file.positions @ turn.T, orientations=orientations)


@pytest.mark.parametrize("rest", [True, False], ids=["as Blender writes it", "turned by its root"])
def test_z_up_gives_the_same_motion(walk, rest):
    upright, found = source_motion(read_bvh(walk)), source_motion(turned(read_bvh(walk), 90, rest))
    np.testing.assert_allclose(found.positions, upright.positions, atol=1e-5)
    assert rotation_errors(*retarget([found]), *retarget([upright])).max() < 0.1


def test_someone_who_lies_along_z_is_left_lying(walk):
    file = read_bvh(walk)
    lying = turned(replace(file, positions=file.positions - file.positions[:, :1]), 90, rest=False)
    lying.positions[..., 1] -= lying.positions[..., 1].min(1, keepdims=True)
    head = source_motion(lying).positions[:, JOINT["head"]]
    assert (head[:, 2] > 0.6).all() and (head[:, 1] < 0.7).all()


def test_a_real_z_up_dancer_stands():
    corpus = build_corpus([shared_input("z_up.bvh")], 0, silent)
    positions = joint_positions(OFFSETS, np.zeros(3), corpus.orientations)
    assert np.median(positions[:, JOINT["head"], 1]) > 0.55
    assert np.median(positions[:, [JOINT["left_ankle"], JOINT["right_ankle"]], 1]) < -0.7
    assert np.median(corpus.centre[:, 1]) == pytest.approx(1.05, abs=0.2)


@pytest.mark.parametrize(
    ("head", "side", "bones"),
    [
        ("head", "{s}{}", "Collar Shldr ForeArm Hand Thigh Shin Foot Toe"),  # Daz and Poser
        ("head", "{s}{}", "Collar ShldrBend ForearmBend Hand ThighBend Shin Foot Toe"),  # Genesis 3 and 8
        ("head", "{s}_{}", "shoulder upperarm forearm hand thigh shin foot toes"),  # Genesis 9
        ("Bip01 Head", "Bip01 {s} {}", "Clavicle UpperArm Forearm Hand Thigh Calf Foot Toe0"),
        ("Head", "{s}_{}", "Collar Shoulder Elbow Wrist Hip Knee Ankle Foot"),  # SMPL, whose foot is the toe
        ("Head", "{side}{}", "Shoulder UpArm LowArm Hand UpLeg LowLeg Foot Toe"),
    ],
)
def test_other_rigs_names(walk, read, head, side, bones):
    parts = ("collar", "shoulder", "elbow", "wrist", "hip", "knee", "ankle", "toe")
    names = {"head": head} | {
        f"{each}_{part}": side.format(bone, s=each[0], side=each)
        for each in ("left", "right")
        for part, bone in zip(parts, bones.split(), strict=True)
    }
    renamed = read(re.sub(r"\w+", lambda word: names.get(word[0], word[0]), walk.read_text()))
    assert match_joints(renamed) == match_joints(read_bvh(walk))


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (
            lambda text: text.replace("left_knee", "x").replace("left_collar", "left_knee"),
            "below left_hip .* left knee",
        ),
        (lambda text: re.sub("OFFSET.*", "OFFSET 0 0 0", text), "legs have no length"),
    ],
)
def test_limbs_that_are_not_a_persons_are_refused(walk, tmp_path, spoil, cause):
    (tmp_path / "odd.bvh").write_text(spoil(walk.read_text()))
    (tmp_path / "._odd.bvh").write_bytes(b"\0\5\26\7")  # What macOS leaves on other systems' disks.
    with pytest.raises(MocapError, match=f"odd.bvh: .*{cause}"):
        build_corpus(bvh_files(tmp_path), 0, silent)
