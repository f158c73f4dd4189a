"""How far detection has come, kept in the user's cache so that a capture that was stopped can go on from there.

A checkpoint is plain arrays: keypoints, the mean colours of clothes, and the background's motion and lines; no picture.
"""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from mocap_app.detect.digest import detector_digest
from mocap_app.detect.protocol import Detector
from mocap_app.detect.tracking.tracklets import Tracklet
from mocap_app.settings import Settings
from mocap_app.system.cache import cache_dir, prune
from mocap_app.system.files import atomic
from mocap_app.video import Video

_KEPT_BYTES = 1e9


@dataclass(eq=False)
class PartialResult:
    background: np.ndarray
    """As `Observations.background`."""
    lines: list[Callable[[], np.ndarray]] = field(default_factory=list)
    """Each gives a piece of `Observations.lines`, for which it may have to wait."""
    shots: dict[int, list[Tracklet]] = field(default_factory=dict)
    """The tracklets of each, by its first frame."""
    last_frame: int = -1

    def all_lines(self) -> np.ndarray:
        return np.concatenate([piece() for piece in self.lines])


class Checkpoint:
    """The one for this footage, detector and range. If the cache cannot be used, the capture goes on without."""

    def __init__(self, video: Video, detector: Detector, settings: Settings) -> None:
        self._video = video
        source = video.clip.path.resolve()
        files = sorted(source.glob("*.*")) if source.is_dir() else [source]
        stamps = [(path, (stat := path.lstat()).st_size, stat.st_mtime_ns, stat.st_ctime_ns) for path in files]
        digest = hashlib.sha256(repr((stamps, settings.detector, settings.start, settings.end)).encode())
        digest.update(detector_digest(detector))
        for code in sorted(Path(__file__).parents[1].rglob("*.py")):
            digest.update(code.read_bytes())
        self._path = cache_dir() / "checkpoints" / f"{digest.hexdigest()[:32]}.npz"

    def load(self) -> PartialResult | None:
        prune(self._path.parent, _KEPT_BYTES)
        times = self._video.clip.times
        with (
            suppress(Exception),  # A damaged archive can raise almost anything.
            self._path.open("rb") as file,
            np.load(file, allow_pickle=False) as saved,
        ):
            if saved.zip.testzip():  # numpy checks no array whose damaged header makes it stop early.
                return None
            shots: dict[int, list[Tracklet]] = {start: [] for start in saved["shots"].tolist()}
            result = PartialResult(saved["background"], [saved["lines"].copy], shots, int(saved["last_frame"]))
            for number, start in enumerate(saved["owners"].tolist()):
                shots[start].append(Tracklet(times, saved[f"arr_{number}"]))
            for frame in saved["damaged"].tolist():
                self._video.mark_damaged(frame)
            return result
        return None

    def save(self, result: PartialResult) -> None:
        with suppress(OSError):
            self._path.parent.mkdir(0o700, parents=True, exist_ok=True)
            with atomic(self._path) as draft:
                np.savez(
                    draft,
                    *(tracklet.rows for shot in result.shots.values() for tracklet in shot),
                    owners=[start for start, shot in result.shots.items() for _ in shot],
                    shots=[*result.shots],
                    background=result.background,
                    lines=result.all_lines(),
                    last_frame=result.last_frame,
                    damaged=[*self._video.damaged],
                )

    def remove(self) -> None:
        with suppress(OSError):
            self._path.unlink()
