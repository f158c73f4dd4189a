"""Another video that takes the name of an open take's is never read as its own."""

import shutil
from dataclasses import replace

import numpy as np
import pytest

import mocap_app
from mocap_app import MocapError, pipeline
from mocap_app.formats import project
from tests.footage import convert


def test_a_video_that_is_overwritten_after_capture_counts_as_missing(short_clip, tmp_path):
    path = shutil.copy(short_clip, tmp_path / "clip.mp4")
    take = mocap_app.capture(path, end=0.3, model="app")
    wider = replace(take.settings, focal=20)
    path.unlink()
    without = pipeline.revise(take, wider, ())
    blank = take.export(tmp_path / "blank.mp4")[0].read_bytes()

    convert(short_clip, path, "-vf vflip")
    revised = pipeline.revise(take, wider, ())
    assert any("video is missing" in note for note in revised.notes)
    np.testing.assert_array_equal(revised.people[0].positions, without.people[0].positions)
    assert take.export(tmp_path / "later.mp4")[0].read_bytes() == blank
    with pytest.raises(MocapError, match=r"clip\.mp4: the video is missing or was replaced"):
        pipeline.add_person(take, 0, (0, 0, 100, 100))

    (saved,) = take.export(tmp_path / "take.mocap")
    assert not project.load(saved).clip.path.exists()
    assert project.relink(project.load(saved), short_clip).clip.path == short_clip
