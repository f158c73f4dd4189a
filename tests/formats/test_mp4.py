from dataclasses import replace

import av
import numpy as np
import pytest

from mocap_app.keypoints import KEYPOINT
from mocap_app.video.writer import VideoWriter
from tests.formats.helpers import write
from tests.takes import make_take, steady_times, walker, walking_take

ORANGE, BLUE = (230, 158, 0), (87, 181, 232)


def decode(path):
    with av.open(path) as file:
        rate = file.streams.video[0].average_rate
        return [frame.to_ndarray(format="rgb24").astype(int) for frame in file.decode(video=0)], rate


def count_of(colour, picture):
    return (abs(picture - colour).max(-1) < 40).sum()


def test_each_video_frame_has_its_overlay_beside_the_3d_view(tmp_path):
    size, times = (90, 160), steady_times(8, 10)
    with VideoWriter(tmp_path / "clip.mp4", *size, 10) as writer:
        for frame in range(8):
            writer.write(np.full((160, 90, 3), 30 * frame, np.uint8))
    person = walker(times, [3, 4, 7], size=size)
    frames, rate = decode(*write(make_take([person], times, tmp_path / "clip.mp4", size), tmp_path / "out.mp4"))

    assert rate == 10
    assert [round(frame[5, 5, 0] / 30) for frame in frames] == [3, 4, 5, 6, 7]
    x, y = (person.track.keypoints[-1, KEYPOINT["right_knee"]] * 720 / 160).astype(int)
    assert count_of(BLUE, frames[-1][y - 3 : y + 4, x - 3 : x + 4]) > 3
    for colour in (ORANGE, BLUE):
        assert [count_of(colour, frame[:, -720:]) > 1000 for frame in frames] == [True, True, False, False, True]


def test_without_the_video_slow_motion_stays_as_long_as_its_clip(tmp_path):
    take = walking_take(9, fps=20, size=(90, 160))
    frames, rate = decode(*write(replace(take, times=take.times / 8), tmp_path / "out.mp4", fps=10))
    assert (len(frames), rate) == (5, pytest.approx(10))
    assert count_of(BLUE, frames[0][:, :-720]) > 50
