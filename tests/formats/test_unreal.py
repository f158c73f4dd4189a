"""What Unreal's importers ask of a file, checked on the file's own fields."""

import shutil

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mocap_app.formats.fbx_conversion.probe import TICKS
from mocap_app.formats.fbx_conversion.records import Fbx
from mocap_app.skeleton import STATURE
from tests.formats.characters import make_character
from tests.formats.helpers import in_joint_order, read_glb, write
from tests.takes import walking_take

needs_blender = pytest.mark.skipif(not shutil.which("blender"), reason="Blender is not installed")
NTSC = 30000 / 1001
PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAIAAACQd1PeAAAADElEQVR4nGP4z8AAAAMBAQDJ/pLvAAAAAElFTkSuQmCC"


def properties(record):
    return {entry[0].decode(): entry for entry in record.find(b"P")}


def whole(frames):
    """By Unreal's own tolerance."""
    return abs(frames - np.round(frames)).max() < 1e-4


@needs_blender
@pytest.mark.parametrize(
    ("count", "fps", "options", "rate", "keys"),
    [
        (20, NTSC, {}, 30, 20),
        (20, 24000 / 1001, {"preset": "unreal"}, 24, 21),
        (1, 30, {"preset": "unreal", "fps": 59.94}, 60, 3),
    ],
)
def test_fbx_is_in_centimetres_and_whole_frames_at_a_whole_rate(tmp_path, count, fps, options, rate, keys):
    (path,) = write(walking_take(count, fps), tmp_path / "Märchen.fbx", **options)
    root = Fbx.read(path).root
    settings = properties(next(root.find(b"GlobalSettings")))
    assert (settings["UnitScaleFactor"][-1], settings["CustomFrameRate"][-1]) == (1, rate)
    assert settings["TimeMode"][-1] == {24: 11, 30: 6, 60: 3}[rate]
    end = properties(next(root.find(b"AnimationStack")))["LocalStop"][-1]
    assert end == settings["TimeSpanStop"][-1] == (keys - 1) * TICKS / rate
    assert whole(np.array(end / TICKS * 30))
    assert all(whole(times[0] / TICKS * rate) and times[0][-1] == end for times in root.find(b"KeyTime"))

    assert np.ptp(next(root.find(b"Vertices"))[0][2::3]) == pytest.approx(100 * STATURE, abs=1)
    for model in root.find(b"Model"):
        if scale := properties(model).get("Lcl Scaling"):
            assert [scale[4], scale[5], scale[6]] == pytest.approx([1, 1, 1], abs=1e-4)


@needs_blender
def test_a_character_gets_the_armature_name_that_unreal_skips_and_textures_that_name_no_folder(tmp_path):
    glb = make_character("unreal")
    first, second = (
        {"index": glb.add("textures", source=glb.add("images", uri=f"data:image/png;base64,{PIXEL}"))} for _ in range(2)
    )
    material = glb.add("materials", pbrMetallicRoughness={"baseColorTexture": first}, normalTexture=second)
    glb.document["meshes"][0]["primitives"][0]["material"] = material
    glb.write(tmp_path / "hero.glb")
    (path,) = write(walking_take(3), tmp_path / "a.fbx", character=tmp_path / "hero.glb")
    root = Fbx.read(path).root
    assert next(root.find(b"Creator"))[0].startswith(b"Blender")
    assert [model[1] for model in root.find(b"Model") if model[2] == b"Null"] == [b"Armature\0\1Model"]
    assert [content[0][1:4] for content in root.find(b"Content")] == [b"PNG", b"PNG"]
    assert len({name[0] for name in root.find(b"Filename") if name[0].endswith(b".png")}) == 2
    assert tmp_path.name.encode() not in path.read_bytes()


@settings(max_examples=25)
@given(st.integers(1, 40), st.sampled_from([12.5, 24000 / 1001, 25, NTSC, 30, 50, 60000 / 1001, 240]))
def test_any_footage_gives_a_length_that_is_whole_at_its_own_rate_and_at_30(tmp_path_factory, count, fps):
    take = walking_take(count, fps)
    positions, document = read_glb(*write(take, tmp_path_factory.mktemp("unreal") / "a.glb", preset="unreal"))
    times = document["accessors"][document["animations"][0]["samplers"][0]["input"]]
    (length,), span = times["max"], (count - 1) / fps
    rate = (times["count"] - 1) / length
    assert whole(np.array([rate, 30 * length]))
    assert span - 0.5 / rate <= length <= span + 0.21
    assert abs(in_joint_order(positions, "unreal")[[0, -1]] - take.people[0].positions[[0, -1]]).max() < 0.15
