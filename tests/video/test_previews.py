"""The small pictures that stand in during a long seek."""

import threading
import time
from contextlib import closing

import numpy as np
import pytest

from mocap_app.video import Video, previews
from mocap_app.video.previews import Previews
from tests.detect.footage import film


@pytest.fixture
def video(tmp_path, monkeypatch):
    """Frame N is red to the value of 8 N."""
    monkeypatch.setattr(previews, "_QUICK_PIXELS", 0)
    monkeypatch.setenv("MOCAP_CACHE", str(tmp_path / "cache"))
    pictures = (np.full((540, 960, 3), (8 * frame, 0, 0), np.uint8) for frame in range(20))
    with Video(film(tmp_path / "clip.mp4", pictures)) as video:
        yield video


def finish(made):
    deadline = time.monotonic() + 30
    while not made.finished and time.monotonic() < deadline:
        time.sleep(0.01)
    assert made.finished
    return [made.rgb(frame) is not None for frame in range(20)]


def test_each_frame_has_its_own_once_nothing_else_is_running(video, tmp_path):
    idle, asked = threading.Event(), threading.Semaphore(0)
    with closing(Previews(video, lambda: asked.release() or not idle.is_set())) as made:
        assert asked.acquire(timeout=30) and asked.acquire(timeout=30)
        assert made.rgb(0) is None
        idle.set()
        assert all(finish(made))
        for frame in (19, 0, 7):
            assert made.rgb(frame).shape == (360, 640, 3)
            assert made.rgb(frame).mean((0, 1)) == pytest.approx(video.frame(frame).rgb().mean((0, 1)), abs=2)
        assert not [*(tmp_path / "cache").iterdir()]
    assert made.rgb(0) is None


def test_they_stop_where_the_room_ends(video, monkeypatch):
    monkeypatch.setattr(previews, "_MOST_BYTES", 20_000)
    with closing(Previews(video, bool)) as made:
        have = finish(made)
    assert have[0] and not have[-1]


def test_a_clip_that_seeks_quickly_or_has_gone_gets_none(video, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(previews, "_QUICK_PIXELS", 20 * 960 * 540)
        with closing(Previews(video, bool)) as made:
            assert not any(finish(made))
    video.clip.path.unlink()
    with closing(Previews(video, bool)) as made:
        assert not any(finish(made))
