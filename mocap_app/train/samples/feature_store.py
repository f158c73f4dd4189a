"""The detector's feature maps of training images, on disk at a byte a value: a quarter of a megabyte an image."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from mocap_app.detect.protocol import Detector
from mocap_app.errors import MocapError
from mocap_app.progress import Progress
from mocap_app.train import cache_files, distributed

_MOST_BYTES = 20e9


class FeatureStore:
    """Maps for some groups of equally many crops, such as those of each clip. Images are numbered through them all."""

    def __init__(
        self, folder: Path, groups: int, crops: Callable[[int], np.ndarray], detector: Detector, progress: Progress
    ) -> None:
        first = crops(0)
        self._each = len(first)
        self._shapes = [level.shape[1:] for level in detector.features(first[:1])]
        self.channels = tuple(shape[0] for shape in self._shapes)
        levels = [(f"level{i}", np.int8, (h, w, c)) for i, (c, h, w) in enumerate(self._shapes)]
        self._record = np.dtype([("scales", np.float32, sum(self.channels)), *levels])
        if groups > (most := int(_MOST_BYTES / self._record.itemsize / self._each)):
            raise MocapError(f"the feature maps of {groups} clips would fill more than 20 GB; use {most} or fewer")
        self._paths = [folder / f"{group:06}.maps" for group in range(groups)]
        for done, group in enumerate(distributed.own_first(groups)):
            progress("Reading feature maps", done, groups)
            if not cache_files.has(self._paths[group]):
                records = self._quantise(detector.features(crops(group)))
                with cache_files.making(self._paths[group]) as draft:
                    draft.write_bytes(records.tobytes())

    def __len__(self) -> int:
        return self._each * len(self._paths)

    def _quantise(self, maps: list[np.ndarray]) -> np.ndarray:
        records = np.empty(len(maps[0]), self._record)
        scales = [abs(level).max((2, 3)) / 127 + 1e-9 for level in maps]
        records["scales"] = np.concatenate(scales, 1)
        for index, (level, scale) in enumerate(zip(maps, scales, strict=True)):
            records[f"level{index}"] = np.rint(level / scale[..., None, None]).transpose(0, 2, 3, 1)
        return records

    def read(self, images: Sequence[int], device: str, gains: np.ndarray | float = 1.0) -> list[Tensor]:
        """The four maps (N, C, H, W), with each channel multiplied by its gain (N, channels)."""
        records = np.empty(len(images), self._record)
        for row, image in enumerate(images):
            group, place = divmod(image, self._each)
            records[row] = np.fromfile(self._paths[group], self._record, 1, offset=place * self._record.itemsize)[0]
        scales = torch.tensor(records["scales"] * gains, dtype=torch.float32, device=device).split(self.channels, 1)
        return [
            torch.from_numpy(records[f"level{index}"]).to(device).float().mul_(scale[:, None, None]).permute(0, 3, 1, 2)
            for index, scale in enumerate(scales)
        ]
