"""Every export, read back by the programs that it is for."""

import importlib.util
import json
import shutil
import subprocess
import sys
from dataclasses import replace

import ezc3d
import numpy as np
import pytest

from mocap_app.formats.fbx_conversion import blender
from mocap_app.formats.presets import PRESETS
from mocap_app.skeleton import JOINT, JOINTS, REST
from tests.formats.characters import STOCKY, make_character
from tests.formats.helpers import CONSUMERS, csv_positions, in_joint_order, read_glb, write
from tests.takes import make_take, random_take, steady_times, walker, walking_take

NAME = '=1+1 "é" {x}'
needs_blender = pytest.mark.skipif(not shutil.which("blender"), reason="Blender is not installed")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Random poses in every preset, a walk, and that walk on a character."""
    folder, walk = tmp_path_factory.mktemp("exports"), walking_take(20)
    write(random_take(), folder / "random.csv")
    for preset in PRESETS:
        write(random_take(), folder / f"{preset}.bvh", folder / f"{preset}.glb", preset=preset)
    write(replace(walk, people=(replace(walk.people[0], name=NAME),)), folder / "walk.csv", folder / "walk.glb")
    write(walking_take(1), folder / "photo.bvh", folder / "photo.glb")
    make_character("unreal", a_pose=True, stretch=STOCKY, scale=0.01, matrices=True).write(folder / "character")
    write(walk, folder / "stocky.glb", character=folder / "character")
    return folder


@pytest.fixture(scope="module")
def fbx(folder):
    write(walking_take(20, fps=30000 / 1001, people=2), folder / "ntsc.fbx", folder / "ntsc.csv", preset="unity")
    write(walking_take(20), folder / "stocky.fbx", character=folder / "character")
    write(walking_take(20, fps=30000 / 1001), folder / "whole.fbx", preset="unreal")
    write(random_take(), folder / "unreal.fbx", preset="unreal")
    write(walking_take(1), folder / "photo.fbx", folder / "photo.csv")


@pytest.fixture(scope="module")
def in_blender(folder, fbx):
    blender.run((CONSUMERS / "in_blender.py").read_text(), str(folder))
    return json.loads((folder / "found.json").read_text())


@pytest.fixture(scope="module")
def in_node(folder, request):
    if shutil.which("blender"):
        request.getfixturevalue("fbx")
    if not (npm := shutil.which("npm")):
        pytest.skip("Node.js and npm are not installed")
    if not (CONSUMERS / "node_modules").exists():
        flags = ["--no-package-lock", "--no-audit", "--no-fund", "--ignore-scripts"]
        subprocess.run([npm, "install", *flags], cwd=CONSUMERS, check=True)
    names = [path.name for path in folder.iterdir() if path.suffix in (".bvh", ".glb") or path.name == "ntsc.fbx"]
    return json.loads(subprocess.check_output(["node", CONSUMERS / "read.js", *names], cwd=folder))


def worst(found, expected):
    assert found.shape == expected.shape
    return np.linalg.norm(found - expected, axis=-1).max()


@needs_blender
@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize("suffix", ["bvh", "glb"])
def test_blender_finds_every_joint_within_2_mm_of_the_csv(folder, in_blender, preset, suffix):
    unit = PRESETS[preset].per_metre if suffix == "bvh" else 1
    found = in_joint_order(in_blender[f"{preset}.{suffix}"]["positions"], preset) / unit
    assert worst(found, csv_positions(folder / "random.csv")) < 0.002


@needs_blender
def test_fbx_keeps_the_joints_of_each_person_and_a_fractional_rate(folder, in_blender):
    expected = csv_positions(folder / "ntsc.csv")
    for index, name in enumerate(("ntsc.fbx", "ntsc.p2.fbx")):
        assert worst(in_joint_order(in_blender[name]["positions"], "unity"), expected[index::2]) < 0.002
        assert in_blender[name]["fps"] == pytest.approx(29.97, abs=0.001)


@needs_blender
def test_fbx_for_unreal_keeps_the_size_and_the_motion_of_fractional_footage(in_blender):
    assert in_blender["whole.fbx"]["fps"] == 30
    assert (
        worst(in_joint_order(in_blender["whole.fbx"]["positions"], "unreal"), walker(steady_times(20)).positions)
        < 0.002
    )


@needs_blender
@pytest.mark.parametrize(("name", "preset", "table"), [("unreal", "unreal", "random"), ("photo", "default", "photo")])
def test_fbx_keeps_any_pose_and_any_length(folder, in_blender, name, preset, table):
    found = in_joint_order(in_blender[f"{name}.fbx"]["positions"], preset)
    assert worst(found, csv_positions(folder / f"{table}.csv")) < 0.002


@needs_blender
def test_three_js_plays_the_fbx_and_finds_a_t_pose_at_rest(folder, in_node):
    played = in_node["ntsc.fbx"]
    assert played["times"] == pytest.approx(steady_times(20, 30000 / 1001), abs=1e-6)
    assert worst(in_joint_order(played["positions"], "unity"), csv_positions(folder / "ntsc.csv")[::2]) < 0.002
    assert worst(np.array([played["rest"][PRESETS["unity"].names[joint]] for joint in JOINTS]), REST) < 0.002


@needs_blender
@pytest.mark.parametrize("name", ["stocky.glb", "stocky.fbx"])
def test_blender_plays_a_character_as_gltf_defines_it(folder, in_blender, name):
    expected = in_joint_order(read_glb(folder / "stocky.glb")[0], "unreal")
    assert worst(in_joint_order(in_blender[name]["positions"], "unreal"), expected) < 0.002


@needs_blender
@pytest.mark.parametrize("name", ["walk.glb", "ntsc.fbx"])
def test_the_mannequin_walks_on_the_floor(in_blender, name):
    assert len(in_blender[name]["lowest"]) == 20
    assert np.median(np.abs(in_blender[name]["lowest"])) < 0.03


@needs_blender
def test_a_name_arrives_in_blender_as_text(in_blender):
    assert in_blender["walk.glb"]["meshes"] == [NAME]


@pytest.mark.parametrize("preset", PRESETS)
def test_three_js_plays_the_bvh(folder, in_node, preset):
    played = in_node[f"{preset}.bvh"]
    found = in_joint_order(played["positions"], preset) / PRESETS[preset].per_metre
    assert worst(found, csv_positions(folder / "random.csv")) < 0.0001
    assert played["times"] == pytest.approx(steady_times(5), abs=1e-6)


@pytest.mark.parametrize("name", [*PRESETS, "walk", "photo", "stocky"])
def test_the_khronos_validator_has_no_error_or_warning(in_node, name):
    assert [message for message in in_node[f"{name}.glb"]["messages"] if message["severity"] < 2] == []


def with_a_gap():
    times = steady_times(30, 25)
    person = walker(times, [*range(5, 12), *range(20, 30)], heading=0)
    expected = np.full((30, len(JOINTS), 3), np.nan)
    expected[person.frames] = person.positions
    return make_take([person], times), expected[5:]


def test_ezc3d_reads_millimetres_with_z_up_and_gaps(tmp_path):
    take, expected = with_a_gap()
    assert write(take, tmp_path / "Märchen.C3D") == list(tmp_path.iterdir())
    c3d = ezc3d.c3d(str((tmp_path / "Märchen.C3D").rename(tmp_path / "plain.c3d")))  # It needs that on Windows.
    point = c3d["parameters"]["POINT"]
    assert (point["LABELS"]["value"], point["UNITS"]["value"], point["RATE"]["value"]) == (list(JOINTS), ["mm"], 25)
    np.testing.assert_allclose(c3d["data"]["points"][:3].T, expected[..., [0, 2, 1]] * [1000, -1000, 1000], atol=0.01)


@pytest.mark.parametrize(("count", "fps"), [(1, 30.0), (16, 30000 / 1001), (40_001, 1000.0)])
def test_ezc3d_reads_every_frame_of_a_short_or_long_take(tmp_path, count, fps):
    take = walking_take(min(count, 41), fps if count < 41 else 40 * fps / (count - 1))
    (path,) = write(take, tmp_path / "a.c3d", fps=fps)
    c3d = ezc3d.c3d(str(path))
    assert c3d["data"]["points"].shape == (4, len(JOINTS), count)
    assert c3d["header"]["points"]["frame_rate"] == pytest.approx(fps)
    assert c3d["data"]["points"][2, :, -1] == pytest.approx(1000 * take.people[0].positions[-1, :, 1], abs=0.01)


@pytest.mark.skipif(not importlib.util.find_spec("opensim"), reason="OpenSim is not installed")
def test_opensim_reads_metres_with_x_forward_and_gaps(tmp_path):
    take, expected = with_a_gap()
    write(take, tmp_path / "a walk.trc")
    # In a process of its own, because it leaves a log in the working folder.
    subprocess.run([sys.executable, CONSUMERS / "in_opensim.py", "a walk.trc"], cwd=tmp_path, check=True)
    found = json.loads((tmp_path / "found.json").read_text())
    assert (found["names"][: len(JOINTS)], found["units"]) == (list(JOINTS), "m")
    assert found["times"] == pytest.approx(take.times[5:])
    points = np.reshape(found["points"], (len(expected), -1, 3))[:, : len(JOINTS)]
    np.testing.assert_allclose(points, expected[..., [2, 1, 0]] * [1, 1, -1], atol=1e-5)
    assert points[0, JOINT["right_hip"], 2] > points[0, JOINT["left_hip"], 2], "Z is the walker's right"
