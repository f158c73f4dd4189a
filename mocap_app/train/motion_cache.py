"""Everything that is made from one folder of BVH files, kept in the user's cache so that a killed run resumes."""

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
from mocap_app.train import cache_files, distributed, provenance
from mocap_app.train.data.bodies import Bodies, build_bodies
from mocap_app.train.data.corpus import Corpus, build_corpus
from mocap_app.train.render.clips import KEYFRAMES, LENGTH, SIDE, Clips, render_clip
from mocap_app.train.render.renderer import Renderer

_MODULES = ("mocap_app.train.data.corpus", "mocap_app.train.data.bodies")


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
        # Held-out motion is then shown on other bodies, in other scenes.
        self.seed = int(digest.hexdigest()[:8], 16)

    @cached_property
    def motion_folder(self) -> Path:
        return provenance.folder(self.folder / "motion", *_MODULES, library=version("anny"))

    @cached_property
    def corpus(self) -> Corpus:
        path = self.motion_folder / "corpus.npz"
        return cache_files.cached(Corpus, path, lambda: build_corpus(self._files, self.seed, self._progress))

    @cached_property
    def bodies(self) -> Bodies:
        path = self.motion_folder / "bodies.npz"
        return cache_files.cached(Bodies, path, lambda: build_bodies(self._bodies, self.seed, self._progress))

    @cached_property
    def detector(self) -> Detector:
        return registry.detector(self._detector, self._device, self._progress)

    def render_folder(self, sparse: bool) -> Path:
        kind = f"{'sparse' if sparse else 'renders'}-{quote(self._detector, safe='')}"
        modules = *_MODULES, "mocap_app.train.render.clips"
        return provenance.folder(self.folder / kind, *modules, detector=self.detector, library=version("anny"))

    def renders(self, count: int, sparse: bool = False) -> Clips:
        """The first `count` clips, rendered unless they are cached. Each depends only on the seed and its number."""
        folder, frames = self.render_folder(sparse), KEYFRAMES if sparse else np.arange(LENGTH)
        paths = [folder / f"{number:06}.npz" for number in range(count)]
        assets = self.corpus, self.bodies, self.detector
        with Renderer(SIDE, SIDE) as renderer:
            for done, number in enumerate(distributed.own_first(count)):
                self._progress("Rendering", done, count)
                path, video = paths[number], paths[number].with_suffix(".mp4")
                if not (cache_files.has(path) and cache_files.has(video)):
                    rng = np.random.default_rng([self.seed + sparse, number])
                    cache_files.save(render_clip(video, frames, rng, renderer, assets), path)
        clips = [vars(cache_files.load(Clips, path)) for path in paths]
        return Clips(**{name: np.stack([clip[name] for clip in clips]) for name in clips[0]})
