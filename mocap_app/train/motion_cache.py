"""Everything that is made from one folder of BVH files, kept in the user's cache so that a killed run goes on."""

import hashlib
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from urllib.parse import quote

import numpy as np

from mocap_app import registry
from mocap_app.detect.protocol import Detector
from mocap_app.progress import Progress
from mocap_app.system.cache import cache_dir
from mocap_app.train import cache_files, provenance
from mocap_app.train.data.bodies import Bodies, build_bodies
from mocap_app.train.data.corpus import Corpus, build_corpus
from mocap_app.train.render.clips import KEYFRAMES, LENGTH, Clips, load_clips, render_clips

_MAKERS = ("mocap_app.train.data.corpus", "mocap_app.train.data.bodies")


class MotionCache:
    def __init__(
        self, files: list[Path], bodies: int, seed: int, detector: str, progress: Progress, device: str = "auto"
    ) -> None:
        self._files, self._bodies, self._progress = files, bodies, progress
        self._detector, self._device = detector, device
        digest = hashlib.sha256(f"{bodies} {seed}".encode())
        for path in files:
            digest.update(path.read_bytes())
        self.folder = cache_dir() / "training" / digest.hexdigest()[:16]
        # Held-out motion is then shown on other bodies, in other places.
        self.seed = int(digest.hexdigest()[:8], 16)

    @cached_property
    def motion_folder(self) -> Path:
        return provenance.folder(self.folder / "motion", *_MAKERS, library=version("anny"))

    @cached_property
    def corpus(self) -> Corpus:
        return cache_files.cached(
            Corpus, self.motion_folder / "corpus.npz", lambda: build_corpus(self._files, self.seed, self._progress)
        )

    @cached_property
    def bodies(self) -> Bodies:
        return cache_files.cached(
            Bodies, self.motion_folder / "bodies.npz", lambda: build_bodies(self._bodies, self.seed, self._progress)
        )

    @cached_property
    def detector(self) -> Detector:
        return registry.detector(self._detector, self._device, self._progress)

    def render_folder(self, sparse: bool) -> Path:
        kind = f"{'shots' if sparse else 'renders'}-{quote(self._detector, safe='')}"
        makers = *_MAKERS, "mocap_app.train.render.clips"
        return provenance.folder(self.folder / kind, *makers, detector=self.detector, library=version("anny"))

    def renders(self, count: int, sparse: bool = False) -> Clips:
        folder, frames = self.render_folder(sparse), KEYFRAMES if sparse else np.arange(LENGTH)
        render_clips(folder, count, frames, self.seed + sparse, self.corpus, self.bodies, self.detector, self._progress)
        return load_clips(folder, count)
