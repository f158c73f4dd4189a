"""Which packet holds which frame, and when it is shown. Found by reading the file through once, without decoding.

A packet's serial is its position in the file; a frame's index is its position in time.
"""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer

from mocap_app.errors import MocapError
from mocap_app.progress import Progress
from mocap_app.video import limits
from mocap_app.video.container import packets

_CLOCK_JUMP = 10.0
"""Seconds between frames beyond which a broadcast stream's clock is taken to have been reset."""
_ROW = np.dtype(
    [("pts", "f8"), ("dts", "f8"), ("pos", "i8"), ("size", "i8"), ("key", "?"), ("hidden", "?"), ("corrupt", "?")]
)


@dataclass(frozen=True, eq=False)
class Index:
    times: np.ndarray
    """(N,) seconds from the first frame."""
    frames: np.ndarray
    """By serial, the frame that a packet holds; -1 if it is not shown."""
    counted: bool
    """The timestamps do not give the order of showing (AVI, raw H.264), so `frames` holds only at keyframes, and the
    frames between are counted as they leave the decoder."""
    keys: np.ndarray
    """The serials of the keyframes, rising."""
    key_frames: np.ndarray
    """For each keyframe, the first frame that can be decoded from it."""
    key_stamps: np.ndarray
    """For each keyframe, the timestamp to seek to; NaN if it has none."""
    key_serials: dict[tuple[int | None, int], int]
    """The serials of keyframes by their position in the file and size, to tell where a seek has landed."""
    corrupt: bool

    def key_before(self, frame: int) -> int:
        """The index in `keys` of the keyframe from which to decode this frame."""
        # Counting starts one keyframe early, as frames that refer to the group before must be counted too.
        return max(0, int(np.searchsorted(self.key_frames, frame, "right")) - 1 - self.counted)


def build_index(path: Path, container: InputContainer, stream: av.VideoStream, progress: Progress) -> Index:
    table = _read_table(path, container, stream, progress)
    keys = np.flatnonzero(table["key"]) if table["key"].any() else np.zeros(1, int)
    shown = ~table["hidden"] & (np.arange(len(table)) >= keys[0])
    step = float(1 / (stream.guessed_rate or stream.average_rate or 25))
    pts, dts = (table[name] * float(stream.time_base or 0) for name in ("pts", "dts"))

    # Frames that are reordered cannot have timestamps that only rise: FFmpeg has made those up.
    counted = bool(np.isnan(pts[shown]).any() or (stream.codec_context.has_b_frames and np.all(np.diff(pts) >= 0)))
    if counted:
        stamps = next((clock for clock in (pts, dts) if np.all(np.diff(clock) > 0)), np.arange(len(table)) * step)
    else:
        stamps = _join_clocks(pts, shown, keys, step)
        shown &= stamps >= stamps[keys[0]]
    if not shown.any():
        raise MocapError(f"{path}: has no frame that can be read")

    frames = np.full(len(table), -1)
    times, frames[shown] = np.unique(_pair_fields(stream, stamps[shown]), return_inverse=True)
    steps = np.diff(times)
    if av.format.Flags.ts_discont in av.format.Flags(container.format.flags):
        steps[steps > _CLOCK_JUMP] = step
    times = np.concatenate([[0.0], np.cumsum(steps)])
    limits.check_length(path, len(times), times[-1])
    extents = table[keys][["pos", "size"]].tolist()
    # An edit list may use a keyframe twice, and then it does not tell where a seek has landed.
    uses = Counter(extents)
    return Index(
        times=times,
        frames=frames,
        counted=counted,
        keys=keys,
        key_frames=np.maximum.accumulate(frames)[keys] + ~shown[keys],
        key_stamps=np.where(np.isnan(table["pts"]), table["dts"], table["pts"])[keys],
        key_serials={
            extent: int(key) for extent, key in zip(extents, keys, strict=True) if extent[0] >= 0 and uses[extent] == 1
        },
        corrupt=bool(table["corrupt"].any()),
    )


def _read_table(path: Path, container: InputContainer, stream: av.VideoStream, progress: Progress) -> np.ndarray:
    rows: list[tuple] = []
    for packet in packets(container, stream):
        pos = -1 if packet.pos is None else packet.pos
        if len(rows) % 256 == 0:
            limits.check_length(path, len(rows), 0)
            progress("Reading the video", max(pos, 0), container.size or 0)
        rows.append(
            (packet.pts, packet.dts, pos, packet.size, packet.is_keyframe, packet.is_discard, packet.is_corrupt)
        )
    return np.array(rows, _ROW)


def _join_clocks(pts: np.ndarray, shown: np.ndarray, keys: np.ndarray, step: float) -> np.ndarray:
    """Make time run on where it starts again, as it does in recordings that were joined end to end."""
    joined, shift, latest = pts.copy(), 0.0, -np.inf
    for group, visible in zip(np.split(joined, keys)[1:], np.split(shown, keys)[1:], strict=True):
        if visible[0] and group[0] + shift < latest:
            shift = latest + step - group.min()
        group += shift
        latest = group[visible].max(initial=latest)
    return joined


def _pair_fields(stream: av.VideoStream, stamps: np.ndarray) -> np.ndarray:
    """Give both fields of a frame one time, where each is a packet of its own, as in AVCHD."""
    codec = stream.codec_context
    if codec.name != "h264" or codec.field_order < 2 or not codec.framerate or len(stamps) < 2:
        return stamps
    period = float(1 / codec.framerate)
    if not 0.4 < np.median(np.diff(np.sort(stamps))) / period < 0.6:
        return stamps
    return np.floor((stamps - stamps.min()) / period + 0.25) * period
