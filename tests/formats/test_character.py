import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mocap_app.errors import MocapError
from mocap_app.formats.characters.glb import Glb
from mocap_app.formats.characters.humanoid import Character
from mocap_app.formats.common.motion import Animation
from mocap_app.formats.presets import PRESETS
from mocap_app.kinematics.rotations import X, Z, about, angle_between
from mocap_app.skeleton import CONTACTS, JOINT, JOINTS, REST
from tests.formats.characters import STOCKY, make_character
from tests.formats.helpers import in_joint_order, read_glb, write
from tests.takes import make_person, make_take, random_take, steady_times, walking_take


def retargeted(folder, take, character):
    character.write(folder / "character.glb")
    write(take, folder / "out.glb", character=folder / "character.glb")
    return read_glb(folder / "out.glb")[0]


@settings(max_examples=20, deadline=None, derandomize=True)
@given(
    preset=st.sampled_from(list(PRESETS)),
    a_pose=st.booleans(),
    scale=st.sampled_from([1, 0.01, 100, -1]),
    heading=st.floats(-3.2, 3.2),
    matrices=st.booleans(),
    seed=st.integers(0, 1000),
)
def test_a_character_of_the_same_build_has_the_same_joints(tmp_path_factory, **details):
    take = walking_take(12, fps=12)
    found = retargeted(tmp_path_factory.mktemp("character"), take, make_character(**details))
    assert abs(in_joint_order(found, details["preset"]) - take.people[0].positions).max() < 1e-4


@pytest.mark.parametrize("stretch", [STOCKY, {"knee": 1.5, "ankle": 1.1, "toe": (1, 1, 0.6), "hip": 0.7}])
def test_feet_stay_planted_with_other_proportions(tmp_path, stretch):
    take = walking_take(60)
    found = in_joint_order(
        retargeted(tmp_path, take, make_character(a_pose=True, stretch=stretch, scale=0.01)), "mixamo"
    )
    for joint, planted in zip(CONTACTS, take.people[0].contacts.T, strict=True):
        path = found[:, JOINT[joint]]
        assert np.linalg.norm(np.diff(path, axis=0), axis=1)[planted[1:] & planted[:-1]].max() < 0.0005
        assert path[planted, 1] == pytest.approx(REST[JOINT[joint], 1], abs=0.01)
    assert found[-1, 0, 0] - found[0, 0, 0] > 1


def test_arms_point_as_the_persons_do_in_any_pose(tmp_path):
    take = random_take(20)
    found = in_joint_order(retargeted(tmp_path, take, make_character(a_pose=True, stretch=STOCKY)), "mixamo")
    for side in ("left", "right"):
        arm = [JOINT[f"{side}_{part}"] for part in ("shoulder", "elbow", "wrist")]
        bones = (np.diff(positions[:, arm], axis=1) for positions in (found, take.people[0].positions))
        assert angle_between(*bones).max() < 1e-4


def test_a_longer_spine_with_numbered_names_and_no_toes_bends(tmp_path):
    character = make_character("unreal")
    nodes = character.document["nodes"]
    for name in ("spine_04", "spine_05"):
        above = nodes[-1] if name == "spine_05" else nodes[JOINT["upper_chest"]]
        above["children"] = [character.add("nodes", name=name, children=above["children"])]
    for node in nodes:
        node["name"] = "Rig|" + node["name"].replace("ball", "tip").upper() + "_017"
    rotations = np.tile(np.eye(3), (1, len(JOINTS), 1, 1))
    rotations[0, JOINT["spine"]] = about(X, 0.7)
    person = make_person([0], REST[:1], rotations)
    found = retargeted(tmp_path, make_take([person], steady_times(1)), character)
    assert found["Rig|HAND_L_017"][0] == pytest.approx(person.positions[0, JOINT["left_wrist"]], abs=1e-4)


def test_rigify_s_limbs_may_hang_from_a_trunk_with_plain_names(tmp_path):
    glb, take = make_character("blender"), walking_take(5)
    for joint in ("hips", "neck", "head"):
        glb.document["nodes"][JOINT[joint]]["name"] = f"DEF-{joint}"
    glb.write(tmp_path / "hero.glb")
    positions, _ = read_glb(*write(take, tmp_path / "a.glb", character=tmp_path / "hero.glb"))
    assert positions["DEF-head"] == pytest.approx(take.people[0].positions[:, JOINT["head"]], abs=0.005)


def test_a_hand_that_rests_drooping_and_rolled_is_levelled_by_its_knuckles(tmp_path):
    character, wrist = make_character(), JOINT["left_wrist"]
    character.write(tmp_path / "plain.glb")
    to_bone = np.linalg.inv(Character.read(tmp_path / "plain.glb").rest[wrist][:3, :3])
    knuckles = {"LeftHandIndex1": [0.09, 0, 0.03], "LeftHandPinky1": [0.09, 0, -0.03]}
    character.document["nodes"][wrist]["children"] = [
        character.add("nodes", name=name, translation=(to_bone @ about(Z, -0.4) @ about(X, 0.5) @ place).tolist())
        for name, place in knuckles.items()
    ]
    t_pose = make_person([0], REST[:1], np.tile(np.eye(3), (1, len(JOINTS), 1, 1)))
    found = retargeted(tmp_path, make_take([t_pose], steady_times(1)), character)
    for name, place in knuckles.items():
        assert found[name][0] == pytest.approx(REST[wrist] + place, abs=1e-4)


def test_the_rest_of_the_file_is_kept_and_old_animations_go(tmp_path):
    character = make_character()
    character.animate(Animation({0: np.eye(3)[None]}, {}), 30)
    character.document["extensions"] = {"STUDIO_notes": {"values": [None, [], 1]}}
    character.add("images", uri="data:image/png;base64,AAAA")
    retargeted(tmp_path, walking_take(3), character)
    out = Glb.read(tmp_path / "out.glb")
    assert out.buffer.startswith(character.buffer)
    assert all(out.document[key] == character.document[key] for key in ("extensions", "images", "meshes", "skins"))


@pytest.mark.parametrize("kind", ["images", "buffers"])
@pytest.mark.parametrize("uri", ["texture.png", "../texture.png", "data:/../texture.png", "file:texture.png"])
def test_a_character_that_points_at_other_files_is_refused(tmp_path, kind, uri):
    character = make_character()
    character.document[kind] = [{}, {"uri": uri}]
    with pytest.raises(MocapError, match=r"character\.glb: .*refers to another file"):
        retargeted(tmp_path, walking_take(2), character)
    assert not (tmp_path / "out.glb").exists()


@pytest.mark.parametrize(
    ("joint", "change", "cause"),
    [
        ("left_knee", {"name": "Bone.004"}, "no bone for the left knee"),
        ("left_knee", {"children": []}, "not parented under"),
        ("left_knee", {"translation": [0, 0, 0]}, "same place"),
        ("hips", {"scale": [1, 2, 1]}, "scaled unevenly"),
        ("hips", {"scale": [0, 0, 0]}, "same place"),
        ("head", {"children": [0]}, "two parents"),
        ("head", {"children": [len(JOINTS)]}, "tree"),
        ("head", {"children": [99]}, "damaged"),
    ],
)
def test_an_unusable_rig_is_refused_with_the_cause(tmp_path, joint, change, cause):
    character = make_character()
    character.document["nodes"][JOINT[joint]].update(change)
    with pytest.raises(MocapError, match=cause):
        retargeted(tmp_path, walking_take(2), character)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(place=st.floats(0, 1), byte=st.sampled_from(b'\x0009-"[{x'), cut=st.booleans())
def test_a_damaged_character_gives_an_export_or_a_message(tmp_path_factory, place, byte, cut):
    path = tmp_path_factory.mktemp("damaged") / "character.glb"
    make_character().write(path)
    data = bytearray(path.read_bytes())
    at = int(place * 6000)
    data[at] = byte
    path.write_bytes(data[:at] if cut else data)
    try:
        (out,) = write(walking_take(2), path.with_name("out.glb"), character=path)
    except MocapError as error:
        assert str(error).startswith(str(path))
    else:
        assert not cut
        assert Glb.read(out).document["animations"]
