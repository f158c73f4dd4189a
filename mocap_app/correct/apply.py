"""Applies the edits that change tracks. The others (names, hiding, contacts) belong to the 3D result."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from mocap_app.correct.drags import spread_drags
from mocap_app.edits import Discard, Drag, Edit, Merge, Split, SwapSides, Trim
from mocap_app.keypoints import KEYPOINT, MIRROR
from mocap_app.observations import DEPTH_REVERSED, Observations, Track

_Rows = dict[str, np.ndarray]
"""A track's arrays, and `placed` (F, K, 2): where the user put each point, or NaN. Drags are spread into their
neighbours only at the end, so that their order does not matter."""
_BY_KEYPOINT = ("keypoints", "confidence", "detector_3d", "pinned", "placed")


def correct(observations: Observations, edits: Iterable[Edit]) -> Observations:
    """Edits about someone who is not there are passed over, as they may be from before another detection."""
    edits = [*edits]
    named = {getattr(edit, name, None) for edit in edits for name in ("person", "other")}
    people = {number: _editable(track) for number, track in observations.tracks.items() if number in named}
    length = len(observations.clip.times)
    trim = Trim(0, length)
    for edit in edits:
        match edit:
            case Trim():
                trim = edit
            case Drag() if edit.person in people and 0 <= edit.frame < length:
                people[edit.person] = _place(people[edit.person], edit)
            case SwapSides() if edit.person in people:
                rows = people[edit.person]
                swapped = _within(rows["frames"], edit)
                for name in _BY_KEYPOINT:
                    rows[name][swapped] = rows[name][swapped][:, MIRROR]
                rows["detector_3d"][swapped] *= DEPTH_REVERSED
            case Discard() if edit.person in people:
                people[edit.person] = _select(people[edit.person], ~_within(people[edit.person]["frames"], edit))
            case Merge() if edit.other in people:
                _give(people, edit.person, people.pop(edit.other))
            case Split() if edit.person in people:
                rows = people[edit.person]
                people[edit.person] = _select(rows, rows["frames"] < edit.frame)
                _give(people, edit.other, _select(rows, rows["frames"] >= edit.frame))
        people = {number: rows for number, rows in people.items() if len(rows["frames"])}

    tracks = {number: track for number, track in observations.tracks.items() if number not in named}
    for number, rows in people.items():
        placed = rows.pop("placed")
        tracks[number] = spread_drags(Track(**rows), placed, observations.clip.times, observations.cuts)
    kept = {n: tracks[n].within(slice(trim.start, trim.stop)) for n in sorted(tracks)}
    return replace(observations, tracks={number: track for number, track in kept.items() if len(track.frames)})


def _editable(track: Track) -> _Rows:
    rows = {name: values.copy() for name, values in vars(track).items()}
    return rows | {"placed": np.full(track.keypoints.shape, np.nan)}


def _within(frames: np.ndarray, edit: SwapSides | Discard) -> np.ndarray:
    return (edit.start <= frames) & (frames < edit.stop)


def _select(rows: _Rows, which: np.ndarray) -> _Rows:
    return {name: values[which] for name, values in rows.items()}


def _give(people: dict[int, _Rows], number: int, rows: _Rows) -> None:
    people[number] = _join(people[number], rows) if number in people else rows


def _join(first: _Rows, second: _Rows) -> _Rows:
    """Where both have a frame the first wins, unless only the second has been corrected there."""
    both = {name: np.concatenate([first[name], second[name]]) for name in first}
    order = np.argsort(np.isnan(both["placed"]).all((1, 2)), kind="stable")
    return _select(both, order[np.unique(both["frames"][order], return_index=True)[1]])


def _place(rows: _Rows, drag: Drag) -> _Rows:
    if drag.keypoint not in KEYPOINT or not np.isfinite([drag.x, drag.y]).all():
        return rows
    if drag.frame not in rows["frames"]:
        rows = _join(rows, _guess(rows, drag.frame))
    rows["placed"][np.searchsorted(rows["frames"], drag.frame), KEYPOINT[drag.keypoint]] = drag.x, drag.y
    return rows


def _guess(rows: _Rows, frame: int) -> _Rows:
    """A row for a frame where the person was not seen, from the rows on either side."""
    place = np.interp(frame, rows["frames"], np.arange(len(rows["frames"])))
    before, after = (_select(rows, np.array([row], int)) for row in (np.floor(place), np.ceil(place)))
    return {
        "frames": np.array([frame], rows["frames"].dtype),
        "keypoints": before["keypoints"] + float(place % 1) * (after["keypoints"] - before["keypoints"]),
        "confidence": np.minimum(before["confidence"], after["confidence"]) / 2,
        "pinned": np.zeros_like(before["pinned"]),
    } | {name: np.full_like(before[name], np.nan) for name in ("detector_3d", "crops", "placed")}
