"""Runs the networks as torch modules, which unlike their compiled forms can return their attention maps."""

from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import torch

from mocap_app.detect import crops
from mocap_app.inspection.values import Attention, Sampling
from mocap_app.keypoints import KEYPOINTS
from mocap_app.lift import inputs, weights
from mocap_app.lift.inputs import RATE
from mocap_app.lift.layers import recording
from mocap_app.lift.lifter import known_keypoints
from mocap_app.lift.segments import LiftedSegment
from mocap_app.lift.windows import cut_window
from mocap_app.refine.keyframes import Keyframe, inputs_of
from mocap_app.runtime.torch_network import TorchNetwork
from mocap_app.skeleton import JOINTS

# The first part of a module's name: (title, what the rows and columns are)
_PARTS = {
    "ste": ("STE", "Within this frame, each keypoint (row) attends to the keypoints (columns)."),
    "htt": ("HTT", "Each frame of the window (row) attends to the frames (columns). The dotted row is this frame."),
    "jttt": ("JTTT", "Each keypoint's whole track (row) attends to the tracks (columns)."),
    "strided": ("Strided HTT", "As the window narrows, each step of time (row) attends to the steps (columns)."),
}
_NAMED = {len(KEYPOINTS): KEYPOINTS, len(JOINTS): JOINTS}

Maps = dict[str, np.ndarray]
"""(B, heads, queries, keys) by the module's name."""


def run_app(
    path: Path, keyframe: Keyframe, index: int, image: np.ndarray, maps: list[np.ndarray]
) -> tuple[Sampling, Attention | None]:
    """What APP does for the frame at `index` among those that share the keyframe's image."""
    app, given = module(path), inputs_of([keyframe])
    # Frames that share an image do not meet inside APP, so one can be run alone.
    joints, pose, host = (each[:, [index]] for each in (given.joints, given.pose, given.host))
    (shifts, points), recorded = _record(app, joints, pose, host, *maps)
    start, learned = points[0, 0, 0], points[0, 0, 1:]
    origins = start if app.config.pose_aware else start - joints[0, 0, :, None] + 0.5
    ends = np.cumsum(app.config.channels)[:-1]
    means, spreads = (np.split(values.numpy()[:, None, None], ends) for values in (app.mean, app.spread))
    sampling = Sampling(
        frame=keyframe.frame,
        crop=keyframe.crop,
        image=image,
        maps=[level[0] for level in maps],
        strengths=[
            np.sqrt(np.square((level[0] - mean) / spread).mean(0))
            for level, mean, spread in zip(maps, means, spreads, strict=True)
        ],
        start=start,
        learned=learned,
        offsets=learned - origins,
        start_pixels=_in_video(start, keyframe),
        learned_pixels=_in_video(learned, keyframe),
        shift=given.to_camera(shifts)[0, 0],
    )
    about = "What APP has read round each joint (row) attends to the lifter's features of the joints (columns)."
    layers = [layer[0] for layer in recorded.values()]
    return sampling, Attention("APP", about, layers, JOINTS) if layers else None


def _in_video(points: np.ndarray, keyframe: Keyframe) -> np.ndarray:
    return crops.to_picture(points * [-1, 1] + [1, 0] if keyframe.intrinsics.mirrored else points, keyframe.crop)


def run_host(path: Path, segment: LiftedSegment, start: int) -> Maps:
    """The lifter's attention in the window that starts at that row of the segment."""
    host = module(path)
    points, age, up = cut_window(segment.points, segment.age, segment.lifter_up, start, host.window)
    points = inputs.restrict(points, known_keypoints(path))
    given = inputs.prepare(points[None], age[None], up[None], np.array([segment.still]))
    return _record(host, given.points, given.frames)[1]


def host_attention(maps: Maps, name: str, window: int, index: int) -> dict[str, Attention]:
    """A window's maps by part, for the frame at `index` in it. A lifter other than MOTT is read by its maps' shapes."""
    parts: dict[str, Attention] = {}
    for module_name, layer in maps.items():
        key, size = module_name.partition(".")[0], layer.shape[-1]
        names = () if key in ("htt", "strided") or (size == window and key not in _PARTS) else _NAMED.get(size, ())
        if key in _PARTS:
            title, about = _PARTS[key]
        else:
            key, title, about = ("space", "space", _PARTS["ste"][1]) if names else ("time", "time", _PARTS["htt"][1])
        part = parts.setdefault(key, Attention(f"{name} {title}", about, [], names))
        # The batch is the frames for attention within a frame, and the joints for attention along each one's track.
        part.layers.append(layer[index] if names and len(layer) == window else layer.mean(0))
        if not names:
            part.seconds.append(((np.arange(size) + 0.5) * window / size - 0.5 - index) / RATE)
    return parts


def module(path: Path) -> Any:
    return _loaded(path, path.stat().st_mtime_ns)


@lru_cache(maxsize=2)
def _loaded(path: Path, changed: int) -> Any:
    return weights.load(path)


def _record(model: torch.nn.Module, *arrays: np.ndarray) -> tuple[list[np.ndarray], Maps]:
    threads = torch.get_num_threads()
    torch.set_num_threads(1)  # For one frame, more threads would mostly wait for each other.
    try:
        with recording(model) as maps:
            answers = TorchNetwork(model, "cpu")(*arrays)
    finally:
        torch.set_num_threads(threads)
    return answers, {name: calls[0].numpy() for name, calls in maps.items() if calls}
