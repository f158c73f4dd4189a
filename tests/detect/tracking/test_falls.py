"""People who fall, who already lie, or who are in the dark."""

import cv2
import numpy as np
import pytest

from mocap_app.detect.pictures import Picture, cut
from mocap_app.keypoints import pairs
from mocap_app.runtime.protocol import to_host
from mocap_app.video import Video
from tests.detect.footage import film, wall
from tests.detect.tracking.test_tracking import REAL

real = pytest.mark.skipif(not REAL.exists(), reason="the real footage is not beside the repository")


def pictures_of(name, frames):
    with Video(REAL / "wild" / f"{name}.mp4") as video:
        return [video.frame(frame).rgb() for frame in frames]


def assert_lies_at(track, frames, shoulders, hips):
    """The places, in pixels, are model-labelled."""
    assert set(frames) <= set(track.frames)
    keypoints = track.keypoints[np.isin(track.frames, frames)]
    for part, place in (("shoulder", shoulders), ("hip", hips)):
        assert np.median(np.linalg.norm(keypoints[:, pairs(part)].mean(axis=1) - place, axis=1)) < 45


@real
@pytest.mark.parametrize(
    ("name", "start", "lying", "shoulders", "hips"),
    [
        ("faints", 0, range(58, 86), (210, 455), (205, 390)),
        ("drinks_and_falls", 6, range(140, 184), (105, 450), (205, 405)),
    ],
)
def test_someone_is_followed_through_a_fall(watch, name, start, lying, shoulders, hips):
    [track] = watch(REAL / "wild" / f"{name}.mp4", start=start).tracks.values()
    assert track.frames[0] <= 15 * start
    assert np.diff(track.frames).max() <= 10
    assert_lies_at(track, lying, shoulders, hips)


@real
def test_someone_who_lies_from_the_start_is_found(watch):
    [track] = watch(REAL / "wild" / "rolls_off_bed.mp4", start=2.25).tracks.values()
    assert_lies_at(track, range(68, 89), (55, 370), (165, 395))


@real
def test_furniture_is_not_taken_for_someone_who_fell(watch, tmp_path):
    """He fades out in mid-fall. The room without him is the brightest of three frames, as his clothes are dark."""
    room = np.max(pictures_of("drinks_and_falls", (0, 100, 183)), axis=0)
    falling = pictures_of("drinks_and_falls", range(104, 117))
    fading = [cv2.addWeighted(falling[-1], 1 - share, room, share, 0) for share in (0.2, 0.4, 0.6, 0.8)]
    [track] = watch(film(tmp_path / "gone.mp4", falling + fading + [room] * 24)).tracks.values()
    assert track.frames[-1] < len(falling + fading)
    assert watch(film(tmp_path / "empty.mp4", [room] * 8)).tracks == {}


@real
def test_someone_in_a_dark_room_is_found(watch, tmp_path):
    dark = [picture // 8 for picture in pictures_of("drinks_and_falls", range(20, 32))]
    [track] = watch(film(tmp_path / "dark.mp4", dark)).tracks.values()
    assert len(track.frames) == 12


@pytest.mark.parametrize("device", [None, "cpu"])
def test_a_dark_crop_is_brightened_unless_it_has_highlights(tmp_path, device):
    image = wall() // 8
    image[150:210, 460:500] = 200
    with Video(film(tmp_path / "clip.mp4", [image] * 2)) as video:
        picture = Picture(video.frame(0), video.clip)
        dark, spotlit = to_host(cut([(picture, np.array([x, 180, 256, 0])) for x in (160, 480)], 256, device))
    assert np.percentile(dark, 99) == pytest.approx(128, abs=8)
    assert np.median(spotlit) == pytest.approx(np.median(image[52:308, 352:608]), abs=3)
