"""Exporters write whatever skeleton a person carries: here the body with forty finger joints."""

import json
import shutil
from dataclasses import fields
from functools import cached_property
from itertools import product

import ezc3d
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from mocap_app.formats.fbx_conversion import blender
from mocap_app.formats.presets import PRESETS
from mocap_app.skeleton import JOINTS, Skeleton
from mocap_app.take import Person
from tests.formats.characters import make_character
from tests.formats.helpers import CONSUMERS, read_bvh, read_glb, read_rows, write
from tests.takes import make_take, steady_times, walker

TIMES = steady_times(4)


class PersonWithFingers(Person):
    @cached_property
    def skeleton(self):
        body = Skeleton.body(self.offsets, self.height)
        names, parents, offsets = [*body.names], [*body.parents], [*body.offsets]
        tips = {name: tip for name, tip in body.tips.items() if "wrist" not in name}
        for (side, sign), finger in product((("left", 1), ("right", -1)), range(5)):
            for joint in range(4):
                parents.append(len(names) - 1 if joint else names.index(f"{side}_wrist"))
                offsets.append([0.03 * sign, 0, 0 if joint else 0.02 * (finger - 2)])
                names.append(f"{side}_finger{finger}_{joint}")
            tips[names[-1]] = np.array([0.01 * sign, 0, 0])
        return Skeleton(tuple(names), tuple(parents), np.array(offsets), tips)


BODY = walker(TIMES)
_FINGERS = Rotation.random(4 * 40, np.random.default_rng(0)).as_matrix().reshape(4, 40, 3, 3)
PERSON = PersonWithFingers(
    **{field.name: getattr(BODY, field.name) for field in fields(BODY)}
    | {"rotations": np.hstack([BODY.rotations, _FINGERS]), "confidence": np.ones((4, 62))}
)
TAKE, NAMES = make_take([PERSON], TIMES), PERSON.skeleton.names


def assert_all_joints(positions, preset="default", unit=1, tolerance=2e-5):
    found = np.stack([positions[PRESETS[preset].bone(name)] for name in NAMES], 1) / unit
    np.testing.assert_allclose(found, PERSON.positions, rtol=0, atol=tolerance)


@pytest.mark.parametrize("preset", PRESETS)
def test_bvh_and_gltf_have_them(tmp_path, preset):
    bvh, glb = write(TAKE, tmp_path / "a.bvh", tmp_path / "a.glb", preset=preset)
    assert_all_joints(read_bvh(bvh)[0], preset, PRESETS[preset].per_metre)
    assert bvh.read_text().count("End Site") == 13
    positions, document = read_glb(glb)
    assert_all_joints(positions, preset)
    assert len(document["skins"][0]["joints"]) == 62 + bool(PRESETS[preset].root)


def test_tables_and_markers_have_them(tmp_path):
    csv, c3d, trc, *_ = write(TAKE, tmp_path / "a.csv", tmp_path / "a.c3d", tmp_path / "a.trc")
    rows = read_rows(csv)
    assert_all_joints({name: [[float(row[f"{name}_{axis}"]) for axis in "xyz"] for row in rows] for name in NAMES})
    c3d = ezc3d.c3d(str(c3d))
    points = c3d["data"]["points"][[0, 2, 1]].transpose(1, 2, 0) * [1, 1, -1]
    assert_all_joints(dict(zip(c3d["parameters"]["POINT"]["LABELS"]["value"], points, strict=True)), unit=1000)
    labels = trc.read_text().splitlines()[3].split()[2:]
    markers = np.split(np.loadtxt(trc, skiprows=6)[:, 2:], len(labels), 1)
    assert_all_joints({label: xyz[:, ::-1] * [-1, 1, 1] for label, xyz in zip(labels, markers, strict=True)})


@pytest.mark.skipif(not shutil.which("blender"), reason="Blender is not installed")
def test_blender_finds_them_in_fbx(tmp_path):
    write(TAKE, tmp_path / "a.fbx")
    blender.run((CONSUMERS / "in_blender.py").read_text(), str(tmp_path))
    assert_all_joints(json.loads((tmp_path / "found.json").read_text())["a.fbx"]["positions"], tolerance=0.002)


def test_a_character_without_them_moves_as_it_does_for_the_body_alone(tmp_path):
    make_character().write(character := tmp_path / "hero.glb")
    (with_fingers,) = write(TAKE, tmp_path / "a.glb", character=character)
    (without,) = write(make_take([BODY], TIMES), tmp_path / "b.glb", character=character)
    assert NAMES[: len(JOINTS)] == JOINTS and with_fingers.read_bytes() == without.read_bytes()
