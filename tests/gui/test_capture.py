"""From a file to poses on screen."""

import json

import numpy as np
import pytest

from mocap_app.gui.welcome import SAMPLE
from mocap_app.runtime import device_name
from mocap_app.video import Video
from mocap_app.video.writer import VideoWriter
from tests.gui.driver import click, drag, drop, typing, wait_until


def test_a_dropped_video_is_captured_and_exported(user, clip, tmp_path):
    drop(user.window, clip)
    wait_until(lambda: user.document.clip)
    user.settle()
    assert len(user.document.people) == len(user.video.sketches) == 2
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
    assert not user.window.commands.export.isEnabled()
    click(user.window.progress, "Stop")
    user.settle()
    assert 0 < len(user.document.person.frames) < 3600
    assert user.window.commands.export.isEnabled()
    assert user.window.progress.isHidden()
    assert list(user.banners.messages) == ["capture"]
    reached, previews = len(user.document.person.frames), []
    click(user.banners, "Go On")
    assert user.document.detecting and not user.banners.messages
    user.document.take_changed.connect(lambda: previews.append(len(user.document.person.frames)))
    wait_until(lambda: previews)
    assert previews[0] > reached


def test_a_marked_range_is_captured_again_with_the_corrections_kept(editor):
    editor.expect(typing("Ada"))
    editor.press("F2")
    editor.mark(10, 19)
    click(editor.workspace.settings, "Capture the Marked Range")
    editor.settle()
    assert editor.document.person.frames.tolist() == list(range(10, 20))
    assert editor.document.person.name == "Ada"
    editor.press("Ctrl+Z")
    assert len(editor.document.person.frames) == editor.playhead.count


def test_a_box_adds_someone_who_was_missed(editor, take):
    editor.workspace.settings.people.setCurrentText("The main person")
    click(editor.workspace.settings, "Capture the Whole Clip")
    editor.settle()
    [found] = editor.document.people
    missed = max(take.people, key=lambda other: np.abs(other.track.keypoints[0] - found.track.keypoints[0]).sum())
    points = editor.video.to_screen(missed.track.keypoints[0])
    editor.press("B")
    drag(editor.video, points.min(0) - 10, points.max(0) + 10)
    editor.settle()
    assert len(editor.document.people) == 2
    assert np.abs(editor.document.people[1].track.keypoints[0] - missed.track.keypoints[0]).mean() < 5
    editor.press("Ctrl+Z")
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


@pytest.mark.parametrize("with_video", [True, False])
def test_keypoints_from_elsewhere_are_lifted(user, take, clip, tmp_path, with_video):
    track = take.people[0].track
    coco = np.dstack([track.keypoints, track.confidence])[:, :17].reshape(len(track.frames), -1).tolist()
    entries = [
        {"image_id": f"{n}.jpg", "keypoints": row, "score": 1} for n, row in zip(track.frames, coco, strict=True)
    ]
    (path := tmp_path / "alphapose.json").write_text(json.dumps(entries))

    def describe(dialog):
        dialog.fps.setValue(25)
        if with_video:
            click(dialog, "Choose…")
        click(dialog, "Open")

    user.open(path, describe, *[typing(clip)] * with_video)
    user.press("Right")
    assert user.document.clip.fps == pytest.approx(30 if with_video else 25)
    assert (user.video.picture is not None) == with_video
    [sketch] = user.video.sketches
    assert sketch.known.sum() == 17
    assert np.allclose(sketch.points[:17], track.keypoints[1, :17], atol=0.01)
