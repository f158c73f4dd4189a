"""The torch modules against Google's own interpreter, and the compiled runtime against torch."""

from contextlib import nullcontext
from functools import partial

import cv2
import numpy as np
import pytest
from ai_edge_litert.interpreter import Interpreter

from mocap_app import runtime
from mocap_app.detect import blazepose_nets as nets
from mocap_app.detect import crops, feature_maps, weights
from mocap_app.detect.blazepose import BlazePose, FaceFinder
from mocap_app.progress import silent
from mocap_app.runtime.torch_network import TorchNetwork
from tests.detect.footage import GREEN, Puppet, stage
from tests.devices import like_a_gpu, plain_torch

PICTURE = stage([Puppet(160), Puppet(480, clothes=GREEN, phase=1, angle=0.2)])
CROPS = np.stack([crops.cut(PICTURE, np.array([x, 190, 310, 0]), 256) for x in (160, 480)])
TILES = np.stack([cv2.resize(crop, (224, 224)) for crop in CROPS])


pytestmark = pytest.mark.filterwarnings("ignore:.*experimental_preserve_all_tensors")


def original(path, image, tensors):
    interpreter = Interpreter(str(path), experimental_preserve_all_tensors=True)
    interpreter.allocate_tensors()
    interpreter.set_tensor(nets.IMAGE, image[None].astype(np.float32))
    interpreter.invoke()
    return [interpreter.get_tensor(tensor)[0] for tensor in tensors]


def test_the_landmark_network_is_the_original():
    path, wanted = weights.weights_file(weights.LANDMARKS, silent), (nets.CODE, nets.HEATMAP, *nets.PYRAMID)
    ours = TorchNetwork(nets.ImageGraph(path, wanted, black=0), "cpu")(CROPS)
    heads = nets.Heads(path).network
    ours = [out.transpose(0, 2, 3, 1) for out in ours] + TorchNetwork(heads, "cpu")(ours[0])
    for mine, theirs in zip(ours, original(path, CROPS[1] / 255, (*wanted, *heads.outputs)), strict=True):
        np.testing.assert_allclose(mine[1], theirs, atol=2e-3, rtol=1e-3)


def test_the_face_network_is_the_original():
    path = weights.weights_file(weights.FACES, silent)
    faces = nets.Faces(path)
    ours = TorchNetwork(faces, "cpu")(TILES)
    for mine, theirs in zip(ours, original(path, TILES[1] / 127.5 - 1, faces.network.outputs), strict=True):
        np.testing.assert_allclose(mine[1], theirs, atol=2e-3, rtol=1e-3)


@pytest.mark.parametrize("path", [nullcontext, partial(like_a_gpu, half=True)], ids=["compiled", "as on a GPU"])
def test_the_quick_networks_agree_with_torch(path):
    with path():
        found, (scores, _, anchors) = BlazePose("cpu").detect(CROPS), FaceFinder("cpu").candidates(TILES)
    with plain_torch():
        plain = BlazePose("cpu")
        exact, (exact_scores, _, exact_anchors) = plain.detect(CROPS), FaceFinder("cpu").candidates(TILES)

    for ours, theirs in zip(feature_maps.unpack(map(runtime.to_host, found.maps)), plain.features(CROPS), strict=True):
        assert abs(ours - theirs).mean() < 0.03 * theirs.std()
    assert np.linalg.norm(found.keypoints - exact.keypoints, axis=-1).mean() * 256 < 0.5
    assert abs(found.confidence - exact.confidence).max() < 0.05
    assert abs(found.hints - exact.hints)[..., 1:].mean() < 0.01
    best = np.arange(2), exact_scores.argmax(axis=1)
    assert scores[best] == pytest.approx(exact_scores[best], abs=0.03)
    assert anchors[best] == pytest.approx(exact_anchors[best], abs=0.02)
    assert anchors[best][:, 0] == pytest.approx(0.5, abs=0.06)
    assert [level.shape for level in plain.features(CROPS[:1])] == [
        (1, 48, 64, 64),
        (1, 48, 32, 32),
        (1, 48, 16, 16),
        (1, 144, 8, 8),
    ]
