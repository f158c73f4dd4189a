"""The Python API, and the same motion from every form of a clip."""

import time
from dataclasses import replace

import numpy as np
import pytest

import mocap_app
from mocap_app import Cancelled, MocapError, pipeline, registry
from mocap_app.edits import Discard, Hide, Merge, Rename, SetContact, Split, Trim
from mocap_app.settings import Settings
from tests.command import millimetres, read_csv
from tests.footage import FORMS, convert, make_form


def test_capture_then_export(short_take, tmp_path):
    assert short_take.export(str(tmp_path / "a.csv")) == [tmp_path / "a.csv"]
    assert millimetres(read_csv(tmp_path / "a.csv")[1], short_take.people[0].positions) < 0.1
    with pytest.raises(MocapError, match="no export option called spcae"):
        short_take.export(tmp_path / "a.csv", spcae="camera")
    with pytest.raises(MocapError, match="overwrite"):
        short_take.export(short_take.clip.path)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"hieght": 1.8}, "no setting called hieght"),
        ({"height": 180}, "height must be"),
        ({"height": "1.8"}, "height must be"),
        ({"focal": float("nan")}, "focal must be"),
        ({"smoothing": None}, "smoothing must be"),
        ({"floor": float("inf")}, "floor must be"),
        ({"capture_fps": 0}, "capture fps must be"),
        ({"start": -1}, "start must be"),
        ({"start": 2, "end": 1}, "end must be later"),
        ({"start": 100}, "no frames between"),
        ({"person": 0}, "person must be"),
        ({"person": 9, "end": 0.1}, "no person 9"),
        ({"mirrored": "no"}, "mirrored must be"),
        ({"device": "tpu"}, "device must be"),
        ({"detector": "yolo"}, "detector must be"),
        ({"model": "mot"}, "model must be"),
        ({"model": __file__}, "test_api.py"),
        ({"size": (640, 480)}, "only with keypoints"),
    ],
)
def test_a_bad_setting(short_clip, settings, message):
    with pytest.raises(MocapError, match=message):
        mocap_app.capture(short_clip, **settings)


def test_progress_can_cancel(short_clip):
    def cancel_midway(stage, done, total):
        if 0 < done < total == 30:
            raise Cancelled

    with pytest.raises(Cancelled):
        mocap_app.capture(short_clip, progress=cancel_midway)


def test_poses_come_before_the_capture_ends(short_clip):
    def dawdle(stage, done, total):
        if total == 30 and done >= 12 and not takes:
            time.sleep(1)  # Reports come once a second.

    takes = []
    whole = pipeline.capture(short_clip, Settings(), dawdle, takes.append)
    assert 0 < len(takes[0].people[0].frames) < len(whole.people[0].frames)
    assert takes[0].unfinished == range(len(takes[0].people[0].frames), 30)
    assert not whole.unfinished


@pytest.fixture(scope="module")
def pair(short_clip, tmp_path_factory):
    path = tmp_path_factory.mktemp("pair") / "pair.mp4"
    return mocap_app.capture(convert(short_clip, path, "-vf split[a][b];[b]hflip[c];[a][c]hstack -frames:v 15 -crf 12"))


def test_choosing_a_person_of_a_project_only_hides_the_others(pair, tmp_path):
    saved = pair.export(tmp_path / "pair.mocap")[0]
    assert [person.hidden for person in mocap_app.capture(saved, person=2).people] == [True, False]
    with pytest.raises(MocapError, match="no person 3"):
        mocap_app.capture(saved, person=3)


def test_a_height_is_that_of_the_person_who_was_chosen_with_it(pair, tmp_path):
    saved = pipeline.revise(pair, replace(pair.settings, height=2.4), ()).export(tmp_path / "pair.mocap")[0]
    first, second = mocap_app.capture(saved).people
    assert second.height < first.height - 0.2  # Nobody is guessed to be that tall.
    assert mocap_app.capture(saved, person=2).people[1].height == pytest.approx(second.height)
    assert mocap_app.capture(saved, person=2, height=1.5).people[1].height == pytest.approx(1.5)


@pytest.mark.parametrize(
    ("whose", "edits", "tall"),
    [
        (1, [Discard(1, 0, 15)], []),
        (1, [Discard(1, 8, 15), Trim(8, 15)], []),
        (1, [Split(1, 8, 3), Trim(8, 15)], []),
        (1, [Split(1, 8, 3)], [1]),
        (1, [Hide(1, True)], [1]),
        (2, [Discard(1, 0, 15)], [2]),
        (2, [Split(1, 8, 3), Merge(3, 2)], [3]),
    ],
)
def test_a_height_stays_with_its_person(pair, tmp_path, whose, edits, tall):
    settings = replace(pair.settings, height=2.4, person="all" if whose == 1 else "2")
    take = pipeline.revise(pipeline.revise(pair, settings, ()), settings, edits)
    reopened = mocap_app.capture(*take.export(tmp_path / "pair.mocap"), smoothing=2)
    for each in (take, pipeline.revise(take, settings, edits), reopened):
        assert [person.number for person in each.people if person.height > 2.3] == tall
        assert any("height was given has gone" in note for note in each.notes) == (not tall)


def test_a_new_height_is_for_the_people_who_are_left(pair, tmp_path):
    take = pipeline.revise(pair, replace(pair.settings, height=2.4), [Discard(1, 0, 15)])
    [person] = mocap_app.capture(*take.export(tmp_path / "pair.mocap"), height=1.5).people
    assert (person.number, person.height) == (2, pytest.approx(1.5))


def test_a_planted_foot_outlasts_a_split(pair):
    for planted in (True, False):
        take = pipeline.revise(pair, pair.settings, [SetContact(1, "left", 0, 15, planted), Split(1, 5, 3)])
        assert take.people[2].contacts[:, :2].any(1).tolist() == [planted] * 10


def test_a_later_start_keeps_the_end_of_a_trim(pair, tmp_path):
    saved = pipeline.revise(pair, pair.settings, [Trim(2, 10)]).export(tmp_path / "pair.mocap")[0]
    assert mocap_app.capture(saved, start=5 / 30).people[0].frames.tolist() == list(range(5, 10))


def test_another_detector_leaves_everyone_their_number_and_edits(pair, tmp_path, monkeypatch):
    # Numbered the other way round from how the tracker will find them.
    tracks = {1: pair.observations.tracks[2], 2: pair.observations.tracks[1]}
    take = replace(pair, observations=replace(pair.observations, tracks=tracks))
    take = pipeline.revise(
        take, replace(take.settings, detector="other", height=2.4), [Rename(1, "Ada"), Split(2, 8, 3)]
    )
    used, detector = [], registry.detector
    monkeypatch.setattr(registry, "detector", lambda name, *rest: used.append(name) or detector(name, *rest))
    again = mocap_app.capture(*take.export(tmp_path / "pair.mocap"), detector="blazepose")
    assert used == [again.settings.detector] == ["blazepose"]
    for old, new in zip(take.people, again.people, strict=True):
        assert (new.name, new.frames.tolist()) == (old.name, old.frames.tolist())
        assert np.abs(new.track.keypoints - old.track.keypoints).mean() < 2
    assert again.people[0].height == pytest.approx(2.4)


def test_someone_added_gets_a_number_that_no_edit_has_used(pair):
    tracks = pair.observations.tracks
    alone = replace(pair, observations=replace(pair.observations, tracks={1: tracks[1]}))
    edited = pipeline.revise(alone, alone.settings, [Split(1, 8, 2), Rename(2, "Later")])
    points = tracks[2].keypoints[5]
    take = pipeline.add_person(edited, 5, (*points.min(0), *points.max(0)))
    people = {person.number: person for person in take.people}
    assert (sorted(people), people[2].name) == ([1, 2, 3], "Later")
    assert np.abs(people[3].track.keypoints[5] - points).mean() < 5


@pytest.mark.parametrize("name", [*FORMS, "rotate_90", "flip_x", "images"])
def test_a_form_gives_the_clean_motion(short_clip, short_take, tmp_path, name):
    (person,) = mocap_app.capture(make_form(short_clip, tmp_path, name)).people
    assert person.frames.tolist() == short_take.people[0].frames.tolist()
    assert millimetres(person.positions, short_take.people[0].positions) < 15
