"""New detections go into a take without moving anyone's number."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mocap_app.correct.splice import splice
from mocap_app.edits import Merge, Rename, SetContact, Split, contacts, names
from mocap_app.keypoints import MIRROR
from mocap_app.observations import Track
from mocap_app.settings import Settings
from tests.takes import walking_take

TAKE = walking_take(60)
WALK = TAKE.people[0].track
ALL = range(60)


def seen(who, frames=ALL, new=False):
    """One of several walkers, side by side. The confidence tells who it is, and whether the detection is a new one."""
    confidence = np.full_like(WALK.confidence, (1 + "ABC".index(who)) / 10 + new / 2)
    keypoints = WALK.keypoints + np.array([100 * "ABC".index(who) + 2 * new, 0])
    return replace(WALK, keypoints=keypoints, confidence=confidence)[np.array(frames)]


def joined(*tracks):
    return Track(**{name: np.concatenate([getattr(track, name) for track in tracks]) for name in vars(WALK)})


def spliced(old, new, edits=(), **settings):
    """A letter for each frame of each number: a capital for a new detection."""
    take = replace(TAKE, observations=replace(TAKE.observations, tracks=old), edits=edits)
    found = replace(TAKE.observations, tracks=dict(enumerate(new, 1)))
    result = {}
    for number, track in splice(take, found, Settings(**settings)).tracks.items():
        letters = np.full(60, ".")
        letters[track.frames] = np.array([*" abc  ABC"])[(track.confidence[:, 0] * 10).round().astype(int)]
        result[number] = "".join(letters)
    return result


@given(st.permutations("ABC"), st.integers(0, 59), st.integers(1, 60))
def test_only_the_range_changes_and_everyone_keeps_their_number(order, start, length):
    stop = min(60, start + length)
    old = {1: seen("A"), 2: seen("B"), 5: seen("C")}
    result = spliced(old, [seen(who, new=True) for who in order], start=start / 30, end=stop / 30)
    for number, who in zip(old, "abc", strict=True):
        assert result.pop(number) == who * start + who.upper() * (stop - start) + who * (60 - stop)
    assert not result


def test_a_newcomer_gets_an_unused_number_and_someone_not_found_stays():
    old, new = {1: seen("A"), 2: seen("B")}, [seen("A", new=True), seen("C", new=True)]
    edits = (Split(1, 30, 3), Rename(4, "Gone"))
    assert spliced(old, new, edits) == {1: "A" * 60, 2: "b" * 60, 5: "C" * 60}
    assert spliced(old, new, edits, person="main") == {1: "A" * 60, 2: "b" * 60}


def test_sides_that_are_exchanged_are_the_same_person():
    again = seen("A", new=True)
    assert spliced({1: seen("A")}, [replace(again, keypoints=again.keypoints[:, MIRROR])]) == {1: "A" * 60}


def test_a_gap_is_filled_by_the_person_on_either_side_of_it():
    old = {1: joined(seen("A", range(20)), seen("A", range(40, 60)))}
    result = spliced(old, [seen("A", range(5, 55), True)], start=20 / 30, end=40 / 30)
    assert result == {1: "a" * 20 + "A" * 20 + "a" * 20}


def test_pieces_keep_their_numbers_however_the_new_tracks_are_cut():
    halves = [seen("A", range(30), True), seen("A", range(30, 60), True)]
    assert spliced({1: seen("A")}, halves) == {1: "A" * 60}
    old = {1: seen("A", range(30)), 2: seen("A", range(30, 60))}
    assert spliced(old, [seen("A", new=True)]) == {1: "A" * 30 + "." * 30, 2: "." * 30 + "A" * 30}


@pytest.mark.parametrize("order", ["AB", "BA"])
def test_a_track_that_strayed_for_a_while_is_mended(order):
    old = {1: joined(seen("A", range(20)), seen("B", range(20, 35)), seen("A", range(35, 60)))}
    assert spliced(old, [seen(who, new=True) for who in order]) == {1: "A" * 60, 2: "B" * 60}


def test_a_split_still_parts_the_same_two_people():
    old = {1: joined(seen("A", range(30)), seen("B", range(30, 60)))}
    assert spliced(old, [seen("A", new=True), seen("B", new=True)], (Split(1, 30, 2),))[1] == "A" * 30 + "B" * 30


def test_a_passer_by_does_not_take_the_number_of_someone_who_is_not_found():
    passing = seen("B", new=True)
    passing.keypoints[28:32] = WALK.keypoints[28:32]
    assert spliced({1: seen("A")}, [passing]) == {1: "a" * 60, 2: "B" * 60}


@pytest.mark.parametrize(("start", "end", "left"), [(0, 10, 20), (10, 40, 40), (30, 60, 20), (20, 60, None)])
def test_a_stopped_capture_is_finished_only_from_where_it_stopped(start, end, left):
    take = replace(TAKE, observations=replace(TAKE.observations, stopped_at=20))
    assert splice(take, TAKE.observations, Settings(start=start / 30, end=end / 30)).stopped_at == left


def test_names_and_contacts_follow_their_frames_through_splits_and_merges():
    assert names([Rename(2, "Ada"), Merge(1, 2)]) == {1: "Ada"}
    assert names([Rename(1, "Bo"), Rename(2, "Ada"), Merge(1, 2)]) == {1: "Bo"}
    edits = [SetContact(2, "left", 5, 20, True), Split(2, 12, 3), Merge(1, 3)]
    assert contacts(edits) == [SetContact(2, "left", 5, 12, True), SetContact(1, "left", 12, 20, True)]
