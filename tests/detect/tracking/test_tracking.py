"""Each kind of fault that a tracker has, on drawn footage, and the real detector throughout."""

from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from mocap_app.detect.digest import detector_digest
from mocap_app.detect.pictures import Picture, cut
from mocap_app.detect.protocol import Proposals, Thresholds
from mocap_app.detect.tracking import follow_box, observe
from mocap_app.errors import Cancelled, MocapError
from mocap_app.keypoints import pairs
from mocap_app.progress import silent
from mocap_app.settings import Settings
from mocap_app.video import Video
from tests.detect.footage import GREEN, RED, Puppet, film, stage, wall

REAL = Path(__file__).parents[4] / "shared" / "data" / "real"


def walk(start, stop, count, **puppet):
    return [Puppet(x, phase=i / 2, **puppet) for i, x in enumerate(np.linspace(start, stop, count))]


def shoot(folder, *walks, fps=15):
    return film(folder / "clip.mp4", map(stage, zip(*walks, strict=True)), fps)


def assert_follows(track, puppets, frames=None):
    """The track has at least those frames, and is never anywhere but on the puppet."""
    assert set(track.frames) >= set(range(len(puppets)) if frames is None else frames)
    for frame, keypoints in zip(track.frames, track.keypoints, strict=True):
        puppet = puppets[frame]
        assert np.linalg.norm(keypoints[pairs("shoulder")].mean(axis=0) - puppet.at(0, -0.28)) < 0.1 * puppet.tall


@pytest.mark.parametrize("clothes", [GREEN, RED], ids=["unlike", "dressed alike"])
def test_people_who_cross_keep_their_numbers(watch, tmp_path, clothes):
    behind, front = walk(470, 170, 30, tall=210, clothes=clothes), walk(170, 470, 30)
    tracks = watch(shoot(tmp_path, behind, front)).tracks
    assert list(tracks) == [1, 2]
    assert_follows(tracks[1], front)
    assert_follows(tracks[2], behind, [*range(11), *range(19, 30)])


def test_someone_who_comes_back_is_the_same_and_a_stranger_is_not(watch, tmp_path):
    away = [Puppet(-500)] * 12
    first = walk(200, -60, 6) + away + walk(700, 450, 6)
    stranger = away[:8] + walk(-60, 200, 6, clothes=GREEN) + walk(200, -60, 4, clothes=GREEN) + away[:6]
    tracks = watch(shoot(tmp_path, first, stranger, fps=5)).tracks
    assert len(tracks) == 2
    one, other = sorted(tracks.values(), key=lambda track: track.frames[0])
    assert_follows(one, first, [0, 1, 2, 3, 20, 21, 22, 23])
    assert_follows(other, stranger, range(10, 16))


def test_someone_small_and_turned_away_is_found_by_movement_and_tracked_backward(watch, tmp_path):
    puppets = walk(100, 180, 14, tall=70, y=100, face=False)
    [track] = watch(shoot(tmp_path, puppets)).tracks.values()
    assert_follows(track, puppets)


def test_a_cartwheel_is_followed(watch, tmp_path):
    puppets = [Puppet(200 + 8 * i, angle=2 * np.pi * (i / 29) ** 1.5) for i in range(30)]
    [track] = watch(shoot(tmp_path, puppets, fps=30)).tracks.values()
    assert_follows(track, puppets)


def test_legs_below_the_frame_are_unseen(watch, tmp_path):
    puppets = walk(300, 320, 5, y=400, tall=700)
    [track] = watch(shoot(tmp_path, puppets)).tracks.values()
    assert_follows(track, puppets)
    assert not track.confidence[:, pairs("knee", "ankle")].any()


def test_nobody_is_invented_in_an_empty_room(watch, tmp_path):
    assert watch(film(tmp_path / "clip.mp4", [wall()] * 20, fps=5)).tracks == {}


def test_cuts_start_shots_but_a_flash_or_a_caption_does_not(watch, tmp_path):
    puppets = walk(150, 190, 19) + walk(480, 470, 7) + walk(300, 310, 7, tall=150)
    pictures = [stage([puppet], wall(seed=i >= 26)) for i, puppet in enumerate(puppets)]
    pictures[6] = cv2.add(pictures[6], (90, 90, 90, 0))
    for picture in pictures[12:]:
        picture[320:, 100:540] = 20
    found = watch(film(tmp_path / "clip.mp4", pictures))
    assert found.cuts == (19, 26)
    [track] = found.tracks.values()
    assert_follows(track, puppets, set(range(33)) - {6})
    assert (found.background == np.eye(3)).all()


def test_240_fps_has_every_frame_between_start_and_end(watch, tmp_path):
    puppets = walk(300, 330, 48)
    path = shoot(tmp_path, puppets, fps=240)
    [track] = watch(path, start=0.05, end=0.15).tracks.values()
    assert track.frames.tolist() == [*range(12, 36)]
    assert_follows(track, puppets, range(12, 36))
    with pytest.raises(MocapError, match="no frames between"):
        watch(path, start=1)


def test_a_photo_gives_everyone_and_the_choice_of_person_keeps_the_numbers(watch, tmp_path):
    people = [Puppet(330), Puppet(80, tall=150, clothes=GREEN), Puppet(560, y=80, tall=60)]
    cv2.imwrite(tmp_path / "photo.png", stage(people)[..., ::-1])
    tracks = watch(tmp_path / "photo.png").tracks
    assert list(tracks) == [1, 2, 3]
    for track, puppet in zip(tracks.values(), people, strict=True):
        assert_follows(track, [puppet])
    chosen = watch(tmp_path / "photo.png", person="2").tracks
    assert list(chosen) == [2]
    assert (chosen[2].keypoints == tracks[2].keypoints).all()


def test_a_box_adds_someone_both_ways_but_not_twice(watch, blazepose, tmp_path):
    missed = walk(480, 440, 9, tall=200, clothes=GREEN)
    path = shoot(tmp_path, walk(250, 270, 9), missed)
    with Video(path) as video:
        added = follow_box(video, blazepose, watch(path, person="main"), 4, (410, 90, 510, 300), silent)
        assert list(added.tracks) == [1, 2]
        assert_follows(added.tracks[2], missed)
        with pytest.raises(MocapError, match="nobody new"):
            follow_box(video, blazepose, added, 4, (410, 90, 510, 300), silent)


def test_results_come_before_the_end_and_the_job_can_be_cancelled(blazepose, tmp_path):
    partials = []

    def progress(stage, done, total):
        if done > total / 2:
            raise Cancelled

    with Video(shoot(tmp_path, walk(250, 270, 12))) as video, pytest.raises(Cancelled):
        observe(video, blazepose, Settings(device="cpu"), progress, partials.append)
    assert partials


def photo_tracks(folder, puppets, detector, finder=None):
    cv2.imwrite(folder / "photo.png", stage(puppets)[..., ::-1])
    with Video(folder / "photo.png") as video:
        return observe(video, detector, Settings(device="cpu"), silent, finder=finder).tracks


class RedShirts:
    """A finder that knows nothing of faces: it proposes a whole body round the red pixels of a tile."""

    size = 320

    def __init__(self, least_red):
        self.least_red = least_red

    def find(self, tiles):
        found = []
        for tile in tiles.astype(int):
            ys, xs = np.nonzero(tile[..., 0] - tile[..., 1] > self.least_red)
            anchors = [[[xs.mean(), ys.max()], [xs.mean(), ys.max() - 1.7 * np.ptp(ys)]]] if len(xs) else []
            found.append(Proposals(np.ones(len(anchors)), np.reshape(anchors, (-1, 2, 2)) / self.size))
        return found


def test_another_finder_gives_someone_whom_the_grid_misses(blazepose, tmp_path):
    small = Puppet(590, y=50, tall=50, face=False)
    assert not photo_tracks(tmp_path, [small], blazepose, RedShirts(least_red=255))
    [track] = photo_tracks(tmp_path, [small], blazepose, RedShirts(least_red=90)).values()
    assert_follows(track, [small])


def test_a_detector_with_lower_confidences_works_once_it_states_its_thresholds(blazepose, tmp_path):
    def detect(crops):
        return replace(found := blazepose.detect(crops), confidence=found.confidence / 2)

    detector = SimpleNamespace(size=blazepose.size, detect=detect)
    assert not photo_tracks(tmp_path, [Puppet(330)], detector)
    detector.thresholds = Thresholds(confident_score=0.4, min_score=0.3)
    [track] = photo_tracks(tmp_path, [Puppet(330)], detector).values()
    assert_follows(track, [Puppet(330)])
    assert detector_digest(detector) != detector_digest(SimpleNamespace(size=blazepose.size, detect=blazepose.detect))
    detector.digest = b"stated"
    assert detector_digest(detector) == b"stated"


def test_a_crop_of_a_big_picture_does_not_alias(tmp_path):
    stripes = np.zeros((2048, 2048, 3), np.uint8)
    stripes[:, ::2] = 255
    cv2.imwrite(tmp_path / "photo.png", stripes)
    with Video(tmp_path / "photo.png") as video:
        pixels = cut([(Picture(video.frame(0), video.clip), np.array([1024, 1024, 1100, 0.1]))], 256)
    assert abs(pixels - 127.5).max() < 5


@pytest.mark.skipif(not REAL.exists(), reason="the real footage is not beside the repository")
@pytest.mark.parametrize(
    ("name", "seconds", "people"),
    [
        ("wild/enter_and_leave", (13, 21), [(range(130, 152), range(130, 158)), (range(194, 210), range(186, 210))]),
        ("reference/balance_cam1", (0, 0.6), [(range(36), range(36))] * 2),
    ],
)
def test_real_footage(watch, name, seconds, people):
    """For each person, the frames in which they are plain to see and those in which any of them is (model-labelled)."""
    found = watch(REAL / f"{name}.mp4", start=seconds[0], end=seconds[1])
    tracks = sorted(found.tracks.values(), key=lambda track: track.frames[0])
    for track, (plain, at_all) in zip(tracks, people, strict=True):
        assert set(plain) <= set(track.frames) <= set(at_all)
    assert not found.cuts
    assert (found.background == np.eye(3)).all()
