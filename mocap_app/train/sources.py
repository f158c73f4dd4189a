"""Data sources: a run's training and validation data, made when it is first needed and shared by all runs."""

from functools import cached_property
from typing import Any, Protocol

import numpy as np

from mocap_app.lift.lifter import NetworkLifter
from mocap_app.progress import Progress
from mocap_app.train.motion_cache import MotionCache
from mocap_app.train.render.clips import Clips
from mocap_app.train.samples.detector_noise import DetectorNoise
from mocap_app.train.samples.feature_store import FeatureStore
from mocap_app.train.samples.keyframes import AppData, Keyframes, rendered_keyframes, rendered_maps
from mocap_app.train.samples.windows import Batch, Sampler, SyntheticSampler, collate, rendered_sample


class DataSource(Protocol):
    @property
    def metadata(self) -> dict[str, Any]:
        """What a weights file says of its data. A checkpoint resumes only with the same."""

    @property
    def sampler(self) -> Sampler: ...

    def held_out(self, window: int) -> Batch: ...

    def app_data(self, host: NetworkLifter, run: int) -> tuple[AppData, AppData]:
        """For APP: to train on, and held out."""


class Renders:
    """The first `count` rendered clips of some motion: whole, or `sparse` with only APP's keyframes."""

    def __init__(self, data: MotionCache, count: int, progress: Progress, sparse: bool = False) -> None:
        self.data, self.count, self._progress, self._sparse = data, count, progress, sparse
        self._keyframes: dict[tuple[Any, int], Keyframes] = {}

    @cached_property
    def clips(self) -> Clips:
        return self.data.renders(self.count, self._sparse)

    @cached_property
    def maps(self) -> FeatureStore:
        return rendered_maps(self.data.render_folder(self._sparse), self.clips, self.data.detector, self._progress)

    @cached_property
    def sparse(self) -> "Renders":
        """As many other clips. APP needs far more people and scenes than there is time to render whole."""
        return Renders(self.data, self.count, self._progress, sparse=True)

    def keyframes(self, lifter: Any, run: int) -> Keyframes:
        key = getattr(lifter, "path", lifter), run
        if key not in self._keyframes:
            self._keyframes[key] = rendered_keyframes(self.clips, lifter, run, self._progress)
        return self._keyframes[key]

    def app_data(self, host: Any, run: int) -> AppData:
        maps = self.maps  # First, as it refuses what would not fit on the disk.
        return self.keyframes(host, run), maps


class BvhSource:
    """Folders of BVH files."""

    def __init__(self, training: Renders, validation: Renders, seed: int) -> None:
        self.training, self.validation, self._seed = training, validation, seed

    @property
    def metadata(self) -> dict[str, Any]:
        return {"data": self.training.data.folder.name, "renders": self.training.count}

    @cached_property
    def sampler(self) -> Sampler:
        data = self.training.data
        return SyntheticSampler(data.corpus, data.bodies, DetectorNoise(self.training.clips, self._seed))

    def held_out(self, window: int) -> Batch:
        clips, rng = self.validation.clips, np.random.default_rng(0)
        return collate([rendered_sample(clips, index, rng, window) for index in range(len(clips.viewpoint))])

    def app_data(self, host: NetworkLifter, run: int) -> tuple[AppData, AppData]:
        return self.training.sparse.app_data(host, run), self.validation.app_data(host, run)
