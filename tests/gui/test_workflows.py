"""The three jobs of the README, from the file that is dropped on the window to the result in the user's hands."""

import csv
import json
import shutil
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

from mocap_app.formats.fbx_conversion import blender
from mocap_app.gui.panes.welcome import SAMPLE
from mocap_app.system.cache import cache_dir
from tests.command import mocap
from tests.footage import convert, ffmpeg, make_form
from tests.formats.characters import STOCKY, make_character
from tests.formats.helpers import CONSUMERS
from tests.gui.driver import LEFT, drop, pause, pick, typing
from tests.manual import commands

SQUAT = Path(__file__).parents[3] / "shared" / "data" / "real" / "reference" / "lab_squat.mp4"


def capture(user, clip):
    drop(user.window, clip)
    user.settle()
    assert user.document.people, user.banners.messages


@pytest.mark.skipif(not shutil.which("blender"), reason="Blender is not installed")
def test_an_animator_takes_a_phone_clip_to_a_character_in_blender(user, tmp_path):
    # A kick with the right leg, upright but stored on its side with a tag, as phones do.
    kick = convert(SAMPLE, tmp_path / "kick.mp4", "-ss 5 -vf crop=400:540:250:0 -preset ultrafast -crf 12")
    make_character("mixamo", a_pose=True, stretch=STOCKY).write(hero := tmp_path / "hero.glb")
    (out := tmp_path / "out").mkdir()

    capture(user, make_form(kick, tmp_path, "rotate_90"))
    answers = typing(hero), typing(out / "kick")
    user.export("Blender: a character", *answers, first=lambda dialog: pick(dialog.character, "Your own"))
    assert "File, Import, glTF" in user.banners.messages["export"]

    blender.run((CONSUMERS / "in_blender.py").read_text(), str(out))
    played = json.loads((out / "found.json").read_text())["kick.glb"]
    head, left, right = (
        np.array(played["positions"][f"mixamorig:{bone}"])[:, 1] for bone in ("Head", "LeftFoot", "RightFoot")
    )
    assert len(head) == user.playhead.count == 45
    assert abs(np.median(played["lowest"])) < 0.04 and head.min() > 1
    assert left.max() < 0.2 and right.max() > 0.4


@pytest.mark.skipif(not SQUAT.exists(), reason="the real footage is not beside the project")
def test_a_coach_gets_the_knee_angles_of_a_squat_into_a_spreadsheet(user, tmp_path):
    ffmpeg("-i", SQUAT, "-frames:v", 160, "-preset", "ultrafast", "-crf", 12, clip := tmp_path / "squat.mp4")
    capture(user, clip)
    user.sweep(80, 80)
    user.export("A spreadsheet: joint angles", typing(tmp_path / "knees.csv"))

    with (tmp_path / "knees.angles.csv").open(newline="", encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert [int(row["frame"]) for row in rows] == list(range(160))
    markers = np.load(SQUAT.with_suffix(".npz"))
    joints = dict(zip(markers["names"], markers["joints"][:160].swapaxes(0, 1), strict=True))
    for side in ("left", "right"):
        found = np.array([float(row[f"{side}_knee_flexion"]) for row in rows])
        thigh, shin = np.diff([joints[f"{side}_{part}"] for part in ("hip", "knee", "ankle")], axis=0)
        true = np.degrees(np.arctan2(np.linalg.norm(np.cross(thigh, shin), axis=1), (thigh * shin).sum(1)))
        assert np.nanmean(abs(found - true)) < 10
        assert abs(found.max() - np.nanmax(true)) < 10
        assert f"{side.capitalize()} <b>{found[80]:.0f}°" in user.workspace.plots.readout.text()


def test_a_researcher_saves_the_offsets_of_two_layers_then_trains_and_loads_a_model(user, short_clip, tmp_path):
    capture(user, short_clip)
    user.press("F6")
    pause(20)
    user.settle()
    panel = user.window.inspector.sampling
    last = len(panel.values.learned)
    QTest.mouseClick(panel.layers.buttons[1], LEFT)
    QTest.mouseClick(panel.layers.buttons[last], LEFT, Qt.KeyboardModifier.ControlModifier)
    user.expect(typing(tmp_path / "offsets"))
    menu = panel.save.menu()
    menu.popup(QPoint(100, 100))
    [svg] = [action for action in menu.actions() if action.text().startswith("SVG")]
    QTest.mouseClick(menu, LEFT, pos=menu.actionGeometry(svg).center())
    user.settle()
    texts = {text.strip() for text in ElementTree.parse(tmp_path / "offsets.svg").getroot().itertext()}
    assert {text for text in texts if text.startswith("Layer ")} == {"Layer 1", f"Layer {last}"}

    (motion := tmp_path / "motion").mkdir()
    for name in ("one", "two"):
        user.export("Blender: bones to retarget", typing(motion / name))
    (cache := tmp_path / "cache").mkdir()
    for shared in ("models", "compiled"):
        (cache / shared).symlink_to(cache_dir() / shared)
    least = ["--steps=2", "--batch=2", "--bodies=1", "--renders=1", "--validation-renders=1"]
    [documented] = commands("../README.md", "Three jobs")
    places = {"motion": motion, "mine": tmp_path / "mine"}
    words = [places.get(word, word) for word in documented.split()[2:]] + least
    result = mocap(*words, MOCAP_CACHE=str(cache))
    assert result.returncode == 0, result.stderr

    user.press("F5")
    user.expect(typing(weights := tmp_path / "mine" / "app.safetensors"))
    pick(user.workspace.settings.model, "Your own weights")
    user.settle()
    assert user.document.take.settings.model == str(weights) and not user.document.take.behind
    user.press("F6")
    pause(20)
    user.settle()
    assert len(panel.values.learned) == 2
