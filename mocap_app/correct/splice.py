"""Puts new detections into a take, so that everyone keeps the number by which the edits know them.

Tracks are matched frame by frame, by pose and position. So a new track is divided if the take has it as two
people, whom the user may have named or merged since.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import count

import numpy as np

from mocap_app.edits import unused_number
from mocap_app.kinematics.pose_similarity import box_size, distances_either_side
from mocap_app.observations import Observations, Track
from mocap_app.settings import Settings
from mocap_app.take import Take

_MAX_DISTANCE = 0.15
"""Two detections are of one person if their points are typically within this share of the body's extent."""
_MIN_MATCH_S = 0.3
"""For how long two tracks must agree. People who pass each other do so for less."""
_NOBODY = 0


def splice(take: Take, found: Observations, settings: Settings) -> Observations:
    """The take's observations, with `found` in their place from `settings.start` to `settings.end`.

    `found` holds everyone, and may reach further, which helps to tell who is who. Those who are new to the take are
    added if `settings.person` asks for them. Where someone is not found again, their old detections stay.
    """
    old = take.observations
    frames = take.clip.between(settings.start, settings.end)
    if found.stopped_at is not None:
        frames = range(frames.start, min(frames.stop, found.stopped_at))

    def inside(numbers: np.ndarray) -> np.ndarray:
        return (frames.start <= numbers) & (numbers < frames.stop)

    min_frames = max(1, round(_MIN_MATCH_S * take.clip.fps))
    tracks, newcomers = dict(old.tracks), count(unused_number(old.tracks, take.edits))
    for key, owners in _owners(old.tracks, found.tracks, len(take.times), min_frames).items():
        track, unknown = found.tracks[key], owners == _NOBODY
        wanted = settings.person == "all" or (settings.person == "main" and key == 1)
        if wanted and (unknown.all() or unknown.sum() >= min_frames) and inside(track.frames[unknown]).any():
            owners[unknown] = next(newcomers)
        for number in set(owners[inside(track.frames)].tolist()) - {_NOBODY}:
            rows = track[(owners == number) & inside(track.frames)]
            tracks[number] = _overlay(tracks[number], rows) if number in tracks else rows

    # The lines give the lens of the whole take, which must not shift with each range that is captured again.
    seen = [frame for track in old.tracks.values() for frame in track.frames[[0, -1]]]
    at = found.lines[:, 0]
    further = inside(at) & ((at < min(seen, default=np.inf)) | (at > max(seen, default=0)))
    lines = np.concatenate([old.lines, found.lines[further & ~np.isin(at, old.lines[:, 0])]])
    cuts = {cut for cut in old.cuts if cut not in frames[1:]} | {cut for cut in found.cuts if cut in frames}
    left = take.unfinished
    if left.start in frames:
        left = range(frames.stop, left.stop)
    return replace(
        old,
        clip=replace(old.clip, notes=found.clip.notes or old.clip.notes),
        tracks=tracks,
        cuts=tuple(sorted(cuts)),
        background=np.where(inside(np.arange(len(take.times)))[:, None, None], found.background, old.background),
        lines=lines[np.argsort(lines[:, 0], kind="stable")],
        stopped_at=left.start if left else None,
    )


def _owners(old: dict[int, Track], new: dict[int, Track], length: int, min_frames: int) -> dict[int, np.ndarray]:
    """For each new track, the old number that each of its rows belongs to, or `_NOBODY`."""
    owners = {key: np.full(len(track.frames), _NOBODY) for key, track in new.items()}
    reserved = {number: np.zeros(length, bool) for number in old}
    given = {number: np.zeros(length, bool) for number in old}
    matches = [(*match, key) for key, track in new.items() for match in _matches(old, track, min_frames)]
    for _, number, rows, needed, key in sorted(matches, key=lambda match: -match[0]):
        rows = rows[~reserved[number][new[key].frames[rows]]]
        if len(rows) >= needed:
            frames = new[key].frames[rows]
            owners[key][rows], given[number][frames] = number, True
            # If the old track strayed onto someone else in between, they still do not get its number.
            reserved[number][frames[0] : frames[-1] + 1] = True

    for key, track in new.items():
        if len(known := np.flatnonzero(owners[key])):
            nearest = np.interp(track.frames, track.frames[known], np.arange(len(known))).round().astype(int)
            likely = owners[key][known[nearest]]
            for number in set(likely.tolist()):
                free = (likely == number) & ~given[number][track.frames]
                owners[key][free], given[number][track.frames[free]] = number, True
    return owners


def _matches(old: dict[int, Track], track: Track, min_frames: int) -> Iterator[tuple[float, int, np.ndarray, int]]:
    """For each old track that is the nearest in some rows: how well it fits, its number, those rows, and how many of
    them it takes to count as a match."""
    nearest, least = np.full(len(track.frames), _NOBODY), np.full(len(track.frames), _MAX_DISTANCE)
    needed = {}
    for number, other in old.items():
        _, rows, theirs = np.intersect1d(track.frames, other.frames, assume_unique=True, return_indices=True)
        needed[number] = min(min_frames, len(rows) // 2 + 1)
        distances = _distances(track[rows], other[theirs])
        nearer = distances < least[rows]
        nearest[rows[nearer]], least[rows[nearer]] = number, distances[nearer]
    for number in sorted(set(nearest.tolist()) - {_NOBODY}):
        rows = np.flatnonzero(nearest == number)
        yield float((_MAX_DISTANCE - least[rows]).sum()), number, rows, needed[number]


def _distances(new: Track, old: Track) -> np.ndarray:
    """(F,) the median distance between the points that both have, whichever side is which, over the body's extent."""
    apart = distances_either_side(old.keypoints, new.keypoints)
    typical = np.ma.median(np.ma.masked_where((old.confidence == 0) | (new.confidence == 0), apart), axis=1)
    return typical.filled(np.inf) / (box_size(new.keypoints).max(1) + 1)


def _overlay(under: Track, over: Track) -> Track:
    both = Track(**{name: np.concatenate([rows, getattr(under, name)]) for name, rows in vars(over).items()})
    return both[np.unique(both.frames, return_index=True)[1]]
