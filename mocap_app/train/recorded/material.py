"""A data set's standard splits as the `Material` of a run."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from mocap_app import registry
from mocap_app.keypoints import KEYPOINTS
from mocap_app.lift.lifter import NetworkLifter
from mocap_app.progress import Progress
from mocap_app.train.examples import Batch
from mocap_app.train.lifter_training import Source
from mocap_app.train.material import Pictures
from mocap_app.train.recorded import footage, windows
from mocap_app.train.recorded.recording import SHARED, Split


@dataclass(frozen=True, eq=False)
class RecordedMaterial:
    training: Split
    test: Split
    videos: Path | None
    images: int
    """How many of each video APP sees."""
    detector: str
    device: str
    progress: Progress

    @cached_property
    def facts(self) -> dict[str, Any]:
        digest = hashlib.sha256()
        for recording in self.training.recordings:
            for values in (recording.pixels, recording.joints, recording.camera.focal, recording.camera.centre):
                digest.update(values.tobytes())
        return {"data": digest.hexdigest()[:16], "images": self.images, "keypoints": [KEYPOINTS[k] for k in SHARED]}

    @cached_property
    def source(self) -> Source:
        return windows.Windows(self.training.recordings)

    def held_out(self, window: int) -> Batch:
        return windows.held_out(self.test.recordings, window)

    def pictures(self, host: NetworkLifter, run: int) -> tuple[Pictures, Pictures]:
        videos = [footage.find_videos(split.recordings, self.videos) for split in (self.training, self.test)]
        detector = registry.detector(self.detector, self.device, self.progress)
        maps = [footage.recorded_maps(some, self.images, self.detector, detector, self.progress) for some in videos]
        looks = [footage.recorded_looks([*some], self.images, host, run, self.progress) for some in videos]
        return (looks[0], maps[0]), (looks[1], maps[1])
