"""What each step learns from."""

import numpy as np
import torch

from mocap_app.train import batches as module
from mocap_app.train.batches import batches


def drawn(steps, repeats):
    each = batches(lambda rng: (rng.random(1),), 7, steps, repeats, torch.device("cpu"))
    return [(batch.tolist(), torch.rand(1).item()) for [batch] in each]


def test_each_batch_comes_back_so_often_and_a_resumed_run_sees_the_same(monkeypatch):
    monkeypatch.setattr(module, "_GAP", 2)
    once, whole = np.ravel([batch for batch, _ in drawn(range(9), 1)]), drawn(range(9), 3)
    assert len(set(once)) == 9
    assert [batch for batch, _ in whole] == [once[step::-2][:3].tolist() for step in range(9)]
    assert drawn(range(6, 9), 3) == whole[6:]
    assert drawn(range(9, 9), 3) == []
