"""Lifts a segment of any length, by blending overlapping windows with a Hann taper."""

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
from mocap_app.runtime.protocol import batch_size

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
    taper = np.sin(np.pi * (offsets + 0.5) / lifter.window) ** 2 + 1e-4
    rows = starts[:, None] + offsets
    inside = (rows >= 0) & (rows < len(points))
    shares = taper / np.bincount(rows[inside], (taper * inside)[inside])[rows.clip(0, len(points) - 1)]
    sums: dict[str, np.ndarray] = {}
    for first in range(0, len(starts), most := batch_size(lifter)):
        step(max(0, int(starts[first])))
        windows = [cut_window(points, age, up, start, lifter.window) for start in starts[first : first + most]]
        for index, prediction in enumerate(_cache.predictions(lifter, windows, still, offsets), first):
            used = inside[index]
            for name, values in prediction.items():
                if name not in sums:
                    sums[name] = np.zeros((len(points), *values.shape[1:]), values.dtype)
                sums[name][rows[index, used]] += (values[used].T * shares[index, used]).T
    return Lifted(**sums)


_Prediction = dict[str, np.ndarray]
"""The fields of `Lifted`, for one window."""


def _predict(lifter: Lifter, windows: list[Window], still: bool, offsets: np.ndarray) -> list[_Prediction]:
    """With flip augmentation: the mean of the predictions for each window and for its mirror image."""
    points, age, up = (np.array(part) for part in zip(*windows, strict=True))
    count = len(windows)
    prepared = inputs.prepare(
        np.concatenate([points, inputs.mirror(points)]),
        np.tile(age, (2, 1)),
        np.concatenate([up, up * FLIP]),
        np.full(2 * count, still),
    )
    joints, body, features = lifter(prepared.points, prepared.frames)
    other_joints, other_body = protocol.mirror_outputs(joints[count:], body[count:])
    fields = _in_camera((joints[:count] + other_joints) / 2, (body[:count] + other_body) / 2, prepared, offsets)
    fields = {name: values.astype(np.float32) for name, values in fields.items()}
    fields["features"] = features[:count].astype(np.float16)
    return [{name: values[index].copy() for name, values in fields.items()} for index in range(count)]


def _in_camera(joints: np.ndarray, body: np.ndarray, prepared: Inputs, offsets: np.ndarray) -> _Prediction:
    view = inputs.view_axes(prepared.centre[: len(body), offsets])
    depth = np.exp(body[..., protocol.DISTANCE]) * protocol.RADIUS / prepared.size[: len(body), None]
    rotated = [
        joints[..., part] @ view.swapaxes(-1, -2) for part in (protocol.POSITION, protocol.X_AXIS, protocol.Y_AXIS)
    ]
    return {
        "positions": rotated[0] - rotated[0][:, :, :1],
        "axes": np.stack(rotated[1:], -2),
        "error": protocol.USUAL_ERROR * np.exp(joints[..., protocol.ERROR]),
        "hips": rotate(view, np.concatenate([body[..., protocol.PLACE], depth[..., None]], -1)),
        "velocity": rotate(view, body[..., protocol.VELOCITY]),
        "up": rotate(view, body[..., protocol.UP]),
        "contacts": expit(protocol.LOGIT * body[..., protocol.CONTACT]),
    }


class _WindowCache:
    """The latest predictions, so that after an edit only the windows that it touched are lifted again."""

    def __init__(self) -> None:
        self._predictions: OrderedDict[tuple[Lifter, bool, bytes], _Prediction] = OrderedDict()
        self._lock = threading.Lock()

    def predictions(self, lifter: Lifter, windows: list[Window], still: bool, offsets: np.ndarray) -> list[_Prediction]:
        keys = [(lifter, still, hashlib.sha256(b"".join(map(np.ndarray.tobytes, each))).digest()) for each in windows]
        with self._lock:
            if new := {key: window for key, window in zip(keys, windows, strict=True) if key not in self._predictions}:
                self._predictions.update(zip(new, _predict(lifter, [*new.values()], still, offsets), strict=True))
            for key in keys:
                self._predictions.move_to_end(key)
            predictions = [self._predictions[key] for key in keys]
            while len(self._predictions) * lifter.window > _CACHED_FRAMES:
                self._predictions.popitem(last=False)
        return predictions


_cache = _WindowCache()
