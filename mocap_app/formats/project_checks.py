"""Checks that the arrays of a loaded Take fit together, so that a bad file fails on opening and not later."""

import numpy as np

from mocap_app.keypoints import KEYPOINTS
from mocap_app.observations import Track
from mocap_app.skeleton import CONTACTS, JOINTS
from mocap_app.take import Take

_MAY_BE_UNKNOWN = ("hints", "crops")


def check_take(take: Take) -> None:
    """Raises `ValueError`, naming the first array that is wrong."""
    count, joints = len(take.times), len(JOINTS)
    _check(take.clip, times=(count,))
    _check(take, times=(count,))
    if not count or min(take.clip.width, take.clip.height) < 1:
        raise ValueError("the clip is empty")
    if not all((np.diff(times) > 0).all() for times in (take.times, take.clip.times)):
        raise ValueError("times do not rise")
    _check(take.observations, background=(count, 3, 3), lines=(len(take.observations.lines), 5))
    _check(take.camera, rotations=(count, 3, 3), positions=(count, 3))
    for track in (*take.observations.tracks.values(), *(person.track for person in take.people)):
        _check_track(track, count)
    if take.refinement:
        rows, run = take.refinement.frames.size, take.refinement.shifts.shape[1:2]
        _check(take.refinement, frames=(rows,), hosts=(rows, joints, 3), shifts=(rows, *run, joints, 3))
    sizes = [take.camera.focal, take.clip.focal or 1, *(person.height for person in take.people)]
    if not all(0 < size < np.inf for size in sizes):
        raise ValueError("a focal length or a height is not a positive number")
    if any(isinstance(value, float) and np.isnan(value) for value in vars(take.settings).values()):
        raise ValueError("a setting is not a number")
    if not all(0 < cut < count for cut in take.observations.cuts) or (np.diff(take.observations.cuts) <= 0).any():
        raise ValueError("cuts do not rise within the clip")
    for person in take.people:
        rows = _check_frames(person.frames, count)
        _check(person, offsets=(joints, 3), root=(rows, 3), rotations=(rows, joints, 3, 3))
        _check(person, confidence=(rows, joints), contacts=(rows, len(CONTACTS)), doubt=(rows,))


def _check_track(track: Track, count: int) -> None:
    rows = _check_frames(track.frames, count)
    each = (rows, len(KEYPOINTS))
    _check(track, keypoints=(*each, 2), confidence=each, pinned=each, hints=(*each, 4), crops=(rows, 4))


def _check_frames(frames: np.ndarray, count: int) -> int:
    if frames.ndim != 1 or frames.dtype.kind != "i" or (np.diff([-1, *frames.tolist(), count]) <= 0).any():
        raise ValueError("frames do not rise within the clip")
    return len(frames)


def _check(owner: object, **shapes: tuple[int, ...]) -> None:
    for name, shape in shapes.items():
        array = getattr(owner, name)
        if array.shape != shape or array.dtype.kind not in "bif":
            raise ValueError(f"{name} should be {shape} numbers, not {array.shape} of {array.dtype}")
        if (np.isinf(array) if name in _MAY_BE_UNKNOWN else ~np.isfinite(array)).any():
            raise ValueError(f"{name} holds values that are not numbers")
