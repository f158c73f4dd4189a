"""Which clips a batch does again, and which files it never replaces."""

import json
import os
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from mocap_app import Cancelled, batch
from mocap_app.edits import Rename
from mocap_app.formats import export, project
from mocap_app.formats.options import ExportOptions
from mocap_app.lift import weights
from mocap_app.settings import Settings
from mocap_app.system.files import RESOURCES
from tests.footage import convert
from tests.takes import walking_take


@pytest.fixture(autouse=True)
def _in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def keypoints(name, people=1, frames=12):
    """A source that needs no detection."""
    entries = [
        {"image_id": f"{frame}.jpg", "idx": person.number, "keypoints": np.c_[points[:17], np.ones(17)].tolist()}
        for person in walking_take(frames, people=people).people
        for frame, points in enumerate(person.track.keypoints)
    ]
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(json.dumps(entries))
    return name


def run(source, formats=("bvh",), **choices):
    (job,) = batch.plan([source], "out", formats, **choices)
    return batch.run(job)


def outcome(*arguments, **choices):
    result = run(*arguments, **choices)
    return result.error or ("skipped" if result.skipped else "done")


def contents():
    return {file: file.read_bytes() for file in Path("out").rglob("*") if file.is_file()}


def test_a_finished_clip_gives_its_earlier_result():
    first = run(keypoints("a.json", people=2), ["bvh", "csv", "angles"])
    assert [file.name for file in first.written] == ["a.bvh", "a.p2.bvh", "a.csv", "a.angles.csv"]
    assert first.notes
    os.utime("a.json", (0, 0))
    assert run("a.json", ["bvh", "csv", "angles"]) == replace(first, skipped=True)
    assert outcome("a.json", ["csv"], smoothing=1.0) == "skipped"
    assert outcome("a.json", ["csv"], again=True) == "done"
    assert all(file.exists() for file in first.written)
    assert not any(str(Path.cwd()).encode() in text for text in contents().values())


@pytest.mark.parametrize(
    "choices",
    [{"height": 1.9}, {"options": ExportOptions(fps=60)}, {"formats": ["bvh", "csv"]}, {"size": (1920, 1080)}],
    ids=lambda choices: next(iter(choices)),
)
def test_another_choice_does_it_again(choices):
    run(keypoints("a.json"))
    assert [outcome("a.json", **choices), outcome("a.json", **choices)] == ["done", "skipped"]


def change_a_byte(name):
    file, before = Path(name), Path(name).stat()
    file.write_bytes(file.read_bytes().replace(b" ", b"\t", 1))
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))


def test_one_changed_byte_does_it_again():
    run(keypoints("a.json", people=2))
    change_a_byte("a.json")
    assert [outcome("a.json"), outcome("a.json")] == ["done", "skipped"]


@pytest.mark.parametrize("name", ["out/a.bvh", "out/a.p2.bvh"])
def test_an_edited_output_is_never_replaced(name):
    run(keypoints("a.json", people=2))
    change_a_byte(name)
    before = contents()
    assert outcome("a.json", again=True).startswith(f"{name}: was changed since")
    assert contents() == before


def test_an_edited_file_of_someone_who_is_no_longer_found_stays():
    run(keypoints("a.json", people=2))
    change_a_byte("out/a.p2.bvh")
    assert outcome(keypoints("a.json")) == "done"
    assert Path("out/a.p2.bvh").exists()


@pytest.mark.parametrize("name", ["out/a.mp4", "out/a.bvh", "out/a.p2.bvh"])
def test_a_file_that_the_batch_did_not_write_is_never_replaced(name):
    Path("out").mkdir()
    Path(name).write_text("the user's own")
    assert outcome(keypoints("a.json", people=2), ["bvh", "mp4"], again=True).startswith(f"{name}: would be replaced")
    assert contents() == {Path(name): b"the user's own"}


def test_a_damaged_history_replaces_nothing():
    run(keypoints("a.json"))
    Path("out/.mocap-finished/a.bvh.json").write_text("{")
    assert "would be replaced" in outcome("a.json")


def test_a_batch_that_died_while_putting_files_in_place_goes_on(monkeypatch):
    def die_after_one(drafts):
        Path("out/a.bvh").write_bytes(drafts[Path("out/a.bvh")].read_bytes())
        raise KeyboardInterrupt

    run(keypoints("a.json", people=2))
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(export, "_publish", die_after_one)
        run("a.json", height=1.9)
    assert [outcome("a.json", height=1.9), outcome("a.json", height=1.9)] == ["done", "skipped"]


def test_a_deleted_output_is_made_again():
    run(keypoints("a.json", people=2))
    Path("out/a.p2.bvh").unlink()
    assert outcome("a.json") == "done"


def test_other_weights_under_the_same_name():
    model = shutil.copy(RESOURCES / "mott.safetensors", Path("mine.safetensors"))
    run(keypoints("a.json"), model=model)
    assert outcome("a.json", model=model) == "skipped"
    card = weights.describe(model)
    weights.save(model, card["architecture"], weights.load(model), note="trained further")
    assert outcome("a.json", model=model) == "done"


def test_another_frame_of_an_openpose_sequence():
    points = np.c_[walking_take(1).people[0].track.keypoints[0, :17], np.ones(17)].ravel().tolist()
    for frame in range(3):
        Path(f"a_{frame}_keypoints.json").write_text(json.dumps({"people": [{"pose_keypoints_2d": points}]}))
        assert [outcome("a_0_keypoints.json"), outcome("a_0_keypoints.json")] == ["done", "skipped"]


def test_another_image_in_a_folder(short_clip):
    Path("shot").mkdir()
    for count in (1, 2):
        convert(short_clip, Path(f"shot/{count}.jpg"), "-frames:v 1 -q:v 2")
        assert [outcome("shot"), outcome("shot")] == ["done", "skipped"]


def test_a_project_whose_video_comes_back(short_clip, short_take):
    video = shutil.copy(short_clip, Path("video.mp4").absolute())
    project.relink(short_take, video).export("a.mocap")
    video.unlink()
    run("a.mocap")
    shutil.copy(short_clip, video)
    assert outcome("a.mocap") == "done"


def test_moving_everything_changes_nothing(monkeypatch):
    Path("old").mkdir()
    monkeypatch.chdir("old")
    run(keypoints("a.json"), ["bvh", "mocap"])
    Path.cwd().rename("../new")
    assert outcome("a.json", ["bvh", "mocap"]) == "skipped"


def test_the_file_of_someone_who_is_no_longer_found_goes():
    run(keypoints("a.json", people=2))
    run(keypoints("a.json"))
    assert [file.name for file in Path("out").glob("*.bvh")] == ["a.bvh"]


@pytest.mark.parametrize(("first", "second"), [("day1/a.json", "day2/a.json"), ("a.p2.json", "a.json")])
def test_another_clips_output_is_never_replaced(first, second):
    run(keypoints(first))
    before = contents()
    assert f"came from another clip than {second}" in outcome(keypoints(second, people=2), again=True)
    assert contents() == before


@pytest.mark.parametrize("change", [{"edits": (Rename(1, "Kim"),)}, {"settings": Settings(height=1.9)}])
def test_corrections_are_never_lost_and_can_be_exported(change):
    run(keypoints("a.json"), ["mocap", "bvh"])
    replace(project.load(Path("out/a.mocap")), **change).export("out/a.mocap")
    before = contents()
    assert "out/a.mocap: holds corrections" in outcome("a.json", ["mocap", "bvh"])
    assert contents() == before
    assert outcome("out/a.mocap", ["bvh"]) == "done"


def test_each_failure_is_its_own_clips_alone():
    Path("out/blocked.bvh").mkdir(parents=True)
    Path("bad.mocap").write_text("no project")
    jobs = batch.plan([keypoints("blocked.json"), "missing.mp4", "bad.mocap", keypoints("good.json")], "out", ["bvh"])
    errors = [result.error for result in batch.run_all(jobs)]
    assert errors[0] == "out/blocked.bvh: cannot be written: it is a folder"
    assert errors[1] == "missing.mp4: No such file or directory"
    assert errors[2].startswith("bad.mocap: not a project")
    assert errors[3] is None


def test_a_cancelled_clip_is_not_finished():
    def cancel(stage, done, total):
        if stage == "Exporting":
            raise Cancelled

    with pytest.raises(Cancelled):
        batch.run(batch.plan([keypoints("a.json")], "out", ["bvh"])[0], cancel)
    assert outcome("a.json") == "done"
