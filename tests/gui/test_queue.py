"""Many clips at once."""

import shutil

from mocap_app.formats import project
from mocap_app.gui.state.clip_queue import ItemState
from tests.gui.driver import click, drop, pick, pressing, typing, wait_until


def states(queue):
    return {item.source.name: item.state for item in queue.clips.items.values()}


def row(queue, name):
    return next(row for item, row in queue.rows.items() if item.source.name == name)


def test_a_dropped_folder_is_captured_past_a_bad_clip_and_not_done_twice(user, short_clip, tmp_path):
    (folder := tmp_path / "shoot").mkdir()
    (folder / "a <b>.mp4").write_text("not a video")
    shutil.copy(short_clip, folder / "b.MOV")
    for other in ("notes.txt", "._b.MOV"):
        (folder / other).touch()
    queue = user.window.queue
    drop(user.window, folder)
    user.settle()
    assert queue.isVisible() and states(queue) == {"a <b>.mp4": ItemState.WAITING, "b.MOV": ItemState.WAITING}
    wait_until(queue.destination.count)  # It is filled once the plugins have been read.
    pick(queue.destination, "A Mixamo rig")
    click(queue, "Start")
    user.settle()
    assert states(queue) == {"a <b>.mp4": ItemState.FAILED, "b.MOV": ItemState.DONE}
    assert queue.summary.isVisible() and queue.summary.text() == "Queue: 1 of 2 done, 1 failed"
    assert "mixamorig:Hips" in (folder / "motion" / "b.bvh").read_text()
    made = (folder / "motion" / "b.mocap").stat().st_mtime_ns

    shutil.copy(short_clip, folder / "a <b>.mp4")
    drop(queue, folder / "b.MOV")
    click(row(queue, "a <b>.mp4"), "Retry")
    user.settle()
    assert set(states(queue).values()) == {ItemState.DONE}
    assert row(queue, "b.MOV").status.text().startswith("Done earlier")
    assert (folder / "motion" / "b.mocap").stat().st_mtime_ns == made

    click(row(queue, "b.MOV"), "Open")
    user.settle()
    assert user.document.name == "b.mocap" and user.video.picture and user.document.people


def test_clips_are_cancelled_paused_and_removed_beside_an_open_take(editor, short_clip, tmp_path):
    editor.enter(editor.workspace.settings.numbers["smoothing"], 2)
    queue = editor.window.queue
    drop(editor.window, *(shutil.copy(short_clip, tmp_path / f"{name}.mp4") for name in "abcd"))
    (out := tmp_path / "out").mkdir()
    editor.expect(typing(out))
    pick(queue.folder, "Another folder")
    queue.same_settings.click()
    click(row(queue, "b.mp4"), "Cancel")
    click(queue, "Start")
    click(row(queue, "a.mp4"), "Cancel")
    assert list(states(queue).values()) == [
        ItemState.CANCELLED,
        ItemState.CANCELLED,
        ItemState.RUNNING,
        ItemState.WAITING,
    ]
    queue.clips.remove(queue.clips.items[tmp_path / "c.mp4"])
    click(queue, "Pause")
    assert states(queue) == {"a.mp4": ItemState.CANCELLED, "b.mp4": ItemState.CANCELLED, "d.mp4": ItemState.WAITING}

    click(queue, "Start")
    editor.expect(pressing("No"))
    editor.window.close()
    editor.press("S", settle=False)
    wait_until(lambda: not queue.clips.running)
    editor.settle()
    assert editor.window.isVisible() and len(editor.document.take.edits) == 1
    assert [path.name for path in out.glob("*.mocap")] == ["d.mocap"]
    assert project.load(out / "d.mocap").settings.smoothing == 2
