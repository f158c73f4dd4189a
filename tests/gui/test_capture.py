"""From a file to poses on screen."""

import json
from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtTest import QTest

import mocap_app
from mocap_app import pipeline
from mocap_app.gui.panes.welcome import SAMPLE
from mocap_app.runtime import device_name
from mocap_app.video import Video
from mocap_app.video.writer import VideoWriter
from tests.gui.driver import click, drag, drop, typing, wait_until
from tests.gui.test_edits import raise_wrist


def test_a_dropped_video_is_captured_and_exported(user, clip, tmp_path):
    drop(user.window, clip)
    wait_until(lambda: user.document.clip)
    user.settle()
    assert len(user.document.people) == len(user.video.poses) == 2
    assert user.window.isWindowModified()
    assert user.document.take.notes
    assert all(note in user.workspace.settings.notes.text() for note in user.document.take.notes)

    assert user.window.status.device.text() == f"Device: {device_name('auto')}"

    user.export("Blender: bones to retarget", typing(tmp_path / "walk"))
    assert sorted(path.name for path in tmp_path.glob("*.bvh")) == ["walk.bvh", "walk.p2.bvh"]
    assert "walk.bvh and 1 more" in user.banners.messages["export"]


def test_the_video_scrubs_while_poses_arrive_and_a_stop_keeps_them(user, tmp_path):
    with Video(SAMPLE) as sample:
        pictures = [frame.rgb(320) for frame in sample.frames(0, 30)]
    with VideoWriter(long := tmp_path / "long.mp4", *pictures[0].shape[1::-1], 30, preset="ultrafast") as writer:
        for picture in (pictures + pictures[::-1]) * 60:
            writer.write(picture)
    drop(user.window, long)
    wait_until(lambda: user.document.detecting)
    user.press("End", settle=False)
    wait_until(lambda: user.video.frame == 3599 and user.video.picture)
    assert user.document.detecting

    wait_until(lambda: user.document.people and "left" in user.window.progress.text.text())
    assert not user.window.app_actions.export.isEnabled()
    click(user.window.progress, "Stop")
    user.settle()
    assert 0 < len(user.document.person.frames) < 3600
    assert user.window.app_actions.export.isEnabled()
    assert user.window.progress.isHidden()
    assert list(user.banners.messages) == ["capture"]
    reached, previews = len(user.document.person.frames), []
    click(user.banners, "Go On")
    assert user.document.detecting and not user.banners.messages
    user.document.take_changed.connect(lambda: previews.append(len(user.document.person.frames)))
    wait_until(lambda: previews)
    assert previews[0] > reached
    click(user.window.progress, "Stop")
    user.settle()
    assert reached < len(user.document.person.frames) == user.document.take.unfinished.start


def test_a_marked_range_is_captured_again_and_the_rest_stays(user, take, tmp_path):
    tracks = {n: replace(track, keypoints=track.keypoints + 5) for n, track in take.observations.tracks.items()}
    shifted = pipeline.revise(replace(take, observations=replace(take.observations, tracks=tracks)), take.settings, ())
    editor = user
    editor.open(*shifted.export(tmp_path / "shifted.mocap"))
    editor.expect(typing("Ada"))
    editor.press("F2")
    raise_wrist(editor, 2)
    before = editor.document.take
    editor.mark(20, 27)
    click(editor.workspace.settings, "Capture the Marked Range")
    editor.settle()
    after = editor.document.take
    assert [person.name for person in after.people] == ["Ada", "Person 2"]
    assert (after.edits, after.settings) == (before.edits, before.settings)
    for old, new, true in zip(before.people, after.people, take.people, strict=True):
        assert new.frames.tolist() == list(range(editor.playhead.count))
        changed = (new.track.keypoints != old.track.keypoints).any((1, 2))
        assert np.flatnonzero(changed).tolist() == list(range(20, 28))
        assert np.abs(new.track.keypoints - true.track.keypoints)[changed].mean() < 2
    editor.press("Ctrl+Z")
    assert np.array_equal(editor.document.person.track.keypoints, before.people[0].track.keypoints)


@pytest.fixture
def main_only(user, clip, tmp_path):
    """A window on a take of the main person alone."""
    user.open(*mocap_app.capture(clip, person="main").export(tmp_path / "main.mocap"))
    return user


def test_capturing_everyone_after_a_split_loses_no_frames(main_only):
    main_only.sweep(16, 16)
    main_only.press("Ctrl+B")
    main_only.workspace.settings.people.setCurrentText("Everyone")
    click(main_only.workspace.settings, "Capture the Whole Clip")
    main_only.settle()
    frames = {person.number: person.frames.tolist() for person in main_only.document.people}
    assert frames == {1: list(range(16)), 2: list(range(16, 32)), 3: list(range(32))}


def test_a_box_adds_someone_who_was_missed_and_another_capture_keeps_them(main_only, take):
    editor = main_only
    [found] = editor.document.people
    missed = max(take.people, key=lambda other: np.abs(other.track.keypoints[0] - found.track.keypoints[0]).sum())
    points = editor.video.to_screen(missed.track.keypoints[0])
    editor.press("B")
    drag(editor.video, points.min(0) - 10, points.max(0) + 10)
    editor.settle()
    assert len(editor.document.people) == 2
    assert np.abs(editor.document.people[1].track.keypoints[0] - missed.track.keypoints[0]).mean() < 5
    click(editor.workspace.settings, "Capture the Whole Clip")
    editor.settle()
    assert editor.document.take.settings.person == "main"
    assert [len(person.frames) for person in editor.document.people] == [32, 32]
    editor.press("Ctrl+Z", "Ctrl+Z")
    assert len(editor.document.people) == 1


def test_a_clip_with_nobody_in_it_says_so_and_can_still_be_watched(user, tmp_path):
    with VideoWriter(empty := tmp_path / "empty.mp4", 160, 120, 30) as writer:
        for _ in range(4):
            writer.write(np.full((120, 160, 3), 90, np.uint8))
    user.open(empty)
    assert "nobody was found" in user.banners.messages["error"]
    user.press("Right", "S", "N", "Down")
    assert user.video.frame == 1
    click(user.banners, "Draw a Box")
    drag(user.video, user.video.to_screen(np.array([40, 20])), user.video.to_screen(np.array([100, 100])))
    user.settle()
    assert "empty.mp4" in user.banners.messages["error"]
    assert not user.document.unsaved


@pytest.mark.parametrize("name", ["notes.mp4", "broken.mocap"])
def test_a_bad_file_is_named_and_the_open_take_stays(editor, tmp_path, name):
    before = editor.document.take
    (bad := tmp_path / name).write_text("not what it seems")
    editor.open(bad)
    assert editor.banners.messages["error"].startswith(str(bad))
    assert "opens videos" in editor.banners.messages["error"]
    assert editor.document.take is before


def write_alphapose(path, track, image_name):
    coco = np.dstack([track.keypoints, track.confidence])[:, :17].reshape(len(track.frames), -1).tolist()
    rows = zip(track.frames, coco, strict=True)
    path.write_text(json.dumps([{"image_id": image_name(n), "keypoints": row, "score": 1} for n, row in rows]))
    return path


@pytest.mark.parametrize(
    ("image_name", "typed", "fps"),
    [("2020-01-01T12_00_00.{:06}.png", None, 50), ("2020-01-01T12_00_00.{:06}.png", 24, 24), (None, None, 30)],
)
def test_a_keypoint_file_keeps_its_own_rate_unless_one_is_typed(user, take, tmp_path, image_name, typed, fps):
    name = (lambda n: image_name.format(20_000 * n)) if image_name else "{}.jpg".format
    path = write_alphapose(tmp_path / "alphapose.json", take.people[0].track, name)

    def describe(dialog):
        if typed:
            dialog.fps.selectAll()
            QTest.keyClicks(dialog.fps, f"{typed}\t")
        click(dialog, "Open")

    user.open(path, describe)
    assert np.diff(user.document.take.times) == pytest.approx(1 / fps, abs=1e-4)


@pytest.mark.parametrize("with_video", [True, False])
def test_keypoints_from_elsewhere_are_lifted(user, take, clip, tmp_path, with_video):
    track = take.people[0].track
    path = write_alphapose(tmp_path / "alphapose.json", track, "{}.jpg".format)

    def describe(dialog):
        dialog.fps.setValue(25)
        if with_video:
            click(dialog, "Choose…")
        click(dialog, "Open")

    user.open(path, describe, *[typing(clip)] * with_video)
    user.press("Right")
    assert user.document.clip.fps == pytest.approx(30 if with_video else 25)
    assert (user.video.picture is not None) == with_video
    [pose] = user.video.poses
    assert pose.known.sum() == 17
    assert np.allclose(pose.points[:17], track.keypoints[1, :17], atol=0.01)
