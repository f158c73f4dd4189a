"""What a run learns from and is measured on. Each part is made when it is first needed, and once for all runs."""

from functools import cached_property
from typing import Any, Protocol

import numpy as np

from mocap_app.lift.lifter import NetworkLifter
from mocap_app.progress import Progress
from mocap_app.train.dataset import Dataset
from mocap_app.train.error_model import ErrorModel
from mocap_app.train.examples import Batch, Synthetic, collate, rendered_shot
from mocap_app.train.feature_cache import FeatureCache
from mocap_app.train.lifter_training import Source
from mocap_app.train.looks import Looks, rendered_looks, rendered_maps
from mocap_app.train.render.clips import Rendered

Pictures = tuple[Looks, FeatureCache]


class Material(Protocol):
    @property
    def facts(self) -> dict[str, Any]:
        """What a weights file says of its data. A checkpoint goes on only with the same."""

    @property
    def source(self) -> Source: ...

    def held_out(self, window: int) -> Batch: ...

    def pictures(self, host: NetworkLifter, run: int) -> tuple[Pictures, Pictures]:
        """For APP: to train on, and held out."""


class Renders:
    """The first `count` rendered clips of some motion: whole, or `sparse` with only the frames that APP is shown."""

    def __init__(self, data: Dataset, count: int, progress: Progress, sparse: bool = False) -> None:
        self.data, self.count, self._progress, self._sparse = data, count, progress, sparse
        self._looks: dict[tuple[Any, int], Looks] = {}

    @cached_property
    def clips(self) -> Rendered:
        return self.data.renders(self.count, self._sparse)

    @cached_property
    def maps(self) -> FeatureCache:
        return rendered_maps(self.data.render_folder(self._sparse), self.clips, self.data.detector, self._progress)

    @cached_property
    def sparse(self) -> "Renders":
        """As many other clips. APP needs far more people and places than there is time to render whole."""
        return Renders(self.data, self.count, self._progress, sparse=True)

    def looks(self, lifter: Any, run: int) -> Looks:
        key = getattr(lifter, "path", lifter), run
        if key not in self._looks:
            self._looks[key] = rendered_looks(self.clips, lifter, run, self._progress)
        return self._looks[key]

    def pictures(self, host: Any, run: int) -> Pictures:
        maps = self.maps  # First, as it refuses what would not fit on the disk.
        return self.looks(host, run), maps


class MotionMaterial:
    """Folders of BVH files."""

    def __init__(self, training: Renders, validation: Renders, seed: int) -> None:
        self.training, self.validation, self._seed = training, validation, seed

    @property
    def facts(self) -> dict[str, Any]:
        return {"data": self.training.data.folder.name, "renders": self.training.count}

    @cached_property
    def source(self) -> Source:
        data = self.training.data
        return Synthetic(data.corpus, data.bodies, ErrorModel(self.training.clips, self._seed))

    def held_out(self, window: int) -> Batch:
        clips, rng = self.validation.clips, np.random.default_rng(0)
        return collate([rendered_shot(clips, index, rng, window) for index in range(len(clips.eye))])

    def pictures(self, host: NetworkLifter, run: int) -> tuple[Pictures, Pictures]:
        return self.training.sparse.pictures(host, run), self.validation.pictures(host, run)
