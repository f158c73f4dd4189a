"""Lifts a segment of any length, through overlapping windows whose answers fade into each other."""

import hashlib
import threading
from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from mocap_app.kinematics.rotations import FLIP, rotate
from mocap_app.lift import inputs, protocol
from mocap_app.lift.inputs import RATE, Inputs
from mocap_app.lift.protocol import Lifter
from mocap_app.runtime import batch_size

_CACHED_FRAMES = 45_000
"""Enough for the overlapping windows of ten minutes of one person."""


@dataclass(frozen=True, eq=False)
class Lifted:
    """G frames at `RATE`, in the camera's axes, for a person of `STATURE`."""

    positions: np.ndarray
    """(G, J, 3) from the hips."""
    axes: np.ndarray
    """(G, J, 2, 3) the X and Y axes of each joint's orientation, only roughly at right angles."""
    error: np.ndarray
    """(G, J) the metres by which the lifter expects to be wrong."""
    hips: np.ndarray
    """(G, 3) from the camera."""
    velocity: np.ndarray
    up: np.ndarray
    contacts: np.ndarray
    """(G, 4) from 0 to 1."""
    features: np.ndarray
    """(G, J, d) for APP."""


def window_starts(length: int, lifter: Lifter) -> np.ndarray:
    """Windows are laid from the first frame on, so that those of a growing segment stay where they are."""
    window = lifter.window
    if lifter.centre:
        return np.arange(length) - window // 2
    if length <= window:
        return np.array([(length - window) // 2])
    return np.r_[0 : length - window : max(1, window // 2), length - window]


Window = tuple[np.ndarray, np.ndarray, np.ndarray]
"""Points, age and up, as `inputs.prepare` takes them."""


def cut_window(points: np.ndarray, age: np.ndarray, up: np.ndarray, start: int, window: int) -> Window:
    """Past the ends, the first and the last frame are repeated, with a rising age."""
    wanted = start + np.arange(window)
    rows = wanted.clip(0, len(points) - 1)
    return points[rows], age[rows] + abs(wanted - rows) / RATE, up[rows]


def lift(
    lifter: Lifter,
    points: np.ndarray,
    age: np.ndarray,
    up: np.ndarray | None = None,
    still: bool = True,
    step: Callable[[int], None] = lambda done: None,
) -> Lifted:
    """For points (G, K, C), age (G,) and up (G, 3) as `inputs.prepare` has them. `step` is told the frames done."""
    up = np.zeros((len(points), 3)) if up is None else up
    points = inputs.restrict(points, getattr(lifter, "keypoints", None))
    starts = window_starts(len(points), lifter)
    offsets = np.array([lifter.window // 2]) if lifter.centre else np.arange(lifter.window)
    fade = np.sin(np.pi * (offsets + 0.5) / lifter.window) ** 2 + 1e-4
    rows = starts[:, None] + offsets
    inside = (rows >= 0) & (rows < len(points))
    shares = fade / np.bincount(rows[inside], (fade * inside)[inside])[rows.clip(0, len(points) - 1)]
    sums: dict[str, np.ndarray] = {}
    for first in range(0, len(starts), most := batch_size(lifter)):
        step(max(0, int(starts[first])))
        windows = [cut_window(points, age, up, start, lifter.window) for start in starts[first : first + most]]
        for index, answer in enumerate(_cache.answers(lifter, windows, still, offsets), first):
            used = inside[index]
            for name, values in answer.items():
                if name not in sums:
                    sums[name] = np.zeros((len(points), *values.shape[1:]), values.dtype)
                sums[name][rows[index, used]] += (values[used].T * shares[index, used]).T
    return Lifted(**sums)


_Answer = dict[str, np.ndarray]
"""The fields of `Lifted`, for one window."""


def _answer(lifter: Lifter, windows: list[Window], still: bool, offsets: np.ndarray) -> list[_Answer]:
    """The mean of what the lifter says of each window and of its mirror image."""
    points, age, up = (np.array(part) for part in zip(*windows, strict=True))
    count = len(windows)
    given = inputs.prepare(
        np.concatenate([points, inputs.mirror(points)]),
        np.tile(age, (2, 1)),
        np.concatenate([up, up * FLIP]),
        np.full(2 * count, still),
    )
    joints, body, features = lifter(given.points, given.frames)
    other_joints, other_body = protocol.mirror_answers(joints[count:], body[count:])
    fields = _in_camera((joints[:count] + other_joints) / 2, (body[:count] + other_body) / 2, given, offsets)
    fields = {name: values.astype(np.float32) for name, values in fields.items()}
    fields["features"] = features[:count].astype(np.float16)
    return [{name: values[index].copy() for name, values in fields.items()} for index in range(count)]


def _in_camera(joints: np.ndarray, body: np.ndarray, given: Inputs, offsets: np.ndarray) -> _Answer:
    view = inputs.view_axes(given.centre[: len(body), offsets])
    depth = np.exp(body[..., protocol.DISTANCE]) * protocol.RADIUS / given.size[: len(body), None]
    turned = [
        joints[..., part] @ view.swapaxes(-1, -2) for part in (protocol.POSITION, protocol.X_AXIS, protocol.Y_AXIS)
    ]
    return {
        "positions": turned[0] - turned[0][:, :, :1],
        "axes": np.stack(turned[1:], -2),
        "error": protocol.USUAL_ERROR * np.exp(joints[..., protocol.ERROR]),
        "hips": rotate(view, np.concatenate([body[..., protocol.PLACE], depth[..., None]], -1)),
        "velocity": rotate(view, body[..., protocol.VELOCITY]),
        "up": rotate(view, body[..., protocol.UP]),
        "contacts": expit(protocol.LOGIT * body[..., protocol.CONTACT]),
    }


class _WindowCache:
    """The latest answers, so that after an edit only the windows that it touched are lifted again."""

    def __init__(self) -> None:
        self._answers: OrderedDict[tuple[Lifter, bool, bytes], _Answer] = OrderedDict()
        self._lock = threading.Lock()

    def answers(self, lifter: Lifter, windows: list[Window], still: bool, offsets: np.ndarray) -> list[_Answer]:
        keys = [(lifter, still, hashlib.sha256(b"".join(map(np.ndarray.tobytes, each))).digest()) for each in windows]
        with self._lock:
            if new := {key: window for key, window in zip(keys, windows, strict=True) if key not in self._answers}:
                self._answers.update(zip(new, _answer(lifter, [*new.values()], still, offsets), strict=True))
            for key in keys:
                self._answers.move_to_end(key)
            answers = [self._answers[key] for key in keys]
            while len(self._answers) * lifter.window > _CACHED_FRAMES:
                self._answers.popitem(last=False)
        return answers


_cache = _WindowCache()
