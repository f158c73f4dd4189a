"""A data set's standard splits as a `DataSource`."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from mocap_app import registry
from mocap_app.keypoints import KEYPOINTS
from mocap_app.lift.lifter import NetworkLifter
from mocap_app.progress import Progress
from mocap_app.train.datasets import videos, windows
from mocap_app.train.datasets.recording import SHARED, Split
from mocap_app.train.samples.keyframes import AppData
from mocap_app.train.samples.windows import Batch, Sampler


@dataclass(frozen=True, eq=False)
class DatasetSource:
    training: Split
    test: Split
    videos: Path | None
    images: int
    """APP's keyframes in each video."""
    detector: str
    device: str
    progress: Progress

    @cached_property
    def metadata(self) -> dict[str, Any]:
        digest = hashlib.sha256()
        for recording in self.training.recordings:
            digest.update(recording.pixels.tobytes() + recording.joints.tobytes() + repr(recording.intrinsics).encode())
        return {"data": digest.hexdigest()[:16], "images": self.images, "keypoints": [KEYPOINTS[k] for k in SHARED]}

    @cached_property
    def sampler(self) -> Sampler:
        return windows.DatasetSampler(self.training.recordings)

    def held_out(self, window: int) -> Batch:
        return windows.held_out(self.test.recordings, window)

    def app_data(self, host: NetworkLifter, run: int) -> tuple[AppData, AppData]:
        paths = [videos.find_videos(split.recordings, self.videos) for split in (self.training, self.test)]
        detector = registry.detector(self.detector, self.device, self.progress)
        maps = [videos.dataset_maps(some, self.images, self.detector, detector, self.progress) for some in paths]
        keyframes = [videos.dataset_keyframes([*some], self.images, host, run, self.progress) for some in paths]
        return (keyframes[0], maps[0]), (keyframes[1], maps[1])
