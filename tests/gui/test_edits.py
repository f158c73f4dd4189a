"""Corrections and settings, through the real solver."""

from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

from mocap_app.gui.panes.timeline import lanes
from mocap_app.keypoints import KEYPOINT, MIRROR
from mocap_app.registry import SHIPPED
from mocap_app.settings import Settings
from mocap_app.skeleton import JOINT
from tests.gui.driver import LEFT, click, drag, pick, typing

WRIST = KEYPOINT["right_wrist"]


def raise_wrist(user, frame):
    user.sweep(frame, frame)
    start = user.joint_on_screen("right_wrist")
    drag(user.video, start, start - [0, 25])
    user.settle()
    return start - [0, 25]


def test_the_3d_joint_goes_at_least_half_way_with_a_drag(editor):
    def heights():
        """Of the wrist in the picture: as drawn, and where the camera has the 3D joint."""
        take, person = editor.document.take, editor.document.person
        _, y, z = take.camera.from_world(person.positions[[20]], np.array([20]))[0, JOINT["right_wrist"]]
        return np.array([person.track.keypoints[20, WRIST, 1], take.camera.focal * y / z])

    before = heights()
    raise_wrist(editor, 20)
    dragged, followed = heights() - before
    assert followed / dragged > 0.5


def test_a_dragged_joint_is_pinned_and_can_be_undone(editor):
    before = editor.document.person
    target = raise_wrist(editor, 20)
    after = editor.document.person
    assert np.abs(editor.joint_on_screen("right_wrist") - target).max() < 1
    assert after.track.pinned[20, WRIST]
    assert not np.allclose(after.positions, before.positions)

    editor.press("Ctrl+Z")
    assert np.array_equal(editor.document.person.positions, before.positions)
    assert not editor.window.isWindowModified()
    editor.press("Ctrl+Shift+Z")
    assert np.allclose(editor.document.person.positions, after.positions)


def test_ranges_are_swapped_discarded_and_trimmed(editor):
    document, before = editor.document, editor.document.person.track
    editor.press("Home", "I", "S")
    assert np.allclose(document.person.track.keypoints, before.keypoints[:, MIRROR])
    editor.mark(10, 12)
    editor.press("Del")
    assert document.person.frames[document.person.filled].tolist() == [10, 11, 12]
    assert not editor.video.poses[-1].seen.any()
    editor.mark(5, 29)
    editor.press("T")
    assert document.person.frames.tolist() == list(range(5, 30))
    editor.choose("Remove Trim")
    assert len(document.person.frames) == editor.playhead.count
    editor.press(*["Ctrl+Z"] * 4)
    assert np.array_equal(document.person.track.keypoints, before.keypoints)


def test_foot_contacts_are_set_by_key_and_by_mouse(editor):
    editor.mark(8, 20)
    editor.press("1", "Shift+2")
    assert set(range(8, 21)) <= set(lanes.planted(editor.document.person, "left"))
    assert not set(range(8, 21)) & set(lanes.planted(editor.document.person, "right"))
    editor.sweep(10, 14, lane=0, depth=lanes.FEET["left"][0] + 3, modifier=Qt.KeyboardModifier.ControlModifier)
    assert set(range(8, 21)) - set(lanes.planted(editor.document.person, "left")) == set(range(10, 15))


def test_people_are_split_merged_renamed_and_hidden(editor, tmp_path):
    document, name = editor.document, '<b>Tom & "Jo"</b>'
    editor.sweep(25, 25, lane=1)
    editor.press("Ctrl+B")
    assert [(person.number, person.frames[0]) for person in document.people] == [(1, 0), (2, 0), (3, 25)]
    editor.expect(typing(name))
    editor.press("F2", "Down")

    merge = editor.window.edits.merge
    merge.popup(QPoint(100, 100))
    assert [entry.text() for entry in merge.actions()] == ["Person 1", '<b>Tom && "Jo"</b>']
    QTest.mouseClick(merge, LEFT, pos=merge.actionGeometry(merge.actions()[1]).center())
    editor.settle()
    assert (document.person.name, len(document.person.frames)) == (name, editor.playhead.count)

    QTest.mouseClick(editor.timeline.viewport(), LEFT, pos=QPoint(15, editor.timeline.lane_top(0) + 20))
    editor.settle()
    assert [pose.person.number for pose in editor.video.poses] == [2]
    editor.export("Blender: bones to retarget", typing(tmp_path / "one.bvh"))
    assert [path.name for path in tmp_path.glob("*.bvh")] == ["one.bvh"]


def test_settings_apply_without_detecting_again(editor):
    document, panel, before = editor.document, editor.workspace.settings, editor.document.take
    for name, number in (("height", 1.5), ("focal", 50), ("capture_fps", 60)):
        QTest.mouseClick(panel.given[name], LEFT, pos=QPoint(6, 10))
        editor.enter(panel.numbers[name], number)
    editor.enter(panel.numbers["smoothing"], 2)
    editor.enter(panel.numbers["floor"], 0.1)
    click(panel, "Mirrored, as in a selfie")
    editor.settle()
    take = document.take
    assert take.settings == replace(
        before.settings, height=1.5, height_of=1, focal=50, capture_fps=60, smoothing=2, floor=0.1, mirrored=True
    )
    assert take.observations is before.observations
    assert take.people[0].height == pytest.approx(1.5)
    assert np.allclose(take.times, before.times / 2)
    assert editor.video.poses[-1].names[WRIST] == "left_wrist"

    while document.history.canUndo():
        editor.press("Ctrl+Z", settle=False)
    editor.settle()
    assert document.take is before
    assert not panel.mirrored.isChecked()
    assert not panel.given["height"].isChecked()
    assert panel.numbers["floor"].value() == 0


def test_corrections_survive_another_model_and_a_bad_one_is_taken_back(editor, tmp_path):
    document, model = editor.document, editor.workspace.settings.model
    raise_wrist(editor, 20)

    def load(weights):
        editor.expect(typing(weights))
        pick(model, "Your own weights…")
        editor.settle()

    load(SHIPPED["mott"])
    assert document.take.settings.model == str(SHIPPED["mott"])
    assert document.person.track.pinned[20, WRIST]

    (bad := tmp_path / "bad.safetensors").write_text("no weights")
    load(bad)
    assert "bad.safetensors" in editor.banners.messages["error"]
    assert "taken back" in editor.banners.messages["error"]
    assert model.path == SHIPPED["mott"]
    editor.press("Ctrl+Z", "Ctrl+Z")
    assert (model.currentData(), document.take.edits) == (Settings.model, ())
