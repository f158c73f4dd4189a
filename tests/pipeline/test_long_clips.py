"""A capture decodes its clip once, and one that was stopped goes on from there."""

import os
import shutil
import signal
import subprocess
import sys
import time
from dataclasses import replace

import numpy as np
import pytest

import mocap_app
from mocap_app import pipeline
from mocap_app.errors import Cancelled
from mocap_app.refine import feature_cache
from mocap_app.system.cache import cache_dir, prune
from mocap_app.video.movie import MovieReader
from tests.detect.footage import GREEN
from tests.detect.tracking.test_tracking import assert_follows, shoot, walk

# Part of the way in, it dawdles until a checkpoint has come due, and then waits to be killed.
SLOW_CAPTURE = """
import sys, time, mocap_app
from mocap_app.system.cache import cache_dir
stamps = []
def progress(stage, done, total):
    if stage == "Finding people" and done > 8:
        stamps.append([path.stat().st_mtime_ns for path in cache_dir().glob("checkpoints/*.npz")])
        if stamps[-1] != stamps[0]:
            print("halfway", flush=True)
            time.sleep(600)
        time.sleep(1)
mocap_app.capture(sys.argv[1], progress=progress)
"""


@pytest.fixture
def clip(short_clip, tmp_path):
    return shutil.copy(short_clip, tmp_path / "clip.mp4")


@pytest.fixture
def saved(short_take, tmp_path, monkeypatch):
    """Lists the checkpoints, in a cache that shares the networks with the usual one."""
    (cache := tmp_path / "cache").mkdir()
    for name in ("compiled", "models"):
        (cache / name).symlink_to(cache_dir() / name)
    monkeypatch.setenv("MOCAP_CACHE", str(cache))
    return lambda: [*cache.glob("checkpoints/*")]


def capture(clip, **settings):
    """The take, and how many frames were done before it began."""
    reports = []
    take = mocap_app.capture(clip, progress=lambda *report: reports.append(report), **settings)
    return take, next(done for stage, done, _ in reports if stage == "Finding people")


def cancel(clip, at, stage="Finding people"):
    def progress(now, done, total):
        if now == stage and done >= at:
            raise Cancelled

    with pytest.raises(Cancelled):
        mocap_app.capture(clip, progress=progress)


def assert_same_points(take, other):
    ours, theirs = (each.observations.tracks[1] for each in (take, other))
    np.testing.assert_array_equal(ours.frames, theirs.frames)
    assert np.linalg.norm(ours.keypoints - theirs.keypoints, axis=-1).mean() < 1.5
    np.testing.assert_array_equal(take.observations.lines, other.observations.lines)


def test_a_killed_capture_goes_on_and_leaves_nothing_behind(clip, short_take, saved):
    with subprocess.Popen([sys.executable, "-c", SLOW_CAPTURE, clip], stdout=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"halfway\n"
        process.kill()
    assert process.returncode == -signal.SIGKILL
    assert {path.name for path in cache_dir().iterdir()} == {"checkpoints", "compiled", "models"}
    [path] = saved()
    assert path.stat().st_size < 30_000  # Less than one small picture.
    take, skipped = capture(clip)
    assert skipped > 8
    assert_same_points(take, short_take)
    assert not saved()


def test_a_capture_that_was_cancelled_while_lifting_detects_nothing_again(clip, short_take, saved):
    cancel(clip, 0, "Lifting")
    take, skipped = capture(clip, height=1.9)
    assert skipped == 30
    np.testing.assert_array_equal(take.observations.tracks[1].keypoints, short_take.observations.tracks[1].keypoints)


def test_people_keep_their_numbers_and_the_cuts_stay(tmp_path, saved):
    behind = walk(100, 110, 6, tall=210, clothes=GREEN) + walk(470, 170, 30, tall=210, clothes=GREEN)
    front = walk(560, 550, 6) + walk(170, 470, 30)
    cancel(path := shoot(tmp_path, behind, front), 21)  # While one hides the other.
    take, skipped = capture(path)
    assert (skipped, take.observations.cuts, len(take.people)) == (21, (6,), 2)
    assert_follows(take.observations.tracks[1], front)
    assert_follows(take.observations.tracks[2], behind, [*range(17), *range(25, 36)])


def test_another_stretch_a_changed_file_and_a_damaged_checkpoint_start_afresh(clip, saved):
    cancel(clip, 5)
    assert capture(clip, end=0.3)[1] == 0
    [path] = saved()
    path.write_bytes(path.read_bytes()[:-100])
    assert capture(clip)[1] == 0
    cancel(clip, 5)
    clip.write_bytes(clip.read_bytes())
    assert capture(clip)[1] == 0


def test_a_capture_needs_no_checkpoints(clip, short_take, saved):
    (cache_dir() / "checkpoints").touch()  # Permissions do not stop root.
    assert_same_points(capture(clip)[0], short_take)


def test_what_is_old_or_does_not_fit_is_pruned(tmp_path):
    for name, days in (("new", 0), ("recent", 1), ("big", 2), ("older", 3), ("ancient", 40)):
        (tmp_path / name).mkdir()
        (tmp_path / name / "data").write_bytes(bytes(200_000 if name == "big" else 10))
        os.utime(tmp_path / name, (time.time() - days * 86400,) * 2)
    prune(tmp_path, 1e6)
    assert {path.name for path in tmp_path.iterdir()} == {"new", "recent", "big", "older"}
    prune(tmp_path, 1e5)
    assert {path.name for path in tmp_path.iterdir()} == {"new", "recent"}


@pytest.mark.parametrize(("mirrored", "room", "plays"), [(False, 1e9, 1), (True, 1e9, 1), (False, 1e6, 2)])
def test_app_reads_the_video_again_only_for_what_the_spool_had_no_room_for(clip, monkeypatch, mirrored, room, plays):
    calls, pictures = [], MovieReader.pictures
    monkeypatch.setattr(MovieReader, "pictures", lambda *arguments: calls.append(1) or pictures(*arguments))
    monkeypatch.setattr(feature_cache, "_MOST_BYTES", room)
    take = mocap_app.capture(clip, model="app", mirrored=mirrored)
    assert len(calls) == 2 * plays  # Opening a video decodes its first frame.
    from_video = pipeline.revise(replace(take, refinement=None), take.settings, ())
    assert take.refinement.frames.tolist() == [0, 10, 18, 28]
    np.testing.assert_allclose(take.refinement.shifts, from_video.refinement.shifts, atol=1e-6)
