"""A top-down mmpose model. Only mmpose's own environment can import this."""

import pickle
import re
import zipfile
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import torch
from mmengine import Config
from mmengine.registry import init_default_scope
from torch.nn import functional

# mmdet refuses mmcv 2.2, though it works with it.
with patch("mmcv.__version__", "2.1.0"):
    import mmpose
    from mmpose.apis.inference import dataset_meta_from_config
    from mmpose.registry import MODELS
    from mmpose.structures import PoseDataSample

_STRIDES = (4, 8, 16, 32)
_STAGE = re.compile(r"\w+(\.\d+)?|.*branches\.\d+")
"""The names of a backbone's stages, and of HRNet's parallel branches."""


class Model:
    def __init__(self, config: str, checkpoint: str, device: str) -> None:
        init_default_scope("mmpose")
        settings = read_config(config)
        self._network = MODELS.build(settings.model)
        weights = _read_weights(Path(checkpoint))
        try:
            missing = self._network.load_state_dict(weights, strict=False).missing_keys
        except RuntimeError as error:
            raise ValueError(f"{checkpoint}: its weights have other shapes than {config} needs") from error
        if missing:
            raise ValueError(f"{checkpoint}: lacks {missing[0]}, so it is not a checkpoint for {config}")
        if device == "auto":
            device = "cuda" if torch.cuda.is_available() else "cpu"
        self._network.to(device).eval()
        meta = dataset_meta_from_config(settings, "test")
        self.names = [meta["keypoint_id2name"][index] for index in range(meta["num_keypoints"])]
        pipeline = settings.test_dataloader.dataset.pipeline
        self.width, self.height = next(step.input_size for step in pipeline if step.type == "TopdownAffine")

    @torch.inference_mode()
    def detect(self, images: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Keypoints (B, K, 2) in pixels and scores (B, K), for images (B, height, width, 3) of RGB bytes."""
        features = self._network.extract_feat(self._normalise(images))
        found = self._network.head.predict(features, [PoseDataSample() for _ in images], test_cfg={})
        return np.concatenate([f.keypoints for f in found]), np.concatenate([f.keypoint_scores for f in found])

    @torch.inference_mode()
    def features(self, images: np.ndarray) -> list[np.ndarray]:
        """The backbone's last map at each stride. One that it lacks, as a ViT does, is resized from the nearest.

        HRNet's `multiscale_output` would give four too, but through layers that its checkpoints do not hold.
        """
        backbone, maps = self._network.backbone, {}

        def keep(module: torch.nn.Module, inputs: Any, outputs: Any) -> None:
            for output in outputs if isinstance(outputs, list | tuple) else [outputs]:
                if isinstance(output, torch.Tensor) and output.ndim == 4:
                    maps[output.shape[2]] = output

        stages = [module for name, module in backbone.named_modules() if not name or _STAGE.fullmatch(name)]
        hooks = [module.register_forward_hook(keep) for module in stages]
        backbone(self._normalise(images))
        for hook in hooks:
            hook.remove()
        pyramid = []
        for stride in _STRIDES:
            size = (self.height // stride, self.width // stride)
            nearest = maps[min(maps, key=lambda height: abs(np.log(height / size[0])))]
            pyramid.append(functional.interpolate(nearest, size, mode="bilinear").cpu().numpy())
        return pyramid

    def _normalise(self, images: np.ndarray) -> torch.Tensor:
        # mmpose reads pictures as BGR, and the config says what to make of that.
        batch = {"inputs": torch.from_numpy(images).flip(3).permute(0, 3, 1, 2), "data_samples": []}
        return self._network.data_preprocessor(batch)["inputs"]


def read_config(config: str) -> Config:
    """From a path, or the name of a config that comes with mmpose."""
    bundled = (Path(mmpose.__file__).parent / ".mim" / "configs").rglob("*.py")
    path = Path(config) if Path(config).is_file() else next((path for path in bundled if path.stem == config), None)
    if not path:
        raise ValueError(f"{config}: no such file, and mmpose has no config of that name")
    settings = Config.fromfile(path)
    if settings.get("model", {}).get("type") != "TopdownPoseEstimator":
        raise ValueError(f"{config}: not a top-down model")
    return settings


class _Ignored:
    """Stands in for whatever a checkpoint holds beside its tensors, such as its training history."""

    def __init__(self, *arguments: Any) -> None:
        pass

    def __setstate__(self, state: Any) -> None:
        pass


def _read_weights(path: Path) -> dict[str, torch.Tensor]:
    """Without calling anything that the file names."""
    try:
        named = torch.serialization.get_unsafe_globals_in_checkpoint(path) if zipfile.is_zipfile(path) else []
        with torch.serialization.safe_globals([(_Ignored, name) for name in named]):
            content = torch.load(path, map_location="cpu", weights_only=True)
        return content.get("state_dict", content)
    except (pickle.UnpicklingError, RuntimeError, ValueError, EOFError, LookupError, AttributeError) as error:
        raise ValueError(f"{path}: not a checkpoint that can be read without running code") from error
