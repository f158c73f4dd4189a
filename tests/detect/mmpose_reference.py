"""Run in mmpose's environment: writes a checkpoint of random weights, and what mmpose itself makes of an image.

usage: mmpose_reference.py PLUGIN_FOLDER CONFIG FOLDER
"""

import sys
from importlib import import_module
from pathlib import Path

import numpy as np
import torch
from mmengine.logging import HistoryBuffer

plugin, config, folder = sys.argv[1], sys.argv[2], Path(sys.argv[3])
sys.path.insert(0, plugin)
settings = import_module("model").read_config(config)
apis = import_module("mmpose.apis")
settings.model.test_cfg.flip_test = False
torch.manual_seed(0)
network = apis.init_model(settings, device="cpu")

image = np.load(folder / "crop.npy")
# Fresh batch norms pass on almost nothing, so let them learn some statistics.
network.train()
for module in network.modules():
    if isinstance(module, torch.nn.modules.batchnorm._BatchNorm):
        module.momentum = 1
network.head(network.extract_feat(torch.randn(2, 3, 256, 192)))
network.eval()


class Trap:
    def __reduce__(self):
        return open, (str(folder / "ran"), "w")


meta = {"sigmas": np.ones(3), "loss": HistoryBuffer([1.0], [1]), "trap": Trap()}
torch.save({"state_dict": network.state_dict(), "meta": meta}, folder / "random.pth")
# mmpose widens a box by a quarter, which makes this one the middle 192 columns.
[result] = apis.inference_topdown(network, image[..., ::-1].copy(), [[51.2, 25.6, 204.8, 230.4]])
np.savez(
    folder / "expected.npz", keypoints=result.pred_instances.keypoints, scores=result.pred_instances.keypoint_scores
)
